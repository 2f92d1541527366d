//! Reads a call's one request, and no more of it than has been admitted.

use std::time::Duration;

use bytes::{Buf, Bytes};
use futures_util::future::poll_immediate;
use http::HeaderMap;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};
use tonic::{Status, body::Body};

use super::message::{Message, PREFIX_LEN};
use super::status::{caller_left, malformed, stopped_sending};

/// A caller that moves less than this within the stall limit has stalled.
pub(super) const MIN_PROGRESS: usize = 16 << 10;

/// What precedes a message.
#[derive(Clone, Copy)]
pub(crate) struct Prefix {
    pub(crate) compressed: bool,
    pub(crate) len: u64,
}

pub(crate) struct Inbox {
    body: Body,
    /// Received, but not read yet.
    chunk: Bytes,
    stall_timeout: Duration,
}

impl Inbox {
    pub(crate) fn new(body: Body, stall_timeout: Duration) -> Self {
        Self { body, chunk: Bytes::new(), stall_timeout }
    }

    pub(crate) async fn prefix(&mut self) -> Result<Prefix, Status> {
        let (mut prefix, mut filled) = ([0; PREFIX_LEN], 0);
        let append = |bytes: &[u8]| {
            prefix[filled..][..bytes.len()].copy_from_slice(bytes);
            filled += bytes.len();
        };
        self.read(PREFIX_LEN, append).await?;
        let [flag, len @ ..] = prefix;
        if flag > 1 {
            return Err(malformed(format!("the request's compression flag is {flag}, not 0 or 1")));
        }
        Ok(Prefix { compressed: flag == 1, len: u32::from_be_bytes(len).into() })
    }

    /// The message that follows the prefix, which must end the stream.
    pub(crate) async fn message(mut self, prefix: Prefix) -> Result<Message, Status> {
        let mut message = Message::with_room(prefix.len)?;
        self.read(prefix.len as usize, |bytes| message.append(bytes)).await?;
        if self.has_more(&mut None).await? {
            return Err(malformed("the call takes one request, but more bytes follow it"));
        }
        Ok(message)
    }

    async fn read(&mut self, count: usize, append: impl FnMut(&[u8])) -> Result<(), Status> {
        match count - self.read_up_to(count, append).await? {
            0 => Ok(()),
            missing => Err(malformed(format!("the request ends {missing} bytes early"))),
        }
    }

    /// Gives the number of bytes that were read, which is below `most` only at the stream's end.
    pub(crate) async fn read_up_to(
        &mut self,
        most: usize,
        mut append: impl FnMut(&[u8]),
    ) -> Result<usize, Status> {
        let (mut deadline, mut missing, mut missing_then) = (None, most, most);
        while missing > 0 && self.has_more(&mut deadline).await? {
            let count = self.chunk.len().min(missing);
            append(&self.chunk[..count]);
            self.chunk.advance(count);
            missing -= count;
            if missing + MIN_PROGRESS <= missing_then {
                (deadline, missing_then) = (None, missing);
            }
        }
        Ok(most - missing)
    }

    /// Waits until there are bytes to read or the stream has ended. The first wait since the last
    /// progress sets the `deadline`, so a request that has already arrived never reads the clock.
    async fn has_more(&mut self, deadline: &mut Option<Instant>) -> Result<bool, Status> {
        while self.chunk.is_empty() {
            // Lets go of the connection's read buffer, so that it is used again while still cached.
            self.chunk = Bytes::new();
            let frame = match poll_immediate(self.body.frame()).await {
                Some(frame) => Ok(frame),
                None => {
                    let deadline =
                        deadline.get_or_insert_with(|| Instant::now() + self.stall_timeout);
                    timeout_at(*deadline, self.body.frame()).await
                }
            };
            match frame {
                Ok(Some(Ok(frame))) => self.chunk = frame.into_data().unwrap_or_default(),
                Ok(Some(Err(_))) => return Err(caller_left()),
                Ok(None) => return Ok(false),
                Err(_) => return Err(stopped_sending(self.stall_timeout)),
            }
        }
        Ok(true)
    }
}

/// The time that the caller allows, from `grpc-timeout`.
pub(crate) fn caller_timeout(headers: &HeaderMap) -> Result<Option<Duration>, Status> {
    let Some(value) = headers.get("grpc-timeout") else { return Ok(None) };
    let parse = || {
        let (unit, digits) = value.as_bytes().split_last()?;
        let count = u64::from(str::from_utf8(digits).ok()?.parse::<u32>().ok()?);
        match unit {
            b'H' => Some(Duration::from_secs(count * 3600)),
            b'M' => Some(Duration::from_secs(count * 60)),
            b'S' => Some(Duration::from_secs(count)),
            b'm' => Some(Duration::from_millis(count)),
            b'u' => Some(Duration::from_micros(count)),
            b'n' => Some(Duration::from_nanos(count)),
            _ => None,
        }
    };
    parse().map(Some).ok_or_else(|| malformed("grpc-timeout must be digits and a unit, as in 500m"))
}
