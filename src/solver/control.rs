//! The handle through which a solver reports progress, asks for more memory, and learns that it
//! should pause or stop.

use std::{
    fmt::Debug,
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicU8, AtomicU64, Ordering::Relaxed},
    },
};

use crate::{Error, Result};

const STOPPED: u8 = 1;
const PAUSED: u8 = 2;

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
    /// `STOPPED` and `PAUSED`, in one word so that a check is one load.
    flags: AtomicU8,
    /// Held while a thread decides to sleep, so that it misses no change to `flags`.
    sleepers: Mutex<()>,
    changed: Condvar,
    done: AtomicU64,
    total: AtomicU64,
    /// Without one, a solver may take any memory.
    allowance: Option<Arc<dyn Allowance>>,
}

/// Whoever shares memory out among solvers.
pub(crate) trait Allowance: Debug + Send + Sync {
    /// Sets `bytes` more aside. It may wait for them, for as long as `control` allows.
    fn grow(&self, bytes: u64, control: &Control) -> Result<()>;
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

    pub(crate) fn with_allowance(allowance: Arc<dyn Allowance>) -> Self {
        Self(Arc::new(State { allowance: Some(allowance), ..State::default() }))
    }

    /// Solvers call this before they take `bytes` beyond the memory that they stated. Those are
    /// held until the call ends. It takes a lock and may wait, so ask for much at a time.
    pub(crate) fn reserve(&self, bytes: u64) -> Result<()> {
        self.0.allowance.as_ref().map_or(Ok(()), |allowance| allowance.grow(bytes, self))
    }

    /// Makes the solver return [`Error::Stopped`], within about 100 ms.
    pub fn stop(&self) {
        if self.0.flags.fetch_or(STOPPED, Relaxed) & PAUSED != 0 {
            self.wake();
        }
    }

    /// How far the solver has come.
    pub fn progress(&self) -> Progress {
        let total = self.0.total.load(Relaxed);
        Progress { done: self.0.done.load(Relaxed).min(total), total }
    }

    /// Solvers call this every few milliseconds of work, on each thread. It blocks during a pause.
    #[inline]
    pub(crate) fn check(&self) -> Result<()> {
        if self.0.flags.load(Relaxed) == 0 { Ok(()) } else { self.sleep_while_paused() }
    }

    #[cold]
    fn sleep_while_paused(&self) -> Result<()> {
        let State { flags, sleepers, changed, .. } = &*self.0;
        let sleepers = sleepers.lock().unwrap_or_else(PoisonError::into_inner);
        drop(changed.wait_while(sleepers, |()| flags.load(Relaxed) == PAUSED));
        if flags.load(Relaxed) & STOPPED == 0 { Ok(()) } else { Err(Error::Stopped) }
    }

    fn wake(&self) {
        drop(self.0.sleepers.lock());
        self.0.changed.notify_all();
    }

    /// Holds the solver's threads at their next check, until the guard is dropped or a stop.
    #[cfg(feature = "server")]
    pub(crate) fn pause(&self) -> impl Drop {
        struct Resume<'a>(&'a Control);

        impl Drop for Resume<'_> {
            fn drop(&mut self) {
                self.0.0.flags.fetch_and(!PAUSED, Relaxed);
                self.0.wake();
            }
        }
        self.0.flags.fetch_or(PAUSED, Relaxed);
        Resume(self)
    }

    pub(crate) fn begin(&self, total: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(total, Relaxed);
    }

    pub(crate) fn advance(&self, units: u64) {
        self.0.done.fetch_add(units, Relaxed);
    }
}

#[cfg(all(test, feature = "server"))]
mod tests {
    use std::thread;

    use super::*;

    #[test]
    fn a_paused_check_returns_only_after_a_resumption_or_a_stop() {
        for _ in 0..200 {
            let control = Control::new();
            thread::scope(|scope| {
                let pause = control.pause();
                let resumed = scope.spawn(|| control.check().map(|()| control.progress().total));
                thread::yield_now();
                control.begin(7);
                drop(pause);
                assert_eq!(resumed.join().unwrap(), Ok(7));

                let _pause = control.pause();
                let stopped = scope.spawn(|| control.check());
                thread::yield_now();
                control.stop();
                assert_eq!(stopped.join().unwrap(), Err(Error::Stopped));
            });
        }
    }
}
