//! Checks against other people's data, which is not part of this project.
//!
//! `GRIDSOLVE_DATA` names the folder. Without it each test says that it is skipped.

mod command_line;
#[path = "../common/mod.rs"]
mod common;
mod published;
mod real_jobs;

use std::{env, fs, io::Write, path::PathBuf};

/// The folder of data, or `None` once the caller has been told that the test is skipped.
fn folder() -> Option<PathBuf> {
    let folder = env::var_os("GRIDSOLVE_DATA").map(PathBuf::from);
    if folder.is_none() {
        // Written directly, since the test harness hides what `eprintln!` prints.
        let test = std::thread::current().name().unwrap_or("a test").to_owned();
        writeln!(std::io::stderr(), "skipped {test}: GRIDSOLVE_DATA is not set").ok();
    }
    folder
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
