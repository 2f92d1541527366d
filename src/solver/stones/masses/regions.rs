//! The *regions*: the sets of open cells that paths join.

use crate::{
    Result,
    solver::{
        Control,
        blocks::{blocks, tabulate},
        ground::Ground,
        stones::sites::read_open,
    },
};

/// The region of an obstacle.
const NONE: u32 = u32::MAX;

pub(crate) struct Regions {
    /// By cell; empty on open ground, which is one region.
    labels: Vec<u32>,
    /// For each region, its least price of adding, and of removing.
    pub(crate) least_prices: Vec<[f64; 2]>,
}

impl Regions {
    /// They have no prices yet. No step cuts a corner, so straight ones join the same cells as any.
    pub(crate) fn find(ground: &Ground, control: &Control) -> Result<Self> {
        if ground.obstacles.is_empty() {
            return Ok(Self::one());
        }
        let (cols, cells) = (ground.shape.cols(), ground.shape.cells());
        let mut is_unseen = vec![false; cells];
        for block in blocks(cells) {
            control.check()?;
            read_open(ground, block.start, &mut is_unseen[block]);
        }
        let (mut labels, mut count) = (tabulate(cells, control, |_| NONE)?, 0);
        let across = if ground.wraps() { cols - 1 } else { 0 };
        let mut stack = Vec::with_capacity(cells);
        for first in 0..cells {
            control.check()?;
            if !std::mem::take(&mut is_unseen[first]) {
                continue;
            }
            stack.push(first as u32);
            while let Some(cell) = stack.pop() {
                control.check()?;
                let (cell, at) = (cell as usize, ground.shape.position(cell as usize));
                labels[cell] = count;
                let left = if at.col > 0 { cell - 1 } else { cell + across };
                let right = if at.col + 1 < cols { cell + 1 } else { cell - across };
                let beyond = ground.crossings.beyond(at);
                let beyond = beyond.map_or(cell, |at| ground.shape.index(at));
                for next in [cell.wrapping_sub(cols), cell + cols, left, right, beyond] {
                    if is_unseen.get_mut(next).is_some_and(std::mem::take) {
                        stack.push(next as u32);
                    }
                }
            }
            count += 1;
        }
        Ok(Self { labels, least_prices: vec![[f64::INFINITY; 2]; count as usize] })
    }

    pub(crate) fn one() -> Self {
        Self { labels: Vec::new(), least_prices: vec![[f64::INFINITY; 2]] }
    }

    pub(crate) fn count(&self) -> usize {
        self.least_prices.len()
    }

    #[inline(always)]
    pub(crate) fn is_open(&self, cell: usize) -> bool {
        self.labels.get(cell) != Some(&NONE)
    }

    /// For an obstacle, a number past every region.
    #[inline(always)]
    pub(crate) fn of(&self, cell: usize) -> usize {
        self.labels.get(cell).map_or(0, |&label| label as usize)
    }
}
