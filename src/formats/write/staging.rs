//! Files that appear whole or not at all.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
};

use crate::sync::lock;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

/// A command's unfinished files, each under a hidden name beside its own. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Staging(Arc<Mutex<Vec<Staged>>>);

struct Staged {
    file: File,
    /// Dropping it deletes the file.
    draft: TempPath,
    destination: PathBuf,
}

pub(super) fn failure(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

impl Staging {
    fn files(&self) -> MutexGuard<'_, Vec<Staged>> {
        lock(&self.0)
    }

    /// Opens the file that [`Self::commit`] will move to `path`.
    pub(crate) fn create(&self, path: &Path) -> Result<File> {
        self.try_create(path).with_context(|| failure(path))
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
        let draft = tempfile::Builder::new()
            .prefix(".gridsolve-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, draft) = draft.into_parts();
        if let Some(replaced) = replaced {
            file.set_permissions(replaced.permissions())?;
        }
        files.push(Staged { file: file.try_clone()?, draft, destination });
        Ok(file)
    }

    /// Finds out whether `path` could be created, and leaves nothing.
    pub(crate) fn check(&self, path: &Path) -> Result<()> {
        self.create(path)?;
        self.files().pop();
        Ok(())
    }

    pub(crate) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        self.create(path)?.write_all(bytes).with_context(|| failure(path))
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
        files.drain(..).try_for_each(|Staged { draft, destination, .. }| {
            draft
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
