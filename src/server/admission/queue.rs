//! The bound on calls that wait for memory or a thread.

use std::sync::Mutex;

use tonic::Status;

use crate::{server::wire::try_again, sync::lock};

/// How much of a request may arrive before the server has asked for it.
pub(crate) const STREAM_WINDOW: u32 = 1 << 20;

/// Counts waiting calls, and the bytes that their callers may have sent ahead unasked.
pub(crate) struct Queue {
    most: Load,
    load: Mutex<Load>,
}

#[derive(Default)]
struct Load {
    calls: usize,
    unread: u64,
}

impl Queue {
    pub(crate) fn new(calls: usize, memory_budget: u64) -> Self {
        let unread = (memory_budget / 8).max(STREAM_WINDOW.into());
        Self { most: Load { calls, unread }, load: Mutex::default() }
    }

    pub(crate) fn calls(&self) -> usize {
        lock(&self.load).calls
    }

    /// Takes a place for a call with `unread` bytes of its request still to read.
    pub(crate) fn join(&self, unread: u64) -> Result<Place<'_>, Status> {
        let unread = unread.min(STREAM_WINDOW.into());
        let mut load = lock(&self.load);
        if load.calls >= self.most.calls || load.unread + unread > self.most.unread {
            return Err(try_again("the server is busy and its queue is full; try again"));
        }
        load.calls += 1;
        load.unread += unread;
        Ok(Place { queue: self, unread })
    }
}

/// Leaves the queue on drop.
pub(crate) struct Place<'a> {
    queue: &'a Queue,
    unread: u64,
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        let mut load = lock(&self.queue.load);
        load.calls -= 1;
        load.unread -= self.unread;
    }
}
