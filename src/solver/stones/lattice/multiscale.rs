//! The cheapest flow of stones, by a multiscale primal-dual method.
//!
//! The same problem at half the scale (`halves` on open ground, `clusters` among obstacles) gives
//! a start that obeys the rules of a flow and is wrong only locally; on noise, `pdhg` improves it.
//! Two methods then take turns to mend it, with budgets that double. `pseudoflow` works from small
//! patches up, and usually finishes in its first turn. `push_relabel` searches the whole grid again
//! and again, which is quicker on noise, where many edges carry little.

use super::{
    board::{Room, Stock},
    clusters::Coarse,
    flow::{Draft, Flow},
    halves::Halves,
    line,
    network::{Lattice, Network},
    pdhg,
    pseudoflow::{self, Budget},
    push_relabel,
};
use crate::{Result, solver::Control};

/// A network of at most this many nodes is solved without a coarser one.
const COARSEST: usize = 36;

/// The first turns. Smooth images take some 30 steps and 0.1 splits a node, and noise 100 rounds.
const PSEUDOFLOW_TURN: Budget = Budget { steps: 100, splits: 0.4 };
const PUSH_RELABEL_TURN: u64 = 200;

/// Pseudoflow's turn where push-relabel is no help: on a coarse graph, which it cannot search, and
/// under bounds, where it stops at the nearest room, however small.
const LONG_PSEUDOFLOW_TURN: Budget = Budget { steps: 4000, splits: 2.5 };

/// The cheapest flow for a `stock` that has a plan.
pub(super) fn cheapest(network: &Lattice, stock: &Stock, control: &Control) -> Result<Flow> {
    if matches!(stock.room, Room::None) && line::is_line(network.shape()) {
        return line::flow(network, &stock.surplus, control);
    }
    Ok(solve_by_scales(network, stock, control)?.0)
}

/// The cheapest flow, and whether it took push-relabel.
fn solve_by_scales(network: &Lattice, stock: &Stock, control: &Control) -> Result<(Flow, bool)> {
    let (start, is_noise) = if network.has_obstacles() || network.nodes() <= COARSEST {
        (start_from_clusters(network, stock, control)?, false)
    } else {
        let halves = Halves::new(network.shape(), stock, control)?;
        let (coarse, took_push_relabel) = solve_by_scales(&halves.lattice, &halves.stock, control)?;
        let mut start = halves.refine(network, coarse, control)?;
        let is_noise = pdhg::improve(network, stock, &mut start, took_push_relabel, control)?;
        (start, is_noise)
    };
    let mut draft = Draft::new(network, stock, start, control)?;
    let mut pseudoflow_turn =
        if let Room::None = stock.room { PSEUDOFLOW_TURN } else { LONG_PSEUDOFLOW_TURN };
    if !is_noise && pseudoflow::mend(&mut draft, pseudoflow_turn)? {
        return Ok((draft.flow, false));
    }
    let mut push_relabel_turn = PUSH_RELABEL_TURN;
    loop {
        pseudoflow_turn =
            Budget { steps: 2 * pseudoflow_turn.steps, splits: 2.0 * pseudoflow_turn.splits };
        if push_relabel::mend(&mut draft, push_relabel_turn)?
            || pseudoflow::mend(&mut draft, pseudoflow_turn)?
        {
            return Ok((draft.flow, true));
        }
        push_relabel_turn *= 2;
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
    pseudoflow::mend(&mut draft, LONG_PSEUDOFLOW_TURN)?;
    let flow = { draft }.flow;
    coarse.refine(network, &flow, control)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solver::stones::{
        lattice::{board::Board, proof},
        samples::noise,
    };

    /// PDHG takes far longer than an easy problem does, and follows only where push-relabel ran.
    #[test]
    fn noise_takes_push_relabel_and_a_few_short_moves_do_not() {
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
            let moves = [true, false].map(|by_pseudoflow| {
                let start = Flow::still(&board.lattice);
                let mut draft = Draft::new(&board.lattice, &board.stock, start, &control).unwrap();
                let is_done = if by_pseudoflow {
                    pseudoflow::mend(&mut draft, Budget { steps: 100_000, splits: 1000.0 })
                } else {
                    push_relabel::mend(&mut draft, 100_000)
                };
                assert!(is_done.unwrap());
                proof::verify(&board, &draft.flow, &control).unwrap()
            });
            assert_eq!(moves[0], moves[1]);
        }
    }
}
