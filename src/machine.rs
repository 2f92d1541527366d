//! How much memory this process may have.

use std::fs;

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// The least of the machine's memory, the limits of the root cgroup and of this process's, and
/// the limit on addresses.
pub(crate) fn memory_allowed() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let own = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    let limits = own.into_iter().chain(system.cgroup_limits());
    let limits = limits.map(|limit| limit.total_memory).chain(address_limit());
    limits.chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()
}

/// The bytes that `ulimit -v` allows, if it is set. Only Linux holds a process to it.
pub(crate) fn address_limit() -> Option<u64> {
    let limits = fs::read_to_string("/proc/self/limits").ok()?;
    limits.split_once("Max address space")?.1.split_whitespace().next()?.parse().ok()
}
