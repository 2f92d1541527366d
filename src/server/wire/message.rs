//! A request's bytes, kept so that tonic can take them over without a copy.
//!
//! tonic appends each frame of a body to a buffer, and then reserves the message's length on top.
//! An empty buffer adopts a frame that nobody shares. So the [`Codec`](super::Codec) starts with an
//! empty one, and the message comes as one frame with that much room to spare. The spare room is
//! never written, and so takes addresses but no memory.

use std::io::{self, Read};

use bytes::Bytes;
use tonic::Status;

use super::status::try_again;

/// A flag for compression, and a big-endian length.
pub(crate) const PREFIX_LEN: usize = 5;

/// Room for gRPC's prefix, and then the message.
pub(crate) struct Message(Vec<u8>);

impl Message {
    /// An empty message that can grow to `len` bytes where it lies.
    pub(super) fn with_room(len: u64) -> Result<Self, Status> {
        let mut bytes = Vec::new();
        bytes
            .try_reserve_exact(PREFIX_LEN + 2 * len as usize)
            .map_err(|_| try_again("the server cannot get memory; try again"))?;
        bytes.resize(PREFIX_LEN, 0);
        Ok(Self(bytes))
    }

    pub(crate) fn encoding(request: &impl prost::Message) -> Result<Self, Status> {
        let mut message = Self::with_room(request.encoded_len() as u64)?;
        request.encode_raw(&mut message.0);
        Ok(message)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0[PREFIX_LEN..]
    }

    pub(crate) fn len(&self) -> u64 {
        self.bytes().len() as u64
    }

    pub(super) fn append(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Appends all that `source` has, and says how much that was.
    pub(super) fn append_from(&mut self, mut source: impl Read) -> io::Result<u64> {
        Ok(source.read_to_end(&mut self.0)? as u64)
    }

    /// The message behind its prefix, marked as not compressed.
    pub(crate) fn into_frame(mut self) -> Bytes {
        let len = self.len() as u32;
        self.0[1..PREFIX_LEN].copy_from_slice(&len.to_be_bytes());
        self.0.into()
    }
}

#[cfg(test)]
mod tests {
    use http_body_util::Full;
    use prost::Message as _;
    use tonic::{Streaming, codec::Codec as _};

    use super::*;
    use crate::{api::v1::PackedCells, server::wire::Codec};

    #[tokio::test]
    async fn tonic_decodes_packed_cells_where_they_were_received() {
        let sent = PackedCells { cell_type: 2, data: vec![7; 100_000].into() };
        let mut message = Message::with_room(sent.encoded_len() as u64).unwrap();
        message.append(&sent.encode_to_vec());
        let received = message.bytes().as_ptr_range();

        let decoder = Codec::<(), PackedCells>::default().decoder();
        let mut stream =
            Streaming::new_request(decoder, Full::new(message.into_frame()), None, None);
        let decoded = stream.message().await.unwrap().unwrap();
        assert_eq!(decoded, sent);
        assert!(received.contains(&decoded.data.as_ptr()));
    }
}
