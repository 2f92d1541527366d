//! The coverage stream: bands are computed a few ahead of the reader, and sent in order.
//!
//! A band, or a few that have no tiles, is a short task on the global rayon pool, started only when
//! an earlier one has been taken. So a caller that does not read holds no thread, and the whole
//! answer is never in memory. A small answer's one band is computed in the call's own turn.

use std::{iter, ops::Range, sync::Arc, time::Duration};

use futures_util::{
    Stream, StreamExt, TryStreamExt,
    stream::{self, BoxStream},
};
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use crate::server::call::{Call, Turn};
use crate::{
    api::{
        jobs::{BandTotals, CoverageJob, Job, Reply, reply},
        v1::{self, compute_coverage_response::Event},
    },
    solver::Control,
};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);
/// Besides the bands ahead: the one in hand, its encoding, and the encoding of the one before.
const BANDS_IN_TRANSIT: u64 = 3;
/// However many threads there are, the bands ahead take no more than this, or else are just one.
const MAX_MEMORY_AHEAD: u64 = 96 << 20;
/// A band with no tile may take little longer than handing it over, so a task takes up to this many.
const BANDS_PER_TASK: u64 = 8;
/// A window of this many cells is written within a millisecond or so.
const SMALL_CELLS: u64 = 256 * 256;

pub(crate) type Events = BoxStream<'static, Result<Reply, Status>>;

type Messages = Box<dyn Iterator<Item = crate::Result<Reply>> + Send>;

/// Returns only once the call can no longer be turned away, since clients retry no stream that has
/// started.
pub(crate) async fn stream(
    (call, request): (Arc<Call>, Box<v1::ComputeCoverageRequest>),
) -> Result<Events, Status> {
    if let Some(catalog) = call.resources.context.catalog(&request)? {
        return Ok(stream::iter(catalog.map(Ok)).boxed());
    }
    let job: CoverageJob = call.check(request).await?;
    let ahead = reserve(&call, &job).await?;
    let turn = call.turn(job.is_tiny()).await?;
    if job.is_tiny() {
        return answer(call, job, turn, ahead).await;
    }
    // A tile is copied in a fraction of a millisecond, but compressed in many.
    call.set_heavy_reply(call.resources.settings.compress_replies);

    let (control, opens) = (call.control.clone(), job.wants_progress());
    let answer = stream::once(answer(call, job, turn, ahead)).try_flatten().boxed();
    Ok(Reporter::new(answer, control, opens).into_stream().boxed())
}

/// How much may be computed ahead of the reader.
#[derive(Clone, Copy)]
struct Ahead {
    tasks: usize,
    bands_per_task: usize,
}

impl Ahead {
    /// Shares `count` bands out. The last tasks take fewer, so that the threads finish together.
    fn share(self, count: usize) -> impl Iterator<Item = Range<usize>> + Send {
        let mut next = 0;
        iter::from_fn(move || {
            let (first, left) = (next, count.saturating_sub(next));
            next += (left / (2 * self.tasks)).clamp(1, self.bands_per_task);
            (left > 0).then_some(first..next)
        })
    }
}

/// Reserves the job's memory, and that of the bands ahead.
async fn reserve(call: &Call, job: &CoverageJob) -> Result<Ahead, Status> {
    let fixed = call.reservation.held().saturating_add(job.memory());
    let band = job.band_memory().max(1);
    // Half is left for a call that grows as it answers, as one with GeoJSON or in JSON does.
    let room = call.resources.budget.largest().saturating_sub(fixed) / 2;
    let most = match job.cells() <= SMALL_CELLS {
        true => 1,
        false => (room / band).saturating_sub(BANDS_IN_TRANSIT).min(MAX_MEMORY_AHEAD / band).max(1),
    };
    let tasks = most.min(call.resources.threads as u64 + 1);
    let bands_per_task = if job.has_tiles() { 1 } else { (most / tasks).min(BANDS_PER_TASK) };
    let bands = tasks * bands_per_task + BANDS_IN_TRANSIT;
    call.reserve(fixed.saturating_add(band.saturating_mul(bands))).await?;
    call.reservation.settle();
    Ok(Ahead { tasks: tasks as usize, bands_per_task: bands_per_task as usize })
}

/// All of the stream but its progress.
async fn answer(
    call: Arc<Call>,
    job: CoverageJob,
    turn: Turn,
    ahead: Ahead,
) -> Result<Events, Status> {
    let (cells, is_small, is_tiny) = (job.cells(), job.cells() <= SMALL_CELLS, job.is_tiny());
    let prepare = move |control: &Control| {
        let bands = job.run(control)?;
        // A small answer does not wait its turn on the global pool behind large ones.
        let only_band = (is_small && bands.count() == 1).then(|| bands.compute(0, control));
        only_band.transpose().map(|only_band| (bands, only_band))
    };
    let (bands, only_band) = call.solve(turn, prepare).await??;
    let (sites, mut totals) = (bands.sites(), bands.totals());
    let is_slow_to_end = bands.is_slow_to_end() && !is_tiny;
    if let Some(band) = only_band {
        call.work().cells_solved = cells;
        let first = stream::iter(sites.into_iter().chain(totals.add(band)).map(Ok));
        return Ok(first.chain(ending(call, totals, is_slow_to_end)).boxed());
    }

    let (bands, caller) = (Arc::new(bands), call.clone());
    let computed = stream::iter(ahead.share(bands.count()))
        .map(move |indices| {
            let bands = bands.clone();
            caller.clone().on_shared_pool(move |control| {
                indices
                    .map(|index| bands.compute(index, control))
                    .collect::<crate::Result<Vec<_>>>()
            })
        })
        .buffered(ahead.tasks);
    let batches = stream::try_unfold(Some((computed, totals, call)), move |state| async move {
        let Some((mut computed, mut totals, call)) = state else { return Ok::<_, Status>(None) };
        let Some(bands) = computed.try_next().await? else {
            call.work().cells_solved = cells;
            return Ok(Some((ending(call, totals, is_slow_to_end).right_stream(), None)));
        };
        let tiles: Vec<_> = bands.into_iter().filter_map(|band| totals.add(band)).collect();
        let tiles = stream::iter(tiles).map(Ok).left_stream();
        Ok(Some((tiles, Some((computed, totals, call)))))
    });
    Ok(stream::iter(sites.map(Ok)).chain(batches.try_flatten()).boxed())
}

/// What follows the tiles, a message at a time as the reader takes them. If that is slow, as a
/// matrix is, each message takes a turn.
fn ending(
    call: Arc<Call>,
    totals: BandTotals,
    is_slow: bool,
) -> impl Stream<Item = Result<Reply, Status>> {
    let messages: Messages = Box::new(totals.finish(call.control.clone()));
    if !is_slow {
        return stream::iter(messages).err_into().left_stream();
    }
    let next = move |mut messages: Messages| {
        let call = call.clone();
        async move {
            let next = move |_: &_| messages.next().map(|next| next.map(|next| (next, messages)));
            Ok(Option::transpose(call.solve(call.next_turn().await?, next).await?)?)
        }
    };
    stream::try_unfold(messages, next).boxed().right_stream()
}

/// Puts progress among the other events, several times a second.
struct Reporter {
    events: Events,
    control: Control,
    due: Instant,
    stage: Stage,
}

enum Stage {
    /// The stream is to open with `done` at 0.
    Opening,
    Answer {
        has_reported: bool,
    },
    /// `done` at `total` has gone ahead of this event.
    Completed(Reply),
    Ending,
}

impl Reporter {
    fn new(events: Events, control: Control, opens: bool) -> Self {
        let stage = if opens { Stage::Opening } else { Stage::Answer { has_reported: false } };
        Self { events, control, due: Instant::now() + PROGRESS_INTERVAL, stage }
    }

    fn into_stream(self) -> impl Stream<Item = Result<Reply, Status>> {
        stream::try_unfold(self, async |mut this| Ok(this.next().await?.map(|event| (event, this))))
    }

    async fn next(&mut self) -> Result<Option<Reply>, Status> {
        let has_reported = match std::mem::replace(&mut self.stage, Stage::Ending) {
            Stage::Opening => return Ok(self.report(0)),
            Stage::Answer { has_reported } => has_reported,
            Stage::Completed(event) => return Ok(Some(event)),
            Stage::Ending => return self.events.try_next().await,
        };
        // The timer alone would never fire while tiles are always ready, as for a slow reader.
        let event = match Instant::now() < self.due {
            true => timeout_at(self.due, self.events.try_next()).await.ok(),
            false => None,
        };
        let Some(event) = event else { return Ok(self.report(self.control.progress().done)) };
        match event? {
            Some(last) if matches!(last.event, Some(Event::Summary(_))) => {
                if !has_reported {
                    return Ok(Some(last));
                }
                // A stream that has reported at all reports the end too.
                let complete = self.report(self.control.progress().total);
                self.stage = Stage::Completed(last);
                Ok(complete)
            }
            other => {
                self.stage = Stage::Answer { has_reported };
                Ok(other)
            }
        }
    }

    fn report(&mut self, done: u64) -> Option<Reply> {
        self.due = Instant::now() + PROGRESS_INTERVAL;
        self.stage = Stage::Answer { has_reported: true };
        let (done, total) = (Some(done as i64), self.control.progress().total as i64);
        Some(reply(Event::Progress(v1::Progress { done, total })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn no_progress_follows_the_summary_however_late_the_reader_is() {
        let summary = reply(Event::Summary(v1::CoverageSummary::default()));
        let events = stream::iter([Ok(summary.clone())]).boxed();
        let mut reporter = Reporter::new(events, Control::new(), false);
        reporter.due += Duration::from_secs(3600);
        assert_eq!(reporter.next().await.unwrap(), Some(summary));
        reporter.due = Instant::now();
        assert_eq!(reporter.next().await.unwrap(), None);
    }

    #[test]
    fn tasks_take_every_band_once_and_in_order_and_end_with_single_ones() {
        for (count, tasks) in [0, 1, 5, 64, 1001].into_iter().flat_map(|it| [(it, 1), (it, 3)]) {
            let shares: Vec<_> = Ahead { tasks, bands_per_task: 8 }.share(count).collect();
            assert!(shares.iter().cloned().flatten().eq(0..count), "{shares:?}");
            assert!(shares.iter().all(|share| (1..=8).contains(&share.len())), "{shares:?}");
            assert!(shares.iter().rev().take(tasks).all(|share| share.len() == 1), "{shares:?}");
            assert_eq!(shares.iter().any(|share| share.len() == 8), count >= 64, "{shares:?}");
        }
    }
}
