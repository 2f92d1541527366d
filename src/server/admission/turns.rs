//! Turns on the processor, by a multilevel feedback queue (Corbató and others, 1962).
//!
//! A problem's size does not tell how long it will take. So all work starts at the first level, and
//! moves to the next when it has used up a time slice. Each level runs `--threads` calls at a time,
//! so a call waits only for calls that have run about as long as it has.

use std::{sync::Arc, time::Duration};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::server::wire::Method;

/// Of each level but the last, where a call is a long one and runs to its end. Together they leave
/// room for a second's work on processors that every level is using.
pub(crate) const TIME_SLICES: [Duration; 4] = [
    Duration::from_millis(100),
    Duration::from_millis(400),
    Duration::from_millis(1500),
    Duration::from_secs(4),
];

/// The levels with time slices, and then a last level for each of the three methods.
pub(crate) struct Turns([Arc<Semaphore>; TIME_SLICES.len() + 3]);

impl Turns {
    pub(crate) fn new(threads: usize) -> Self {
        Self(std::array::from_fn(|_| Arc::new(Semaphore::new(threads))))
    }

    /// Waits for a turn, first come first served. The turn ends when the permit is dropped.
    pub(crate) async fn take(&self, level: usize, method: Method) -> OwnedSemaphorePermit {
        let place = match method {
            _ if level < TIME_SLICES.len() => level,
            Method::SpreadStones => TIME_SLICES.len(),
            Method::ComputeCoverage => TIME_SLICES.len() + 1,
            _ => TIME_SLICES.len() + 2,
        };
        self.0[place].clone().acquire_owned().await.expect("levels are never closed")
    }
}
