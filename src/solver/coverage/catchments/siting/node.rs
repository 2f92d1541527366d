//! A choice that is partly made, and the smaller problem that it leaves.

use std::{mem, rc::Rc};

use rayon::prelude::*;

use super::effort::Effort;
use crate::{
    Result,
    solver::{
        coverage::catchments::{
            random::split_mix,
            sets::{CoverSet, SetBuilder},
        },
        reals::least,
    },
};

/// Marks a client that no free candidate can help.
const DROPPED: u32 = u32::MAX;

/// What the nodes of a subtree share.
#[derive(Debug)]
pub(super) struct Instance {
    pub(super) sets: Vec<CoverSet>,
    /// Each set's index among the request's candidates.
    pub(super) candidates: Vec<u32>,
    /// Each client's weight, which is above 0.
    pub(super) weights: Vec<f64>,
    pub(super) bytes: usize,
}

impl Instance {
    fn new(sets: Vec<CoverSet>, candidates: Vec<u32>, weights: Vec<f64>) -> Rc<Self> {
        let lists = size_of_val(&candidates[..]) + size_of_val(&weights[..]);
        let bytes = lists + sets.iter().map(CoverSet::bytes).sum::<usize>();
        Rc::new(Self { sets, candidates, weights, bytes })
    }

    pub(super) fn set_bytes(&self) -> usize {
        self.bytes - size_of_val(&self.candidates[..]) - size_of_val(&self.weights[..])
    }
}

/// Open `needed` more of the `free` sets. The cost is `constant`, plus for each client the least
/// of its cap and its costs in those sets.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) instance: Rc<Instance>,
    /// Indices of the instance's sets.
    pub(super) free: Vec<u32>,
    /// How often each was lately in the relaxation's choice: an estimate of the linear optimum.
    pub(super) shares: Vec<f64>,
    /// At most the number that are free.
    pub(super) needed: usize,
    /// Indices among the request's candidates.
    opened: Vec<u32>,
    pub(super) constant: f64,
    pub(super) caps: Vec<f64>,
    /// The best multipliers so far, each from 0 to its cap.
    pub(super) prices: Vec<f64>,
    /// Where the prices were last heading.
    pub(super) direction: Vec<f64>,
    /// The length of their last step, as a share of Polyak's.
    pub(super) step: f64,
    /// The steps that they have taken.
    pub(super) iterations: usize,
    /// No way to finish the choice costs less.
    pub(super) bound: f64,
}

/// Sites, by their indices among the request's candidates, and what they cost.
#[derive(Clone, Debug)]
pub(super) struct Selection {
    pub(super) sites: Vec<u32>,
    pub(super) cost: f64,
}

impl Node {
    pub(super) fn root(
        sets: Vec<CoverSet>,
        weights: Vec<f64>,
        caps: Vec<f64>,
        count: usize,
    ) -> Self {
        let free: Vec<u32> = (0..sets.len() as u32).collect();
        Self {
            instance: Instance::new(sets, free.clone(), weights),
            shares: vec![0.0; free.len()],
            free,
            needed: count,
            opened: Vec::new(),
            constant: 0.0,
            prices: caps.clone(),
            direction: vec![0.0; caps.len()],
            caps,
            step: 0.1,
            iterations: 0,
            bound: 0.0,
        }
    }

    pub(super) fn set(&self, index: u32) -> &CoverSet {
        &self.instance.sets[index as usize]
    }

    /// The bytes that it does not share.
    pub(super) fn bytes(&self) -> usize {
        3 * size_of::<Self>() + 24 * self.caps.len() + 12 * self.free.len() + 4 * self.opened.len()
    }

    /// Whether the greedy way to finish it is the best.
    pub(super) fn is_leaf(&self) -> bool {
        self.needed <= 1 || self.needed == self.free.len()
    }

    pub(super) fn has_costs(&self) -> bool {
        self.free.iter().any(|&set| !self.set(set).costs().is_empty())
    }

    /// Keeps only some of the free sets free.
    pub(super) fn retain(&mut self, kept: &[bool]) {
        let (mut sets, mut shares) = (kept.iter(), kept.iter());
        self.free.retain(|_| sets.next() == Some(&true));
        self.shares.retain(|_| shares.next() == Some(&true));
    }

    /// Opens a set, which the caller takes out of `free`.
    pub(super) fn open(&mut self, index: u32) {
        let set = &self.instance.sets[index as usize];
        set.serve(&mut self.caps);
        set.serve(&mut self.prices);
        self.opened.push(self.instance.candidates[index as usize]);
        self.needed -= 1;
    }

    /// Lowers the caps to at most this.
    pub(super) fn limit_caps(&mut self, most: f64) {
        self.caps.iter_mut().chain(&mut self.prices).for_each(|cap| *cap = least(*cap, most));
    }

    /// What each client pays once `sets` are open too.
    pub(super) fn paid(&self, sets: &[u32], effort: &mut Effort) -> Result<Vec<f64>> {
        let mut paid = self.caps.clone();
        effort.spend(paid.len())?;
        for &index in sets {
            self.set(index).serve(&mut paid);
            effort.spend(self.set(index).steps())?;
        }
        Ok(paid)
    }

    pub(super) fn cost_of(&self, paid: &[f64]) -> f64 {
        paid.iter().fold(self.constant, |sum, paid| sum + paid)
    }

    /// The same cost as `allowed`, or a better one to prove things by. Where that is too little to
    /// leave any client out, weights do not matter and only slow the bound, so each becomes 1. The
    /// node must just have been compacted.
    pub(super) fn simplify_weights(&mut self, allowed: f64) -> f64 {
        let spare = allowed - self.constant;
        match Rc::get_mut(&mut self.instance) {
            Some(instance) if spare >= 0.0 && self.caps.iter().all(|&cap| cap > spare) => {
                [&mut instance.weights, &mut self.caps, &mut self.prices]
                    .into_iter()
                    .for_each(|list| list.fill(1.0));
                self.constant = 0.0;
                0.0
            }
            _ => allowed,
        }
    }

    /// The choice that `sets` finish.
    pub(super) fn finish(&self, sets: &[u32], effort: &mut Effort) -> Result<Selection> {
        let cost = self.cost_of(&self.paid(sets, effort)?);
        let more = sets.iter().map(|&set| self.instance.candidates[set as usize]);
        Ok(Selection { sites: self.opened.iter().copied().chain(more).collect(), cost })
    }

    /// The most bytes in the instance that [`Self::compact`] would make.
    pub(super) fn compact_bytes(&self) -> usize {
        self.free_bytes() + 4 * self.free.len() + 8 * self.caps.len()
    }

    /// The steps of one iteration of an ascent.
    pub(super) fn pass_steps(&self) -> usize {
        4 * self.caps.len()
            + self.free.iter().map(|&set| self.set(set).stored_steps()).sum::<usize>()
    }

    pub(super) fn free_bytes(&self) -> usize {
        self.free.iter().map(|&set| self.set(set).bytes()).sum()
    }

    /// Moves to an instance with only the free sets and the clients that they can help. Where
    /// sets have no costs, clients that are in the same sets become one.
    pub(super) fn compact(&mut self, effort: &mut Effort) -> Result<()> {
        let has_costs = self.has_costs();
        let mut numbers =
            if has_costs { self.helped_clients(effort)? } else { self.like_clients(effort)? };

        // A set holds all of a class of clients or none. So keeping only the first of each class
        // shortens the runs and never splits one.
        let count = (0..).zip(&numbers).filter(|&(client, &first)| client == first).count();
        let [mut weights, mut caps, mut prices, mut direction] = [(); 4].map(|()| vec![0.0; count]);
        let (mut kept_before, mut kept) = (Vec::with_capacity(numbers.len() + 1), 0);
        for client in 0..numbers.len() {
            kept_before.push(kept);
            if numbers[client] == DROPPED {
                self.constant += self.caps[client];
                continue;
            }
            let is_first = numbers[client] == client as u32;
            numbers[client] = if is_first { kept } else { numbers[numbers[client] as usize] };
            kept += u32::from(is_first);
            let number = numbers[client] as usize;
            weights[number] += self.instance.weights[client];
            caps[number] += self.caps[client];
            prices[number] += self.prices[client];
            direction[number] = self.direction[client];
        }
        kept_before.push(kept);
        (self.prices, self.direction) = (prices, direction);
        effort.spend(8 * numbers.len() + self.free_bytes() / 2)?;

        let (old_caps, control) = (mem::replace(&mut self.caps, caps), effort.control);
        let renumber = |builder: &mut SetBuilder, set: &CoverSet| {
            control.check()?;
            if has_costs {
                set.for_each(&old_caps, |client, &cap, cost| {
                    if cost < cap {
                        builder.push(numbers[client], cost);
                    }
                });
            } else {
                set.runs()
                    .for_each(|run| builder.push_run(kept_before[run.start]..kept_before[run.end]));
            }
            Ok(builder.take())
        };
        let candidates =
            self.free.iter().map(|&set| self.instance.candidates[set as usize]).collect();
        let sets = if let Some(instance) = Rc::get_mut(&mut self.instance) {
            // No other node needs the old sets, so each is freed as soon as it is replaced.
            let take = |&set: &u32| mem::take(&mut instance.sets[set as usize]);
            let mut sets: Vec<_> = self.free.iter().map(take).collect();
            sets.par_iter_mut().try_for_each_init(SetBuilder::default, |builder, set| {
                renumber(builder, set).map(|new| *set = new)
            })?;
            sets
        } else {
            let old = &self.instance.sets;
            let renumber = |builder: &mut _, &set: &u32| renumber(builder, &old[set as usize]);
            self.free.par_iter().map_init(SetBuilder::default, renumber).collect::<Result<_>>()?
        };
        self.free = (0..self.free.len() as u32).collect();
        self.instance = Instance::new(sets, candidates, weights);
        Ok(())
    }

    /// Each client itself, or [`DROPPED`].
    fn helped_clients(&self, effort: &mut Effort) -> Result<Vec<u32>> {
        let mut numbers = vec![DROPPED; self.caps.len()];
        for &index in &self.free {
            self.set(index).for_each(&self.caps, |client, &cap, cost| {
                if cost < cap {
                    numbers[client] = client as u32;
                }
            });
            effort.spend(self.set(index).steps())?;
        }
        Ok(numbers)
    }

    /// For each client, [`DROPPED`] or a client in the same free sets: an earlier one if there is
    /// one, or else itself. Clients are compared by a 128-bit Zobrist hash of their sets.
    fn like_clients(&self, effort: &mut Effort) -> Result<Vec<u32>> {
        let mut changes = vec![0_u128; self.caps.len() + 1];
        for &index in &self.free {
            let half = |half| u128::from(split_mix(2 * u64::from(index) + half));
            let key = half(0) << 64 | half(1);
            for run in self.set(index).runs() {
                changes[run.start] ^= key;
                changes[run.end] ^= key;
            }
            effort.spend(self.set(index).stored_steps())?;
        }
        let mut numbers = vec![DROPPED; self.caps.len()];
        let (mut hash, mut stretches) = (0, Vec::<([u64; 2], u32)>::with_capacity(numbers.len()));
        for (client, (change, &cap)) in (0..).zip(changes.into_iter().zip(&self.caps)) {
            hash ^= change;
            if hash != 0 && cap > 0.0 {
                let hash = bytemuck::cast(hash);
                if stretches.last().is_none_or(|last| last.0 != hash) {
                    stretches.push((hash, client));
                }
                numbers[client as usize] = stretches[stretches.len() - 1].1;
            }
        }
        effort.spend(32 * stretches.len())?;
        stretches.par_sort_unstable();
        for class in stretches.chunk_by(|a, b| a.0 == b.0) {
            class.iter().for_each(|&(_, client)| numbers[client as usize] = class[0].1);
        }
        Ok(numbers)
    }
}
