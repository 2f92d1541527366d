//! The stations of a city that keeps them as bits, row by row and with their numbers.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};

use super::{
    list::{Station, sort},
    packing::Packing,
};
use crate::{
    Result,
    grid::cell_set::{count_bits, set_bits},
    solver::{
        Control,
        coverage::{
            lanes::{Key, fill_where},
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
    /// The request's own stations, as row, column and number, sorted.
    listed: Vec<[u32; 3]>,
}

pub(super) fn memory(problem: &Problem) -> usize {
    (problem.shape().cells() / COUNTED + 2) * size_of::<usize>()
        + problem.listed_count() * size_of::<[u32; 3]>()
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
        let listed = problem.stations.iter().zip(0..);
        let mut listed: Vec<_> =
            listed.map(|(at, number)| [at.row as u32, at.col as u32, number * numbered]).collect();
        sort(&mut listed, control)?;
        Ok(Self { packing, counts, listed })
    }

    /// The number of the city's stations before `cell`.
    #[inline(always)]
    fn rank(&self, words: &[u64], cell: usize) -> usize {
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

    /// The request's own stations in some columns of a row.
    fn listed_in(&self, row: usize, cols: Range<usize>) -> &[[u32; 3]] {
        let from = |col: usize| {
            self.listed.partition_point(|&station| station < [row as u32, col as u32, 0])
        };
        &self.listed[from(cols.start)..from(cols.end)]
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

    /// Overwrites the keys of those of `cols` in which `row`, which is `steps` away, has a station.
    #[inline(always)]
    pub(super) fn mark<S: Simd, K: Key>(
        &self,
        simd: S,
        problem: &Problem,
        (row, cols): (usize, &Range<usize>),
        steps: usize,
        keys: &mut [K],
        bits: &mut Vec<u64>,
    ) {
        let (stations, first) = (&problem.city.stations, row * problem.shape().cols() + cols.start);
        stations.read(first..first + cols.len(), bits);
        if problem.output.is_numbered() {
            let mut number = (problem.stations.len() + self.rank(stations.words(), first)) as u32;
            for (keys, &word) in keys.chunks_mut(64).zip(bits.iter()) {
                for col in set_bits(word) {
                    keys[col] = self.packing.key(steps, number);
                    number += 1;
                }
            }
        } else {
            fill_where(simd, &mut keys[..cols.len()], bits, true, self.packing.key(steps, 0));
        }
        for &[_, col, number] in self.listed_in(row, cols.clone()) {
            let key = &mut keys[col as usize - cols.start];
            *key = Ord::min(*key, self.packing.key(steps, number));
        }
    }
}
