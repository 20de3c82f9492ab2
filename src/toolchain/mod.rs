//! Finds LLVM and the vendors' tools. `scripts/setup` looks in the same places.

mod cuda;
mod llvm;
mod vendors;

use std::path::PathBuf;

use anyhow::{Result, ensure};

pub use cuda::{Cuda, LIBDEVICE, cuda_path, needs_ptx_90, too_new};
pub use llvm::{LLVM_MAJOR, Toolchain};
pub use vendors::rocm_path;

use crate::environment::{path_from_env, xdg_dir};
use crate::runtime::Vendor;

/// Where `scripts/setup` puts the tools that the machine lacked.
pub fn home() -> PathBuf {
    let home = path_from_env("TEAMSTACK_HOME");
    let home = home.unwrap_or_else(|| xdg_dir("XDG_DATA_HOME", ".local/share"));
    std::path::absolute(&home).unwrap_or(home)
}

/// The folder of LLVM 19's runtime, for `--runtime`. It serves sm_90 and gfx90a only.
pub fn peer(vendor: Vendor) -> Result<PathBuf> {
    let dir = home().join("peer").join(vendor.triple());
    ensure!(
        dir.join("libompdevice.a").is_file(),
        "LLVM 19's device runtime is not in {}; scripts/setup puts it there",
        dir.display()
    );
    Ok(dir)
}

/// The prefix that holds `bin/<program>`, for a program on `PATH` or a link to one.
fn prefix_of(program: &str) -> Option<PathBuf> {
    let file = which::which(program).ok()?.canonicalize().ok()?;
    Some(file.parent()?.parent()?.to_owned())
}
