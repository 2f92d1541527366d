//! Copies that bypass the cache, for an answer too large to stay in it. An ordinary store first
//! reads the line that it overwrites, which on some processors doubles the time.
//!
//! That serves only memory that is being reused. A tile is sent while it is in the cache, and the
//! kernel leaves a fresh page there as it clears it.

/// The least answer that is written this way.
pub(in crate::solver::coverage) const LARGE_BYTES: usize = 32 << 20;

/// As `to.copy_from_slice(from)`.
#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "streaming stores have no safe form")]
pub(super) fn copy(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

    use crate::solver::coverage::lanes::CacheLine;

    let (head, lines, tail) = bytemuck::pod_align_to_mut::<u8, CacheLine>(to);
    let (from_head, from) = from.split_at(head.len());
    let (from_lines, from_tail) = from.split_at(size_of_val(lines));
    head.copy_from_slice(from_head);
    tail.copy_from_slice(from_tail);
    for (line, from) in lines.iter_mut().zip(from_lines.as_chunks::<64>().0) {
        let parts = bytemuck::cast_mut::<CacheLine, [__m128i; 4]>(line);
        for (part, value) in parts.iter_mut().zip(bytemuck::cast::<_, [__m128i; 4]>(*from)) {
            // SAFETY: `part` is a reference, and so is valid and aligned. Nothing else touches it
            // before the fence below, since `to` is borrowed until then.
            unsafe { _mm_stream_si128(part, value) };
        }
    }
    // SAFETY: every x86-64 processor has SSE.
    unsafe { _mm_sfence() };
}

/// As `to.copy_from_slice(from)`.
#[cfg(not(target_arch = "x86_64"))]
pub(super) fn copy(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_and_alignment_is_copied_and_nothing_else_is_touched() {
        let from: Vec<u8> = (1..=200).collect();
        for (start, len) in (0..64).flat_map(|start| (0..=200).map(move |len| (start, len))) {
            let (mut found, mut expected) = ([0; 300], [0; 300]);
            super::copy(&from[..len], &mut found[start..start + len]);
            expected[start..start + len].copy_from_slice(&from[..len]);
            assert_eq!(found, expected);
        }
    }
}
