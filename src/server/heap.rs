//! Gives freed memory back to the system, without which the budget would mean little.
//!
//! glibc's allocator keeps up to 64 MiB free for each thread, for good. So the binary uses mimalloc,
//! which gives memory back as it goes, but only while it is being called.

use std::{env, sync::Arc, thread, time::Duration};

use tokio::runtime::Handle;

use super::admission::Budget;

/// mimalloc's own default is a second, in which a busy server overshoots its budget by half.
const PURGE_DELAY_MILLIS: u8 = 10;
const INTERVAL: Duration = Duration::from_secs(1);
/// Sweeps go on for this many intervals after the last call, to outlast idle blocking threads.
const SWEEPS: u32 = 15;

/// Has memory given back promptly under load, and sweeps up the rest when calls stop coming.
pub(super) async fn keep_swept(budget: Arc<Budget>) {
    if env::var_os("MIMALLOC_PURGE_DELAY").is_none() {
        mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MILLIS.into());
    }
    let (mut calls_seen, mut sweeps_left) = (0, 0);
    loop {
        tokio::time::sleep(INTERVAL).await;
        let calls = budget.calls();
        let is_quiet = std::mem::replace(&mut calls_seen, calls) == calls && budget.used() == 0;
        if !is_quiet {
            sweeps_left = SWEEPS;
            mimalloc::collect(false);
        } else if sweeps_left > 0 {
            sweeps_left -= 1;
            sweep_every_thread();
        }
    }
}

/// A thread can free only its own pages.
fn sweep_every_thread() {
    rayon::spawn_broadcast(|_| mimalloc::collect(true));
    for _ in 0..Handle::current().metrics().num_workers() {
        tokio::spawn(async {
            mimalloc::collect(true);
            // tokio has no broadcast. Holding this worker makes another take the next task.
            thread::sleep(Duration::from_micros(200));
        });
    }
}
