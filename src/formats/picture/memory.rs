//! Refuses a picture that cannot fit in memory, where asking for it would end the process.

use bytemuck::Zeroable;

#[derive(Debug, thiserror::Error)]
#[error("the picture needs more memory than this process can get; draw a smaller one")]
pub(crate) struct NoMemory;

/// Room for the small things that are not asked for in this way.
pub(super) const SPARE: usize = 4 << 20;

/// `count` zeros, if that leaves some to spare.
pub(super) fn zeroed<T: Zeroable>(count: usize) -> Result<Vec<T>, NoMemory> {
    let items = bytemuck::try_zeroed_vec(count).map_err(|()| NoMemory)?;
    std::hint::black_box(Vec::<u8>::new()).try_reserve_exact(SPARE).map_err(|_| NoMemory)?;
    Ok(items)
}
