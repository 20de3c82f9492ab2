//! What build systems ask a compiler before they trust it.

use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};

use super::inputs::Inputs;
use crate::flags::Compiler;
use crate::images;
use crate::process::cannot_start;
use crate::toolchain::Toolchain;

/// Whether `args` only ask about the compiler, as `--version` and `-print-search-dirs` do.
pub fn is_question(args: &[OsString]) -> bool {
    !Inputs::scan(args).has_input()
}

/// Lets the plain compiler answer. It needs no architecture, and our flags would make it link.
pub fn ask(compiler: Compiler, args: &[OsString]) -> Result<ExitCode> {
    let toolchain = Toolchain::find()?;
    let mut command = Command::new(match compiler {
        Compiler::Clang => toolchain.clang(),
        Compiler::Flang => toolchain.flang()?,
    });
    Err(command.args(args).exec()).with_context(|| cannot_start(&command))
}

/// Lets the AMD compiler accept a test for a function, such as autoconf's `char cos ();`.
///
/// Build systems declare the function with a false type, to see whether it links. For the C library's
/// functions clang only warns of that, except in AMD's device code, so all would seem to be absent.
pub fn function_test_flags(inputs: &Inputs) -> &'static [&'static str] {
    let is_test = |file: &PathBuf| {
        // Reading a pipe would leave nothing for the compiler.
        let text = file
            .is_file()
            .then(|| fs::read_to_string(file).ok())
            .flatten();
        text.is_some_and(|text| !text.contains("pragma omp") && declares_falsely(&text))
    };
    match &inputs.c_sources[..] {
        [only] if is_test(only) => &["-Xarch_amdgcn", "-fno-builtin"],
        _ => &[],
    }
}

/// Whether `source` has `char NAME();` or `char NAME(void);`, however spaced.
fn declares_falsely(source: &str) -> bool {
    source.split("char").skip(1).any(|rest| {
        let is_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let after_name = rest.trim_start().trim_start_matches(is_name);
        let parameters = after_name.split_once(';').map(|(before, _)| before);
        let parameters = String::from_iter(parameters.unwrap_or_default().split_whitespace());
        rest.starts_with(char::is_whitespace) && ["()", "(void)"].contains(&&*parameters)
    })
}

/// CMake passes `-Wl,-v` to learn which linker it has. Where that would not reach the linker, `-V`
/// does, and every linker reads it in the same way.
pub fn protect_linker_version_flag(args: &mut [OsString]) {
    for flag in args.iter_mut().filter(|arg| *arg == "-Wl,-v") {
        if Toolchain::find().is_ok_and(|toolchain| toolchain.llvm().keeps_version_flag) {
            *flag = "-Wl,-V".into();
        }
    }
}

/// Makes what `-v` printed look like an ordinary link, if the program has no kernels.
///
/// CMake, libtool and autoconf learn the system's libraries by linking such a program with `-v`.
/// They would take the device's linker for the host's, and its libraries with it.
pub fn show_only_host_link(stderr: &mut Vec<u8>, stdout: &mut Vec<u8>, inputs: &Inputs) {
    let has_no_kernels = |file| {
        images::images_in(file).is_ok_and(|images| images.iter().all(|image| !image.has_kernels))
    };
    if inputs.verbose
        && inputs.linked_file().is_some_and(has_no_kernels)
        && let Some(text) = host_link(&String::from_utf8_lossy(stderr))
    {
        *stderr = text.into();
        // The wrapper makes the linker verbose too. Only its first line, the version, is usual.
        stdout.truncate(memchr::memchr(b'\n', stdout).map_or(0, |end| end + 1));
    }
}

/// The wrapper's command is followed by those of the device links, and last by the host linker's.
/// `teamstack fc` may run the wrapper itself, and then the device links come first.
fn host_link(printed: &str) -> Option<String> {
    let lines = Vec::from_iter(printed.split_inclusive('\n'));
    let is_command = |line: &&str| line.starts_with(" \"");
    let is_wrapper = |line: &&str| is_command(line) && line.contains("/clang-linker-wrapper\"");
    let first = (lines.iter().position(is_wrapper)).or(lines.iter().position(is_command))?;
    let host = lines.iter().rposition(is_command)?;
    // The wrapper parts these flags from their values, and `-l m` is no library to those readers.
    let command = lines[host].replace(" -l ", " -l").replace(" -L ", " -L");
    let warnings = lines[host + 1..]
        .iter()
        .filter(|line| line.contains("warning: "));
    Some(lines[..first].concat() + &command + &String::from_iter(warnings.copied()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_false_declaration_is_told_from_ordinary_code() {
        assert!(declares_falsely("/* Use char because */\nchar cos ();"));
        assert!(declares_falsely("char\n  FUNCTION(void);"));
        assert!(!declares_falsely(
            "char *name(void); char c = getchar(); char f(int);"
        ));
    }
}
