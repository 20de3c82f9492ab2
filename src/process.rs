//! Small helpers for the environment and for child processes.

use std::env;
use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus};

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

/// The value of the search path `variable` with `dir` in front.
pub fn prepend_to_search_path(variable: &str, dir: &Path) -> Result<OsString> {
    let old = path_from_env(variable);
    let dirs = std::iter::once(dir.to_owned()).chain(old.iter().flat_map(env::split_paths));
    env::join_paths(dirs).with_context(|| format!("cannot put {} in {variable}", dir.display()))
}

/// A child's status as our own, with a shell's 128 + N for signal N.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

/// `path` as text, for a flag or a generated file.
pub fn text(path: &Path) -> Result<&str> {
    path.to_str()
        .with_context(|| format!("the path {} is not valid UTF-8", path.display()))
}

/// `word` as a shell, clang's configuration files and pkg-config all read it. Ordinary flags come
/// out as they are, so that `$(teamstack flags)` needs no `eval`.
pub fn quote(word: &str) -> String {
    let mut quoted = String::new();
    for c in word.chars() {
        if c.is_ascii() && !c.is_ascii_alphanumeric() && !"-_=+,.:/@%*".contains(c) {
            quoted.push('\\');
        }
        quoted.push(c);
    }
    quoted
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

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}
