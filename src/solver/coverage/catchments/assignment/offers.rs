//! The cover sets turned round: for each client, the stations that reach it.

use std::ops::Range;

use crate::{
    Result,
    solver::{
        Control,
        blocks::zeroed,
        coverage::catchments::{growth::Growth, sets::CoverSet},
    },
};

/// The cost of leaving a unit unserved.
const UNSERVED: i64 = 1 << 58;
/// The most that the greatest distance costs. Wherever two stations' routes merge, all the cells
/// beyond tie, and finer costs would tell them apart only by the rounding of the search.
const DEAREST: i64 = 1 << 42;

pub(super) struct Offers {
    /// Where each client's start, and then the end.
    starts: Vec<u64>,
    /// Rising for each client.
    stations: Vec<u32>,
    distances: Vec<f64>,
    /// The number after the last station's, which stands for being unserved.
    pub(super) nobody: u32,
    cost_per_distance: f64,
}

impl Offers {
    /// `sets` are by station, with distances as costs. They are counted in `growth` until now.
    pub(super) fn new(
        sets: Vec<CoverSet>,
        clients: usize,
        growth: &Growth,
        control: &Control,
    ) -> Result<Self> {
        let pairs: usize = sets.iter().map(CoverSet::len).sum();
        growth.add(12 * pairs + 8 * (clients + 2))?;
        // Each client's count is put two places on, so that filling moves its start into place.
        let mut starts = vec![0_u64; clients + 2];
        for set in &sets {
            control.check()?;
            set.update(&mut starts[2..], set.span(), |count, _| *count += 1);
        }
        (1..starts.len()).for_each(|index| starts[index] += starts[index - 1]);
        let (mut stations, mut distances) = (zeroed::<u32>(pairs)?, zeroed::<f64>(pairs)?);
        let (nobody, mut farthest) = (sets.len() as u32, 0.0_f64);
        for (station, set) in (0..).zip(sets) {
            control.check()?;
            set.update(&mut starts[1..], set.span(), |next, distance| {
                (stations[*next as usize], distances[*next as usize]) = (station, distance);
                (*next, farthest) = (*next + 1, farthest.max(distance));
            });
            growth.remove(set.bytes());
        }
        // A chain of moves enters no station twice, so serving one more always pays.
        let dearest = DEAREST.min(UNSERVED / (2 * (i64::from(nobody) + 1)));
        let cost_per_distance = (dearest as f64 / farthest).min(f64::MAX);
        Ok(Self { starts, stations, distances, nobody, cost_per_distance })
    }

    /// Distances that differ by less than this may cost the same.
    pub(super) fn resolution(&self) -> f64 {
        self.cost_per_distance.recip()
    }

    #[inline(always)]
    fn range(&self, client: u32) -> Range<usize> {
        self.starts[client as usize] as usize..self.starts[client as usize + 1] as usize
    }

    #[inline(always)]
    fn cost(&self, distance: f64) -> i64 {
        (distance * self.cost_per_distance) as i64
    }

    pub(super) fn has_any(&self, client: u32) -> bool {
        !self.range(client).is_empty()
    }

    /// Each station that reaches `client`, and then nobody, with its cost.
    #[inline(always)]
    pub(super) fn of(&self, client: u32) -> impl Iterator<Item = (u32, i64)> {
        let range = self.range(client);
        let offers = self.stations[range.clone()].iter().zip(&self.distances[range]);
        let offers = offers.map(|(&station, &distance)| (station, self.cost(distance)));
        offers.chain([(self.nobody, UNSERVED)])
    }

    #[inline]
    pub(super) fn distance(&self, client: u32, station: u32) -> Option<f64> {
        let range = self.range(client);
        let index = self.stations[range.clone()].binary_search(&station).ok()?;
        Some(self.distances[range.start + index])
    }

    #[inline]
    pub(super) fn cost_at(&self, client: u32, station: u32) -> Option<i64> {
        match station == self.nobody {
            true => Some(UNSERVED),
            false => self.distance(client, station).map(|distance| self.cost(distance)),
        }
    }
}
