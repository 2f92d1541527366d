//! Files that appear whole or not at all, and never in place of one that the command reads.

use std::{
    fs::{self, File},
    io::{self, BufWriter, ErrorKind, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use tempfile::TempPath;

use super::{
    draft::{Draft, failure},
    side_files,
};
use crate::sync::lock;

/// A command's unfinished files, each under a hidden name beside its own. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Staging(Arc<Mutex<Files>>);

#[derive(Default)]
struct Files {
    staged: Vec<Staged>,
    /// The files that outputs will replace, with the name of each output.
    replaced: Vec<(Handle, PathBuf)>,
    /// Their side files, which will be removed.
    stale: Vec<(Handle, PathBuf)>,
    is_committed: bool,
}

struct Staged {
    file: Arc<File>,
    /// Dropping it deletes the file.
    hidden: TempPath,
    destination: PathBuf,
}

/// An output that would destroy or change another file's data.
#[derive(Debug, thiserror::Error)]
#[error("the output {0} would replace {1}")]
pub(crate) struct Clash(PathBuf, String);

/// A file's identity, whatever its name. Opening a pipe or a device could wait, or use it up.
fn identity(path: &Path) -> Option<Handle> {
    path.is_file().then(|| Handle::from_path(path).ok())?
}

/// Renaming asks only the folder's leave, but a file that is read-only is meant to be kept.
fn check_writable(path: &Path) -> Result<()> {
    let Ok(metadata) = fs::metadata(path) else { return Ok(()) };
    ensure!(metadata.is_file(), "it is not a file");
    ensure!(!metadata.permissions().readonly(), "it is read-only");
    Ok(File::options().write(true).open(path).map(drop)?)
}

impl Staging {
    fn files(&self) -> MutexGuard<'_, Files> {
        lock(&self.0)
    }

    /// Names all the files that will be written, before any is read. It finds out whether they can
    /// be, which is better known before the work than after it, and leaves nothing.
    pub(crate) fn plan(&self, outputs: &[&Path]) -> Result<()> {
        let outcome = outputs.iter().try_for_each(|output| self.plan_one(output));
        self.files().staged.clear();
        outcome
    }

    fn plan_one(&self, output: &Path) -> Result<()> {
        let prj = side_files::prj(output);
        if let Some(other) = prj.as_ref().and_then(|_| side_files::sharing_prj(output)) {
            bail!(Clash(output.into(), format!("the .prj file of {}", other.display())));
        }
        for path in [output].into_iter().chain(prj.as_deref()) {
            self.create(path)?;
            let Some(file) = identity(path) else { continue };
            let is_printed_to = Handle::stdout().is_ok_and(|stdout| stdout == file);
            ensure!(!is_printed_to, Clash(output.into(), "standard output".into()));
            self.files().replaced.push((file, output.into()));
        }
        // Readers look beside a link, and beside the file behind it.
        let behind = output.canonicalize().ok().filter(|_| output.is_symlink());
        for side in [output].into_iter().chain(behind.as_deref()).flat_map(side_files::stale) {
            check_writable(&side).with_context(|| format!("cannot remove {}", side.display()))?;
            self.files().stale.extend(identity(&side).map(|file| (file, side)));
        }
        Ok(())
    }

    /// Refuses to read a file that an output will replace.
    pub(crate) fn note_input(&self, path: &Path) -> Result<()> {
        identity(path).map_or(Ok(()), |file| self.keep(&file))
    }

    /// The same for standard input, which may be a file.
    pub(crate) fn note_stdin(&self) -> Result<()> {
        Handle::stdin().map_or(Ok(()), |file| self.keep(&file))
    }

    fn keep(&self, input: &Handle) -> Result<()> {
        let mut files = self.files();
        if let Some((_, output)) = files.replaced.iter().find(|(file, _)| file == input) {
            bail!(Clash(output.clone(), "it".into()));
        }
        files.stale.retain(|(file, _)| file != input);
        Ok(())
    }

    /// Opens the file that [`Self::commit`] will move to `path`.
    /// Flush it to learn whether it could be written.
    pub(crate) fn create(&self, path: &Path) -> Result<BufWriter<Draft>> {
        let file = self.try_create(path).with_context(|| failure(path))?;
        Ok(BufWriter::new(Draft::new(file, path)))
    }

    fn try_create(&self, path: &Path) -> Result<File> {
        // Through a link, it is the file behind it that is replaced.
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let (folder, name) = path.parent().zip(path.file_name()).context("it is not a file")?;
        let destination = folder.canonicalize().context("its folder cannot be found")?.join(name);
        check_writable(&destination)?;

        let staged = &mut self.files().staged;
        ensure!(
            staged.iter().all(|file| file.destination != destination),
            "two outputs have that name"
        );
        // Unlike a temporary file, it gets the permissions that any new file would.
        let hidden = tempfile::Builder::new()
            .prefix(".gridsolve-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, hidden) = hidden.into_parts();
        if let Ok(replaced) = fs::metadata(&destination) {
            file.set_permissions(replaced.permissions())?;
        }
        staged.push(Staged { file: file.try_clone()?.into(), hidden, destination });
        Ok(file)
    }

    pub(super) fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let mut out = self.create(path)?;
        out.write_all(bytes)?;
        Ok(out.flush()?)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files().staged.is_empty()
    }

    /// Removes the stale side files, and gives every file its name.
    pub(crate) fn commit(&self) -> Result<()> {
        // Syncing can take long, so it leaves the lock to whatever would stop the command.
        let named = |staged: &Staged| (staged.file.clone(), failure(&staged.destination));
        let unsynced: Vec<_> = self.files().staged.iter().map(named).collect();
        unsynced.into_iter().try_for_each(|(file, failure)| file.sync_all().context(failure))?;

        let mut files = self.files();
        files.replaced.clear();
        for (_, side) in files.stale.drain(..) {
            let is_gone = |error: io::Error| match error.kind() {
                ErrorKind::NotFound => Ok(()),
                _ => Err(error).with_context(|| format!("cannot remove {}", side.display())),
            };
            fs::remove_file(&side).or_else(is_gone)?;
        }
        for Staged { hidden, destination, .. } in files.staged.drain(..) {
            let outcome = hidden.persist(&destination).map_err(|error| error.error);
            outcome.with_context(|| failure(&destination))?;
        }
        files.is_committed = true;
        Ok(())
    }

    /// Deletes every file, unless it is too late. No other can be started until the result is
    /// dropped.
    pub(crate) fn discard(&self) -> Option<impl Sized> {
        let mut files = self.files();
        files.staged.clear();
        (!files.is_committed).then_some(files)
    }
}
