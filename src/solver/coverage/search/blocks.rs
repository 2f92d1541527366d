//! The blocks that a search has entered, and reading their labels by row, by cell and by route.

use std::ops::Range;

use super::{
    block::{Block, Offer},
    tiling::{STEPS, Tiling},
};
use crate::{
    Result,
    grid::{Position, Window},
    solver::{
        Control,
        blocks::{BLOCK, zeroed},
        coverage::lanes::Distance,
    },
};

pub(crate) struct Blocks<D> {
    pub(super) tiling: Tiling,
    /// For each block of the city, 1 more than its index in `slots`, or 0. Its pages take memory
    /// only once they are written.
    index: Vec<u32>,
    pub(super) slots: Vec<Slot<D>>,
    /// A rectangle around all of their cells, unless there are none.
    pub(super) bounds: Option<Window>,
}

pub(super) struct Slot<D> {
    pub(super) block: usize,
    /// Empty until the block is made.
    pub(super) cells: Block<D>,
    /// The offers that it has yet to take.
    pub(super) inbox: Vec<Offer<D>>,
    /// At most the least distance that waits here, or the mark if none does.
    pub(super) nearest: D,
    /// Whether a label has waited here since this was last cleared.
    pub(super) is_touched: bool,
}

impl<D: Distance> Slot<D> {
    pub(super) fn new(block: usize) -> Self {
        let cells = Block::new(Vec::new(), 0);
        Self { block, cells, inbox: Vec::new(), nearest: D::MARK, is_touched: false }
    }

    /// Empties the inbox into the cells, and gives the least distance that they took, or the mark.
    pub(super) fn take_offers<const LABELS: usize>(&mut self) -> D {
        let offers = std::mem::take(&mut self.inbox).into_iter();
        let taken = offers.filter(|&offer| self.cells.offer::<LABELS>(offer) != 0);
        taken.fold(
            D::MARK,
            |least, offer| if offer.distance < least { offer.distance } else { least },
        )
    }

    #[inline]
    pub(super) fn is_made(&self) -> bool {
        self.cells.places() > 0
    }
}

impl<D: Distance> Blocks<D> {
    pub(super) fn new(tiling: Tiling) -> Result<Self> {
        Ok(Self { tiling, index: zeroed(tiling.blocks())?, slots: Vec::new(), bounds: None })
    }

    /// The index of a block's slot, which is new if it had none.
    #[inline]
    pub(super) fn enter(&mut self, block: usize) -> usize {
        if self.index[block] == 0 {
            self.slots.push(Slot::new(block));
            self.index[block] = self.slots.len() as u32;
            let Window { rows, cols } = self.tiling.area(block, 0);
            let bounds =
                self.bounds.get_or_insert(Window { rows: rows.clone(), cols: cols.clone() });
            for (span, more) in [(&mut bounds.rows, rows), (&mut bounds.cols, cols)] {
                *span = span.start.min(more.start)..span.end.max(more.end);
            }
        }
        self.index[block] as usize - 1
    }

    pub(super) fn clear(&mut self) {
        self.slots.drain(..).for_each(|slot| self.index[slot.block] = 0);
    }

    fn find(&self, at: Position) -> Option<(&Block<D>, usize)> {
        let (block, place) = self.tiling.locate(at);
        let slot = &self.slots[(self.index[block] as usize).checked_sub(1)?];
        slot.is_made().then_some((&slot.cells, place))
    }

    /// A cell's distance in `layer`, and its station if there are labels.
    pub(super) fn label(&self, at: Position, layer: usize) -> (D, i32) {
        self.find(at).map_or((D::MARK, 0), |(block, place)| {
            let place = layer * block.places() + place;
            (block.distances[place], block.numbers.get(place).copied().unwrap_or(0))
        })
    }

    /// Copies `cols` of a row in `layer`. `numbers` may be empty.
    pub(super) fn read(
        &self,
        (row, cols): (usize, Range<usize>),
        layer: usize,
        distances: &mut [D],
        numbers: &mut [i32],
    ) {
        let mut col = cols.start;
        while col < cols.end {
            let end = cols.end.min((col + 1).next_multiple_of(self.tiling.width));
            let part = col - cols.start..end - cols.start;
            match self.find(Position::new(row, col)) {
                Some((block, place)) => {
                    let first = layer * block.places() + place;
                    let places = first..first + part.len();
                    if let Some(numbers) = numbers.get_mut(part.clone()) {
                        numbers.copy_from_slice(&block.numbers[places.clone()]);
                    }
                    distances[part].copy_from_slice(&block.distances[places]);
                }
                None => distances[part].fill(D::MARK),
            }
            col = end;
        }
    }

    /// Where the route to a reached cell starts, turns and ends. It is held as a byte a step.
    pub(super) fn route(
        &self,
        mut at: Position,
        control: &Control,
    ) -> Result<impl Iterator<Item = Position> + Send + use<D>> {
        let moved = |at: Position, step: u8, sign: isize| {
            let (down, right) = STEPS[usize::from(step)];
            Position::new(
                at.row.wrapping_add_signed(sign * down),
                at.col.wrapping_add_signed(sign * right),
            )
        };
        let mut backward = Vec::new();
        while let Some(step) = self.find(at).and_then(|(block, place)| block.last_step(place)) {
            if backward.len().is_multiple_of(BLOCK) {
                control.check()?;
            }
            backward.push(step as u8);
            at = moved(at, step as u8, -1);
        }
        Ok(std::iter::successors(Some(at), move |&from| {
            let (&step, mut at) = (backward.last()?, from);
            while backward.pop_if(|next| *next == step).is_some() {
                at = moved(at, step, 1);
            }
            Some(at)
        }))
    }
}
