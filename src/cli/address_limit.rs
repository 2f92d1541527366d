//! Keeps the allocators within `ulimit -v`.
//!
//! mimalloc reserves 1 GiB of addresses if it can, and glibc 64 MiB for each thread. Under a limit,
//! they can leave none for the next thread's stack. Both read their settings before `main`, so the
//! process starts itself again with those set.

use std::{env, os::unix::process::CommandExt, process::Command};

use crate::machine::address_limit;

const SETTINGS: [(&str, &str); 2] =
    [("MIMALLOC_ARENA_RESERVE", "32MiB"), ("MALLOC_ARENA_MAX", "1")];

/// Replaces the process if there is a limit and a setting is missing. It keeps its id.
pub(super) fn restart_if_needed() {
    let missing = || SETTINGS.into_iter().filter(|(name, _)| env::var_os(name).is_none());
    let mut arguments = env::args_os();
    if address_limit().is_some()
        && missing().next().is_some()
        && let (Ok(program), Some(name)) = (env::current_exe(), arguments.next())
    {
        // If this fails, the process may still fit as it is.
        drop(Command::new(program).arg0(name).args(arguments).envs(missing()).exec());
    }
}
