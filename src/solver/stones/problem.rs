//! A checked request: which method solves it, and what that takes.

use super::{
    check, lattice,
    request::{Batch, Request},
    sites::{Comparison, count_nonzero},
    solution::{PricedTransfer, Solution, Transfer},
    transport::{self, Arcs},
};
use crate::{
    Result,
    grid::{Cells, Grid, Shape},
    solver::{Control, Limit, Metric},
};

/// The most cells under any limit, so that nodes and edges can be counted in 32 bits.
const MAX_CELLS: u64 = 1 << 28;

/// A pair of a batch counts as at least this many cells, which bounds the pairs too.
const LEAST_PAIR_CELLS: usize = 64;

/// Pairs of sites are quicker than the grid's edges where there are this many cells to a site,
/// against the lattice solver and against the simplex.
const CELLS_PER_SITE: [usize; 2] = [256, 16];

/// Problems of this many cells take some tens of microseconds at most, if plain and otherwise.
const TINY_CELLS: [usize; 2] = [64, 16];

/// Small lists and fixed buffers.
const OVERHEAD_BYTES: u64 = 4096;

/// A request that is well formed and within its limits. Whether each region has a plan takes
/// memory to tell, so solving opens with that.
pub(crate) struct Problem {
    request: Request,
    arcs: Arcs,
    /// The cells that one comparison works on: at most so many sites, or the whole grid.
    cells: usize,
    /// The pairs of a batch that may be solved at once.
    width: usize,
}

impl Problem {
    pub(crate) fn check(request: Request, control: &Control) -> Result<Self> {
        check::fields(&request)?;
        let mut limits = request.limits;
        limits.stones_cells = limits.stones_cells.min(MAX_CELLS);
        let (arcs, cells) = choose_arcs(&request, limits.stones_cells as usize, control)?;
        limits.check(Limit::StonesCells, cells as u64)?;
        let mut width = 1;
        if let Some(batch) = &request.batch {
            let asked = batch.pairs().saturating_mul(cells.max(LEAST_PAIR_CELLS));
            limits.check(Limit::BatchCells, asked as u64)?;
            width = rayon::current_num_threads().min(batch.pairs());
        }
        check::cells(&request, control)?;
        Ok(Self { request, arcs, cells, width })
    }

    pub(crate) fn shape(&self) -> Shape {
        self.request.stones.shape()
    }

    /// The pairs of a batch, or else 0.
    pub(crate) fn pairs(&self) -> u64 {
        self.request.batch.as_ref().map_or(0, Batch::pairs) as u64
    }

    /// The cells that the work covers.
    pub(crate) fn cells(&self) -> u64 {
        self.cells as u64 * self.pairs().max(1)
    }

    /// No plan has more transfers than this.
    pub(crate) fn most_transfers(&self) -> u64 {
        2 * self.cells as u64 * u64::from(self.request.include_transfers)
    }

    /// No grid of potentials stores more cells than this.
    pub(crate) fn most_potentials(&self) -> u64 {
        let Self { request, cells, .. } = self;
        let is_sparse = matches!(request.stones.cells(), Cells::Sparse { .. });
        let cells = if is_sparse { *cells } else { request.stones.shape().cells() };
        cells as u64 * u64::from(request.include_potentials)
    }

    /// The most bytes that the solution holds.
    pub(crate) fn solution_bytes(&self) -> u64 {
        let (transfer, potentials) = match self.request.stones.cells() {
            _ if self.request.is_plain() => (size_of::<Transfer>(), 4),
            Cells::Sparse { .. } => (size_of::<PricedTransfer>(), 2 * 16),
            _ => (size_of::<PricedTransfer>(), 2 * 8),
        };
        let grids = self.most_potentials() * potentials + self.pairs() * 8;
        self.most_transfers() * transfer as u64 + grids
    }

    /// The most bytes that solving holds at once, the solution included.
    pub(crate) fn memory(&self) -> u64 {
        let Self { request, arcs, cells, width } = self;
        OVERHEAD_BYTES
            + if self.is_for_lattice() {
                let has_obstacles = request.obstacles.is_some();
                *cells as u64 * lattice::bytes_per_cell(has_obstacles, request.include_transfers)
            } else {
                transport::memory(request, *arcs, *cells, *width) + self.solution_bytes()
            }
    }

    /// Whether solving takes some tens of microseconds at most, on the calling thread.
    pub(crate) fn is_tiny(&self) -> bool {
        let most = TINY_CELLS[usize::from(!self.is_for_lattice())];
        self.request.batch.is_none() && self.request.stones.shape().cells() <= most
    }

    fn is_for_lattice(&self) -> bool {
        self.request.is_plain() && self.request.batch.is_none() && self.arcs == Arcs::Edges
    }

    pub(crate) fn solve(self, control: &Control) -> Result<Solution> {
        if self.is_for_lattice() {
            return lattice::solve(&self.request, control);
        }
        transport::solve(&self.request, self.arcs, self.cells, self.width, control)
    }
}

/// Picks the arcs, and gives the cells that they need. Those pass the `limit` only if all would.
fn choose_arcs(request: &Request, limit: usize, control: &Control) -> Result<(Arcs, usize)> {
    let shape = request.stones.shape();
    let cells = shape.cells();
    if !request.is_open_ground() || (request.is_plain() && request.include_potentials) {
        return Ok((Arcs::Edges, cells));
    }
    let is_line = shape.rows() == 1 || shape.cols() == 1;
    let takes_steps = request.metric != Metric::Euclidean || (is_line && !request.squared);
    if takes_steps && cells <= limit {
        let few = cells / CELLS_PER_SITE[usize::from(!transport::suits_lattice(request))];
        // Counting would be a good part of a small grid's time.
        let sites = if few > 4 { count_sites(request, few, control)? } else { few };
        return Ok(if sites < few { (Arcs::Pairs, sites) } else { (Arcs::Edges, cells) });
    }
    Ok((Arcs::Pairs, count_sites(request, usize::MAX, control)?))
}

/// The number of sites, or any number from `enough` or from past the limit up if there are more.
/// For a batch, the most that a pair can have.
fn count_sites(request: &Request, enough: usize, control: &Control) -> Result<usize> {
    let cells = request.stones.shape().cells();
    let is_sparse = |grid: &&Grid| matches!(grid.cells(), Cells::Sparse { .. });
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
    let at_least = most(&mut goals.chain([&request.stones]).filter(is_sparse))?;
    if at_least >= enough || at_least as u64 > request.limits.stones_cells.min(MAX_CELLS) {
        return Ok(at_least);
    }
    Comparison::of(request).count_sites(enough, control)
}
