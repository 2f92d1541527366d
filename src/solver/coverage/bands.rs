//! A prepared problem, from which bands are computed.

use std::{
    iter,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use rayon::prelude::*;

use super::{
    Problem, StationLoad, Summary, Tally,
    layout::Layout,
    problem::Output,
    separable::Separable,
    sink::{Load, Sink},
    wavefront::Wavefront,
};
use crate::{Result, solver::Control};

/// The bands that are shared among the threads at a time.
const BATCH: usize = 1 << 12;

pub(crate) struct Coverage {
    problem: Problem,
    layout: Layout,
    engine: Engine,
    /// By station, or empty if loads are not wanted. Every band adds to them.
    loads: Vec<Load>,
}

enum Engine {
    Separable(Box<Separable>),
    Wavefront(Wavefront),
}

impl Coverage {
    pub(super) fn prepare(mut problem: Problem, control: &Control) -> Result<Self> {
        let layout = problem.layout();
        let engine = match problem.is_open_ground() {
            true => Engine::Separable(Box::new(Separable::prepare(&problem, &layout, control)?)),
            false => Engine::Wavefront(Wavefront::search(&mut problem, control)?),
        };
        let loaded = if problem.output.station_loads { problem.station_count() } else { 0 };
        let loads = iter::repeat_with(Load::default).take(loaded).collect();
        Ok(Self { problem, layout, engine, loads })
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    pub(crate) fn output(&self) -> Output {
        self.problem.output
    }

    /// Computes one band, on this thread, and adds it to the station loads. Each buffer is aligned
    /// for its cells, and holds the band exactly or is empty, as the [`Output`] says.
    pub(crate) fn compute(
        &self,
        index: usize,
        distances: &mut [u8],
        nearest: &mut [i32],
        control: &Control,
    ) -> Result<Tally> {
        control.check()?;
        let band = self.layout.band(index);
        let mut sink = Sink::new(&self.problem, &band, distances, nearest, &self.loads);
        match &self.engine {
            Engine::Separable(engine) => {
                engine.compute(&self.problem, &band, &mut sink, control)?
            }
            Engine::Wavefront(engine) => engine.report(self.problem.shape(), &band, &mut sink),
        }
        control.advance(band.cells() as u64);
        sink.finish()
    }

    /// Computes every band, on all threads, into buffers that hold the whole window.
    pub(super) fn compute_all(
        &self,
        mut distances: &mut [u8],
        mut nearest: &mut [i32],
        control: &Control,
    ) -> Result<Tally> {
        let (output, count) = (self.output(), self.layout.count());
        let mut total = Tally::default();
        for first in (0..count).step_by(BATCH) {
            let bands = (first..count.min(first + BATCH)).map(|index| {
                let cells = self.layout.band(index).cells();
                let distances = distances.split_off_mut(..cells * output.distance_bytes());
                let nearest = nearest.split_off_mut(..cells * usize::from(output.nearest));
                (index, distances.unwrap_or_default(), nearest.unwrap_or_default())
            });
            let tallies: Vec<_> = bands
                .collect::<Vec<_>>()
                .into_par_iter()
                .map(|(index, distances, nearest)| self.compute(index, distances, nearest, control))
                .collect();
            for tally in tallies {
                total.add(&tally?);
            }
        }
        Ok(total)
    }

    pub(crate) fn summary(&self, tally: &Tally) -> Summary {
        Summary {
            stations: self.problem.station_count() as u64,
            cells: tally.cells.reach(),
            buildings: tally.buildings.reach(),
        }
    }

    /// Every station's load by number, once all bands are computed; none if they are not wanted.
    pub(crate) fn station_loads(self: Arc<Self>) -> impl Iterator<Item = StationLoad> + Send {
        let mut next_cell = 0;
        (0..self.loads.len()).map_while(move |number| {
            let position = self.problem.stations.get(number).copied().or_else(|| {
                let cell = self.problem.city.stations.next(next_cell, true)?;
                next_cell = cell + 1;
                Some(self.problem.shape().position(cell))
            })?;
            let load = &self.loads[number];
            let [cells, buildings] =
                [&load.cells, &load.buildings].map(|count: &AtomicU64| count.load(Relaxed));
            Some(StationLoad { number: number as u32, position, cells, buildings })
        })
    }
}
