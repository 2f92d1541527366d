//! A file that is being written.

use std::{
    fs::File,
    io::{self, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
};

pub(super) fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

/// An unfinished file, whose errors give the name that it is to have.
pub(crate) struct Draft {
    file: File,
    path: PathBuf,
    /// The bytes since the last sync began.
    unsynced: usize,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl Draft {
    pub(super) fn new(file: File, path: &Path) -> Self {
        Self { file, path: path.to_owned(), unsynced: 0, syncing: None }
    }

    /// Sends what is written to the disk while the work goes on, so that little is left to wait for
    /// at the end.
    fn sync_ahead(&mut self) -> io::Result<()> {
        const WORTH_SYNCING: usize = 16 << 20;
        if self.unsynced >= WORTH_SYNCING
            && self.syncing.as_ref().is_none_or(JoinHandle::is_finished)
        {
            self.finish_sync()?;
            let file = self.file.try_clone()?;
            self.syncing = thread::Builder::new().spawn(move || file.sync_data()).ok();
            self.unsynced = 0;
        }
        Ok(())
    }

    /// The system reports a failed write to one sync only, so none may go unheard.
    fn finish_sync(&mut self) -> io::Result<()> {
        let outcome = self.syncing.take().map(JoinHandle::join);
        outcome.map_or(Ok(()), |outcome| outcome.expect("syncing does not panic"))
    }

    fn named(&self, error: io::Error) -> io::Error {
        io::Error::new(error.kind(), format!("{}: {error}", failure(&self.path)))
    }
}

impl Write for Draft {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.unsynced += bytes.len();
        self.sync_ahead().and_then(|()| self.file.write(bytes)).map_err(|error| self.named(error))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.finish_sync().map_err(|error| self.named(error))
    }
}

impl Seek for Draft {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to).map_err(|error| self.named(error))
    }
}
