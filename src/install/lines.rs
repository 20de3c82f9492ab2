//! Our one line in a configuration file that others edit too.

use std::path::Path;
use std::{fs, io};

/// Adds `line` at the top, so that whatever the file already says has the last word.
pub fn add(file: &Path, line: &str) -> io::Result<()> {
    let old = file.exists().then(|| fs::read(file)).transpose()?;
    let (mark, text) = split_byte_order_mark(old.as_deref().unwrap_or_default());
    fs::write(file, [mark, line.as_bytes(), b"\n", text].concat())
}

/// Finds `line` however an editor has saved it since: clang refuses to start if it stays behind.
pub fn remove(file: &Path, line: &str) -> io::Result<()> {
    let old = fs::read(file)?;
    let (mark, text) = split_byte_order_mark(&old);
    let lines = text.split_inclusive(|&byte| byte == b'\n');
    let rest: Vec<_> = lines
        .filter(|other| other.trim_ascii() != line.as_bytes())
        .collect();
    if rest.is_empty() && !file.is_symlink() {
        fs::remove_file(file)
    } else {
        fs::write(file, [mark, &rest.concat()].concat())
    }
}

/// clang skips the mark only at the very start.
fn split_byte_order_mark(bytes: &[u8]) -> (&[u8], &[u8]) {
    let mark = "\u{feff}".as_bytes();
    bytes.split_at(if bytes.starts_with(mark) {
        mark.len()
    } else {
        0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(change: fn(&Path, &str) -> io::Result<()>, before: &[u8]) -> Option<Vec<u8>> {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("clang.cfg");
        fs::write(&file, before).unwrap();
        change(&file, "@ours").unwrap();
        fs::read(file).ok()
    }

    #[test]
    fn a_byte_order_mark_stays_first() {
        let added = after(add, b"\xef\xbb\xbf-DA\r\n").unwrap();
        assert_eq!(added, b"\xef\xbb\xbf@ours\n-DA\r\n");
        assert_eq!(after(remove, &added).unwrap(), b"\xef\xbb\xbf-DA\r\n");
    }

    #[test]
    fn the_line_goes_however_it_was_saved_and_nothing_else_does() {
        assert_eq!(after(remove, b"@ours"), None);
        for (saved, left) in [
            (&b"@ours\r\n-DA\r\n"[..], &b"-DA\r\n"[..]),
            (b"-DA\n  @ours ", b"-DA\n"),
            (b"@ours\n# caf\xe9\n", b"# caf\xe9\n"),
            (b"# @ours\n-DA\n", b"# @ours\n-DA\n"),
        ] {
            assert_eq!(after(remove, saved).unwrap(), left);
        }
    }
}
