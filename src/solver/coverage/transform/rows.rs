//! The stations row by row, with their numbers, for a city that has checkpoints.

use std::ops::Range;

use fearless_simd::dispatch;

use super::{
    list::Station,
    packing::{Packing, Word},
};
use crate::{
    Result,
    grid::{
        Window,
        cell_set::{count_bits, set_bits},
    },
    solver::{
        Control,
        blocks::sort_by_key,
        coverage::{
            lanes::{Key, MAX_LANES},
            problem::Problem,
        },
    },
};

/// The stations before every so many cells are counted.
const COUNTED: usize = 512;

pub(super) struct Rows {
    pub(super) packing: Packing,
    /// Those counts, or empty if stations are neither numbered nor looked for beside a band.
    counts: Vec<usize>,
    /// The stations that are not kept as bits, as row, column and number, sorted.
    listed: Vec<[u32; 3]>,
}

pub(super) fn memory(problem: &Problem) -> usize {
    (problem.shape().cells() / COUNTED + 2) * size_of::<usize>()
        + listed_count(problem) * size_of::<[u32; 3]>()
}

fn listed_count(problem: &Problem) -> usize {
    if problem.city.stations.is_bits() { problem.listed_count() } else { problem.station_count() }
}

impl Rows {
    pub(super) fn new(
        problem: &Problem,
        packing: Packing,
        has_sides: bool,
        control: &Control,
    ) -> Result<Self> {
        let (words, mut counts) = (problem.city.stations.words(), Vec::new());
        if has_sides || problem.output.is_numbered() {
            counts.reserve_exact(words.len() * 64 / COUNTED + 2);
            counts.push(0);
            dispatch!(problem.tuning.level, _ => for words in words.chunks(COUNTED / 64) {
                counts.push(counts[counts.len() - 1] + count_bits(words));
            });
        }
        let numbered = u32::from(problem.output.is_numbered());
        let mut listed = Vec::with_capacity(listed_count(problem));
        for (number, at) in (0..listed_count(problem) as u32).zip(problem.all_stations()) {
            control.check()?;
            listed.push([at.row as u32, at.col as u32, number * numbered]);
        }
        sort_by_key(&mut listed, |&station| station, control)?;
        Ok(Self { packing, counts, listed })
    }

    /// The number of stations among the bits before `cell`.
    #[inline(always)]
    fn rank(&self, words: &[u64], cell: usize) -> usize {
        if words.is_empty() {
            return 0;
        }
        let last = words.get(cell / 64).map_or(0, |word| word & !(u64::MAX << (cell % 64)));
        let first = cell / COUNTED * (COUNTED / 64);
        self.counts[cell / COUNTED]
            + count_bits(&words[first..cell / 64])
            + last.count_ones() as usize
    }

    /// The cell of the city's station that has `rank` before it.
    fn select(&self, words: &[u64], rank: usize) -> Option<usize> {
        let group = self.counts.partition_point(|&count| count <= rank) - 1;
        let words = words.iter().enumerate().skip(group * COUNTED / 64);
        let mut cells =
            words.flat_map(|(index, &word)| set_bits(word).map(move |bit| 64 * index + bit));
        cells.nth(rank - self.counts[group])
    }

    /// The listed stations in some columns of a row.
    #[inline(always)]
    fn listed_in(&self, row: usize, cols: Range<usize>) -> &[[u32; 3]] {
        if self.listed.is_empty() {
            return &[];
        }
        &self.listed[self.listed_before(row, cols.start)..self.listed_before(row, cols.end)]
    }

    fn listed_before(&self, row: usize, col: usize) -> usize {
        self.listed.partition_point(|&station| station < [row as u32, col as u32, 0])
    }

    /// Each row's nearest stations left of `cols` and right of them, by column. No other station
    /// beyond those columns is nearest to any cell among them.
    pub(super) fn beside(&self, problem: &Problem, cols: &Range<usize>) -> [Vec<Station>; 2] {
        let (city, words) = (problem.shape(), problem.city.stations.words());
        let numbered = usize::from(problem.output.is_numbered());
        let mut sides = [Vec::new(), Vec::new()];
        for row in 0..city.rows() {
            let first = row * city.cols();
            let of_city = |rank: usize| {
                let col = self
                    .select(words, rank)?
                    .checked_sub(first)
                    .filter(|&col| col < city.cols())?;
                Some([row as u32, col as u32, ((problem.stations.len() + rank) * numbered) as u32])
            };
            let (left, right) =
                (self.listed_in(row, 0..cols.start), self.listed_in(row, cols.end..city.cols()));
            let own_left =
                left.last().map(|last| left[left.partition_point(|other| other[1] < last[1])]);
            let city_left = self.rank(words, first + cols.start).checked_sub(1).and_then(of_city);
            let city_right = of_city(self.rank(words, first + cols.end));
            let nearest = [
                own_left
                    .into_iter()
                    .chain(city_left)
                    .min_by_key(|&[_, col, number]| (!col, number)),
                right.first().copied().into_iter().chain(city_right).min(),
            ];
            for (side, nearest) in sides.iter_mut().zip(nearest) {
                side.extend(nearest.map(|[row, col, number]| Station { col, row, number }));
            }
        }
        sides.iter_mut().for_each(|side| side.sort_unstable());
        sides
    }

    /// Overwrites `bits` with the stations in `area`. Each row is padded to whole words.
    #[inline(always)]
    pub(super) fn read(&self, problem: &Problem, area: &Window, bits: &mut [Word]) {
        copy_bits(problem, area, bits);
        if self.listed.is_empty() {
            return;
        }
        let (Window { rows, cols }, words) = (area, area.cols.len().div_ceil(MAX_LANES));
        let mut add = |listed: &[[u32; 3]]| {
            for &[row, col, _] in listed {
                let (row, col) = (row as usize - rows.start, col as usize - cols.start);
                bits[row * words + col / MAX_LANES] |= 1 << (col % MAX_LANES);
            }
        };
        match cols.len() == problem.shape().cols() {
            true => {
                add(&self.listed
                    [self.listed_before(rows.start, 0)..self.listed_before(rows.end, 0)])
            }
            false => rows.clone().for_each(|row| add(self.listed_in(row, cols.clone()))),
        }
    }

    /// Overwrites the keys of those of `cols` in which `row`, which is `steps` away, has a station.
    /// Stations must be numbered. `bits` is room for the row.
    #[inline(always)]
    pub(super) fn mark<K: Key>(
        &self,
        problem: &Problem,
        (row, cols): (usize, &Range<usize>),
        steps: usize,
        keys: &mut [K],
        bits: &mut [Word],
    ) {
        let packing = self.packing;
        copy_bits(problem, &Window { rows: row..row + 1, cols: cols.clone() }, bits);
        let first = row * problem.shape().cols() + cols.start;
        let before = problem.stations.len() + self.rank(problem.city.stations.words(), first);
        let mut number = before as u32;
        // Two words at a time halve the loops, whose ends are hard to predict.
        for (keys, pair) in keys.chunks_mut(2 * MAX_LANES).zip(bits.chunks(2)) {
            for col in set_bits(join(pair[0], pair.get(1))) {
                keys[col] = packing.key(steps, number);
                number += 1;
            }
        }
        for &[_, col, number] in self.listed_in(row, cols.clone()) {
            let key = &mut keys[col as usize - cols.start];
            *key = Ord::min(*key, packing.key(steps, number));
        }
    }
}

/// Overwrites `bits` with those that the city keeps for `area`.
#[inline(always)]
fn copy_bits(problem: &Problem, area: &Window, bits: &mut [Word]) {
    let words: &[Word] = bytemuck::cast_slice(problem.city.stations.words());
    if words.is_empty() {
        return bits.fill(0);
    }
    let (city, last) = (problem.shape(), (area.cols.len() - 1) / MAX_LANES);
    let unpadded = Word::MAX >> ((last + 1) * MAX_LANES - area.cols.len());
    let mut first = city.index(area.origin());
    for bits in bits.chunks_exact_mut(last + 1) {
        let (word, shift) = (first / MAX_LANES, first % MAX_LANES);
        if last > 0 {
            let pairs = words[word..word + last].iter().zip(&words[word + 1..=word + last]);
            for (bits, (low, high)) in bits.iter_mut().zip(pairs) {
                *bits = low >> shift | high << 1 << (MAX_LANES - 1 - shift);
            }
        }
        bits[last] =
            (join(words[word + last], words.get(word + last + 1)) >> shift) as Word & unpadded;
        first += city.cols();
    }
}

#[inline(always)]
fn join(low: Word, high: Option<&Word>) -> u64 {
    u64::from(low) | u64::from(high.copied().unwrap_or(0)) << Word::BITS
}
