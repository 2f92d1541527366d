//! The cells and buildings that each station serves.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::{grid::cell_set::members, solver::coverage::lanes::run_len};

/// What one station serves. Counts add up the same in any order.
#[derive(Default)]
pub(crate) struct Load {
    pub(crate) cells: AtomicU64,
    pub(crate) buildings: AtomicU64,
}

/// Counts a row, given its `nearest` stations and the bits of its `buildings`.
pub(super) fn add_loads(loads: &[Load], nearest: &[i32], buildings: &[u64]) {
    let mut buildings = members(0, buildings).peekable();
    let mut end = 0;
    while let Some(&station) = nearest.get(end) {
        let run = &nearest[end..end + run_len(&nearest[end..], |other| other == station)];
        end += run.len();
        let served = std::iter::from_fn(|| buildings.next_if(|&offset| offset < end)).count();
        if let Ok(number) = usize::try_from(station) {
            loads[number].cells.fetch_add(run.len() as u64, Relaxed);
            if served > 0 {
                loads[number].buildings.fetch_add(served as u64, Relaxed);
            }
        }
    }
}
