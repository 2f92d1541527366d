//! Every node's potential, kept true through pivots by an Euler tour of the tree (Henzinger and
//! King, Journal of the ACM 46, 1999).
//!
//! The tour *stops* once at each node, and on the way down and up each link. A subtree is one
//! stretch of it, so a pivot cuts that stretch out and splices it in elsewhere. The stops are held
//! in a ring of *runs*, each with an offset for the potentials in it. With about as many runs as
//! stops in a run, a pivot takes a time like the square root of the nodes, whatever it moves.

#[cfg(test)]
mod tests;

use super::{
    basis::{Attempt, Basis},
    cost::Cost,
    network::Arc,
};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// No node or run.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Run {
    /// [`NONE`] once the run is out of use.
    next: u32,
    previous: u32,
    length: u32,
}

pub(super) struct Tour<C> {
    /// The most stops in a run. Two runs in a row that have fewer between them are joined.
    capacity: usize,
    /// By run, and then in order. A node's stop is its number, and those of links follow.
    stops: Vec<u32>,
    runs: Vec<Run>,
    offsets: Vec<C>,
    unused: Vec<u32>,
    /// By stop.
    run_of: Vec<u32>,
    /// Each node's potential less its run's offset, and then one that stands for any link's.
    heights: Vec<C>,
    /// For each node, the stop on the way down to it. That on the way up differs in its last bit.
    ways_down: Vec<u32>,
}

impl<C: Cost> Tour<C> {
    pub(super) fn new(basis: &Basis<C>, control: &Control) -> Result<Self> {
        let (root, nodes) = (basis.root(), basis.nodes.len());
        let first_link = (nodes + 1).next_multiple_of(2);
        let capacity = (nodes.isqrt() * 2 / 3).max(16);
        let runs = 2 * (3 * nodes + 1) / capacity + 8;
        let mut tour = Self {
            capacity,
            stops: vec![0; runs * capacity],
            runs: vec![Run { next: NONE, previous: NONE, length: 0 }; runs],
            offsets: vec![C::ZERO; runs],
            unused: Vec::with_capacity(runs),
            run_of: vec![0; first_link + 2 * nodes],
            heights: tabulate(nodes + 2, control, |_| C::ZERO)?,
            ways_down: tabulate(nodes, control, |node| (first_link + 2 * node) as u32)?,
        };
        // Each node's children that are yet to be visited form a list.
        let (mut first, mut sibling) = (vec![NONE; nodes + 1], vec![NONE; nodes]);
        for node in 0..root {
            control.check()?;
            let parent = basis.link(node).0 as usize;
            sibling[node as usize] = std::mem::replace(&mut first[parent], node);
        }
        let (mut node, mut last) = (root as usize, 0);
        tour.push(last, root);
        while node < nodes || first[node] != NONE {
            control.check()?;
            last += u32::from(tour.runs[last as usize].length as usize > capacity * 3 / 4);
            let child = first[node];
            if let Some(&next) = sibling.get(child as usize) {
                tour.heights[child as usize] = tour.heights[node].wrapping_add(basis.link(child).1);
                tour.push(last, tour.ways_down[child as usize]);
                tour.push(last, child);
                (first[node], node) = (next, child as usize);
            } else {
                tour.push(last, tour.ways_down[node] ^ 1);
                node = basis.link(node as u32).0 as usize;
            }
        }
        (0..=last).for_each(|run| tour.chain(run, (run + 1) % (last + 1)));
        tour.unused.extend((last + 1..runs as u32).rev());
        Ok(tour)
    }

    /// The potential of `node`, but for a constant that any pivot may change.
    #[inline(always)]
    pub(super) fn level(&self, node: u32) -> C {
        self.heights[node as usize].wrapping_add(self.offsets[self.run_of[node as usize] as usize])
    }

    /// The same as [`Basis::potentials`], sooner.
    pub(super) fn potentials(&self, potentials: &mut [C]) {
        let root = self.level(potentials.len() as u32 - 1);
        for (node, potential) in (0..).zip(potentials) {
            *potential = self.level(node).wrapping_sub(root);
        }
    }

    /// Brings `arc` into the `basis` if it is violated, and gives the ends of the arc that leaves,
    /// the lower first. A needless arc costs no walk.
    #[inline(always)]
    pub(super) fn offer(&mut self, basis: &mut Basis<C>, arc: Arc<C>) -> Option<[u32; 2]> {
        let fall = self.level(arc.from).wrapping_sub(self.level(arc.to));
        if fall > basis.allowance(arc) { self.enter(basis, arc) } else { None }
    }

    /// Levels may wrap far from the optimum, so the basis still judges.
    fn enter(&mut self, basis: &mut Basis<C>, arc: Arc<C>) -> Option<[u32; 2]> {
        let Attempt::Pivoted = basis.try_pivot(arc) else { return None };
        let Some((turned, high)) = basis.turned() else {
            return Some([arc.from.min(arc.to), basis.root()]);
        };
        self.follow(turned, basis.link(turned[0]));
        Some([turned[turned.len() - 1], high])
    }

    /// The `turned` nodes have new parents, and the first has the link that entered.
    fn follow(&mut self, turned: &[u32], (parent, rise): (u32, C)) {
        let entry = turned[0];
        let change = rise.wrapping_sub(self.level(entry)).wrapping_add(self.level(parent));
        // The link that enters takes over the stops of the one that leaves.
        let down = self.ways_down[turned[turned.len() - 1] as usize];
        turned.iter().fold(down, |way, &node| {
            std::mem::replace(&mut self.ways_down[node as usize], way) ^ 1
        });

        let (top, bottom) = (self.split_after(down), self.split_after(down ^ 1));
        let cut = [down, down ^ 1].map(|stop| self.run_of[stop as usize]);
        cut.iter().for_each(|&run| self.runs[run as usize].length -= 1);
        self.splice(cut);

        let (above, below) = (self.split_after(parent), self.split_after(entry));
        self.push(above[0], down);
        self.push(below[0], down ^ 1);
        self.shift([below[0], above[0]], change);
        self.splice([below[0], above[0]]);
        for &run in [top, bottom, above, below].as_flattened() {
            self.join_neighbours(run);
        }
    }

    fn push(&mut self, run: u32, stop: u32) {
        let length = &mut self.runs[run as usize].length;
        self.stops[run as usize * self.capacity + *length as usize] = stop;
        *length += 1;
        self.run_of[stop as usize] = run;
    }

    fn chain(&mut self, run: u32, next: u32) {
        self.runs[run as usize].next = next;
        self.runs[next as usize].previous = run;
    }

    /// Swaps what follows two runs, which parts one ring or joins two.
    fn splice(&mut self, [one, other]: [u32; 2]) {
        let nexts = [one, other].map(|run| self.runs[run as usize].next);
        self.chain(one, nexts[1]);
        self.chain(other, nexts[0]);
    }

    /// Raises the ring of one run over that of another, by moving whichever is shorter.
    fn shift(&mut self, rings: [u32; 2], change: C) {
        let next = |run: u32| self.runs[run as usize].next;
        let mut walkers = rings.map(next);
        while walkers[0] != rings[0] && walkers[1] != rings[1] {
            walkers = walkers.map(next);
        }
        let (start, change) = match walkers[0] == rings[0] {
            true => (rings[0], change),
            false => (rings[1], C::ZERO.wrapping_sub(change)),
        };
        let mut run = start;
        loop {
            self.offsets[run as usize] = self.offsets[run as usize].wrapping_add(change);
            run = next(run);
            if run == start {
                return;
            }
        }
    }

    /// Gives the two parts of the run that held `stop`. The shorter is the one that moves out.
    fn split_after(&mut self, stop: u32) -> [u32; 2] {
        const LANES: usize = 16;
        let run = self.run_of[stop as usize];
        let new = self.unused.pop().expect("runs are joined after each pivot");
        let Run { next, previous, length } = self.runs[run as usize];
        let [start, new_start] = [run, new].map(|run| run as usize * self.capacity);
        let stops = &self.stops[start..start + length as usize];
        let lacks = |lanes: &&[u32]| lanes.iter().fold(true, |all, &other| all & (other != stop));
        let skipped = LANES * stops.chunks(LANES).take_while(lacks).count();
        let front =
            skipped + stops[skipped..].iter().take_while(|&&other| other != stop).count() + 1;
        let (middle, end) = (start + front, start + stops.len());

        let is_front_shorter = front < end - middle;
        let (parts, moved) =
            if is_front_shorter { ([new, run], start..middle) } else { ([run, new], middle..end) };
        self.stops[moved.clone()].iter().for_each(|&stop| self.run_of[stop as usize] = new);
        self.stops.copy_within(moved, new_start);
        if is_front_shorter {
            self.stops.copy_within(middle..end, start);
        }
        self.offsets[new as usize] = self.offsets[run as usize];
        self.runs[parts[0] as usize].length = front as u32;
        self.runs[parts[1] as usize].length = (end - middle) as u32;
        let [before, after] = if is_front_shorter { [previous, run] } else { [run, next] };
        self.chain(before, new);
        self.chain(new, after);
        parts
    }

    fn join_neighbours(&mut self, mut run: u32) {
        while let Run { next, previous, length } = self.runs[run as usize]
            && next != NONE
            && next != run
        {
            let fits =
                |other: u32| ((length + self.runs[other as usize].length) as usize) < self.capacity;
            run = match (fits(next), fits(previous)) {
                (true, _) => self.join([run, next]),
                (_, true) => self.join([previous, run]),
                _ => return,
            };
        }
    }

    /// Moves the shorter of two runs in a row into the longer, and gives that.
    fn join(&mut self, pair: [u32; 2]) -> u32 {
        let lengths = pair.map(|run| self.runs[run as usize].length as usize);
        let is_front_shorter = lengths[0] < lengths[1];
        let [gone, kept] = if is_front_shorter { pair } else { [pair[1], pair[0]] };
        let [from, to] = [gone, kept].map(|run| run as usize * self.capacity);
        let change = self.offsets[gone as usize].wrapping_sub(self.offsets[kept as usize]);
        let (moved, any_link) = (from..from + lengths[0].min(lengths[1]), self.heights.len() - 1);
        for &stop in &self.stops[moved.clone()] {
            self.run_of[stop as usize] = kept;
            let height = &mut self.heights[any_link.min(stop as usize)];
            *height = height.wrapping_add(change);
        }
        if is_front_shorter {
            self.stops.copy_within(to..to + lengths[1], to + lengths[0]);
        }
        self.stops.copy_within(moved, if is_front_shorter { to } else { to + lengths[0] });
        self.runs[kept as usize].length = (lengths[0] + lengths[1]) as u32;
        let Run { next, previous, .. } = self.runs[gone as usize];
        self.chain(previous, next);
        self.runs[gone as usize].next = NONE;
        self.unused.push(gone);
        kept
    }
}
