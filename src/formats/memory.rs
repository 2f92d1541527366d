//! Refuses what cannot fit in memory, where asking for it would end the process.

use anyhow::Result;
use bytemuck::Zeroable;
use bytesize::ByteSize;

use crate::machine::memory_allowed;

/// A file that needs more memory than there is, or than is allowed.
#[derive(Debug, thiserror::Error)]
#[error("reading it takes {} of memory, more than {limit}", ByteSize(*needs))]
pub(crate) struct TooLarge {
    needs: u64,
    limit: String,
}

impl TooLarge {
    fn for_process(needs: usize) -> Self {
        Self { needs: needs as u64, limit: "this process can get".into() }
    }
}

/// Refuses `needs` bytes if they pass the `budget`, or the memory of the machine or container.
fn check_limits(needs: usize, budget: Option<u64>) -> Result<(), TooLarge> {
    /// Less is not worth asking the system about.
    const SMALL: u64 = 32 << 20;
    let needs = needs as u64;
    if let Some(budget) = budget.filter(|&budget| needs > budget) {
        return Err(TooLarge {
            needs,
            limit: format!("the --memory-budget of {}", ByteSize(budget)),
        });
    }
    if needs > SMALL
        && let Some(memory) = memory_allowed().filter(|&memory| needs > memory)
    {
        return Err(TooLarge { needs, limit: format!("the {} here", ByteSize(memory)) });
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
