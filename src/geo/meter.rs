//! Counts memory as it is taken, and reserves it a large piece at a time.

use crate::{Result, solver::Control};

const LEAST_PIECE: u64 = 64 << 10;

#[derive(Debug)]
pub(crate) struct Meter {
    control: Control,
    used: u64,
    reserved: u64,
}

impl Meter {
    pub(crate) fn new(control: &Control) -> Self {
        Self { control: control.clone(), used: 0, reserved: 0 }
    }

    /// Call it before taking `bytes`. It also fails once the work is stopped.
    pub(crate) fn take(&mut self, bytes: usize) -> Result<()> {
        self.used += bytes as u64;
        if self.used > self.reserved {
            let piece = (self.used - self.reserved).max(self.reserved / 8).max(LEAST_PIECE);
            self.control.reserve(piece)?;
            self.reserved += piece;
        }
        self.control.check()
    }

    /// Counts all as free again, but for `bytes`.
    pub(crate) fn restart(&mut self, bytes: usize) -> Result<()> {
        self.used = 0;
        self.take(bytes)
    }
}
