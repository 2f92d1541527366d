//! A better start for noise, from the same problem in real numbers.
//!
//! Where a cell's surplus is as large as the flow that passes it, a coarse answer says little about
//! the fine one. The primal-dual hybrid gradient method (Chambolle and Pock 2011, over-relaxed)
//! comes far closer, and each of its steps is a few vector instructions for 16 cells:
//!
//! 1. An edge's flow grows by the fall along it, and then shrinks towards 0 by the edge's length.
//! 2. A cell's potential rises by what it would hold if every flow changed as much once more.
//!
//! What a cell keeps in its room is one more flow: it grows by the potential, and is clamped.
//!
//! Rounding gives a flow that obeys the two rules. It is only a start, so the answer stays exact
//! however poor it is. There is no fused multiply-add here, so every processor gets the same one.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::{
    board::{Room, Stock},
    flow::Flow,
    network::{DOWN, Lattice, Network, RIGHT},
};
use crate::{
    Result,
    grid::Shape,
    solver::{
        Control,
        blocks::{blocks, tabulate},
    },
};

const LANES: usize = 16;

/// A narrower grid is mended sooner without this.
const LEAST_SIDE: usize = 48;
/// All the surplus over all the flow is about 0.8 for pure noise. It is under 0.15 for photographs,
/// and near 2 where most stones go just one cell, and both of those are easier.
const NOISE: Range<f64> = 0.3..1.25;

/// Rooms are nearly full if they can spare at most this share of the stones that must move.
const SPARE: f64 = 0.02;

/// A change travels about half a cell in a step, so the steps must grow with the grid.
const STEPS_PER_SIDE: usize = 3;
/// The steps that one pass down the grid takes, each a row behind the last, so in cache.
const STEPS_PER_PASS: usize = 8;

/// Flows are counted in this share of the mean flow, which makes their step size 1.
const UNIT: f64 = 0.03;
/// The method converges if this is under 1/8, which is the inverse of the grid's largest eigenvalue.
const POTENTIAL_STEP: f32 = 0.124;
/// With rooms, that eigenvalue is 9.
const POTENTIAL_STEP_WITH_ROOMS: f32 = 0.11;
/// Each step goes this many times as far as the plain method's. It converges below 2.
const RELAXATION: f32 = 1.9;

/// Consecutive cells of a row. Those past its end hold zeros.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Run {
    potentials: [f32; LANES],
    surplus: [f32; LANES],
    /// The flows on the edges to the right and downward; negative if they run the other way.
    rightward: [f32; LANES],
    downward: [f32; LANES],
}

/// The rooms of a [`Run`]'s cells, and what they hold.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Rooms {
    room: [f32; LANES],
    kept: [f32; LANES],
}

/// Brings `flow` much nearer to the cheapest if the stock is noise, and says whether it was.
/// The lattice has no obstacles. A few short moves look like noise too, but they are easy at every
/// scale, so it matters whether the coarser problem `was_hard`.
pub(super) fn improve(
    lattice: &Lattice,
    stock: &Stock,
    flow: &mut Flow,
    was_hard: bool,
    control: &Control,
) -> Result<bool> {
    let side = lattice.shape().rows().min(lattice.shape().cols());
    let surplus = match &stock.room {
        _ if side < LEAST_SIDE => None,
        Room::None if was_hard => Some(magnitude(&stock.surplus, control)?),
        Room::Each(rooms) => imbalance_if_nearly_full(&stock.surplus, rooms, control)?,
        _ => None,
    };
    let Some(surplus) = surplus else { return Ok(false) };
    let moving = magnitude(&flow.moving, control)?;
    if !NOISE.contains(&(surplus / moving)) {
        return Ok(false);
    }
    let unit = UNIT * moving / lattice.nodes() as f64;
    let mut pdhg = Pdhg::new(lattice, stock, flow, unit, control)?;
    pdhg.run(Level::new(), STEPS_PER_SIDE * side / STEPS_PER_PASS, control)?;
    pdhg.round(lattice, flow, control)?;
    Ok(true)
}

fn magnitude(counts: &[i64], control: &Control) -> Result<f64> {
    let mut sum = 0;
    for block in blocks(counts.len()) {
        control.check()?;
        sum += counts[block].iter().map(|count| u128::from(count.unsigned_abs())).sum::<u128>();
    }
    Ok(sum as f64)
}

/// How far the cells are from full in all, if many are not and yet nearly all must end so.
fn imbalance_if_nearly_full(
    surplus: &[i64],
    rooms: &[i64],
    control: &Control,
) -> Result<Option<f64>> {
    let (mut spare, mut imbalance, mut unbalanced) = (0.0, 0.0, 0);
    for block in blocks(rooms.len()) {
        control.check()?;
        for (room, surplus) in rooms[block.clone()].iter().zip(&surplus[block]) {
            let short = (room - surplus) as f64;
            (spare, imbalance) = (spare + short, imbalance + short.abs());
            unbalanced += usize::from(room != surplus);
        }
    }
    Ok((spare <= SPARE * imbalance && 4 * unbalanced >= rooms.len()).then_some(imbalance))
}

struct Pdhg {
    shape: Shape,
    /// The stones that a flow of 1 stands for.
    unit: f64,
    /// The runs in a row.
    width: usize,
    /// Row by row, and then a row of zeros.
    runs: Vec<Run>,
    /// For each run of the grid, if the stock has any.
    rooms: Vec<Rooms>,
}

impl Pdhg {
    fn new(
        lattice: &Lattice,
        stock: &Stock,
        flow: &Flow,
        unit: f64,
        control: &Control,
    ) -> Result<Self> {
        let shape = lattice.shape();
        let width = shape.cols().div_ceil(LANES);
        let runs = tabulate((shape.rows() + 1) * width, control, |_| Run::default())?;
        let bounded_rows = if matches!(stock.room, Room::None) { 0 } else { shape.rows() };
        let rooms = tabulate(bounded_rows * width, control, |_| Rooms::default())?;
        let mut pdhg = Self { shape, unit, width, runs, rooms };
        let scaled = |stones: i64| (stones as f64 / unit) as f32;
        for cell in 0..shape.cells() {
            control.check()?;
            let ((run, lane), [_, _, right, down]) = (pdhg.place(cell), lattice.around(cell));
            if let Some(rooms) = pdhg.rooms.get_mut(run) {
                let room = stock.room.at(cell);
                rooms.room[lane] = scaled(room);
                rooms.kept[lane] = scaled(match flow.potentials[cell].signum() {
                    1 => room,
                    0 => stock.surplus[cell].clamp(0, room),
                    _ => 0,
                });
            }
            let run = &mut pdhg.runs[run];
            run.potentials[lane] = flow.potentials[cell] as f32;
            run.surplus[lane] = scaled(stock.surplus[cell]);
            run.rightward[lane] = scaled(flow.leaving(cell, right));
            run.downward[lane] = scaled(flow.leaving(cell, down));
        }
        Ok(pdhg)
    }

    /// The run and the lane that hold `cell`.
    fn place(&self, cell: usize) -> (usize, usize) {
        let at = self.shape.position(cell);
        (at.row * self.width + at.col / LANES, at.col % LANES)
    }

    fn run(&mut self, level: Level, passes: usize, control: &Control) -> Result<()> {
        let (rows, cols, width) = (self.shape.rows(), self.shape.cols(), self.width);
        let last_edges = std::array::from_fn(|lane| f32::from(lane < (cols - 1) % LANES));
        dispatch!(level, simd => {
            let mut from_above = vec![f32x16::splat(simd, 0.0); STEPS_PER_PASS * width];
            for pass in 1..=passes {
                for front in 0..rows + STEPS_PER_PASS {
                    control.check()?;
                    for (step, from_above) in from_above.chunks_exact_mut(width).enumerate() {
                        let Some(row) = front.checked_sub(step).filter(|&row| row < rows) else { continue };
                        // Only a plain step leaves unused edges at exactly 0.
                        let is_last = pass == passes && step + 1 == STEPS_PER_PASS;
                        let step = Step {
                            relaxation: if is_last { 1.0 } else { RELAXATION },
                            last_edges,
                            has_row_below: row + 1 < rows,
                        };
                        let (runs, below) = self.runs[row * width..].split_at_mut(width);
                        match self.rooms.get_mut(row * width..(row + 1) * width) {
                            Some(rooms) => step.take::<_, true>(simd, runs, rooms, below, from_above),
                            None => step.take::<_, false>(simd, runs, &mut [], below, from_above),
                        }
                    }
                }
            }
            Ok(())
        })
    }

    /// Overwrites `flow` with the nearest whole potentials, and the flows that run down them.
    fn round(&self, lattice: &Lattice, flow: &mut Flow, control: &Control) -> Result<()> {
        let (cells, mut cut) = (self.shape.cells(), self.cut(control)?);
        // Rooms fill above 0, so that must round to itself.
        cut -= f32::from(!self.rooms.is_empty() && cut > 0.0);
        for cell in 0..cells {
            control.check()?;
            let (run, lane) = self.place(cell);
            flow.potentials[cell] = (self.runs[run].potentials[lane] - cut).floor() as i32;
        }
        // A sweep each way leaves no cell more than 1 above a neighbour.
        for cell in (0..cells).chain((0..cells).rev()) {
            control.check()?;
            for link in lattice.around(cell) {
                let most = flow.potentials[link.to as usize].saturating_add(1);
                flow.potentials[cell] = flow.potentials[cell].min(most);
            }
        }
        for cell in 0..cells {
            control.check()?;
            let ((run, lane), links) = (self.place(cell), lattice.around(cell));
            let Run { rightward, downward, .. } = &self.runs[run];
            for (side, leaving) in [(RIGHT, rightward[lane]), (DOWN, downward[lane])] {
                let link = links[usize::from(side)];
                let fall = flow.potentials[cell] - flow.potentials[link.to as usize];
                let stones = f64::from(leaving) * f64::from(fall) * self.unit;
                flow.moving[link.edge as usize] = (stones.max(0.0) + 0.5) as i64;
            }
        }
        Ok(())
    }

    /// The fraction at which to round down. Potentials gather around whole numbers plus some
    /// constant, so the cut goes where they are fewest.
    fn cut(&self, control: &Control) -> Result<f32> {
        const BINS: usize = 16;
        let mut counts = [0_usize; BINS];
        for cell in 0..self.shape.cells() {
            control.check()?;
            let (run, lane) = self.place(cell);
            let bin = (self.runs[run].potentials[lane] * BINS as f32).round() as i64;
            counts[bin.rem_euclid(BINS as i64) as usize] += 1;
        }
        let emptiest = (0..BINS).min_by_key(|&bin| counts[bin]).unwrap_or(0);
        Ok(emptiest as f32 / BINS as f32)
    }
}

/// One step of the method, for one row.
struct Step {
    relaxation: f32,
    /// 1 in each lane of the row's last run that has an edge to its right, and otherwise 0.
    last_edges: [f32; LANES],
    has_row_below: bool,
}

impl Step {
    /// The row above has taken this step and the row `below` has not. `from_above` holds the
    /// flows foreseen into this row, and is left with those into the next.
    #[inline(always)]
    fn take<S: Simd, const HAS_ROOMS: bool>(
        &self,
        simd: S,
        runs: &mut [Run],
        rooms: &mut [Rooms],
        below: &[Run],
        from_above: &mut [f32x16<S>],
    ) {
        let splat = |value: f32| f32x16::splat(simd, value);
        let load = |lanes: &[f32; LANES]| f32x16::from_slice(simd, lanes);
        let (below, from_above) = (&below[..runs.len()], &mut from_above[..runs.len()]);
        let step = if HAS_ROOMS { POTENTIAL_STEP_WITH_ROOMS } else { POTENTIAL_STEP };
        let (has_below, rise) = (f32::from(self.has_row_below), self.relaxation * step);
        let mut to_right = splat(0.0);
        for index in 0..runs.len() {
            let here = load(&runs[index].potentials);
            let fall_right = match runs.get(index + 1) {
                Some(next) => here - here.slide::<1>(load(&next.potentials)),
                None => (here - here.slide::<1>(here)) * load(&self.last_edges),
            };
            let fall_down = (here - load(&below[index].potentials)) * splat(has_below);

            let (run, before) = (&mut runs[index], to_right);
            to_right = self.advance(simd, &mut run.rightward, fall_right);
            let to_below = self.advance(simd, &mut run.downward, fall_down);
            let from_left = before.slide::<{ LANES - 1 }>(to_right);
            let mut surplus = load(&run.surplus);
            if HAS_ROOMS {
                let Rooms { room, kept } = &mut rooms[index];
                let before = load(kept);
                let change = (before + here).min(load(room)).max(splat(0.0)) - before;
                (before + change * splat(self.relaxation)).store_slice(kept);
                surplus -= before + change * splat(2.0);
            }
            let held = (surplus + from_above[index]) + (from_left - to_right) - to_below;
            (here + held * splat(rise)).store_slice(&mut run.potentials);
            from_above[index] = to_below;
        }
    }

    /// Updates the `flows` on some edges, and gives them as they would be after a second such change.
    #[inline(always)]
    fn advance<S: Simd>(&self, simd: S, flows: &mut [f32; LANES], fall: f32x16<S>) -> f32x16<S> {
        let splat = |value: f32| f32x16::splat(simd, value);
        let before = f32x16::from_slice(simd, flows);
        let change = fall - (before + fall).min(splat(1.0)).max(splat(-1.0));
        (before + change * splat(self.relaxation)).store_slice(flows);
        before + change * splat(2.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::{
        levels,
        stones::{
            lattice::{board::Board, flow::Draft, halves::Halves, multiscale::cheapest, proof},
            samples::noise,
        },
    };

    /// The potentials after some steps from nothing, a whole grid at a time, in doubles.
    fn plain_potentials(board: &Board, unit: f64, steps: usize) -> Vec<f64> {
        let mut potentials = vec![0.0; board.lattice.nodes()];
        let mut flows = vec![0.0_f64; board.lattice.edges()];
        for step in 1..=steps {
            let relaxation = if step < steps { f64::from(RELAXATION) } else { 1.0 };
            let mut held: Vec<_> = board.stock.surplus.iter().map(|&s| s as f64 / unit).collect();
            for cell in 0..held.len() {
                for link in board.lattice.links(cell).filter(|link| link.to as usize > cell) {
                    let flow = &mut flows[link.edge as usize];
                    let grown = *flow + potentials[cell] - potentials[link.to as usize];
                    let shrunk = grown.signum() * f64::max(grown.abs() - 1.0, 0.0);
                    held[cell] -= 2.0 * shrunk - *flow;
                    held[link.to as usize] += 2.0 * shrunk - *flow;
                    *flow += relaxation * (shrunk - *flow);
                }
            }
            for (potential, held) in potentials.iter_mut().zip(held) {
                *potential += relaxation * f64::from(POTENTIAL_STEP) * held;
            }
        }
        potentials
    }

    #[test]
    fn every_instruction_set_takes_the_same_steps_as_the_plain_method() {
        let control = Control::new();
        for cols in 1..=2 * LANES + 1 {
            let board = Board::read(&noise(3, (1 + cols % 11, cols), 0, 0.0), &control).unwrap();
            let (Board { lattice, stock, .. }, still) = (&board, Flow::still(&board.lattice));
            let potentials = |level| {
                let mut pdhg = Pdhg::new(lattice, stock, &still, 500.0, &control).unwrap();
                pdhg.run(level, 3, &control).unwrap();
                let places = (0..lattice.nodes()).map(|cell| pdhg.place(cell));
                places.map(|(run, lane)| pdhg.runs[run].potentials[lane]).collect::<Vec<_>>()
            };
            let fast = potentials(Level::new());
            for (fast, plain) in
                fast.iter().zip(plain_potentials(&board, 500.0, 3 * STEPS_PER_PASS))
            {
                assert!((f64::from(*fast) - plain).abs() < 1e-3, "{cols} columns: {fast}, {plain}");
            }
            assert!(levels().into_iter().all(|level| potentials(level) == fast));
        }
    }

    #[test]
    fn noise_gets_a_far_better_start_and_a_proven_answer() {
        let control = Control::new();
        for (seed, scale, is_bounded) in [(1, 1, false), (2, 1 << 35, false), (3, 1, true)] {
            let mut board = Board::read(&noise(seed, (49, 70), 0, 0.0), &control).unwrap();
            board.stock.surplus.iter_mut().for_each(|surplus| *surplus *= scale);
            let all = magnitude(&board.stock.surplus, &control).unwrap();
            if is_bounded {
                // The same noise, on top of rooms that are all but full.
                board.stock.surplus.iter_mut().for_each(|surplus| *surplus += 699);
                board.stock.room = Room::Each(vec![700; board.shape.cells()]);
            }
            let Board { lattice, stock, .. } = &board;
            let halves = Halves::new(board.shape, stock, &control).unwrap();
            let coarse = cheapest(&halves.lattice, &halves.stock, &control).unwrap();
            let mut flow = halves.refine(lattice, coarse, &control).unwrap();
            assert!(improve(lattice, stock, &mut flow, true, &control).unwrap());
            let draft = Draft::new(lattice, stock, flow, &control).unwrap();
            let wrong = |cell| draft.excess(cell, 1).max(draft.excess(cell, -1)) as f64;
            let left: f64 = (0..lattice.nodes()).map(|cell| wrong(cell).max(0.0)).sum();
            assert!(left < all / 4.0, "{left} of {all} is left");
            proof::verify(&board, &cheapest(lattice, stock, &control).unwrap(), &control).unwrap();
        }
    }
}
