//! Encodes replies. Packed cells go to the socket from where the solver wrote them.
//!
//! Protobuf lets a message's fields come in any order. So a large field is taken out of its
//! message, and follows the encoding of the rest as a piece of its own.

use std::{collections::VecDeque, io::IoSlice};

use bytes::{Buf, BufMut, Bytes};
use prost::{
    Message,
    encoding::{WireType, encode_key, encode_varint},
};

use super::{Encoding, PREFIX_LEN};
use crate::{
    api::v1::{self, compute_coverage_response::Event},
    solver::Control,
};

/// Smaller messages are cheaper to copy than to take apart, and not worth compressing.
const SMALL: usize = 1 << 10;

/// Bytes in pieces.
#[derive(Default)]
pub(crate) struct Frame {
    /// None is empty.
    pieces: VecDeque<Bytes>,
    len: usize,
}

/// A message that the server sends.
pub(crate) trait Reply: Message + Sized + 'static {
    /// The message's encoding, sharing its packed cells.
    fn into_pieces(self) -> Frame {
        Frame::of(&self)
    }

    /// How many of its `encoded_len` bytes need no copying.
    fn shared_len(&self) -> usize {
        0
    }

    /// The message with gRPC's prefix. Its length must fit in 32 bits.
    fn into_frame(self, encoding: Option<Encoding>, control: &Control) -> Frame {
        let len = self.encoded_len();
        if len < SMALL {
            let mut bytes = Vec::with_capacity(PREFIX_LEN + len);
            bytes.put_slice(&prefix(false, len));
            self.encode_raw(&mut bytes);
            return Bytes::from(bytes).into();
        }
        let plain = self.into_pieces();
        let packed = encoding.and_then(|encoding| encoding.compress(&plain.pieces, control).ok());
        let (compressed, body) = match packed {
            Some(packed) if packed.len() < len => (true, Bytes::from(packed).into()),
            _ => (false, plain),
        };
        Frame::from(Bytes::copy_from_slice(&prefix(compressed, body.len))).then(body)
    }
}

fn prefix(compressed: bool, len: usize) -> [u8; PREFIX_LEN] {
    let [a, b, c, d] = (len as u32).to_be_bytes();
    [compressed.into(), a, b, c, d]
}

impl Reply for v1::SpreadStonesResponse {}

impl Reply for v1::PlayGridGameResponse {}

impl Reply for v1::ComputeCoverageResponse {
    fn into_pieces(self) -> Frame {
        let Some(Event::Tile(mut tile)) = self.event else { return Frame::of(&self) };
        let distances = tile.distances.take().map(grid_pieces);
        let nearest = tile.nearest.take().map(grid_pieces);
        Frame::default().field(1, Some(Frame::of(&tile).field(2, distances).field(3, nearest)))
    }

    fn shared_len(&self) -> usize {
        let Some(Event::Tile(tile)) = &self.event else { return 0 };
        let grids = tile.distances.iter().chain(&tile.nearest);
        grids.flat_map(|grid| &grid.packed).map(|packed| packed.data.len()).sum()
    }
}

fn grid_pieces(mut grid: v1::Grid) -> Frame {
    let packed = grid.packed.take().map(|mut packed| {
        let data = std::mem::take(&mut packed.data);
        Frame::of(&packed).field(2, Some(data.into()))
    });
    Frame::of(&grid).field(4, packed)
}

impl Frame {
    fn of(message: &impl Message) -> Self {
        Bytes::from(message.encode_to_vec()).into()
    }

    fn then(mut self, mut rest: Self) -> Self {
        self.len += rest.len;
        self.pieces.append(&mut rest.pieces);
        self
    }

    /// Appends a length-delimited field, if it is set.
    fn field(self, number: u32, value: Option<Self>) -> Self {
        let Some(value) = value else { return self };
        let mut head = Vec::new();
        encode_key(number, WireType::LengthDelimited, &mut head);
        encode_varint(value.len as u64, &mut head);
        self.then(Bytes::from(head).into()).then(value)
    }
}

impl From<Bytes> for Frame {
    fn from(bytes: Bytes) -> Self {
        Self {
            len: bytes.len(),
            pieces: (!bytes.is_empty()).then_some(bytes).into_iter().collect(),
        }
    }
}

impl Buf for Frame {
    fn remaining(&self) -> usize {
        self.len
    }

    fn chunk(&self) -> &[u8] {
        self.pieces.front().map_or(&[], |piece| piece)
    }

    fn chunks_vectored<'a>(&'a self, slices: &mut [IoSlice<'a>]) -> usize {
        let pairs = slices.iter_mut().zip(&self.pieces);
        pairs.map(|(slice, piece)| *slice = IoSlice::new(piece)).count()
    }

    fn advance(&mut self, mut count: usize) {
        self.len -= count;
        while let Some(piece) = self.pieces.pop_front_if(|piece| piece.len() <= count) {
            count -= piece.len();
        }
        if let Some(piece) = self.pieces.front_mut() {
            piece.advance(count);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_in_pieces_is_what_prost_would_write_and_shares_its_cells() {
        let data = Bytes::from(vec![7; 70_000]);
        let packed = Some(v1::PackedCells { cell_type: 3, data: data.clone() });
        let packed = v1::Grid { rows: 5, cols: 7000, packed, ..Default::default() };
        let values = v1::Grid { rows: 1, cols: 200, values: vec![1.5; 200], ..Default::default() };
        let grids = [None, Some(packed), Some(values)];

        for (distances, nearest) in grids.iter().flat_map(|a| grids.iter().map(move |b| (a, b))) {
            let origin = Some(v1::Position { row: Some(0), col: Some(300) });
            let tile = v1::Tile { origin, distances: distances.clone(), nearest: nearest.clone() };
            let message = v1::ComputeCoverageResponse { event: Some(Event::Tile(tile)) };
            let (plain, shared) = (message.encode_to_vec(), message.shared_len());

            let mut frame = message.into_frame(None, &Control::new());
            let lent = frame.pieces.iter().filter(|piece| piece.as_ptr() == data.as_ptr());
            assert_eq!(lent.map(Bytes::len).sum::<usize>(), shared);
            assert_eq!((frame.get_u8(), frame.get_u32() as usize), (0, plain.len()));
            assert_eq!(frame.copy_to_bytes(plain.len()), plain);
            assert!(!frame.has_remaining());
        }
    }
}
