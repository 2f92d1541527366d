//! The rows that one thread takes, and one step of the method on them.

use std::ops::Range;

use fearless_simd::{f32x16, mask32x16, prelude::*};

use super::{
    bpx,
    lanes::{self, LANES, Lanes},
    plane::{self, Plane},
};
use crate::{
    Result,
    grid::Shape,
    solver::{
        Control,
        blocks::tabulate,
        stones::lattice::{
            cells::Lattice,
            network::{DOWN, Network, RIGHT},
            supplies::{Room, Supplies},
        },
    },
};

/// The rows beyond each end of a band that it steps too. Given their potentials, its own rows and
/// their means then come out the same however the grid is cut.
const OVERLAP: usize = 2;

/// Consecutive cells of a row. Those past its end have no surplus and no edges.
#[derive(Clone, Copy, Default)]
pub(super) struct Run {
    pub(super) potentials: Lanes,
    pub(super) surplus: Lanes,
    /// The flows on the edges to the right and downward; negative if they run the other way.
    pub(super) flows: [Lanes; 2],
}

/// The rooms of a [`Run`]'s cells, and what they hold.
#[derive(Clone, Copy, Default)]
struct Rooms {
    room: Lanes,
    kept: Lanes,
}

#[derive(Clone, Copy)]
pub(super) struct Step {
    /// It goes this many times as far as the plain method's, which converges below 2.
    pub(super) relaxation: f32,
    /// What a room takes in for each unit of its cell's potential.
    pub(super) intake: f32,
}

pub(super) struct Band {
    grid: Shape,
    /// Its own rows, of which the first is even, and those with the overlap.
    own: Range<usize>,
    rows: Range<usize>,
    /// The runs in a row.
    width: usize,
    /// Row by row, and then a row that no edge leads to.
    runs: Vec<Run>,
    /// A bit for each cell that has an edge to its right, and for each that has one downward.
    edges: Vec<[u16; 2]>,
    /// Empty if the supplies has none.
    rooms: Vec<Rooms>,
    /// The flows foreseen into the next row, and the imbalance of the last four rows.
    scratch: Vec<Lanes>,
}

impl Band {
    /// With no flow, in units of one stone. Each room holds its `share`.
    pub(super) fn new(
        lattice: &Lattice,
        supplies: &Supplies,
        (own, share): (Range<usize>, f64),
        control: &Control,
    ) -> Result<Self> {
        let grid = lattice.shape();
        let rows = own.start.saturating_sub(OVERLAP)..grid.rows().min(own.end + OVERLAP);
        let width = grid.cols().div_ceil(LANES);
        let len = rows.len() * width;
        let mut runs = tabulate(len + width, control, |_| Run::default())?;
        let bounded = if matches!(supplies.room, Room::None) { 0 } else { len };
        let mut rooms = tabulate(bounded, control, |_| Rooms::default())?;
        let mut edges = vec![[0; 2]; len];
        for (first, row) in (0..).step_by(width).zip(rows.clone()) {
            for col in 0..grid.cols() {
                control.check()?;
                let (node, run, lane) = (lattice.node(row, col), first + col / LANES, col % LANES);
                let is_joined = f32::from(!lattice.is_isolated(node));
                runs[run].surplus.0[lane] = supplies.surplus[node] as f32 * is_joined;
                edges[run][0] |= u16::from(lattice.has_edge(node, RIGHT)) << lane;
                edges[run][1] |=
                    u16::from(lattice.has_edge(node, DOWN) & (row + 1 < rows.end)) << lane;
                if let Some(Rooms { room, kept }) = rooms.get_mut(run) {
                    room.0[lane] = supplies.room.at(node) as f32 * is_joined;
                    kept.0[lane] = room.0[lane] * share as f32;
                }
            }
        }
        let scratch = vec![Lanes::default(); 5 * lanes::width(grid.cols())];
        Ok(Self { grid, own, rows, width, runs, edges, rooms, scratch })
    }

    fn span(&self, rows: &Range<usize>) -> Range<usize> {
        (rows.start - self.rows.start) * self.width..(rows.end - self.rows.start) * self.width
    }

    pub(super) fn own_rows(&self) -> impl Iterator<Item = &[Run]> {
        self.runs[self.span(&self.own)].chunks_exact(self.width)
    }

    /// For each of its own runs, what the cells have beyond what they keep, and their potentials.
    pub(super) fn own_loads(&self) -> impl Iterator<Item = [[f32; LANES]; 2]> {
        self.span(&self.own).map(|at| {
            let (run, kept) =
                (&self.runs[at], self.rooms.get(at).copied().unwrap_or_default().kept);
            [std::array::from_fn(|lane| run.surplus.0[lane] - kept.0[lane]), run.potentials.0]
        })
    }

    /// Multiplies every count of stones by one factor, and every potential by another.
    pub(super) fn scale(&mut self, stones: f32, potentials: f32) {
        for run in &mut self.runs {
            run.potentials.scale(potentials);
            run.surplus.scale(stones);
            run.flows.iter_mut().for_each(|flows| flows.scale(stones));
        }
        for Rooms { room, kept } in &mut self.rooms {
            room.scale(stones);
            kept.scale(stones);
        }
    }

    /// Takes the potentials of those of its overlapping rows that are the `other` band's own.
    pub(super) fn copy_overlap(&mut self, other: &Self) {
        let rows = self.rows.start.max(other.own.start)..self.rows.end.min(other.own.end);
        let (ours, theirs) = (self.span(&rows), other.span(&rows));
        for (ours, theirs) in self.runs[ours].iter_mut().zip(&other.runs[theirs]) {
            ours.potentials = theirs.potentials;
        }
    }

    /// Adds the last step's `rises`, takes a step, and writes the `means` over its own rows.
    #[inline(always)]
    pub(super) fn step<S: Simd>(
        &mut self,
        simd: S,
        step: Step,
        (rises, means): (&Plane, &mut [Lanes]),
        control: &Control,
    ) -> Result<()> {
        let (grid, width, wide) = (self.grid, self.width, lanes::width(self.grid.cols()));
        let (from_above, held) = self.scratch.split_at_mut(wide);
        from_above.fill(Lanes::default());
        let mut means =
            (self.own.start / 2..).zip(means.chunks_exact_mut(rises.width())).peekable();
        raise(simd, rises, self.rows.start, &mut self.runs[..width]);
        for (first, row) in (0..).step_by(width).zip(self.rows.clone()) {
            control.check()?;
            let (runs, below) = self.runs[first..][..2 * width].split_at_mut(width);
            if row + 1 < self.rows.end {
                raise(simd, rises, row + 1, below);
            }
            let (edges, out) = (&self.edges[first..], &mut held[row % 4 * wide..][..wide]);
            match self.rooms.get_mut(first..first + width) {
                Some(rooms) => {
                    step.take::<_, true>(simd, (runs, below), (edges, rooms), from_above, out)
                }
                None => {
                    step.take::<_, false>(simd, (runs, below), (edges, &mut []), from_above, out)
                }
            }
            plane::close(out, grid.cols());
            let is_due = |(above, _): &(usize, _)| (2 * above + 2).min(grid.rows() - 1) == row;
            while let Some((above, out)) = means.next_if(is_due) {
                plane::restrict(simd, (above, grid), |row| &held[row % 4 * wide..], out);
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn raise<S: Simd>(simd: S, rises: &Plane, row: usize, runs: &mut [Run]) {
    rises.prolong(
        simd,
        row,
        #[inline(always)]
        |index, rise| {
            let potentials = &mut runs[index].potentials;
            potentials.store(potentials.load(simd) + rise);
        },
    );
}

impl Step {
    /// The row above has taken this step and the row `below` has not. `from_above` holds the
    /// flows foreseen into this row, and is left with those into the next. `out` is given what
    /// each cell would then hold.
    #[inline(always)]
    fn take<S: Simd, const HAS_ROOMS: bool>(
        &self,
        simd: S,
        (runs, below): (&mut [Run], &[Run]),
        (edges, rooms): (&[[u16; 2]], &mut [Rooms]),
        from_above: &mut [Lanes],
        out: &mut [Lanes],
    ) {
        let (len, zero) = (runs.len(), f32x16::splat(simd, 0.0));
        let (below, from_above) = (&below[..len], &mut from_above[..len]);
        let (edges, out) = (&edges[..len], &mut out[..len]);
        let rise = self.relaxation * bpx::cell_weight(self.intake);
        let (mut to_right, mut next) = (zero, runs[0].potentials.load(simd));
        for index in 0..len {
            let here = next;
            next = runs[(index + 1).min(len - 1)].potentials.load(simd);
            let has_right = mask32x16::from_bitmask(simd, edges[index][0].into());
            let has_below = mask32x16::from_bitmask(simd, edges[index][1].into());
            let fall_right = has_right.select(here - here.slide::<1>(next), zero);
            let fall_down = has_below.select(here - below[index].potentials.load(simd), zero);

            let (run, before) = (&mut runs[index], to_right);
            to_right = self.advance(simd, &mut run.flows[0], fall_right);
            let to_below = self.advance(simd, &mut run.flows[1], fall_down);
            let from_left = before.slide::<{ LANES - 1 }>(to_right);
            let mut surplus = run.surplus.load(simd);
            if HAS_ROOMS {
                let Rooms { room, kept } = &mut rooms[index];
                let before = kept.load(simd);
                let change = (before + here * self.intake).min(room.load(simd)).max(zero) - before;
                kept.store(before + change * self.relaxation);
                surplus -= before + (change + change);
            }
            let held = (surplus + from_above[index].load(simd)) + (from_left - to_right) - to_below;
            run.potentials.store(here + held * rise);
            from_above[index].store(to_below);
            out[index].store(held);
        }
    }

    /// Updates the `flows` on some edges, and gives them as they would be after a second such change.
    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, flows: &mut Lanes, fall: f32x16<S>) -> f32x16<S> {
        let before = flows.load(simd);
        let change = fall - (before + fall).min(1.0).max(-1.0);
        flows.store(before + change * self.relaxation);
        before + (change + change)
    }
}
