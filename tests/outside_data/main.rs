//! Checks against other people's data, which is not part of this project.
//!
//! They are ignored by default: `GRIDSOLVE_DATA=DIR cargo test --test outside_data -- --ignored`.

mod command_line;
#[path = "../common/mod.rs"]
mod common;
mod published;
mod real_jobs;

use std::{env, fs, path::PathBuf};

fn folder() -> PathBuf {
    env::var_os("GRIDSOLVE_DATA").expect("GRIDSOLVE_DATA should name the folder of data").into()
}

fn read(path: PathBuf) -> String {
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}
