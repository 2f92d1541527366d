//! The cells that no path may enter.

use std::{ops::Range, sync::Arc};

use super::{
    changes::{Edit, Overlay, clipped},
    survey::RUN,
};
use crate::{
    Result,
    grid::cell_set::{CellSet, count_bits},
    solver::Control,
};

/// Their causes are kept apart, since joining two named grids' sets would cost a pass over both.
#[derive(Clone, Debug)]
pub(crate) struct Obstacles {
    cells: usize,
    /// None is empty. Each has the end of a sentence that says why its cells are obstacles.
    sets: Vec<(CellSet, &'static str)>,
    /// These open and close cells, whatever the sets say.
    pub(super) changes: Overlay,
    /// Runs of cells, in order, that nothing opens.
    off_earth: Arc<[Range<usize>]>,
}

impl Obstacles {
    pub(super) fn new(given: CellSet, off_earth: Arc<[Range<usize>]>) -> Self {
        let (cells, changes) = (given.universe(), Overlay::default());
        let mut obstacles = Self { cells, sets: Vec::new(), changes, off_earth };
        obstacles.add(given, "");
        obstacles
    }

    pub(super) fn add(&mut self, set: CellSet, cause: &'static str) {
        self.sets.extend((!set.is_empty()).then_some((set, cause)));
    }

    /// If this is false, a change may still have left no obstacle.
    pub(crate) fn is_empty(&self) -> bool {
        self.sets.is_empty() && self.changes.runs().is_empty() && self.off_earth.is_empty()
    }

    pub(crate) fn contains(&self, cell: usize) -> bool {
        self.cause(cell).is_some()
    }

    /// What follows "stands on an obstacle" in a sentence about `cell`, unless it is open.
    pub(super) fn cause(&self, cell: usize) -> Option<&'static str> {
        if clipped(&self.off_earth, |run| run, cell..cell + 1).next().is_some() {
            return Some(", since it is off the Earth");
        }
        match self.changes.within(cell..cell + 1).next() {
            Some((_, Edit::Set(class))) => {
                class.cost.is_infinite().then_some(", since a change closes it")
            }
            _ => self.sets.iter().find(|(set, _)| set.contains(cell)).map(|&(_, cause)| cause),
        }
    }

    /// With one set it reads only the cells that are changed or off the Earth.
    pub(crate) fn count(&self) -> usize {
        let mut words = Vec::new();
        let mut count_in = |cells: Range<usize>, read: &dyn Fn(Range<usize>, &mut Vec<u64>)| {
            let mut count = 0;
            for start in cells.clone().step_by(16 * RUN) {
                read(start..cells.end.min(start + 16 * RUN), &mut words);
                count += count_bits(&words);
            }
            count
        };
        let all = |cells, words: &mut Vec<u64>| self.read(cells, words);
        let (changed, off_earth) = (self.changes.runs(), &self.off_earth);
        let first = match &self.sets[..] {
            [] if changed.is_empty() => return off_earth.iter().map(Range::len).sum(),
            _ if !changed.is_empty() && !off_earth.is_empty() => {
                return count_in(0..self.cells, &all);
            }
            [] => &CellSet::empty(self.cells),
            [(set, _)] => set,
            _ => return count_in(0..self.cells, &all),
        };
        changed.iter().map(|run| &run.0).chain(&off_earth[..]).fold(first.count(), |count, run| {
            let of_first = count_in(run.clone(), &|cells, words| first.read(cells, words));
            count + count_in(run.clone(), &all) - of_first
        })
    }

    /// The memory that they cost a call.
    pub(crate) fn bytes(&self) -> usize {
        self.sets.iter().map(|(set, _)| set.bytes()).sum::<usize>()
            + size_of_val(self.changes.runs())
    }

    /// As [`CellSet::read`].
    #[inline(always)]
    pub(crate) fn read(&self, cells: Range<usize>, out: &mut Vec<u64>) {
        match self.sets.first() {
            Some((set, _)) => set.read(cells.clone(), out),
            None => {
                out.clear();
                out.resize(cells.len().div_ceil(64), 0);
            }
        }
        if self.sets.len() > 1 || !self.changes.runs().is_empty() || !self.off_earth.is_empty() {
            self.read_others(cells, out);
        }
    }

    fn read_others(&self, cells: Range<usize>, out: &mut [u64]) {
        let mut more = Vec::new();
        for (set, _) in self.sets.iter().skip(1) {
            set.read(cells.clone(), &mut more);
            out.iter_mut().zip(&more).for_each(|(word, more)| *word |= more);
        }
        for (bits, edit) in self.changes.within(cells.clone()) {
            if let Edit::Set(class) = edit {
                fill_bits(out, bits, class.cost.is_infinite());
            }
        }
        clipped(&self.off_earth, |run| run, cells).for_each(|(bits, _)| fill_bits(out, bits, true));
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

fn fill_bits(words: &mut [u64], bits: Range<usize>, is_set: bool) {
    for (index, word) in
        words.iter_mut().enumerate().take(bits.end.div_ceil(64)).skip(bits.start / 64)
    {
        let (low, high) = (bits.start.saturating_sub(64 * index), (bits.end - 64 * index).min(64));
        let mask = u64::MAX << low & u64::MAX >> (64 - high);
        *word = if is_set { *word | mask } else { *word & !mask };
    }
}
