//! For a city whose stations stay as bits: each column's nearest station above and below every
//! 64th row. A band starts from the checkpoints around it, and replays the rows in between.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::{Packing, list::sort};
use crate::{
    Result,
    grid::Shape,
    solver::{
        Control,
        coverage::{
            Problem,
            cell_set::{count_bits, set_bits},
            lanes::{Key, MAX_LANES, fill_where},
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
}

/// Turns the city's rows of bits into keys.
struct Rows {
    packing: Packing,
    /// The number of each row's first station, or empty if stations are not numbered.
    first_numbers: Vec<u32>,
    /// The request's own stations, as row, column and number, sorted.
    listed: Vec<[u32; 3]>,
}

pub(super) fn memory(problem: &Problem, key_bytes: usize) -> usize {
    let city = problem.shape();
    let keys = boundaries(city) * city.cols().next_multiple_of(MAX_LANES);
    2 * keys * key_bytes + (city.rows() + 3 * problem.stations.len()) * size_of::<u32>()
}

fn boundaries(city: Shape) -> usize {
    (city.rows() - 1) / SPACING
}

impl<K: Key> Checkpoints<K> {
    pub(super) fn new(problem: &Problem, packing: Packing, control: &Control) -> Result<Self> {
        let shape = problem.shape();
        let stride = shape.cols().next_multiple_of(MAX_LANES);
        let rows = Rows::new(problem, packing, control)?;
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
                    true => rows.look_up(problem, row - SPACING..row, beyond, keys),
                    false => rows.look_down(problem, row..row + SPACING, beyond, keys),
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
        Ok(Self { rows, stride, above, below })
    }

    /// Overwrites `keys`: the row above `band`, its own rows, and the row below it.
    pub(super) fn place(&self, problem: &Problem, band: Range<usize>, keys: &mut [K]) {
        let (top, keys) = keys.split_at_mut(self.stride);
        let (keys, bottom) = keys.split_at_mut(band.len() * self.stride);
        let (upper, lower) = (band.start / SPACING, band.end.div_ceil(SPACING));
        let above = upper
            .checked_sub(1)
            .and_then(|boundary| self.above.chunks_exact(self.stride).nth(boundary));
        let below = self.below.chunks_exact(self.stride).nth(lower - 1);
        self.rows.look_up(problem, upper * SPACING..band.start, above, top);
        self.rows.look_down(problem, band.end..lower * SPACING, below, bottom);

        let mut bits = Vec::new();
        dispatch!(problem.tuning.level, simd => for (row, keys) in band.zip(keys.chunks_exact_mut(self.stride)) {
            keys.fill(K::FAR);
            self.rows.mark(simd, problem, row, 0, keys, &mut bits);
        });
    }
}

impl Rows {
    fn new(problem: &Problem, packing: Packing, control: &Control) -> Result<Self> {
        let shape = problem.shape();
        let numbered_rows = if problem.output.is_numbered() { shape.rows() } else { 0 };
        let mut first_numbers = Vec::with_capacity(numbered_rows);
        let (mut number, mut bits) = (problem.stations.len(), Vec::new());
        for row in 0..numbered_rows {
            control.check()?;
            first_numbers.push(number as u32);
            problem.city.stations.read(row * shape.cols()..(row + 1) * shape.cols(), &mut bits);
            number += dispatch!(problem.tuning.level, _ => count_bits(&bits));
        }
        let numbered = u32::from(problem.output.is_numbered());
        let listed = problem
            .stations
            .iter()
            .zip(0..)
            .map(|(at, number)| [at.row as u32, at.col as u32, number * numbered]);
        let mut listed: Vec<_> = listed.collect();
        sort(&mut listed, control)?;
        Ok(Self { packing, first_numbers, listed })
    }

    /// The nearest stations in `rows` or `beyond` them, as seen from the last of `rows`.
    fn look_up<K: Key>(
        &self,
        problem: &Problem,
        rows: Range<usize>,
        beyond: Option<&[K]>,
        keys: &mut [K],
    ) {
        self.replay(problem, rows.len(), &|steps| rows.end - 1 - steps, beyond, keys);
    }

    /// The same from the first of `rows`, which may run past the city's edge.
    fn look_down<K: Key>(
        &self,
        problem: &Problem,
        rows: Range<usize>,
        beyond: Option<&[K]>,
        keys: &mut [K],
    ) {
        let count = rows.end.min(problem.shape().rows()) - rows.start;
        self.replay(problem, count, &|steps| rows.start + steps, beyond, keys);
    }

    /// Marks `count` rows from the farthest to the nearest, so that the nearest station stays.
    fn replay<K: Key>(
        &self,
        problem: &Problem,
        count: usize,
        row_at: &dyn Fn(usize) -> usize,
        beyond: Option<&[K]>,
        keys: &mut [K],
    ) {
        let mut bits = Vec::new();
        // Keys that go straight down their columns can be written as they will end up.
        let (diagonal, mut previous) = (self.packing.diagonal, Vec::new());
        dispatch!(problem.tuning.level, simd => {
            keys.fill(K::FAR);
            self.packing.relax(simd, keys, beyond.unwrap_or_default(), if diagonal { 0 } else { count });
            for steps in (0..count).rev() {
                if diagonal {
                    keys.clone_into(&mut previous);
                    keys.fill(K::FAR);
                    self.packing.sweep(simd, keys, &previous);
                }
                self.mark(simd, problem, row_at(steps), if diagonal { 0 } else { steps }, keys, &mut bits);
            }
        });
    }

    /// Overwrites the keys of the columns in which `row`, which is `steps` away, has a station.
    #[inline(always)]
    fn mark<S: Simd, K: Key>(
        &self,
        simd: S,
        problem: &Problem,
        row: usize,
        steps: usize,
        keys: &mut [K],
        bits: &mut Vec<u64>,
    ) {
        let cols = problem.shape().cols();
        problem.city.stations.read(row * cols..(row + 1) * cols, bits);
        if let Some(&(mut number)) = self.first_numbers.get(row) {
            for (keys, &word) in keys.chunks_mut(64).zip(bits.iter()) {
                for col in set_bits(word) {
                    keys[col] = self.packing.key(steps, number);
                    number += 1;
                }
            }
        } else {
            fill_where(simd, &mut keys[..cols], bits, true, self.packing.key(steps, 0));
        }
        let later =
            &self.listed[self.listed.partition_point(|station| (station[0] as usize) < row)..];
        for &[_, col, number] in later.iter().take_while(|station| station[0] as usize == row) {
            keys[col as usize] = Ord::min(keys[col as usize], self.packing.key(steps, number));
        }
    }
}
