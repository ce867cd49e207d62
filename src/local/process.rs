//! A process that outlives the command that started it.
//!
//! Its pid file is its standard input, and carries a lock that the process inherits. The lock lasts
//! exactly as long as the process does, so an id is signalled only while it is certain to be that
//! process's.

use std::{
    ffi::OsStr,
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::process::Command;

use super::{
    cause::{self, Cause},
    os,
};
use crate::error::{Error, Result};

pub struct Process {
    pub name: &'static str,
    pid_file: PathBuf,
    log: PathBuf,
}

impl Process {
    pub fn new(directory: &Path, name: &'static str) -> Self {
        Self {
            name,
            pid_file: directory.join(format!("{name}.pid")),
            log: directory.join(format!("{name}.log")),
        }
    }

    pub fn is_running(&self) -> bool {
        File::open(&self.pid_file)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    pub fn id(&self) -> Option<i32> {
        let id: i32 = std::fs::read_to_string(&self.pid_file)
            .ok()?
            .trim()
            .parse()
            .ok()?;
        // Where the system tells, make sure that nobody wrote another id into the file.
        let holds_the_file = !Path::new("/proc/self/fd").exists()
            || File::open(&self.pid_file)
                .is_ok_and(|file| os::is_at(&file, Path::new(&format!("/proc/{id}/fd/0"))));
        (holds_the_file && self.is_running()).then_some(id)
    }

    /// The caller holds the lock on the directory, and has seen that the process is not running.
    pub fn start(
        &self,
        program: &Path,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<()> {
        let pid_file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(true)
            .open(&self.pid_file);
        let pid_file = pid_file
            .and_then(|file| file.lock().map(|()| file))
            .map_err(Error::io(&self.pid_file))?;
        let log = File::create(&self.log).map_err(Error::io(&self.log))?;
        let mut command = Command::new("/bin/sh");
        // The process writes its own id, so there is no moment at which killing us would lose it.
        command
            .args(["-c", r#"echo $$ >&0 && exec "$@""#, self.name])
            .arg(program)
            .args(arguments);
        command
            .stdin(pid_file)
            .stdout(log.try_clone().map_err(Error::io(&self.log))?)
            .stderr(log)
            .current_dir("/");
        // etcd takes settings from the environment, and refuses those that we also pass as flags.
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ETCD_"))
        {
            command.env_remove(name);
        }
        os::detach(&mut command);
        command.spawn().map(drop).map_err(Error::io(program))
    }

    /// Kills it: etcd has synced every write that it confirmed, and the others keep nothing.
    pub async fn stop(&self) -> Result<()> {
        for _ in 0..3000 {
            if !self.is_running() {
                return Ok(());
            }
            if let Some(id) = self.id() {
                os::kill(id);
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        Err(Error::failed(
            format!("{} does not stop", self.name),
            format!("End the process that holds {}.", self.pid_file.display()),
        ))
    }

    pub fn files(&self) -> [PathBuf; 2] {
        [self.pid_file.clone(), self.log.clone()]
    }

    pub fn was_ever_started(&self) -> bool {
        self.pid_file.exists()
    }

    /// What its log, or the disk that the log is on, says is wrong.
    pub fn cause(&self) -> Cause {
        let log = std::fs::read(&self.log).unwrap_or_default();
        match cause::in_log(&String::from_utf8_lossy(&log)) {
            said @ Cause::NoRoom(_) => said,
            // There may have been no room to say so.
            _ if os::is_full(&self.log) => Cause::NoRoom(cause::FULL_DISK.into()),
            said => said,
        }
    }

    /// `happened` completes a sentence that starts with its name.
    pub fn failure(&self, happened: &str, cause: Cause) -> Error {
        let log = format!("Its log is {}.", self.log.display());
        let (said, remedy) = match cause {
            Cause::NoRoom(said) => (
                said,
                format!("Make room on that disk: a control plane takes about 150 MB. {log}"),
            ),
            Cause::Unknown(said) if said.is_empty() => ("it logged nothing".into(), log),
            Cause::Fatal(said) | Cause::Unknown(said) => (said, log),
        };
        Error::failed(format!("{} {happened}: {said}", self.name), remedy)
    }

    /// Fails with the cause if it has ended.
    pub fn check(&self) -> Result<()> {
        match self.is_running() {
            true => Ok(()),
            false => Err(self.failure("ended", self.cause())),
        }
    }

    /// Why it has ended by itself. `None` if it runs, or was merely stopped.
    pub fn crash(&self) -> Option<Error> {
        if self.is_running() || !self.was_ever_started() {
            return None;
        }
        match self.cause() {
            Cause::Unknown(_) => None,
            cause => Some(self.failure("ended", cause)),
        }
    }
}
