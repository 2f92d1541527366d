//! Mending a flow in waves that each cross the whole network.
//!
//! A wave searches outward from every node that can take stones, by reduced cost and then by
//! steps, until it has reached every excess. Adding the costs to the potentials makes all those
//! paths tight. The steps are then heights for push-relabel (Goldberg and Tarjan, Journal of the
//! ACM 35, 1988), which runs once from the farthest node inward and then for a while longer.
//!
//! Each wave brings some excess to rest or opens a node's room, so waves alone always finish.

use std::{collections::VecDeque, hint::select_unpredictable};

use super::{Draft, Sign};
use crate::{
    Error, Result,
    solver::stones::network::{Link, Network},
};

/// The height of a node that the search has not reached, and of one such that has an excess.
const UNSEEN: u32 = u32::MAX - 1;
const SOUGHT: u32 = u32::MAX;

/// Mends the draft until it is balanced, and says so, or until `effort` is spent.
pub(super) fn mend<N: Network>(draft: &mut Draft<N>, effort: u64) -> Result<bool> {
    let nodes = draft.network.nodes();
    let mut waves = Waves::new(draft);
    let most = 200 * effort * nodes as u64;
    let pr = 5;
    while let Some(sign) = waves.commoner_sign()? {
        if waves.steps > most {
            return Ok(false);
        }
        waves.search(sign)?;
        waves.push(sign, pr)?;
    }
    Ok(true)
}

/// A way to reach a node, as its reduced cost, its steps and the node.
type Offer = [u32; 3];

struct Waves<'a, 'b, N> {
    draft: &'a mut Draft<'b, N>,
    heights: Vec<u32>,
    /// The first `reached` are the nodes that the search has reached, in order.
    order: Vec<u32>,
    reached: usize,
    /// How many of those have had their links followed.
    expanded: usize,
    /// The excesses that the search has yet to reach.
    sought: usize,
    /// The first `offered` are the offers that cost more than the search has come to.
    offers: Vec<Offer>,
    offered: usize,
    older_offers: Vec<Offer>,
    /// Where each run of equal cost starts in `order`, and what that cost adds to the one before.
    levels: Vec<(u32, i32)>,
    active: VecDeque<u32>,
    steps: u64,
}

impl<'a, 'b, N: Network> Waves<'a, 'b, N> {
    fn new(draft: &'a mut Draft<'b, N>) -> Self {
        let nodes = draft.network.nodes();
        // Each list is written one past its end, and then lengthened or not, to save a branch.
        let offers = || vec![[0; 3]; nodes + draft.network.edges() + 1];
        Self {
            heights: vec![0; nodes],
            order: vec![0; nodes + 1],
            reached: 0,
            expanded: 0,
            sought: 0,
            offers: offers(),
            offered: 0,
            older_offers: offers(),
            levels: Vec::with_capacity(nodes),
            active: VecDeque::with_capacity(nodes),
            steps: 0,
            draft,
        }
    }

    /// The kind of imbalance that more nodes have, if any has one. Many small heaps that run to a
    /// few large ones merge on the way.
    fn commoner_sign(&self) -> Result<Option<Sign>> {
        let (mut over, mut under) = (0, 0);
        for block in crate::solver::counts::blocks(self.heights.len()) {
            self.draft.control.check()?;
            for node in block {
                over += usize::from(self.draft.excess(node, 1) > 0);
                under += usize::from(self.draft.excess(node, -1) > 0);
            }
        }
        Ok((over + under > 0).then_some(if over > under { 1 } else { -1 }))
    }

    /// Sets the heights and raises the potentials.
    fn search(&mut self, sign: Sign) -> Result<()> {
        let control = self.draft.control;
        (self.reached, self.expanded, self.sought, self.offered) = (0, 0, 0, 0);
        self.levels.clear();
        for node in 0..self.heights.len() {
            control.check()?;
            let excess = self.draft.excess(node, sign);
            self.heights[node] = if excess > 0 { SOUGHT } else { UNSEEN };
            self.sought += usize::from(excess > 0);
            if let Some(cost) =
                if excess < 0 { Some(0) } else { self.draft.rise_to_room(node, sign) }
            {
                self.offers[self.offered] = [cost as u32, 0, node as u32];
                self.offered += 1;
            }
        }

        let mut cost = 0;
        while self.sought > 0 {
            let mut cheapest = u32::MAX;
            let mut offers =
                std::mem::replace(&mut self.offers, std::mem::take(&mut self.older_offers));
            let mut open = 0;
            for index in 0..std::mem::take(&mut self.offered) {
                control.check()?;
                let offer @ [cost, _, node] = offers[index];
                let is_open = self.heights[node as usize] >= UNSEEN;
                offers[open] = offer;
                open += usize::from(is_open);
                cheapest = cheapest.min(select_unpredictable(is_open, cost, u32::MAX));
            }
            if open == 0 {
                return Err(Error::Internal("stones have nowhere to go".into()));
            }
            self.levels.push((self.reached as u32, cheapest as i32));
            cost = cheapest;
            self.steps += open as u64 / 4;
            // Offers were made in order of steps, so they merge with the search as it goes.
            for &offer @ [offer_cost, height, node] in &offers[..open] {
                control.check()?;
                if offer_cost > cost {
                    self.offers[self.offered] = offer;
                    self.offered += 1;
                    continue;
                }
                self.expand(height, cost, sign)?;
                if self.heights[node as usize] >= UNSEEN {
                    self.sought -= usize::from(self.heights[node as usize] == SOUGHT);
                    self.heights[node as usize] = height;
                    self.order[self.reached] = node;
                    self.reached += 1;
                }
            }
            self.expand(UNSEEN, cost, sign)?;
            self.older_offers = offers;
        }
        self.steps += self.reached as u64 + self.heights.len() as u64 / 4;

        let potentials = &mut self.draft.flow.potentials;
        let mut end = self.reached;
        for &(start, cost) in self.levels.iter().rev().filter(|level| level.1 > 0) {
            for &node in &self.order[start as usize..end] {
                control.check()?;
                potentials[node as usize] += sign * cost;
            }
            end = start as usize;
        }
        for (node, &height) in self.heights.iter().enumerate() {
            control.check()?;
            if height >= UNSEEN && !self.draft.network.is_isolated(node) {
                potentials[node] += sign * cost as i32;
            }
        }
        Ok(())
    }

    /// Follows the links of the reached nodes that are lower than `limit`, breadth first.
    #[inline(always)]
    fn expand(&mut self, limit: u32, cost: u32, sign: Sign) -> Result<()> {
        let Self { draft, heights, order, offers, .. } = self;
        let (heights, order, offers) = (&mut heights[..], &mut order[..], &mut offers[..]);
        let (potentials, moving) =
            (&draft.flow.potentials[..heights.len()], &draft.flow.moving[..]);
        let (mut expanded, mut reached) = (self.expanded, self.reached);
        let (mut sought, mut offered) = (self.sought, self.offered);
        while expanded < reached && sought > 0 {
            draft.control.check()?;
            let node = order[expanded] as usize;
            let (height, potential) = (heights[node] + 1, potentials[node]);
            if height > limit {
                break;
            }
            expanded += 1;
            draft.network.links(node).for_each(|Link { to, edge, length, .. }| {
                let old = heights[to as usize];
                let slack = length - sign * (potentials[to as usize] - potential);
                let is_new = old >= UNSEEN;
                let is_free = (slack == 0) | (moving[edge as usize] > 0);
                heights[to as usize] = select_unpredictable(is_new & is_free, height, old);
                order[reached] = to;
                reached += usize::from(is_new & is_free);
                sought -= usize::from((old == SOUGHT) & is_free);
                offers[offered] = [cost + slack as u32, height, to];
                offered += usize::from(is_new & !is_free);
            });
        }
        (self.expanded, self.reached, self.sought, self.offered) =
            (expanded, reached, sought, offered);
        Ok(())
    }

    fn push(&mut self, sign: Sign, pr: usize) -> Result<()> {
        self.active.clear();
        for index in (0..self.reached).rev() {
            self.draft.control.check()?;
            let node = self.order[index] as usize;
            while self.draft.excess(node, sign) > 0 {
                match self.lowest_link(node, sign) {
                    (height, link) if height < self.heights[node] => self.send(node, link, sign),
                    _ => {
                        self.active.push_back(node as u32);
                        break;
                    }
                };
            }
        }
        for _ in 0..self.reached * pr / 10 {
            self.draft.control.check()?;
            let Some(node) = self.active.pop_front() else { break };
            let node = node as usize;
            while self.draft.excess(node, sign) > 0 {
                let (height @ ..UNSEEN, link) = self.lowest_link(node, sign) else { break };
                self.heights[node] = height + 1;
                let had_excess = self.draft.excess(link.to as usize, sign) > 0;
                self.send(node, link, sign);
                if !had_excess && self.draft.excess(link.to as usize, sign) > 0 {
                    self.active.push_back(link.to);
                }
            }
        }
        Ok(())
    }

    /// The lowest neighbour that `node` can send to: its height, and the link.
    #[inline(always)]
    fn lowest_link(&self, node: usize, sign: Sign) -> (u32, Link) {
        self.draft.network.links(node).fold((UNSEEN, Link::default()), |lowest, link| {
            let height = self.heights[link.to as usize];
            let is_lower = (height < lowest.0) & (self.draft.capacity(node, link, sign) > 0);
            select_unpredictable(is_lower, (height, link), lowest)
        })
    }

    /// Sends as much of the excess at `node` as `link` can take.
    #[inline(always)]
    fn send(&mut self, node: usize, link: Link, sign: Sign) {
        let (draft, to) = (&mut *self.draft, link.to as usize);
        let stones = draft.excess(node, sign).min(draft.capacity(node, link, sign));
        draft.flow.moving[link.edge as usize] +=
            stones * i64::from(draft.fall(node, to, sign).signum());
        draft.held[node] -= i64::from(sign) * stones;
        draft.held[to] += i64::from(sign) * stones;
    }
}
