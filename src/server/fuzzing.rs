//! The steps of a call without its sockets, for the fuzz target. It needs `--cfg fuzzing`.

use std::sync::{
    Arc, LazyLock,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use bytes::Bytes;
use prost::Message;
use tonic::{Code, Status};

use super::wire::{Method, decoded_weight, undecodable};
use crate::{
    Error,
    api::jobs::{Context, CoverageJob, GameJob, Job, StonesJob},
    geo::Placement,
    grid::Grid,
    solver::{Allowance, Control, Limits},
};

/// Answers an encoded request, and returns the memory that the server would have reserved for it
/// beyond its bytes. Panics where the caller would get INTERNAL.
pub type Answer = fn(Bytes) -> u64;

const LIMITS: Limits = Limits {
    coverage_cells: 1 << 17,
    stations: 1 << 10,
    stones_cells: 1 << 12,
    game_steps: 1 << 20,
    siting_steps: 1 << 20,
    siting_memory: 1 << 24,
    places: 1 << 10,
    batch_cells: 1 << 13,
    matrix_pairs: 1 << 12,
    assignment_pairs: 1 << 16,
};
/// Room for any answer within the limits, and for as much of a curved map as is measured in seconds.
const BUDGET: u64 = 32 << 20;
/// The one grid that requests can name, which has a cell with no data.
pub const NAME: &str = "land";
/// Its rows and columns.
pub const NAMED_SHAPE: (i32, i32) = (2, 3);

static CONTEXT: LazyLock<Context> = LazyLock::new(|| {
    let mut context = Context { limits: LIMITS, ..Context::default() };
    let land = Grid::new(2, 3, vec![1_u8, 0, 2, 255, 3, 0]).expect("it has six cells");
    context.grids.insert(NAME.into(), land, Some(255.0)).expect("it is small");
    let placement = Placement::new("EPSG:4326", [-17.0, 15.0], [0.3, 0.3]);
    context.grids.describe(NAME, Some(placement), String::new()).expect("it is on the globe");
    context
});

/// The contract's bounds on a message of the stream and on an error.
const MAX_EVENT_LEN: usize = 2 << 20;
const MAX_ERROR_LEN: usize = 4000;

/// Makes what is kept for good, so that no input is charged for it.
pub fn init() {
    LazyLock::force(&CONTEXT);
    play_grid_game(Bytes::new());
}

/// An [`Answer`].
pub fn spread_stones(request: Bytes) -> u64 {
    answer(request, Method::SpreadStones, unary::<StonesJob>)
}

/// An [`Answer`].
pub fn play_grid_game(request: Bytes) -> u64 {
    answer(request, Method::PlayGridGame, unary::<GameJob>)
}

/// An [`Answer`].
pub fn compute_coverage(request: Bytes) -> u64 {
    answer(request, Method::ComputeCoverage, |job: CoverageJob, control| {
        let memory = 2 * job.band_memory();
        let stream = || {
            let bands = job.run(control)?;
            let mut totals = bands.totals();
            for index in 0..bands.count() {
                let tile = totals.add(bands.compute(index, control)?);
                assert!(tile.is_none_or(|tile| encode(tile) <= MAX_EVENT_LEN));
            }
            totals.finish(control.clone()).try_for_each(|event| {
                assert!(encode(event?) <= MAX_EVENT_LEN);
                Ok(())
            })
        };
        stream().unwrap_or_else(check_status);
        Ok(memory)
    })
}

/// `solve` returns what it may take beyond the job's own memory.
fn answer<J: Job>(
    request: Bytes,
    method: Method,
    solve: fn(J, &Control) -> Result<u64, Status>,
) -> u64 {
    let budget = Arc::new(SmallBudget::default());
    let control = Control::with_allowance(budget.clone());
    let steps = || {
        control.reserve(decoded_weight(&request, method, &control)?)?;
        let job = J::check(Message::decode(request).map_err(undecodable)?, &CONTEXT, &control)?;
        control.reserve(job.memory())?;
        Ok(control.reserve(solve(job, &control)?)?)
    };
    steps().unwrap_or_else(check_status);
    budget.0.load(Relaxed)
}

/// The bytes that have been asked for.
#[derive(Debug, Default)]
struct SmallBudget(AtomicU64);

impl Allowance for SmallBudget {
    fn grow(&self, bytes: u64, _: &Control) -> crate::Result<()> {
        match self.0.fetch_add(bytes.min(1 << 40), Relaxed).saturating_add(bytes) < BUDGET {
            true => Ok(()),
            false => Err(Error::OverBudget("the call is past the budget".into())),
        }
    }
}

fn unary<J: Job<Output: Message>>(job: J, control: &Control) -> Result<u64, Status> {
    encode(job.run(control)?);
    Ok(0)
}

fn encode(reply: impl Message) -> usize {
    reply.encode_to_vec().len()
}

fn check_status(status: Status) {
    let expected = [Code::InvalidArgument, Code::OutOfRange, Code::ResourceExhausted];
    assert!(expected.contains(&status.code()), "{status:?}");
    assert!(status.message().len() + status.details().len() <= MAX_ERROR_LEN, "{status:?}");
}
