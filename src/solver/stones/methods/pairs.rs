//! A comparison on open ground in which only the sites are nodes, and stones move straight from
//! one to another.
//!
//! A site gives if it has stones to spare, and receives if it lacks some or has room. By the
//! triangle inequality, what a cell both has and wants may stay, except under squared costs.

use rayon::prelude::*;

use super::{
    geometry::Geometry,
    model::{Model, Price, trade_of},
    offers::Offers,
    outcome::Outcome,
    proof::{self, Scaled},
    scale::{NetPrices, Ticks, hidden},
};
use crate::{
    Error, Result,
    grid::Grid,
    solver::{
        Control,
        blocks::tabulate,
        ground::Ground,
        stones::{
            masses::{Regions, Trade, WholeMasses},
            request::Request,
            simplex::{
                Flow, KdTree, Node, arrange, offset,
                pairs::{LEAST_COST, Pairs, SLACK},
            },
            sites::{Comparison, Site},
        },
    },
};

/// No node.
const NONE: u32 = u32::MAX;

/// What all the comparisons of a request share.
pub(crate) struct OpenGround<'a> {
    geometry: Geometry<'a>,
    pub(super) regions: Regions,
    /// For adding, and for removing.
    offers: [Option<Offers<'a>>; 2],
}

struct Bipartite<'a> {
    open: &'a OpenGround<'a>,
    sites: &'a [Site<i64>],
    /// For adding and for removing: each site's best price, or nothing.
    prices: &'a [Vec<Price>; 2],
    net: NetPrices<'a>,
    ticks: Ticks,
    pairs: Pairs,
    /// Each node's site.
    site_of: Vec<u32>,
    /// Each site's giver and receiver.
    roles: Vec<[u32; 2]>,
}

impl Model for Bipartite<'_> {
    fn nodes(&self) -> usize {
        self.site_of.len()
    }

    fn region(&self, _: usize) -> usize {
        0
    }

    fn cell(&self, node: usize) -> usize {
        self.sites[self.site_of[node] as usize].cell
    }

    fn cost(&self, from: usize, to: usize) -> f64 {
        self.open.geometry.between(self.pairs.points[from], self.pairs.points[to])
    }

    fn price(&self, node: usize, trade: Trade) -> Price {
        price(self.prices, self.site_of[node] as usize, trade)
    }

    fn junction(&self, node: usize) -> usize {
        let [giver, receiver] = self.roles[self.site_of[node] as usize];
        if self.open.geometry.is_squared { node } else { giver.min(receiver) as usize }
    }
}

fn price(prices: &[Vec<Price>; 2], site: usize, trade: Trade) -> Price {
    prices[trade as usize].get(site).copied().unwrap_or(Price::NONE)
}

impl<'a> OpenGround<'a> {
    pub(super) fn new(request: &'a Request, ground: &'a Ground, control: &Control) -> Result<Self> {
        let (geometry, mut regions) = (Geometry::new(request, ground), Regions::one());
        let read = |grid: &'a Option<Grid>| {
            grid.as_ref().map(|grid| Offers::read(grid, ground, geometry, control)).transpose()
        };
        let offers = [read(&request.add_prices)?, read(&request.remove_prices)?];
        regions.least_prices[0] =
            offers.each_ref().map(|offers| offers.as_ref().map_or(f64::INFINITY, |all| all.least));
        Ok(Self { geometry, regions, offers })
    }

    pub(super) fn solve(
        &self,
        comparison: Comparison,
        masses: &WholeMasses,
        control: &Control,
    ) -> Result<Outcome> {
        let sites = &masses.sites[..];
        let mut prices = [Vec::new(), Vec::new()];
        for (prices, offers) in prices.iter_mut().zip(&self.offers) {
            let Some(offers) = offers else { continue };
            prices.reserve_exact(sites.len());
            for site in sites {
                control.check()?;
                prices.push(offers.best(site.cell));
            }
        }
        let mut reach = self.geometry.span(sites);
        let net = NetPrices::new(masses, reach);
        if let Some(trade) = masses.forced[0] {
            // Any dearer trade could be undone, or replaced by a move.
            let may_pay = |site: &Site<i64>| [site.fewest, site.stones][trade as usize] > 0;
            let paying =
                sites.iter().zip(&prices[trade as usize]).filter(|(site, _)| may_pay(site));
            reach = paying.map(|(_, &price)| net.of(0, trade, price)).fold(reach, f64::max);
        }

        loop {
            let model =
                Bipartite::new(self, sites, &prices, net, Ticks::new::<i64>(reach)?, control)?;
            let (flow, ticks) = (model.cheapest(masses, control)?, model.ticks);
            let scaled = Scaled { nodes: &model.pairs.nodes, masses, net, ticks, slack: SLACK };
            let paid = scaled.verify(&model, &flow, control)?;
            // The optimum uses no arc that is dearer than all those of another plan together. So
            // if sites lie far apart and the moves between them are not needed, finer ticks do.
            let slack = ticks.cost(SLACK as f64);
            if 16.0 * paid.sum < reach && 1e6 * slack * paid.count as f64 > paid.sum {
                reach = paid.sum;
                continue;
            }
            if let Some(faint) = model.dearest_faint_move(&flow).filter(|&cost| cost < 1e3 * slack)
            {
                return Err(hidden(paid.dearest, faint, "make the sides of cell_size more alike"));
            }
            let mut outcome = paid.outcome(comparison, &model, masses, &flow.arcs, control)?;
            if comparison.request.include_potentials {
                outcome.potentials = model.potentials(comparison, &flow, control)?;
            }
            return Ok(outcome);
        }
    }
}

impl<'a> Bipartite<'a> {
    fn new(
        open: &'a OpenGround,
        sites: &'a [Site<i64>],
        prices: &'a [Vec<Price>; 2],
        net: NetPrices<'a>,
        ticks: Ticks,
        control: &Control,
    ) -> Result<Self> {
        let geometry = open.geometry;
        // What a site gives, and what it must and may receive.
        let role = |site: usize, side: usize| {
            let (Site { stones, fewest, .. }, room) = (sites[site], sites[site].room());
            let staying = if geometry.is_squared { 0 } else { stones.min(fewest) };
            let cost = |trade| {
                ticks.whole::<i64>(net.of(0, trade, price(prices, site, trade))).max(LEAST_COST)
            };
            match side {
                0 => Node { surplus: stones - staying, remove: cost(Trade::Remove), ..Node::EMPTY },
                _ => Node { surplus: staying - fewest, room, add: cost(Trade::Add), ..Node::EMPTY },
            }
        };
        let takes_part = |site: usize, side: usize| {
            let Node { surplus, room, .. } = role(site, side);
            surplus != 0 || room > 0
        };
        let mut places = Vec::with_capacity(2 * sites.len());
        let mut givers = 0;
        for side in 0..2 {
            givers = places.len();
            for site in (0..sites.len()).filter(|&site| takes_part(site, side)) {
                control.check()?;
                places.push((geometry.point(sites[site].cell), site as u32));
            }
            arrange(&mut places[givers..], geometry.sides(), control)?;
        }

        let mut roles = vec![[NONE; 2]; sites.len()];
        let nodes = tabulate(places.len(), control, |node| {
            let (site, side) = (places[node].1 as usize, usize::from(node >= givers));
            roles[site][side] = node as u32;
            role(site, side)
        })?;
        let (points, site_of) = places.into_iter().unzip();
        let pairs = Pairs { unit_cost: geometry.unit_cost_in(ticks), nodes, points, givers };
        Ok(Self { open, sites, prices, net, ticks, pairs, site_of, roles })
    }

    /// The cheapest flow, with potentials that no pair violates.
    fn cheapest(&self, masses: &WholeMasses, control: &Control) -> Result<Flow> {
        let own: Vec<_> = self.roles.iter().copied().filter(|own| !own.contains(&NONE)).collect();
        let mut flow = self.pairs.cheapest(&own, control)?;
        proof::level(self, &self.pairs.nodes, masses, &mut flow, control)?;
        if !self.pairs.is_feasible(&flow.potentials, control)? {
            return Err(Error::Internal("the proof fails on a pair".into()));
        }
        Ok(flow)
    }

    /// Where cells are vastly longer one way, the most that a move pays for going the other way.
    fn dearest_faint_move(&self, flow: &Flow) -> Option<f64> {
        let (geometry, points) = (self.open.geometry, &self.pairs.points);
        let axis = geometry.faint_axis()?;
        let costs = flow.arcs.iter().filter(|arc| trade_of(arc).is_none()).map(|arc| {
            let mut along = offset(points[arc.from as usize], points[arc.to as usize]);
            along[1 - axis] = 0.0;
            geometry.cost(along)
        });
        costs.filter(|&cost| cost > 0.0).reduce(f64::max)
    }

    /// Both potentials of every cell that is to have them, by c-transforms of the nodes' own.
    ///
    /// A cell's potential is the least that a unit from there could cost, counting the receivers'
    /// potentials. Under a metric that changes by no more than the distance, so it serves as the
    /// target potential too. Under squared costs, that is the lowest that suits all those potentials.
    fn potentials(
        &self,
        comparison: Comparison,
        flow: &Flow,
        control: &Control,
    ) -> Result<[Option<Grid>; 2]> {
        let (geometry, ticks) = (self.open.geometry, self.ticks);
        let cells = comparison.cells_with_potentials(control)?;
        let own = |cell: usize, side: usize| {
            let site = self.sites.binary_search_by_key(&cell, |site| site.cell).ok()?;
            flow.potentials.get(self.roles[site][side] as usize).map(|&own| own as f64)
        };
        let price = |cell: usize, trade: Trade| {
            let offers = self.open.offers[trade as usize].as_ref();
            offers.map_or(f64::MAX, |offers| ticks.real(self.net.of(0, trade, offers.best(cell))))
        };
        let each =
            |potential: &(dyn Fn(usize, usize) -> f64 + Sync)| -> Result<Vec<f64>> {
                let mut potentials = vec![0.0; cells.len()];
                potentials.par_iter_mut().with_min_len(1 << 10).enumerate().try_for_each(
                    |(i, out)| control.check().map(|()| *out = potential(i, cells[i])),
                )?;
                Ok(potentials)
            };

        let (givers, receivers) = flow.potentials.split_at(self.pairs.givers);
        let highest = match receivers {
            // With no most, a stone may stay in any cell.
            _ if comparison.request.has_no_most() => 0.0,
            [] => givers.iter().fold(0, |highest, &own| own.max(highest)) as f64,
            _ => f64::MAX,
        };
        let tree = self.pairs.receivers(&flow.potentials, control)?;
        let sources = each(&|_, cell| {
            let limit = || price(cell, Trade::Remove).min(highest);
            own(cell, 0).unwrap_or_else(|| tree.least(geometry.point(cell), limit()))
        })?;
        drop(tree);
        let targets = if geometry.is_squared {
            let mut weighted =
                tabulate(cells.len(), control, |i| (geometry.point(cells[i]), -sources[i]))?;
            arrange(&mut weighted, geometry.sides(), control)?;
            let (points, weights): (Vec<_>, Vec<_>) = weighted.into_iter().unzip();
            let tree = KdTree::new(self.pairs.unit_cost, &points, |i| weights[i], true, control)?;
            each(&|i, cell| {
                let limit = || price(cell, Trade::Add).min(-sources[i]);
                own(cell, 1).unwrap_or_else(|| -tree.least(geometry.point(cell), limit()))
            })?
        } else {
            each(&|i, cell| own(cell, 1).map_or(sources[i], |own| own.min(sources[i])))?
        };
        let sunk = self.net.sunk(0);
        let grid = |potentials: Vec<f64>| {
            comparison.grid_of(&cells, |i| ticks.cost(potentials[i]) + sunk, control).map(Some)
        };
        Ok([grid(sources)?, grid(targets)?])
    }
}
