//! The handle through which a solver reports progress and learns that it should stop.

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
};

use crate::{Error, Result};

/// Stops a solver, or watches it, from another thread. Clones share one state. Give each solve
/// a new one, since a stop is for good.
///
/// ```
/// use gridsolve::{Error, grid::Grid, solver::{Control, game}};
///
/// let control = Control::new();
/// control.clone().stop();
/// let request = game::Request::new(Grid::new(2, 2, vec![1, 2, 3, 4])?);
/// assert_eq!(game::solve(request, &control), Err(Error::Stopped));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Control(Arc<State>);

#[derive(Debug, Default)]
struct State {
    stopped: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

/// Work done so far, in units that mean nothing but their ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// Never falls, and never passes `total`.
    pub done: u64,
    /// 0 until the solver knows it, and then fixed. Only coverage reports progress.
    pub total: u64,
}

impl Control {
    /// A handle that has not been stopped.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the solver return [`Error::Stopped`], within about 100 ms.
    pub fn stop(&self) {
        self.0.stopped.store(true, Relaxed);
    }

    /// How far the solver has come.
    pub fn progress(&self) -> Progress {
        let total = self.0.total.load(Relaxed);
        Progress { done: self.0.done.load(Relaxed).min(total), total }
    }

    /// Solvers call this every few milliseconds of work.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.0.stopped.load(Relaxed) { Err(Error::Stopped) } else { Ok(()) }
    }

    pub(crate) fn begin(&self, total: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, units: u64) {
        self.0.done.fetch_add(units, Relaxed);
    }
}
