//! Cover sets, kept as runs of clients.
//!
//! Clients are numbered row by row, so the set of a compact area has few runs. Where its clients
//! are served for nothing, as in covering, a set's memory and its sum of prices then follow its
//! outline and not its area.

use std::ops::Range;

use crate::{
    Result,
    solver::{
        Control,
        reals::{greatest, least},
    },
};

/// The steps that any call on a set counts for, however small the set.
const SET_STEPS: usize = 8;
const LANES: usize = 4;

/// The clients that one station can serve, and at what cost.
#[derive(Clone, Debug, Default)]
pub(super) struct CoverSet {
    /// Rising, and none is empty.
    runs: Box<[Range<u32>]>,
    /// One for each client in turn, or none if all are 0.
    costs: Box<[f64]>,
    clients: u32,
}

/// Collects a set's clients, in rising order.
#[derive(Default)]
pub(super) struct SetBuilder {
    runs: Vec<Range<u32>>,
    costs: Vec<f64>,
}

impl SetBuilder {
    /// Adds clients that are served for nothing. A set has only such clients, or none.
    #[inline]
    pub(super) fn push_run(&mut self, run: Range<u32>) {
        match self.runs.last_mut() {
            _ if run.is_empty() => {}
            Some(last) if last.end == run.start => last.end = run.end,
            _ => self.runs.push(run),
        }
    }

    #[inline]
    pub(super) fn push(&mut self, client: u32, cost: f64) {
        self.push_run(client..client + 1);
        self.costs.push(cost);
    }

    /// Adds consecutive clients, from `first` on.
    pub(super) fn push_costs(&mut self, first: u32, costs: &[f64]) {
        self.push_run(first..first + costs.len() as u32);
        self.costs.extend_from_slice(costs);
    }

    pub(super) fn bytes(&self) -> usize {
        CoverSet::ITEM_BYTES * (self.runs.capacity() + self.costs.capacity())
    }

    /// The set so far. The builder keeps its room for the next.
    pub(super) fn take(&mut self) -> CoverSet {
        let clients = self.runs.iter().map(|run| run.end - run.start).sum();
        CoverSet {
            runs: self.runs.drain(..).collect(),
            costs: self.costs.drain(..).collect(),
            clients,
        }
    }
}

impl CoverSet {
    /// With what an allocator adds to the two lists.
    const EMPTY_BYTES: usize = size_of::<Self>() + 32;
    /// Of a run, and of a cost.
    const ITEM_BYTES: usize = 8;

    pub(super) fn bytes(&self) -> usize {
        Self::EMPTY_BYTES + Self::ITEM_BYTES * (self.runs.len() + self.costs.len())
    }

    pub(super) fn len(&self) -> usize {
        self.clients as usize
    }

    /// The steps of a pass over the set as it is stored.
    pub(super) fn stored_steps(&self) -> usize {
        SET_STEPS + 2 * self.runs.len() + self.costs.len()
    }

    /// The steps of a visit to each client.
    pub(super) fn steps(&self) -> usize {
        SET_STEPS + 2 * self.runs.len() + self.clients as usize
    }

    pub(super) fn runs(&self) -> impl Iterator<Item = Range<usize>> {
        self.runs.iter().map(|run| run.start as usize..run.end as usize)
    }

    pub(super) fn costs(&self) -> &[f64] {
        &self.costs
    }

    /// From the first client to the last.
    pub(super) fn span(&self) -> Range<usize> {
        let ends = self.runs.first().zip(self.runs.last());
        ends.map_or(0..0, |(first, last)| first.start as usize..last.end as usize)
    }

    /// Each run with its costs, which are empty if the set has none.
    #[inline(always)]
    fn priced_runs(&self) -> impl Iterator<Item = (Range<usize>, &[f64])> {
        let mut rest = &self.costs[..];
        self.runs().map(move |run| {
            let costs = rest.split_off(..run.len()).unwrap_or_default();
            (run, costs)
        })
    }

    /// Visits each client's entry in `items`, with its cost.
    #[inline(always)]
    pub(super) fn for_each<T>(&self, items: &[T], mut visit: impl FnMut(usize, &T, f64)) {
        for (run, costs) in self.priced_runs() {
            let items = (run.start..).zip(&items[run]);
            if costs.is_empty() {
                items.for_each(|(client, item)| visit(client, item, 0.0));
            } else {
                items.zip(costs).for_each(|((client, item), &cost)| visit(client, item, cost));
            }
        }
    }

    /// Replaces each cost, given its client.
    pub(super) fn map_costs(mut self, new: impl Fn(usize, f64) -> f64) -> Self {
        let clients = self.runs.iter().flat_map(Range::clone);
        clients.zip(&mut self.costs).for_each(|(client, cost)| *cost = new(client as usize, *cost));
        self
    }

    /// Changes the entry in `items` of each client that is `within` a range, given its cost.
    #[inline(always)]
    pub(super) fn update<T>(
        &self,
        items: &mut [T],
        within: Range<usize>,
        mut change: impl FnMut(&mut T, f64),
    ) {
        for (run, costs) in self.priced_runs() {
            let part = run.start.max(within.start)..run.end.min(within.end);
            if part.is_empty() {
                continue;
            }
            let skipped = part.start - run.start;
            let items = items[part].iter_mut();
            if costs.is_empty() {
                items.for_each(|item| change(item, 0.0));
            } else {
                let costs = &costs[skipped..];
                items.zip(costs).for_each(|(item, &cost)| change(item, cost));
            }
        }
    }

    /// Lowers what each client pays to this set's cost, where that is less.
    pub(super) fn serve(&self, paid: &mut [f64]) {
        self.update(paid, self.span(), |paid, cost| *paid = least(*paid, cost));
    }

    /// Takes 1 from the count of each client whose cost is at most its price.
    pub(super) fn count_served(&self, prices: &[f64], counts: &mut [f64]) {
        for (run, costs) in self.priced_runs() {
            let counts = counts[run.clone()].iter_mut();
            if costs.is_empty() {
                counts.for_each(|count| *count -= 1.0);
            } else {
                for (count, (cost, price)) in counts.zip(costs.iter().zip(&prices[run])) {
                    *count -= if cost <= price { 1.0 } else { 0.0 };
                }
            }
        }
    }

    /// What the set's clients would save if they now paid `prices`.
    pub(super) fn saving(&self, prices: &[f64]) -> f64 {
        let mut sums = [0.0; LANES];
        for (run, costs) in self.priced_runs() {
            let (whole, rest) = prices[run].as_chunks::<LANES>();
            if costs.is_empty() {
                for prices in whole {
                    sums = std::array::from_fn(|lane| sums[lane] + prices[lane]);
                }
                sums[0] += rest.iter().sum::<f64>();
            } else {
                let (whole_costs, rest_costs) = costs.as_chunks::<LANES>();
                for (prices, costs) in whole.iter().zip(whole_costs) {
                    sums = std::array::from_fn(|lane| {
                        sums[lane] + greatest(prices[lane] - costs[lane], 0.0)
                    });
                }
                let saved = rest.iter().zip(rest_costs).map(|(p, c)| greatest(p - c, 0.0));
                sums[0] += saved.sum::<f64>();
            }
        }
        sums.iter().sum()
    }

    /// As [`Self::saving`], by the running sums of the prices where that is quicker.
    pub(super) fn quick_saving(&self, prices: &[f64], sums: &RunningSums) -> f64 {
        if self.costs.is_empty() {
            self.runs().fold(0.0, |saving, run| saving + (sums.0[run.end] - sums.0[run.start]))
        } else {
            self.saving(prices)
        }
    }
}

/// The sum of the prices before each client, and then of all.
#[derive(Default)]
pub(super) struct RunningSums(Vec<f64>);

impl RunningSums {
    /// Returns the sum of all.
    pub(super) fn fill(&mut self, prices: &[f64]) -> f64 {
        self.0.resize(prices.len() + 1, 0.0);
        let mut sum = 0.0;
        for (after, price) in self.0[1..].iter_mut().zip(prices) {
            sum += price;
            *after = sum;
        }
        sum
    }
}

/// Whether any of `sets` holds each of so many clients.
pub(super) fn covered(sets: &[CoverSet], clients: usize, control: &Control) -> Result<Vec<bool>> {
    let mut changes = vec![0_i32; clients + 1];
    for set in sets {
        control.check()?;
        for run in set.runs() {
            changes[run.start] += 1;
            changes[run.end] -= 1;
        }
    }
    let mut depth = 0;
    let is_covered = |change: &i32| {
        depth += change;
        depth > 0
    };
    Ok(changes[..clients].iter().map(is_covered).collect())
}
