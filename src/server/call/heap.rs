//! Gives freed memory back to the system, without which the budget would mean little.
//!
//! glibc's allocator keeps up to 64 MiB free for each thread, for good. So the binary uses mimalloc,
//! which gives memory back as it goes, but only while it is being called. It is built without huge
//! pages, with which the kernel fills again what has been given back.

use std::ffi::c_long;

use mimalloc::sys;

use crate::server::admission::Budget;

/// What the allocator keeps of freed memory.
struct Retention {
    millis: c_long,
    /// Blocks of this size go back at once.
    below_kib: c_long,
}

/// A busy server would overshoot its budget by half, so it reuses nothing larger than a tile.
const UNDER_PRESSURE: Retention = Retention { millis: 10, below_kib: 2 << 10 };
/// A smaller budget has no room for a second's worth of freed memory, however little is in use.
const ROOMY_BUDGET: u64 = 2 << 30;

/// Has freed memory given back promptly from now on, if much of the budget is in use.
pub(crate) fn purge_if_under_pressure(budget: &Budget) {
    if is_under_pressure(budget) {
        UNDER_PRESSURE.apply();
    }
}

/// Keeps freed memory for longer again, if the pressure is off.
#[cfg(feature = "cli")]
pub(crate) fn relax_unless_under_pressure(budget: &Budget) {
    /// Reusing freed memory saves a large call tens of milliseconds of page faults.
    const RELAXED: Retention = Retention { millis: 1000, below_kib: 32 << 10 };
    if !is_under_pressure(budget) {
        RELAXED.apply();
    }
}

fn is_under_pressure(budget: &Budget) -> bool {
    budget.total() < ROOMY_BUDGET || budget.used() > budget.total() / 8
}

impl Retention {
    fn apply(&self) {
        mimalloc::option_set(sys::mi_option_purge_delay, self.millis);
        mimalloc::option_set(sys::mi_option_arena_purge_immediate_size, self.below_kib);
    }
}
