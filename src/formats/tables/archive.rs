//! The files in a zip archive, within limits on their number and their unpacked size.

use std::{
    cell::RefCell,
    io::{self, Cursor, Read},
    path::Path,
};

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use zip::ZipArchive;

use crate::formats::memory;

const DAMAGED: &str = "the archive is damaged, cut short or encrypted";
const MAX_FILES: usize = 10_000;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Whether `text` stands anywhere in `bytes`, as the names of an archive's files do.
pub(super) fn contains(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

pub(super) struct Archive<'a> {
    zip: RefCell<ZipArchive<Cursor<&'a [u8]>>>,
    /// Each file's name and its size, in the archive's order.
    files: Vec<(String, u64)>,
}

impl<'a> Archive<'a> {
    /// Refuses an archive that says it unpacks to more than `most` bytes.
    pub(super) fn open(bytes: &'a [u8], most: usize) -> Result<Self> {
        let mut zip = ZipArchive::new(Cursor::new(bytes)).context(DAMAGED)?;
        ensure!(zip.len() <= MAX_FILES, "the archive has over {MAX_FILES} files");
        let count = zip.len();
        let describe = |index| -> Result<_> {
            let file = zip.by_index_raw(index)?;
            Ok((file.name()?.replace('\\', "/"), file.size()))
        };
        let files = (0..count).map(describe).collect::<Result<_>>().context(DAMAGED)?;
        let archive = Self { zip: RefCell::new(zip), files };
        let [size, most] = [archive.size(), most as u64].map(ByteSize);
        ensure!(size <= most, "it unpacks to {size}, past the limit of {most}");
        Ok(archive)
    }

    /// All of its files together, unpacked.
    pub(super) fn size(&self) -> u64 {
        self.files.iter().fold(0, |sum, file| sum.saturating_add(file.1))
    }

    /// Refuses an archive whose files are larger than it says, for a reader that would trust it.
    pub(super) fn check_sizes(&self) -> Result<()> {
        (0..self.files.len()).try_for_each(|index| self.copy(index, u64::MAX, &mut io::sink()))
    }

    /// The files with one of these `extensions`, less what macOS adds.
    pub(super) fn names_ending_in(&self, extensions: &[&str]) -> Vec<&str> {
        let is_wanted = |name: &&str| {
            let extension = Path::new(name).extension().unwrap_or_default();
            extensions.iter().any(|wanted| extension.eq_ignore_ascii_case(wanted))
                && !name.split('/').any(|part| part.starts_with("._") || part == "__MACOSX")
        };
        self.files.iter().map(|(name, _)| name.as_str()).filter(is_wanted).collect()
    }

    /// A file's bytes, or `None` if there is no such file.
    pub(super) fn read(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let Some(index) = self.find(path) else { return Ok(None) };
        let mut bytes = Vec::new();
        memory::reserve(&mut bytes, self.files[index].1 as usize + 1, None)?;
        self.copy(index, u64::MAX, &mut bytes).map(|()| Some(bytes))
    }

    /// The first bytes of a file, up to `most`.
    pub(super) fn head(&self, name: &str, most: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(self.find(name.as_ref()).context(DAMAGED)?, most, &mut bytes).map(|()| bytes)
    }

    fn find(&self, path: &Path) -> Option<usize> {
        self.files.iter().position(|(name, _)| Path::new(name) == path)
    }

    fn copy(&self, index: usize, most: u64, to: &mut impl io::Write) -> Result<()> {
        let (mut zip, size) = (self.zip.borrow_mut(), self.files[index].1);
        let file = zip.by_index(index).context(DAMAGED)?;
        let copied = io::copy(&mut file.take(most.min(size + 1)), to).context(DAMAGED)?;
        ensure!(copied <= size, DAMAGED);
        Ok(())
    }
}
