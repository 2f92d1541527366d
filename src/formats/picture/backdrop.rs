//! The colour of each bin of a map: that of its value, under whatever covers its cells.

use anyhow::Result;

use super::{
    canvas::{Colour, PAPER, mix},
    frame::Frame,
    key::{Key, Symbol},
    memory,
};
use crate::grid::Position;

pub(super) const OBSTACLE: Colour = [62, 68, 80];
pub(super) const UNREACHED: Colour = [184, 188, 196];
pub(super) const STATION: Colour = [20, 80, 200];
/// Faint, but unlike the palest distance, so that a river of no data does not pass for a road.
const NO_DATA: Colour = [222, 235, 247];

/// What hides a cell's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cover {
    Nothing,
    Obstacle,
    /// An obstacle that is one for want of data.
    NoData,
    /// It is outside the study area, and is left blank.
    Outside,
    /// One of too many stations to have a marker each.
    Station,
}

/// Marks the covered cells of a run along a row, from a cell on.
pub(crate) type CoverOf<'a> = &'a dyn Fn(Position, &mut [Cover]);

/// How many cells have each [`Cover`].
type Counts = [usize; 5];

pub(super) struct Backdrop {
    pub(super) colours: Vec<Colour>,
    counts: Counts,
    /// Whether any open cell is seen to have no value.
    pub(super) has_unreached: bool,
}

impl Backdrop {
    /// Gives each bin its `colour`, if it has a value.
    pub(super) fn paint(
        frame: Frame,
        cover: Option<CoverOf>,
        colour: impl Fn(usize) -> Option<Colour>,
    ) -> Result<Self> {
        let colours = memory::zeroed(frame.bin_count())?;
        let mut backdrop = Self { colours, counts: [0; 5], has_unreached: false };
        for down in 0..frame.bins[1] {
            for (across, counts) in count_row(frame, down, cover).into_iter().enumerate() {
                let bin = down * frame.bins[0] + across;
                backdrop.paint_bin(bin, colour(bin), counts);
            }
        }
        Ok(backdrop)
    }

    fn paint_bin(&mut self, bin: usize, colour: Option<Colour>, counts: Counts) {
        let [open, obstacles, gaps, outside, stations] = counts.map(|count| count as f64);
        self.has_unreached |= colour.is_none() && open > 0.0;
        let (mut colour, mut cells) = (colour.unwrap_or(UNREACHED), open + stations);
        for (layer, count) in [(OBSTACLE, obstacles), (NO_DATA, gaps), (PAPER, outside)] {
            cells += count;
            if count > 0.0 {
                colour = mix(colour, layer, count / cells);
            }
        }
        self.colours[bin] =
            if stations > 0.0 { mix(colour, STATION, (stations / cells).sqrt()) } else { colour };
        self.counts.iter_mut().zip(counts).for_each(|(all, count)| *all += count);
    }

    /// Explains the kinds of obstacle that there are.
    pub(super) fn add_to(&self, key: &mut Key) {
        for (cover, colour, text) in
            [(Cover::Obstacle, OBSTACLE, "obstacle"), (Cover::NoData, NO_DATA, "no data")]
        {
            if self.counts[cover as usize] > 0 {
                key.add(Symbol::Patch(colour), text);
            }
        }
    }
}

/// The counts of each bin in the row that is `down` bins from the top.
fn count_row(frame: Frame, down: usize, cover: Option<CoverOf>) -> Vec<Counts> {
    const RUN: usize = 4096;
    let Some(cover) = cover else { return vec![[1, 0, 0, 0, 0]; frame.bins[0]] };
    let (mut counts, cols) = (vec![[0; 5]; frame.bins[0]], frame.cells[0]);
    for row in frame.first_cell(1, down)..frame.first_cell(1, down + 1) {
        let (mut across, mut end) = (0, frame.first_cell(0, 1));
        for start in (0..cols).step_by(RUN) {
            let run = &mut [Cover::Nothing; RUN][..RUN.min(cols - start)];
            cover(Position::new(row, start), run);
            for (col, &cover) in (start..).zip(&*run) {
                if col == end {
                    across += 1;
                    end = frame.first_cell(0, across + 1);
                }
                counts[across][cover as usize] += 1;
            }
        }
    }
    counts
}
