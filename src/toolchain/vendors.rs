//! Finds the vendors' parts of the toolchain: the user's own first, then those of `scripts/setup`.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};

use super::{home, prefix_of};
use crate::environment::path_from_env;

/// CUDA's math library, inside [`cuda_path`].
pub const LIBDEVICE: &str = "nvvm/libdevice/libdevice.10.bc";

const CUDA_FILES: [&str; 4] = ["bin/ptxas", "bin/nvlink", LIBDEVICE, "include"];

/// The second file tells ROCm 6 from older releases, which clang 22 cannot use.
const ROCM_FILES: [&str; 2] = [
    "amdgcn/bitcode/ocml.bc",
    "amdgcn/bitcode/oclc_abi_version_600.bc",
];

/// The folder for clang's `--cuda-path`.
pub fn cuda_path() -> Result<PathBuf> {
    let candidates = ["CUDA_PATH", "CUDA_HOME", "CUDA_ROOT"]
        .into_iter()
        .filter_map(path_from_env)
        .chain(std::iter::once("ptxas").filter_map(prefix_of))
        .chain([
            "/usr/local/cuda".into(),
            "/opt/cuda".into(),
            "/usr/lib/cuda".into(),
        ])
        .chain([home().join("cuda")]);
    first_with(&CUDA_FILES, candidates).or_else(|nearest| {
        bail!(
            "building for NVIDIA needs CUDA's ptxas, nvlink and libdevice, and {nearest}. Set \
             CUDA_PATH to a CUDA toolkit, or run Teamstack's scripts/setup, which fetches just those"
        )
    })
}

/// The folder for clang's `--rocm-path`.
pub fn rocm_path() -> Result<PathBuf> {
    let candidates = path_from_env("ROCM_PATH")
        .into_iter()
        .chain(["/opt/rocm".into(), home().join("rocm")]);
    first_with(&ROCM_FILES, candidates).or_else(|nearest| {
        bail!(
            "building for AMD needs ROCm's device libraries (version 6 or later), and {nearest}. \
             Install the package rocm-device-libs from AMD or conda-forge and set ROCM_PATH to the \
             folder that holds amdgcn/bitcode, or run Teamstack's scripts/setup, which fetches them"
        )
    })
}

/// The first folder that has all of `files`, or else what the nearest miss lacks.
fn first_with(files: &[&str], dirs: impl Iterator<Item = PathBuf>) -> Result<PathBuf, String> {
    let lacking = |dir: &Path| files.iter().find(|file| !dir.join(file).exists());
    let mut nearest = None;
    for dir in dirs {
        match lacking(&dir) {
            None => return Ok(path::absolute(&dir).unwrap_or(dir)),
            Some(file) if nearest.is_none() && dir.is_dir() => {
                nearest = Some(format!("{} has no {file}", dir.display()));
            }
            Some(_) => {}
        }
    }
    Err(nearest.unwrap_or_else(|| "none were found".to_owned()))
}
