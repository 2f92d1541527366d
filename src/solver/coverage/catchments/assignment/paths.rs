//! Successive shortest paths among the stations (Tokuyama and Nakano 1995; Brenner 2008).
//!
//! Every part is always where its cost plus the price is least. A station *keeps* up to its room,
//! and all of it if it has a price. What it holds beyond that is its *excess*, which may be
//! negative. Nobody is one more node, whose price is 0 and whose excess balances the others'.
//! Dijkstra's method finds the cheapest chain of moves from an excess to a lack, prices rise until
//! that chain costs nothing, and as much as can goes along it. With no excess left, that is optimal.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{offers::Offers, parts::Parts};
use crate::{
    Error, Result,
    solver::{
        Control,
        coverage::catchments::growth::{Growth, Scratch},
    },
};

/// One link of a chain.
#[derive(Clone, Copy, Default)]
struct Link {
    from: u32,
    to: u32,
    /// Otherwise a station only keeps more, or from nobody keeps less.
    moves_part: bool,
}

/// Its lists are by station, and then for nobody.
pub(super) struct Assigner<'a> {
    offers: &'a Offers,
    rooms: &'a [i64],
    pub(super) parts: Parts<'a>,
    pub(super) prices: Vec<i64>,
    kept: Vec<i64>,
    excess: Vec<i64>,
    /// Of a search: each node's distance and last link, and the nodes that have one.
    labels: Vec<(i64, Link)>,
    labelled: Vec<u32>,
    heap: BinaryHeap<Reverse<(i64, u32)>>,
}

impl<'a> Assigner<'a> {
    /// The optimum for `clients` with their amounts, from any `prices`. Good ones make it quick.
    pub(super) fn solve(
        (offers, rooms): (&'a Offers, &'a [i64]),
        clients: &[(u32, i64)],
        prices: Vec<i64>,
        growth: &'a Growth,
        control: &Control,
    ) -> Result<Self> {
        let parts = Parts::new(offers, clients, &prices, Scratch::new(growth), control)?;
        let mut excess = vec![0; prices.len()];
        parts.all().for_each(|part| excess[part.station as usize] += part.amount);
        let keeps = |(station, &room): (usize, &i64)| match prices[station] {
            0 => room.min(excess[station]),
            _ => room,
        };
        let kept: Vec<_> = rooms.iter().enumerate().map(keeps).collect();
        excess.iter_mut().zip(&kept).for_each(|(excess, kept)| *excess -= kept);
        excess[rooms.len()] = -excess[..rooms.len()].iter().sum::<i64>();

        let labels = vec![(i64::MAX, Link::default()); prices.len()];
        let (labelled, heap) = (Vec::new(), BinaryHeap::new());
        let mut state = Self { offers, rooms, parts, prices, kept, excess, labels, labelled, heap };
        let (mut chain, mut moves) = (Vec::new(), Vec::new());
        for node in 0..=offers.nobody {
            while state.excess[node as usize] > 0 {
                control.check()?;
                state.find_chain(node, &mut chain)?;
                // Where clients tie, one chain serves for many.
                while state.send(&chain, &mut moves)? {
                    control.check()?;
                }
            }
        }
        Ok(state)
    }

    /// Finds a `chain` from `source` to a lack, last link first, and makes it cost nothing.
    fn find_chain(&mut self, source: u32, chain: &mut Vec<Link>) -> Result<()> {
        let Self { offers, rooms, parts, prices, kept, excess, labels, labelled, heap } = self;
        let nobody = offers.nobody;
        labelled.drain(..).for_each(|node| labels[node as usize].0 = i64::MAX);
        heap.clear();
        heap.push(Reverse((0, source)));
        labels[source as usize].0 = 0;
        labelled.push(source);
        // The nearest lack so far.
        let (mut least, mut end) = (i64::MAX, source);
        while let Some(Reverse((distance, from))) = heap.pop()
            && distance < least
        {
            if distance > labels[from as usize].0 {
                continue;
            }
            let start = distance - prices[from as usize];
            let mut reach = |to: u32, rise: i64, moves_part: bool| {
                let (distance, label) =
                    (start + rise + prices[to as usize], &mut labels[to as usize]);
                if distance < label.0.min(least) {
                    labelled.extend((label.0 == i64::MAX).then_some(to));
                    *label = (distance, Link { from, to, moves_part });
                    match excess[to as usize] < 0 {
                        true => (least, end) = (distance, to),
                        false => heap.push(Reverse((distance, to))),
                    }
                }
            };
            if from == nobody {
                (0..nobody).for_each(|station| reach(station, 0, false));
            } else if kept[from as usize] < rooms[from as usize] {
                reach(nobody, 0, false);
            }
            for edge in parts.edges[from as usize].iter().filter(|edge| edge.least < i64::MAX) {
                reach(edge.to, edge.least, true);
            }
        }
        if end == source {
            return Err(Error::Internal("the assignment found nowhere for an excess".into()));
        }

        for &node in labelled.iter() {
            prices[node as usize] += (least - labels[node as usize].0).max(0);
        }
        if let shift @ 1.. = prices[nobody as usize] {
            prices.iter_mut().for_each(|price| *price -= shift);
        }
        chain.clear();
        while end != source {
            chain.push(labels[end as usize].1);
            end = labels[end as usize].1.from;
        }
        Ok(())
    }

    /// Sends all it can along `chain`, unless that now costs something or is of no use.
    fn send(&mut self, chain: &[Link], moves: &mut Vec<Option<(i64, u32)>>) -> Result<bool> {
        let (source, end) = (chain[chain.len() - 1].from as usize, chain[0].to as usize);
        let mut amount = self.excess[source].min(-self.excess[end]);
        moves.clear();
        for &Link { from, to, moves_part } in chain {
            let fall = self.prices[from as usize] - self.prices[to as usize];
            let cheapest = moves_part.then(|| self.parts.cheapest(from, to)).flatten();
            amount = amount.min(match cheapest {
                Some((rise, part)) if rise == fall => self.parts.amount(part),
                _ if moves_part => 0,
                // No load is negative, so nor is what is kept in the end.
                _ if from == self.offers.nobody => i64::MAX,
                _ => self.rooms[from as usize] - self.kept[from as usize],
            });
            moves.push(cheapest);
        }
        if amount == 0 {
            return Ok(false);
        }
        for (&Link { from, to, .. }, &cheapest) in chain.iter().zip(&*moves) {
            match cheapest {
                Some(cheapest) => self.parts.shift(cheapest, to, amount)?,
                None if from == self.offers.nobody => self.kept[to as usize] -= amount,
                None => self.kept[from as usize] += amount,
            }
        }
        self.excess[source] -= amount;
        self.excess[end] += amount;
        Ok(true)
    }

    /// The proof: no part would pay less elsewhere, and each station is within its room, and full
    /// if it has a price.
    pub(super) fn check(&self, control: &Control) -> Result<()> {
        let (mut loads, mut holds) = (vec![0; self.prices.len()], true);
        let pays = |(station, cost): (u32, i64)| cost + self.prices[station as usize];
        for part in self.parts.all() {
            control.check()?;
            loads[part.station as usize] += part.amount;
            holds &= self.offers.of(part.client).map(pays).min()
                == Some(pays((part.station, part.cost)));
        }
        for ((&room, load), &price) in self.rooms.iter().zip(loads).zip(&self.prices) {
            holds &= load == room && price >= 0 || load < room && price == 0;
        }
        holds.then_some(()).ok_or_else(|| Error::Internal("the assignment is not optimal".into()))
    }
}
