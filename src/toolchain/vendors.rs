//! Finds the vendors' parts of the toolchain: the user's own first, then those of `scripts/setup`.

use std::path::{self, Path, PathBuf};

use anyhow::{Result, bail};

use super::home;
use crate::environment::path_from_env;

/// clang 22 writes version 6 of AMD's code objects, which ROCm loads from 6.3 on. The second file
/// tells libraries that know this version from older ones.
const ROCM_FILES: [&str; 2] = [
    "amdgcn/bitcode/ocml.bc",
    "amdgcn/bitcode/oclc_abi_version_600.bc",
];

/// The folder for clang's `--rocm-path`.
pub fn rocm_path() -> Result<PathBuf> {
    let candidates = path_from_env("ROCM_PATH")
        .into_iter()
        .chain(["/opt/rocm".into(), home().join("rocm")]);
    let found = holding(&ROCM_FILES, candidates).or_else(|nearest| {
        bail!(
            "building for AMD needs ROCm's device libraries (version 6.3 or later), and {nearest}. \
             Install the package rocm-device-libs from AMD or conda-forge and set ROCM_PATH to the \
             folder that holds amdgcn/bitcode, or run Teamstack's scripts/setup, which fetches them"
        )
    })?;
    Ok(path::absolute(&found[0])?)
}

/// The folders that have all of `files`. If there is none, what the nearest miss lacks.
pub(super) fn holding(
    files: &[&str],
    dirs: impl Iterator<Item = PathBuf>,
) -> Result<Vec<PathBuf>, String> {
    let lacking = |dir: &Path| files.iter().find(|file| !dir.join(file).exists());
    let (whole, partial): (Vec<_>, Vec<_>) = dirs
        .filter(|dir| dir.is_dir())
        .partition(|dir| lacking(dir).is_none());
    if !whole.is_empty() {
        return Ok(whole);
    }
    let miss = |dir: &PathBuf| Some(format!("{} has no {}", dir.display(), lacking(dir)?));
    let nearest = partial.first().and_then(miss);
    Err(nearest.unwrap_or_else(|| "none were found".to_owned()))
}
