//! A rectangle of the ground, read into arrays, and the cost of each step in it.
//!
//! This is the one definition of a step's cost. The search loads a patch for each block that it
//! visits, and a `Graph` loads one for the whole grid.

use std::ops::Range;

use super::{
    changes::{Edit, scaled},
    lattice::{Lattice, Spot, Stretch},
    map::geodesic,
    model::{Costs, Ground},
    slope::{Mode, Relief},
    step_lengths::StepLengths,
};
use crate::grid::{Position, cell_set::members};

/// By a leg's group of four: what turns half of its ends' half costs, plus that of the cell that it
/// crosses between them, into its mean cost.
pub(crate) const LEG_WEIGHTS: [f64; 4] = [4.0, 2.0, 4.0 / 3.0, 4.0 / 3.0];

/// By leg, two places that it passes. A leg along an axis takes the cheaper, which is the cheaper
/// cell beside a side, or else a corner. A longer leg takes both: the cell that it crosses, and a corner.
#[rustfmt::skip]
const BETWEEN: [[Spot; 2]; 16] = [
    [[0, 0]; 2], [[0, 0]; 2], [[0, 0]; 2], [[0, 0]; 2],
    [[-1, -1], [-1, 1]], [[-1, -1], [1, -1]], [[-1, 1], [1, 1]], [[1, -1], [1, 1]],
    [[-1, -1], [0, -2]], [[-1, 1], [0, 2]], [[1, -1], [0, -2]], [[1, 1], [0, 2]],
    [[-1, -1], [-2, 0]], [[-1, 1], [-2, 0]], [[1, -1], [2, 0]], [[1, 1], [2, 0]],
];

/// Its arrays are by place.
pub(crate) struct Patch<'a> {
    ground: &'a Ground,
    pub(crate) lattice: Lattice,
    /// A corner has 0, so that one sum serves legs from centres and from corners.
    pub(crate) half_costs: Vec<f64>,
    pub(crate) lengths: StepLengths,
    least_is_exact: bool,
    /// The rest are empty with no slope. These are half costs at the least factor for their mode.
    least_half_costs: Vec<f64>,
    /// Negated if travel is toward the stations, and NaN where a change opened a cell that has none.
    heights: Vec<f64>,
    modes: Vec<Mode>,
}

impl<'a> Patch<'a> {
    pub(crate) fn new(ground: &'a Ground, lattice: Lattice) -> Self {
        let sloped = usize::from(ground.relief.is_some()) * lattice.places();
        let lengths = StepLengths::new(ground, lattice);
        Self {
            ground,
            lattice,
            half_costs: vec![0.0; lattice.places()],
            least_is_exact: sloped == 0 && lengths.least_is_exact(),
            lengths,
            least_half_costs: vec![0.0; sloped],
            heights: vec![0.0; sloped],
            modes: vec![Mode::Exempt; sloped],
        }
    }

    pub(crate) fn memory(ground: &Ground, lattice: Lattice) -> usize {
        let arrays = if ground.relief.is_some() { 4 } else { 1 };
        arrays * lattice.places() * size_of::<f64>() + StepLengths::memory(ground, lattice)
    }

    /// Reads the cells from `origin` on. Obstacles, and what is outside the grid, get an infinite
    /// cost if it `marks_obstacles`, as legs need; otherwise they may hold anything.
    #[inline(always)]
    pub(crate) fn load(&mut self, origin: Position, marks_obstacles: bool) {
        let (ground, lattice, mut words) = (self.ground, self.lattice, Vec::new());
        if marks_obstacles {
            for row in self.half_costs.chunks_exact_mut(lattice.stride()).take(lattice.rows) {
                row[..lattice.cols].fill(f64::INFINITY);
            }
        }
        for Stretch { cells, places, .. } in ground.stretches(lattice, origin) {
            let costs = &mut self.half_costs[places.clone()];
            let modes = self.modes.get_mut(places.clone()).unwrap_or_default();
            read_costs(ground, cells.clone(), costs, modes);
            costs.iter_mut().for_each(|cost| *cost /= 2.0);
            if marks_obstacles {
                ground.obstacles.read(cells.clone(), &mut words);
                members(0, &words).for_each(|cell| costs[cell] = f64::INFINITY);
            }
            if let Some(relief) = &ground.relief {
                read_relief(relief, cells.start, &mut self.heights[places], modes);
            }
        }
        if lattice.has_corners {
            self.load_corners();
        }
        if let Some(relief) = &ground.relief {
            let cells = self.half_costs.iter().zip(&self.modes);
            for (least, (&half_cost, &mode)) in self.least_half_costs.iter_mut().zip(cells) {
                *least = scaled(half_cost, relief.least_factor_in(mode));
            }
        }
        self.lengths.load(ground, origin);
    }

    /// Closes each corner between two obstacles that meet there, and gives the corners heights.
    #[inline(always)]
    fn load_corners(&mut self) {
        let (Lattice { rows, cols, .. }, stride) = (self.lattice, self.lattice.stride());
        for start in (0..rows - 1).map(|row| row * stride) {
            let (above, rest) = self.half_costs[start..].split_at_mut(cols + 1);
            let (corners, below) = rest.split_at_mut(cols);
            let (above, below, corners) =
                (&above[..cols], &below[..cols], &mut corners[..cols - 1]);
            let are_open = |col: usize| {
                [above[col], above[col + 1], below[col], below[col + 1]]
                    .map(|cost| cost < f64::INFINITY)
            };
            if !self.ground.cut_corners {
                for (col, corner) in corners.iter_mut().enumerate() {
                    let [a, b, c, d] = are_open(col);
                    *corner = if (a == d) & (b == c) & (a != b) { f64::INFINITY } else { 0.0 };
                }
            }
            for col in 0..if self.heights.is_empty() { 0 } else { cols - 1 } {
                let (mut sum, mut count) = (0.0, 0.0);
                for (offset, is_open) in [0, 1, stride, stride + 1].into_iter().zip(are_open(col)) {
                    let height = self.heights[start + col + offset];
                    if is_open && !height.is_nan() {
                        (sum, count) = (sum + height / 4.0, count + 0.25);
                    }
                }
                self.heights[start + cols + 1 + col] = sum / count;
            }
        }
    }

    /// Half costs with which no step comes out dearer than it is, if its least length is used.
    #[inline(always)]
    pub(crate) fn least_half_costs(&self) -> &[f64] {
        if self.least_half_costs.is_empty() { &self.half_costs } else { &self.least_half_costs }
    }

    /// Whether those give every step's very cost.
    #[inline(always)]
    pub(crate) fn least_is_exact(&self) -> bool {
        self.least_is_exact
    }

    /// The cost of a step between two open cells, unless it is too steep.
    #[inline(always)]
    pub(crate) fn step_cost(&self, from: usize, to: usize, direction: usize) -> Option<f64> {
        if self.least_is_exact {
            let length = self.lengths.least(from)[direction % 16];
            return Some(length * (self.half_costs[from] + self.half_costs[to]));
        }
        let length = self.lengths.get(from, direction);
        let [one, other] = self.half_costs_on([from, to], length);
        Some(length * (one + other)).filter(|cost| !cost.is_nan())
    }

    /// The cost of a leg, unless it is too steep or meets an obstacle.
    #[inline(always)]
    pub(crate) fn leg_cost(&self, from: usize, to: usize, direction: usize) -> Option<f64> {
        let (length, group) = (self.lengths.get(from, direction), direction / 4 % 4);
        let [a, b] =
            BETWEEN[direction % 16].map(|spot| from.wrapping_add_signed(self.lattice.offset(spot)));
        let [one, other, a, b] = self.half_costs_on([from, to, a, b], length);
        let between = [0.0, a.min(b), a + b, a + b][group];
        let mean = (0.5 * (one + other) + between) * LEG_WEIGHTS[group];
        Some(length * mean).filter(|cost| !cost.is_nan())
    }

    /// The half costs of `places` at the gradient from the first to the second. An obstacle's is
    /// NaN, as is that of a cell for which the gradient is too steep.
    #[inline(always)]
    fn half_costs_on<const N: usize>(&self, places: [usize; N], length: f64) -> [f64; N] {
        let mut costs = [0.0; N];
        for (cost, place) in costs.iter_mut().zip(places) {
            let own = self.half_costs[place];
            *cost = if own < f64::INFINITY { own } else { f64::NAN };
        }
        if let Some(relief) = &self.ground.relief {
            let gradient = (self.heights[places[1]] - self.heights[places[0]]) / length;
            relief.weigh(&mut costs, |index| self.modes[places[index]], gradient);
        }
        costs
    }
}

/// The cost of the step across the Earth's edge, unless it is too steep or meets an obstacle.
pub(crate) fn crossing_cost(ground: &Ground, ends: [Position; 2]) -> Option<f64> {
    let (mut costs, mut heights, mut modes) = ([0.0; 2], [0.0; 2], [Mode::Walking; 2]);
    for (end, cell) in ends.map(|at| ground.shape.index(at)).into_iter().enumerate() {
        if ground.obstacles.contains(cell) {
            return None;
        }
        read_costs(ground, cell..cell + 1, &mut costs[end..=end], &mut modes[end..=end]);
        if let Some(relief) = &ground.relief {
            read_relief(relief, cell, &mut heights[end..=end], &mut modes[end..=end]);
        }
    }
    let map = ground.globe()?;
    let length = geodesic(map.centre(ends[0]), map.centre(ends[1]));
    if let Some(relief) = &ground.relief {
        relief.weigh(&mut costs, |end| modes[end], (heights[1] - heights[0]) / length);
    }
    Some(length * costs[0].midpoint(costs[1])).filter(|cost| !cost.is_nan())
}

/// Reads the costs of `cells` with the changes made, and their modes unless that list is empty.
#[inline(always)]
fn read_costs(ground: &Ground, cells: Range<usize>, costs: &mut [f64], modes: &mut [Mode]) {
    modes.fill(Mode::Walking);
    match &ground.costs {
        Costs::Even => costs.fill(1.0),
        Costs::ByCell(grid) => grid.read(cells.start, costs),
        Costs::ByClass(cover) => {
            cover.classes.read(cells.start, costs);
            for (mode, &cell) in modes.iter_mut().zip(&*costs) {
                *mode = cover.speeds.of_cell(cell).mode;
            }
            costs.iter_mut().for_each(|cell| *cell = cover.speeds.of_cell(*cell).cost);
        }
    }
    for (part, edit) in ground.obstacles.changes.within(cells) {
        match edit {
            Edit::Scale(factor) => {
                costs[part].iter_mut().for_each(|cost| *cost = scaled(*cost, factor))
            }
            Edit::Set(class) => {
                modes.get_mut(part.clone()).unwrap_or_default().fill(class.mode);
                costs[part].fill(class.cost);
            }
        }
    }
}

#[inline(always)]
fn read_relief(relief: &Relief, first: usize, heights: &mut [f64], modes: &mut [Mode]) {
    if let Some(exempt) = &relief.exempt {
        exempt.read(first, heights);
        for (mode, _) in modes.iter_mut().zip(&*heights).filter(|&(_, &exempt)| exempt != 0.0) {
            *mode = Mode::Exempt;
        }
    }
    relief.elevations.read(first, heights);
    let sign = if relief.toward_stations { -1.0 } else { 1.0 };
    for height in heights {
        *height = if height.is_finite() { sign * *height } else { f64::NAN };
    }
}
