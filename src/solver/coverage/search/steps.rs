//! A step's cost, as a type that the search is compiled for.
//!
//! All the steps from a place are tried at once, in vectors, at the least that each can cost. With
//! slope, or lengths that vary both ways, only the few that then gain are priced exactly.

use fearless_simd::{f64x4, prelude::*, u32x4};

use super::neighbours::{Near, by_leg, by_step, three_rows};
use crate::{
    grid::{Position, Sealed},
    solver::{
        Metric,
        coverage::lanes::Distance,
        ground::{Ground, LEG_WEIGHTS, Lattice, Patch},
        reals::{greatest, least},
    },
};

/// A cell is a barrier if it costs this many times another, and so more than crossing several blocks.
const BARRIER: f64 = 512.0;

/// The costs of the steps in one block at a time.
pub(super) trait StepCost<'a>: Send {
    type Distance: Distance;
    /// At most the distance after each step from one place.
    type Tried<V: Simd>;
    const HAS_CORNERS: bool = false;

    fn new(ground: &'a Ground, lattice: Lattice) -> Self;
    /// Reads the block whose top left cell is `origin`.
    fn load(&mut self, origin: Position);
    /// The metric, if every step counts 1.
    #[inline(always)]
    fn counted_metric(&self) -> Option<Metric> {
        None
    }
    /// The buckets that a unit of distance spans around `places`, such that places in one bucket
    /// seldom improve one another.
    fn buckets_per_unit(&self, places: impl Iterator<Item = usize>) -> f64;
    /// Whether the places that have `moves` include a [`BARRIER`].
    fn has_barriers(&self, _moves: &[u8]) -> bool {
        false
    }
    fn try_all<V: Simd>(&self, simd: V, place: usize, distance: Self::Distance) -> Self::Tried<V>;
    /// A bit for each step that may improve on `distances`, or with `TIES` equal them.
    fn may_improve<V: Simd, const TIES: bool>(
        simd: V,
        tried: &Self::Tried<V>,
        distances: &[Self::Distance],
        place_and_stride: (usize, usize),
    ) -> u64;
    /// The distance after `step`, or the mark if it cannot be taken.
    fn after(&self, step: Step, distance: Self::Distance) -> Self::Distance;
    /// The same for a step that has been tried.
    #[inline(always)]
    fn after_trying<V: Simd>(
        &self,
        _: &Self::Tried<V>,
        step: Step,
        distance: Self::Distance,
    ) -> Self::Distance {
        self.after(step, distance)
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
    type Tried<V: Simd> = u32;

    fn new(ground: &Ground, _: Lattice) -> Self {
        Self(ground.metric)
    }

    fn load(&mut self, _: Position) {}

    #[inline(always)]
    fn counted_metric(&self) -> Option<Metric> {
        Some(self.0)
    }

    fn buckets_per_unit(&self, _: impl Iterator<Item = usize>) -> f64 {
        1.0
    }

    #[inline(always)]
    fn try_all<V: Simd>(&self, _: V, _: usize, steps: u32) -> u32 {
        steps + 1
    }

    #[inline(always)]
    fn may_improve<V: Simd, const TIES: bool>(
        simd: V,
        after: &u32,
        distances: &[u32],
        (place, stride): (usize, usize),
    ) -> u64 {
        let (least, there) =
            (u32x4::splat(simd, after - u32::from(TIES)), three_rows(distances, place, stride));
        by_step(
            #[inline(always)]
            |row| u32x4::from_slice(simd, there[row]).simd_gt(least).to_bitmask(),
        )
    }

    #[inline(always)]
    fn after(&self, _: Step, steps: u32) -> u32 {
        steps.saturating_add(1)
    }
}

/// Steps to the eight neighbours, each with its own cost.
pub(super) struct Weighted<'a>(Patch<'a>);

impl<'a> StepCost<'a> for Weighted<'a> {
    type Distance = f64;
    type Tried<V: Simd> = [f64x4<V>; 3];

    fn new(ground: &'a Ground, lattice: Lattice) -> Self {
        Self(Patch::new(ground, lattice))
    }

    /// The block's moves keep the search out of obstacles.
    #[inline(always)]
    fn load(&mut self, origin: Position) {
        self.0.load(origin, false);
    }

    fn buckets_per_unit(&self, places: impl Iterator<Item = usize>) -> f64 {
        buckets_per_unit(&self.0, places.map(|place| self.0.half_costs[place]))
    }

    fn has_barriers(&self, moves: &[u8]) -> bool {
        has_barriers(&self.0, moves)
    }

    #[inline(always)]
    fn try_all<V: Simd>(&self, simd: V, place: usize, distance: f64) -> [f64x4<V>; 3] {
        let costs = three_rows(self.0.least_half_costs(), place, self.0.lattice.cols());
        let (lengths, mut tried) = (self.0.lengths.least(place), [f64x4::splat(simd, 0.0); 3]);
        for (row, first) in [0, 12, 5].into_iter().enumerate() {
            let cost = f64x4::from_slice(simd, &lengths[first..first + 4])
                * (f64x4::from_slice(simd, costs[row]) + costs[1][1]);
            // An infinite sum must pass too, so that it is refused and not taken as out of reach.
            tried[row] = (cost + distance).min(f64::MAX);
        }
        tried
    }

    #[inline(always)]
    fn may_improve<V: Simd, const TIES: bool>(
        simd: V,
        tried: &[f64x4<V>; 3],
        distances: &[f64],
        (place, stride): (usize, usize),
    ) -> u64 {
        let there = three_rows(distances, place, stride);
        by_step(
            #[inline(always)]
            |row| is_below::<V, TIES>(tried[row], f64x4::from_slice(simd, there[row])),
        )
    }

    #[inline(always)]
    fn after(&self, Step { from, to, direction }: Step, distance: f64) -> f64 {
        sum(distance, self.0.step_cost(from, to, direction))
    }
}

/// Legs between centres and corners.
pub(super) struct Legs<'a>(Patch<'a>);

impl<'a> StepCost<'a> for Legs<'a> {
    type Distance = f64;
    type Tried<V: Simd> = [f64; 16];
    const HAS_CORNERS: bool = true;

    fn new(ground: &'a Ground, lattice: Lattice) -> Self {
        Self(Patch::new(ground, lattice))
    }

    #[inline(always)]
    fn load(&mut self, origin: Position) {
        self.0.load(origin, true);
    }

    /// Of a place and the one above it to the left, one is a corner and the other a centre.
    fn buckets_per_unit(&self, places: impl Iterator<Item = usize>) -> f64 {
        let (costs, back) = (&self.0.half_costs, self.0.lattice.offset([1, 1]) as usize);
        buckets_per_unit(&self.0, places.map(|place| costs[place] + costs[place - back]))
    }

    fn has_barriers(&self, moves: &[u8]) -> bool {
        has_barriers(&self.0, moves)
    }

    /// As [`Patch::leg_cost`], to the last digit, but with no branch.
    #[inline(always)]
    fn try_all<V: Simd>(&self, simd: V, place: usize, distance: f64) -> [f64; 16] {
        let near = Near::new(self.0.least_half_costs(), place, 2 * self.0.lattice.cols() + 1);
        let four = |lanes: [f64; 4]| f64x4::from_slice(simd, &lanes);
        let ([up_left, up_right, down_left, down_right], [up, left, right, down]) =
            (near.ends(0), near.ends(1));
        let between = [
            four([0.0; 4]),
            four([up_left, up_left, up_right, down_left])
                .min(four([up_right, down_left, down_right, down_right])),
            four(near.ends(0)) + four([left, right, left, right]),
            four(near.ends(0)) + four([up, up, down, down]),
        ];
        let (lengths, mut tried) = (self.0.lengths.least(place).as_chunks::<4>().0, [0.0; 16]);
        for group in 0..4 {
            let mean = (four(near.ends(group)) + near.at([0, 0])) * 0.5 + between[group];
            let after = four(lengths[group]) * (mean * LEG_WEIGHTS[group]) + distance;
            // Only a leg that meets an obstacle may stay infinite.
            after.min(mean.max(f64::MAX)).store_slice(&mut tried[4 * group..][..4]);
        }
        tried
    }

    #[inline(always)]
    fn may_improve<V: Simd, const TIES: bool>(
        simd: V,
        tried: &[f64; 16],
        distances: &[f64],
        (place, stride): (usize, usize),
    ) -> u64 {
        let there = Near::new(distances, place, stride);
        by_leg(
            #[inline(always)]
            |group| {
                let after = f64x4::from_slice(simd, &tried[4 * group..][..4]);
                is_below::<V, TIES>(after, f64x4::from_slice(simd, &there.ends(group)))
            },
        )
    }

    #[inline(always)]
    fn after(&self, Step { from, to, direction }: Step, distance: f64) -> f64 {
        sum(distance, self.0.leg_cost(from, to, direction))
    }

    #[inline(always)]
    fn after_trying<V: Simd>(&self, tried: &[f64; 16], step: Step, distance: f64) -> f64 {
        if self.0.least_is_exact() {
            tried[step.direction % 16]
        } else {
            self.after(step, distance)
        }
    }
}

#[inline(always)]
fn is_below<V: Simd, const TIES: bool>(after: f64x4<V>, there: f64x4<V>) -> u64 {
    if TIES { after.simd_le(there) } else { after.simd_lt(there) }.to_bitmask()
}

/// A sum that is too large is the greatest double, which the report refuses.
#[inline(always)]
fn sum(distance: f64, cost: Option<f64>) -> f64 {
    cost.map_or(f64::MARK, |cost| least(distance + cost, f64::MAX))
}

fn has_barriers(patch: &Patch, moves: &[u8]) -> bool {
    let (mut cheapest, mut dearest) = (f64::INFINITY, 0.0);
    for (&cost, &moves) in patch.half_costs.iter().zip(moves) {
        if moves != 0 && cost > 0.0 && cost < f64::INFINITY {
            (cheapest, dearest) = (least(cheapest, cost), greatest(dearest, cost));
        }
    }
    dearest > BARRIER * cheapest
}

/// A typical step spans two. Its cost is about the geometric mean of those that are not 0, which
/// outliers barely move.
fn buckets_per_unit(patch: &Patch, half_costs: impl Iterator<Item = f64>) -> f64 {
    let costs = half_costs.filter(|&cost| cost > 0.0 && cost < f64::INFINITY);
    let (sum, count) =
        costs.fold((0, 0), |(sum, count), cost| (sum + (cost.to_bits() >> 32), count + 1));
    let typical = 2.0 * f64::from_bits(sum.checked_div(count).unwrap_or(0) << 32);
    (2.0 / (patch.lengths.typical() * typical)).min(f64::MAX)
}
