//! Sets of a city's cells, by index, that stay as small as the request that they came from.

use std::{iter, ops::Range, sync::Arc};

/// Such as the stations, the buildings or the obstacles of a city. Clones share their members.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CellSet {
    /// The number of cells in the city.
    cells: usize,
    count: usize,
    members: Arc<Members>,
    /// Whether it belongs to a named grid, and so takes no call's memory.
    is_shared: bool,
}

#[derive(Debug, PartialEq)]
enum Members {
    /// Cell `i` is bit `i % 64` of word `i / 64`.
    Bits(Vec<u64>),
    /// The cells that are in the set if `rest` is false, and those that are not if it is true.
    Listed { sorted: Vec<usize>, rest: bool },
}

impl CellSet {
    pub(crate) fn empty(cells: usize) -> Self {
        Self::listed(cells, Vec::new(), false)
    }

    /// `count` is the number of bits that are set.
    pub(crate) fn bits(cells: usize, words: Vec<u64>, count: usize) -> Self {
        if count == 0 {
            Self::empty(cells)
        } else {
            Self { cells, count, members: Arc::new(Members::Bits(words)), is_shared: false }
        }
    }

    /// The `sorted` cells; or, with `rest`, all the others.
    pub(crate) fn listed(cells: usize, sorted: Vec<usize>, rest: bool) -> Self {
        let count = if rest { cells - sorted.len() } else { sorted.len() };
        Self { cells, count, members: Arc::new(Members::Listed { sorted, rest }), is_shared: false }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The number of members with an index below `cell`.
    pub(crate) fn count_before(&self, cell: usize) -> usize {
        match &*self.members {
            Members::Bits(words) => {
                count_bits(&words[..cell / 64])
                    + count_bits(&[words[cell / 64] & !(u64::MAX << (cell % 64))])
            }
            Members::Listed { sorted, rest } => {
                let listed = sorted.partition_point(|&listed| listed < cell);
                if *rest { cell - listed } else { listed }
            }
        }
    }

    pub(crate) fn shared(self) -> Self {
        Self { is_shared: true, ..self }
    }

    /// The number of cells in the city.
    pub(crate) fn universe(&self) -> usize {
        self.cells
    }

    /// The bits of a set that is kept as bits, and otherwise none.
    pub(crate) fn words(&self) -> &[u64] {
        match &*self.members {
            Members::Bits(words) => words,
            Members::Listed { .. } => &[],
        }
    }

    /// The memory that it costs a call.
    pub(crate) fn bytes(&self) -> usize {
        if self.is_shared { 0 } else { self.size() }
    }

    /// The memory that it holds.
    pub(crate) fn size(&self) -> usize {
        match &*self.members {
            Members::Bits(words) => size_of_val(&words[..]),
            Members::Listed { sorted, .. } => size_of_val(&sorted[..]),
        }
    }

    pub(crate) fn is_bits(&self) -> bool {
        matches!(*self.members, Members::Bits(_))
    }

    /// The few cells outside a set that fills the rest of a sparse city.
    pub(crate) fn holes(&self) -> Option<&[usize]> {
        match &*self.members {
            Members::Listed { sorted, rest: true } => Some(sorted),
            _ => None,
        }
    }

    pub(crate) fn contains(&self, cell: usize) -> bool {
        match &*self.members {
            Members::Bits(words) => words[cell / 64] >> (cell % 64) & 1 == 1,
            Members::Listed { sorted, rest } => sorted.binary_search(&cell).is_ok() != *rest,
        }
    }

    /// The first cell from `start` on that is in the set if `member`, or else outside it.
    pub(crate) fn next(&self, start: usize, member: bool) -> Option<usize> {
        let found = match &*self.members {
            Members::Bits(words) => {
                let flip = if member { 0 } else { u64::MAX };
                let mut mask = u64::MAX << (start % 64);
                (start / 64..words.len()).find_map(|word| {
                    let bits = (words[word] ^ flip) & std::mem::replace(&mut mask, u64::MAX);
                    (bits != 0).then(|| word * 64 + bits.trailing_zeros() as usize)
                })
            }
            Members::Listed { sorted, rest } => {
                let later = &sorted[sorted.partition_point(|&cell| cell < start)..];
                match member == *rest {
                    true => Some(
                        start + later.iter().zip(start..).take_while(|(a, b)| **a == *b).count(),
                    ),
                    false => later.first().copied(),
                }
            }
        };
        found.filter(|&cell| cell < self.cells)
    }

    /// In order, the cells in the set if `member`, or else those outside it.
    pub(crate) fn iter(&self, member: bool) -> impl Iterator<Item = usize> {
        iter::successors(self.next(0, member), move |&cell| self.next(cell + 1, member))
    }

    /// Replaces `out` with one bit for each of `cells`, lowest first, padded with zeros.
    #[inline(always)]
    pub(crate) fn read(&self, cells: Range<usize>, out: &mut Vec<u64>) {
        let len = cells.len().div_ceil(64);
        out.clear();
        match &*self.members {
            Members::Bits(words) => {
                let (words, shift) = (&words[cells.start / 64..], cells.start % 64);
                out.extend(words[..len].iter().map(|word| word >> shift));
                if shift != 0 {
                    for (word, next) in out.iter_mut().zip(&words[1..]) {
                        *word |= next << (64 - shift);
                    }
                }
            }
            Members::Listed { sorted, rest } => {
                out.resize(len, if *rest { u64::MAX } else { 0 });
                let later = &sorted[sorted.partition_point(|&cell| cell < cells.start)..];
                for bit in later
                    .iter()
                    .take_while(|&&cell| cell < cells.end)
                    .map(|cell| cell - cells.start)
                {
                    out[bit / 64] ^= 1 << (bit % 64);
                }
            }
        }
        out[len - 1] &= u64::MAX >> (len * 64 - cells.len());
    }
}

/// The positions of the bits that are set in `word`, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize);
        word &= word.wrapping_sub(1);
        bit
    })
}

/// The same across `words`, whose first bit has the position `start`.
pub(crate) fn members(start: usize, words: &[u64]) -> impl Iterator<Item = usize> {
    let words = words.iter().enumerate().filter(|&(_, &word)| word != 0);
    words.flat_map(move |(index, &word)| set_bits(word).map(move |bit| start + 64 * index + bit))
}

#[inline(always)]
pub(crate) fn count_bits(words: &[u64]) -> usize {
    words.iter().map(|word| word.count_ones() as usize).sum()
}
