//! The `gridsolve` command, run as a user runs it.

mod answers;
#[path = "../common/folder.rs"]
mod folder;
mod images;
mod loading;
mod planning;
mod stations;
mod stones;
mod text;
mod travel;
mod writing;

use folder::{Folder, Run, assert_holds, assert_near, esri, esri_at};
