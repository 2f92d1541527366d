//! The cells that no path may enter.

use std::ops::Range;

use super::survey::RUN;
use crate::{Result, grid::cell_set::CellSet, solver::Control};

/// The two kinds are kept apart, since joining two named grids' sets would cost a pass over both.
#[derive(Clone, Debug)]
pub(crate) struct Obstacles {
    pub(crate) of_city: CellSet,
    pub(crate) by_cost: CellSet,
}

impl Obstacles {
    pub(crate) fn is_empty(&self) -> bool {
        self.of_city.is_empty() && self.by_cost.is_empty()
    }

    pub(crate) fn contains(&self, cell: usize) -> bool {
        self.of_city.contains(cell) || self.by_cost.contains(cell)
    }

    pub(crate) fn bytes(&self) -> usize {
        self.of_city.bytes() + self.by_cost.bytes()
    }

    /// As [`CellSet::read`].
    #[inline(always)]
    pub(crate) fn read(&self, cells: Range<usize>, out: &mut Vec<u64>) {
        if self.of_city.is_empty() {
            return self.by_cost.read(cells, out);
        }
        self.of_city.read(cells.clone(), out);
        if !self.by_cost.is_empty() {
            let mut costly = Vec::new();
            self.by_cost.read(cells, &mut costly);
            out.iter_mut().zip(costly).for_each(|(word, costly)| *word |= costly);
        }
    }

    /// The first of `cells` that is an obstacle if `blocked`, or else the first that is open.
    pub(crate) fn first_among(
        &self,
        cells: &CellSet,
        blocked: bool,
        control: &Control,
    ) -> Result<Option<usize>> {
        let flip = if blocked { 0 } else { u64::MAX };
        let (mut end, mut among, mut obstacles) = (0, Vec::new(), Vec::new());
        while let Some(start) = cells.next(end, true) {
            control.check()?;
            end = cells.universe().min(start + RUN);
            cells.read(start..end, &mut among);
            self.read(start..end, &mut obstacles);
            let found = among.iter().zip(&obstacles).map(|(among, word)| among & (word ^ flip));
            if let Some((index, word)) = found.enumerate().find(|&(_, word)| word != 0) {
                return Ok(Some(start + 64 * index + word.trailing_zeros() as usize));
            }
        }
        Ok(None)
    }
}
