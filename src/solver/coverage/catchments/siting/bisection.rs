//! The least value for which a covering exists, where a trial may end without an answer.
//!
//! Trials near the optimum are by far the hardest, whichever side they fall. So each has a limited
//! effort. The easy ones close in from both sides on those that were left open, and only then are
//! those tried again, with more.

use super::{effort::Effort, incumbent::NO_GAP};
use crate::Result;

/// A first trial may take as many steps as this many passes over the sets, and at least the second.
const FIRST_EFFORT: (u64, u64) = (256, 1 << 16);
/// What that is multiplied by when trials have no more to give.
const GROWTH: u64 = 4;
/// That is when the open ones leave no more than this share of the range at either side.
const NARROW: f64 = 0.125;

/// A goal that is to be least, and whose trials are coverings.
pub(super) trait Trials {
    /// No choice is below the first, and the best so far is at the second.
    fn range(&self) -> (f64, f64);
    /// A value from `low` up to but not `high`, near the middle.
    fn between(low: f64, high: f64) -> f64;
    /// Looks for a choice at or below `value`, or a proof that there is none. It may narrow the
    /// range whatever it finds. Gives the next value that a choice can have.
    fn attempt(&mut self, value: f64, effort: &mut Effort) -> Result<f64>;
}

/// Narrows the range to `max_gap`, or until the effort is spent. A pass over the sets takes `steps`.
pub(super) fn narrow<T: Trials>(
    trials: &mut T,
    max_gap: f64,
    steps: usize,
    effort: &mut Effort,
) -> Result<()> {
    let mut steps = FIRST_EFFORT.1.max(FIRST_EFFORT.0 * steps as u64);
    // From the least value that was left open, to the next after the greatest.
    let mut open: Option<(f64, f64)> = None;
    loop {
        let (bound, best) = trials.range();
        if best - bound <= max_gap.max(NO_GAP) * best || effort.is_exhausted() {
            return Ok(());
        }
        open = open.filter(|&(first, end)| first < best && bound < end);
        let (low, high) = match open {
            None => (bound, best),
            Some((first, end)) if first - bound > best - end => (bound, first),
            Some((_, end)) => (end, best),
        };
        if high - low <= NARROW * (best - bound) {
            (open, steps) = (None, steps.saturating_mul(GROWTH));
            continue;
        }
        let value = T::between(low, high);
        let next = effort.lend(steps, |effort| trials.attempt(value, effort))?;
        let (bound, best) = trials.range();
        if (bound..best).contains(&value) {
            open =
                Some(open.map_or((value, next), |(first, end)| (first.min(value), end.max(next))));
        }
    }
}
