//! Reads a call's one request, and no more of it than has been admitted.

use std::time::Duration;

use bytes::{Buf, Bytes};
use h2::RecvStream;
use humantime::format_duration;
use memmap2::MmapMut;
use tokio::time::{Instant, timeout_at};
use tonic::Status;

use super::{MIN_PROGRESS, PREFIX_LEN, caller_left, malformed};
use crate::server::admission::try_again;

/// From this size a request gets a mapping of its own. Huge pages fill several times faster than
/// the heap's, and they go back to the system as soon as the call ends.
const MAPPED_FROM: usize = 4 << 20;

/// What precedes a message.
#[derive(Clone, Copy)]
pub(crate) struct Prefix {
    pub(crate) compressed: bool,
    pub(crate) len: u64,
}

pub(crate) struct Inbox {
    stream: RecvStream,
    /// Received, but not read yet.
    chunk: Bytes,
    stall_timeout: Duration,
}

impl Inbox {
    pub(crate) fn new(stream: RecvStream, stall_timeout: Duration) -> Self {
        Self { stream, chunk: Bytes::new(), stall_timeout }
    }

    pub(crate) async fn prefix(&mut self) -> Result<Prefix, Status> {
        let mut prefix = [0; PREFIX_LEN];
        self.fill(&mut prefix).await?;
        let [flag, len @ ..] = prefix;
        if flag > 1 {
            return Err(malformed(format!("the request's compression flag is {flag}, not 0 or 1")));
        }
        Ok(Prefix { compressed: flag == 1, len: u32::from_be_bytes(len).into() })
    }

    /// The message that follows the prefix, which must end the stream.
    pub(crate) async fn message(mut self, prefix: Prefix) -> Result<Bytes, Status> {
        let len = prefix.len as usize;
        let message = if len < MAPPED_FROM {
            let mut buffer = vec![0; len];
            self.fill(&mut buffer).await?;
            Bytes::from(buffer)
        } else {
            let mut buffer = MmapMut::map_anon(len)
                .map_err(|error| try_again(format!("the server cannot get memory: {error}")))?;
            #[cfg(target_os = "linux")]
            buffer.advise(memmap2::Advice::HugePage).ok();
            self.fill(&mut buffer).await?;
            Bytes::from_owner(buffer)
        };
        if self.has_more(Instant::now()).await? {
            return Err(malformed("the call takes one request, but more bytes follow it"));
        }
        Ok(message)
    }

    async fn fill(&mut self, mut buffer: &mut [u8]) -> Result<(), Status> {
        let (mut last_progress, mut since_then) = (Instant::now(), 0);
        while !buffer.is_empty() {
            if !self.has_more(last_progress).await? {
                return Err(malformed(format!("the request ends {} bytes early", buffer.len())));
            }
            let count = self.chunk.len().min(buffer.len());
            let (head, rest) = buffer.split_at_mut(count);
            self.chunk.copy_to_slice(head);
            buffer = rest;
            self.stream.flow_control().release_capacity(count).map_err(|_| caller_left())?;

            since_then += count;
            if since_then >= MIN_PROGRESS {
                (last_progress, since_then) = (Instant::now(), 0);
            }
        }
        Ok(())
    }

    /// Waits until there are bytes to read or the stream has ended.
    async fn has_more(&mut self, last_progress: Instant) -> Result<bool, Status> {
        while self.chunk.is_empty() {
            // Lets go of the connection's read buffer, so that it is used again while still cached.
            self.chunk = Bytes::new();
            match timeout_at(last_progress + self.stall_timeout, self.stream.data()).await {
                Ok(Some(chunk)) => self.chunk = chunk.map_err(|_| caller_left())?,
                Ok(None) => return Ok(false),
                Err(_) => return Err(stopped_sending(self.stall_timeout)),
            }
        }
        Ok(true)
    }
}

pub(crate) fn stopped_sending(stall_timeout: Duration) -> Status {
    let limit = format_duration(stall_timeout);
    Status::deadline_exceeded(format!("the request stalled for {limit} (--stall-timeout)"))
}
