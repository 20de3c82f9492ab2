//! Keeps compilers and objects of one version of LLVM from meeting the runtime for another.
//!
//! The host's library is checked when the program starts, by `host/images.c`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, bail};
use object::{Object, ObjectSection, ReadRef};

use crate::cache;
use crate::process::make;
use crate::toolchain::Toolchain;

pub const LIBRARY: &str = "libteamstack-guard.so";
const SOURCE: &str = include_str!("../plugin/guard.c");

/// The library that stops any other version's compiler, in the cache.
pub fn library(toolchain: &Toolchain) -> Result<PathBuf> {
    let dir = cache::entry("guard", (SOURCE, toolchain.llvm()), |dir| {
        fs::write(dir.join("guard.c"), SOURCE)?;
        let mut clang = Command::new(toolchain.clang());
        clang.args([
            "--no-default-config",
            "-shared",
            "-fPIC",
            "guard.c",
            "-o",
            LIBRARY,
        ]);
        make(LIBRARY, clang.current_dir(dir))
    })?;
    Ok(dir.join(LIBRARY))
}

/// Refuses an object that holds device code from another version's compiler.
pub fn check_object<'a>(toolchain: &Toolchain, name: &str, data: impl ReadRef<'a>) -> Result<()> {
    let llvm = toolchain.llvm();
    match device_code_producer(data) {
        Some(major) if major != llvm.major => bail!(
            "{name} has GPU code from LLVM {major}, and this link is by LLVM {llvm}, whose runtime \
             differs. Compile it again, or link with TEAMSTACK_LLVM={major}"
        ),
        _ => Ok(()),
    }
}

fn device_code_producer<'a>(data: impl ReadRef<'a>) -> Option<u32> {
    let object = object::File::parse(data).ok()?;
    // What is already linked, even by `-r`, has its own runtime, and a section that is loaded.
    let flags = object.section_by_name(".llvm.offloading")?.flags();
    let object::SectionFlags::Elf { sh_flags, .. } = flags else {
        return None;
    };
    if !sh_flags.contains(object::elf::SHF_EXCLUDE) {
        return None;
    }
    let comment = String::from_utf8_lossy(object.section_by_name(".comment")?.data().ok()?);
    let (_, version) = comment.split_once("lang version ")?;
    version.split('.').next()?.parse().ok()
}
