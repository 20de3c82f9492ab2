//! Paths and flags as words of a command line.

use std::path::Path;

use anyhow::{Context, Result};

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
