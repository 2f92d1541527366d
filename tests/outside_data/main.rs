//! Checks against other people's data, which is not part of this project.
//!
//! They are ignored by default: `GRIDSOLVE_DATA=DIR cargo test --test outside_data -- --ignored`.

#[path = "../common/mod.rs"]
mod common;
mod coverage_command;
#[path = "../common/folder.rs"]
mod folder;
mod published;
mod real_jobs;
mod stones_command;

use std::{env, fs, path::PathBuf};

fn data_folder() -> PathBuf {
    env::var_os("GRIDSOLVE_DATA").expect("GRIDSOLVE_DATA should name the folder of data").into()
}

fn read(name: &str) -> String {
    fs::read_to_string(data_folder().join(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}
