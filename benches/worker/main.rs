//! gridsolve's side of `benches/peers`. The one argument is a task as JSON. For each line on
//! standard input the task runs once, and its figures are printed as a line of JSON.

mod load;
mod solve;

use std::{env, io};

use anyhow::{Context, Result};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(tag = "task", rename_all = "snake_case")]
enum Task {
    Coverage(solve::Coverage),
    Stones(solve::Stones),
    Game(solve::Game),
    Write(solve::Write),
    Calls(load::Calls),
}

/// Runs a task whose inputs are already in memory.
type Run = Box<dyn FnMut() -> Result<serde_json::Value>>;

fn main() -> Result<()> {
    let task = env::args().nth(1).context("benches/peers/run starts this program")?;
    let mut run = match serde_json::from_str(&task)? {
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
