//! Gives freed memory back to the system, without which the budget would mean little.
//!
//! glibc's allocator keeps up to 64 MiB free for each thread, for good. So the binary uses mimalloc,
//! which gives memory back as it goes, but only while it is being called. It is built without huge
//! pages, with which the kernel fills again what has been given back.

use std::{ffi::c_long, sync::Arc, thread, time::Duration};

use mimalloc::sys;
use tokio::runtime::Handle;

use super::{admission::Budget, resources::Resources};

/// What the allocator keeps of freed memory.
struct Retention {
    millis: c_long,
    /// Blocks of this size go back at once.
    below_kib: c_long,
}

/// Reusing freed memory saves a large call tens of milliseconds of page faults.
const RELAXED: Retention = Retention { millis: 1000, below_kib: 32 << 10 };
/// A busy server would overshoot its budget by half, so it reuses nothing larger than a tile.
const UNDER_PRESSURE: Retention = Retention { millis: 10, below_kib: 2 << 10 };
/// A smaller budget has no room for a second's worth of freed memory, however little is in use.
const ROOMY_BUDGET: u64 = 2 << 30;
const INTERVAL: Duration = Duration::from_secs(1);
/// Collections go on for this many intervals after the last call, to outlast idle blocking threads.
const COLLECTIONS: u32 = 15;

/// Has freed memory given back promptly from now on, if much of the budget is in use.
pub(super) fn purge_if_under_pressure(budget: &Budget) {
    if is_under_pressure(budget) {
        UNDER_PRESSURE.apply();
    }
}

/// Relaxes when the pressure is off, and collects what is left when calls stop coming.
pub(super) async fn purge_when_idle(resources: Arc<Resources>) {
    let budget = &resources.budget;
    purge_if_under_pressure(budget);
    let (mut calls_seen, mut collections_left) = (0, 0);
    loop {
        tokio::time::sleep(INTERVAL).await;
        if !is_under_pressure(budget) {
            RELAXED.apply();
        }
        let calls = budget.calls();
        let is_quiet = std::mem::replace(&mut calls_seen, calls) == calls && budget.used() == 0;
        if !is_quiet {
            collections_left = COLLECTIONS;
            mimalloc::collect(false);
        } else if collections_left > 0 {
            collections_left -= 1;
            resources.pools.broadcast(|| mimalloc::collect(true));
            collect_on_shared_threads();
        }
    }
}

fn is_under_pressure(budget: &Budget) -> bool {
    budget.total() < ROOMY_BUDGET || budget.used() > budget.total() / 8
}

impl Retention {
    fn apply(&self) {
        mimalloc::option_set(sys::mi_option_purge_delay, self.millis);
        mimalloc::option_set(sys::mi_option_arena_purge_immediate_size, self.below_kib);
    }
}

/// A thread can free only its own pages.
fn collect_on_shared_threads() {
    rayon::spawn_broadcast(|_| mimalloc::collect(true));
    for _ in 0..Handle::current().metrics().num_workers() {
        tokio::spawn(async {
            mimalloc::collect(true);
            // tokio has no broadcast. Holding this worker makes another take the next task.
            thread::sleep(Duration::from_micros(200));
        });
    }
}
