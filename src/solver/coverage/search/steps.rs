//! A step's cost, as a type that the search is compiled for.

use fearless_simd::{f64x4, prelude::*, u32x4};

use super::tiling::{DIRECTIONS, STEPS, Tiling, around, lanes};
use crate::{
    grid::{Grid, Sealed},
    solver::{
        CellSize, Metric,
        coverage::lanes::{Distance, to_whole},
        ground::{Ground, Relief},
        reals::least,
    },
};

/// The most bytes a place that any of them holds.
pub(super) const BYTES_PER_PLACE: usize = 4 * size_of::<f64>();

/// The costs of the steps in one block at a time.
pub(super) trait StepCost<'a>: Send {
    type Distance: Distance;

    fn new(ground: &'a Ground, tiling: Tiling) -> Self;
    fn load(&mut self, block: usize);
    /// The metric, if every step counts 1.
    #[inline(always)]
    fn counted_metric(&self) -> Option<Metric> {
        None
    }
    /// The buckets that a unit of distance spans around `places`, such that cells in one bucket
    /// seldom improve one another.
    fn buckets_per_unit(&self, places: impl Iterator<Item = usize>) -> f64;
    /// The lanes of `there`, which is [`around`] `place`, that a step from `distance` may improve on,
    /// or with `TIES` equal.
    fn may_improve<V: Simd, const TIES: bool>(
        &self,
        simd: V,
        place: usize,
        distance: Self::Distance,
        there: [&[Self::Distance]; 3],
    ) -> u64;
    /// The distance after `step`, or the mark if it cannot be taken.
    fn after(&self, step: Step, distance: Self::Distance) -> Self::Distance;
    /// The bucket of `distance`, where the first starts at `nearest`.
    #[inline(always)]
    fn bucket(distance: Self::Distance, nearest: Self::Distance, per_unit: f64) -> usize {
        to_whole(least((distance.real() - nearest.real()) * per_unit, 1e9)) as usize
    }
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) direction: usize,
}

/// Every step counts 1.
pub(super) struct Equal(Metric);

impl StepCost<'_> for Equal {
    type Distance = u32;

    fn new(ground: &Ground, _: Tiling) -> Self {
        Self(ground.metric)
    }

    #[inline(always)]
    fn counted_metric(&self) -> Option<Metric> {
        Some(self.0)
    }

    fn load(&mut self, _: usize) {}

    fn buckets_per_unit(&self, _: impl Iterator<Item = usize>) -> f64 {
        1.0
    }

    #[inline(always)]
    fn may_improve<V: Simd, const TIES: bool>(
        &self,
        simd: V,
        _: usize,
        steps: u32,
        there: [&[u32]; 3],
    ) -> u64 {
        let least = u32x4::splat(simd, steps + u32::from(!TIES));
        lanes(
            #[inline(always)]
            |row: usize| u32x4::from_slice(simd, there[row]).simd_gt(least).to_bitmask(),
        )
    }

    #[inline(always)]
    fn after(&self, _: Step, steps: u32) -> u32 {
        steps.saturating_add(1)
    }

    #[inline(always)]
    fn bucket(steps: u32, nearest: u32, _: f64) -> usize {
        (steps - nearest) as usize
    }
}

/// A step's length times the mean of its two cells' costs.
pub(super) struct Weighted<'a> {
    ground: &'a Ground,
    tiling: Tiling,
    half_costs: Vec<f64>,
    /// Of the steps from each row of the block, or from all rows if they are alike.
    lengths: Vec<Lengths>,
    /// A place times this, over 2^20, is its index in `lengths`.
    row_reciprocal: usize,
}

impl Weighted<'_> {
    #[inline(always)]
    fn lengths(&self, place: usize) -> &Lengths {
        &self.lengths[(place * self.row_reciprocal) >> 20]
    }
}

/// Of the steps from one row.
#[derive(Clone, Copy)]
struct Lengths {
    by_step: [f64; DIRECTIONS],
    by_lane: [[f64; 4]; 3],
}

fn lengths_from(ground: &Ground, row: usize) -> Lengths {
    let by_step = STEPS.map(|(down, right)| {
        let (from, to) = (ground.size_in(row), ground.size_in(row.saturating_add_signed(down)));
        let size = CellSize {
            width: from.width.midpoint(to.width),
            height: from.height.midpoint(to.height),
        };
        match (down, right) {
            (0, _) => size.width,
            (_, 0) => size.height,
            _ => size.diagonal(ground.metric),
        }
    });
    let mut by_lane = [[0.0; 4]; 3];
    for ((down, right), length) in STEPS.into_iter().zip(by_step) {
        by_lane[(down + 1) as usize][(right + 1) as usize] = length;
    }
    Lengths { by_step, by_lane }
}

/// Copies a block of `grid`, with its rim. What stays beyond the city's edge does no harm, since no
/// move leads there.
#[inline(always)]
fn copy_block(grid: &Grid, tiling: Tiling, block: usize, copy: &mut [f64]) {
    for (cell, places) in tiling.rows(block, 1) {
        grid.read(cell, &mut copy[places]);
    }
}

impl<'a> StepCost<'a> for Weighted<'a> {
    type Distance = f64;

    fn new(ground: &'a Ground, tiling: Tiling) -> Self {
        let by_row = usize::from(!ground.has_one_size());
        Self {
            ground,
            tiling,
            half_costs: vec![0.5; tiling.places()],
            lengths: vec![lengths_from(ground, 0); 1 + by_row * tiling.height],
            row_reciprocal: by_row * (1_usize << 20).div_ceil(tiling.stride()),
        }
    }

    #[inline(always)]
    fn load(&mut self, block: usize) {
        if let Some(costs) = &self.ground.costs {
            copy_block(costs, self.tiling, block, &mut self.half_costs);
            self.half_costs.iter_mut().for_each(|cost| *cost /= 2.0);
        }
        for (row, lengths) in (self.tiling.corner(block).row..).zip(&mut self.lengths[1..]) {
            *lengths = lengths_from(self.ground, row);
        }
    }

    /// A typical step spans two. Its cost is about the geometric mean of those that are not 0,
    /// which outliers barely move.
    fn buckets_per_unit(&self, places: impl Iterator<Item = usize>) -> f64 {
        let costs = places.map(|place| self.half_costs[place]).filter(|&cost| cost > 0.0);
        let (sum, count) =
            costs.fold((0, 0), |(sum, count), cost| (sum + (cost.to_bits() >> 32), count + 1));
        let typical = 2.0 * f64::from_bits(sum.checked_div(count).unwrap_or(0) << 32);
        let shortest =
            self.lengths[self.lengths.len() / 2].by_step.into_iter().fold(f64::MAX, f64::min);
        (2.0 / (shortest * typical)).min(f64::MAX)
    }

    #[inline(always)]
    fn may_improve<V: Simd, const TIES: bool>(
        &self,
        simd: V,
        place: usize,
        distance: f64,
        there: [&[f64]; 3],
    ) -> u64 {
        let (lengths, costs) =
            (&self.lengths(place).by_lane, around(&self.half_costs, place, self.tiling.stride()));
        lanes(
            #[inline(always)]
            |row: usize| {
                let cost = f64x4::from_slice(simd, &lengths[row])
                    * (f64x4::from_slice(simd, costs[row]) + costs[1][1]);
                // An infinite sum must pass too, so that it is refused and not taken as out of reach.
                let (after, there) =
                    ((cost + distance).min(f64::MAX), f64x4::from_slice(simd, there[row]));
                if TIES { after.simd_le(there) } else { after.simd_lt(there) }.to_bitmask()
            },
        )
    }

    #[inline(always)]
    fn after(&self, Step { from, to, direction }: Step, distance: f64) -> f64 {
        let cost =
            self.lengths(from).by_step[direction] * (self.half_costs[from] + self.half_costs[to]);
        least(distance + cost, f64::MAX)
    }
}

/// The same, with each cell's cost times a factor for the step's gradient. Few steps need their
/// factor, since most gain nothing even at the least one.
pub(super) struct Sloped<'a> {
    relief: &'a Relief,
    /// With each cost times the least factor that its cell can have.
    least: Weighted<'a>,
    half_costs: Vec<f64>,
    /// Negated if travel is toward the stations.
    heights: Vec<f64>,
    exempt: Vec<f64>,
}

impl<'a> StepCost<'a> for Sloped<'a> {
    type Distance = f64;

    fn new(ground: &'a Ground, tiling: Tiling) -> Self {
        let relief = ground.relief.as_ref().expect("only a ground with relief is sloped");
        let [half_costs, heights, exempt] = [0.5, 0.0, 0.0].map(|fill| vec![fill; tiling.places()]);
        Self { relief, least: Weighted::new(ground, tiling), half_costs, heights, exempt }
    }

    #[inline(always)]
    fn load(&mut self, block: usize) {
        let Weighted { ground, tiling, .. } = self.least;
        self.least.load(block);
        if ground.costs.is_some() {
            self.half_costs.copy_from_slice(&self.least.half_costs);
        }
        copy_block(&self.relief.elevations, tiling, block, &mut self.heights);
        if self.relief.toward_stations {
            self.heights.iter_mut().for_each(|height| *height = -*height);
        }
        if let Some(exempt) = &self.relief.exempt {
            copy_block(exempt, tiling, block, &mut self.exempt);
        }
        let (cells, factor) =
            (self.half_costs.iter().zip(&self.exempt), self.relief.least_factor());
        for (least, (half_cost, &exempt)) in self.least.half_costs.iter_mut().zip(cells) {
            *least = half_cost * if exempt == 0.0 { factor } else { 1.0 };
        }
    }

    fn buckets_per_unit(&self, places: impl Iterator<Item = usize>) -> f64 {
        self.least.buckets_per_unit(places)
    }

    #[inline(always)]
    fn may_improve<V: Simd, const TIES: bool>(
        &self,
        simd: V,
        place: usize,
        distance: f64,
        there: [&[f64]; 3],
    ) -> u64 {
        self.least.may_improve::<V, TIES>(simd, place, distance, there)
    }

    #[inline(always)]
    fn after(&self, Step { from, to, direction }: Step, distance: f64) -> f64 {
        let length = self.least.lengths(from).by_step[direction];
        let factor = match self.exempt[from] != 0.0 && self.exempt[to] != 0.0 {
            true => Some(1.0),
            false => self.relief.factor((self.heights[to] - self.heights[from]) / length),
        };
        let Some(factor) = factor else { return f64::MARK };
        let half = |place: usize| {
            self.half_costs[place] * if self.exempt[place] == 0.0 { factor } else { 1.0 }
        };
        least(distance + length * (half(from) + half(to)), f64::MAX)
    }
}
