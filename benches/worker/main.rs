//! gridsolve's side of `benches/peers`. The one argument is a file with a task as JSON. For each line on
//! standard input the task runs once, and its figures are printed as a line of JSON.

mod array;
mod coverage;
mod load;
mod solve;

use std::{env, fs, io};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
enum Task {
    Coverage(Box<coverage::Coverage>),
    Stones(solve::Stones),
    Game(solve::Game),
    Write(solve::Write),
    Calls(load::Calls),
}

/// Runs a task whose inputs are already in memory.
type Run = Box<dyn FnMut() -> Result<serde_json::Value>>;

fn main() -> Result<()> {
    let task = env::args().nth(1).context("benches/peers/run starts this program")?;
    let mut run = match serde_json::from_slice(&fs::read(task)?)? {
        Task::Coverage(task) => task.prepare(),
        Task::Stones(task) => task.prepare(),
        Task::Game(task) => task.prepare(),
        Task::Write(task) => task.prepare(),
        Task::Calls(task) => task.prepare(),
    }?;
    for line in io::stdin().lines() {
        line?;
        println!("{}", run()?);
    }
    Ok(())
}
