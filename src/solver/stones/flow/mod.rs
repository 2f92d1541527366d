//! The cheapest flow of stones, by a multiscale primal-dual method.
//!
//! Each node has a whole-number potential, and the ends of an edge differ by at most its length.
//! An edge is *tight* if they differ by exactly that. Two rules hold throughout:
//!
//! 1. Stones move only down tight edges.
//! 2. A node is due to be full where its potential is positive and to keep nothing where it is
//!    negative. At 0 anything between will do.
//!
//! A node that holds more than its due has an *excess*, and one that holds less a *shortfall*.
//! When no node has either, the flow is the cheapest and the potentials prove it (complementary
//! slackness; Ahuja, Magnanti and Orlin, *Network Flows*, chapter 9).
//!
//! The same problem at half the scale ([`halves`] on open ground, [`clusters`] among obstacles)
//! gives a start that obeys the rules and is wrong only locally; on noise, [`relax`] improves it.
//! Two methods then take turns to mend it, with budgets that double. [`forest`] works from small
//! patches up, and usually finishes in its first turn. [`waves`] searches the whole grid again and
//! again, which is quicker on noise, where many edges carry little.

mod clusters;
mod forest;
mod halves;
mod queue;
mod relax;
mod trees;
mod waves;

use self::{clusters::Coarse, forest::Budget, halves::Halves};
use super::{
    board::{Room, Stock},
    network::{Lattice, Link, Network},
};
use crate::{
    Result,
    solver::{Control, blocks::tabulate, counts::TOTAL_LIMIT},
};

/// A network of at most this many nodes is solved without a coarser one.
const COARSEST: usize = 36;

/// The first turns. Smooth images take some 30 steps and 0.1 splits a node, and noise 100 waves.
const FOREST_TURN: Budget = Budget { steps: 100, splits: 0.4 };
const WAVES_TURN: u64 = 200;

/// The forest's turn where waves are no help: on a coarse graph, which they cannot search, and
/// under bounds, where they stop at the nearest room, however small.
const LONG_FOREST_TURN: Budget = Budget { steps: 4000, splits: 2.5 };

/// The stones on each edge, and the potentials that they run down.
pub(super) struct Flow {
    pub(super) potentials: Vec<i32>,
    /// By edge, and never negative: the potentials give the direction.
    pub(super) moving: Vec<i64>,
}

impl Flow {
    fn still(network: &impl Network) -> Self {
        Self { potentials: vec![0; network.nodes()], moving: vec![0; network.edges()] }
    }

    /// The stones that leave `node` by `link`; negative if they arrive.
    #[inline(always)]
    pub(super) fn leaving(&self, node: usize, link: Link) -> i64 {
        let fall = self.potentials[node] - self.potentials[link.to as usize];
        self.moving[link.edge as usize] * i64::from(fall.signum())
    }
}

/// The cheapest flow for a `stock` that has a plan.
pub(super) fn cheapest(network: &Lattice, stock: &Stock, control: &Control) -> Result<Flow> {
    Ok(solve_by_scales(network, stock, control)?.0)
}

/// The cheapest flow, and whether it took waves.
fn solve_by_scales(network: &Lattice, stock: &Stock, control: &Control) -> Result<(Flow, bool)> {
    let (start, is_noise) = if network.has_obstacles() || network.nodes() <= COARSEST {
        (start_from_clusters(network, stock, control)?, false)
    } else {
        let halves = Halves::new(network.shape(), stock, control)?;
        let (coarse, took_waves) = solve_by_scales(&halves.lattice, &halves.stock, control)?;
        let mut start = halves.refine(network, coarse, control)?;
        // A few short moves look like noise too, but they are easy at every scale.
        let is_noise = took_waves && relax::improve(network, stock, &mut start, control)?;
        (start, is_noise)
    };
    let mut draft = Draft::new(network, stock, start, control)?;
    let mut forest_turn = if let Room::None = stock.room { FOREST_TURN } else { LONG_FOREST_TURN };
    if !is_noise && forest::mend(&mut draft, forest_turn)? {
        return Ok((draft.flow, false));
    }
    let mut waves_turn = WAVES_TURN;
    loop {
        forest_turn = Budget { steps: 2 * forest_turn.steps, splits: 2.0 * forest_turn.splits };
        if waves::mend(&mut draft, waves_turn)? || forest::mend(&mut draft, forest_turn)? {
            return Ok((draft.flow, true));
        }
        waves_turn *= 2;
    }
}

/// A start from the graph of clusters. That graph's flow need not be perfect, so it gets one turn.
fn start_from_clusters(network: &impl Network, stock: &Stock, control: &Control) -> Result<Flow> {
    if network.nodes() <= COARSEST {
        return Ok(Flow::still(network));
    }
    let coarse = Coarse::new(network, stock, control)?;
    let start = start_from_clusters(&coarse.graph, &coarse.stock, control)?;
    let mut draft = Draft::new(&coarse.graph, &coarse.stock, start, control)?;
    forest::mend(&mut draft, LONG_FOREST_TURN)?;
    let flow = { draft }.flow;
    coarse.refine(network, &flow, control)
}

/// Which kind of imbalance is being moved: 1 for excess and -1 for shortfall. Moving a shortfall
/// is moving an excess with every potential and every flow reversed, so the methods are written
/// for excess alone, and multiply by this.
type Sign = i32;

/// A flow that obeys the two rules, but may leave nodes unbalanced.
struct Draft<'a, N> {
    network: &'a N,
    room: &'a Room,
    control: &'a Control,
    flow: Flow,
    /// Each node's surplus, less what the flow takes from it.
    held: Vec<i64>,
}

impl<'a, N: Network> Draft<'a, N> {
    fn new(network: &'a N, stock: &'a Stock, flow: Flow, control: &'a Control) -> Result<Self> {
        let held = tabulate(network.nodes(), control, |node| {
            let leaving = network.links(node).map(|link| i128::from(flow.leaving(node, link)));
            let held = i128::from(stock.surplus[node]) - leaving.sum::<i128>();
            held.clamp((-TOTAL_LIMIT).into(), i64::MAX.into()) as i64
        })?;
        let mut draft = Self { network, room: &stock.room, control, flow, held };

        // No count can pass the stones plus the shortfall, and the shortfall only falls. If a poor
        // start puts that sum at risk of wrapping, keep only its potentials.
        let mut shortfall = 0_i64;
        for node in 0..network.nodes() {
            control.check()?;
            shortfall = shortfall.saturating_add(draft.excess(node, -1).max(0));
        }
        if shortfall >= TOTAL_LIMIT {
            draft.flow.moving = vec![0; network.edges()];
            draft.held = tabulate(network.nodes(), control, |node| stock.surplus[node])?;
        }
        Ok(draft)
    }

    /// What `node` must pass on; if negative, what it can take in.
    #[inline(always)]
    fn excess(&self, node: usize, sign: Sign) -> i64 {
        let (held, potential) = (self.held[node], self.flow.potentials[node]);
        let room = self.room.at(node);
        if sign > 0 {
            held - if potential >= 0 { room } else { 0 }
        } else {
            (if potential > 0 { room } else { 0 }) - held
        }
    }

    /// The sign of the imbalance at `node`, if it has one.
    #[inline(always)]
    fn imbalance(&self, node: usize) -> Option<Sign> {
        let sign = Sign::from(self.excess(node, 1) > 0) - Sign::from(self.excess(node, -1) > 0);
        (sign != 0).then_some(sign)
    }

    /// How far `node` can rise before its room opens, if it ever does.
    #[inline(always)]
    fn rise_to_room(&self, node: usize, sign: Sign) -> Option<i32> {
        let rise = -sign * self.flow.potentials[node];
        (self.room.at(node) > 0 && rise > 0).then_some(rise)
    }

    /// How far the potential falls from one node to the other.
    #[inline(always)]
    fn fall(&self, from: usize, to: usize, sign: Sign) -> i32 {
        sign * (self.flow.potentials[from] - self.flow.potentials[to])
    }

    /// How good a way `link` is for the `excess` at `node`; 0 if no stone can take it. Downhill
    /// it is what the edge would then carry, and uphill what it carries now, which is the most
    /// that can be sent back. A wide edge is the least likely to run dry later.
    #[inline(always)]
    fn width(&self, node: usize, link: Link, excess: i64, sign: Sign) -> i64 {
        let is_downhill = self.fall(node, link.to as usize, sign) == link.length;
        let added = std::hint::select_unpredictable(is_downhill, excess, 0);
        self.flow.moving[link.edge as usize].saturating_add(added)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::stones::{Board, proof, tests::noise};

    /// Relaxing takes far longer than an easy problem does, and follows only where waves were needed.
    #[test]
    fn noise_takes_waves_and_a_few_short_moves_do_not() {
        let control = Control::new();
        let Board { lattice, mut stock, .. } =
            Board::read(&noise(1, (50, 50), 0, 0.0), &control).unwrap();
        assert!(solve_by_scales(&lattice, &stock, &control).unwrap().1);
        stock.surplus.fill(0);
        for cell in [70, 931, 1802] {
            (stock.surplus[cell], stock.surplus[cell + 2]) = (5, -5);
        }
        assert!(!solve_by_scales(&lattice, &stock, &control).unwrap().1);
    }

    /// Each method must be able to finish alone, from any start, or taking turns could stall.
    #[test]
    fn either_method_alone_finds_a_proven_flow_from_a_cold_start() {
        let control = Control::new();
        for (seed, (slack, pillars)) in
            (0..).zip([(0, 0.0), (0, 0.5), (20, 0.0), (300, 0.5)].repeat(6))
        {
            let board = Board::read(&noise(seed, (13, 17), slack, pillars), &control).unwrap();
            let moves = [true, false].map(|by_forest| {
                let start = Flow::still(&board.lattice);
                let mut draft = Draft::new(&board.lattice, &board.stock, start, &control).unwrap();
                let is_done = if by_forest {
                    forest::mend(&mut draft, Budget { steps: 100_000, splits: 1000.0 })
                } else {
                    waves::mend(&mut draft, 100_000)
                };
                assert!(is_done.unwrap());
                proof::verify(&board, &draft.flow, &control).unwrap()
            });
            assert_eq!(moves[0], moves[1]);
        }
    }
}
