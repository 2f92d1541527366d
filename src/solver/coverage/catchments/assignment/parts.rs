//! Where each client is served, and the cheapest client to move from one station to another.

use std::{cmp::Reverse, collections::BinaryHeap, iter};

use super::offers::Offers;
use crate::{
    Result,
    solver::{Control, coverage::catchments::growth::Scratch},
};

/// The parts that an edge lists at first. It lists twice as many each time that they run out.
const FIRST_LISTED: usize = 32;
/// Each is in a list that grows by doubling, and a part is also a station's member.
const PART_BYTES: usize = 2 * (size_of::<Part>() + size_of::<u32>());
const EDGE_BYTES: usize = 2 * size_of::<Edge>() + 4 * MOVE_BYTES;
const MOVE_BYTES: usize = 2 * size_of::<(i64, u32)>();

/// Some of one client's amount, at one station or with nobody.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) client: u32,
    pub(super) station: u32,
    /// 0 once it has moved on.
    pub(super) amount: i64,
    /// Of a unit, there.
    pub(super) cost: i64,
    /// The client's parts form a ring.
    next: u32,
}

/// The moves from one station to another. A move's *rise* is what it adds to a unit's cost.
pub(super) struct Edge {
    pub(super) to: u32,
    /// No move has a lower rise. It is the greatest integer if there is no move.
    pub(super) least: i64,
    /// The parts with the least rises, some of which may have moved on.
    listed: BinaryHeap<Reverse<(i64, u32)>>,
    /// No part that is not listed has a lower rise.
    unlisted: i64,
    most_listed: usize,
}

impl Edge {
    fn new(to: u32, least: i64) -> Self {
        Self { to, least, listed: BinaryHeap::new(), unlisted: least, most_listed: FIRST_LISTED }
    }
}

pub(super) struct Parts<'a> {
    offers: &'a Offers,
    /// It starts with one for each client, in order.
    parts: Vec<Part>,
    clients: usize,
    /// By station and then for nobody, as `edges` is: the parts that are there or have been.
    members: Vec<Vec<u32>>,
    /// By rising `to`.
    pub(super) edges: Vec<Vec<Edge>>,
    /// The most that all of those take.
    bytes: usize,
    scratch: Scratch<'a>,
}

impl<'a> Parts<'a> {
    /// Puts each of the `clients`, with its amount, where its cost plus the price is least.
    pub(super) fn new(
        offers: &'a Offers,
        clients: &[(u32, i64)],
        prices: &[i64],
        mut scratch: Scratch<'a>,
        control: &Control,
    ) -> Result<Self> {
        let bytes = PART_BYTES * clients.len() + 128 * prices.len();
        scratch.grow_to(bytes)?;
        let (parts, members) = (Vec::with_capacity(clients.len()), vec![Vec::new(); prices.len()]);
        let edges = Vec::with_capacity(prices.len());
        let mut all =
            Self { offers, parts, clients: clients.len(), members, edges, bytes, scratch };
        for (next, &(client, amount)) in (0..).zip(clients) {
            control.check()?;
            let best = offers.of(client).min_by_key(|&(at, cost)| cost + prices[at as usize]);
            let (station, cost) = best.unwrap_or_default();
            all.parts.push(Part { client, station, amount, cost, next });
            all.members[station as usize].push(next);
        }

        let (mut leasts, mut ends) = (vec![i64::MAX; prices.len()], Vec::new());
        for members in &all.members {
            for part in members.iter().map(|&member| all.parts[member as usize]) {
                control.check()?;
                for (to, cost) in offers.of(part.client).filter(|offer| offer.0 != part.station) {
                    let least = &mut leasts[to as usize];
                    ends.extend((*least == i64::MAX).then_some(to));
                    *least = (cost - part.cost).min(*least);
                }
            }
            all.bytes += EDGE_BYTES * ends.len();
            all.scratch.grow_to(all.bytes)?;
            ends.sort_unstable();
            let edge = |to| Edge::new(to, std::mem::replace(&mut leasts[to as usize], i64::MAX));
            all.edges.push(ends.drain(..).map(edge).collect());
        }
        Ok(all)
    }

    /// The parts that hold something, by client.
    pub(super) fn all(&self) -> impl Iterator<Item = Part> {
        let parts = (0..self.clients as u32).flat_map(|first| self.ring(first));
        parts.map(|part| self.parts[part as usize]).filter(|part| part.amount > 0)
    }

    fn ring(&self, first: u32) -> impl Iterator<Item = u32> {
        let next =
            move |&part: &u32| Some(self.parts[part as usize].next).filter(|&it| it != first);
        iter::successors(Some(first), next)
    }

    pub(super) fn amount(&self, part: u32) -> i64 {
        self.parts[part as usize].amount
    }

    /// The least rise of a move from one station to another, and its part.
    pub(super) fn cheapest(&mut self, from: u32, to: u32) -> Option<(i64, u32)> {
        let edges = &mut self.edges[from as usize];
        let index = edges.binary_search_by_key(&to, |edge| edge.to).ok()?;
        let (edge, parts) = (&mut edges[index], &self.parts);
        while edge.listed.peek().is_some_and(|top| parts[top.0.1 as usize].amount == 0) {
            edge.listed.pop();
        }
        if edge.listed.is_empty() && edge.unlisted < i64::MAX {
            let rise = |&member: &u32| {
                let part = Some(parts[member as usize]).filter(|part| part.amount > 0)?;
                Some((self.offers.cost_at(part.client, to)? - part.cost, member))
            };
            let mut moves: Vec<_> = self.members[from as usize].iter().filter_map(rise).collect();
            edge.unlisted = i64::MAX;
            if moves.len() > edge.most_listed {
                edge.unlisted = moves.select_nth_unstable(edge.most_listed).1.0;
                moves.truncate(edge.most_listed);
                edge.most_listed *= 2;
            }
            self.bytes += MOVE_BYTES * moves.len().saturating_sub(edge.listed.capacity());
            edge.listed.extend(moves.into_iter().map(Reverse));
        }
        let cheapest = edge.listed.peek().map(|top| top.0);
        edge.least = cheapest.map_or(i64::MAX, |(rise, _)| rise);
        cheapest
    }

    /// Moves an `amount` of `part` to a station that reaches it, by a move with this `rise`.
    pub(super) fn shift(&mut self, (rise, part): (i64, u32), to: u32, amount: i64) -> Result<()> {
        self.parts[part as usize].amount -= amount;
        let Part { client, cost, next, .. } = self.parts[part as usize];
        let known = self.ring(part).find(|&it| self.parts[it as usize].station == to);
        let there = known.unwrap_or(self.parts.len() as u32);
        if known.is_none() {
            self.parts.push(Part { client, station: to, amount: 0, cost: cost + rise, next });
            self.parts[part as usize].next = there;
            self.members[to as usize].push(there);
            self.bytes += PART_BYTES;
        }
        self.parts[there as usize].amount += amount;
        if self.amount(there) == amount {
            self.list_moves(there);
        }
        self.scratch.grow_to(self.bytes)
    }

    /// Tells each edge of a part that has just arrived.
    fn list_moves(&mut self, arrived: u32) {
        let part = self.parts[arrived as usize];
        let edges = &mut self.edges[part.station as usize];
        for (to, cost) in self.offers.of(part.client).filter(|offer| offer.0 != part.station) {
            let rise = cost - part.cost;
            let index = edges.binary_search_by_key(&to, |edge| edge.to).unwrap_or_else(|index| {
                edges.insert(index, Edge::new(to, rise));
                self.bytes += EDGE_BYTES;
                index
            });
            let edge = &mut edges[index];
            if rise < edge.unlisted {
                let room = edge.listed.capacity();
                edge.listed.push(Reverse((rise, arrived)));
                self.bytes += MOVE_BYTES / 2 * (edge.listed.capacity() - room);
                edge.least = edge.least.min(rise);
            }
        }
    }
}
