//! Turns on blocking threads, in separate lanes so that no kind of work can shut out another.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// A kind of work. Each may have as many threads as `--threads`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lane {
    /// Anything that takes milliseconds.
    Quick,
    /// Decompressing, weighing and checking large requests.
    Intake,
    Stones,
    Coverage,
    Game,
}

pub(crate) struct Lanes([Arc<Semaphore>; Lane::Game as usize + 1]);

impl Lanes {
    pub(crate) fn new(threads: usize) -> Self {
        Self(std::array::from_fn(|_| Arc::new(Semaphore::new(threads))))
    }

    /// Waits for a turn, first come first served. The turn ends when the permit is dropped.
    pub(crate) async fn enter(&self, lane: Lane) -> OwnedSemaphorePermit {
        self.0[lane as usize].clone().acquire_owned().await.expect("lanes are never closed")
    }
}
