//! Searches of the whole city from eight sources at once, one in each lane of a vector of labels
//! (Yanagisawa 2010).
//!
//! Places are numbered in *tiles* of 64. The tile with the least label that waits goes next, and is
//! swept to and fro until none of its labels changes. A place waits again whenever any lane
//! improves, so the labels end as Dijkstra's would. Sources that lie near each other reach most
//! places by the same roads, and a place is then scanned about three times for all eight.

use std::{cmp::Reverse, collections::BinaryHeap, hint::black_box};

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rayon::prelude::*;

use crate::{
    Result,
    grid::{Position, Shape, cell_set::set_bits},
    solver::{
        Control,
        blocks::{tabulate, zeroed},
        coverage::catchments::set_maker::Source,
        ground::{Graph, Ground},
        reals::least,
    },
};

pub(super) const LANES: usize = 8;
/// A tile is a square of places with this side, so that a bit for each fills a word.
const SIDE: usize = 8;
const TILE: usize = SIDE * SIDE;

/// Puts items that lie near each other into the same run of [`LANES`], as a k-d tree would.
pub(super) fn group<T>(items: &mut [T], at: impl Fn(&T) -> Position + Copy) {
    if items.len() <= LANES {
        return;
    }
    let spread = |along: fn(Position) -> usize| {
        let values = items.iter().map(at).map(along);
        values.clone().max().unwrap_or(0) - values.min().unwrap_or(0)
    };
    let is_tall = spread(|at| at.row) > spread(|at| at.col);
    let middle = items.len().div_ceil(LANES) / 2 * LANES;
    items.select_nth_unstable_by_key(
        middle,
        |item| if is_tall { at(item).row } else { at(item).col },
    );
    let (low, high) = items.split_at_mut(middle);
    group(low, at);
    group(high, at);
}

/// How places are numbered. Under Euclid, each row of cells is followed by a row of their corners.
#[derive(Clone, Copy)]
struct Numbering {
    city: Shape,
    /// The rows of places for each row of cells.
    layers: usize,
    /// The tiles across the city.
    across: usize,
}

impl Numbering {
    fn of(ground: &Ground) -> Self {
        let (city, layers) = (ground.shape, 1 + usize::from(ground.has_corners()));
        Self { city, layers, across: city.cols().div_ceil(SIDE) }
    }

    fn tiles(self) -> usize {
        (self.layers * self.city.rows()).div_ceil(SIDE) * self.across
    }

    /// Of the cell `at`, or in layer 1 of its corner.
    fn number(self, at: Position, layer: usize) -> usize {
        let row = self.layers * at.row + layer;
        (row / SIDE * self.across + at.col / SIDE) * TILE + row % SIDE * SIDE + at.col % SIDE
    }

    /// The graph's place with this number, unless that is beyond the city.
    fn place(self, number: usize) -> Option<usize> {
        let (tile, offset) = (number / TILE, number % TILE);
        let row = tile / self.across * SIDE + offset / SIDE;
        let at = Position::new(row / self.layers, tile % self.across * SIDE + offset % SIDE);
        self.city.contains(at).then(|| row % self.layers * self.city.cells() + self.city.index(at))
    }
}

/// Every step of the ground, with its cost. All searches share it.
pub(super) struct Steps {
    numbering: Numbering,
    /// The steps from each place. One that is lacking leads back to the place, at no cost.
    degree: usize,
    ends: Vec<u32>,
    costs: Vec<f64>,
}

impl Steps {
    /// Its bytes and those of one [`Labels`], unless there are too many places to number.
    pub(super) fn memory(ground: &Ground) -> Option<(usize, usize)> {
        let places = u32::try_from(TILE * Numbering::of(ground).tiles()).ok()? as usize;
        let steps = places * (4 + 12 * Graph::steps_per_place(ground.metric));
        Some((steps + Graph::memory(ground), places * (size_of::<Label>() + 2)))
    }

    /// `None` if a distance might be too large for a double, which these searches cannot tell.
    pub(super) fn new(ground: &Ground, control: &Control) -> Result<Option<Self>> {
        let (graph, numbering) = (Graph::new(ground, control)?, Numbering::of(ground));
        let (places, degree) = (TILE * numbering.tiles(), Graph::steps_per_place(ground.metric));
        let mut numbers = zeroed::<u32>(graph.places())?;
        for number in 0..places {
            numbering.place(number).into_iter().for_each(|place| numbers[place] = number as u32);
        }
        let (mut ends, mut costs) = (zeroed::<u32>(places * degree)?, zeroed(places * degree)?);
        let fill = |(number, (ends, costs)): (usize, (&mut [u32], &mut [f64]))| -> Result<f64> {
            control.check()?;
            ends.fill(number as u32);
            let mut count = 0;
            if let Some(place) = numbering.place(number) {
                graph.visit_steps(place, false, |to, cost| {
                    (ends[count], costs[count]) = (numbers[to], cost);
                    count += 1;
                });
            }
            Ok(costs.iter().copied().fold(0.0, f64::max))
        };
        let steps = ends.par_chunks_mut(degree).zip(costs.par_chunks_mut(degree)).enumerate();
        let dearest = steps.map(fill).try_reduce(|| 0.0, |a, b| Ok(a.max(b)))?;
        // A sum of so little cannot take even the greatest delay past the greatest double.
        let is_safe = dearest * places as f64 <= 1e290;
        Ok(is_safe.then_some(Self { numbering, degree, ends, costs }))
    }
}

/// One place's distance from each source, in a cache line of its own.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Label([f64; LANES]);

const UNREACHED: Label = Label([f64::INFINITY; LANES]);

/// One thread's searches.
pub(super) struct Labels<'a> {
    steps: &'a Steps,
    labels: Vec<Label>,
    /// By tile, a bit for each place that waits, and the least label among those.
    waiting: Vec<(u64, f64)>,
    /// Tiles by the bits of that label. An entry that differs is out of date.
    heap: BinaryHeap<Reverse<(u64, u32)>>,
}

impl<'a> Labels<'a> {
    pub(super) fn new(steps: &'a Steps, control: &Control) -> Result<Self> {
        let tiles = steps.numbering.tiles();
        let labels = tabulate(TILE * tiles, control, |_| UNREACHED)?;
        Ok(Self {
            steps,
            labels,
            waiting: vec![(0, f64::INFINITY); tiles],
            heap: BinaryHeap::new(),
        })
    }

    /// A cell's distance from the last search's source in `lane`.
    pub(super) fn distance(&self, at: Position, lane: usize) -> f64 {
        self.labels[self.steps.numbering.number(at, 0)].0[lane]
    }

    /// There are at most [`LANES`] `sources`.
    pub(super) fn search(
        &mut self,
        sources: impl Iterator<Item = Source>,
        level: Level,
        control: &Control,
    ) -> Result<()> {
        self.labels.fill(UNREACHED);
        for (lane, Source { at, delay }) in sources.enumerate() {
            let number = self.steps.numbering.number(at, 0);
            self.labels[number].0[lane] = delay;
            self.wait(number);
        }
        while let Some(Reverse((bits, tile))) = self.heap.pop() {
            control.check()?;
            if self.waiting[tile as usize].1.to_bits() == bits {
                dispatch!(level, simd => self.sweep(simd, tile as usize));
            }
        }
        Ok(())
    }

    /// The least of all its lanes counts, so that a lane that lags catches up with the front.
    #[inline(always)]
    fn wait(&mut self, number: usize) {
        let nearest = self.labels[number].0.into_iter().fold(f64::INFINITY, least);
        let (places, key) = &mut self.waiting[number / TILE];
        *places |= 1 << (number % TILE);
        if nearest < *key {
            *key = nearest;
            self.heap.push(Reverse((nearest.to_bits(), (number / TILE) as u32)));
        }
    }

    /// Reads each cache line of a tile's steps. These loads overlap, where a sweep's would each wait
    /// for the scan before.
    #[inline(always)]
    fn prefetch(&self, tile: usize) {
        let Steps { degree, ends, costs, .. } = self.steps;
        let own = tile * TILE * degree..(tile + 1) * TILE * degree;
        black_box(ends[own.clone()].iter().step_by(16).fold(0_u32, |bits, end| bits ^ end));
        black_box(costs[own].iter().step_by(8).fold(0_u64, |bits, cost| bits ^ cost.to_bits()));
    }

    #[inline(always)]
    fn sweep<V: Simd>(&mut self, simd: V, tile: usize) {
        let (mut waiting, _) = std::mem::replace(&mut self.waiting[tile], (0, f64::INFINITY));
        self.prefetch(tile);
        while waiting != 0 {
            let mut ahead = waiting;
            while ahead != 0 {
                let offset = ahead.trailing_zeros();
                waiting = waiting & !(1 << offset) | self.scan(simd, tile, offset);
                ahead = waiting & (u64::MAX << offset);
            }
            ahead = waiting;
            while ahead != 0 {
                let offset = ahead.ilog2();
                waiting = waiting & !(1 << offset) | self.scan(simd, tile, offset);
                ahead = waiting & ((1 << offset) - 1);
            }
        }
    }

    /// Takes every step from one place, and gives the places in its own tile that gained.
    #[inline(always)]
    fn scan<V: Simd>(&mut self, simd: V, tile: usize, offset: u32) -> u64 {
        let (Steps { degree, ends, costs, .. }, from) = (self.steps, TILE * tile + offset as usize);
        let (ends, costs) = (&ends[from * degree..][..*degree], &costs[from * degree..][..*degree]);
        let here = f64x8::from_slice(simd, &self.labels[from].0);
        let (mut inside, mut outside) = (0, 0);
        for (step, (&to, &cost)) in ends.iter().zip(costs).enumerate() {
            let label = &mut self.labels[to as usize].0;
            let (old, new) = (f64x8::from_slice(simd, label), here + cost);
            let (gains, is_inside) = (new.simd_lt(old).any_true(), to as usize / TILE == tile);
            new.min(old).store_slice(label);
            inside |= u64::from(gains & is_inside) << (to as usize % TILE);
            outside |= u64::from(gains & !is_inside) << step;
        }
        for step in set_bits(outside) {
            self.wait(ends[step] as usize);
        }
        inside
    }
}
