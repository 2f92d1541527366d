//! For a city with many stations: each column's nearest station above and below every
//! block of rows. A band starts from the checkpoints around it, and replays the rows in between.

use std::marker::PhantomData;

use bytemuck::cast_slice;
use fearless_simd::dispatch;

use super::{
    band::Band,
    list::Station,
    method::Method,
    packing::Packing,
    replay::{self, Replay},
    rows::{self, Rows},
};
use crate::{
    Result,
    grid::Window,
    solver::{
        Control,
        coverage::{
            banding::Banding,
            lanes::{CacheLine, Key, MAX_LANES, aligned},
            problem::Problem,
        },
    },
};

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

pub(super) fn memory(problem: &Problem, method: Method, banding: &Banding) -> usize {
    let city = problem.shape();
    let keys = boundaries(problem) * city.cols().next_multiple_of(MAX_LANES);
    // Checkpoints that spread diagonally keep the row before while they are made.
    let keys = 2
        * (keys + usize::from(keys > 0) * 2 * city.cols())
        * method.key_bytes(problem, method.most_steps(problem));
    let pieces = if method.margin < city.cols() { banding.shape().1 } else { 0 };
    let bits = usize::from(keys > 0) * 2 * replay::memory(city.cols());
    keys + bits + rows::memory(problem) + pieces * (64 + 4 * city.rows() * size_of::<Station>())
}

/// The rows in a block. A narrow city's bands are tall, and so need fewer checkpoints.
fn spacing(problem: &Problem) -> usize {
    let stride = problem.shape().cols().next_multiple_of(MAX_LANES);
    (problem.tuning.tile_bytes / (64 * stride)).next_power_of_two().clamp(64, 512)
}

fn boundaries(problem: &Problem) -> usize {
    (problem.shape().rows() - 1) / spacing(problem)
}

impl<K: Key> Checkpoints<K> {
    pub(super) fn new(
        problem: &Problem,
        method: Method,
        banding: &Banding,
        packing: Packing,
        control: &Control,
    ) -> Result<Self> {
        let (shape, spacing) = (problem.shape(), spacing(problem));
        let stride = shape.cols().next_multiple_of(MAX_LANES);
        let pieces = if method.margin < shape.cols() { banding.shape().1 } else { 0 };
        let rows = Rows::new(problem, packing, pieces > 0, control)?;
        let beside = (0..pieces).map(|piece| banding.band(piece)).map(|band| {
            control.check()?;
            Ok((band.cols.start, rows.beside(problem, &method.swept_cols(shape, &band))))
        });
        let beside = beside.collect::<Result<_>>()?;
        let replay = Replay { rows: &rows, problem, cols: &(0..shape.cols()) };

        // Each checkpoint follows from the one before it, but the two directions are independent.
        let fill = |downward: bool| -> Result<_> {
            let mut memory = Vec::new();
            let checkpoints = aligned::<K>(&mut memory, boundaries(problem) * stride);
            let mut checkpoints: Vec<_> = (1..)
                .map(|block| block * spacing)
                .zip(checkpoints.chunks_exact_mut(stride))
                .collect();
            if !downward {
                checkpoints.reverse();
            }
            let mut beyond = None;
            for (row, keys) in checkpoints {
                control.check()?;
                match downward {
                    true => replay.look_up(row - spacing..row, beyond, keys),
                    false => replay.look_down(row..row + spacing, beyond, keys),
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
        let spacing = spacing(problem);
        let (upper, lower) = (rows.start / spacing, rows.end.div_ceil(spacing));
        let [mut above, mut below] = [&self.above, &self.below]
            .map(|keys| cast_slice::<_, K>(keys).chunks_exact(self.stride));
        let above = upper.checked_sub(1).and_then(|boundary| above.nth(boundary));
        let (is_numbered, words) = (band.is_numbered(), stride / MAX_LANES);
        let [top, keys, bottom] = band.split_keys();
        let replay = Replay { rows: &self.rows, problem, cols: &cols };
        replay.look_up(upper * spacing..rows.start, above, top);
        replay.look_down(rows.end..lower * spacing, below.nth(lower - 1), bottom);

        if is_numbered {
            let mut bits = vec![0; words];
            dispatch!(problem.tuning.level, _ => for (row, keys) in rows.zip(keys.chunks_exact_mut(stride)) {
                keys.fill(K::FAR);
                self.rows.mark(problem, (row, &cols), 0, keys, &mut bits);
            });
        } else {
            dispatch!(problem.tuning.level, _ => self.rows.read(problem, &band.swept, band.bits));
        }
    }
}
