//! How a child process's fate becomes the command's own.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

/// A child's status as our own, with a shell's 128 + N for signal N.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}
