//! The whole grid's flows and potentials in real numbers, shared among the threads.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::{
    band::{Band, Run, Step},
    bpx::Bpx,
    lanes::LANES,
    rooms,
};
use crate::{
    Result,
    solver::{
        Control,
        stones::lattice::{cells::Lattice, supplies::Supplies},
    },
};

/// A thread takes at least so many cells, and so many rows.
const BAND_CELLS: usize = 1 << 14;
const BAND_ROWS: usize = 32;

pub(super) struct State {
    /// The stones that a flow of 1 stands for.
    pub(super) unit: f64,
    level: Level,
    bands: Vec<Band>,
    band_rows: usize,
    bpx: Bpx,
}

/// The rows in a band, when each thread takes one.
pub(super) fn band_rows(lattice: &Lattice) -> usize {
    let shape = lattice.shape();
    let most = (shape.cells() / BAND_CELLS).min(shape.rows() / BAND_ROWS);
    shape.rows().div_ceil(rayon::current_num_threads().min(most).max(1)).next_multiple_of(2)
}

impl State {
    /// With no flow, and all rooms equally full. `band_rows` is even.
    pub(super) fn new(
        lattice: &Lattice,
        supplies: &Supplies,
        (level, band_rows): (Level, usize),
        control: &Control,
    ) -> Result<Self> {
        let (rows, share) = (lattice.shape().rows(), rooms::share(lattice, supplies, control)?);
        let band = |first: usize| {
            Band::new(lattice, supplies, (first..rows.min(first + band_rows), share), control)
        };
        let bands =
            (0..rows).into_par_iter().step_by(band_rows).map(band).collect::<Result<_>>()?;
        Ok(Self { unit: 1.0, level, bands, band_rows, bpx: Bpx::new(lattice.shape(), control)? })
    }

    /// The patches' part of the step is left for the next to add. One with a relaxation of 0 does
    /// nothing else.
    pub(super) fn step(&mut self, step: Step, control: &Control) -> Result<()> {
        let (level, (rises, means)) = (self.level, self.bpx.ends());
        let means = means.runs.par_chunks_mut(self.band_rows / 2 * rises.width());
        self.bands.par_iter_mut().zip(means).try_for_each(
            |(band, means)| dispatch!(level, simd => band.step(simd, step, (rises, means), control)),
        )?;
        for at in 1..self.bands.len() {
            let (upper, lower) = self.bands.split_at_mut(at);
            upper[at - 1].copy_overlap(&lower[0]);
            lower[0].copy_overlap(&upper[at - 1]);
        }
        self.bpx.apply(level, step.intake, step.relaxation);
        Ok(())
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = &[Run]> {
        self.bands.iter().flat_map(Band::own_rows)
    }

    /// The sums of the flows' sizes, and of the potentials'.
    pub(super) fn sizes(&self) -> [f64; 2] {
        let sizes = |run: &Run, lane: usize| {
            let [rightward, downward] = run.flows.each_ref().map(|flows| flows.0[lane].abs());
            [rightward + downward, run.potentials.0[lane].abs()]
        };
        self.rows().fold([0.0; 2], |totals, runs| {
            let mut sums = [[0.0; LANES]; 2];
            for (run, lane) in runs.iter().flat_map(|run| (0..LANES).map(move |lane| (run, lane))) {
                let [flow, potential] = sizes(run, lane);
                sums[0][lane] += flow;
                sums[1][lane] += potential;
            }
            [0, 1].map(|at| totals[at] + f64::from(sums[at].iter().sum::<f32>()))
        })
    }

    /// The sum of each cell's potential times what it has beyond what it keeps.
    pub(super) fn energy(&self) -> f64 {
        let mut sums = [0.0; LANES];
        for [loads, potentials] in self.bands.iter().flat_map(Band::own_loads) {
            for lane in 0..LANES {
                sums[lane] += f64::from(loads[lane]) * f64::from(potentials[lane]);
            }
        }
        sums.iter().sum()
    }

    /// Makes the unit `factor` times as large, and divides the potentials by `potentials`.
    pub(super) fn rescale(&mut self, factor: f64, potentials: f64) {
        self.unit *= factor;
        let scale = |band: &mut Band| band.scale(factor.recip() as f32, potentials.recip() as f32);
        self.bands.par_iter_mut().for_each(scale);
    }
}
