//! The small library that programs link on the host's side: `host/images.c`.
//!
//! The user's clang compiles it, so it suits whatever machine that clang builds for.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::cache;
use crate::process::make;
use crate::toolchain::Toolchain;

pub const ARCHIVE: &str = "libteamstack-host.a";
const SOURCE: &str = include_str!("../host/images.c");

/// Links `archive` into whatever registers a GPU image, and into nothing else.
pub fn link_flag(archive: &str) -> String {
    let wraps = ["register_lib", "unregister_lib", "target_kernel"];
    let wraps = wraps.map(|name| format!("--wrap=__tgt_{name}")).join(",");
    format!("-Wl,{wraps},{archive}")
}

/// The archive, in the cache.
pub fn archive(toolchain: &Toolchain) -> Result<PathBuf> {
    let dir = cache::entry(
        "host",
        (SOURCE, toolchain.prefix(), toolchain.llvm()),
        |dir| build(toolchain, dir),
    )?;
    Ok(dir.join(ARCHIVE))
}

fn build(toolchain: &Toolchain, dir: &Path) -> Result<()> {
    let run = |tool: &mut Command| make("the runtime's host part", tool.current_dir(dir));
    fs::write(dir.join("images.c"), SOURCE)?;
    let options = ["--no-default-config", "-std=gnu23", "-O2", "-fPIC", "-c"];
    run(Command::new(toolchain.clang())
        .args(options)
        .arg("images.c"))?;
    run(Command::new("ar").args(["rcsD", ARCHIVE, "images.o"]))?;
    for scratch in ["images.c", "images.o"] {
        fs::remove_file(dir.join(scratch))?;
    }
    Ok(())
}
