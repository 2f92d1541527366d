//! Which method solves a request, and what that takes.

use super::{
    batch,
    methods::{self, Method},
    request::{Batch, Request},
    sites::{Comparison, RUN, count_nonzero, is_sparse},
    solution::Transfer,
};
use crate::{
    Result,
    grid::Grid,
    solver::{Control, Limit, Metric, ground::Ground},
};

/// A pair of a batch counts as at least this many cells, which bounds the pairs too.
const LEAST_PAIR_CELLS: usize = 64;

/// Pairs of sites are quicker than the grid's edges where there are this many cells to a site,
/// against the lattice solver and against the simplex.
const CELLS_PER_SITE: [usize; 2] = [256, 16];

/// Small lists and fixed buffers.
const OVERHEAD_BYTES: u64 = 8192;

pub(crate) struct Plan {
    pub(super) method: Method,
    /// The cells that one comparison works on: at most so many sites, or the whole grid.
    pub(super) cells: usize,
    /// The comparisons that may be solved at once.
    pub(super) width: usize,
    /// The pairs of a batch, or else 0.
    pub(crate) pairs: u64,
    /// No answer has more transfers than this, nor a grid of potentials that stores more cells.
    pub(crate) most_transfers: u64,
    pub(crate) most_potentials: u64,
    /// The most bytes that the solution holds.
    pub(crate) solution_bytes: u64,
}

impl Plan {
    /// Refuses a request that is past its limits.
    pub(super) fn new(request: &Request, ground: &Ground, control: &Control) -> Result<Self> {
        let (method, cells) = choose(request, ground, control)?;
        request.check_cells(cells)?;
        let pairs = request.batch.as_ref().map_or(0, Batch::pairs);
        let asked = pairs.saturating_mul(cells.max(LEAST_PAIR_CELLS));
        request.limits.check(Limit::BatchCells, asked as u64)?;

        let (stored, potential_bytes) = match is_sparse(&request.stones) {
            _ if request.is_plain() => (cells, 4),
            true => (cells, 2 * 16),
            false => (ground.shape.cells(), 2 * 8),
        };
        let most_potentials = stored as u64 * u64::from(request.include_potentials);
        let most_transfers = 2 * cells as u64 * u64::from(request.include_transfers);
        let solution_bytes = most_transfers * size_of::<Transfer>() as u64
            + most_potentials * potential_bytes
            + pairs as u64 * 8;
        let (width, pairs) = (pairs.clamp(1, rayon::current_num_threads()), pairs as u64);
        Ok(Self { method, cells, width, pairs, most_transfers, most_potentials, solution_bytes })
    }

    /// The cells that the work covers.
    pub(crate) fn work(&self) -> u64 {
        self.cells as u64 * self.pairs.max(1)
    }

    pub(super) fn memory(&self, request: &Request, ground: &Ground) -> u64 {
        let [shared, per_cell] = self.method.memory(request, ground, self.most_potentials);
        let lists = request.batch.as_ref().map_or(0, |batch| batch::memory(batch, self.cells));
        // A comparison also reads runs of three grids, however few its sites.
        let runs = 40 * ground.shape.cells().min(RUN) as u64;
        let comparison = OVERHEAD_BYTES + runs + self.cells as u64 * per_cell;
        ground.bytes() as u64
            + shared
            + lists
            + self.width as u64 * comparison
            + self.solution_bytes
    }
}

/// Picks the method, and gives the cells that it needs. Those pass the limit only if any would.
fn choose(request: &Request, ground: &Ground, control: &Control) -> Result<(Method, usize)> {
    let cells = ground.shape.cells();
    let on_grid = methods::on_grid(request, ground);
    let is_flat = ground.globe().is_none();
    let follows_from_positions =
        ground.is_open() && (is_flat || ground.metric == Metric::Euclidean);
    if !follows_from_positions || (request.is_plain() && request.include_potentials) {
        return Ok((on_grid, cells));
    }
    if ground.metric != Metric::Euclidean && request.check_cells(cells).is_ok() {
        let few = cells / CELLS_PER_SITE[usize::from(on_grid == Method::Edges)];
        // Counting would be a good part of a small grid's time.
        let sites = if few > 4 { count_sites(request, ground, few, control)? } else { few };
        return Ok(if sites < few { (Method::Pairs, sites) } else { (on_grid, cells) });
    }
    Ok((Method::Pairs, count_sites(request, ground, usize::MAX, control)?))
}

/// The number of sites, or any number from `enough` or from past the limit up if there are more.
/// For a batch, the most that a pair can have.
fn count_sites(
    request: &Request,
    ground: &Ground,
    enough: usize,
    control: &Control,
) -> Result<usize> {
    let cells = ground.shape.cells();
    let most = |grids: &mut dyn Iterator<Item = &Grid>| {
        grids
            .map(|grid| count_nonzero(grid, control))
            .try_fold(0, |most, count| Ok(count?.max(most)))
    };
    if let Some(batch) = &request.batch {
        // A named grid takes a few bytes to send, and all of its cells to read.
        let dense = batch.stones.iter().chain(&batch.targets).filter(|grid| !is_sparse(grid));
        let read = dense.count().saturating_mul(cells) / 2;
        request.limits.check(Limit::BatchCells, read as u64)?;
        let counts: [Result<usize>; 2] =
            [most(&mut batch.stones.iter()), most(&mut batch.targets().iter())];
        return Ok(cells.min(counts.into_iter().sum::<Result<usize>>()?));
    }
    if request.wants_one_each() {
        return Ok(cells);
    }
    // A fill can stand for more cells than could ever be visited.
    let goals = [&request.target, &request.at_least, &request.at_most].into_iter().flatten();
    let at_least = most(&mut goals.chain([&request.stones]).filter(|grid| is_sparse(grid)))?;
    if at_least >= enough || request.check_cells(at_least).is_err() {
        return Ok(at_least);
    }
    Comparison::of(request, ground).count_sites(enough, control)
}
