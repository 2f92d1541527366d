//! Bounding what the optimum pays for a unit, by a minimum spanning forest of the ground's steps.
//!
//! The optimum differs from any other plan by cycles, and none of them may cost more than it saves.
//! So it uses no step or price that is dearer than all of that plan's steps and prices together.
//! Kruskal's order finds a plan whose dearest step is one that every plan has to match.

use crate::{
    Result,
    solver::{
        Control,
        blocks::{sort_by_key, tabulate},
        ground::Graph,
        stones::sites::Site,
    },
};

#[derive(Clone, Copy)]
struct Edge {
    cost: f64,
    ends: [u32; 2],
}

pub(super) struct Forest {
    nodes: usize,
    /// The cheapest first.
    edges: Vec<Edge>,
    /// The cost of its longest path, which no shortest path on the ground passes.
    pub(super) diameter: f64,
    /// Of all the steps that are not free.
    pub(super) cheapest_step: f64,
}

/// Nodes that some of the forest's edges join.
#[derive(Clone, Copy)]
struct Component {
    surplus: i64,
    room: i64,
    least_prices: [f64; 2],
    /// The sum of its edges.
    weight: f64,
    /// The sum of the edges and prices that one of its plans uses; infinite if it has none.
    used: f64,
}

impl Component {
    /// Considers the plan that uses all of its edges.
    fn settled(self) -> Self {
        let price = match self.surplus {
            ..0 => self.least_prices[0],
            surplus if surplus > self.room => self.least_prices[1],
            _ => 0.0,
        };
        Self { used: self.used.min(self.weight + price), ..self }
    }

    fn joined(self, other: Self, cost: f64) -> Self {
        Self {
            surplus: self.surplus + other.surplus,
            room: self.room.saturating_add(other.room),
            least_prices: [0, 1].map(|i| self.least_prices[i].min(other.least_prices[i])),
            weight: self.weight + cost + other.weight,
            used: self.used + other.used,
        }
        .settled()
    }
}

impl Forest {
    /// Of a `graph` that has at most so many `steps`.
    pub(super) fn new(graph: &Graph, steps: usize, control: &Control) -> Result<Self> {
        let (nodes, mut edges) = (graph.places(), Vec::with_capacity(steps));
        for from in 0..nodes {
            control.check()?;
            graph.visit_steps(from, true, |to, cost| {
                edges.push(Edge { cost, ends: [from as u32, to as u32] });
            });
        }
        // Costs are from 0 up, so their bits are in their order.
        sort_by_key(&mut edges, |edge| edge.cost.abs().to_bits(), control)?;
        let cheapest = edges.iter().find(|edge| edge.cost > 0.0);
        let cheapest_step = cheapest.map_or(f64::INFINITY, |edge| edge.cost);
        let (mut sets, mut kept) = (DisjointSets::new(nodes, control)?, Vec::with_capacity(nodes));
        for edge in edges {
            control.check()?;
            kept.extend(sets.join(edge.ends).map(|_| edge));
        }
        Ok(Self { nodes, diameter: diameter(nodes, &kept, control)?, edges: kept, cheapest_step })
    }

    /// The bound for these `sites`, where `prices` gives a node's price of adding and of removing.
    pub(super) fn reach(
        &self,
        sites: &[Site<i64>],
        prices: impl Fn(usize) -> [f64; 2],
        control: &Control,
    ) -> Result<f64> {
        let mut sites = sites.iter().peekable();
        let mut components = tabulate(self.nodes, control, |node| {
            let site = sites.next_if(|site| site.cell == node);
            let (surplus, room) = site.map_or((0, 0), |site| (site.surplus(), site.room()));
            let (least_prices, used) = (prices(node), f64::INFINITY);
            Component { surplus, room, least_prices, weight: 0.0, used }.settled()
        })?;
        let mut sets = DisjointSets::new(self.nodes, control)?;
        for edge in &self.edges {
            control.check()?;
            if let Some([kept, merged]) = sets.join(edge.ends) {
                components[kept] = components[kept].joined(components[merged], edge.cost);
                components[merged].used = 0.0;
            }
        }
        Ok(components.iter().map(|component| component.used).fold(0.0, f64::max))
    }
}

/// Takes the leaves off one by one, and hands each one's height to its neighbour.
fn diameter(nodes: usize, edges: &[Edge], control: &Control) -> Result<f64> {
    // Each node's degree, the exclusive or of its edges' numbers, and its height.
    let mut nodes = tabulate(nodes, control, |_| (0_u32, 0_u32, 0.0_f64))?;
    for (number, edge) in (0..).zip(edges) {
        control.check()?;
        for end in edge.ends {
            let (degree, numbers, _) = &mut nodes[end as usize];
            (*degree, *numbers) = (*degree + 1, *numbers ^ number);
        }
    }
    let mut diameter = 0.0_f64;
    for start in 0..nodes.len() {
        let mut leaf = start;
        while let (1, number, height) = nodes[leaf] {
            control.check()?;
            let Edge { cost, ends } = edges[number as usize];
            nodes[leaf].0 = 0;
            leaf ^= (ends[0] ^ ends[1]) as usize;
            let (degree, numbers, theirs) = nodes[leaf];
            diameter = diameter.max(height + cost + theirs);
            nodes[leaf] = (degree - 1, numbers ^ number, theirs.max(height + cost));
        }
    }
    Ok(diameter)
}

/// Each node's parent, with path halving.
struct DisjointSets(Vec<u32>);

impl DisjointSets {
    fn new(nodes: usize, control: &Control) -> Result<Self> {
        tabulate(nodes, control, |node| node as u32).map(Self)
    }

    /// Gives the root that stays and the one that is merged into it, unless they were the same.
    fn join(&mut self, ends: [u32; 2]) -> Option<[usize; 2]> {
        let [one, other] = ends.map(|end| {
            let mut node = end as usize;
            while self.0[node] as usize != node {
                self.0[node] = self.0[self.0[node] as usize];
                node = self.0[node] as usize;
            }
            node
        });
        let [kept, merged] = [one.min(other), one.max(other)];
        self.0[merged] = kept as u32;
        (kept != merged).then_some([kept, merged])
    }
}
