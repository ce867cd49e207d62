//! Files that stay whole whoever else runs, and whenever we are killed.

use std::{
    fs::{File, TryLockError},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    time::Duration,
};

use super::os;
use crate::{
    error::{Error, Result},
    hub::after,
};

/// Longer than a download on a slow line.
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 60);

/// Starts the name of a file that [`write`] has yet to put in its place.
const UNFINISHED: &str = ".tmp";

/// Our folder in one of the XDG directories.
pub fn directory(of: impl Fn(&etcetera::base_strategy::Xdg) -> Option<PathBuf>) -> Result<PathBuf> {
    let base = etcetera::base_strategy::Xdg::new()
        .ok()
        .and_then(|base| of(&base));
    Ok(base
        .ok_or_else(|| Error::usage("there is no home directory for the local hub", "Set HOME."))?
        .join("acm-provision"))
}

/// Sole use of a directory, which is created if need be, until it is dropped or the process ends.
pub struct Lock {
    _held: File,
}

impl Lock {
    pub async fn take(directory: &Path) -> Result<Self> {
        let deadline = after(LONGEST_WAIT);
        while tokio::time::Instant::now() < deadline {
            os::create_private_dir(directory).map_err(Error::io(directory))?;
            match File::open(directory)
                .map_err(TryLockError::Error)
                .and_then(|file| file.try_lock().map(|()| file))
            {
                // Its last holder may have removed the directory.
                Ok(file) if os::is_at(&file, directory) => return Ok(Self { _held: file }),
                Err(TryLockError::Error(error)) if error.kind() != ErrorKind::NotFound => {
                    return Err(Error::io(directory)(error));
                }
                _ => tokio::time::sleep(Duration::from_millis(25)).await,
            }
        }
        Err(Error::timed_out(format!(
            "another run is still using {}",
            directory.display()
        )))
    }
}

/// Replaces a file in one step. Only its owner may read it.
pub fn write(path: &Path, content: &str) -> Result<()> {
    let replace = || {
        let mut file =
            tempfile::NamedTempFile::with_prefix_in(UNFINISHED, path.parent().unwrap_or(path))?;
        file.write_all(content.as_bytes())?;
        file.as_file().sync_data()?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    replace().map_err(Error::io(path))
}

pub fn remove_dir(path: &Path) -> Result<()> {
    match std::fs::remove_dir_all(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => Err(Error::io(path)(error)),
        _ => Ok(()),
    }
}

/// The files that a kill left half-written.
pub fn unfinished(directory: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for entry in std::fs::read_dir(directory).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let suffix = name.to_str().and_then(|name| name.strip_prefix(UNFINISHED));
        if suffix
            .is_some_and(|suffix| suffix.len() == 6 && suffix.chars().all(char::is_alphanumeric))
        {
            paths.push(entry.path());
        }
    }
    paths
}

pub fn remove_files(paths: impl IntoIterator<Item = PathBuf>) -> Result<()> {
    for path in paths {
        match std::fs::remove_file(&path) {
            Err(error) if error.kind() != ErrorKind::NotFound => {
                return Err(Error::io(&path)(error));
            }
            _ => {}
        }
    }
    Ok(())
}

/// A link, a mount point and a folder with someone else's files all stay.
pub fn remove_if_empty(directory: &Path) {
    let _ = std::fs::remove_dir(directory);
}
