//! The cheapest flow on edges that join neighbouring cells and may be taken either way.
//!
//! The nodes of each 2 x 2 block that are joined within the block form a *cluster*, and the one
//! with the cheapest edge, its *anchor*, stands for it. A coarse edge is a real path between two
//! anchors. The coarse problem's optimal tree, with the paths to the anchors, spans the fine nodes,
//! and as edges go both ways, any spanning tree is feasible.

use super::{
    basis::{Basis, Start, Tie},
    cost::Cost,
    network::{Arc, Flow, Node, ROOT},
    pricing::Simplex,
};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// A network with at most this many edges is solved without a coarser one.
const COARSEST: usize = 24;

/// No node, cluster or edge.
const NONE: u32 = u32::MAX;

/// The cheapest flow among `nodes`, whose `places` are their rows and columns.
pub(crate) fn cheapest<C: Cost>(
    nodes: &[Node<C>],
    places: Vec<[u32; 2]>,
    edges: &[Arc<C>],
    control: &Control,
) -> Result<Flow<C>> {
    Ok(solve(nodes, places, edges, control)?.into_flow())
}

fn solve<'a, C: Cost>(
    nodes: &'a [Node<C>],
    places: Vec<[u32; 2]>,
    edges: &[Arc<C>],
    control: &Control,
) -> Result<Simplex<'a, C>> {
    let mut guess = Guess { forest: vec![], roots: vec![], is_full: vec![false; nodes.len()] };
    if edges.len() > COARSEST {
        let (clusters, places) = Clusters::find(places, edges, control)?;
        let coarse = Coarse::new(nodes, edges, &clusters, places.len(), control)?;
        let solved = solve(&coarse.nodes, places, &coarse.edges, control)?;
        guess.refine(nodes, edges, &clusters, &coarse, &solved.basis, control)?;
    }
    let Guess { forest, roots, is_full } = guess;
    let start =
        Start { forest: &forest, is_two_way: true, tolerance: C::ZERO, roots: &roots, is_full };
    let mut simplex = Simplex::new(Basis::new(nodes, start, control)?);
    drop((forest, roots));
    simplex.optimize(edges, control)?;
    Ok(simplex)
}

/// A fine node's place in its cluster.
#[derive(Clone, Copy)]
struct Member<C> {
    /// [`NONE`] if the node has no edges.
    cluster: u32,
    /// The first edge of its path to the anchor, and that path's cost.
    edge: u32,
    depth: C,
}

struct Clusters<C>(Vec<Member<C>>);

impl<C: Cost> Clusters<C> {
    /// The clusters, and their places on the coarse grid.
    fn find(
        places: Vec<[u32; 2]>,
        edges: &[Arc<C>],
        control: &Control,
    ) -> Result<(Self, Vec<[u32; 2]>)> {
        let block = |node: u32| places[node as usize].map(|coordinate| coordinate / 2);
        // Each node's key is its cheapest edge's cost. The least key spreads through each cluster.
        let no_edge = C::CEILING + C::CEILING;
        let mut keys = tabulate(places.len(), control, |node| (no_edge, node as u32))?;
        let mut inner = Vec::with_capacity(edges.len());
        for (number, &Arc { from, to, cost }) in edges.iter().enumerate() {
            control.check()?;
            [from, to]
                .iter()
                .for_each(|&end| keys[end as usize].0 = keys[end as usize].0.min(cost));
            if block(from) == block(to) {
                inner.push(number as u32);
            }
        }
        let alone = Member { cluster: NONE, edge: NONE, depth: C::ZERO };
        let mut members = tabulate(places.len(), control, |_| alone)?;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &edge in &inner {
                control.check()?;
                let Arc { from, to, cost } = edges[edge as usize];
                for (near, far) in [(from as usize, to as usize), (to as usize, from as usize)] {
                    let depth = C::CEILING.min(members[near].depth + cost);
                    if (keys[near], depth) < (keys[far], members[far].depth) {
                        (keys[far], members[far]) = (keys[near], Member { edge, depth, ..alone });
                        has_changed = true;
                    }
                }
            }
            inner.reverse();
        }

        let mut coarse_places = Vec::with_capacity(places.len());
        for (node, &(cheapest, anchor)) in keys.iter().enumerate() {
            control.check()?;
            if cheapest < no_edge && members[anchor as usize].cluster == NONE {
                members[anchor as usize].cluster = coarse_places.len() as u32;
                coarse_places.push(block(anchor));
            }
            members[node].cluster = members[anchor as usize].cluster;
        }
        coarse_places.shrink_to_fit();
        Ok((Self(members), coarse_places))
    }
}

struct Coarse<C> {
    nodes: Vec<Node<C>>,
    /// Each runs from its lower end, and those from one node are together.
    edges: Vec<Arc<C>>,
    /// For each of them, the fine edge by which it passes from one cluster to the other.
    crossings: Vec<u32>,
    /// For each node, its first edge.
    starts: Vec<u32>,
}

impl<C: Cost> Coarse<C> {
    fn new(
        fine: &[Node<C>],
        fine_edges: &[Arc<C>],
        Clusters(members): &Clusters<C>,
        count: usize,
        control: &Control,
    ) -> Result<Self> {
        let mut nodes = tabulate(count, control, |_| Node::EMPTY)?;
        for (node, member) in fine.iter().zip(members) {
            control.check()?;
            nodes.get_mut(member.cluster as usize).into_iter().for_each(|sum| sum.absorb(node));
        }
        let path = |edge: usize| {
            let Arc { from, to, cost } = fine_edges[edge];
            let [one, other] = [from, to].map(|end| members[end as usize]);
            let (from, to) = (one.cluster.min(other.cluster), one.cluster.max(other.cluster));
            Arc { from, to, cost: C::CEILING.min(one.depth + cost + other.depth) }
        };
        // A list for each cluster, of the fine edges that lead to later ones.
        let (mut starts, mut next) = (vec![NONE; count], vec![NONE; fine_edges.len()]);
        let mut crossing = 0;
        for (edge, next) in next.iter_mut().enumerate() {
            control.check()?;
            let Arc { from, to, .. } = path(edge);
            if from != to {
                *next = std::mem::replace(&mut starts[from as usize], edge as u32);
                crossing += 1;
            }
        }
        let mut edges: Vec<Arc<C>> = Vec::with_capacity(crossing);
        let mut crossings = Vec::with_capacity(crossing);
        // For each cluster, the latest edge that leads to it.
        let mut latest = vec![NONE; count];
        for start in &mut starts {
            let mut edge = std::mem::replace(start, edges.len() as u32);
            while edge != NONE {
                control.check()?;
                let arc = path(edge as usize);
                let twin = latest[arc.to as usize] as usize;
                if edges.get(twin).is_none_or(|twin| twin.from != arc.from) {
                    latest[arc.to as usize] = edges.len() as u32;
                    edges.push(arc);
                    crossings.push(edge);
                } else if arc.cost <= edges[twin].cost {
                    (edges[twin], crossings[twin]) = (arc, edge);
                }
                edge = next[edge as usize];
            }
        }
        edges.shrink_to_fit();
        crossings.shrink_to_fit();
        Ok(Self { nodes, edges, crossings, starts })
    }

    /// The fine edge between two clusters that a coarse edge joins.
    fn crossing(&self, one: u32, other: u32) -> Option<u32> {
        let start = self.starts[one.min(other) as usize] as usize;
        let offset = self.edges[start..].iter().position(|edge| edge.to == one.max(other))?;
        Some(self.crossings[start + offset])
    }
}

/// What a [`Start`] borrows.
struct Guess<C> {
    forest: Vec<Arc<C>>,
    roots: Vec<u32>,
    is_full: Vec<bool>,
}

impl<C: Cost> Guess<C> {
    fn refine(
        &mut self,
        nodes: &[Node<C>],
        edges: &[Arc<C>],
        Clusters(members): &Clusters<C>,
        coarse: &Coarse<C>,
        basis: &Basis<C>,
        control: &Control,
    ) -> Result<()> {
        self.forest.reserve_exact(nodes.len());
        let between = basis.arcs().filter(|arc| arc.from.max(arc.to) != ROOT);
        let crossings = between.filter_map(|arc| coarse.crossing(arc.from, arc.to));
        for edge in crossings.chain(members.iter().map(|member| member.edge)) {
            control.check()?;
            self.forest.extend(edges.get(edge as usize));
        }

        // A cluster that hangs from the root does so by the member that suits its tie best.
        let mut kept = tabulate(coarse.nodes.len(), control, |cluster| basis.kept(cluster))?;
        self.roots = vec![NONE; coarse.nodes.len()];
        for (number, (node, member)) in nodes.iter().zip(members).enumerate() {
            control.check()?;
            let cluster = member.cluster as usize;
            let Some(kept) = kept.get_mut(cluster) else { continue };
            let has_room_left = node.keep(kept) < node.room;
            self.is_full[number] = node.room > 0 && !has_room_left;
            let suits = match basis.tie_of(cluster) {
                Some(Tie::Room) => has_room_left,
                Some(Tie::Add) => node.add == coarse.nodes[cluster].add,
                Some(Tie::Remove) => node.remove == coarse.nodes[cluster].remove,
                None => false,
            };
            if suits && self.roots[cluster] == NONE {
                self.roots[cluster] = number as u32;
            }
        }
        self.roots.retain(|&root| root != NONE);
        Ok(())
    }
}
