//! The coverage stream: bands are computed a few ahead of the reader, and sent in order.
//!
//! A band is a short task on the rayon pool, started only when an earlier one has been sent. So a
//! caller that does not read holds no thread, and the whole answer is never in memory.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    pin::pin,
    sync::Arc,
    thread,
    time::Duration,
};

use h2::RecvStream;
use http::Request;
use prost::Message;
use tokio::{
    sync::oneshot,
    time::{Instant, timeout_at},
};
use tonic::Status;

use super::{
    admission::Lane,
    call::{Call, timed},
    solve::{Served, accept},
    wire::{Outbox, Reply},
};
use crate::{
    api::{
        Band, Bands, CoverageJob, Job,
        v1::{self, compute_coverage_response::Event},
    },
    solver::Control,
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
/// Besides the bands ahead: the one being sent, and its encoding or the tail of the one before.
const BANDS_IN_TRANSIT: u64 = 2;
/// However many threads there are, one call's bands take no more than this, or else just one band.
const MAX_MEMORY_AHEAD: u64 = 96 << 20;

pub(super) async fn stream(
    call: &mut Call<'_>,
    request: Request<RecvStream>,
) -> Result<(), Status> {
    let job: CoverageJob = accept(call, request).await?;
    let (cells, lane) = (job.cells(), job.lane());
    let ahead = reserve(call, &job).await?;
    let turn = call.turn(lane).await?;

    // From here the call can no longer be turned away, so its stream may start.
    let mut reporter = Reporter::new(call.outbox, call.control.clone());
    if job.wants_progress() {
        reporter.report(Some(0))?;
    }
    let preparing = call.start(turn, move |control| {
        let bands = job.run(control)?;
        // A small answer does not wait its turn on the pool behind large ones.
        let is_small = matches!(lane, None | Some(Lane::Quick)) && bands.count() == 1;
        let only_band = is_small.then(|| bands.compute(0, control)).transpose()?;
        Ok::<_, crate::Error>((bands, only_band))
    });
    let (bands, only_band) = reporter.during(timed(preparing, &mut call.record.solving)).await??;

    let mut totals = bands.totals();
    if let Some(band) = only_band {
        send_all(call, &mut reporter, totals.add(band)).await?;
    } else {
        let bands = Arc::new(bands);
        let mut indices = 0..bands.count();
        let mut computing = VecDeque::new();
        computing.extend(indices.by_ref().take(ahead).map(|index| compute(call, &bands, index)));
        while let Some(next) = computing.pop_front() {
            let lost = |_| Status::internal("the solver pool dropped a band");
            let (band, time) = reporter.during(next).await?.map_err(lost)?;
            call.record.solving += time;
            let band = band.unwrap_or_else(|panic| resume_unwind(panic))?;
            call.outbox.room().await?;
            computing.extend(indices.next().map(|index| compute(call, &bands, index)));
            send_all(call, &mut reporter, totals.add(band)).await?;
        }
    }
    call.record.cells_solved = cells;
    reporter.complete()?;
    send_all(call, &mut reporter, totals.finish()).await
}

/// Reserves the job's memory, and returns how many bands may be computed ahead of the reader.
async fn reserve(call: &mut Call<'_>, job: &CoverageJob) -> Result<usize, Status> {
    let fixed = call.reservation.held().saturating_add(job.memory());
    let band = job.band_memory().max(1);
    let room = call.service.budget.largest().saturating_sub(fixed);
    let ahead = (room / band)
        .saturating_sub(BANDS_IN_TRANSIT)
        .min(MAX_MEMORY_AHEAD / band)
        .min(if job.has_few_cells() { 1 } else { call.service.threads as u64 + 1 })
        .max(1);
    call.reserve(fixed.saturating_add(band.saturating_mul(ahead + BANDS_IN_TRANSIT))).await?;
    call.reservation.settle();
    Ok(ahead as usize)
}

/// A band or a panic, and the time that it took.
type Computed = (thread::Result<crate::Result<Band>>, Duration);

fn compute(call: &Call<'_>, bands: &Arc<Bands>, index: usize) -> oneshot::Receiver<Computed> {
    let (sender, receiver) = oneshot::channel();
    let (bands, control) = (bands.clone(), call.control.clone());
    let reservation = call.reservation.clone();
    rayon::spawn_fifo(move || {
        let started = Instant::now();
        let band = catch_unwind(AssertUnwindSafe(|| {
            control.check()?;
            bands.compute(index, &control)
        }));
        sender.send((band, started.elapsed())).ok();
        drop((bands, reservation));
    });
    receiver
}

async fn send_all(
    call: &mut Call<'_>,
    reporter: &mut Reporter<'_>,
    messages: impl IntoIterator<Item = v1::ComputeCoverageResponse>,
) -> Result<(), Status> {
    for message in messages {
        let is_tile = matches!(message.event, Some(Event::Tile(_)));
        let len = message.encoded_len() as u64;
        call.send(message, len).await?;
        if is_tile {
            reporter.report_if_due()?;
        }
    }
    Ok(())
}

/// Sends progress several times a second.
struct Reporter<'a> {
    outbox: &'a Outbox,
    control: Control,
    due: Instant,
    has_reported: bool,
}

impl<'a> Reporter<'a> {
    fn new(outbox: &'a Outbox, control: Control) -> Self {
        Self { outbox, control, due: Instant::now() + PROGRESS_INTERVAL, has_reported: false }
    }

    /// Awaits `work`, reporting meanwhile.
    async fn during<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Status> {
        let mut work = pin!(work);
        loop {
            match timeout_at(self.due, &mut work).await {
                Ok(output) => return Ok(output),
                // Reports would only pile up before a caller that is not reading.
                Err(_) if !self.outbox.has_room() => self.due = Instant::now() + PROGRESS_INTERVAL,
                Err(_) => self.report(None)?,
            }
        }
    }

    fn report_if_due(&mut self) -> Result<(), Status> {
        if Instant::now() >= self.due { self.report(None) } else { Ok(()) }
    }

    /// A stream that has reported at all reports the end too.
    fn complete(&mut self) -> Result<(), Status> {
        if self.has_reported { self.report(Some(self.control.progress().total)) } else { Ok(()) }
    }

    /// Reports `done`, or by default what the solver says.
    fn report(&mut self, done: Option<u64>) -> Result<(), Status> {
        let now = self.control.progress();
        let (done, total) = (Some(done.unwrap_or(now.done) as i64), now.total as i64);
        let event = Some(Event::Progress(v1::Progress { done, total }));
        (self.due, self.has_reported) = (Instant::now() + PROGRESS_INTERVAL, true);
        self.outbox.push(v1::ComputeCoverageResponse { event }.into_frame(None, &self.control))
    }
}
