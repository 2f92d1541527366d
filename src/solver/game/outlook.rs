//! What is known of the rest of the game from each cell of the first robot's path.
//!
//! Both tables are built backward from the goal, and are made of *prospects*: for each lane, what
//! the second robot collects after the present diagonal if it is in that lane now.
//!
//! - Every cell has a *floor*, the prospect in an easier game where the first robot sees each step
//!   of the second before it takes its own. It can only do better there.
//! - A cell near enough to the goal also has its *endings*: the prospects of the first robot's
//!   paths from there, less those that another matches or beats in every lane. They give the exact
//!   value, with far less work than searching on.

use super::frame::Frame;
use crate::{Result, solver::Control};

pub(super) struct Outlook {
    lanes: usize,
    /// A prospect for each diagonal and lane.
    floors: Vec<i64>,
    /// By diagonal and lane; none where there would be too many.
    endings: Vec<Box<[i64]>>,
}

impl Outlook {
    /// The most endings for one cell. Sifting them is quadratic, and this keeps the sifting for all
    /// cells to a part of the search's worst case.
    fn most_endings(frame: Frame) -> usize {
        ((frame.paths() / frame.slots() as u64).isqrt() / 4).clamp(1, 1024) as usize
    }

    pub(super) fn memory(frame: Frame) -> u64 {
        let prospects = (frame.slots() + 2) * (Self::most_endings(frame) + 2);
        (prospects * frame.lanes * size_of::<i64>() + frame.slots() * size_of::<Box<[i64]>>())
            as u64
    }

    /// `points` is by diagonal and lane.
    pub(super) fn new(frame: Frame, points: &[i64], control: &Control) -> Result<Self> {
        let (lanes, most) = (frame.lanes, Self::most_endings(frame));
        let mut floors = vec![0; frame.slots() * lanes];
        let mut endings = vec![Box::<[i64]>::default(); frame.slots()];
        endings[frame.slots() - 1] = vec![0; lanes].into();
        let mut sifted = Vec::with_capacity(2 * most * lanes);
        for next in (1..frame.diagonals()).rev() {
            // What the second robot gets from stepping into a lane, if the first steps into `first`.
            let gain = |prospect: &[i64], first: usize, second: usize| {
                prospect[second] + if first == second { 0 } else { points[next * lanes + second] }
            };
            let step_back = |prospect: &mut [i64], gain: &dyn Fn(usize) -> i64| {
                for second in frame.lanes_on(next - 1) {
                    let [stay, cross] = frame.steps_onto(next, second);
                    prospect[second] = gain(stay).max(gain(cross));
                }
            };
            let mut ending = vec![0; lanes];
            for lane in frame.lanes_on(next - 1) {
                control.check()?;
                let (slot, steps) = ((next - 1) * lanes + lane, frame.steps_onto(next, lane));
                let (floor, after) = floors[slot * lanes..].split_at_mut((lanes - lane) * lanes);
                step_back(floor, &|second| {
                    let [stay, cross] =
                        steps.map(|first| gain(&after[first * lanes..], first, second));
                    stay.min(cross)
                });

                if steps.iter().any(|first| endings[next * lanes + first].is_empty()) {
                    continue;
                }
                sifted.clear();
                for first in steps[0]..=steps[1] {
                    for later in endings[next * lanes + first].chunks_exact(lanes) {
                        control.check()?;
                        step_back(&mut ending, &|second| gain(later, first, second));
                        sift(&mut sifted, &ending);
                    }
                }
                if sifted.len() <= most * lanes {
                    endings[slot] = sifted.as_slice().into();
                }
            }
        }
        Ok(Self { lanes, floors, endings })
    }

    /// Whether [`Self::bound`] is exact with the first robot at `slot`.
    pub(super) fn is_exact(&self, slot: usize) -> bool {
        !self.endings[slot].is_empty()
    }

    /// The least that the second robot ends with, given its `scores` so far and the first robot at
    /// `slot`. Any answer from `cutoff` up means only that it is no less than `cutoff`.
    #[inline]
    pub(super) fn bound(&self, scores: &[i64], slot: usize, cutoff: i64) -> i64 {
        let floor = &self.floors[slot * self.lanes..][..self.lanes];
        let floor = scores.iter().zip(floor).fold(0, |most, (score, rest)| most.max(score + rest));
        if floor >= cutoff || !self.is_exact(slot) {
            return floor;
        }
        // The lane that ruled out one ending usually rules out the next.
        let (mut least, mut strongest) = (cutoff, 0);
        for ending in self.endings[slot].chunks_exact(self.lanes) {
            let total = |lane: usize| scores[lane] + ending[lane];
            if total(strongest) < least {
                strongest = (0..self.lanes).max_by_key(|&lane| total(lane)).unwrap_or(0);
                least = least.min(total(strongest));
            }
        }
        least
    }
}

/// Adds `ending` to `kept` unless one there is as good, and drops those that it is as good as.
fn sift(kept: &mut Vec<i64>, ending: &[i64]) {
    let lanes = ending.len();
    let is_as_good =
        |one: &[i64], other: &[i64]| one.iter().zip(other).all(|(one, other)| one <= other);
    if kept.chunks_exact(lanes).any(|other| is_as_good(other, ending)) {
        return;
    }
    for start in (0..kept.len()).step_by(lanes).rev() {
        if is_as_good(ending, &kept[start..start + lanes]) {
            let last = kept.len() - lanes;
            kept.copy_within(last.., start);
            kept.truncate(last);
        }
    }
    kept.extend_from_slice(ending);
}
