//! Files as other programs and people save them, read by the `gridsolve` command.

#[path = "../common/folder.rs"]
mod folder;
mod long_text;
mod maps;
mod places;
mod rasters;
mod reports;
#[cfg(unix)]
mod signals;

use std::fs;

use folder::{Folder, esri_at};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/files");

/// A copy of the files in one of this folder's own. See `fixtures/make.py` for those of GDAL.
fn copy_of(name: &str) -> Folder {
    fs::read_dir(format!("{HERE}/{name}")).unwrap().fold(Folder::new(), |folder, entry| {
        let path = entry.unwrap().path();
        let content = fs::read(&path).unwrap_or_default();
        folder.with(path.file_name().unwrap().to_str().unwrap(), content)
    })
}

/// An Esri ASCII grid of zeros, with its south-west corner at `corner`.
fn zeros([rows, cols]: [usize; 2], corner: [f64; 2], size: f64) -> String {
    esri_at(corner, [size; 2], &format!("{}\n", "0 ".repeat(cols)).repeat(rows))
}
