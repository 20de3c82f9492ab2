//! Child processes, and how their fate becomes the command's own.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use anyhow::{Context, Result, ensure};

/// A child's status as our own, with a shell's 128 + N for signal N.
pub fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.map_or(ExitCode::FAILURE, |code| ExitCode::from(code as u8))
}

pub fn cannot_start(command: &Command) -> String {
    format!("cannot start {}", command.get_program().display())
}

/// Runs a tool that should make `product`, and shows its messages only if it fails.
pub fn make(product: &str, tool: &mut Command) -> Result<()> {
    let output = tool.output().with_context(|| cannot_start(tool))?;
    ensure!(
        output.status.success(),
        "{} could not build {product}: {}",
        tool.get_program().display(),
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}
