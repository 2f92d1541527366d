//! Finding, among points with weights, the least sum of a weight and the cost of getting there.
//!
//! Points come [arranged](arrange) as a k-d tree, so a *tile* is just a range of them. A tile's
//! nearest corner and its least weight bound all of its sums. Potentials are nearly linear over a
//! tile, and cancel the cost's own slope, so for them a fitted plane gives a far better bound.

use fearless_simd::{Level, dispatch};

use super::{
    geodesic,
    network::ARTIFICIAL,
    point::{Point, dot, offset, plus},
    unit_cost::{Extent, UnitCost},
};
use crate::{
    Result,
    solver::{
        Control,
        reals::{greatest, least},
    },
};

/// The points in the smallest tiles, and the tiles in any larger one.
const LEAF: usize = 16;
const FAN: usize = 8;

/// So few leaves are scanned sooner than they are bounded.
const FEW_LEAVES: usize = 4;

/// More levels than any tree has.
const DEPTH: usize = 12;

/// Orders `items` so that every range whose length is a power of 2, and divides its start, is
/// compact. `sides` are the lengths of a unit along each axis.
pub(crate) fn arrange<T>(items: &mut [(Point, T)], sides: Point, control: &Control) -> Result<()> {
    if items.len() <= 2 {
        return Ok(());
    }
    control.check()?;
    let [_, half] = bounding_box(items.iter().map(|item| item.0));
    let axis = (1..3)
        .fold(0, |best, i| if half[i] * sides[i] > half[best] * sides[best] { i } else { best });
    let middle = items.len().next_power_of_two() / 2;
    // These bits are in the order of the coordinates.
    let bits = |x: f64| u128::from(x.to_bits() ^ ((x.to_bits() as i64 >> 63) as u64 | 1 << 63));
    items.select_nth_unstable_by_key(middle, |(at, _)| {
        bits(at[axis]) << 64 | bits(at[usize::from(axis == 0)])
    });
    let (first, second) = items.split_at_mut(middle);
    arrange(first, sides, control)?;
    arrange(second, sides, control)
}

/// The centre, and half of the extent.
pub(crate) fn bounding_box(points: impl Iterator<Item = Point>) -> [Point; 2] {
    let (mut low, mut high) = ([f64::MAX; 3], [f64::MIN; 3]);
    for at in points {
        (0..3).for_each(|i| (low[i], high[i]) = (least(low[i], at[i]), greatest(high[i], at[i])));
    }
    let centre = [0, 1, 2].map(|i| (low[i] + high[i]) / 2.0);
    [centre, [0, 1, 2].map(|i| greatest(high[i] - centre[i], centre[i] - low[i]))]
}

#[derive(Clone, Copy)]
struct Leaf {
    points: [[f64; LEAF]; 3],
    /// Infinite past the last point.
    weights: [f64; LEAF],
}

/// The tiles that make up a larger one, field by field so that they are bounded together.
#[derive(Clone, Copy, Default)]
struct Tiles {
    centre: [[f64; FAN]; 3],
    half: [[f64; FAN]; 3],
    normal: [[f64; FAN]; 3],
    thickness: [f64; FAN],
    /// Infinite past the last tile.
    least_weight: [f64; FAN],
    /// No weight is below the plane that has this height at the centre, and this slope.
    height: [f64; FAN],
    slope: [[f64; FAN]; 3],
}

/// A point's number, and its sum.
pub(crate) type Found = (usize, f64);

pub(crate) struct KdTree {
    unit_cost: UnitCost,
    level: Level,
    leaves: Vec<Leaf>,
    /// From the smallest tiles up, until they make up one. There are none over a few leaves.
    levels: Vec<Vec<Tiles>>,
    has_planes: bool,
}

impl KdTree {
    /// Over `points` that are arranged. Planes help only if the weights are potentials.
    pub(crate) fn new(
        unit_cost: UnitCost,
        points: &[Point],
        weight: impl Fn(usize) -> f64,
        has_planes: bool,
        control: &Control,
    ) -> Result<Self> {
        let mut leaves = Vec::with_capacity(points.len().div_ceil(LEAF));
        for (start, points) in (0..).step_by(LEAF).zip(points.chunks(LEAF)) {
            control.check()?;
            let mut leaf = Leaf { points: [[0.0; _]; _], weights: [f64::INFINITY; _] };
            for (i, point) in points.iter().enumerate() {
                (0..3).for_each(|axis| leaf.points[axis][i] = point[axis]);
                leaf.weights[i] = weight(start + i);
            }
            leaves.push(leaf);
        }
        let (mut levels, mut size) = (Vec::<Vec<_>>::new(), LEAF);
        while leaves.len() > FEW_LEAVES && levels.last().is_none_or(|groups| groups.len() > 1) {
            let empty = Tiles { least_weight: [f64::INFINITY; FAN], ..Tiles::default() };
            let mut groups = vec![empty; points.len().div_ceil(size * FAN)];
            for (tile, points) in points.chunks(size).enumerate() {
                control.check()?;
                let weights = (tile * size..).map(&weight);
                groups[tile / FAN].set(
                    tile % FAN,
                    points,
                    weights,
                    has_planes.then_some(unit_cost),
                );
            }
            levels.push(groups);
            size *= FAN;
        }
        Ok(Self { unit_cost, level: Level::new(), leaves, levels, has_planes })
    }

    /// The `N` points with the least sums from `from` that are below `limit`, the least last.
    pub(crate) fn nearest<const N: usize>(
        &self,
        from: Point,
        limit: f64,
    ) -> impl Iterator<Item = Found> + use<N> {
        self.best::<N>(from, limit, 0.0).into_iter().filter(|&(point, _)| point != usize::MAX)
    }

    /// The least sum in ticks from `from`, to rounding, or else `limit`. Very many points may tie
    /// for that, and without a margin rounding would have them all visited.
    pub(crate) fn least(&self, from: Point, limit: f64) -> f64 {
        self.best::<1>(from, limit, 64.0 * f64::EPSILON)[0].1
    }

    fn best<const N: usize>(&self, from: Point, limit: f64, margin: f64) -> [Found; N] {
        use UnitCost::{Geodesic, Squared, Steps, Straight};

        let mut best = [(usize::MAX, limit.min(f64::MAX)); N];
        // The cost is matched here, so that each kind gets a search of its own.
        dispatch!(self.level, _ => match self.unit_cost {
            Steps { sides, diagonal } => self.search(Steps { sides, diagonal }, from, margin, &mut best),
            Straight { sides, unit } => self.search(Straight { sides, unit }, from, margin, &mut best),
            Squared { sides } => self.search(Squared { sides }, from, margin, &mut best),
            Geodesic { unit, is_squared } => self.search(Geodesic { unit, is_squared }, from, margin, &mut best),
        });
        best
    }

    /// Searches depth first, the likeliest tile first. `best` is in falling order.
    #[inline(always)]
    fn search<const N: usize>(
        &self,
        unit_cost: UnitCost,
        from: Point,
        margin: f64,
        best: &mut [Found; N],
    ) {
        let Some(top) = self.levels.len().checked_sub(1) else {
            for leaf in 0..self.leaves.len() {
                self.scan(unit_cost, from, leaf, best);
            }
            return;
        };
        // For each level on the way down, the bounds of the tiles that are left.
        let mut bounds = [[0.0; FAN]; DEPTH];
        let (mut level, mut group) = (top, 0);
        bounds[level] = self.levels[level][group].bounds(unit_cost, from, self.has_planes);
        loop {
            let (mut tile, mut lowest) = (0, f64::INFINITY);
            for (other, &bound) in bounds[level].iter().enumerate() {
                tile = std::hint::select_unpredictable(bound < lowest, other, tile);
                lowest = least(bound, lowest);
            }
            bounds[level][tile] = f64::INFINITY;
            if lowest >= best[0].1 - margin * (best[0].1.abs() + ARTIFICIAL as f64) {
                if level == top {
                    return;
                }
                (level, group) = (level + 1, group / FAN);
            } else if level == 0 {
                self.scan(unit_cost, from, group * FAN + tile, best);
            } else {
                (level, group) = (level - 1, group * FAN + tile);
                bounds[level] = self.levels[level][group].bounds(unit_cost, from, self.has_planes);
            }
        }
    }

    #[inline(always)]
    fn scan<const N: usize>(
        &self,
        unit_cost: UnitCost,
        from: Point,
        leaf: usize,
        best: &mut [Found; N],
    ) {
        let Leaf { points: [x, y, z], weights } = &self.leaves[leaf];
        let (mut sums, mut is_any_better) = ([0.0; LEAF], false);
        for i in 0..LEAF {
            sums[i] = unit_cost.between(from, [x[i], y[i], z[i]]) + weights[i];
            is_any_better |= sums[i] < best[0].1;
        }
        if !is_any_better {
            return;
        }
        for (i, &sum) in sums.iter().enumerate() {
            if sum < best[0].1 {
                let mut place = 0;
                while place + 1 < N && best[place + 1].1 > sum {
                    (best[place], place) = (best[place + 1], place + 1);
                }
                best[place] = (leaf * LEAF + i, sum);
            }
        }
    }
}

impl Tiles {
    /// It fits a plane if it is told the cost that the plane is `for_cost`.
    fn set(
        &mut self,
        tile: usize,
        points: &[Point],
        weights: impl Iterator<Item = f64> + Clone,
        for_cost: Option<UnitCost>,
    ) {
        let [centre, half] = bounding_box(points.iter().copied());
        let steps = points.iter().map(|&at| offset(centre, at));
        let entries = steps.clone().zip(weights);
        let slope = for_cost.map_or([0.0; 3], |_| fit_slope(entries.clone()));
        (self.least_weight[tile], self.height[tile]) = entries
            .fold((f64::MAX, f64::MAX), |low, (step, weight)| {
                (least(low.0, weight), least(low.1, weight - dot(slope, step)))
            });
        let mut normal = [0.0; 3];
        if let Some(UnitCost::Geodesic { .. }) = for_cost {
            normal = geodesic::normal(centre);
            self.thickness[tile] = steps.map(|step| dot(normal, step).abs()).fold(0.0, greatest);
        }
        for i in 0..3 {
            (self.centre[i][tile], self.half[i][tile]) = (centre[i], half[i]);
            (self.slope[i][tile], self.normal[i][tile]) = (slope[i], normal[i]);
        }
    }

    /// For each tile, a number that none of its sums from `from` is below.
    #[inline(always)]
    fn bounds(&self, unit_cost: UnitCost, from: Point, has_planes: bool) -> [f64; FAN] {
        let at = |[x, y, z]: &[[f64; FAN]; 3], tile: usize| [x[tile], y[tile], z[tile]];
        let mut bounds = [0.0; FAN];
        for (tile, bound) in bounds.iter_mut().enumerate() {
            let (to, half) = (offset(from, at(&self.centre, tile)), at(&self.half, tile));
            let gap = |i: usize| greatest(to[i].abs() - half[i], 0.0);
            *bound = unit_cost.of([gap(0), gap(1), gap(2)]) + self.least_weight[tile];
        }
        if has_planes {
            for (tile, bound) in bounds.iter_mut().enumerate() {
                let (half, normal) = (at(&self.half, tile), at(&self.normal, tile));
                let extent = Extent { half, normal, thickness: self.thickness[tile] };
                let to = offset(from, at(&self.centre, tile));
                let tilted = unit_cost.least_tilted(to, extent, at(&self.slope, tile));
                *bound = greatest(tilted + self.height[tile], *bound);
            }
        }
        bounds
    }
}

/// The slope of the plane of least squares, by two steps of conjugate gradients, since the points
/// lie on a surface. For points nearly in a line, the slope along that.
fn fit_slope(entries: impl Iterator<Item = (Point, f64)> + Clone) -> Point {
    let (count, sum, weights) = entries.clone().fold((0.0, [0.0; 3], 0.0), |sums, (at, weight)| {
        (sums.0 + 1.0, plus(sums.1, 1.0, at), sums.2 + weight)
    });
    let (mean, mean_weight) = (sum.map(|sum| sum / count), weights / count);
    let (moments, mut residual) = entries.fold(([[0.0; 3]; 3], [0.0; 3]), |sums, (at, weight)| {
        let at = offset(mean, at);
        let row = |i: usize| plus(sums.0[i], at[i], at);
        ([row(0), row(1), row(2)], plus(sums.1, weight - mean_weight, at))
    });
    let trace = moments[0][0] + moments[1][1] + moments[2][2];
    let (mut slope, mut direction) = ([0.0; 3], residual);
    for _ in 0..2 {
        let (image, before) = (moments.map(|row| dot(row, direction)), dot(residual, residual));
        let curvature = dot(direction, image);
        if curvature <= 1e-3 * trace * dot(direction, direction) {
            break;
        }
        slope = plus(slope, before / curvature, direction);
        residual = plus(residual, -before / curvature, image);
        direction = plus(residual, dot(residual, residual) / before, direction);
    }
    slope
}
