//! For a city with many stations: each column's nearest station above and below every
//! 64th row. A band starts from the checkpoints around it, and replays the rows in between.

use std::{marker::PhantomData, ops::Range};

use bytemuck::cast_slice;
use fearless_simd::dispatch;

use super::{
    band::Band,
    list::Station,
    method::{Method, key_bytes},
    packing::{Packing, Sweep},
    rows::{self, Rows},
};
use crate::{
    Result,
    grid::{Shape, Window},
    solver::{
        Control,
        coverage::{
            lanes::{CacheLine, Key, MAX_LANES, aligned},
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
    above: Vec<CacheLine>,
    below: Vec<CacheLine>,
    keys: PhantomData<K>,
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

        // Each checkpoint follows from the one before it, but the two directions are independent.
        let fill = |downward: bool| -> Result<_> {
            let mut memory = Vec::new();
            let checkpoints = aligned::<K>(&mut memory, boundaries(shape) * stride);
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
            Ok(memory)
        };
        let (above, below) = match shape.cells() < PARALLEL_CELLS {
            true => (fill(true), fill(false)),
            false => rayon::join(|| fill(true), || fill(false)),
        };
        Ok(Self { rows, stride, above: above?, below: below?, keys: PhantomData, beside })
    }

    /// The stations left and right of the columns that are swept for `band`.
    pub(super) fn beside(&self, band: &Window) -> [&[Station]; 2] {
        let piece = self.beside.partition_point(|piece| piece.0 < band.cols.start);
        self.beside.get(piece).map_or([&[]; 2], |(_, [left, right])| [left, right])
    }

    /// Gives `band` its stations, and the rows just above and below it their keys.
    pub(super) fn place(&self, problem: &Problem, band: &mut Band<K>) {
        let (Window { rows, cols }, stride) = (band.swept.clone(), band.stride);
        let (upper, lower) = (rows.start / SPACING, rows.end.div_ceil(SPACING));
        let [mut above, mut below] = [&self.above, &self.below]
            .map(|keys| cast_slice::<_, K>(keys).chunks_exact(self.stride));
        let above = upper.checked_sub(1).and_then(|boundary| above.nth(boundary));
        let (is_numbered, words) = (band.is_numbered(), stride / MAX_LANES);
        let [top, keys, bottom] = band.split_keys();
        let replay = Replay { rows: &self.rows, problem, cols: &cols };
        replay.look_up(upper * SPACING..rows.start, above, top);
        replay.look_down(rows.end..lower * SPACING, below.nth(lower - 1), bottom);

        if is_numbered {
            let mut bits = vec![0; words];
            dispatch!(problem.tuning.level, simd => for (row, keys) in rows.zip(keys.chunks_exact_mut(stride)) {
                keys.fill(K::FAR);
                self.rows.mark(simd, problem, (row, &cols), 0, keys, &mut bits);
            });
        } else {
            dispatch!(problem.tuning.level, _ => for (row, bits) in rows.zip(band.bits.chunks_exact_mut(words)) {
                self.rows.read(problem, row, &cols, bits);
            });
        }
    }
}

/// Finds the nearest stations in some columns, from a checkpoint and the rows since.
#[derive(Clone, Copy)]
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
        let (Self { rows, problem, cols }, packing) = (*self, self.rows.packing);
        let (level, mut bits) = (problem.tuning.level, vec![0; keys.len() / MAX_LANES]);
        keys.fill(K::FAR);
        if let Some(beyond) = beyond {
            keys[..cols.len()].copy_from_slice(&beyond[cols.clone()]);
        }
        if packing.chamfer.diagonal.is_none() {
            // Keys that go straight down their columns can be written as they will end up.
            return dispatch!(level, simd => {
                packing.push_back(simd, keys, count);
                for steps in (0..count).rev() {
                    rows.mark(simd, problem, (row_at(steps), cols), steps, keys, &mut bits);
                }
            });
        }
        // Two rows take turns, so that the last turn falls to `keys`.
        let mut memory = Vec::new();
        let (mut done, mut next) = (aligned(&mut memory, keys.len()), keys);
        match count % 2 {
            1 => done.copy_from_slice(next),
            _ => (done, next) = (next, done),
        }
        dispatch!(level, simd => {
            let sweep = Sweep::new(simd, packing);
            for row in (0..count).rev().map(row_at) {
                if problem.output.is_numbered() {
                    next.fill(K::FAR);
                    sweep.lower(next, done);
                    rows.mark(simd, problem, (row, cols), 0, next, &mut bits);
                } else {
                    rows.read(problem, row, cols, &mut bits);
                    sweep.overwrite(next, &bits, done);
                }
                std::mem::swap(&mut done, &mut next);
            }
        });
    }
}
