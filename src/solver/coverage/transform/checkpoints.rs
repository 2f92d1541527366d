//! For a city whose stations stay as bits: each column's nearest station above and below every
//! 64th row. A band starts from the checkpoints around it, and replays the rows in between.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{
    list::Station,
    method::{Method, key_bytes},
    packing::Packing,
    rows::{self, Rows},
};
use crate::{
    Result,
    grid::{Shape, Window},
    solver::{
        Control,
        coverage::{
            lanes::{Key, MAX_LANES},
            layout::Layout,
            problem::Problem,
        },
    },
};

/// The rows in a block.
const SPACING: usize = 64;
/// A smaller city is done sooner than another thread would start.
const PARALLEL_CELLS: usize = 1 << 20;

pub(super) struct Checkpoints<K> {
    rows: Rows,
    stride: usize,
    /// One row of keys for each boundary between two blocks: `above` as seen from the last row of
    /// the upper block, and `below` as seen from the first row of the lower one.
    above: Vec<K>,
    below: Vec<K>,
    /// Where rows are swept in pieces: each piece's first column, and the stations beside it.
    beside: Vec<(usize, [Vec<Station>; 2])>,
}

pub(super) fn memory(problem: &Problem, method: Method, layout: &Layout) -> usize {
    let city = problem.shape();
    let keys = boundaries(city) * city.cols().next_multiple_of(MAX_LANES);
    // Checkpoints that spread diagonally keep the row before while they are made.
    let keys = 2
        * (keys + usize::from(keys > 0) * 2 * city.cols())
        * key_bytes(problem, method.most_steps(problem));
    let pieces = if method.margin < city.cols() { layout.shape().1 } else { 0 };
    keys + rows::memory(problem) + pieces * (64 + 4 * city.rows() * size_of::<Station>())
}

fn boundaries(city: Shape) -> usize {
    (city.rows() - 1) / SPACING
}

impl<K: Key> Checkpoints<K> {
    pub(super) fn new(
        problem: &Problem,
        method: Method,
        layout: &Layout,
        packing: Packing,
        control: &Control,
    ) -> Result<Self> {
        let shape = problem.shape();
        let stride = shape.cols().next_multiple_of(MAX_LANES);
        let pieces = if method.margin < shape.cols() { layout.shape().1 } else { 0 };
        let rows = Rows::new(problem, packing, pieces > 0, control)?;
        let beside = (0..pieces).map(|piece| layout.band(piece)).map(|band| {
            control.check()?;
            Ok((band.cols.start, rows.beside(problem, &method.swept_cols(shape, &band))))
        });
        let beside = beside.collect::<Result<_>>()?;
        let replay = Replay { rows: &rows, problem, cols: &(0..shape.cols()) };
        let [mut above, mut below] =
            [(); 2].map(|()| vec![K::zeroed(); boundaries(shape) * stride]);

        // Each checkpoint follows from the one before it, but the two directions are independent.
        let fill = |checkpoints: &mut [K], downward: bool| {
            let mut checkpoints: Vec<_> = (1..)
                .map(|block| block * SPACING)
                .zip(checkpoints.chunks_exact_mut(stride))
                .collect();
            if !downward {
                checkpoints.reverse();
            }
            let mut beyond = None;
            for (row, keys) in checkpoints {
                control.check()?;
                match downward {
                    true => replay.look_up(row - SPACING..row, beyond, keys),
                    false => replay.look_down(row..row + SPACING, beyond, keys),
                }
                beyond = Some(&*keys);
            }
            Ok(())
        };
        let (down, up): (Result<()>, _) = match shape.cells() < PARALLEL_CELLS {
            true => (fill(&mut above, true), fill(&mut below, false)),
            false => rayon::join(|| fill(&mut above, true), || fill(&mut below, false)),
        };
        down.and(up)?;
        Ok(Self { rows, stride, above, below, beside })
    }

    /// The stations left and right of the columns that are swept for `band`.
    pub(super) fn beside(&self, band: &Window) -> [&[Station]; 2] {
        let piece = self.beside.partition_point(|piece| piece.0 < band.cols.start);
        self.beside.get(piece).map_or([&[]; 2], |(_, [left, right])| [left, right])
    }

    /// Overwrites `keys`: the row above `swept`, its own rows, and the row below it.
    pub(super) fn place(&self, problem: &Problem, swept: &Window, keys: &mut [K]) {
        let Window { rows: band, cols } = swept;
        let stride = cols.len().next_multiple_of(MAX_LANES);
        let (top, keys) = keys.split_at_mut(stride);
        let (keys, bottom) = keys.split_at_mut(band.len() * stride);
        let (upper, lower) = (band.start / SPACING, band.end.div_ceil(SPACING));
        let above = upper
            .checked_sub(1)
            .and_then(|boundary| self.above.chunks_exact(self.stride).nth(boundary));
        let below = self.below.chunks_exact(self.stride).nth(lower - 1);
        let replay = Replay { rows: &self.rows, problem, cols };
        replay.look_up(upper * SPACING..band.start, above, top);
        replay.look_down(band.end..lower * SPACING, below, bottom);

        let mut bits = Vec::new();
        dispatch!(problem.tuning.level, simd => for (row, keys) in band.clone().zip(keys.chunks_exact_mut(stride)) {
            keys.fill(K::FAR);
            self.rows.mark(simd, problem, (row, cols), 0, keys, &mut bits);
        });
    }
}

/// Finds the nearest stations in some columns, from a checkpoint and the rows since.
struct Replay<'a> {
    rows: &'a Rows,
    problem: &'a Problem,
    cols: &'a Range<usize>,
}

impl Replay<'_> {
    /// The nearest stations in `rows` or `beyond` them, as seen from the last of `rows`.
    fn look_up<K: Key>(&self, rows: Range<usize>, beyond: Option<&[K]>, keys: &mut [K]) {
        self.run(rows.len(), &|steps| rows.end - 1 - steps, beyond, keys);
    }

    /// The same from the first of `rows`, which may run past the city's edge.
    fn look_down<K: Key>(&self, rows: Range<usize>, beyond: Option<&[K]>, keys: &mut [K]) {
        let count = rows.end.min(self.problem.shape().rows()) - rows.start;
        self.run(count, &|steps| rows.start + steps, beyond, keys);
    }

    /// Marks `count` rows from the farthest to the nearest, so that the nearest station stays.
    fn run<K: Key>(
        &self,
        count: usize,
        row_at: &dyn Fn(usize) -> usize,
        beyond: Option<&[K]>,
        keys: &mut [K],
    ) {
        let (Self { rows, problem, cols }, packing) = (self, self.rows.packing);
        let (mut bits, mut previous) = (Vec::new(), Vec::new());
        dispatch!(problem.tuning.level, simd => {
            keys.fill(K::FAR);
            if let Some(beyond) = beyond {
                keys[..cols.len()].copy_from_slice(&beyond[(*cols).clone()]);
                // Keys that go straight down their columns can be written as they will end up.
                packing.push_back(simd, keys, if packing.diagonal { 0 } else { count });
            }
            for steps in (0..count).rev() {
                if packing.diagonal {
                    keys.clone_into(&mut previous);
                    keys.fill(K::FAR);
                    packing.sweep(simd, keys, &previous);
                }
                rows.mark(simd, problem, (row_at(steps), cols), if packing.diagonal { 0 } else { steps }, keys, &mut bits);
            }
        });
    }
}
