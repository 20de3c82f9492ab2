//! What a compiler's command line asks for: which languages, and whether to link.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Result;
use object::read::archive::ArchiveFile;
use object::{Object, ObjectSymbol, ReadCache, ReadCacheRange, ReadRef};

use crate::response_file::expand;
use crate::toolchain::Toolchain;
use crate::version_guard;

const CXX_EXTENSIONS: &[&str] = &[
    "cc", "cp", "cpp", "cxx", "c++", "C", "CC", "CPP", "CXX", "ii",
];
const FORTRAN_EXTENSIONS: &[&str] = &["f", "for", "f90", "f95", "f03", "f08"];
const STOPS_BEFORE_LINKING: &[&str] = &["-c", "-S", "-E", "-M", "-MM", "-fsyntax-only", "-###"];
const LINKER_INPUTS: &[&str] = &["-l", "-Wl,", "-Xlinker"];

/// Whether the argument after `flag` belongs to it, and so is neither an input nor our option.
pub fn takes_value(flag: &OsStr) -> bool {
    const FLAGS: &[&str] = &[
        "-o", "-x", "-I", "-L", "-D", "-U", "-MF", "-MT", "-MQ", "-include", "-isystem", "-mllvm",
    ];
    flag.to_str()
        .is_some_and(|flag| FLAGS.contains(&flag) || flag.starts_with("-X"))
}

#[derive(Debug, Default)]
pub struct Inputs {
    pub links: bool,
    /// The last optimization flag is `-O0`.
    pub unoptimized: bool,
    /// It is `-O1`, under any of its names.
    pub barely_optimized: bool,
    /// Whether it has `-v`.
    pub verbose: bool,
    /// Whether it has `-w`.
    pub silences_warnings: bool,
    /// Whether it stops at the preprocessor.
    pub only_preprocesses: bool,
    /// What `-o` names.
    pub output: Option<PathBuf>,
    pub c_sources: Vec<PathBuf>,
    pub has_fortran: bool,
    has_cxx_source: bool,
    binaries: Vec<PathBuf>,
    /// Whether a flag may name something to link.
    has_linker_input: bool,
}

impl Inputs {
    pub fn scan(args: &[OsString]) -> Self {
        let mut inputs = Self {
            links: true,
            ..Self::default()
        };
        let mut language = None;
        let mut args = args.iter().flat_map(|arg| expand(arg));
        while let Some(arg) = args.next() {
            let text = arg.to_string_lossy();
            inputs.verbose |= text == "-v" || text == "--verbose";
            inputs.silences_warnings |= text == "-w";
            inputs.only_preprocesses |= ["-E", "-M", "-MM"].contains(&&*text);
            inputs.has_linker_input |= LINKER_INPUTS.iter().any(|flag| text.starts_with(flag));
            if let Some(joined) = text.strip_prefix("-x") {
                let name = if joined.is_empty() {
                    args.next()
                } else {
                    Some(joined.into())
                };
                language = name.filter(|name| name != "none");
            } else if text == "-o" || text == "--output" {
                inputs.output = args.next().map(PathBuf::from);
            } else if let Some(joined) = joined_output(&text) {
                inputs.output = Some(joined.into());
            } else if takes_value(&arg) {
                args.next();
            } else if STOPS_BEFORE_LINKING.contains(&&*text) {
                inputs.links = false;
            } else if text.starts_with("-O") {
                inputs.unoptimized = text == "-O0";
                inputs.barely_optimized = ["-O", "-O1", "-Og"].contains(&&*text);
            } else if text == "-" || !text.starts_with('-') {
                inputs.add(Path::new(&arg), language.as_deref());
            }
        }
        inputs
    }

    fn add(&mut self, file: &Path, language: Option<&OsStr>) {
        match language.or(file.extension()).and_then(OsStr::to_str) {
            Some("c" | "i") => self.c_sources.push(file.to_owned()),
            Some(kind) if CXX_EXTENSIONS.contains(&kind) => self.has_cxx_source = true,
            Some(kind) if FORTRAN_EXTENSIONS.contains(&&*kind.to_lowercase()) => {
                self.has_fortran = true
            }
            _ => self.binaries.push(file.to_owned()),
        }
    }

    pub fn has_c(&self) -> bool {
        !self.c_sources.is_empty()
    }

    pub fn has_input(&self) -> bool {
        self.has_file() || self.has_linker_input
    }

    fn has_file(&self) -> bool {
        self.has_c() || self.has_fortran || self.has_cxx_source || !self.binaries.is_empty()
    }

    /// The file that a link writes, if there is anything to link.
    pub fn linked_file(&self) -> Option<&Path> {
        (self.links && self.has_file()).then(|| self.output.as_deref().unwrap_or("a.out".as_ref()))
    }

    /// Whether any input is C++, be it a source file, an object or an archive's member.
    pub fn has_cxx(&self) -> bool {
        self.has_cxx_source || (self.links && self.binaries.iter().any(|file| is_cxx_binary(file)))
    }

    /// Refuses to link device code from another version of LLVM.
    pub fn check_versions(&self, toolchain: &Toolchain) -> Result<()> {
        let refusal = |file: &PathBuf| {
            search(file, |member, part| {
                let name = match member {
                    b"" => file.display().to_string(),
                    _ => format!("{}({})", file.display(), member.escape_ascii()),
                };
                version_guard::check_object(toolchain, &name, part).err()
            })
        };
        let mut linked = self.binaries.iter().filter(|_| self.links);
        linked.find_map(refusal).map_or(Ok(()), Err)
    }
}

/// The file of `-oFILE` or `--output=FILE`.
fn joined_output(arg: &str) -> Option<&str> {
    let short = arg.strip_prefix("-o").filter(|_| !arg.starts_with("-obj"));
    short.or(arg.strip_prefix("--output="))
}

/// An object file, or a member of an archive.
type Part<'a> = ReadCacheRange<'a, File>;

/// The first answer that `look` gives, for a file or for its members. It also gets a member's name.
/// What cannot be read gives none: the linker will complain of it better than we could.
fn search<T>(path: &Path, look: impl Fn(&[u8], Part) -> Option<T>) -> Option<T> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let Ok(archive) = ArchiveFile::parse(data) else {
        return look(b"", data.range(0, data.len().ok()?));
    };
    archive.members().flatten().find_map(|member| {
        let (offset, size) = member.file_range();
        look(member.name(), data.range(offset, size))
    })
}

fn is_cxx_binary(path: &Path) -> bool {
    search(path, |_, part| needs_cxx_library(part).then_some(())).is_some()
}

fn needs_cxx_library<'a>(data: impl ReadRef<'a>) -> bool {
    let is_cxx = |name: &str| {
        ["_Z", "__gxx_", "__cxa_guard"]
            .iter()
            .any(|p| name.starts_with(p))
    };
    object::File::parse(data).is_ok_and(|object| {
        let mut undefined = object.symbols().filter(|symbol| symbol.is_undefined());
        undefined.any(|symbol| symbol.name().is_ok_and(is_cxx))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// (links, has C, has C++)
    fn scan(line: &str) -> (bool, bool, bool) {
        let inputs = Inputs::scan(&line.split(' ').map(OsString::from).collect::<Vec<_>>());
        (inputs.links, inputs.has_c(), inputs.has_cxx())
    }

    #[test]
    fn languages_follow_extensions_unless_x_overrides_them() {
        assert_eq!(scan("a.c -o a"), (true, true, false));
        assert_eq!(scan("-c a.cpp"), (false, false, true));
        assert_eq!(scan("a.c b.cc"), (true, true, true));
        assert_eq!(scan("-x c++ a.c"), (true, false, true));
        assert_eq!(scan("-xc++ - -x none b.c"), (true, true, true));
    }

    #[test]
    fn the_values_of_flags_are_not_inputs() {
        assert_eq!(scan("a.c -o a.cpp -Xlinker -S"), (true, true, false));
    }

    #[test]
    fn response_files_are_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let line = format!("@{}", file.path().display());
        for text in ["-c 'my file.cpp'\n", "\u{feff}-c\r\na.cpp\r\n"] {
            std::fs::write(&file, text).unwrap();
            assert_eq!(scan(&line), (false, false, true), "{text:?}");
        }
    }
}
