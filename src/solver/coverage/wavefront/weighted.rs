//! Shortest paths where steps differ in length, a block of the city at a time.
//!
//! Dijkstra's order jumps all over a large city, and waits on memory at every cell. Here only the
//! blocks are taken in that order: the block with the nearest waiting cell is copied into the
//! cache, and searched some way ahead. A cell may then be improved later from another block, and is
//! searched from again. Sums of doubles never fall as their terms grow, so every order ends at the
//! same distances as Dijkstra's, to the last digit. This is the two-scale idea of Chacon and
//! Vladimirsky's heap-cell method (2012).

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{
    Search,
    block::{self, Block, SIDE},
};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::coverage::cell_set::set_bits,
};

pub(super) fn memory(city: Shape) -> usize {
    let across = city.cols().div_ceil(SIDE);
    // A block's nearest distance, and a few places in the heap.
    let blocks = city.rows().div_ceil(SIDE) * across * 128;
    city.rows() * across * size_of::<u64>() + blocks + block::memory(city)
}

pub(super) fn search(search: &mut Search) -> Result<Vec<f64>> {
    let shape = search.problem.shape();
    let mut waiting = Waiting::new(shape);
    let mut distances = search.start(|cell| waiting.add(shape.position(cell), 0.0))?;
    let mut block = Block::new(shape);
    let mut cells = Vec::new();
    while let Some((nearest, corner)) = waiting.take_nearest_block(&mut cells) {
        if search.is_window_settled(&distances, nearest) {
            break;
        }
        block.load(corner, search, &distances);
        let reached = block.search(search, &cells, nearest);
        block.store(search, &mut distances, |at, distance| waiting.add(at, distance));
        search.advance(reached)?;
    }
    Ok(distances)
}

/// The cells whose distance has fallen since they were last searched from.
struct Waiting {
    /// The blocks across the city.
    across: usize,
    /// One word for each row of each block, row by row through the city.
    words: Vec<u64>,
    /// Each block's nearest waiting cell, or infinity.
    nearest: Vec<f64>,
    /// Blocks by the bits of `nearest`. An entry that differs from it is out of date.
    heap: BinaryHeap<Reverse<(u64, usize)>>,
}

impl Waiting {
    fn new(city: Shape) -> Self {
        let across = city.cols().div_ceil(SIDE);
        Self {
            across,
            words: vec![0; city.rows() * across],
            nearest: vec![f64::INFINITY; city.rows().div_ceil(SIDE) * across],
            heap: BinaryHeap::new(),
        }
    }

    #[inline]
    fn add(&mut self, at: Position, distance: f64) {
        self.words[at.row * self.across + at.col / SIDE] |= 1 << (at.col % SIDE);
        let block = at.row / SIDE * self.across + at.col / SIDE;
        if distance < self.nearest[block] {
            self.nearest[block] = distance;
            self.heap.push(Reverse((distance.to_bits(), block)));
        }
    }

    /// Moves one block's waiting cells to `cells`, and gives the nearest's distance and the block's
    /// top left corner.
    fn take_nearest_block(&mut self, cells: &mut Vec<Position>) -> Option<(f64, Position)> {
        let is_current =
            |&Reverse((bits, block)): &Reverse<(u64, usize)>| self.nearest[block].to_bits() == bits;
        if self.heap.len() > 2 * self.nearest.len() {
            self.heap.retain(is_current);
        }
        let Reverse((bits, block)) = std::iter::from_fn(|| self.heap.pop()).find(is_current)?;
        self.nearest[block] = f64::INFINITY;
        let corner = Position::new(block / self.across * SIDE, block % self.across * SIDE);
        let words = self.words[corner.row * self.across + block % self.across..].iter_mut();
        cells.clear();
        for (row, word) in (corner.row..corner.row + SIDE).zip(words.step_by(self.across)) {
            cells.extend(
                set_bits(std::mem::take(word)).map(|col| Position::new(row, corner.col + col)),
            );
        }
        Some((f64::from_bits(bits), corner))
    }
}
