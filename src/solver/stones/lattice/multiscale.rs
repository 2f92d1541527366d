//! The cheapest flow of stones, by a primal-dual method: a start that obeys the rules of a flow and
//! is wrong only locally, and then repairing.
//!
//! | Start | For |
//! |---|---|
//! | No flow | A few short moves |
//! | `halves`: the answer at half the scale | Smooth pictures, loose bounds, and small or narrow grids |
//! | `pdhg`: an answer in real numbers | Noise, tight bounds and scattered obstacles |
//! | `clusters`: half the scale, with true path lengths | Walls and mazes |
//!
//! The first two are tried on a short budget, since what repairing costs is the best test of a start.
//! `pseudoflow` repairs from small patches up, and often finishes in its first turn. If not, it takes
//! turns with `push_relabel`, which searches the whole grid again and again, with budgets that double.
//!
//! Both raise potentials node by node. That is slow in long, narrow ways, where one correction shifts
//! all that lies beyond it. So a large grid among walls may be given up, and left
//! to the network simplex, which shifts a subtree at no cost.

use super::{
    cells::Lattice,
    clusters::Coarse,
    flow::{Flow, PartialFlow},
    halves::Halves,
    line,
    network::Network,
    pdhg,
    pseudoflow::{self, Budget},
    push_relabel,
    supplies::{Room, Supplies},
    walls,
};
use crate::{Result, solver::Control};

/// A network of at most this many nodes is solved without a coarser one.
const COARSEST: usize = 36;

/// A narrower grid is solved sooner without `pdhg`, whose rows are padded to whole vectors.
const LEAST_SIDE: usize = 8;
/// So is one of fewer columns, unless it is large.
const LEAST_COLS: usize = 16;

/// Unbalanced cells or obstacles are few if there are this many cells for each.
const FEW: usize = 256;

/// Trials of a start. From `halves`, smooth pictures take 30 to 100 steps and 0.1 to 0.3 splits.
const STILL_TRIAL: Budget = Budget { steps: 2, splits: 0.01 };
const HALVES_TRIAL: Budget = Budget { steps: 150, splits: 0.3 };

/// Any picture looks like noise at so few nodes, and at the next scale it is still given more splits.
const SMALL: usize = 1 << 10;
const SMALL_HALVES_TRIAL: Budget = Budget { splits: 0.48, ..HALVES_TRIAL };

/// Among walls, a network of more nodes is given up after a trial that takes about half of the simplex's time.
/// Walls and mazes mostly take 15 to 50 steps.
const LARGE: usize = 1 << 14;
const LAST_TRIAL: Budget = Budget { steps: 100, splits: 1.5 };

/// Whether a flow that is hard to repair may be given up.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Effort {
    Limited,
    Unlimited,
}

impl Effort {
    fn is_limited_on(self, network: &impl Network) -> bool {
        self == Self::Limited && network.nodes() > LARGE
    }
}

/// The first turn of each method.
struct Turns {
    pseudoflow: Budget,
    /// Of push-relabel.
    rounds: u64,
}

const TURNS: Turns = Turns { pseudoflow: Budget { steps: 300, splits: 0.8 }, rounds: 200 };

/// Under bounds after `pdhg`, a few stones have far to go. Pseudoflow would search its one large tree
/// for each, where push-relabel takes them all at once.
const TIGHT_TURNS: Turns = Turns { pseudoflow: Budget { steps: 8, splits: 0.8 }, rounds: 10 };

/// Under bounds from a coarse start, push-relabel stops at the nearest room, however small.
const LOOSE_TURNS: Turns = Turns { pseudoflow: LONG_TURN, rounds: 200 };

/// Also the one turn on a coarse graph, which push-relabel cannot search.
const LONG_TURN: Budget = Budget { steps: 4000, splits: 2.5 };

/// The cheapest flow for `supplies` that have a plan, unless it is given up.
pub(super) fn cheapest(
    lattice: &Lattice,
    supplies: &Supplies,
    effort: Effort,
    control: &Control,
) -> Result<Option<Flow>> {
    let (shape, is_bounded) = (lattice.shape(), !matches!(supplies.room, Room::None));
    if !is_bounded && line::is_line(shape) {
        return line::flow(lattice, &supplies.surplus, control).map(Some);
    }
    if shape.rows().min(shape.cols()) < LEAST_SIDE
        || (shape.cols() < LEAST_COLS && lattice.nodes() <= LARGE)
        || !pdhg::suits(lattice, supplies, control)?
        || walls::has_walls(lattice, control)?
    {
        return by_scales(lattice, supplies, effort, control);
    }
    if has_few_moves(supplies)
        && let Some(flow) = attempt(lattice, supplies, Flow::still(lattice), STILL_TRIAL, control)?
    {
        return Ok(Some(flow));
    }
    if !is_bounded
        && lattice.obstacles() <= shape.cells() / FEW
        && let Some(flow) = attempt_halves(lattice, supplies, control)?
    {
        return Ok(Some(flow));
    }
    let turns = if is_bounded { TIGHT_TURNS } else { TURNS };
    finish(lattice, supplies, pdhg::start(lattice, supplies, control)?, turns, control).map(Some)
}

fn has_few_moves(supplies: &Supplies) -> bool {
    let counts = supplies.surplus.iter().enumerate();
    let mut unbalanced =
        counts.filter(|&(node, surplus)| !(0..=supplies.room.at(node)).contains(surplus));
    unbalanced.nth(supplies.surplus.len() / FEW).is_none()
}

/// The cheapest flow, if the `trial` is enough to repair `flow`.
fn attempt<N: Network>(
    network: &N,
    supplies: &Supplies,
    mut flow: Flow,
    trial: Budget,
    control: &Control,
) -> Result<Option<Flow>> {
    let repair = |partial: &mut PartialFlow<N>| pseudoflow::repair(partial, trial);
    Ok(PartialFlow::with(network, supplies, &mut flow, control, repair)?.then_some(flow))
}

/// The cheapest flow, if it is easy to find at every scale.
fn attempt_halves(
    lattice: &Lattice,
    supplies: &Supplies,
    control: &Control,
) -> Result<Option<Flow>> {
    let halves = Halves::new(lattice, supplies, control)?;
    let coarse = match halves.lattice.nodes() <= SMALL {
        true => by_scales(&halves.lattice, &halves.supplies, Effort::Unlimited, control)?,
        false => attempt_halves(&halves.lattice, &halves.supplies, control)?,
    };
    let Some(coarse) = coarse else { return Ok(None) };
    let trial = if lattice.nodes() <= 8 * SMALL { SMALL_HALVES_TRIAL } else { HALVES_TRIAL };
    attempt(lattice, supplies, halves.refine(lattice, coarse, control)?, trial, control)
}

/// The cheapest flow, from coarser ones.
fn by_scales(
    lattice: &Lattice,
    supplies: &Supplies,
    effort: Effort,
    control: &Control,
) -> Result<Option<Flow>> {
    let start = if lattice.obstacles() > 0 || lattice.nodes() <= COARSEST {
        start_from_clusters(lattice, supplies, effort, control)?
    } else {
        let halves = Halves::new(lattice, supplies, control)?;
        let coarse = by_scales(&halves.lattice, &halves.supplies, effort, control)?;
        coarse.map(|coarse| halves.refine(lattice, coarse, control)).transpose()?
    };
    let Some(start) = start else { return Ok(None) };
    if lattice.obstacles() > 0 && effort.is_limited_on(lattice) {
        return attempt(lattice, supplies, start, LAST_TRIAL, control);
    }
    let turns = if let Room::None = supplies.room { TURNS } else { LOOSE_TURNS };
    finish(lattice, supplies, start, turns, control).map(Some)
}

/// A start from the graph of clusters. That graph's flow need not be perfect, so it gets one turn.
fn start_from_clusters<N: Network>(
    network: &N,
    supplies: &Supplies,
    effort: Effort,
    control: &Control,
) -> Result<Option<Flow>> {
    if network.nodes() <= COARSEST {
        return Ok(Some(Flow::still(network)));
    }
    let coarse = Coarse::new(network, supplies, control)?;
    let start = start_from_clusters(&coarse.graph, &coarse.supplies, effort, control)?;
    let Some(mut flow) = start else { return Ok(None) };
    let is_limited = effort.is_limited_on(&coarse.graph);
    let is_repaired =
        PartialFlow::with(&coarse.graph, &coarse.supplies, &mut flow, control, |partial| {
            pseudoflow::repair(partial, if is_limited { LAST_TRIAL } else { LONG_TURN })
        })?;
    (is_repaired || !is_limited).then(|| coarse.refine(network, &flow, control)).transpose()
}

/// Repairs `flow` until it is the cheapest.
fn finish(
    lattice: &Lattice,
    supplies: &Supplies,
    mut flow: Flow,
    Turns { pseudoflow: mut turn, mut rounds }: Turns,
    control: &Control,
) -> Result<Flow> {
    PartialFlow::with(lattice, supplies, &mut flow, control, |partial| {
        while !(pseudoflow::repair(partial, turn)? || push_relabel::repair(partial, rounds)?) {
            turn = Budget { steps: 2 * turn.steps, splits: 2.0 * turn.splits };
            rounds *= 2;
        }
        Ok(())
    })?;
    Ok(flow)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        grid::Grid,
        solver::stones::{
            lattice::{proof, supplies::Instance},
            request::Request,
            samples::{instance_of, noise},
            solve,
        },
    };

    /// PDHG takes far longer than an easy problem does, and halves far longer on a hard one.
    #[test]
    fn trials_pass_on_a_slope_and_on_a_few_short_moves_and_fail_on_noise() {
        let control = Control::new();
        let Instance { lattice, mut supplies } = instance_of(&noise(1, (60, 60), 0, 0.0));
        let passes = |supplies: &Supplies| {
            let still = attempt(&lattice, supplies, Flow::still(&lattice), STILL_TRIAL, &control);
            [
                still.unwrap().is_some(),
                attempt_halves(&lattice, supplies, &control).unwrap().is_some(),
            ]
        };
        assert_eq!((has_few_moves(&supplies), passes(&supplies)), (false, [false, false]));

        for (node, at) in lattice.cells() {
            supplies.surplus[node] = 1000 * (at.row + 2 * at.col) as i64 - 88_500;
        }
        assert_eq!((has_few_moves(&supplies), passes(&supplies)), (false, [false, true]));

        supplies.surplus.fill(0);
        for (row, col) in [(1, 20), (18, 31), (36, 2)] {
            supplies.surplus[lattice.node(row, col)] = 5;
            supplies.surplus[lattice.node(row, col + 2)] = -5;
        }
        assert!(has_few_moves(&supplies) && passes(&supplies)[0]);
    }

    #[test]
    fn a_large_serpentine_is_given_up_and_the_simplex_answers_in_plain_terms() {
        const SIDE: usize = 260;
        let control = Control::new();
        let is_wall =
            |cell: usize| cell / SIDE % 2 == 1 && cell % SIDE != [SIDE - 1, 0][cell / SIDE / 2 % 2];
        let grid = |count: &dyn Fn(usize) -> usize| {
            Grid::new(SIDE, SIDE, (0..SIDE * SIDE).map(|cell| count(cell) as i64).collect())
                .unwrap()
        };
        // The one way through, along which the moves are the sizes of the running sums.
        let mut way: Vec<_> = (0..SIDE * SIDE).filter(|&cell| !is_wall(cell)).collect();
        way.sort_by_key(|&cell| {
            (cell / SIDE, if (cell / SIDE).is_multiple_of(4) { cell } else { !cell })
        });
        let stones =
            |cell: usize| if is_wall(cell) { 0 } else { 1000 + cell / SIDE * 9 + cell * cell % 97 };
        let mut target = vec![0; SIDE * SIDE];
        for (step, &cell) in way.iter().enumerate() {
            target[cell] = stones(way[way.len() - 1 - step]);
        }
        let surplus = |cell: usize| stones(cell) as i64 - target[cell] as i64;
        let (_, moves) = way.iter().fold((0, 0), |(sum, moves): (i64, i64), &cell| {
            (sum + surplus(cell), moves + sum.abs())
        });
        let request = Request {
            target: Some(grid(&|cell| target[cell])),
            obstacles: Some(grid(&|cell| is_wall(cell).into())),
            include_potentials: true,
            include_transfers: true,
            ..Request::new(grid(&stones))
        };
        let Instance { lattice, supplies } = instance_of(&request);
        assert!(cheapest(&lattice, &supplies, Effort::Limited, &control).unwrap().is_none());

        let solution = solve(request, &control).unwrap();
        let mut potentials = vec![0.0_f64; SIDE * SIDE];
        solution.potentials.unwrap().read(0, &mut potentials);
        let potentials: Vec<_> = potentials.into_iter().map(|steps| steps as i64).collect();
        let bound: i64 = way.iter().map(|&cell| surplus(cell) * potentials[cell]).sum();
        let carried = solution.transfers.iter().map(|t| t.stones * i64::from(t.steps)).sum();
        assert_eq!([solution.total_moves, bound, carried], [moves; 3]);
        assert!(way.windows(2).all(|step| potentials[step[0]].abs_diff(potentials[step[1]]) <= 1));
        assert!(solution.target_potentials.is_none());
    }

    /// Each method must be able to finish alone, from any start, or taking turns could stall.
    #[test]
    fn either_method_alone_finds_a_proven_flow_from_a_cold_start() {
        let control = Control::new();
        for (seed, (slack, pillars)) in
            (0..).zip([(0, 0.0), (0, 0.5), (20, 0.0), (300, 0.5)].repeat(6))
        {
            let instance = instance_of(&noise(seed, (17, 13), slack, pillars));
            let moves = [true, false].map(|by_pseudoflow| {
                let mut flow = Flow::still(&instance.lattice);
                let repair = |partial: &mut PartialFlow<_>| match by_pseudoflow {
                    true => pseudoflow::repair(partial, Budget { steps: 100_000, splits: 1000.0 }),
                    false => push_relabel::repair(partial, 100_000),
                };
                assert!(
                    PartialFlow::with(
                        &instance.lattice,
                        &instance.supplies,
                        &mut flow,
                        &control,
                        repair
                    )
                    .unwrap()
                );
                proof::verify(&instance, &flow, &control).unwrap()
            });
            assert_eq!(moves[0], moves[1]);
        }
    }

    #[test]
    fn a_grid_that_threads_share_gets_the_same_proven_flow_on_any_number() {
        let control = Control::new();
        for (shape, slack, pillars) in [((531, 63), 0, 0.0), ((259, 127), 3, 0.5)] {
            let instance = instance_of(&noise(4, shape, slack, pillars));
            let [alone, shared] = [1, 3].map(|threads| {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    cheapest(&instance.lattice, &instance.supplies, Effort::Unlimited, &control)
                        .unwrap()
                        .unwrap()
                })
            });
            proof::verify(&instance, &shared, &control).unwrap();
            assert!(alone.potentials == shared.potentials && alone.moving == shared.moving);
        }
    }
}
