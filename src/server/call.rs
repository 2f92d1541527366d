//! One call's hold on the server's memory and threads.

use std::{panic::resume_unwind, pin::pin, sync::Arc, time::Duration};

use futures_util::FutureExt;
use humantime::format_duration;
use tokio::{
    sync::OwnedSemaphorePermit,
    task::{spawn_blocking, unconstrained},
    time::{Instant, timeout},
};
use tonic::Status;

use super::{
    admission::{Lane, Reservation, try_again},
    service::Service,
    telemetry::Record,
    wire::{Outbox, Reply},
};
use crate::solver::Control;

/// Up to this many bytes are decoded or encoded on the reactor, in less time than two thread
/// hand-offs would take.
pub(super) const IN_PLACE_BYTES: u64 = 16 << 10;
/// Up to this many bytes are decoded or encoded within a few milliseconds.
const QUICK_BYTES: u64 = 2 << 20;

pub(super) struct Call<'a> {
    pub(super) service: &'a Service,
    pub(super) outbox: &'a Outbox,
    pub(super) record: Record,
    pub(super) control: Control,
    pub(super) reservation: Arc<Reservation>,
    _stop: StopOnDrop,
}

/// Stops the solver however the call ends, even if its task is dropped.
struct StopOnDrop(Control);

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

impl<'a> Call<'a> {
    pub(super) fn new(service: &'a Service, outbox: &'a Outbox, record: Record) -> Self {
        let (control, reservation) = (Control::new(), service.budget.open());
        Self { service, outbox, record, _stop: StopOnDrop(control.clone()), control, reservation }
    }

    /// Stops the work and gives back the memory.
    pub(super) fn end(self) -> Record {
        self.record
    }

    /// Holds `bytes` of the budget in all.
    pub(super) async fn reserve(&mut self, bytes: u64) -> Result<(), Status> {
        self.admit(bytes, 0).await
    }

    /// Holds `bytes` of the budget, for a request of which `unread` bytes are still to come.
    pub(super) async fn admit(&mut self, bytes: u64, unread: u64) -> Result<(), Status> {
        let granted = self.reservation.resize(bytes);
        queue_for(granted, self.service, unread, &mut self.record.queued).await?
    }

    /// Waits for a thread in `lane`. With no lane, the work is too short to be worth one.
    pub(super) async fn turn(&mut self, lane: Option<Lane>) -> Result<Turn, Status> {
        let Some(lane) = lane else { return Ok(Turn::InPlace) };
        let entered = self.service.lanes.enter(lane);
        Ok(Turn::Thread(queue_for(entered, self.service, 0, &mut self.record.queued).await?))
    }

    /// Starts `work`. If the call ends first, the work keeps its turn and the call's memory until
    /// it sees that it should stop.
    pub(super) fn start<T, F>(&self, turn: Turn, work: F) -> impl Future<Output = T> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&Control) -> T + Send + 'static,
    {
        let (control, reservation) = (self.control.clone(), self.reservation.clone());
        async move {
            let Turn::Thread(permit) = turn else { return work(&control) };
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
    }

    /// Runs `work`, which takes time in proportion to `bytes`, where that is cheapest.
    pub(super) async fn transcode<T: Send + 'static>(
        &mut self,
        bytes: u64,
        work: impl FnOnce(&Control) -> T + Send + 'static,
    ) -> Result<T, Status> {
        let turn = self.turn(codec_lane(bytes)).await?;
        Ok(self.start(turn, work).await)
    }

    /// Sends a message of `len` encoded bytes once the caller has read enough of those before it.
    pub(super) async fn send(&mut self, message: impl Reply, len: u64) -> Result<(), Status> {
        self.outbox.room().await?;
        let encoding = self.outbox.encoding;
        let to_copy = if encoding.is_some() { len } else { len - message.shared_len() as u64 };
        // The work is done, so this waits outside the queue, where it cannot be turned away.
        let turn = match codec_lane(to_copy) {
            Some(lane) => Turn::Thread(self.service.lanes.enter(lane).await),
            None => Turn::InPlace,
        };
        let frame = self.start(turn, move |control| message.into_frame(encoding, control)).await;
        self.outbox.push(frame)
    }
}

fn codec_lane(bytes: u64) -> Option<Lane> {
    (bytes > IN_PLACE_BYTES).then_some(if bytes > QUICK_BYTES { Lane::Codec } else { Lane::Quick })
}

/// Awaits `ready`, in the queue if that takes any time, and adds the time to `queued`.
async fn queue_for<T>(
    ready: impl Future<Output = T>,
    service: &Service,
    unread: u64,
    queued: &mut Duration,
) -> Result<T, Status> {
    // Unconstrained, so that the scheduler's fairness cannot pass for a shortage.
    let mut ready = pin!(unconstrained(ready));
    if let Some(output) = ready.as_mut().now_or_never() {
        return Ok(output);
    }
    let _place = service.queue.join(unread)?;
    let limit = service.settings.queue_timeout;
    timed(timeout(limit.saturating_sub(*queued), ready), queued).await.map_err(|_| {
        let limit = format_duration(limit);
        try_again(format!("the server is busy: the call was queued for {limit}; try again"))
    })
}

/// Adds the time that `future` takes to `total`, even if it is dropped half way.
pub(super) async fn timed<T>(future: impl Future<Output = T>, total: &mut Duration) -> T {
    struct Stopwatch<'a>(Instant, &'a mut Duration);

    impl Drop for Stopwatch<'_> {
        fn drop(&mut self) {
            *self.1 += self.0.elapsed();
        }
    }

    let _stopwatch = Stopwatch(Instant::now(), total);
    future.await
}
