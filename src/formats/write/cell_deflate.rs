//! A zlib stream (RFC 1950 and 1951) whose matches are runs of whole cells.
//!
//! Distances on open ground take few values and repeat them exactly, so all that a general encoder
//! finds in them is repeated cells. Looking once for each cell, and not for each of its bytes, finds
//! about as much several times as fast. The one block uses deflate's fixed codes.

/// How far back a match may be, and how long, in bytes.
const WINDOW: usize = 1 << 15;
const LONGEST: usize = 256;
const HASH_BITS: u32 = 13;
const END_OF_BLOCK: usize = 256;

/// Some bits, the first in the lowest place, and how many.
type Code = (u64, u32);

/// For each byte, for the end of the block, and for each class of lengths.
const FIXED_CODES: [(u16, u8); 288] = {
    let (mut codes, mut symbol) = ([(0, 0); 288], 0_u16);
    while symbol < 288 {
        let (code, bits) = match symbol {
            0..144 => (0x30 + symbol, 8),
            144..256 => (0x190 + symbol - 144, 9),
            256..280 => (symbol - 256, 7),
            _ => (0xC0 + symbol - 280, 8),
        };
        codes[symbol as usize] = (code.reverse_bits() >> (16 - bits), bits);
        symbol += 1;
    }
    codes
};

fn symbol(symbol: usize) -> Code {
    let (code, bits) = FIXED_CODES[symbol];
    (code.into(), bits.into())
}

fn joined((first, first_bits): Code, (second, second_bits): Code) -> Code {
    (first | second << first_bits, first_bits + second_bits)
}

/// Splits a `number` into a class, of which each power of two has `1 << fineness`, and the rest.
fn classed(number: usize, fineness: u32) -> (usize, Code) {
    let bits = (number | 1 << fineness).ilog2() - fineness;
    (((bits as usize) << fineness) + (number >> bits), (number as u64 & ((1 << bits) - 1), bits))
}

/// A copy of `length` bytes from `distance` before.
fn copy(length: usize, distance: usize) -> Code {
    let (class, rest) = classed(length - 3, 2);
    let length = joined(symbol(END_OF_BLOCK + 1 + class), rest);
    let (class, rest) = classed(distance - 1, 1);
    joined(length, joined((u64::from((class as u8).reverse_bits() >> 3), 5), rest))
}

struct BitWriter<'a> {
    /// With eight bytes to spare.
    out: &'a mut [u8],
    length: usize,
    /// Fewer than eight bits.
    pending: Code,
}

impl BitWriter<'_> {
    #[inline(always)]
    fn put(&mut self, code: Code) {
        let (word, bits) = joined(self.pending, code);
        self.out[self.length..self.length + 8].copy_from_slice(&word.to_le_bytes());
        self.length += bits as usize / 8;
        self.pending = (word >> (bits & !7), bits & 7);
    }
}

/// Compresses `bytes`, which are cells of `N` bytes: 4 or 8. `scratch` is worth keeping for the next.
pub(super) fn deflate<const N: usize>(bytes: &[u8], scratch: &mut Vec<u8>) -> Vec<u8> {
    let cells = bytes.as_chunks::<N>().0;
    scratch.resize(bytes.len() + bytes.len() / 8 + 16, 0);
    let mut writer = BitWriter { out: scratch, length: 0, pending: (0, 0) };
    // zlib's header for its fastest level; then a block that is the last, and has fixed codes.
    writer.put(joined((0x0178, 16), (0b011, 3)));
    let (mut latest, mut at) = ([0_u32; 1 << HASH_BITS], 0);
    while let Some(cell) = cells.get(at) {
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(cell);
        let hash = u64::from_le_bytes(wide).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - HASH_BITS);
        // In a strip of over 2^32 cells the index wraps, and then is only too far back.
        let before = std::mem::replace(&mut latest[hash as usize], at as u32) as usize;
        if (1..=WINDOW / N).contains(&(at - before)) && cells[before] == *cell {
            let pairs = cells[before..].iter().zip(&cells[at..]).take(LONGEST / N);
            let length = pairs.take_while(|(earlier, later)| earlier == later).count();
            writer.put(copy(length * N, (at - before) * N));
            at += length;
        } else {
            for four in cell.as_chunks::<4>().0 {
                let [a, b, c, d] = four.map(|byte| symbol(byte.into()));
                writer.put(joined(joined(a, b), joined(c, d)));
            }
            at += 1;
        }
    }
    writer.put(joined(symbol(END_OF_BLOCK), (0, 7)));
    [&writer.out[..writer.length], &simd_adler32::adler32(&bytes).to_be_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use proptest::prelude::*;

    fn deflate<const N: usize>(bytes: &[u8]) -> Vec<u8> {
        super::deflate::<N>(bytes, &mut vec![0xFF; 100])
    }

    fn inflated(stream: &[u8]) -> Vec<u8> {
        let (mut decoder, mut bytes) = (flate2::bufread::ZlibDecoder::new(stream), Vec::new());
        decoder.read_to_end(&mut bytes).unwrap();
        assert!(decoder.into_inner().is_empty());
        bytes
    }

    #[test]
    fn a_repeat_of_any_length_and_distance_is_found_within_the_window() {
        let distances =
            (1..70).chain((7..14).flat_map(|power| [-1, 0, 1].map(|by| (1 << power) + by)));
        for (length, distance) in (1..).zip(distances) {
            let cell =
                |index: i32| (u64::MAX - (index % distance) as u64 * 0x0101_0101).to_le_bytes();
            let wide: Vec<_> = (0..distance + length).flat_map(cell).collect();
            let narrow: Vec<_> = wide.chunks(8).flat_map(|cell| &cell[..4]).copied().collect();
            assert!(
                inflated(&deflate::<8>(&wide)) == wide
                    && inflated(&deflate::<4>(&narrow)) == narrow
            );
        }
        assert!(deflate::<8>(&[7; 1 << 16]).len() < 1 << 10);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn zlib_reads_back_any_cells(
            values in prop::collection::vec(any::<[u8; 8]>(), 1..20),
            picks in prop::collection::vec(any::<prop::sample::Index>(), 0..200),
        ) {
            let bytes: Vec<u8> = picks.iter().flat_map(|pick| *pick.get(&values)).collect();
            prop_assert_eq!(&inflated(&deflate::<4>(&bytes)), &bytes);
            prop_assert_eq!(&inflated(&deflate::<8>(&bytes)), &bytes);
        }
    }
}
