//! Files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
    thread::{self, JoinHandle},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::sync::lock;

/// A command's unfinished files, each under a hidden name beside its own. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Staging(Arc<Mutex<Vec<Staged>>>);

struct Staged {
    file: File,
    /// Dropping it deletes the file.
    hidden: TempPath,
    destination: PathBuf,
}

fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Staging {
    fn files(&self) -> MutexGuard<'_, Vec<Staged>> {
        lock(&self.0)
    }

    /// Opens the file that [`Self::commit`] will move to `path`.
    /// Flush it to learn whether it could be written.
    pub(crate) fn create(&self, path: &Path) -> Result<BufWriter<Draft>> {
        let file = self.try_create(path).with_context(|| failure(path))?;
        Ok(BufWriter::new(Draft { file, path: path.to_owned(), unsynced: 0, syncing: None }))
    }

    fn try_create(&self, path: &Path) -> Result<File> {
        // Through a link, it is the file behind it that is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let (folder, name) = path.parent().zip(path.file_name()).context("it is not a file")?;
        let destination = folder.canonicalize().context("its folder cannot be found")?.join(name);
        let replaced = fs::metadata(&destination).ok();
        ensure!(replaced.as_ref().is_none_or(fs::Metadata::is_file), "it is not a file");

        let mut files = self.files();
        ensure!(
            files.iter().all(|file| file.destination != destination),
            "two outputs have that name"
        );
        // Unlike a temporary file, it gets the permissions that any new file would.
        let hidden = tempfile::Builder::new()
            .prefix(".gridsolve-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, hidden) = hidden.into_parts();
        if let Some(replaced) = replaced {
            file.set_permissions(replaced.permissions())?;
        }
        files.push(Staged { file: file.try_clone()?, hidden, destination });
        Ok(file)
    }

    /// Finds out whether all of `paths` could be created, which is better known before the work
    /// than after it. It leaves nothing.
    pub(crate) fn check(&self, paths: &[&Path]) -> Result<()> {
        let before = self.files().len();
        let outcome = paths.iter().try_for_each(|path| self.create(path).map(drop));
        self.files().truncate(before);
        outcome
    }

    pub(crate) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let mut out = self.create(path)?;
        out.write_all(bytes)?;
        Ok(out.flush()?)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files().is_empty()
    }

    /// Gives every file its name.
    pub(crate) fn commit(&self) -> Result<()> {
        let mut files = self.files();
        for staged in files.iter() {
            staged.file.sync_all().with_context(|| failure(&staged.destination))?;
        }
        files.drain(..).try_for_each(|Staged { hidden, destination, .. }| {
            hidden
                .persist(&destination)
                .map_err(|error| error.error)
                .with_context(|| failure(&destination))
        })
    }

    /// Deletes every file. No other can be started until the result is dropped.
    pub(crate) fn discard(&self) -> impl Sized {
        let mut files = self.files();
        files.clear();
        files
    }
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
    /// Sends what is written to the disk while the work goes on, so that little is left for
    /// [`Staging::commit`] to wait for.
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
