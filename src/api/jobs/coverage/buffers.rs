//! Tile buffers that one call reuses, since fresh pages cost more than computing their cells.

use std::{
    mem,
    sync::{Arc, Mutex},
};

use crate::sync::lock;

/// The buffers that no tile is using. They are made of `u64` so that any cell type is aligned.
#[derive(Clone, Default)]
pub(super) struct Buffers(Arc<Mutex<Vec<Vec<u64>>>>);

/// Bytes with arbitrary contents. Dropping it, once its tile is sent, returns it to its pool.
pub(super) struct Buffer {
    words: Vec<u64>,
    len: usize,
    pool: Buffers,
}

impl Buffers {
    pub(super) fn take(&self, len: usize) -> Buffer {
        let mut words = lock(&self.0).pop().unwrap_or_default();
        words.resize(len.div_ceil(size_of::<u64>()), 0);
        Buffer { words, len, pool: self.clone() }
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.words)[..self.len]
    }
}

impl AsMut<[u8]> for Buffer {
    fn as_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[..self.len]
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        lock(&self.pool.0).push(mem::take(&mut self.words));
    }
}
