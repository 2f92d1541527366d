//! The vector kernels against the method as it is written down.

use super::{
    band::Step,
    bpx::{cell_weight, patch_weight},
    lanes::LANES,
    state::State,
    *,
};
use crate::solver::{
    levels,
    stones::{
        lattice::{flow::PartialFlow, network::Network, supplies::Instance},
        samples::{instance_of, noise},
    },
};

/// The two coarser places that each of `len` finer ones takes its value from, and their weights.
fn parents(at: usize, len: usize) -> [(usize, f64); 2] {
    let other = if at % 2 == 1 { at / 2 + 1 } else { (at / 2).saturating_sub(1) };
    [(at / 2, 0.75), (other.min((len - 1) / 2), 0.25)]
}

/// The patches' rises for the imbalance `held`, from the coarser `level` on.
fn plain_rises(held: &[f64], (rows, cols): (usize, usize), level: usize, shift: f32) -> Vec<f64> {
    let coarse = (rows.div_ceil(2), cols.div_ceil(2));
    let weights = |cell: usize| {
        parents(cell / cols, rows).into_iter().flat_map(move |(row, down)| {
            parents(cell % cols, cols).map(|(col, across)| (row * coarse.1 + col, down * across))
        })
    };
    let mut means = vec![0.0; coarse.0 * coarse.1];
    for (cell, held) in held.iter().enumerate() {
        for (patch, weight) in weights(cell) {
            means[patch] += held * weight / (rows.min(2) * cols.min(2)) as f64;
        }
    }
    let mut rises =
        if means.len() > 1 { plain_rises(&means, coarse, level + 1, shift) } else { vec![0.0] };
    let weight = patch_weight(level, if means.len() > 1 { usize::MAX } else { level + 1 }, shift);
    rises.iter_mut().zip(means).for_each(|(rise, mean)| *rise += f64::from(weight) * mean);
    (0..held.len())
        .map(|cell| weights(cell).map(|(patch, weight)| rises[patch] * weight).sum())
        .collect()
}

/// The potentials after some steps from nothing, a whole grid at a time, in doubles.
fn plain_potentials(
    Instance { lattice, supplies }: &Instance,
    unit: f64,
    step: Step,
    steps: usize,
) -> Vec<f64> {
    let (shape, relaxation) = (lattice.shape(), f64::from(step.relaxation));
    let by_cell = |count: &dyn Fn(usize) -> i64| -> Vec<f64> {
        let joined = |node| if lattice.is_isolated(node) { 0 } else { count(node) };
        lattice.cells().map(|(node, _)| joined(node) as f64 / unit).collect()
    };
    let (surplus, rooms) =
        (by_cell(&|node| supplies.surplus[node]), by_cell(&|node| supplies.room.at(node)));
    let share = surplus.iter().sum::<f64>() / rooms.iter().sum::<f64>().max(1e-9);
    let mut kept: Vec<_> = rooms.iter().map(|room| room * share).collect();
    let (mut potentials, mut flows) = (vec![0.0; shape.cells()], vec![0.0_f64; lattice.edges()]);
    for _ in 0..steps {
        let mut held = surplus.clone();
        for (cell, (node, _)) in lattice.cells().enumerate() {
            for link in lattice.links(node) {
                let to = shape.index(lattice.position(link.to as usize));
                if to > cell {
                    let flow = &mut flows[link.edge as usize];
                    let grown = *flow + potentials[cell] - potentials[to];
                    let shrunk = grown.signum() * f64::max(grown.abs() - 1.0, 0.0);
                    held[cell] -= 2.0 * shrunk - *flow;
                    held[to] += 2.0 * shrunk - *flow;
                    *flow += relaxation * (shrunk - *flow);
                }
            }
            let filled =
                (kept[cell] + f64::from(step.intake) * potentials[cell]).clamp(0.0, rooms[cell]);
            held[cell] -= 2.0 * filled - kept[cell];
            kept[cell] += relaxation * (filled - kept[cell]);
        }
        let rises = plain_rises(&held, (shape.rows(), shape.cols()), 0, step.intake);
        for ((potential, held), rise) in potentials.iter_mut().zip(held).zip(rises) {
            *potential += relaxation * (f64::from(cell_weight(step.intake)) * held + rise);
        }
    }
    potentials
}

#[test]
fn every_instruction_set_and_every_cut_takes_the_same_steps_as_the_plain_method() {
    let control = Control::new();
    for cols in (2..=2 * LANES + 3).chain(4 * LANES - 2..=4 * LANES + 2) {
        let (rows, slack) = (1 + cols % 19, [0, 40][cols / 2 % 2]);
        let instance = instance_of(&noise(3, (rows, cols), slack, 0.3));
        let step = Step { relaxation: RELAXATION, intake: slack as f32 / 400.0 };
        let potentials = |level, band_rows| {
            let mut state =
                State::new(&instance.lattice, &instance.supplies, (level, band_rows), &control)
                    .unwrap();
            state.rescale(500.0, 1.0);
            for step in [step; 8].into_iter().chain([Step { relaxation: 0.0, ..step }]) {
                state.step(step, &control).unwrap();
            }
            let rows =
                state.rows().map(|runs| runs.iter().flat_map(|run| run.potentials.0).take(cols));
            rows.flatten().collect::<Vec<_>>()
        };
        let fast = potentials(Level::new(), 20);
        for (fast, plain) in fast.iter().zip(plain_potentials(&instance, 500.0, step, 8)) {
            assert!((f64::from(*fast) - plain).abs() < 1e-3, "{rows} x {cols}: {fast}, {plain}");
        }
        for (level, band_rows) in levels().into_iter().zip([2, 4, 6, 10]) {
            assert_eq!(potentials(level, band_rows), fast, "{rows} x {cols}");
        }
    }
}

#[test]
fn the_start_leaves_little_of_noise_to_mend_at_any_scale_of_counts() {
    let control = Control::new();
    for (seed, scale, slack, pillars) in
        [(1, 1, 0, 0.0), (2, 1 << 35, 0, 0.6), (3, 1, 5, 0.0), (4, 1, 200, 0.6)]
    {
        let Instance { lattice, mut supplies } =
            instance_of(&noise(seed, (49, 70), slack, pillars));
        supplies.surplus.iter_mut().for_each(|surplus| *surplus *= scale);
        let [before, after] =
            [Flow::still(&lattice), start(&lattice, &supplies, &control).unwrap()].map(
                |mut flow| {
                    let wrong = |partial: &mut PartialFlow<_>| {
                        let wrong =
                            |node| partial.excess(node, 1).max(partial.excess(node, -1)).max(0);
                        Ok((0..lattice.nodes()).map(wrong).sum::<i64>())
                    };
                    PartialFlow::with(&lattice, &supplies, &mut flow, &control, wrong).unwrap()
                },
            );
        assert!(after < before / 10, "seed {seed}: {after} of {before} is left");
    }
}
