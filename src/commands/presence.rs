//! Tells whether a run on this machine is still there.
//!
//! A run holds the lock on a temporary file that has its random id in its name. The system drops
//! the lock when the process ends, however it does, so a file that is there and not locked proves
//! that the run is over.

use std::fs::{File, TryLockError};

use tempfile::NamedTempFile;

const PREFIX: &str = "acm-provision-run-";
const ID_LENGTH: usize = 16;

pub struct Presence {
    pub id: String,
    /// Without one, as on a read-only file system, the run looks like another machine's.
    _file: Option<NamedTempFile>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Whereabouts {
    Here,
    Gone,
    /// It may be on another machine.
    Unknown,
}

impl Presence {
    pub fn new() -> Self {
        let id = format!("{:0ID_LENGTH$x}", rand::random::<u64>());
        let file = tempfile::Builder::new()
            .prefix(&format!("{PREFIX}{id}"))
            .rand_bytes(0)
            .tempfile();
        let locked = file.ok().filter(|file| file.as_file().try_lock().is_ok());
        Self { id, _file: locked }
    }
}

/// `None` for an id, which comes from the hub, that is none of ours.
fn path(id: &str) -> Option<std::path::PathBuf> {
    let is_ours = id.len() == ID_LENGTH && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_ours.then(|| std::env::temp_dir().join(format!("{PREFIX}{id}")))
}

pub fn of(id: &str) -> Whereabouts {
    let file = path(id)
        .filter(|path| path.is_file())
        .and_then(|path| File::open(path).ok());
    match file.map(|file| file.try_lock_shared()) {
        Some(Ok(())) => Whereabouts::Gone,
        Some(Err(TryLockError::WouldBlock)) => Whereabouts::Here,
        Some(Err(TryLockError::Error(_))) | None => Whereabouts::Unknown,
    }
}

/// Removes the file that a killed run left, once nothing on the hub names that run.
pub fn forget(id: &str) {
    if let Some(path) = path(id).filter(|_| of(id) == Whereabouts::Gone) {
        // It is empty, and does no harm if it stays.
        let _ = std::fs::remove_file(path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_unlocked_file_proves_that_a_run_is_over() {
        let presence = Presence::new();
        let id = presence.id.clone();
        assert_eq!(of(&id), Whereabouts::Here);
        drop(presence);
        assert_eq!(of(&id), Whereabouts::Unknown);
        std::fs::write(path(&id).unwrap(), "").unwrap();
        assert_eq!(of(&id), Whereabouts::Gone);
        forget(&id);
        assert_eq!([of(&id), of("../../etc/passwd")], [Whereabouts::Unknown; 2]);
    }
}
