//! Counts the steps of the choice, so that it stops at the same point on any machine.

use crate::{Result, solver::Control};

/// A step is one client, one run or one entry of a cover set, looked at once.
pub(super) struct Effort<'a> {
    pub(super) control: &'a Control,
    limit: u64,
    spent: u64,
    /// The units of progress that stand for the whole limit.
    units: u64,
    reported: u64,
}

impl<'a> Effort<'a> {
    pub(super) fn new(limit: u64, units: u64, control: &'a Control) -> Self {
        Self { control, limit, spent: 0, units, reported: 0 }
    }

    pub(super) fn spend(&mut self, steps: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(steps as u64);
        let share = (self.spent as f64 / self.limit.max(1) as f64).min(1.0);
        self.report((share * self.units as f64) as u64);
        self.control.check()
    }

    pub(super) fn spent(&self) -> u64 {
        self.spent
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.spent >= self.limit
    }

    /// Gives `work` an effort of its own, with at most `steps` of those that are left.
    pub(super) fn lend<T>(
        &mut self,
        steps: u64,
        work: impl FnOnce(&mut Effort) -> Result<T>,
    ) -> Result<T> {
        let mut part = Self::new(steps.min(self.limit.saturating_sub(self.spent)), 0, self.control);
        let outcome = work(&mut part)?;
        self.spend(part.spent as usize).map(|()| outcome)
    }

    /// Reports the progress of the steps that were not needed.
    pub(super) fn finish(mut self) {
        self.report(self.units);
    }

    fn report(&mut self, done: u64) {
        if done > self.reported {
            self.control.advance(done - self.reported);
            self.reported = done;
        }
    }
}
