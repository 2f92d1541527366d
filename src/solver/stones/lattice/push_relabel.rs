//! Repairing a flow on the grid by push-relabel, in rounds that each relabel all of it.
//!
//! A round searches outward from every cell that can take stones. If some excess is out of reach,
//! the cells that were not reached rise by 1 and the search goes on. Its steps are then heights
//! for push-relabel (Goldberg and Tarjan, Journal of the ACM 35, 1988), which runs once from the
//! farthest cell inward and then for a while longer.
//!
//! Each round brings some excess to rest or raises the lower bound that the potentials prove, so
//! rounds alone always finish.

use std::{collections::VecDeque, hint::select_unpredictable};

use super::{
    cells::Lattice,
    flow::{PartialFlow, Sign},
    network::{Link, Network, Side},
    supplies::Room,
};
use crate::{
    Result,
    solver::blocks::{blocks, tabulate},
};

/// The height of a cell that the search has not reached.
const UNSEEN: u32 = u32::MAX;

/// The most times that one round raises what it cannot reach.
const RISES: usize = 4;

/// Heights go stale as edges run dry, so a round ends after one discharge for this many cells.
const CELLS_PER_DISCHARGE: usize = 4;

/// Repairs the flow until it is balanced, and says so, or for `budget` rounds.
pub(super) fn repair(partial: &mut PartialFlow<Lattice>, budget: u64) -> Result<bool> {
    let mut method = PushRelabel::new(partial)?;
    for _ in 0..budget {
        method.list_terminals()?;
        let Some(sign) = method.commoner_sign()? else { return Ok(true) };
        method.search(sign)?;
        method.sweep(sign)?;
        method.discharge(sign)?;
    }
    Ok(false)
}

/// What a search needs to know of a cell's edges, in sets of a bit for each side: which are
/// downhill, which are uphill and which carry stones.
#[derive(Clone, Copy)]
struct Slopes(u16);

impl Slopes {
    const CARRYING: u8 = 8;

    #[inline(always)]
    fn of(partial: &PartialFlow<Lattice>, cell: usize) -> Self {
        let mut slopes = Self(0);
        for link in partial.network.around(cell) {
            slopes.set_fall(link.side, partial.fall(cell, link.to as usize, 1));
            slopes.set_carrying(link.side, partial.moving[link.edge as usize] > 0);
        }
        slopes
    }

    #[inline(always)]
    fn set_fall(&mut self, side: Side, fall: i32) {
        let bits = u16::from(fall > 0) | u16::from(fall < 0) << 4;
        self.0 = self.0 & !(0x11 << side) | bits << side;
    }

    #[inline(always)]
    fn set_carrying(&mut self, side: Side, is_carrying: bool) {
        let bit = Self::CARRYING + side;
        self.0 = self.0 & !(1 << bit) | u16::from(is_carrying) << bit;
    }

    #[inline(always)]
    fn downhill(self, sign: Sign) -> u8 {
        (self.0 >> if sign > 0 { 0 } else { 4 }) as u8
    }

    /// The sides that the cell can send to. With the other sign, those that can send to it.
    #[inline(always)]
    fn outlets(self, sign: Sign) -> u8 {
        self.downhill(sign) | (self.0 >> Self::CARRYING) as u8
    }
}

struct PushRelabel<'a, 'b> {
    partial: &'a mut PartialFlow<'b, Lattice>,
    slopes: Vec<Slopes>,
    heights: Vec<u32>,
    /// The cells that may have an excess or room. After the first few rounds they are few.
    terminals: Vec<u32>,
    /// The first `reached` are the cells that the search has reached, in order. It is written one
    /// past that, and then lengthened or not, to save a branch.
    order: Vec<u32>,
    reached: usize,
    /// How many of those have had their edges followed.
    expanded: usize,
    /// The cells with an excess that the search may not have reached.
    sought: Vec<u32>,
    /// The cells that have had an excess in this round: far less to read than the counts.
    was_active: Vec<bool>,
    unreached: Vec<u32>,
    /// Where the search goes on after a rise: a height and a cell.
    seeds: Vec<(u32, u32)>,
    active: VecDeque<u32>,
}

impl<'a, 'b> PushRelabel<'a, 'b> {
    fn new(partial: &'a mut PartialFlow<'b, Lattice>) -> Result<Self> {
        let cells = partial.network.nodes();
        Ok(Self {
            slopes: tabulate(cells, partial.control, |cell| Slopes::of(partial, cell))?,
            heights: vec![0; cells],
            terminals: Vec::with_capacity(cells),
            order: vec![0; cells + 1],
            reached: 0,
            expanded: 0,
            sought: Vec::with_capacity(cells),
            was_active: vec![false; cells],
            unreached: Vec::with_capacity(cells),
            seeds: Vec::with_capacity(cells),
            active: VecDeque::with_capacity(cells),
            partial,
        })
    }

    fn list_terminals(&mut self) -> Result<()> {
        const RUN: usize = 32;
        self.terminals.clear();
        let is_bounded = !matches!(self.partial.room, Room::None);
        for (first, run) in (0..).step_by(RUN).zip(self.partial.held.chunks(RUN)) {
            self.partial.control.check()?;
            if is_bounded || run.iter().fold(0, |any, held| any | held) != 0 {
                let cells = (first..).zip(run).filter(|&(_, &held)| is_bounded || held != 0);
                self.terminals.extend(cells.map(|(cell, _)| cell));
            }
        }
        Ok(())
    }

    /// The kind of imbalance that more cells have, if any has one. Many small heaps that run to a
    /// few large ones merge on the way.
    fn commoner_sign(&self) -> Result<Option<Sign>> {
        let (mut over, mut under) = (0, 0);
        for &cell in &self.terminals {
            self.partial.control.check()?;
            over += usize::from(self.partial.excess(cell as usize, 1) > 0);
            under += usize::from(self.partial.excess(cell as usize, -1) > 0);
        }
        Ok((over + under > 0).then_some(if over > under { 1 } else { -1 }))
    }

    /// Sets the heights, raising what is out of reach.
    fn search(&mut self, sign: Sign) -> Result<()> {
        (self.reached, self.expanded) = (0, 0);
        self.sought.clear();
        for block in blocks(self.heights.len()) {
            self.partial.control.check()?;
            self.heights[block.clone()].fill(UNSEEN);
            self.was_active[block].fill(false);
        }
        for index in 0..self.terminals.len() {
            self.partial.control.check()?;
            let cell = self.terminals[index];
            match self.partial.excess(cell as usize, sign) {
                ..0 => self.reach(cell, 0),
                0 => {}
                1.. => {
                    self.was_active[cell as usize] = true;
                    self.sought.push(cell);
                }
            }
        }
        self.expand(UNSEEN, sign)?;
        for rise in 0..RISES {
            while let Some(&cell) = self.sought.last()
                && self.heights[cell as usize] != UNSEEN
            {
                self.partial.control.check()?;
                self.sought.pop();
            }
            if self.sought.is_empty() {
                break;
            }
            if rise == 0 {
                self.list_unreached()?;
            }
            self.raise(sign)?;
            for index in 0..self.seeds.len() {
                self.partial.control.check()?;
                let (height, cell) = self.seeds[index];
                self.expand(height, sign)?;
                if self.heights[cell as usize] == UNSEEN {
                    self.reach(cell, height);
                }
            }
            self.expand(UNSEEN, sign)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn reach(&mut self, cell: u32, height: u32) {
        self.heights[cell as usize] = height;
        self.order[self.reached] = cell;
        self.reached += 1;
    }

    /// Follows the edges of the reached cells that are lower than `limit`, breadth first.
    #[inline(always)]
    fn expand(&mut self, limit: u32, sign: Sign) -> Result<()> {
        let (lattice, control) = (self.partial.network, self.partial.control);
        let (heights, order, slopes) =
            (&mut self.heights[..], &mut self.order[..], &self.slopes[..]);
        let (mut expanded, mut reached) = (self.expanded, self.reached);
        while expanded < reached && heights[order[expanded] as usize] < limit {
            control.check()?;
            let cell = order[expanded] as usize;
            let height = heights[cell] + 1;
            expanded += 1;
            let inlets = slopes[cell].outlets(-sign);
            let mut follow = |link: Link| {
                let is_new = heights[link.to as usize] == UNSEEN;
                heights[link.to as usize] =
                    select_unpredictable(is_new, height, heights[link.to as usize]);
                order[reached] = link.to;
                reached += usize::from(is_new);
            };
            let [up, left, right, down] = lattice.through(cell, inlets);
            follow(up);
            follow(left);
            follow(right);
            follow(down);
        }
        (self.expanded, self.reached) = (expanded, reached);
        Ok(())
    }

    fn list_unreached(&mut self) -> Result<()> {
        self.unreached.clear();
        for block in blocks(self.heights.len()) {
            self.partial.control.check()?;
            let is_listed = |&cell: &usize| {
                self.heights[cell] == UNSEEN && !self.partial.network.is_isolated(cell)
            };
            self.unreached.extend(block.filter(is_listed).map(|cell| cell as u32));
        }
        Ok(())
    }

    /// Raises the cells that are still unreached by 1, and makes seeds of those that this opens.
    fn raise(&mut self, sign: Sign) -> Result<()> {
        self.seeds.clear();
        let mut kept = 0;
        for index in 0..self.unreached.len() {
            self.partial.control.check()?;
            let cell = self.unreached[index] as usize;
            if self.heights[cell] != UNSEEN {
                continue;
            }
            self.unreached[kept] = cell as u32;
            kept += 1;
            self.partial.potentials[cell] += sign;
            let mut height = if self.partial.excess(cell, sign) < 0 { 0 } else { UNSEEN };
            for Link { to, side, .. } in self.partial.network.around(cell) {
                let to = to as usize;
                if self.heights[to] != UNSEEN {
                    let fall = self.partial.fall(cell, to, 1);
                    self.slopes[cell].set_fall(side, fall);
                    self.slopes[to].set_fall(3 - side, -fall);
                    height = height.min(if fall == sign { self.heights[to] + 1 } else { UNSEEN });
                }
            }
            if height != UNSEEN {
                self.seeds.push((height, cell as u32));
            }
        }
        self.unreached.truncate(kept);
        // Seeds in order give the least heights. Any order is correct, so a long list is sorted
        // in parts, between which the work can stop.
        for seeds in self.seeds.chunks_mut(1 << 17) {
            self.partial.control.check()?;
            seeds.sort_unstable();
        }
        Ok(())
    }

    /// Pushes every excess inward, farthest first, and lists those that get stuck.
    fn sweep(&mut self, sign: Sign) -> Result<()> {
        self.active.clear();
        for index in (0..self.reached).rev() {
            self.partial.control.check()?;
            let cell = self.order[index] as usize;
            while self.was_active[cell] && self.partial.excess(cell, sign) > 0 {
                let (height, side) = self.lowest_outlet(cell, sign);
                if height >= self.heights[cell] {
                    self.active.push_back(cell as u32);
                    break;
                }
                self.send(cell, side, sign);
            }
        }
        Ok(())
    }

    /// Runs first-in-first-out push-relabel, while the heights are fresh enough to be a guide.
    fn discharge(&mut self, sign: Sign) -> Result<()> {
        for _ in 0..self.reached / CELLS_PER_DISCHARGE {
            self.partial.control.check()?;
            let Some(cell) = self.active.pop_front() else { break };
            let cell = cell as usize;
            while self.partial.excess(cell, sign) > 0 {
                let (height, side) = self.lowest_outlet(cell, sign);
                if height == UNSEEN {
                    break;
                }
                self.heights[cell] = height + 1;
                if let Some(woken) = self.send(cell, side, sign) {
                    self.active.push_back(woken);
                }
            }
        }
        Ok(())
    }

    /// The height and side of the lowest neighbour that `cell` can send to.
    #[inline(always)]
    fn lowest_outlet(&self, cell: usize, sign: Sign) -> (u32, Side) {
        let key = |link: Link| {
            let height = select_unpredictable(
                link.to == cell as u32,
                UNSEEN,
                self.heights[link.to as usize],
            );
            u64::from(height) << 2 | u64::from(link.side)
        };
        let [up, left, right, down] =
            self.partial.network.through(cell, self.slopes[cell].outlets(sign));
        let lowest = key(up).min(key(left)).min(key(right).min(key(down)));
        ((lowest >> 2) as u32, lowest as Side & 3)
    }

    /// Sends as much of the excess at `cell` as `side` can take. Names the neighbour if it now has
    /// an excess, and had none before.
    #[inline(always)]
    fn send(&mut self, cell: usize, side: Side, sign: Sign) -> Option<u32> {
        let partial = &mut *self.partial;
        let link = partial.network.link(cell, side);
        let to = link.to as usize;
        let (excess, theirs) = (partial.excess(cell, sign), partial.excess(to, sign));
        let moving = &mut partial.moving[link.edge as usize];
        let is_downhill = self.slopes[cell].downhill(sign) >> side & 1 == 1;
        let stones = select_unpredictable(is_downhill, excess, excess.min(*moving));
        *moving += select_unpredictable(is_downhill, stones, -stones);
        self.slopes[cell].set_carrying(side, *moving > 0);
        self.slopes[to].set_carrying(3 - side, *moving > 0);
        partial.held[cell] -= i64::from(sign) * stones;
        partial.held[to] += i64::from(sign) * stones;
        self.was_active[to] = true;
        (theirs <= 0 && theirs + stones > 0).then_some(link.to)
    }
}
