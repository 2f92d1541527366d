//! Memory that no plan can foresee, reserved as it is needed.

use std::sync::Mutex;

use crate::{Result, solver::Control, sync::lock};

/// Reserving takes the budget's lock, so it is done in steps of at least this.
const LEAST_STEP: u64 = 1 << 20;
/// A step is also at least one part in so many of what is reserved.
const PARTS: u64 = 16;

/// Counts the bytes in use beyond the plan's, and keeps at least that many reserved.
pub(super) struct Growth {
    control: Control,
    bytes: Mutex<Bytes>,
}

#[derive(Default)]
struct Bytes {
    used: u64,
    reserved: u64,
}

impl Growth {
    pub(super) fn new(control: &Control) -> Self {
        Self { control: control.clone(), bytes: Mutex::default() }
    }

    /// Makes room for `more` beside those in use, without counting them.
    pub(super) fn make_room(&self, more: usize) -> Result<()> {
        let mut bytes = lock(&self.bytes);
        let lacking = bytes.used.saturating_add(more as u64).saturating_sub(bytes.reserved);
        if lacking > 0 {
            let step = lacking.max(LEAST_STEP).max(bytes.reserved / PARTS);
            self.control.reserve(step)?;
            bytes.reserved = bytes.reserved.saturating_add(step);
        }
        Ok(())
    }

    pub(super) fn add(&self, more: usize) -> Result<()> {
        lock(&self.bytes).used += more as u64;
        self.make_room(0)
    }

    /// Their room stays reserved, for what is added next.
    pub(super) fn remove(&self, fewer: usize) {
        lock(&self.bytes).used -= fewer as u64;
    }

    /// All that was counted has been freed.
    pub(super) fn clear(&self) {
        lock(&self.bytes).used = 0;
    }
}

/// What one thread's probe and lists hold, which is counted for as long as this lives.
pub(super) struct Scratch<'a> {
    growth: &'a Growth,
    counted: usize,
}

impl<'a> Scratch<'a> {
    pub(super) fn new(growth: &'a Growth) -> Self {
        Self { growth, counted: 0 }
    }

    /// Counts the most `bytes` that it has been given.
    pub(super) fn grow_to(&mut self, bytes: usize) -> Result<()> {
        let more = bytes.saturating_sub(self.counted);
        self.counted += more;
        if more > 0 { self.growth.add(more) } else { Ok(()) }
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        self.growth.remove(self.counted);
    }
}
