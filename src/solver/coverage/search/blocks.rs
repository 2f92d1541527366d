//! The blocks that a search has entered, and reading their labels by row, by cell and by route.

use std::ops::Range;

use super::{
    block::{Block, CROSSING, Offer},
    tiling::Tiling,
};
use crate::{
    Result,
    grid::{Position, Window},
    solver::{
        Control,
        blocks::{BLOCK, zeroed},
        coverage::lanes::Distance,
        ground::{Crossings, Spot},
    },
};

/// How many times over a block's places may be searched from ahead of their turn.
const MAX_SWEEPS: usize = 3;

pub(crate) struct Blocks<D> {
    pub(super) tiling: Tiling,
    crossings: Crossings,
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
    /// The distances that its places start with, or none if those are the mark.
    pub(super) ceilings: Vec<D>,
    /// The offers that it has yet to take.
    pub(super) inbox: Vec<Offer<D>>,
    /// At most the least distance that waits here, or the mark if none does.
    pub(super) nearest: D,
    /// How many times its places have been searched from.
    pub(super) work: usize,
    /// Whether a label has waited here since this was last cleared.
    pub(super) is_touched: bool,
}

impl<D: Distance> Slot<D> {
    pub(super) fn new(block: usize) -> Self {
        let cells = Block::new(Vec::new(), 0);
        Self {
            block,
            cells,
            ceilings: Vec::new(),
            inbox: Vec::new(),
            nearest: D::MARK,
            work: 0,
            is_touched: false,
        }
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

    /// Forgets every label and offer.
    fn reset(&mut self) {
        match self.ceilings.is_empty() {
            true => self.cells.distances.fill(D::MARK),
            false => self.cells.distances.copy_from_slice(&self.ceilings),
        }
        self.cells.marks.fill(0);
        self.inbox.clear();
        (self.nearest, self.work, self.is_touched) = (D::MARK, 0, false);
    }

    /// Counts places that have been searched from. Among barriers, searching ahead is blind to the way
    /// round them, so one sweep there counts as all that are allowed.
    #[inline(always)]
    pub(super) fn add_work(&mut self, searched: usize, has_barriers: impl FnOnce(&[u8]) -> bool) {
        let ends_first_sweep = (self.work..self.work + searched).contains(&self.cells.places());
        self.work += searched;
        if ends_first_sweep && has_barriers(&self.cells.moves) {
            self.work *= MAX_SWEEPS;
        }
    }

    /// Whether searching ahead has been undone here so often that it is to stop.
    #[inline]
    pub(super) fn needs_exact_order(&self) -> bool {
        self.work > MAX_SWEEPS * self.cells.places()
    }

    #[inline]
    pub(super) fn is_made(&self) -> bool {
        self.cells.places() > 0
    }
}

impl<D: Distance> Blocks<D> {
    pub(super) fn new(tiling: Tiling, crossings: Crossings) -> Result<Self> {
        Ok(Self {
            tiling,
            crossings,
            index: zeroed(tiling.blocks())?,
            slots: Vec::new(),
            bounds: None,
        })
    }

    /// The index of a block's slot, which is new if it had none.
    #[inline]
    pub(super) fn enter(&mut self, block: usize) -> usize {
        if self.index[block] == 0 {
            self.slots.push(Slot::new(block));
            self.index[block] = self.slots.len() as u32;
            let Window { rows, cols } = self.tiling.area(block);
            let bounds =
                self.bounds.get_or_insert(Window { rows: rows.clone(), cols: cols.clone() });
            for (span, more) in [(&mut bounds.rows, rows), (&mut bounds.cols, cols)] {
                *span = span.start.min(more.start)..span.end.max(more.end);
            }
        }
        self.index[block] as usize - 1
    }

    /// Forgets every label, and every block too if there are more than `most_kept`.
    pub(super) fn reset(&mut self, most_kept: usize) {
        if self.slots.len() > most_kept {
            self.slots.drain(..).for_each(|slot| self.index[slot.block] = 0);
        }
        self.slots.iter_mut().filter(|slot| slot.is_touched).for_each(Slot::reset);
    }

    fn find(&self, spot: [usize; 2]) -> Option<(&Block<D>, usize)> {
        let (block, place) = self.tiling.locate_spot(spot);
        let slot = &self.slots[(self.index[block] as usize).checked_sub(1)?];
        slot.is_made().then_some((&slot.cells, place))
    }

    /// A cell's distance in `layer`, and its station if there are labels.
    pub(super) fn label(&self, at: Position, layer: usize) -> (D, i32) {
        self.find([2 * at.row, 2 * at.col]).map_or((D::MARK, 0), |(block, place)| {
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
            match self.find([2 * row, 2 * col]) {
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

    /// The rows and columns at which the route to a reached cell starts, turns and ends. It is held
    /// as a byte a step.
    pub(super) fn route(
        &self,
        at: Position,
        control: &Control,
    ) -> Result<impl Iterator<Item = [f64; 2]> + Send + use<D>> {
        let (steps, cols) = (self.tiling.lattice.steps(), 2 * self.tiling.city.cols() as isize);
        let crossings = self.crossings.clone();
        // Across the Earth's edge, a step goes on over the columns that are beyond it.
        let moved = move |[row, col]: Spot, step: u8, sign: isize| -> Spot {
            let at = Position::new(row as usize / 2, col.rem_euclid(cols) as usize / 2);
            let [down, right] = match crossings.beyond(at).filter(|_| step == CROSSING) {
                Some(far) => {
                    let inside = 2 * (far.col as isize - at.col as isize);
                    [0, inside - cols * inside.signum()]
                }
                None => steps[usize::from(step)].map(|halves| sign * halves),
            };
            [row + down, col + right]
        };
        let (mut spot, mut backward) = ([2 * at.row, 2 * at.col], Vec::new());
        while let Some(step) = self.find(spot).and_then(|(block, place)| block.last_step(place)) {
            if backward.len().is_multiple_of(BLOCK) {
                control.check()?;
            }
            backward.push(step as u8);
            let [row, col] = moved(spot.map(|at| at as isize), step as u8, -1);
            spot = [row as usize, col.rem_euclid(cols) as usize];
        }
        // On the way out, the columns go on past the seam.
        let turns = std::iter::successors(Some(spot.map(|at| at as isize)), move |&from: &Spot| {
            let (&step, mut spot) = (backward.last()?, from);
            while backward.pop_if(|next| *next == step).is_some() {
                spot = moved(spot, step, 1);
            }
            Some(spot)
        });
        Ok(turns.map(|spot| spot.map(|halves| halves as f64 / 2.0)))
    }
}
