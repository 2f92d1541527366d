//! The server's promises, each tried on the built binary over real sockets.
//!
//! The ignored tests want an optimised server; `docs/architecture.md` says how to run them.

#![cfg(target_os = "linux")]

mod admission;
mod calls;
mod connections;
mod grids;
mod http;
#[path = "../common/json.rs"]
mod json;
mod limits;
mod security;
mod settings;
mod shutdown;
mod soak;
mod support;
mod telemetry;
mod time;
mod turns;
