//! The command line's way out: its files, its calls, and a planner's report.

mod calls;
mod capacities;
mod files;
#[path = "../common/folder.rs"]
mod folder;
mod maps;
mod matrix;

mod remote;
mod server;

use folder::{Folder, Run, assert_near, esri};
