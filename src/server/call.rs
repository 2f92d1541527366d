//! One call's hold on the server's memory and threads.

use std::{
    panic::resume_unwind,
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
    sync::OwnedSemaphorePermit,
    task::{spawn_blocking, unconstrained},
    time::{Instant, timeout},
};
use tonic::Status;

use super::{
    admission::{Lane, Reservation, try_again},
    heap,
    method::Method,
    service::Service,
    telemetry::Work,
};
use crate::{solver::Control, sync::lock};

/// What any call takes besides its grids: its task, its stream, its headers and tonic's buffer.
pub(super) const CALL_OVERHEAD: u64 = 16 << 10;
/// Up to this many bytes are read through on the reactor, in less time than two thread hand-offs
/// would take.
pub(super) const IN_PLACE_BYTES: u64 = 16 << 10;
/// Up to this many bytes are read through within a few milliseconds.
const QUICK_BYTES: u64 = 2 << 20;

/// Reaches the gate and the handlers in the request's extensions.
pub(super) struct Call {
    pub(super) service: Arc<Service>,
    pub(super) method: Method,
    pub(super) control: Control,
    pub(super) reservation: Arc<Reservation>,
    work: Mutex<Work>,
    heavy_reply: AtomicBool,
}

/// Stops the solver however the call ends, even if its task is dropped.
pub(super) struct StopOnDrop(pub(super) Control);

impl Drop for StopOnDrop {
    fn drop(&mut self) {
        self.0.stop();
    }
}

/// Where a piece of work may run now.
pub(super) enum Turn {
    /// On the reactor.
    InPlace,
    /// On a blocking thread.
    Thread(OwnedSemaphorePermit),
}

impl Call {
    pub(super) fn new(service: Arc<Service>, method: Method) -> Arc<Self> {
        Arc::new(Self {
            reservation: service.budget.open(),
            service,
            method,
            control: Control::new(),
            work: Mutex::default(),
            heavy_reply: AtomicBool::new(false),
        })
    }

    pub(super) fn of(extensions: &Extensions) -> Result<Arc<Self>, Status> {
        extensions.get().cloned().ok_or_else(|| Status::internal("the request has lost its call"))
    }

    /// What the call has done so far, for its log line.
    pub(super) fn work(&self) -> MutexGuard<'_, Work> {
        lock(&self.work)
    }

    /// Has tonic encode the reply off the reactor.
    pub(super) fn set_heavy_reply(&self, is_heavy: bool) {
        self.heavy_reply.store(is_heavy, Relaxed);
    }

    pub(super) fn has_heavy_reply(&self) -> bool {
        self.heavy_reply.load(Relaxed)
    }

    /// Holds `bytes` of the budget in all.
    pub(super) async fn reserve(&self, bytes: u64) -> Result<(), Status> {
        self.admit(bytes, 0).await
    }

    /// Holds `bytes` of the budget, for a request of which `unread` bytes are still to come.
    pub(super) async fn admit(&self, bytes: u64, unread: u64) -> Result<(), Status> {
        self.queue_for(self.reservation.resize(bytes), unread).await??;
        if bytes > QUICK_BYTES {
            heap::heed(&self.service.budget);
        }
        Ok(())
    }

    /// Waits for a thread in `lane`. With no lane, the work is too short to be worth one.
    pub(super) async fn turn(&self, lane: Option<Lane>) -> Result<Turn, Status> {
        let Some(lane) = lane else { return Ok(Turn::InPlace) };
        Ok(Turn::Thread(self.queue_for(self.service.lanes.enter(lane), 0).await?))
    }

    /// Runs `work`, which takes time in proportion to `bytes`, where that is cheapest.
    pub(super) async fn scan<T: Send + 'static>(
        &self,
        bytes: u64,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let lane = if bytes > QUICK_BYTES { Lane::Intake } else { Lane::Quick };
        let turn = self.turn((bytes > IN_PLACE_BYTES).then_some(lane)).await?;
        Ok(self.run(turn, work).await)
    }

    /// Runs `work`, and counts it as solving.
    pub(super) async fn solve<T: Send + 'static>(
        &self,
        turn: Turn,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> T {
        let _stopwatch = Stopwatch::start(self, |work| &mut work.solving);
        self.run(turn, work).await
    }

    /// If the call ends first, the work keeps its turn and the call's memory until it has stopped.
    async fn run<T: Send + 'static>(
        &self,
        turn: Turn,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> T {
        let Turn::Thread(permit) = turn else { return work(&self.control) };
        let (control, reservation) = (self.control.clone(), self.reservation.clone());
        let task = spawn_blocking(move || {
            let _turn = permit;
            (work(&control), reservation)
        });
        match task.await.map_err(|error| error.try_into_panic()) {
            Ok((output, _)) => output,
            Err(Ok(panic)) => resume_unwind(panic),
            // The runtime is shutting down, and is about to drop this task too.
            Err(Err(_)) => std::future::pending().await,
        }
    }

    /// Awaits `ready`, in the queue if that takes any time.
    async fn queue_for<T>(&self, ready: impl Future<Output = T>, unread: u64) -> Result<T, Status> {
        // Unconstrained, so that the scheduler's fairness cannot pass for a shortage.
        let mut ready = pin!(unconstrained(ready));
        if let Some(output) = ready.as_mut().now_or_never() {
            return Ok(output);
        }
        // Boxed, so that its size is not carried by every call.
        Box::pin(self.wait_in_queue(ready, unread)).await
    }

    async fn wait_in_queue<T>(
        &self,
        ready: impl Future<Output = T>,
        unread: u64,
    ) -> Result<T, Status> {
        let _place = self.service.queue.join(unread)?;
        let _stopwatch = Stopwatch::start(self, |work| &mut work.queued);
        let limit = self.service.settings.queue_timeout;
        let left = limit.saturating_sub(self.work().queued);
        timeout(left, ready).await.map_err(|_| {
            let limit = format_duration(limit);
            try_again(format!("the server is busy: the call was queued for {limit}; try again"))
        })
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
