//! The game on at most two rows or two columns.
//!
//! Call the row (or column) where the robots start the near line, and the other the far line. A
//! path is the place where it crosses from one to the other. If the first robot crosses at `k`,
//! the second takes either `ahead(k)`, the near line after `k`, or `behind(k)`, the far line
//! before `k`. The first never rises with `k` and the second never falls, so the best `k` is
//! where they meet.
//!
//! Checking reads each cell once and keeps a sum for each block. Solving walks those sums, and
//! reads again only the few blocks that decide the answer.

use std::ops::Range;

use rayon::prelude::*;

use super::request::{FIELD, Solution};
use crate::{
    Result,
    grid::Grid,
    solver::{Control, blocks, counts},
};

/// The places in a block.
const BLOCK: usize = blocks::BLOCK / 2;

/// From this many blocks, other threads are worth waking.
const PARALLEL_BLOCKS: usize = 64;

/// The near line's points and the far line's, at one place or over a block.
type Pair = [i64; 2];

pub(super) struct Narrow {
    lines: Lines,
    blocks: Vec<Pair>,
}

impl Narrow {
    pub(super) fn check(points: Grid, control: &Control) -> Result<Self> {
        let lines = Lines::new(points);
        let sum = |block| control.check().and_then(|()| lines.sum(block));
        let count = lines.length.div_ceil(BLOCK);
        let in_parallel = (count >= PARALLEL_BLOCKS)
            .then(|| (0..count).into_par_iter().map(sum).collect::<Result<Vec<_>>>());
        // Threads may meet any of several faults. A pass in order always names the same one.
        let sums = match in_parallel {
            Some(Ok(sums)) => sums,
            _ => (0..count).map(sum).collect::<Result<_>>()?,
        };
        counts::check_total(FIELD, sums.iter().flatten().sum())?;
        let blocks = sums.iter().map(|pair| pair.map(|sum| sum as i64)).collect();
        Ok(Self { lines, blocks })
    }

    pub(super) fn memory(&self) -> u64 {
        ((self.blocks.len() + 2 * self.lines.length.min(BLOCK)) * size_of::<Pair>()) as u64
    }

    pub(super) fn solve(self, control: &Control) -> Result<Solution> {
        let (second_robot_points, first, second) = if self.lines.is_single() {
            (0, self.lines.length, self.lines.length)
        } else {
            self.play()?
        };
        Ok(Solution {
            second_robot_points,
            first_robot: self.lines.path(first, control)?,
            second_robot: self.lines.path(second, control)?,
        })
    }

    /// The second robot's points, and where each robot crosses.
    fn play(&self) -> Result<(i64, usize, usize)> {
        // At the top of both loops these are `ahead(place - 1)` and `behind(place)`. They stop at
        // the first place where `ahead` is no more than `behind`; the last place is one such.
        let (mut ahead, mut behind) = (self.blocks.iter().map(|[near, _]| near).sum::<i64>(), 0);
        let mut block = 0;
        for [near, far] in &self.blocks {
            if ahead - near <= behind + far {
                break;
            }
            (ahead, behind, block) = (ahead - near, behind + far, block + 1);
        }
        let mut place = block * BLOCK;
        for [near, far] in self.lines.read(block)? {
            if ahead - near <= behind {
                break;
            }
            (ahead, behind, place) = (ahead - near, behind + far, place + 1);
        }
        if place == 0 || behind < ahead {
            return Ok((behind, place, 0));
        }
        // Crossing one place sooner is as good or better, and so is crossing before any empty
        // cells there. The second robot then stays in the near line to its last points.
        Ok((ahead, self.last_points_before(place)?, self.last_points_before(self.lines.length)?))
    }

    /// The last place before `end` with points in the near line, or else 0.
    fn last_points_before(&self, end: usize) -> Result<usize> {
        for block in (0..end.div_ceil(BLOCK)).rev().filter(|&block| self.blocks[block][0] > 0) {
            let pairs = self.lines.read(block)?;
            let mut before = pairs.iter().take(end - block * BLOCK);
            if let Some(offset) = before.rposition(|&[near, _]| near > 0) {
                return Ok(block * BLOCK + offset);
            }
        }
        Ok(0)
    }
}

/// The grid, seen as one or two lines.
struct Lines {
    points: Grid,
    /// Whether the lines are rows.
    are_rows: bool,
    length: usize,
}

impl Lines {
    fn new(points: Grid) -> Self {
        let shape = points.shape();
        let are_rows = shape.rows() <= 2;
        Self { points, are_rows, length: if are_rows { shape.cols() } else { shape.rows() } }
    }

    fn is_single(&self) -> bool {
        self.points.shape().cells() == self.length
    }

    fn places(&self, block: usize) -> Range<usize> {
        block * BLOCK..self.length.min((block + 1) * BLOCK)
    }

    fn sum(&self, block: usize) -> Result<[i128; 2]> {
        let Range { start, end } = self.places(block);
        let run =
            |skip| counts::sum(&self.points, FIELD, skip + start..skip + end).map(|[sum]| sum);
        if self.is_single() {
            Ok([run(0)?, 0])
        } else if self.are_rows {
            Ok([run(0)?, run(self.length)?])
        } else {
            counts::sum(&self.points, FIELD, 2 * start..2 * end)
        }
    }

    /// One block of two lines.
    fn read(&self, block: usize) -> Result<Vec<Pair>> {
        let places = self.places(block);
        let mut pairs = vec![[0; 2]; places.len()];
        if self.are_rows {
            let mut run = vec![0; places.len()];
            for line in 0..2 {
                self.points.read_counts(FIELD, line * self.length + places.start, &mut run)?;
                pairs.iter_mut().zip(&run).for_each(|(pair, &points)| pair[line] = points);
            }
        } else {
            self.points.read_counts(FIELD, 2 * places.start, pairs.as_flattened_mut())?;
        }
        Ok(pairs)
    }

    /// The path that crosses at `place`.
    fn path(&self, place: usize, control: &Control) -> Result<Vec<u32>> {
        let steps_down = self.points.shape().rows() - 1;
        if self.are_rows {
            return Ok(vec![place as u32; steps_down]);
        }
        let mut down_at = vec![0; steps_down];
        for run in down_at[place.min(steps_down)..].chunks_mut(BLOCK) {
            control.check()?;
            run.fill(1);
        }
        Ok(down_at)
    }
}
