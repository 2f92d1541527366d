//! Gives freed memory back to the system, without which the budget would mean little.
//!
//! glibc's allocator keeps up to 64 MiB free for each thread, for good. So the binary uses mimalloc,
//! which gives memory back as it goes, but only while it is being called. It is built without huge
//! pages, with which the kernel fills again what has been given back.

use std::{ffi::c_long, sync::Arc, thread, time::Duration};

use tokio::runtime::Handle;

use super::admission::Budget;

/// How long freed memory is kept, in milliseconds. Reusing it saves a large call tens of
/// milliseconds of page faults, but a busy server would overshoot its budget by half.
const PURGE_DELAY_AT_EASE: c_long = 1000;
const PURGE_DELAY_UNDER_PRESSURE: c_long = 10;
/// A smaller budget has no room for a second's worth of freed memory, however little is in use.
const ROOMY_BUDGET: u64 = 2 << 30;
const INTERVAL: Duration = Duration::from_secs(1);
/// Sweeps go on for this many intervals after the last call, to outlast idle blocking threads.
const SWEEPS: u32 = 15;

/// Has freed memory given back promptly from now on, if much of the budget is in use.
pub(super) fn heed(budget: &Budget) {
    if is_under_pressure(budget) {
        set_purge_delay(PURGE_DELAY_UNDER_PRESSURE);
    }
}

/// Relaxes when the pressure is off, and sweeps up what is left when calls stop coming.
pub(super) async fn keep_swept(budget: Arc<Budget>) {
    heed(&budget);
    let (mut calls_seen, mut sweeps_left) = (0, 0);
    loop {
        tokio::time::sleep(INTERVAL).await;
        if !is_under_pressure(&budget) {
            set_purge_delay(PURGE_DELAY_AT_EASE);
        }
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

fn is_under_pressure(budget: &Budget) -> bool {
    budget.total() < ROOMY_BUDGET || budget.used() > budget.total() / 8
}

fn set_purge_delay(millis: c_long) {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, millis);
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
