//! One block's labels, and the rule by which a cell takes a new one.
//!
//! A *label* is a distance and the station that it is from. With `LABELS` of 0 a cell keeps only a
//! distance, with 1 a label, and with 2 its best two labels from different stations, in two layers.

use crate::{grid::cell_set::set_bits, solver::coverage::lanes::Distance};

/// In an offer and in a cell's marks: the direction of the last step, [`CROSSING`] or [`SEED`].
const DIRECTION: u8 = 0b1_1111;
/// The step across the Earth's edge.
pub(super) const CROSSING: u8 = 16;
pub(super) const SEED: u8 = 17;
/// In an offer: the last step added to the distance, so it cannot close a cycle.
pub(super) const RISES: u8 = 1 << 5;
/// In an offer: it comes from a second label.
pub(super) const BACKUP: u8 = 1 << 6;
/// In a cell's marks: the label in each layer is new, and its neighbours have not been tried.
pub(super) const WAITING: [u8; 2] = [1 << 6, 1 << 7];

/// A label that a place might take.
#[derive(Clone, Copy)]
pub(super) struct Offer<D> {
    pub(super) distance: D,
    pub(super) number: i32,
    pub(super) place: u16,
    pub(super) via: u8,
}

/// The rim holds the best that this block has offered to its neighbours, and not what they have.
pub(super) struct Block<D> {
    /// Layer by layer.
    pub(super) distances: Vec<D>,
    pub(super) numbers: Vec<i32>,
    pub(super) moves: Vec<u8>,
    pub(super) marks: Vec<u8>,
}

pub(super) fn bytes_per_place(distance_bytes: usize, labels: usize) -> usize {
    labels.max(1) * distance_bytes + labels * size_of::<i32>() + 2
}

impl<D: Distance> Block<D> {
    pub(super) fn new(moves: Vec<u8>, labels: usize) -> Self {
        let places = moves.len();
        Self {
            distances: vec![D::MARK; labels.max(1) * places],
            numbers: vec![0; labels * places],
            marks: vec![0; places],
            moves,
        }
    }

    #[inline(always)]
    pub(super) fn places(&self) -> usize {
        self.moves.len()
    }

    #[inline(always)]
    pub(super) fn offer<const LABELS: usize>(&mut self, offer: Offer<D>) -> u8 {
        self.view::<LABELS>().offer::<LABELS>(offer.place.into(), offer)
    }

    /// The step by which a labelled cell's first label came, unless it is the cell's own station's.
    pub(super) fn last_step(&self, place: usize) -> Option<usize> {
        Some(usize::from(self.marks[place] & DIRECTION)).filter(|&step| step < SEED.into())
    }

    #[inline(always)]
    pub(super) fn view<const LABELS: usize>(&mut self) -> View<'_, D> {
        let (Self { distances, numbers, moves, marks }, layers) = (self, LABELS.max(1));
        let places = moves.len();
        View {
            distances: &mut distances[..layers * places],
            numbers: &mut numbers[..LABELS * places],
            marks: &mut marks[..places],
            moves,
        }
    }

    /// The place and layer of each label that waits.
    #[inline(always)]
    pub(super) fn waiting(&self) -> impl Iterator<Item = (usize, usize)> {
        const ANY: u64 = u64::from_le_bytes([WAITING[0] | WAITING[1]; 8]);
        let words =
            self.marks.as_chunks::<8>().0.iter().map(|&marks| u64::from_le_bytes(marks) & ANY);
        words
            .enumerate()
            .filter(|&(_, word)| word != 0)
            .flat_map(|(index, word)| set_bits(word).map(move |bit| (8 * index + bit / 8, bit % 2)))
    }

    /// The least distance that waits, or the mark.
    #[inline(always)]
    pub(super) fn nearest_waiting(&self) -> D {
        let distances =
            self.waiting().map(|(place, layer)| self.distances[layer * self.places() + place]);
        distances.fold(D::MARK, |least, distance| if distance < least { distance } else { least })
    }
}

/// A block's lists as slices, which can stay in registers and share their checks of bounds.
pub(super) struct View<'a, D> {
    pub(super) distances: &'a mut [D],
    pub(super) numbers: &'a mut [i32],
    pub(super) moves: &'a [u8],
    pub(super) marks: &'a mut [u8],
}

impl<D: Distance> View<'_, D> {
    /// Gives the [`WAITING`] bits of the layers that have to be searched from anew.
    ///
    /// Two distances can round to one a step later, so a cell's distance may stay when that of the
    /// cell before it falls. It then follows that cell's number, so that the last steps always lead
    /// back to its station. Any other tie goes to the lower number.
    #[inline(always)]
    pub(super) fn offer<const LABELS: usize>(&mut self, place: usize, offer: Offer<D>) -> u8 {
        let (Offer { distance, number, via, .. }, places) = (offer, self.moves.len());
        let first = self.distances[place];
        if LABELS == 0 {
            if distance >= first {
                return 0;
            }
            (self.distances[place], self.marks[place]) = (distance, WAITING[0]);
            return WAITING[0];
        }
        let (held, marks) = (self.numbers[place], self.marks[place]);
        let wins_tie = || {
            let follows = via & DIRECTION == marks & DIRECTION && via & DIRECTION != SEED;
            via & BACKUP == 0 && number != held && (follows || number < held && via & RISES != 0)
        };
        if distance < first || distance == first && wins_tie() {
            let (mut anew, mut still) = (WAITING[0], marks & WAITING[1]);
            if LABELS == 2 && number != held && first != D::MARK {
                (self.distances[places + place], self.numbers[places + place]) = (first, held);
                (anew, still) = (anew | (marks & WAITING[0]) << 1, 0);
            }
            (self.distances[place], self.numbers[place]) = (distance, number);
            self.marks[place] = anew | still | via & DIRECTION;
            return anew;
        }
        let second = places + place;
        if LABELS == 2
            && number != held
            && (distance, number) < (self.distances[second], self.numbers[second])
        {
            (self.distances[second], self.numbers[second]) = (distance, number);
            self.marks[place] |= WAITING[1];
            return WAITING[1];
        }
        0
    }
}
