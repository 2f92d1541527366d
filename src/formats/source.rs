//! A file that is being read, and the files beside it.

use std::{
    fs::File,
    io::{self, Read, Seek},
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::memory;

/// Bytes that can be gone through more than once, without holding them if they are on a disk.
pub(crate) enum Source {
    File { file: File, length: usize },
    Bytes(Vec<u8>),
}

impl Source {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        if metadata.is_file() && metadata.len() > 0 {
            return Ok(Self::File { file, length: metadata.len() as usize });
        }
        Self::drain(file)
    }

    pub(crate) fn drain(mut stream: impl Read) -> Result<Self> {
        let mut bytes = Vec::new();
        match stream.read_to_end(&mut bytes) {
            Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {
                Err(memory::TooLarge::for_process(2 * bytes.len()).into())
            }
            outcome => Ok(outcome.map(|_| Self::Bytes(bytes))?),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::File { length, .. } => *length,
            Self::Bytes(bytes) => bytes.len(),
        }
    }

    /// From the start.
    pub(crate) fn stream(&self) -> io::Result<Box<dyn Read + '_>> {
        Ok(match self {
            Self::File { file, .. } => {
                let mut file = file;
                file.rewind()?;
                Box::new(file)
            }
            Self::Bytes(bytes) => Box::new(&bytes[..]),
        })
    }

    /// The first bytes, up to `most`.
    pub(crate) fn head(&self, most: usize) -> io::Result<Vec<u8>> {
        let mut head = Vec::with_capacity(most.min(self.len()));
        self.stream()?.take(most as u64).read_to_end(&mut head)?;
        Ok(head)
    }

    pub(crate) fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::File { file, length } => {
                let mut bytes = memory::zeroed(length)?;
                fill(&file, &mut bytes)?;
                Ok(bytes)
            }
            Self::Bytes(bytes) => Ok(bytes),
        }
    }
}

/// Most of the time goes on fresh pages of memory, which every core can take at once.
#[cfg(unix)]
fn fill(file: &File, bytes: &mut [u8]) -> io::Result<()> {
    use std::os::unix::fs::FileExt;

    use rayon::prelude::*;

    const PART: usize = 4 << 20;
    if bytes.len() <= PART {
        return file.read_exact_at(bytes, 0);
    }
    let parts = bytes.par_chunks_mut(PART).enumerate();
    parts.try_for_each(|(index, part)| file.read_exact_at(part, (index * PART) as u64))
}

#[cfg(not(unix))]
fn fill(mut file: &File, bytes: &mut [u8]) -> io::Result<()> {
    file.rewind()?;
    file.read_exact(bytes)
}

/// The files that say more about the one at `path`.
#[derive(Clone, Copy)]
pub(crate) struct Sidecars<'a> {
    pub(crate) path: &'a Path,
    /// Gives a file's bytes, or `None` if there is no such file.
    pub(crate) read: &'a dyn Fn(&Path) -> Result<Option<Vec<u8>>>,
}

/// The name and the bytes of a sidecar.
pub(super) type Sidecar = (String, Vec<u8>);

impl Sidecars<'_> {
    /// For bytes that have nothing beside them.
    pub(crate) fn none() -> Self {
        Self { path: Path::new(""), read: &|_| Ok(None) }
    }

    /// The main file's, in lower case.
    pub(super) fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The file that has `extension` in place of the main file's.
    pub(super) fn replacing(&self, extension: &str) -> Result<Option<Sidecar>> {
        self.in_either_case(extension, |extension| self.path.with_extension(extension))
    }

    /// The file that has `extension` after the main file's.
    pub(super) fn appending(&self, extension: &str) -> Result<Option<Sidecar>> {
        self.in_either_case(extension, |extension| self.path.with_added_extension(extension))
    }

    /// The file that the main one refers to by `name`.
    pub(super) fn named(&self, name: &str) -> Result<Option<Vec<u8>>> {
        (self.read)(&self.path.parent().unwrap_or(Path::new("")).join(name))
    }

    fn in_either_case(
        &self,
        extension: &str,
        path_with: impl Fn(&str) -> PathBuf,
    ) -> Result<Option<Sidecar>> {
        for path in [path_with(extension), path_with(&extension.to_uppercase())] {
            if path != self.path
                && let Some(bytes) = (self.read)(&path)?
            {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                return Ok(Some((name.into_owned(), bytes)));
            }
        }
        Ok(None)
    }
}
