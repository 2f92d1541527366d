//! The way of a call to a solver: admit, receive, decode, check, solve, encode.

use bytes::Bytes;
use h2::RecvStream;
use http::Request;
use prost::Message;
use tonic::Status;

use super::{
    admission::Lane,
    call::{Call, IN_PLACE_BYTES, timed},
    wire::{self, Encoding, Inbox, Inflater, MAX_WEIGHT_PER_BYTE, Reply},
};
use crate::{
    api::{CoverageJob, GameJob, Job, StonesJob},
    solver::{Control, Limits},
};

/// What any call takes besides its grids: its task, its stream and its headers.
const CALL_OVERHEAD: u64 = 4 << 10;
/// Up to this length a request is given the worst weight, which is less than it costs to weigh it.
const UNWEIGHED_BYTES: u64 = 1 << 10;
/// The first guess at a compressed request's full length, as a multiple of its own.
const USUAL_RATIO: u64 = 4;
/// A job that takes more memory than this is not quick, whatever its cells.
const QUICK_MEMORY: u64 = 8 << 20;

/// What the server needs to know of a job, beyond how to check it and run it.
pub(super) trait Served: Job {
    /// Where it runs unless it is quick.
    const LANE: Lane;
    /// The number of the request's field that lists stations.
    const STATIONS_FIELD: Option<u32> = None;

    /// Whether it has so few cells that it takes some milliseconds at most.
    fn has_few_cells(&self) -> bool;

    /// `None` if it is to run in place.
    fn lane(&self) -> Option<Lane> {
        let is_quick = || self.has_few_cells() && self.memory() <= QUICK_MEMORY;
        (!self.is_tiny()).then(|| if is_quick() { Lane::Quick } else { Self::LANE })
    }
}

impl Served for StonesJob {
    const LANE: Lane = Lane::Stones;

    fn has_few_cells(&self) -> bool {
        self.cells() <= 64 * 64
    }
}

impl Served for CoverageJob {
    const LANE: Lane = Lane::Coverage;
    const STATIONS_FIELD: Option<u32> = Some(2);

    fn has_few_cells(&self) -> bool {
        self.cells() <= 256 * 256
    }
}

impl Served for GameJob {
    const LANE: Lane = Lane::Game;

    fn has_few_cells(&self) -> bool {
        let is_linear = self.shape().rows().min(self.shape().cols()) <= 2;
        self.cells() <= if is_linear { 1 << 20 } else { 8 * 8 }
    }
}

/// Answers a method that has one response.
pub(super) async fn unary<J: Served<Output: Reply>>(
    call: &mut Call<'_>,
    request: Request<RecvStream>,
) -> Result<(), Status> {
    let job: J = accept(call, request).await?;
    let (memory, cells) = (job.memory(), job.cells());
    let held = call.reservation.held().saturating_add(memory);
    call.reserve(held).await?;
    call.reservation.settle();

    let turn = call.turn(job.lane()).await?;
    let solving = call.start(turn, |control| {
        job.run(control).map(|response| (response.encoded_len() as u64, response))
    });
    let (len, response) = timed(solving, &mut call.record.solving).await?;
    let limit = call.service.settings.max_response_size;
    if len > limit {
        return Err(wire::oversize("the response is", len, limit, "--max-response-size"));
    }
    call.record.cells_solved = cells;

    // The request is gone, and the response is within the job's memory. Its encoding is not.
    let copies = if call.outbox.encoding.is_some() { 2 } else { 1 };
    call.reserve(CALL_OVERHEAD + memory + copies * len).await?;
    call.send(response, len).await?;
    call.reserve(CALL_OVERHEAD + len).await
}

/// Receives and checks a request, and leaves the call holding the memory of the checked job.
pub(super) async fn accept<J: Served>(
    call: &mut Call<'_>,
    request: Request<RecvStream>,
) -> Result<J, Status> {
    let bytes = receive(call, request).await?;
    let len = bytes.len() as u64;
    let weight = if len <= UNWEIGHED_BYTES {
        len * MAX_WEIGHT_PER_BYTE
    } else {
        let bytes = bytes.clone();
        let weigh = move |control: &_| wire::decoded_weight(&bytes, J::STATIONS_FIELD, control);
        call.transcode(len, weigh).await??
    };
    call.reserve(CALL_OVERHEAD + len + weight).await?;

    let limits = call.service.settings.limits();
    let job: J =
        call.transcode(len, move |control| decode_and_check(bytes, limits, control)).await??;
    call.record.shape = Some(job.shape());
    Ok(job)
}

pub(super) fn decode_and_check<J: Job>(
    request: Bytes,
    limits: Limits,
    control: &Control,
) -> Result<J, Status> {
    let request = J::Request::decode(request).map_err(wire::undecodable)?;
    Ok(J::check(request, limits, control)?)
}

/// The request's bytes, decompressed. They are admitted by their declared length before they are read.
async fn receive(call: &mut Call<'_>, request: Request<RecvStream>) -> Result<Bytes, Status> {
    let settings = &call.service.settings;
    let encoding = Encoding::of_request(request.headers())?;
    let mut inbox = Inbox::new(request.into_body(), settings.stall_timeout);

    let prefix = inbox.prefix().await?;
    let limit = settings.max_request_size;
    if prefix.len > limit {
        return Err(wire::oversize("the request is", prefix.len, limit, "--max-request-size"));
    }
    if prefix.compressed && encoding.is_none() {
        return Err(wire::malformed(
            "the request is compressed, but grpc-encoding does not say how",
        ));
    }
    call.admit(CALL_OVERHEAD + prefix.len, prefix.len).await?;
    let bytes = inbox.message(prefix).await?;
    match encoding.filter(|_| prefix.compressed) {
        Some(encoding) => inflate(call, encoding, bytes).await,
        None => Ok(bytes),
    }
}

/// Nothing trustworthy tells the full length, so the reservation grows by halves with the output.
async fn inflate(call: &mut Call<'_>, encoding: Encoding, input: Bytes) -> Result<Bytes, Status> {
    let limit = call.service.settings.max_request_size;
    let (held, input_len) = (call.reservation.held(), input.len() as u64);
    let mut inflater = Inflater::new(encoding, input, &call.control)?;
    let room = call.service.budget.largest().saturating_sub(held);
    let most_that_fits = room.saturating_sub(inflater.memory(room) - room);

    let mut done = 0;
    let mut goal = (input_len * USUAL_RATIO).max(IN_PLACE_BYTES);
    loop {
        // One byte past either bound shows that the request is past it.
        goal = goal.min(limit + 1).min(most_that_fits).max(done + 1);
        call.reserve(held + inflater.memory(goal)).await?;
        let fill = move |_: &_| inflater.fill_to(goal).map(|ended| (inflater, ended));
        let ended;
        (inflater, ended) = call.transcode(goal.max(input_len), fill).await??;
        if ended {
            return Ok(inflater.into_output());
        }
        if goal > limit {
            let what = "the request decompresses to at least";
            return Err(wire::oversize(what, goal, limit, "--max-request-size"));
        }
        (done, goal) = (goal, goal + goal / 2);
    }
}
