//! A copy of one block of the city, with a rim of its neighbours' cells, and the search inside it.

use std::{array, mem, ops::Range};

use super::{
    Search,
    moves::{self, DIRECTIONS},
};
use crate::{
    grid::{Position, Shape, Window},
    solver::coverage::cell_set::set_bits,
};

/// The rows and columns of a block: the bits in a word.
pub(super) const SIDE: usize = 64;
/// The length of a row of the copy: the block, its rim, and padding to whole words of flags.
const STRIDE: usize = (SIDE + 2).next_multiple_of(8);
/// A cell's eight neighbours lie in this many cells around it.
const AROUND: usize = 2 * STRIDE + 3;

/// One visit searches this many buckets ahead of the block's nearest waiting cell. Farther ahead,
/// more of the work would be undone from other blocks; less far, more would go into copying.
const BUCKETS: usize = 128;
/// A typical step spans this many buckets, so cells in one bucket seldom improve one another.
const BUCKETS_PER_STEP: f64 = 4.0;

pub(super) struct Block {
    /// The top left cell of the block, which is one row and one column into the copy.
    corner: Position,
    /// The cells of the city that are copied, rim included.
    copied: Window,
    distances: Vec<f64>,
    half_costs: Vec<f64>,
    numbers: Vec<i32>,
    /// None on the rim, whose cells are searched from in their own blocks.
    moves: Vec<u8>,
    /// 1 where the distance has fallen since the cell was last searched from. All 0 between visits.
    waiting: Vec<u8>,
    buckets: Vec<Vec<u16>>,
}

fn copy_len(city: Shape) -> usize {
    (city.rows().min(SIDE) + 2) * STRIDE
}

/// The copy, and its buckets at their fullest.
pub(super) fn memory(city: Shape) -> usize {
    copy_len(city) * (32 + BUCKETS * size_of::<u16>())
}

impl Block {
    pub(super) fn new(city: Shape) -> Self {
        let len = copy_len(city);
        Self {
            corner: Position::default(),
            copied: Window::whole(city),
            distances: vec![0.0; len],
            half_costs: vec![0.5; len],
            numbers: vec![0; len],
            moves: vec![0; len],
            waiting: vec![0; len],
            buckets: vec![Vec::new(); BUCKETS],
        }
    }

    fn place(&self, at: Position) -> usize {
        (at.row + 1 - self.corner.row) * STRIDE + at.col + 1 - self.corner.col
    }

    /// Each row of `area`, as cells of the city and of the copy.
    fn rows(
        &self,
        city: Shape,
        area: &Window,
    ) -> impl Iterator<Item = (Range<usize>, Range<usize>)> + use<> {
        let (cell, place, len) =
            (city.index(area.origin()), self.place(area.origin()), area.cols.len());
        let run = move |start: usize| start..start + len;
        (0..area.rows.len())
            .map(move |row| (run(cell + row * city.cols()), run(place + row * STRIDE)))
    }

    pub(super) fn load(&mut self, corner: Position, search: &Search, distances: &[f64]) {
        let city = search.problem.shape();
        let with_rim = |rim: usize| Window {
            rows: corner.row.saturating_sub(rim)..city.rows().min(corner.row + SIDE + rim),
            cols: corner.col.saturating_sub(rim)..city.cols().min(corner.col + SIDE + rim),
        };
        (self.corner, self.copied) = (corner, with_rim(1));
        // What an earlier block left beyond the city's edge does no harm: no move leads there.
        for (cells, places) in self.rows(city, &with_rim(0)) {
            self.moves[places].copy_from_slice(&search.moves.allowed[cells]);
        }
        for (cells, places) in self.rows(city, &self.copied) {
            if let Some(costs) = &search.problem.costs {
                costs.grid.read(cells.start, &mut self.half_costs[places.clone()]);
                self.half_costs[places.clone()].iter_mut().for_each(|cost| *cost /= 2.0);
            }
            if let Some(numbers) = search.numbers.get(cells.clone()) {
                self.numbers[places.clone()].copy_from_slice(numbers);
            }
            self.distances[places].copy_from_slice(&distances[cells]);
        }
    }

    /// Copies the results back, and names the cells that still wait, on the rim too.
    pub(super) fn store(
        &mut self,
        search: &mut Search,
        distances: &mut [f64],
        mut wait: impl FnMut(Position, f64),
    ) {
        for (cells, places) in self.rows(search.problem.shape(), &self.copied) {
            if let Some(numbers) = search.numbers.get_mut(cells.clone()) {
                numbers.copy_from_slice(&self.numbers[places.clone()]);
            }
            distances[cells].copy_from_slice(&self.distances[places]);
        }
        for (word, flags) in self.waiting.as_chunks_mut::<8>().0.iter_mut().enumerate() {
            for place in
                set_bits(u64::from_le_bytes(mem::take(flags))).map(|bit| word * 8 + bit / 8)
            {
                let at = Position::new(
                    self.corner.row + place / STRIDE - 1,
                    self.corner.col + place % STRIDE - 1,
                );
                wait(at, self.distances[place]);
            }
        }
    }

    /// Searches from `cells`, of which the nearest is at `nearest`. Counts the newly reached cells.
    pub(super) fn search(&mut self, search: &Search, cells: &[Position], nearest: f64) -> usize {
        let lengths = search.moves.lengths;
        let shortest = lengths.into_iter().fold(f64::INFINITY, f64::min);
        let scale = (BUCKETS_PER_STEP / (shortest * self.typical_cost(cells))).min(f64::MAX);
        let bucket_of = |distance: f64| ((distance - nearest) * scale) as u32 as usize;
        for &at in cells {
            let place = self.place(at);
            // A station that is walled in would wait for ever.
            if self.moves[place] != 0 {
                self.wait(place, bucket_of(self.distances[place]));
            }
        }

        let limit = search.problem.distance_limit;
        let offsets = moves::offsets(STRIDE).map(|offset| (AROUND / 2).wrapping_add_signed(offset));
        let (mut reached, mut batch) = (0, Vec::new());
        for bucket in 0..BUCKETS {
            while !self.buckets[bucket].is_empty() {
                mem::swap(&mut batch, &mut self.buckets[bucket]);
                for place in batch.drain(..).map(usize::from) {
                    // A cell of the rim is left waiting for its own block.
                    let moves = self.moves[place];
                    if moves == 0 || mem::take(&mut self.waiting[place]) == 0 {
                        continue;
                    }
                    // All eight steps are tried without a branch, and the few that gain are kept.
                    let first = place - AROUND / 2;
                    let (distances, half_costs) =
                        (&self.distances[first..][..AROUND], &self.half_costs[first..][..AROUND]);
                    let (distance, half_cost) = (distances[AROUND / 2], half_costs[AROUND / 2]);
                    let tried: [f64; DIRECTIONS] = array::from_fn(|step| {
                        distance + lengths[step] * (half_cost + half_costs[offsets[step]])
                    });
                    let gains = (0..DIRECTIONS).fold(0, |gains, step| {
                        gains | u8::from(tried[step] <= distances[offsets[step]]) << step
                    });
                    for step in set_bits((gains & moves).into()).map(|step| step % DIRECTIONS) {
                        let (neighbour, distance) =
                            (first + offsets[step], tried[step].min(f64::MAX));
                        if distance < self.distances[neighbour] && distance <= limit {
                            reached += usize::from(self.distances[neighbour] == f64::INFINITY);
                            self.distances[neighbour] = distance;
                            self.numbers[neighbour] = self.numbers[place];
                            self.wait(neighbour, bucket_of(distance).max(bucket));
                        }
                    }
                }
            }
        }
        reached
    }

    #[inline(always)]
    fn wait(&mut self, place: usize, bucket: usize) {
        self.waiting[place] = 1;
        if let Some(bucket) = self.buckets.get_mut(bucket) {
            bucket.push(place as u16);
        }
    }

    /// About the geometric mean of the cells' costs that are not 0, which outliers barely move.
    fn typical_cost(&self, cells: &[Position]) -> f64 {
        let costs =
            cells.iter().map(|&at| self.half_costs[self.place(at)]).filter(|&cost| cost > 0.0);
        let (sum, count) =
            costs.fold((0, 0), |(sum, count), cost| (sum + (cost.to_bits() >> 32), count + 1));
        2.0 * f64::from_bits(sum.checked_div(count).unwrap_or(0) << 32)
    }
}
