//! Runs the real `teamstack` command, or another tool, under a time limit.

use std::ffi::OsStr;
use std::fmt;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Generous: it is there to turn a hang into a failure, on a busy machine too.
const TIME_LIMIT: &str = "600s";
/// What `timeout` exits with when the limit passes.
const TIMED_OUT: i32 = 124;

/// A command that runs `program` under the time limit.
pub fn tool(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("timeout");
    command.args(["--kill-after=5s", TIME_LIMIT]).arg(program);
    command
}

/// A command that runs the `teamstack` under test.
///
/// A compiler links with lld. GNU ld reads all of LLVM's library, on which the host runtime depends,
/// and that takes as long as a small program's device link. `tests/cli` uses the system's linker.
pub fn teamstack(arguments: &[&str]) -> Command {
    let mut command = tool(env!("CARGO_BIN_EXE_teamstack"));
    command.args(arguments);
    if let ["cc" | "c++" | "fc", ..] = arguments {
        command.arg("-fuse-ld=lld");
    }
    command
}

/// A process that has ended. It displays as its command line and all it printed.
pub struct Finished {
    command: String,
    pub succeeded: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Runs `command` to its end, whatever its exit status.
pub fn finish(command: &mut Command) -> Result<Finished> {
    let output = command.output().with_context(|| format!("{command:?}"))?;
    let finished = Finished {
        command: format!("{command:?} ({})", output.status),
        succeeded: output.status.success(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    };
    let hung = output.status.code() == Some(TIMED_OUT);
    ensure!(!hung, "still running after {TIME_LIMIT}: {finished}");
    Ok(finished)
}

/// Runs `command`, which must exit 0.
pub fn succeed(command: &mut Command) -> Result<Finished> {
    let finished = finish(command)?;
    ensure!(finished.succeeded, "{finished}");
    Ok(finished)
}

impl fmt::Display for Finished {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (stdout, stderr) = (&self.stdout, &self.stderr);
        write!(
            f,
            "{}\n-- stdout\n{stdout}-- stderr\n{stderr}",
            self.command
        )
    }
}
