//! etcd's data directory.

use std::{
    fs::File,
    io::{self, Read},
    path::Path,
};

use super::files;
use crate::error::Result;

/// Starts every key of the API server's. etcd has it on disk before it confirms a write.
const KEY_PREFIX: &[u8] = b"/registry/";
const CHUNK: usize = 1 << 16;

/// Whether it is certain that no object was ever stored here. What cannot be read may hold one.
pub fn is_blank(data: &Path) -> bool {
    for entry in walkdir::WalkDir::new(data).follow_links(true) {
        let Ok(entry) = entry else { return false };
        if entry.file_type().is_file() && holds_a_key(entry.path()).unwrap_or(true) {
            return false;
        }
    }
    true
}

fn holds_a_key(path: &Path) -> io::Result<bool> {
    static ZEROS: [u8; CHUNK] = [0; CHUNK];
    let (mut file, mut text) = (File::open(path)?, Vec::new());
    while file
        .by_ref()
        .take((CHUNK - text.len()) as u64)
        .read_to_end(&mut text)?
        > 0
    {
        // Most of a new log is room set aside.
        if text != ZEROS
            && text
                .windows(KEY_PREFIX.len())
                .any(|window| window == KEY_PREFIX)
        {
            return Ok(true);
        }
        text.drain(..text.len().saturating_sub(KEY_PREFIX.len()));
    }
    Ok(false)
}

/// Removes what etcd wrote, also where `data` is a link.
pub fn remove(data: &Path) -> Result<()> {
    files::remove_dir(&data.join("member"))?;
    files::remove_files([data.join(".touch")])?;
    files::remove_if_empty(data);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_found_wherever_it_lies() {
        let data = tempfile::tempdir().unwrap();
        let log = data.path().join("0.wal");
        std::fs::write(&log, vec![0; 3 * CHUNK]).unwrap();
        assert!(is_blank(data.path()));
        for offset in [0, CHUNK - 4, CHUNK, 2 * CHUNK - 15] {
            std::fs::write(&log, [&vec![0; offset], KEY_PREFIX].concat()).unwrap();
            assert!(!is_blank(data.path()), "{offset}");
        }
    }
}
