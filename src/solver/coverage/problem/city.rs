//! Sorts a city's cells into stations, buildings and obstacles, in one pass.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use rayon::prelude::*;

use crate::{
    Error, Result,
    grid::{
        Cell, CellType, Cells, Convert, Grid, Shape,
        cell_set::{CellSet, count_bits, members},
    },
    solver::Control,
};

const STATION: u8 = 1;
const BUILDING: u8 = 2;
const OBSTACLE: u8 = 3;
/// Stands for any value outside the legend.
const OTHER: u8 = 4;

/// The words of each set that one task fills.
const TASK_WORDS: usize = 1 << 13;
/// The words that are converted to bytes at a time, within the fastest cache.
const RUN_WORDS: usize = 8 * PAGE_WORDS;
/// A processor fetches ahead only within a page, so the pages of a run are read side by side.
const PAGE_WORDS: usize = 4096 / 64;
/// A task lists its stations if they are at most this many times its share of a whole list.
const UNEVENNESS: usize = 4;

#[derive(Clone, Debug)]
pub(crate) struct City {
    pub(crate) stations: CellSet,
    pub(crate) buildings: CellSet,
}

impl City {
    /// The city and its obstacles. A grid of numbers with at most `most_listed` stations usually
    /// gets them as a list.
    pub(super) fn read(
        grid: &Grid,
        most_listed: usize,
        level: Level,
        control: &Control,
    ) -> Result<(Self, CellSet)> {
        let [stations, buildings, obstacles] = classes(grid, most_listed, level, control)?;
        Ok((Self { stations, buildings }, obstacles))
    }
}

/// The stations, the buildings and the obstacles.
pub(super) fn classes(
    grid: &Grid,
    most_listed: usize,
    level: Level,
    control: &Control,
) -> Result<[CellSet; 3]> {
    if let Some(classes) = grid.facts().and_then(|facts| facts.classes.clone()) {
        return Ok(classes);
    }
    let empty = || CellSet::empty(grid.shape().cells());
    match grid.cells() {
        Cells::Sparse { listed, fill } => read_sparse(grid, listed, *fill),
        Cells::Packed { cell_type: CellType::Bit, data } => {
            Ok([read_bits(grid.shape(), data, level, control)?, empty(), empty()])
        }
        _ => read_dense(grid, most_listed, level, control),
    }
}

/// To a value of the legend, or [`OTHER`].
#[derive(Clone, Copy)]
struct Legend;

impl Convert<u8> for Legend {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> u8 {
        let is = |class: u8| u8::from(cell == T::from_real(class.into()));
        OTHER - 4 * is(0) - 3 * is(STATION) - 2 * is(BUILDING) - is(OBSTACLE)
    }
}

fn outside_legend(grid: &Grid, index: usize) -> Error {
    let legend = "a cell is 0 (empty land), 1 (station), 2 (building) or 3 (obstacle)";
    grid.bad_cell("city", index, legend)
}

fn read_sparse(grid: &Grid, listed: &[(usize, f64)], fill: f64) -> Result<[CellSet; 3]> {
    let cells = grid.shape().cells();
    let set_of = |class: u8| {
        let rest = Legend.convert(fill) == class;
        let differing = listed.iter().filter(|cell| (Legend.convert(cell.1) == class) != rest);
        CellSet::listed(cells, differing.map(|cell| cell.0).collect(), rest)
    };
    match set_of(OTHER).next(0, true) {
        Some(index) => Err(outside_legend(grid, index)),
        None => Ok([STATION, BUILDING, OBSTACLE].map(set_of)),
    }
}

fn read_dense(
    grid: &Grid,
    most_listed: usize,
    level: Level,
    control: &Control,
) -> Result<[CellSet; 3]> {
    let cells = grid.shape().cells();
    let mut stations = vec![0_u64; cells.div_ceil(64)];
    // A task with few stations lists them and leaves its words unwritten, since fresh pages of
    // bits cost a large city as much as reading it.
    let few = most_listed
        .div_ceil(stations.len().div_ceil(TASK_WORDS))
        .saturating_mul(UNEVENNESS)
        .min(TASK_WORDS);
    let tasks = stations.par_chunks_mut(TASK_WORDS).enumerate();
    let parts = tasks.map_init(Vec::new, |found, (task, words)| {
        control.check()?;
        found.resize(words.len(), 0);
        let start = task * TASK_WORDS * 64;
        let mut part = dispatch!(level, simd => classify(simd, grid, start, found))?;
        match part.stations <= few {
            true => part.listed = members(start, found).collect(),
            false => words.copy_from_slice(found),
        }
        Ok(part)
    });
    // Taking the results in order names the first bad cell, whichever thread met one first.
    let mut parts = parts.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?;
    let [buildings, obstacles] = [0, 1].map(|other| {
        let mut words = Vec::new();
        for (task, part) in
            parts.iter_mut().enumerate().filter(|(_, part)| !part.others[other].is_empty())
        {
            words.resize(stations.len(), 0);
            let part = std::mem::take(&mut part.others[other]);
            words[task * TASK_WORDS..][..part.len()].copy_from_slice(&part);
        }
        let count = dispatch!(level, _ => count_bits(&words));
        CellSet::bits(cells, words, count)
    });
    let count = parts.iter().map(|part| part.stations).sum();
    let listed: Vec<_> = parts.into_iter().flat_map(|part| part.listed).collect();
    if listed.len() == count && count <= most_listed {
        return Ok([CellSet::listed(cells, listed, false), buildings, obstacles]);
    }
    listed.into_iter().for_each(|cell| stations[cell / 64] |= 1 << (cell % 64));
    Ok([CellSet::bits(cells, stations, count), buildings, obstacles])
}

/// What one task found.
#[derive(Default)]
struct Part {
    stations: usize,
    /// Their cells, if they are few.
    listed: Vec<usize>,
    /// The bits of its buildings and of its obstacles, which many cities lack; empty until needed.
    others: [Vec<u64>; 2],
}

/// Sorts the cells from `start` on, and sets their bits in `stations`.
#[inline(always)]
fn classify<S: Simd>(simd: S, grid: &Grid, start: usize, stations: &mut [u64]) -> Result<Part> {
    let end = grid.shape().cells().min(start + stations.len() * 64);
    let (mut part, mut converted) = (Part::default(), Vec::new());
    for first in (start..end).step_by(RUN_WORDS * 64) {
        let len = (end - first).min(RUN_WORDS * 64);
        let classes = match grid.cells() {
            Cells::Packed { cell_type: CellType::Uint8, data } if len.is_multiple_of(64) => {
                &data[first..first + len]
            }
            _ => {
                converted.resize(len.next_multiple_of(64), 0);
                converted[len..].fill(0);
                grid.convert(first, &mut converted[..len], Legend);
                &converted[..]
            }
        };
        let first_word = (first - start) / 64;
        let highest = mark(simd, classes, STATION, &mut stations[first_word..]);
        if highest > OBSTACLE {
            let offset = classes.iter().take_while(|&&class| class <= OBSTACLE).count();
            return Err(outside_legend(grid, first + offset));
        }
        for (class, words) in (BUILDING..=highest).zip(&mut part.others) {
            words.resize(stations.len(), 0);
            mark(simd, classes, class, &mut words[first_word..]);
        }
    }
    Ok(Part { stations: count_bits(stations), ..part })
}

/// Writes a bit for each of `classes` that is `class`, and gives the highest of them all.
#[inline(always)]
fn mark<S: Simd>(simd: S, classes: &[u8], class: u8, words: &mut [u64]) -> u8 {
    let mut highest = u8x64::splat(simd, 0);
    let (classes, _) = classes.as_chunks::<64>();
    let words = &mut words[..classes.len()];
    for offset in 0..PAGE_WORDS.min(words.len()) {
        for word in (offset..words.len()).step_by(PAGE_WORDS) {
            let classes = u8x64::from_slice(simd, &classes[word]);
            highest = highest.max(classes);
            words[word] = classes.simd_eq(class).to_bitmask();
        }
    }
    highest.reduce_max()
}

/// The contract's bits come highest first and in padded rows; a set's come lowest first.
fn read_bits(shape: Shape, data: &[u8], level: Level, control: &Control) -> Result<CellSet> {
    let mut words = vec![0_u64; shape.cells().div_ceil(64)];
    let count = words.par_chunks_mut(TASK_WORDS).enumerate().map(|(task, words)| {
        control.check()?;
        Ok(dispatch!(level, _ => {
            gather_bits(shape, data, task * TASK_WORDS * 64, words);
            count_bits(words)
        }))
    });
    let count = count.sum::<Result<usize>>()?;
    Ok(CellSet::bits(shape.cells(), words, count))
}

#[inline(always)]
fn gather_bits(shape: Shape, data: &[u8], start: usize, mut words: &mut [u64]) {
    let (cols, row_bytes) = (shape.cols(), CellType::Bit.row_bytes(shape.cols()));
    let mut at = shape.position(start);
    while !words.is_empty() {
        // Words that end before their row's last byte are read side by side, and the others in pieces.
        let inside = ((cols - at.col).saturating_sub(8) / 64).min(words.len() - 1);
        let (whole, [word, rest @ ..]) = words.split_at_mut(inside) else { break };
        let (bytes, shift) = (&data[at.row * row_bytes + at.col / 8..], at.col % 8);
        let eights = bytes.as_chunks().0.iter().zip(bytes[1..].as_chunks().0);
        for (word, (&eight, &later)) in whole.iter_mut().zip(eights) {
            let first =
                u64::from_be_bytes(eight) << shift | u64::from_be_bytes(later) >> (8 - shift);
            *word = first.reverse_bits();
        }
        (at.col, words) = (at.col + 64 * inside, rest);

        let mut filled = 0;
        while filled < 64 && at.row < shape.rows() {
            let bytes = &data[at.row * row_bytes + at.col / 8..];
            let eight = bytes.first_chunk().copied().unwrap_or_else(|| {
                std::array::from_fn(|byte| bytes.get(byte).copied().unwrap_or(0))
            });
            let taken = (64 - filled).min(64 - at.col % 8).min(cols - at.col);
            let bits = u64::from_be_bytes(eight).reverse_bits() >> (at.col % 8);
            *word |= (bits & u64::MAX >> (64 - taken)) << filled;
            filled += taken;
            at.col += taken;
            if at.col == cols {
                (at.row, at.col) = (at.row + 1, 0);
            }
        }
    }
}
