//! Finding, among points with weights, the least sum of a weight and the cost of getting there.
//!
//! Points come [arranged](arrange) as a k-d tree, so a *tile* is just a range of them. A tile's
//! nearest corner and its least weight bound all of its sums. Potentials are nearly linear over a
//! tile, and cancel the cost's own slope, so for them a fitted plane gives a far better bound.

use fearless_simd::{Level, dispatch};

use super::ruler::{Point, Ruler};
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
/// compact. `sides` are the lengths of one row and one column.
pub(crate) fn arrange<T>(
    items: &mut [(Point, T)],
    sides: [f64; 2],
    control: &Control,
) -> Result<()> {
    if items.len() <= 2 {
        return Ok(());
    }
    control.check()?;
    let [_, half] = bounding_box(items.iter().map(|item| item.0));
    let axis = usize::from(half[1] * sides[1] > half[0] * sides[0]);
    let middle = items.len().next_power_of_two() / 2;
    // Coordinates are from 0 up, so their bits are in their order.
    items.select_nth_unstable_by_key(middle, |(at, _)| {
        u128::from(at[axis].to_bits()) << 64 | u128::from(at[1 - axis].to_bits())
    });
    let (first, second) = items.split_at_mut(middle);
    arrange(first, sides, control)?;
    arrange(second, sides, control)
}

/// The centre, and half of the extent.
fn bounding_box(points: impl Iterator<Item = Point>) -> [Point; 2] {
    let (low, high) = points.fold(([f64::MAX; 2], [f64::MIN; 2]), |(low, high), at| {
        ([0, 1].map(|i| least(low[i], at[i])), [0, 1].map(|i| greatest(high[i], at[i])))
    });
    [[0, 1].map(|i| (low[i] + high[i]) / 2.0), [0, 1].map(|i| (high[i] - low[i]) / 2.0)]
}

#[derive(Clone, Copy)]
struct Leaf {
    rows: [f64; LEAF],
    cols: [f64; LEAF],
    /// Infinite past the last point.
    weights: [f64; LEAF],
}

/// The tiles that make up a larger one, field by field so that they are bounded together.
#[derive(Clone, Copy, Default)]
struct Tiles {
    centre: [[f64; FAN]; 2],
    half: [[f64; FAN]; 2],
    /// Infinite past the last tile.
    least_weight: [f64; FAN],
    /// No weight is below the plane that has this height at the centre, and this slope.
    height: [f64; FAN],
    slope: [[f64; FAN]; 2],
}

/// A point's number, and its sum.
pub(crate) type Found = (usize, f64);

pub(crate) struct KdTree {
    ruler: Ruler,
    level: Level,
    leaves: Vec<Leaf>,
    /// From the smallest tiles up, until they make up one. There are none over a few leaves.
    levels: Vec<Vec<Tiles>>,
    has_planes: bool,
}

impl KdTree {
    /// Over `points` that are arranged. Planes help only if the weights are potentials.
    pub(crate) fn new(
        ruler: Ruler,
        points: &[Point],
        weight: impl Fn(usize) -> f64,
        has_planes: bool,
        control: &Control,
    ) -> Result<Self> {
        let mut leaves = Vec::with_capacity(points.len().div_ceil(LEAF));
        for (start, points) in (0..).step_by(LEAF).zip(points.chunks(LEAF)) {
            control.check()?;
            let mut leaf = Leaf { rows: [0.0; _], cols: [0.0; _], weights: [f64::INFINITY; _] };
            for (i, &[row, col]) in points.iter().enumerate() {
                (leaf.rows[i], leaf.cols[i], leaf.weights[i]) = (row, col, weight(start + i));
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
                groups[tile / FAN].set(tile % FAN, points, weights, has_planes);
            }
            levels.push(groups);
            size *= FAN;
        }
        Ok(Self { ruler, level: Level::new(), leaves, levels, has_planes })
    }

    /// The `N` points with the least sums from `from` that are below `limit`, the least last.
    pub(crate) fn nearest<const N: usize>(
        &self,
        from: Point,
        limit: f64,
    ) -> impl Iterator<Item = Found> + use<N> {
        let mut best = [(usize::MAX, limit); N];
        // The ruler is matched here, so that each kind gets a search of its own.
        dispatch!(self.level, _ => match self.ruler {
            Ruler::Steps { sides, diagonal } => self.search(Ruler::Steps { sides, diagonal }, from, &mut best),
            Ruler::Straight { sides, unit } => self.search(Ruler::Straight { sides, unit }, from, &mut best),
            Ruler::Squared { sides } => self.search(Ruler::Squared { sides }, from, &mut best),
        });
        best.into_iter().filter(|&(point, _)| point != usize::MAX)
    }

    /// Searches depth first, the likeliest tile first. `best` is in falling order.
    #[inline(always)]
    fn search<const N: usize>(&self, ruler: Ruler, from: Point, best: &mut [Found; N]) {
        let Some(top) = self.levels.len().checked_sub(1) else {
            for leaf in 0..self.leaves.len() {
                self.scan(ruler, from, leaf, best);
            }
            return;
        };
        // For each level on the way down, the bounds of the tiles that are left.
        let mut bounds = [[0.0; FAN]; DEPTH];
        let (mut level, mut group) = (top, 0);
        bounds[level] = self.levels[level][group].bounds(ruler, from, self.has_planes);
        loop {
            let (mut tile, mut lowest) = (0, f64::INFINITY);
            for (other, &bound) in bounds[level].iter().enumerate() {
                tile = std::hint::select_unpredictable(bound < lowest, other, tile);
                lowest = least(bound, lowest);
            }
            bounds[level][tile] = f64::INFINITY;
            if lowest >= best[0].1 {
                if level == top {
                    return;
                }
                (level, group) = (level + 1, group / FAN);
            } else if level == 0 {
                self.scan(ruler, from, group * FAN + tile, best);
            } else {
                (level, group) = (level - 1, group * FAN + tile);
                bounds[level] = self.levels[level][group].bounds(ruler, from, self.has_planes);
            }
        }
    }

    #[inline(always)]
    fn scan<const N: usize>(&self, ruler: Ruler, from: Point, leaf: usize, best: &mut [Found; N]) {
        let Leaf { rows, cols, weights } = &self.leaves[leaf];
        let (mut sums, mut is_any_better) = ([0.0; LEAF], false);
        for i in 0..LEAF {
            sums[i] = ruler.between(from, [rows[i], cols[i]]) + weights[i];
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
    fn set(
        &mut self,
        tile: usize,
        points: &[Point],
        weights: impl Iterator<Item = f64> + Clone,
        has_plane: bool,
    ) {
        let [centre, half] = bounding_box(points.iter().copied());
        let entries = points.iter().map(|at| [at[0] - centre[0], at[1] - centre[1]]).zip(weights);
        let slope = if has_plane { fit_slope(entries.clone()) } else { [0.0; 2] };
        (self.least_weight[tile], self.height[tile]) =
            entries.fold((f64::MAX, f64::MAX), |low, ([y, x], weight)| {
                (least(low.0, weight), least(low.1, weight - slope[0] * y - slope[1] * x))
            });
        for i in 0..2 {
            (self.centre[i][tile], self.half[i][tile], self.slope[i][tile]) =
                (centre[i], half[i], slope[i]);
        }
    }

    /// For each tile, a number that none of its sums from `from` is below.
    #[inline(always)]
    fn bounds(&self, ruler: Ruler, from: Point, has_planes: bool) -> [f64; FAN] {
        let pair = |field: &[[f64; FAN]; 2], tile: usize| [field[0][tile], field[1][tile]];
        let offset = |tile: usize| [self.centre[0][tile] - from[0], self.centre[1][tile] - from[1]];
        let mut bounds = [0.0; FAN];
        for (tile, bound) in bounds.iter_mut().enumerate() {
            let ([y, x], half) = (offset(tile), pair(&self.half, tile));
            let gap = [greatest(y.abs() - half[0], 0.0), greatest(x.abs() - half[1], 0.0)];
            *bound = ruler.cost(gap) + self.least_weight[tile];
        }
        if has_planes {
            for (tile, bound) in bounds.iter_mut().enumerate() {
                let tilted = ruler.least_tilted(
                    offset(tile),
                    pair(&self.half, tile),
                    pair(&self.slope, tile),
                );
                *bound = greatest(tilted + self.height[tile], *bound);
            }
        }
        bounds
    }
}

/// The slope of the plane of least squares. For points nearly in a line, the slope along that.
fn fit_slope(entries: impl Iterator<Item = (Point, f64)> + Clone) -> [f64; 2] {
    let [count, y, x, weight] = entries.clone().fold([0.0; 4], |sums, ([y, x], weight)| {
        [sums[0] + 1.0, sums[1] + y, sums[2] + x, sums[3] + weight]
    });
    let mean = [y / count, x / count, weight / count];
    let [yy, xy, xx, yw, xw] = entries.fold([0.0; 5], |sums, ([y, x], weight)| {
        let [y, x, w] = [y - mean[0], x - mean[1], weight - mean[2]];
        [sums[0] + y * y, sums[1] + x * y, sums[2] + x * x, sums[3] + y * w, sums[4] + x * w]
    });
    let determinant = yy * xx - xy * xy;
    if determinant > 1e-3 * yy * xx {
        [(yw * xx - xw * xy) / determinant, (xw * yy - yw * xy) / determinant]
    } else {
        [yw, xw].map(|moment| moment / greatest(yy + xx, f64::MIN_POSITIVE))
    }
}
