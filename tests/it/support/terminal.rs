//! A terminal, on which the binary asks its question.

use std::{
    fs::File,
    io::{Read, Write},
};

use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};

use super::*;

impl Home {
    /// Runs a command up to its question, then `meanwhile`, and then answers yes.
    #[track_caller]
    pub fn agree_after(&self, line: &str, meanwhile: impl FnOnce()) -> Ran {
        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        rustix::io::fcntl_setfd(&terminal, rustix::io::FdFlags::CLOEXEC).unwrap();
        grantpt(&terminal).and(unlockpt(&terminal)).unwrap();
        let path = ptsname(&terminal, []).unwrap().into_string().unwrap();
        let open = || File::options().read(true).write(true).open(&path).unwrap();
        let child = self
            .command(BINARY, line)
            .env("TERM", "dumb")
            .stdin(open())
            .stderr(open())
            .stdout(Stdio::piped())
            .spawn();

        let (mut terminal, mut said, mut byte) = (File::from(terminal), Vec::new(), [0]);
        while !said.ends_with(b"[y/N] ") {
            let has_more = terminal.read_exact(&mut byte).is_ok();
            assert!(has_more, "no question: {}", String::from_utf8_lossy(&said));
            said.extend(byte);
        }
        meanwhile();
        terminal.write_all(b"y\n").unwrap();
        // A terminal whose command has ended gives an error, not an end of file.
        let _ = terminal.read_to_end(&mut said);
        let output = child.unwrap().wait_with_output().unwrap();
        Ran {
            line: line.into(),
            code: output.status.code(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(said).unwrap(),
        }
    }
}
