//! What the command itself says. All of it goes to stderr, since stdout belongs to the program.
//!
//! `anstream` drops the colours when stderr is not a terminal or `NO_COLOR` is set.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};

pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
const PLAIN: Style = Style::new().bold();

pub fn note(text: impl Display) {
    say(format!("{PLAIN}teamstack:{PLAIN:#} {text}\n"));
}

pub fn warning(text: impl Display) {
    note(format_args!("{DOUBTFUL}warning:{DOUBTFUL:#} {text}"));
}

pub fn error(error: &anyhow::Error) {
    note(format_args!("{BAD}error:{BAD:#} {error:#}"));
}

/// Writes a line in one piece, so that the lines of MPI ranks and parallel builds do not mix.
fn say(line: String) {
    let mut styled = anstream::AutoStream::new(Vec::new(), colour_choice());
    // A closed stderr is no reason to stop a build or a run.
    let _ = styled.write_all(line.as_bytes());
    let _ = std::io::stderr().write_all(&styled.into_inner());
}

fn colour_choice() -> anstream::ColorChoice {
    anstream::AutoStream::choice(&std::io::stderr())
}

pub fn stderr_takes_colour() -> bool {
    colour_choice() != anstream::ColorChoice::Never
}
