//! The length of each step in a patch.
//!
//! A step is measured with the mean size of the cells that touch one spot, which is the same both
//! ways: its middle, or for a leg between a centre and a corner the corner nearest to that. So two
//! legs through a corner are as long as the diagonal step that they replace.

use super::{
    lattice::{Lattice, Stretch},
    map::Tensor,
    model::Ground,
};
use crate::{
    grid::Position,
    solver::{CellSize, Metric},
};

/// By direction. With no corners, the last four have the steps left and right as the first and the
/// third, which is how their cells lie in a vector.
pub(crate) type ByDirection = [f64; 16];

pub(crate) struct StepLengths {
    lattice: Lattice,
    /// Of the steps from each row of centres or corners, or one for all. Where lengths vary both
    /// ways, these are only bounds below them.
    lines: Vec<ByDirection>,
    /// A place times this, over 2^64, is its index in `lines`.
    reciprocal: u64,
    /// The first row inside the rim that `lines` are for.
    loaded_row: Option<usize>,
    /// By cell of the lattice, where lengths vary both ways.
    tensors: Vec<Option<Tensor>>,
}

/// The coordinate, in half cells, at which a move of `by` from `from` is measured.
#[inline(always)]
fn measured_at(from: isize, by: isize) -> isize {
    (2 * from + by) >> 1 | by & 1
}

/// The lines and the tensors that are kept.
fn counts(ground: &Ground, lattice: Lattice) -> (usize, usize) {
    match ground.globe() {
        Some(map) if !map.is_cylindrical() => (1, lattice.rows * lattice.cols),
        _ if ground.has_one_size() => (1, 0),
        _ => (lattice.rows << u8::from(lattice.has_corners), 0),
    }
}

impl StepLengths {
    pub(super) fn new(ground: &Ground, lattice: Lattice) -> Self {
        let (lines, tensors) = counts(ground, lattice);
        let per_row =
            (1_u128 << 64 << u8::from(lattice.has_corners)).div_ceil(lattice.stride() as u128);
        Self {
            lattice,
            lines: vec![line(lattice, ground.metric, |_| ground.cell_size); lines],
            reciprocal: if lines > 1 { per_row as u64 } else { 0 },
            loaded_row: None,
            tensors: vec![None; tensors],
        }
    }

    pub(super) fn memory(ground: &Ground, lattice: Lattice) -> usize {
        let (lines, tensors) = counts(ground, lattice);
        lines * size_of::<ByDirection>() + tensors * size_of::<Option<Tensor>>()
    }

    pub(super) fn load(&mut self, ground: &Ground, origin: Position) {
        if !self.tensors.is_empty() {
            self.load_tensors(ground, origin);
        } else if self.lines.len() > 1 && self.loaded_row.replace(origin.row) != Some(origin.row) {
            self.load_rows(ground, origin.row);
        }
    }

    fn load_rows(&mut self, ground: &Ground, first: usize) {
        let lattice = self.lattice;
        let size = |row: isize| ground.size_at(Position::new(first.saturating_add_signed(row), 0));
        let (rim, per_row) = (lattice.rim(), self.lines.len() / lattice.rows);
        let inside = &mut self.lines[rim * per_row..(lattice.rows - rim) * per_row];
        for (lengths, from) in inside.iter_mut().zip((0..).step_by(2 / per_row)) {
            let near = [-1, 0, 1, 2].map(|rows| size(from / 2 + rows));
            *lengths = line(lattice, ground.metric, |down| {
                let at = (measured_at(from, down) - (from & !1) + 2) as usize;
                let (above, below) = (near[at / 2], near[at.div_ceil(2)]);
                CellSize {
                    width: above.width.midpoint(below.width),
                    height: above.height.midpoint(below.height),
                }
            });
        }
    }

    fn load_tensors(&mut self, ground: &Ground, origin: Position) {
        let (Some(map), lattice) = (ground.globe(), self.lattice) else { return };
        self.tensors.fill(None);
        for Stretch { first, places, .. } in ground.stretches(lattice, origin) {
            let cell =
                places.start / lattice.stride() * lattice.cols + places.start % lattice.stride();
            map.tensors(first.row, first.col..first.col + places.len(), &mut self.tensors[cell..]);
        }
        // The least of each term, for moves that lean one way and the other.
        let (mut across, mut down, mut mixed) = (f64::MAX, f64::MAX, [f64::MAX, f64::MIN]);
        for tensor in self.tensors.iter().flatten() {
            (across, down) = (across.min(tensor.across), down.min(tensor.down));
            mixed = [mixed[0].min(tensor.mixed), mixed[1].max(tensor.mixed)];
        }
        // A margin covers the rounding of the means.
        let [across, down] = [across, down].map(|term| term * (1.0 - 1e-9));
        self.lines[0] = by_direction(lattice, |[rows, cols]| {
            let least = Tensor { across, down, mixed: mixed[usize::from(rows * cols < 0)] };
            least.length(rows as f64 / 2.0, cols as f64 / 2.0)
        });
    }

    /// Of the steps from `place`: their lengths, or bounds below those.
    #[inline(always)]
    pub(crate) fn least(&self, place: usize) -> &ByDirection {
        &self.lines[((place as u128 * u128::from(self.reciprocal)) >> 64) as usize]
    }

    /// About the shorter side of a cell in the middle.
    pub(crate) fn typical(&self) -> f64 {
        let middle = self.tensors.iter().skip(self.tensors.len() / 2).chain(&self.tensors);
        let axes = if self.lattice.has_corners { [4, 5] } else { [1, 3] };
        let [height, width] = axes.map(|direction| self.lines[self.lines.len() / 2][direction]);
        middle.flatten().next().map_or(width.min(height), |tensor| tensor.size().shorter_side())
    }

    #[inline(always)]
    pub(super) fn least_is_exact(&self) -> bool {
        self.tensors.is_empty()
    }

    #[inline(always)]
    pub(crate) fn get(&self, place: usize, direction: usize) -> f64 {
        if self.least_is_exact() {
            self.least(place)[direction % 16]
        } else {
            self.varying(place, direction)
        }
    }

    fn varying(&self, place: usize, direction: usize) -> f64 {
        let (from, step) = (self.lattice.spot(place), self.lattice.steps()[direction]);
        let [row, col] = [0, 1].map(|axis| {
            (measured_at(from[axis], step[axis]) + 2 * self.lattice.rim() as isize) as usize
        });
        let (mut sum, mut count) = (Tensor::default(), 0.0_f64);
        for row in [row / 2, row.div_ceil(2)] {
            for col in [col / 2, col.div_ceil(2)] {
                if let Some(Tensor { across, down, mixed }) =
                    self.tensors[row * self.lattice.cols + col]
                {
                    (sum.across, sum.down) = (sum.across + across, sum.down + down);
                    (sum.mixed, count) = (sum.mixed + mixed, count + 1.0);
                }
            }
        }
        sum.length(step[0] as f64, step[1] as f64) / (4.0 * count.max(1.0)).sqrt()
    }
}

#[inline(always)]
fn by_direction(lattice: Lattice, length: impl Fn([isize; 2]) -> f64) -> ByDirection {
    let mut lengths = [0.0; 16];
    lengths.iter_mut().zip(lattice.steps()).for_each(|(slot, &step)| *slot = length(step));
    if !lattice.has_corners {
        (lengths[12], lengths[14]) = (lengths[3], lengths[4]);
    }
    lengths
}

/// The steps from one row of places, given the cells' size for a move of so many half rows down.
#[inline(always)]
fn line(lattice: Lattice, metric: Metric, size: impl Fn(isize) -> CellSize) -> ByDirection {
    by_direction(lattice, |[down, right]| {
        let CellSize { width, height } = size(down);
        let along = |side: f64, halves: isize| (side * (halves.abs() as f64 / 2.0)).min(f64::MAX);
        let spanned = CellSize { width: along(width, right), height: along(height, down) };
        match (down, right) {
            (0, _) => width,
            (_, 0) => height,
            // Half of the least double is 0, whose diagonal is NaN.
            _ => spanned.diagonal(metric).min(along(width, 4) + along(height, 4)),
        }
    })
}
