//! Finding, among points with weights, the least sum of a weight and the cost of getting there.
//!
//! Points come [arranged](arrange) as a k-d tree, so a *tile* is just a range of them. A tile's
//! nearest corner and its least weight bound all of its sums. Potentials are nearly linear over a
//! tile, and cancel the cost's own slope, so for them a fitted plane gives a far better bound.

use super::ruler::{Point, Ruler, greatest, least};
use crate::{Result, solver::Control};

/// The points in the smallest tiles, and the tiles in any larger one.
const LEAF: usize = 16;
const FAN: usize = 4;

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

#[derive(Clone, Copy)]
struct Tile {
    centre: Point,
    half: [f64; 2],
    least_weight: f64,
    /// No weight is below the plane that has this height at the centre, and this slope.
    height: f64,
    slope: [f64; 2],
}

pub(crate) struct KdTree<'a> {
    ruler: Ruler,
    points: &'a [Point],
    leaves: Vec<Leaf>,
    /// From the smallest tiles up, until there are at most [`FAN`].
    levels: Vec<Vec<Tile>>,
    has_planes: bool,
}

impl<'a> KdTree<'a> {
    /// Over `points` that are arranged. Planes help only if the weights are potentials.
    pub(crate) fn new(
        ruler: Ruler,
        points: &'a [Point],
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
        let mut tree = Self { ruler, points, leaves, levels: Vec::new(), has_planes };
        let mut size = LEAF;
        while tree.levels.last().is_none_or(|tiles| tiles.len() > FAN) {
            let mut tiles = Vec::with_capacity(points.len().div_ceil(size));
            for start in (0..points.len()).step_by(size) {
                control.check()?;
                tiles.push(tree.tile(start, points.len().min(start + size)));
            }
            tree.levels.push(tiles);
            size *= FAN;
        }
        Ok(tree)
    }

    fn tile(&self, start: usize, end: usize) -> Tile {
        let [centre, half] = bounding_box(self.points[start..end].iter().copied());
        let entries = (start..end).map(|i| {
            let [row, col] = self.points[i];
            ([row - centre[0], col - centre[1]], self.leaves[i / LEAF].weights[i % LEAF])
        });
        let slope = if self.has_planes { fit_slope(entries.clone()) } else { [0.0; 2] };
        let (least_weight, height) = entries.fold((f64::MAX, f64::MAX), |low, ([y, x], weight)| {
            (least(low.0, weight), least(low.1, weight - slope[0] * y - slope[1] * x))
        });
        Tile { centre, half, least_weight, height, slope }
    }

    /// The point with the least sum from `from`, and that sum, if it is below `limit`.
    pub(crate) fn nearest(&self, from: Point, limit: f64) -> Option<(usize, f64)> {
        let mut best = (usize::MAX, limit);
        let top = self.levels.len() - 1;
        // The ruler is matched here, so that each kind gets a search of its own.
        match self.ruler {
            Ruler::Steps { sides, diagonal } => {
                self.search(&|| Ruler::Steps { sides, diagonal }, from, top, 0, &mut best)
            }
            Ruler::Straight { sides, unit } => {
                self.search(&|| Ruler::Straight { sides, unit }, from, top, 0, &mut best)
            }
            Ruler::Squared { sides } => {
                self.search(&|| Ruler::Squared { sides }, from, top, 0, &mut best)
            }
        }
        (best.0 != usize::MAX).then_some(best)
    }

    /// Searches the tiles of `level` from `first` on that have one parent, the likeliest first.
    fn search(
        &self,
        ruler: &impl Fn() -> Ruler,
        from: Point,
        level: usize,
        first: usize,
        best: &mut (usize, f64),
    ) {
        let mut bounds = [f64::INFINITY; FAN];
        for (bound, tile) in bounds.iter_mut().zip(&self.levels[level][first..]) {
            let offset = [0, 1].map(|i| tile.centre[i] - from[i]);
            let gap = [0, 1].map(|i| greatest(offset[i].abs() - tile.half[i], 0.0));
            *bound = ruler().cost(gap) + tile.least_weight;
            if self.has_planes {
                let tilted = ruler().least_tilted(offset, tile.half, tile.slope);
                *bound = greatest(tilted + tile.height, *bound);
            }
        }
        loop {
            let child = (1..FAN).fold(0, |low, i| if bounds[i] < bounds[low] { i } else { low });
            if std::mem::replace(&mut bounds[child], f64::INFINITY) >= best.1 {
                return;
            }
            if level > 0 {
                self.search(ruler, from, level - 1, (first + child) * FAN, best);
                continue;
            }
            let Leaf { rows, cols, weights } = &self.leaves[first + child];
            let sums: [f64; LEAF] =
                std::array::from_fn(|i| ruler().between(from, [rows[i], cols[i]]) + weights[i]);
            if sums.iter().fold(false, |any, &sum| any | (sum < best.1)) {
                for (i, &sum) in sums.iter().enumerate() {
                    *best = if sum < best.1 { ((first + child) * LEAF + i, sum) } else { *best };
                }
            }
        }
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
