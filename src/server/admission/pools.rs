//! A rayon pool for each call that is at work.
//!
//! rayon cannot take a thread from a task. On a shared pool, a search of minutes would keep every
//! other call's tasks waiting, and so would a call that is paused.

use std::sync::{Arc, Mutex, mpsc};

use rayon::ThreadPoolBuilder;
use tonic::Status;

use crate::{server::wire::try_again, sync::lock};

/// Pools that are not in use are kept only among the first `--threads` and this many more.
const SPARE_POOLS: usize = 8;

pub(crate) struct Pools {
    threads: usize,
    /// The widest first. One is in use for as long as somebody else shares it.
    all: Mutex<Vec<Arc<Pool>>>,
}

impl Pools {
    pub(crate) fn new(threads: usize) -> Self {
        Self { threads, all: Mutex::default() }
    }

    /// The widest pool that is free. The first two have every thread, and the nth has 2/n of them,
    /// so that many calls at once do not each start a thread for every core.
    pub(crate) fn lease(&self) -> Result<Arc<Pool>, Status> {
        let is_free = |pool: &Arc<Pool>| Arc::strong_count(pool) == 1;
        let mut all = lock(&self.all);
        while all.len() > self.threads + SPARE_POOLS && all.pop_if(|pool| is_free(pool)).is_some() {
        }
        if let Some(pool) = all.iter().find(|pool| is_free(pool)) {
            return Ok(pool.clone());
        }
        // Jobs that are checked on the reactor state their memory for the global pool's width.
        let widest = self.threads.min(rayon::current_num_threads());
        let pool = Pool::start((2 * widest / (all.len() + 1)).clamp(1, widest))?;
        Ok(all.push_mut(Arc::new(pool)).clone())
    }

    /// Has every thread run `task` when it is next idle.
    #[cfg(feature = "cli")]
    pub(crate) fn broadcast(&self, task: fn()) {
        lock(&self.all)
            .iter()
            .for_each(|pool| pool.spawn(move || drop(rayon::broadcast(|_| task()))));
    }
}

/// One of a pool's threads runs the tasks, in order. The others sleep unless a task calls on them:
/// rayon's own `spawn` would have them wake and spin, which costs a small call a quarter of its speed.
pub(crate) struct Pool(mpsc::Sender<Box<dyn FnOnce() + Send>>);

impl Pool {
    /// The threads end when it is dropped.
    fn start(threads: usize) -> Result<Self, Status> {
        let pool = ThreadPoolBuilder::new().num_threads(threads).thread_name(|_| "solver".into());
        let pool =
            pool.build().map_err(|_| try_again("the server cannot start a thread; try again"))?;
        let (sender, tasks) = mpsc::channel::<Box<dyn FnOnce() + Send>>();
        pool.spawn(|| tasks.into_iter().for_each(|task| task()));
        Ok(Self(sender))
    }

    /// `task` must not panic.
    pub(crate) fn spawn(&self, task: impl FnOnce() + Send + 'static) {
        self.0.send(Box::new(task)).ok();
    }
}
