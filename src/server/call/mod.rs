//! One call's hold on the server's memory and threads.

pub(super) mod gate;
pub(super) mod heap;
mod resources;

use std::{
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::pin,
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::FutureExt;
use http::Extensions;
use humantime::format_duration;
use tokio::{
    sync::{OwnedSemaphorePermit, oneshot},
    task::unconstrained,
    time::{Instant, timeout},
};
use tonic::Status;

pub(super) use self::resources::Resources;
use super::{
    admission::{Reservation, TIME_SLICES},
    settings::FOREVER,
    telemetry::Work,
    wire::{Method, try_again},
};
use crate::{api::jobs::Job, solver::Control, sync::lock};

/// What any call takes besides its grids: its task, its stream, its headers and tonic's buffer.
pub(crate) const CALL_OVERHEAD: u64 = 16 << 10;
/// Up to this many bytes are read through on the reactor, in less time than two thread hand-offs
/// would take.
pub(crate) const IN_PLACE_BYTES: u64 = 16 << 10;
/// A call that holds no more than this does not add much to the pressure on memory.
const LIGHT_BYTES: u64 = 2 << 20;

/// Reaches the gate and the handlers in the request's extensions.
pub(crate) struct Call {
    pub(crate) resources: Arc<Resources>,
    pub(crate) method: Method,
    pub(crate) control: Control,
    pub(crate) reservation: Arc<Reservation>,
    work: Mutex<Work>,
    heavy_reply: AtomicBool,
}

/// Stops the solver however the call ends, even if its task is dropped.
pub(crate) struct StopOnDrop(pub(super) Control);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Where a piece of work may run now.
pub(crate) enum Turn {
    /// On the reactor.
    InPlace,
    /// On a pool, at the first level.
    Pool(OwnedSemaphorePermit),
}

impl Call {
    pub(crate) fn new(resources: Arc<Resources>, method: Method) -> Arc<Self> {
        let reservation = resources.budget.open();
        Arc::new(Self {
            control: Control::with_allowance(reservation.clone()),
            reservation,
            resources,
            method,
            work: Mutex::default(),
            heavy_reply: AtomicBool::new(false),
        })
    }

    pub(crate) fn of(extensions: &Extensions) -> Result<Arc<Self>, Status> {
        extensions.get().cloned().ok_or_else(|| Status::internal("the request has lost its call"))
    }

    /// What the call has done so far, for its log line.
    pub(crate) fn work(&self) -> MutexGuard<'_, Work> {
        lock(&self.work)
    }

    /// Has tonic encode the reply off the reactor.
    pub(crate) fn set_heavy_reply(&self, is_heavy: bool) {
        self.heavy_reply.store(is_heavy, Relaxed);
    }

    pub(crate) fn has_heavy_reply(&self) -> bool {
        self.heavy_reply.load(Relaxed)
    }

    /// Holds `bytes` of the budget in all.
    pub(crate) async fn reserve(&self, bytes: u64) -> Result<(), Status> {
        self.admit(bytes, 0).await
    }

    /// Holds `bytes` of the budget, for a request of which `unread` bytes are still to come.
    pub(crate) async fn admit(&self, bytes: u64, unread: u64) -> Result<(), Status> {
        self.queue_for(self.reservation.resize(bytes), unread, true).await??;
        if bytes > LIGHT_BYTES {
            heap::purge_if_under_pressure(&self.resources.budget);
        }
        Ok(())
    }

    /// Checks a request, within the memory that the gate has reserved for it.
    pub(crate) async fn check<J: Job>(&self, request: Box<J::Request>) -> Result<J, Status> {
        let context = self.resources.context.clone();
        let cells = J::cells_to_check(&request, &context);
        let check = move |control: &_| J::check(*request, &context, control);
        let job = self.scan(cells.max(self.reservation.held() - CALL_OVERHEAD), check).await??;
        self.work().shape = Some(job.shape());
        Ok(job)
    }

    /// Waits for a turn, unless the work `is_tiny`, and so shorter than handing it over.
    pub(crate) async fn turn(&self, is_tiny: bool) -> Result<Turn, Status> {
        if is_tiny {
            return Ok(Turn::InPlace);
        }
        Ok(Turn::Pool(self.queue_for(self.resources.turns.take(0, self.method), 0, true).await?))
    }

    /// The same for a stream that has started, which no client would try again.
    pub(crate) async fn next_turn(&self) -> Result<Turn, Status> {
        Ok(Turn::Pool(self.queue_for(self.resources.turns.take(0, self.method), 0, false).await?))
    }

    /// Runs `work`, which takes time in proportion to `bytes`, where that is cheapest.
    pub(crate) async fn scan<T: Send + 'static>(
        &self,
        bytes: u64,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> Result<T, Status> {
        match self.turn(bytes <= IN_PLACE_BYTES).await? {
            Turn::InPlace => Ok(work(&self.control)),
            // Boxed, so that its size is not carried by every call.
            Turn::Pool(permit) => Box::pin(self.run_on_pool(permit, false, work)).await,
        }
    }

    /// Runs `work`, and counts it as solving.
    pub(crate) async fn solve<T: Send + 'static>(
        &self,
        turn: Turn,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> Result<T, Status> {
        if let Turn::Pool(permit) = turn {
            return Box::pin(self.run_on_pool(permit, true, work)).await;
        }
        let _stopwatch = Stopwatch::start(self, |work| &mut work.solving);
        Ok(work(&self.control))
    }

    /// Does a short task on the global pool, which holds the call's memory until it ends.
    pub(crate) async fn on_shared_pool<T: Send + 'static>(
        self: Arc<Self>,
        task: impl FnOnce(&Control) -> crate::Result<T> + Send + 'static,
    ) -> Result<T, Status> {
        let (sender, receiver) = oneshot::channel();
        rayon::spawn_fifo(move || {
            let stopwatch = Stopwatch::start(&self, |work| &mut work.solving);
            let task = || self.control.check().and_then(|()| task(&self.control));
            let done = catch_unwind(AssertUnwindSafe(task));
            drop(stopwatch);
            sender.send(done).ok();
        });
        let done =
            receiver.await.map_err(|_| Status::internal("the solver pool dropped a task"))?;
        Ok(done.unwrap_or_else(|panic| resume_unwind(panic))?)
    }

    /// Takes `work` through the levels, and pauses it while it waits for a turn at the next. If the
    /// call ends first, the work keeps its turn and the call's memory until it has stopped.
    async fn run_on_pool<T: Send + 'static>(
        &self,
        permit: OwnedSemaphorePermit,
        is_solving: bool,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let (pool, turn) = (self.resources.pools.lease()?, Arc::new(Mutex::new(Some(permit))));
        let (lease, last_turn, reservation) =
            (pool.clone(), turn.clone(), self.reservation.clone());
        let (control, (sender, mut done)) = (self.control.clone(), oneshot::channel());
        pool.spawn(move || {
            let outcome = catch_unwind(AssertUnwindSafe(|| work(&control)));
            drop((lease, lock(&last_turn).take()));
            sender.send((outcome, reservation)).ok();
        });

        let mut level = 0;
        let outcome = loop {
            let stopwatch = is_solving.then(|| Stopwatch::start(self, |work| &mut work.solving));
            let slice = TIME_SLICES.get(level).unwrap_or(&FOREVER);
            if let Ok(outcome) = timeout(*slice, &mut done).await {
                break outcome;
            }
            drop((stopwatch, lock(&turn).take()));
            level += 1;
            // Only the wait at the last level can be long. Clients retry no stream that has started.
            let is_stream = is_solving && self.method == Method::ComputeCoverage;
            let may_time_out = level == TIME_SLICES.len() && !is_stream;
            let next =
                self.queue_for(self.resources.turns.take(level, self.method), 0, may_time_out);
            let _pause = self.control.pause();
            tokio::select! {
                biased;
                outcome = &mut done => break outcome,
                permit = next => *lock(&turn) = Some(permit?),
            }
        };
        let (outcome, _) =
            outcome.map_err(|_| Status::internal("the solver's pool dropped the work"))?;
        Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)))
    }

    /// Awaits `ready`, in the queue if that takes any time.
    async fn queue_for<T>(
        &self,
        ready: impl Future<Output = T>,
        unread: u64,
        may_time_out: bool,
    ) -> Result<T, Status> {
        // Unconstrained, so that the scheduler's fairness cannot pass for a shortage.
        let mut ready = pin!(unconstrained(ready));
        if let Some(output) = ready.as_mut().now_or_never() {
            return Ok(output);
        }
        let wait = async {
            let _place = self.resources.queue.join(unread)?;
            let _stopwatch = Stopwatch::start(self, |work| &mut work.queued);
            let limit = if may_time_out { self.resources.settings.queue_timeout } else { FOREVER };
            let left = limit.saturating_sub(self.work().queued);
            timeout(left, ready).await.map_err(|_| {
                let limit = format_duration(limit);
                try_again(format!("the server is busy: the call was queued for {limit}; try again"))
            })
        };
        // Boxed, so that its size is not carried by every call.
        Box::pin(wait).await
    }
}

/// Adds its lifetime to one of a call's times, even if the call is dropped half way.
struct Stopwatch<'a> {
    call: &'a Call,
    time: fn(&mut Work) -> &mut Duration,
    started: Instant,
}

impl<'a> Stopwatch<'a> {
    fn start(call: &'a Call, time: fn(&mut Work) -> &mut Duration) -> Self {
        Self { call, time, started: Instant::now() }
    }
}

impl Drop for Stopwatch<'_> {
    fn drop(&mut self) {
        *(self.time)(&mut self.call.work()) += self.started.elapsed();
    }
}
