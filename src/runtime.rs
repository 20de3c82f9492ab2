//! The device libraries that this command carries.
//!
//! The code was compiled when the command was. What depends on [`Options`] is one small module of
//! variables, which the user's clang assembles, so that choosing sizes needs no Rust.

mod options;

pub use options::Options;
pub use teamstack_toolchain::Vendor;

use anyhow::{Context, Result};
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use teamstack_toolchain::Toolchain;

use crate::packed::Packed;
use crate::process::make;

/// `teamstack.h`.
pub const HEADER: &str = include_str!("../device/include/teamstack.h");

/// The header that [`write_libraries`] puts beside NVIDIA's libraries. Device code compiled with
/// `-include` of it has its `malloc` on our heap, and on the driver's without.
pub const MALLOC_HEADER_NAME: &str = "teamstack-malloc.h";

/// One compilation of `device/`. Code is bitcode, or text for an LLVM that cannot read ours.
struct Build {
    vendor: Vendor,
    llvm: u32,
    instrumented: bool,
    /// See `teamstack_device_build::Library`, as for the members.
    whole: Packed,
    members: Packed,
    /// Further members: the libraries of C, C++ and Fortran, which `whole` lacks.
    languages: Packed,
    /// IR that defines the variables whose size is fixed.
    state: Packed,
}

include!(concat!(env!("OUT_DIR"), "/runtime.rs"));

/// Writes `libompdevice.a` and the vendor's bitcode file into `dir`, for the version of `clang`.
pub fn write_libraries(dir: &Path, vendor: Vendor, options: &Options, clang: &Path) -> Result<()> {
    options.validate(vendor)?;
    let llvm = Toolchain::version_of(clang)?.major;
    let wanted = (vendor, llvm, options.checked || options.report);
    let build = (BUILDS.iter())
        .find(|build| (build.vendor, build.llvm, build.instrumented) == wanted)
        .expect("every supported version is built");

    let mut state = build.state.files()?;
    for (_, ir) in &mut state {
        ir.extend(options.variables(vendor).bytes());
    }
    let files = [
        build.whole.files()?,
        build.members.files()?,
        build.languages.files()?,
        state,
    ];
    let modules = assemble(files.concat(), vendor, clang)?;
    let (whole, members) = modules.split_first().expect("the whole comes first");

    fs::create_dir_all(dir).with_context(|| format!("cannot create {}", dir.display()))?;
    fs::write(dir.join(vendor.bitcode_name()), whole)?;
    if vendor == Vendor::Nvidia {
        fs::write(
            dir.join(MALLOC_HEADER_NAME),
            include_str!("../device/include/teamstack-malloc.h"),
        )?;
    }
    let mut archive = ar::Builder::new(File::create(dir.join("libompdevice.a"))?);
    for (index, bytes) in members.iter().enumerate() {
        let mut header = ar::Header::new(format!("{index}.bc").into(), bytes.len() as u64);
        header.set_mode(0o644);
        archive.append(&header, &bytes[..])?;
    }
    Ok(())
}

/// The bitcode of each file, of which some are text. One process assembles them all.
fn assemble(files: Vec<(String, Vec<u8>)>, vendor: Vendor, clang: &Path) -> Result<Vec<Vec<u8>>> {
    let is_text = |name: &str| name.ends_with(".ll");
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut command = Command::new(clang);
    command.args([
        "-cc1",
        "-triple",
        vendor.triple(),
        "-emit-llvm-bc",
        "-disable-llvm-passes",
    ]);
    for (name, ir) in files.iter().filter(|(name, _)| is_text(name)) {
        fs::write(scratch.path().join(name), ir)?;
        // The name is recorded in the bitcode, so it must not hold the directory.
        command.arg(name);
    }
    make("the runtime", command.current_dir(&scratch))?;
    let bitcode = |(name, bytes): (String, Vec<u8>)| match is_text(&name) {
        true => Ok(fs::read(scratch.path().join(name).with_extension("bc"))?),
        false => Ok(bytes),
    };
    files.into_iter().map(bitcode).collect()
}
