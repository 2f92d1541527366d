//! Gives back the memory that calls have left behind, once no more come.

use std::{sync::Arc, thread, time::Duration};

use tokio::runtime::Handle;

use crate::server::call::{Resources, heap};

const INTERVAL: Duration = Duration::from_secs(1);
/// Collections go on for this many intervals after the last call, to outlast idle blocking threads.
const COLLECTIONS: u32 = 15;

/// Relaxes when the pressure is off, and collects what is left when calls stop coming.
pub(super) async fn purge_when_idle(resources: Arc<Resources>) {
    let budget = &resources.budget;
    heap::purge_if_under_pressure(budget);
    let (mut calls_seen, mut collections_left) = (0, 0);
    loop {
        tokio::time::sleep(INTERVAL).await;
        heap::relax_unless_under_pressure(budget);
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
