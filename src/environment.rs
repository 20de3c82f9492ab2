//! What the environment variables say.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// The path in an environment variable. An empty variable counts as unset.
pub fn path_from_env(name: &str) -> Option<PathBuf> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Teamstack's folder under an XDG base directory, which defaults to `~/<fallback>`.
pub fn xdg_dir(variable: &str, fallback: &str) -> PathBuf {
    path_from_env(variable)
        .unwrap_or_else(|| env::home_dir().unwrap_or_default().join(fallback))
        .join("teamstack")
}

/// `path` with a leading `~` as the home folder. Shells leave that to us in `--option=~/path`.
pub fn expand_home(path: PathBuf) -> PathBuf {
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path,
    }
}

/// The value of the search path `variable` with `dir` in front.
pub fn prepend_to_search_path(variable: &str, dir: &Path) -> Result<OsString> {
    let old = path_from_env(variable);
    let dirs = std::iter::once(dir.to_owned()).chain(old.iter().flat_map(env::split_paths));
    env::join_paths(dirs).with_context(|| format!("cannot put {} in {variable}", dir.display()))
}

/// This process's rank, if a launcher started it as one of several.
pub fn mpi_rank() -> Option<u32> {
    let number = |name| env::var(name).ok()?.parse::<u32>().ok();
    [
        ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        ("PMI_RANK", "PMI_SIZE"),
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ]
    .into_iter()
    .find_map(|(rank, size)| number(rank).filter(|_| number(size) > Some(1)))
}
