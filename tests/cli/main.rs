//! The `gridsolve` command, run as a user runs it.

mod answers;
#[path = "../common/folder.rs"]
mod folder;
mod images;
mod planning;
mod remote;
mod stations;
mod text;
mod travel;
mod writing;

use folder::{Folder, Run, assert_holds, assert_near};

/// An Esri ASCII grid of `rows`, with a corner at 0, 0 and -9999 for no data.
fn esri(cell_size: f64, rows: &str) -> String {
    let cols = rows.lines().next().unwrap().split(' ').count();
    format!(
        "ncols {cols}\nnrows {}\nxllcorner 0\nyllcorner 0\ncellsize {cell_size}\n\
         NODATA_value -9999\n{rows}\n",
        rows.lines().count()
    )
}
