//! The `gridsolve` command.

fn main() {}
