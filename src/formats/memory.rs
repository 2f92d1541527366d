//! Refuses what cannot fit in memory, where asking for it would end the process.

use anyhow::Result;
use bytemuck::Zeroable;
use bytesize::ByteSize;

use super::options::Setting;
use crate::machine::memory_allowed;

/// A file that needs more memory than there is, or than is allowed.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct TooLarge(pub(crate) String);

impl TooLarge {
    fn new(needs: usize, limit: &str) -> Self {
        Self(format!("it takes {} of memory, more than {limit}", ByteSize(needs as u64)))
    }

    pub(super) fn for_process(needs: usize) -> Self {
        Self::new(needs, "this process can get")
    }
}

/// Refuses `needs` bytes if they pass the `budget`, or the memory of the machine or container.
fn check_limits(needs: usize, budget: Option<u64>) -> Result<(), TooLarge> {
    /// Less is not worth asking the system about.
    const SMALL: usize = 32 << 20;
    if let Some(budget) = budget.filter(|&budget| needs as u64 > budget) {
        let limit = format!("the {} of {}", Setting::MemoryBudget, ByteSize(budget));
        return Err(TooLarge::new(needs, &limit));
    }
    if needs > SMALL
        && let Some(memory) = memory_allowed().filter(|&memory| needs as u64 > memory)
    {
        return Err(TooLarge::new(needs, &format!("the {} here", ByteSize(memory))));
    }
    Ok(())
}

/// Refuses work that will take about `needs` bytes, in pieces, if they are not to be had.
pub(crate) fn check(needs: usize, budget: Option<u64>) -> Result<()> {
    Ok(reserve(&mut std::hint::black_box(Vec::<u8>::new()), needs, budget)?)
}

/// Makes room for `more` items.
pub(crate) fn reserve<T>(
    items: &mut Vec<T>,
    more: usize,
    budget: Option<u64>,
) -> Result<(), TooLarge> {
    let needs = items.len().saturating_add(more).saturating_mul(size_of::<T>());
    check_limits(needs, budget)?;
    items.try_reserve_exact(more).map_err(|_| TooLarge::for_process(needs))
}

pub(crate) fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>> {
    let needs = count.saturating_mul(size_of::<T>());
    check_limits(needs, None)?;
    Ok(bytemuck::try_zeroed_vec(count).map_err(|()| TooLarge::for_process(needs))?)
}
