//! Writing results, and noticing that nobody reads them.

use std::io::{BufWriter, ErrorKind, IsTerminal, Write};

use tokio::sync::Notify;

use crate::{
    error::{Error, Result},
    text::{harmless, is_invisible},
};

static READER_GONE: Notify = Notify::const_new();

/// Writes to a file or a pipe exactly what it is given.
pub fn print(pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    let stdout = std::io::stdout().lock();
    if !stdout.is_terminal() {
        return write(stdout, pieces);
    }
    let shown = |piece: &[u8]| harmless(&String::from_utf8_lossy(piece).replace("\r\n", "\n"));
    write(
        stdout,
        pieces.into_iter().map(|piece| shown(piece.as_ref())),
    )
}

/// Writes text for people. Its colours are kept where they can be shown, and nothing else steers
/// the terminal.
pub fn print_styled(text: &str) -> Result<()> {
    let mut shown = String::with_capacity(text.len());
    let mut done = 0;
    for (at, found) in text.match_indices(is_invisible) {
        if !starts_with_colour(&text[at..]) {
            shown.extend([&text[done..at], "\u{fffd}"]);
            done = at + found.len();
        }
    }
    shown.push_str(&text[done..]);
    write(anstream::stdout().lock(), [shown])
}

fn starts_with_colour(text: &str) -> bool {
    let is_parameter = |character: char| character.is_ascii_digit() || character == ';';
    text.strip_prefix("\u{1b}[")
        .is_some_and(|rest| rest.trim_start_matches(is_parameter).starts_with('m'))
}

fn write(stream: impl Write, pieces: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
    let mut stream = BufWriter::with_capacity(1 << 16, stream);
    let written = pieces
        .into_iter()
        .try_for_each(|piece| stream.write_all(piece.as_ref()));
    match written.and_then(|()| stream.flush()) {
        Ok(()) => Ok(()),
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            READER_GONE.notify_one();
            Ok(())
        }
        Err(error) => Err(Error::failed(
            format!("cannot write the output: {error}"),
            "Check the free disk space.",
        )),
    }
}

/// Ends when the reader of stdout has closed it: at once where the system tells, else at the next
/// write.
pub async fn reader_gone() {
    #[cfg(unix)]
    std::thread::spawn(|| {
        use rustix::event::{PollFd, PollFlags, poll};
        let stdout = std::io::stdout();
        // With no event asked for, only a fault ends the wait.
        let mut polled = [PollFd::new(&stdout, PollFlags::empty())];
        while poll(&mut polled, None) == Err(rustix::io::Errno::INTR) {}
        if polled[0]
            .revents()
            .intersects(PollFlags::ERR | PollFlags::HUP)
        {
            READER_GONE.notify_one();
        }
    });
    READER_GONE.notified().await
}
