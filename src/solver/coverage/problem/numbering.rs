//! Keeps a request's numbers for its places, when the misplaced ones are left out.
//!
//! The engines see only the places that are kept, and know each by its *index* among those. The
//! answer gives its *number* in the request. Both rise together, so ties are broken alike.

use crate::grid::Position;

#[derive(Clone, Debug, Default)]
pub(crate) struct Numbering {
    /// The numbers and positions of those that are left out, rising.
    misplaced: Vec<(usize, Position)>,
    /// For each of them, how many places before it are kept.
    kept_before: Vec<usize>,
    /// The length of the request's list. The city's stations have the numbers from here on.
    listed: usize,
}

impl Numbering {
    pub(super) const BYTES_PER_MISPLACED: usize = 2 * size_of::<usize>() + size_of::<Position>();

    pub(super) fn new(listed: usize) -> Self {
        Self { listed, ..Self::default() }
    }

    /// Numbers must come in order.
    pub(super) fn leave_out(&mut self, number: usize, at: Position) {
        self.kept_before.push(number - self.misplaced.len());
        self.misplaced.push((number, at));
    }

    /// Makes room for so many places at the end of the request's list.
    pub(super) fn append(&mut self, count: usize) {
        for ((number, _), kept) in self.misplaced.iter_mut().zip(&mut self.kept_before) {
            if *number >= self.listed {
                (*number, *kept) = (*number + count, *kept + count);
            }
        }
        self.listed += count;
    }

    pub(super) fn listed(&self) -> usize {
        self.listed
    }

    pub(crate) fn misplaced(&self) -> usize {
        self.misplaced.len()
    }

    /// Drops the misplaced from a list that is empty or has an entry for each number.
    pub(super) fn retain<T>(&self, list: &mut Vec<T>) {
        let mut misplaced = self.misplaced.iter().map(|&(number, _)| number).peekable();
        let mut numbers = 0..;
        list.retain(|_| numbers.next().is_some_and(|next| misplaced.next_if_eq(&next).is_none()));
    }

    pub(crate) fn number(&self, index: usize) -> usize {
        index + self.kept_before.partition_point(|&kept| kept <= index)
    }

    /// A place's index; or if it is misplaced, its position.
    pub(crate) fn index(&self, number: usize) -> Result<usize, Position> {
        match self.misplaced.binary_search_by_key(&number, |&(number, _)| number) {
            Ok(found) => Err(self.misplaced[found].1),
            Err(before) => Ok(number - before),
        }
    }

    /// Turns indices into numbers, and leaves the negative ones.
    pub(crate) fn renumber(&self, indices: &mut [i32]) {
        if self.misplaced.is_empty() {
            return;
        }
        for run in indices.chunk_by_mut(|a, b| a == b).filter(|run| run[0] >= 0) {
            run.fill(self.number(run[0] as usize) as i32);
        }
    }
}
