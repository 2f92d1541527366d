//! Lower bounds on the rest of the game, from each cell of the first robot's path.
//!
//! Both tables are built backward from the goal, and are made of vectors of *values to go*: for each
//! offset, what the second robot collects after the present diagonal if it is at that offset now.
//!
//! - Every cell has the vector of a *relaxation*, an easier game where the first robot sees each
//!   step of the second before it takes its own. It can only do better there.
//! - A cell near enough to the goal also has a *Pareto front*: the vectors of the first robot's paths
//!   from there, less those that another dominates. It gives the exact value, with far less work
//!   than searching on.

use super::diagonals::Layout;
use crate::{Result, solver::Control};

pub(super) struct LowerBounds {
    width: usize,
    /// A vector for each diagonal and offset.
    relaxations: Vec<i64>,
    /// By diagonal and offset; none where there would be too many.
    fronts: Vec<Box<[i64]>>,
}

impl LowerBounds {
    /// The most vectors in one front. Filtering them is quadratic, and this keeps the filtering for
    /// all cells to a part of the search's worst case.
    fn largest_front(layout: Layout) -> usize {
        ((layout.paths() / layout.slots() as u64).isqrt() / 4).clamp(1, 1024) as usize
    }

    pub(super) fn memory(layout: Layout) -> u64 {
        let vectors = (layout.slots() + 2) * (Self::largest_front(layout) + 2);
        (vectors * layout.width * size_of::<i64>() + layout.slots() * size_of::<Box<[i64]>>())
            as u64
    }

    /// `points` is by diagonal and offset.
    pub(super) fn new(layout: Layout, points: &[i64], control: &Control) -> Result<Self> {
        let (width, most) = (layout.width, Self::largest_front(layout));
        let mut relaxations = vec![0; layout.slots() * width];
        let mut fronts = vec![Box::<[i64]>::default(); layout.slots()];
        fronts[layout.slots() - 1] = vec![0; width].into();
        let mut front = Vec::with_capacity(2 * most * width);
        for next in (1..layout.diagonals()).rev() {
            // What the second robot gets from stepping to an offset, if the first steps to `first`.
            let gain = |to_go: &[i64], first: usize, second: usize| {
                to_go[second] + if first == second { 0 } else { points[next * width + second] }
            };
            let step_back = |to_go: &mut [i64], gain: &dyn Fn(usize) -> i64| {
                for second in layout.offsets_on(next - 1) {
                    let [stay, cross] = layout.steps_onto(next, second);
                    to_go[second] = gain(stay).max(gain(cross));
                }
            };
            let mut vector = vec![0; width];
            for offset in layout.offsets_on(next - 1) {
                control.check()?;
                let (slot, steps) = ((next - 1) * width + offset, layout.steps_onto(next, offset));
                let (relaxed, after) =
                    relaxations[slot * width..].split_at_mut((width - offset) * width);
                step_back(relaxed, &|second| {
                    let [stay, cross] =
                        steps.map(|first| gain(&after[first * width..], first, second));
                    stay.min(cross)
                });

                if steps.iter().any(|first| fronts[next * width + first].is_empty()) {
                    continue;
                }
                front.clear();
                for first in steps[0]..=steps[1] {
                    for later in fronts[next * width + first].chunks_exact(width) {
                        control.check()?;
                        step_back(&mut vector, &|second| gain(later, first, second));
                        insert_undominated(&mut front, &vector);
                    }
                }
                if front.len() <= most * width {
                    fronts[slot] = front.as_slice().into();
                }
            }
        }
        Ok(Self { width, relaxations, fronts })
    }

    /// Whether [`Self::bound`] is exact with the first robot at `slot`.
    pub(super) fn is_exact(&self, slot: usize) -> bool {
        !self.fronts[slot].is_empty()
    }

    /// The least that the second robot ends with, given its `scores` so far and the first robot at
    /// `slot`. Any answer from `cutoff` up means only that it is no less than `cutoff`.
    #[inline]
    pub(super) fn bound(&self, scores: &[i64], slot: usize, cutoff: i64) -> i64 {
        let relaxed = &self.relaxations[slot * self.width..][..self.width];
        let relaxed =
            scores.iter().zip(relaxed).fold(0, |most, (score, rest)| most.max(score + rest));
        if relaxed >= cutoff || !self.is_exact(slot) {
            return relaxed;
        }
        // The offset that ruled out one vector usually rules out the next.
        let (mut least, mut strongest) = (cutoff, 0);
        for vector in self.fronts[slot].chunks_exact(self.width) {
            let total = |offset: usize| scores[offset] + vector[offset];
            if total(strongest) < least {
                strongest = (0..self.width).max_by_key(|&offset| total(offset)).unwrap_or(0);
                least = least.min(total(strongest));
            }
        }
        least
    }
}

/// Adds `vector` to `kept` unless one there dominates it, and drops those that it dominates.
fn insert_undominated(kept: &mut Vec<i64>, vector: &[i64]) {
    let width = vector.len();
    let dominates =
        |one: &[i64], other: &[i64]| one.iter().zip(other).all(|(one, other)| one <= other);
    if kept.chunks_exact(width).any(|other| dominates(other, vector)) {
        return;
    }
    for start in (0..kept.len()).step_by(width).rev() {
        if dominates(vector, &kept[start..start + width]) {
            let last = kept.len() - width;
            kept.copy_within(last.., start);
            kept.truncate(last);
        }
    }
    kept.extend_from_slice(vector);
}
