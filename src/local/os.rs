//! The little that the local hub needs of Unix.

use std::{fs::File, io, path::Path};

#[cfg(unix)]
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
    std::fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)?;
    std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o700))
}

/// Whether `file` is still the one at `path`.
#[cfg(unix)]
pub fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let identity = |metadata: io::Result<std::fs::Metadata>| {
        metadata
            .ok()
            .map(|metadata| (metadata.dev(), metadata.ino()))
    };
    identity(path.metadata()).is_some_and(|at_path| Some(at_path) == identity(file.metadata()))
}

/// Keeps the terminal's Ctrl-C from reaching the process.
#[cfg(unix)]
pub fn detach(command: &mut tokio::process::Command) {
    command.process_group(0);
}

#[cfg(unix)]
pub fn kill(id: i32) {
    use rustix::process::{Pid, Signal, kill_process};
    if let Some(process) = (id > 1).then(|| Pid::from_raw(id)).flatten() {
        // It may have ended by itself.
        let _ = kill_process(process, Signal::KILL);
    }
}

/// Whether its file system has less than a megabyte left.
#[cfg(unix)]
pub fn is_full(directory: &Path) -> bool {
    rustix::fs::statvfs(directory).is_ok_and(|disk| {
        disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < 1 << 20
    })
}

#[cfg(not(unix))]
pub fn is_full(_: &Path) -> bool {
    false
}

#[cfg(not(unix))]
pub fn create_private_dir(_: &Path) -> io::Result<()> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "the local hub runs on Unix only; on Windows, use WSL",
    ))
}

#[cfg(not(unix))]
pub fn is_at(_: &File, _: &Path) -> bool {
    true
}

#[cfg(not(unix))]
pub fn detach(_: &mut tokio::process::Command) {}

#[cfg(not(unix))]
pub fn kill(_: i32) {}
