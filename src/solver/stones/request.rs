//! What a caller may ask of stones.

use crate::{
    Error, Result,
    grid::Grid,
    solver::{
        CellSize, Limit, Limits, Metric,
        ground::{Change, LandCover, Map},
    },
};

/// The most cells under any limit, so that nodes and edges can be counted in 32 bits.
const MAX_CELLS: u64 = 1 << 28;

/// Stones to spread. Say what is wanted with `target`, or with `at_least`, `at_most` or both.
/// With none of them, every open cell is to end with one stone.
///
/// All grids have the shape of `stones`. The fields are those of the contract's
/// `SpreadStonesRequest`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request {
    /// The stones in each cell now. With `batch`, it gives only the shape.
    pub stones: Grid,
    /// The stones that each cell must end with.
    pub target: Option<Grid>,
    /// The fewest stones that each cell may end with.
    pub at_least: Option<Grid>,
    /// The most stones that each cell may end with.
    pub at_most: Option<Grid>,
    /// Non-zero in the cells that no stone may enter. An obstacle must hold 0 in `stones`,
    /// `target` and `at_least`.
    pub obstacles: Option<Grid>,
    /// Fill in the solution's `transfers`.
    pub include_transfers: bool,
    /// Fill in the solution's `potentials`, and its `target_potentials` if the request is not plain.
    pub include_potentials: bool,
    /// [`Limits::stones_cells`] and [`Limits::batch_cells`] apply.
    pub limits: Limits,
    /// What the numbers in `stones`, `target`, `at_least` and `at_most` are.
    pub masses: Masses,
    /// A unit of stones costs the length of its shortest path. No path passes between two
    /// obstacles that meet at a corner.
    pub metric: Metric,
    /// With [`Metric::Euclidean`] on open ground only: a unit costs the square of that length, and
    /// moves at most once.
    pub squared: bool,
    /// The default is the map's, or else 1 by 1.
    pub cell_size: Option<CellSize>,
    /// The cost of crossing each cell per unit of length: a step costs its length times the mean
    /// of its two cells. Infinity makes a cell an obstacle.
    pub costs: Option<Grid>,
    /// The price of a new unit in each cell, which may then travel like any other. Infinity, the
    /// default, means that there are none to be had.
    pub add_prices: Option<Grid>,
    /// The price of discarding a unit that is in, or has travelled to, each cell.
    pub remove_prices: Option<Grid>,
    /// Many comparisons, in place of `stones` and `target`; see [`Request::for_batch`].
    pub batch: Option<Batch>,
    /// Where the grids lie on the Earth. It gives the lengths, unless `cell_size` does.
    pub map: Option<Map>,
    /// In place of `costs`. It needs a map or a cell size in metres, and costs are then minutes.
    pub land_cover: Option<LandCover>,
    /// Changes to the ground, made in this order.
    pub changes: Vec<Change>,
}

impl Request {
    /// Asks for the fewest moves that leave one of `stones` in each cell.
    pub fn new(stones: Grid) -> Self {
        Self {
            stones,
            target: None,
            at_least: None,
            at_most: None,
            obstacles: None,
            include_transfers: false,
            include_potentials: false,
            limits: Limits::default(),
            masses: Masses::default(),
            metric: Metric::default(),
            squared: false,
            cell_size: None,
            costs: None,
            add_prices: None,
            remove_prices: None,
            batch: None,
            map: None,
            land_cover: None,
            changes: Vec::new(),
        }
    }

    /// Asks for the cost from each of `stones` to each of `targets`, or to each of `stones` if
    /// there are no targets. A batch takes no bounds, and gives no transfers or potentials.
    ///
    /// ```
    /// use gridsolve::{grid::Grid, solver::{Control, stones::{self, Request}}};
    ///
    /// let pictures = vec![Grid::new(1, 3, vec![2, 0, 0])?, Grid::new(1, 3, vec![0, 1, 1])?];
    /// let solution = stones::solve(Request::for_batch(pictures, vec![])?, &Control::new())?;
    /// assert_eq!(solution.total_costs.unwrap().to_vec::<f64>(), [0.0, 3.0, 3.0, 0.0]);
    /// # Ok::<(), gridsolve::Error>(())
    /// ```
    pub fn for_batch(stones: Vec<Grid>, targets: Vec<Grid>) -> Result<Self> {
        let batch = Batch { stones, targets };
        let request = Self::new(batch.first()?.clone());
        Ok(Self { batch: Some(batch), ..request })
    }

    /// Whether it counts whole stones and Manhattan moves, with no cell size, map, costs or prices.
    pub fn is_plain(&self) -> bool {
        self.masses == Masses::Counts
            && self.metric == Metric::Manhattan
            && self.cell_size.is_none()
            && self.map.is_none()
            && !self.has_costs()
            && !self.has_prices()
    }

    pub(crate) fn has_prices(&self) -> bool {
        self.add_prices.is_some() || self.remove_prices.is_some()
    }

    /// Whether some cells may cost more to cross than others.
    pub(super) fn has_costs(&self) -> bool {
        self.costs.is_some() || self.land_cover.is_some() || !self.changes.is_empty()
    }

    /// Refuses a comparison that would work on so many `cells`.
    pub(super) fn check_cells(&self, cells: usize) -> Result<()> {
        let limits =
            Limits { stones_cells: self.limits.stones_cells.min(MAX_CELLS), ..self.limits };
        limits.check(Limit::StonesCells, cells as u64)
    }

    /// Whether every open cell is to end with one stone.
    pub(super) fn wants_one_each(&self) -> bool {
        let goals = [&self.target, &self.at_least, &self.at_most];
        self.batch.is_none() && goals.iter().all(|goal| goal.is_none())
    }

    /// Whether every open cell may end with any number of stones above its fewest.
    pub(super) fn has_no_most(&self) -> bool {
        self.at_least.is_some() && self.at_most.is_none()
    }
}

/// What a grid of stones holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Masses {
    /// Whole stones from 0 up, which are never split. Each grid of them totals less than 2^62.
    #[default]
    Counts,
    /// Finite real amounts from 0 up. If a region's stones miss the nearest total that is allowed
    /// there by at most a millionth of it, and no price can make that up, they are scaled to it.
    Amounts,
    /// As `Amounts`, after `stones` and `target` are each divided by their own total.
    Shares,
}

/// Each of `stones` against each of `targets`, all of one shape.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// At least one.
    pub stones: Vec<Grid>,
    /// If there are none, `stones` are the targets too.
    pub targets: Vec<Grid>,
}

impl Batch {
    pub(super) fn first(&self) -> Result<&Grid> {
        let message = "batch.stones is empty; a batch needs at least one grid";
        self.stones.first().ok_or_else(|| Error::invalid("batch.stones", message))
    }

    pub(super) fn targets(&self) -> &[Grid] {
        if self.targets.is_empty() { &self.stones } else { &self.targets }
    }

    pub(super) fn pairs(&self) -> usize {
        self.stones.len().saturating_mul(self.targets().len())
    }

    /// Every grid, with its field's name.
    pub(super) fn fields(&self) -> impl Iterator<Item = (String, &Grid)> {
        [("stones", &self.stones), ("targets", &self.targets)].into_iter().flat_map(
            |(list, grids)| {
                grids.iter().enumerate().map(move |(i, grid)| (format!("batch.{list}[{i}]"), grid))
            },
        )
    }
}
