//! A comparison in which each place of the ground is a node, and stones move by its steps.

use std::sync::OnceLock;

use super::{
    forest::Forest,
    model::{Model, Price},
    outcome::Outcome,
    proof::{self, Scaled},
    scale::{NetPrices, Ticks, hidden},
};
use crate::{
    Error, Result,
    grid::Grid,
    solver::{
        Control,
        blocks::{blocks, tabulate, zeroed},
        ground::{Graph, Ground},
        stones::{
            masses::{Regions, Trade, WholeMasses},
            request::Request,
            simplex::{Arc, Cost, Node, edges},
            sites::Comparison,
        },
    },
};

/// Costs take 64 bits if the reach is at most this many times the cheapest, which is then 2^34
/// ticks or more.
const NARROW_RANGE: f64 = (1 << 21) as f64;

/// A step or price of fewer ticks is lost in rounding.
const FEWEST_TICKS: f64 = (1 << 20) as f64;

const TRADES: [Trade; 2] = [Trade::Add, Trade::Remove];

/// The nodes and the edges for each cell.
fn size_per_cell(ground: &Ground) -> [usize; 2] {
    let nodes = 1 + usize::from(ground.has_corners());
    [nodes, nodes * Graph::steps_per_place(ground.metric) / 2]
}

/// The most bytes for a cell in the forest, and in a comparison whose costs take 64 bits.
pub(super) fn bytes_per_cell(ground: &Ground, include_transfers: bool) -> [u64; 2] {
    let [nodes, edges] = size_per_cell(ground).map(|count| count as u64);
    let splitting = if include_transfers { 330 * nodes } else { 0 };
    [16 * nodes, splitting.max(280 * nodes + 48 * edges)]
}

/// What all the comparisons of a request share.
pub(crate) struct Steps<'a> {
    ground: &'a Ground,
    graph: Graph<'a>,
    forest: Forest,
    pub(super) regions: Regions,
    /// Each cell's price of adding, and of removing; empty where the request sets none.
    prices: [Vec<f64>; 2],
    /// What costs of 128 bits take more, and whether the call has been given that.
    wide_bytes: u64,
    wide_reserved: OnceLock<Result<()>>,
}

impl Model for Steps<'_> {
    fn nodes(&self) -> usize {
        self.graph.places()
    }

    fn region(&self, node: usize) -> usize {
        let cells = self.ground.shape.cells();
        if node < cells {
            return self.regions.of(node);
        }
        // A corner is in the region of any cell that it has a leg to.
        let mut cell = usize::MAX;
        self.graph.visit_steps(node, false, |to, _| cell = cell.min(to));
        if cell < cells { self.regions.of(cell) } else { usize::MAX }
    }

    fn cell(&self, node: usize) -> usize {
        node % self.ground.shape.cells()
    }

    fn cost(&self, from: usize, to: usize) -> f64 {
        // The step is taken as the arcs had it, since the two ways may round differently.
        let mut least = f64::INFINITY;
        for (start, end) in [(from, to), (to, from)] {
            self.graph.visit_steps(start, true, |next, cost| {
                least = if next == end { least.min(cost) } else { least };
            });
        }
        least
    }

    fn price(&self, cell: usize, trade: Trade) -> Price {
        match self.prices[trade as usize].get(cell) {
            Some(&total) if total.is_finite() => {
                let least = self.regions.least_prices[self.regions.of(cell)][trade as usize];
                Price { total, above_least: total - least, cell }
            }
            _ => Price::NONE,
        }
    }
}

impl<'a> Steps<'a> {
    /// For `width` comparisons at once.
    pub(super) fn new(
        request: &Request,
        ground: &'a Ground,
        width: usize,
        control: &Control,
    ) -> Result<Self> {
        let (cells, mut regions) = (ground.shape.cells(), Regions::find(ground, control)?);
        let mut read = |grid: &Option<Grid>, trade: Trade| -> Result<Vec<f64>> {
            let Some(grid) = grid else { return Ok(Vec::new()) };
            let mut prices = zeroed::<f64>(cells)?;
            for block in blocks(cells) {
                control.check()?;
                grid.read(block.start, &mut prices[block.clone()]);
                for (cell, price) in block.clone().zip(&mut prices[block]) {
                    let region = regions.of(cell);
                    match regions.least_prices.get_mut(region) {
                        Some(least) => least[trade as usize] = least[trade as usize].min(*price),
                        None => *price = f64::INFINITY,
                    }
                }
            }
            Ok(prices)
        };
        let prices =
            [read(&request.add_prices, Trade::Add)?, read(&request.remove_prices, Trade::Remove)?];
        let graph = Graph::new(ground, control)?;
        let forest = Forest::new(&graph, cells * size_per_cell(ground)[1], control)?;
        let wide_bytes = (width * cells) as u64 * bytes_per_cell(ground, false)[1];
        Ok(Self {
            ground,
            graph,
            forest,
            regions,
            prices,
            wide_bytes,
            wide_reserved: OnceLock::new(),
        })
    }

    pub(super) fn solve(
        &self,
        comparison: Comparison,
        masses: &WholeMasses,
        control: &Control,
    ) -> Result<Outcome> {
        let net = NetPrices::new(masses, self.forest.diameter);
        let mut cheapest = self.forest.cheapest_step;
        for block in blocks(self.prices[0].len().max(self.prices[1].len())) {
            control.check()?;
            let prices = block.flat_map(|cell| self.net_prices(net, cell));
            cheapest = prices.filter(|&price| price > 0.0).fold(cheapest, f64::min);
        }
        let is_narrow = |reach: f64| reach / NARROW_RANGE <= cheapest;
        let mut reach = self.forest.diameter + net.dearest_forced();
        if !is_narrow(reach) {
            let prices = |node| self.net_prices(net, node);
            reach = reach.min(self.forest.reach(&masses.sites, prices, control)?);
        }
        if is_narrow(reach) {
            return self.solve_in::<i64>(comparison, masses, net, reach, control);
        }
        self.wide_reserved.get_or_init(|| control.reserve(self.wide_bytes)).clone()?;
        self.solve_in::<i128>(comparison, masses, net, reach, control)
    }

    fn net_prices(&self, net: NetPrices, node: usize) -> [f64; 2] {
        TRADES.map(|trade| net.of(self.regions.of(node), trade, self.price(node, trade)))
    }

    fn solve_in<C: Cost>(
        &self,
        comparison: Comparison,
        masses: &WholeMasses,
        net: NetPrices,
        reach: f64,
        control: &Control,
    ) -> Result<Outcome> {
        let ticks = Ticks::new::<C>(reach)?;
        let mut nodes = tabulate(self.nodes(), control, |node| {
            let prices = self.net_prices(net, node);
            let [add, remove] = prices.map(|price| ticks.whole::<C>(price).max(C::from(1)));
            Node { add, remove, ..Node::EMPTY }
        })?;
        for site in &masses.sites {
            (nodes[site.cell].surplus, nodes[site.cell].room) = (site.surplus(), site.room());
        }
        let mut arcs =
            Vec::with_capacity(self.ground.shape.cells() * size_per_cell(self.ground)[1]);
        for from in 0..nodes.len() {
            control.check()?;
            self.graph.visit_steps(from, true, |to, cost| {
                arcs.push(Arc { from: from as u32, to: to as u32, cost: ticks.whole::<C>(cost) });
            });
        }
        let places =
            tabulate(nodes.len(), control, |node| self.graph.point(node).map(|x| x as u32))?;
        let mut flow = edges::cheapest(&nodes, places, &arcs, control)?;
        proof::level(self, &nodes, masses, &mut flow, control)?;

        // Costs were rounded down, so potentials that suit them suit the true ones, along any path.
        let potential = |node: u32| flow.potentials[node as usize];
        let is_steep =
            |arc: &Arc<C>| (potential(arc.from) - potential(arc.to)).wrapping_abs() > arc.cost;
        if arcs.iter().any(is_steep) {
            return Err(Error::Internal("the proof fails on an edge".into()));
        }
        drop(arcs);
        let scaled = Scaled { nodes: &nodes, masses, net, ticks, slack: 1 };
        let paid = scaled.verify(self, &flow, control)?;
        if ticks.real(paid.cheapest) < FEWEST_TICKS {
            let remedy =
                "bring the costs and prices closer together, or make the vast ones Infinity";
            return Err(hidden(paid.dearest, paid.cheapest, remedy));
        }
        drop(nodes);
        let mut outcome = paid.outcome(comparison, self, masses, &flow.arcs, control)?;
        if comparison.request.include_potentials {
            // With no most, a stone may stay in any cell, though only the sites were given room.
            let highest = if comparison.request.has_no_most() { 0.0 } else { f64::INFINITY };
            let potential = |cell: usize| {
                let potential = ticks.cost(flow.potentials[cell].real()).min(highest);
                potential + net.sunk(self.regions.of(cell))
            };
            // Zeros prove a plan that is free, and do not show the tick that a free price is given.
            let is_free = paid.dearest == 0.0;
            let potential = |cell| if is_free { 0.0 } else { potential(cell) };
            let shape = self.ground.shape;
            outcome.potentials = if comparison.request.is_plain() {
                let steps = tabulate(shape.cells(), control, |cell| potential(cell) as i32)?;
                [Some(Grid::new(shape.rows(), shape.cols(), steps)?), None]
            } else {
                comparison.same_potentials(potential, control)?
            };
        }
        Ok(outcome)
    }
}
