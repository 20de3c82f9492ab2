//! The record of an installation, from which it can be undone.
//!
//! It is a text file with one change a line, in the order made. Paths are relative to the prefix.

use std::fmt;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::lines;
use crate::message;

pub const PATH: &str = "share/teamstack/manifest";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// A folder that did not exist.
    Dir(String),
    /// Another's file, moved to [`backup`].
    Moved(String),
    /// A file of ours, with the checksum that tells whether it still is.
    File(String, u32),
    /// A line added to a file that others may share.
    Line(String, String),
}

pub fn backup(file: &Path) -> PathBuf {
    file.with_added_extension("before-teamstack")
}

/// `None` if nothing is installed in `prefix`.
pub fn read(prefix: &Path) -> Result<Option<Vec<Change>>> {
    let file = prefix.join(PATH);
    let text = match fs::read_to_string(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        result => result.with_context(|| format!("cannot read {}", file.display()))?,
    };
    let parse = |line| {
        Change::parse(line).with_context(|| format!("{} is damaged at '{line}'", file.display()))
    };
    text.lines().map(parse).collect::<Result<_>>().map(Some)
}

impl Change {
    fn parse(line: &str) -> Option<Self> {
        let mut fields = line.splitn(3, ' ');
        let (kind, path) = (fields.next()?, fields.next()?.to_owned());
        match (kind, fields.next()) {
            ("dir", None) => Some(Self::Dir(path)),
            ("moved", None) => Some(Self::Moved(path)),
            ("file", Some(sum)) => Some(Self::File(path, u32::from_str_radix(sum, 16).ok()?)),
            ("line", Some(line)) => Some(Self::Line(path, line.to_owned())),
            _ => None,
        }
    }

    /// Whether this records the file at `path` as ours, and nobody has replaced it since.
    pub fn owns(&self, prefix: &Path, path: &str) -> bool {
        let Self::File(recorded, sum) = self else {
            return false;
        };
        recorded == path && fs::read(prefix.join(path)).is_ok_and(|b| crc32fast::hash(&b) == *sum)
    }

    /// Undoes the change if it was made, and destroys nothing that is another's.
    pub fn undo(&self, prefix: &Path) -> Result<()> {
        let (Self::Dir(path) | Self::Moved(path) | Self::File(path, _) | Self::Line(path, _)) =
            self;
        let file = prefix.join(path);
        let exists = |file: &Path| file.symlink_metadata().is_ok();
        let result = match self {
            Self::Dir(_) => fs::remove_dir(&file).or_else(|error| match error.kind() {
                ErrorKind::DirectoryNotEmpty | ErrorKind::NotFound => Ok(()),
                _ => Err(error),
            }),
            Self::Moved(_) if !exists(&backup(&file)) => Ok(()),
            Self::Moved(_) if !exists(&file) => fs::rename(backup(&file), &file),
            Self::Moved(_) => {
                let kept = backup(&file);
                message::warning(format!("left {}: its place is taken", kept.display()));
                Ok(())
            }
            _ if !exists(&file) => Ok(()),
            Self::File(..) if self.owns(prefix, path) => fs::remove_file(&file),
            Self::File(..) => {
                message::warning(format!("left {}: it has changed", file.display()));
                Ok(())
            }
            Self::Line(_, line) => lines::remove(&file, line),
        };
        result.with_context(|| format!("cannot restore {}", file.display()))
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dir(path) => write!(f, "dir {path}"),
            Self::Moved(path) => write!(f, "moved {path}"),
            Self::File(path, sum) => write!(f, "file {path} {sum:08x}"),
            Self::Line(path, line) => write!(f, "line {path} {line}"),
        }
    }
}
