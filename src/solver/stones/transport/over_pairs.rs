//! A comparison on open ground in which only the sites are nodes, and stones move straight from
//! one to another.
//!
//! A site gives if it has stones to spare, and receives if it lacks some or has room. By the
//! triangle inequality, what a cell both has and wants may stay, except under squared costs.

use super::{
    geometry::{Geometry, Reach, Ticks},
    ledger::{Entry, Ledger, Trade},
    market::Market,
    model::{Model, Outcome},
    plan, proof,
    terrain::Region,
};
use crate::{
    Error, Result,
    solver::{
        Control,
        blocks::tabulate,
        stones::{
            simplex::{
                Flow, Node, arrange,
                pairs::{LEAST_COST, Pairs, SLACK},
            },
            sites::Comparison,
        },
    },
};

/// No node.
const NONE: u32 = u32::MAX;

/// What all the comparisons of a request share.
pub(super) struct OpenGround<'a> {
    pub(super) geometry: Geometry,
    /// For adding, and for removing.
    pub(super) markets: [Option<Market<'a>>; 2],
    /// The most sites that a comparison has.
    pub(super) sites: usize,
}

struct Bipartite<'a> {
    geometry: Geometry,
    entries: &'a [Entry],
    /// For adding and for removing: each site's best price and its cell, or nothing.
    prices: [Vec<(f64, usize)>; 2],
    pairs: Pairs,
    /// Each node's site.
    sites: Vec<u32>,
    /// Each site's giver and receiver.
    roles: Vec<[u32; 2]>,
}

impl Model for Bipartite<'_> {
    fn nodes(&self) -> usize {
        self.sites.len()
    }

    fn region(&self, _: usize) -> usize {
        0
    }

    fn cell(&self, node: usize) -> usize {
        self.entries[self.sites[node] as usize].cell
    }

    fn cost(&self, from: usize, to: usize) -> f64 {
        self.geometry.between(self.pairs.points[from], self.pairs.points[to])
    }

    fn price(&self, node: usize, trade: Trade) -> (f64, usize) {
        price(&self.prices, self.sites[node] as usize, trade)
    }

    fn junction(&self, node: usize) -> usize {
        let [giver, receiver] = self.roles[self.sites[node] as usize];
        if self.geometry.is_squared { node } else { giver.min(receiver) as usize }
    }
}

fn price(prices: &[Vec<(f64, usize)>; 2], site: usize, trade: Trade) -> (f64, usize) {
    prices[trade as usize].get(site).copied().unwrap_or((f64::INFINITY, 0))
}

pub(super) fn solve(
    ground: &OpenGround,
    comparison: Comparison,
    control: &Control,
) -> Result<Outcome> {
    let OpenGround { geometry, ref markets, sites } = *ground;
    let request = comparison.request;
    let has_prices = markets.each_ref().map(|market| market.as_ref().is_some_and(Market::is_open));
    let ledger =
        Ledger::read(comparison, sites, &[Region { first_cell: 0, has_prices }], |_| 0, control)?;
    let entries = &ledger.entries[..];
    let mut prices = [Vec::new(), Vec::new()];
    for (prices, market) in prices.iter_mut().zip(markets) {
        let Some(market) = market else { continue };
        prices.reserve_exact(entries.len());
        for entry in entries {
            control.check()?;
            prices.push(market.best(entry.cell));
        }
    }

    let mut reach = Reach::default();
    if ledger.accounts[0].has_travel {
        reach.travel = geometry.span(entries.iter().map(|entry| entry.cell));
    }
    if let Some(trade) = ledger.accounts[0].forced {
        let paying = (0..entries.len()).filter(|&site| entries[site].may_pay(trade));
        reach.trade = paying.map(|site| price(&prices, site, trade).0).fold(0.0, f64::max);
    }
    let ticks = Ticks::new(reach)?;

    let model = Bipartite::new(geometry, entries, prices, ticks, control)?;
    let own: Vec<_> = model.roles.iter().copied().filter(|roles| !roles.contains(&NONE)).collect();
    let mut flow = model.pairs.cheapest(&own, control)?;
    proof::lower(&model, &model.pairs.nodes, &ledger, &mut flow, control)?;
    if !model.pairs.is_feasible(&flow.potentials, control)? {
        return Err(Error::Internal("the proof fails on a pair".into()));
    }
    let gap = proof::verify(&model, &model.pairs.nodes, &ledger, &flow, (ticks, SLACK), control)?;

    let mut outcome = proof::total(&model, &ledger, &flow.arcs, (gap, reach), control)?;
    // The moves of a plain request are added up exactly, from its transfers.
    if request.include_transfers || (request.is_plain() && request.batch.is_none()) {
        outcome.transfers = plan::transfers(request, &model, &ledger, &flow.arcs, control)?;
    }
    if request.include_potentials {
        outcome.potentials = model.potentials(&flow, ticks, control)?;
    }
    Ok(outcome)
}

impl<'a> Bipartite<'a> {
    fn new(
        geometry: Geometry,
        entries: &'a [Entry],
        prices: [Vec<(f64, usize)>; 2],
        ticks: Ticks,
        control: &Control,
    ) -> Result<Self> {
        // What a site gives, and what it must and may receive.
        let role = |site: usize, side: usize| {
            let Entry { stones, fewest, room, .. } = entries[site];
            let staying = if geometry.is_squared { 0 } else { stones.min(fewest) };
            let cost = |trade| ticks.whole(price(&prices, site, trade).0).max(LEAST_COST);
            match side {
                0 => Node { surplus: stones - staying, remove: cost(Trade::Remove), ..Node::EMPTY },
                _ => Node { surplus: staying - fewest, room, add: cost(Trade::Add), ..Node::EMPTY },
            }
        };
        let takes_part = |site: usize, side: usize| {
            let Node { surplus, room, .. } = role(site, side);
            surplus != 0 || room > 0
        };
        let mut places = Vec::with_capacity(2 * entries.len());
        let mut givers = 0;
        for side in 0..2 {
            givers = places.len();
            for site in (0..entries.len()).filter(|&site| takes_part(site, side)) {
                control.check()?;
                places.push((geometry.point(entries[site].cell), site as u32));
            }
            arrange(&mut places[givers..], geometry.sides(), control)?;
        }

        let mut roles = vec![[NONE; 2]; entries.len()];
        let nodes = tabulate(places.len(), control, |node| {
            let (site, side) = (places[node].1 as usize, usize::from(node >= givers));
            roles[site][side] = node as u32;
            role(site, side)
        })?;
        let (points, sites) = places.into_iter().unzip();
        let pairs = Pairs { ruler: geometry.ruler_in(ticks), nodes, points, givers };
        Ok(Self { geometry, entries, prices, pairs, sites, roles })
    }

    /// Both potentials of every site, those that are no node too.
    ///
    /// A site's potential is the least that a unit from there could cost, counting the receivers'
    /// own potentials. Under a metric that changes by no more than the distance, so it serves as
    /// the target potential too.
    fn potentials(
        &self,
        flow: &Flow,
        ticks: Ticks,
        control: &Control,
    ) -> Result<Vec<(usize, [f64; 2])>> {
        let givers = &flow.potentials[..self.pairs.givers];
        let highest = givers.iter().fold(0, |highest, &potential| potential.max(highest)) as f64;
        let tree = self.pairs.receivers(&flow.potentials, control)?;
        let mut potentials = Vec::with_capacity(self.entries.len());
        for (site, entry) in self.entries.iter().enumerate() {
            control.check()?;
            let [as_giver, as_receiver] =
                self.roles[site].map(|node| flow.potentials.get(node as usize).map(|&p| p as f64));
            let least = as_giver.unwrap_or_else(|| {
                let limit = ticks.real(price(&self.prices, site, Trade::Remove).0).min(highest);
                tree.nearest::<1>(self.geometry.point(entry.cell), limit)
                    .next()
                    .map_or(limit, |(_, sum)| sum)
            });
            let target = match self.geometry.is_squared {
                true => as_receiver.unwrap_or(highest),
                false => as_receiver.map_or(least, |own| own.min(least)),
            };
            potentials.push(entry.potentials([least, target].map(|height| ticks.cost(height))));
        }
        Ok(potentials)
    }
}
