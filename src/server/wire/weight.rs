//! How much memory a request will take once it is decoded and checked, told from its bytes.
//!
//! Packed cells are read where they lie, and only a city's take a few bits more. At the other end,
//! an empty station is two bytes on the wire and some tens in memory.

use prost::{
    DecodeError,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field},
};
use tonic::Status;

use super::undecodable;
use crate::{api::current, solver::Control};

/// A station in a vector that doubles, and again as a position.
const PER_STATION: u64 = 48;
/// Doubles in a vector that doubles.
const PER_VALUES_BYTE: u64 = 2;
/// An index of one byte becomes four, in a vector that doubles. A double's eight become sixteen,
/// and sixteen more in the sorted list.
const PER_SPARSE_BYTE: u64 = 8;
/// No request weighs more than this many times its length.
pub(crate) const MAX_WEIGHT_PER_BYTE: u64 = PER_STATION / 2;

/// Field numbers from the contract.
const CITY: u32 = 1;
const STATIONS: u32 = 2;
const PACKED_CELL_TYPE: u32 = 1;
const GRID_PACKED: u32 = 4;
const GRID_SPARSE: u32 = 5;

/// An upper bound on the bytes that decoding and checking `request` add to it.
///
/// Every field that nests is weighed as a grid, except coverage's list of stations.
pub(crate) fn decoded_weight(
    request: &[u8],
    is_coverage: bool,
    control: &Control,
) -> Result<u64, Status> {
    let mut is_odd = false;
    let weight = weigh_fields(request, control, |field| {
        if is_coverage && field.number == STATIONS {
            return Ok(PER_STATION);
        }
        let is_city = is_coverage && field.number == CITY;
        let grid = weigh_fields(field.nested, control, |field| match field.number {
            GRID_PACKED if is_city => packed_city_weight(field.nested, control),
            GRID_PACKED => Ok(0),
            GRID_SPARSE => {
                weigh_fields(field.nested, control, |list| Ok(list.len * PER_SPARSE_BYTE))
            }
            _ => Ok(field.len * PER_VALUES_BYTE),
        });
        is_odd |= grid.is_err();
        Ok(grid.unwrap_or(0))
    })?;
    // An odd field may be a string from a later contract. Or it may hold a list that claims the rest
    // of the request, which prost decodes before it finds the fault.
    Ok(if is_odd { weight + request.len() as u64 * PER_SPARSE_BYTE } else { weight })
}

/// Checking sorts a city into sets of bits: one bit a cell from BIT, and up to five from a byte.
fn packed_city_weight(packed: &[u8], control: &Control) -> Result<u64, Status> {
    let mut has_bytes = false;
    let len = weigh_fields(packed, control, |field| {
        if field.number == PACKED_CELL_TYPE {
            has_bytes = field.varint as i32 != current::CellType::Bit as i32;
        }
        Ok(field.len)
    })?;
    Ok(if has_bytes { len * 5 / 8 } else { len })
}

struct Field<'a> {
    number: u32,
    /// On the wire, with its key.
    len: u64,
    /// Empty unless the field is length-delimited.
    nested: &'a [u8],
    /// 0 unless the field is a varint.
    varint: u64,
}

fn weigh_fields(
    mut message: &[u8],
    control: &Control,
    mut weigh: impl FnMut(Field<'_>) -> Result<u64, Status>,
) -> Result<u64, Status> {
    let mut weight = 0;
    while !message.is_empty() {
        control.check()?;
        weight += weigh(next_field(&mut message).map_err(undecodable)?)?;
    }
    Ok(weight)
}

fn next_field<'a>(message: &mut &'a [u8]) -> Result<Field<'a>, DecodeError> {
    let before = message.len();
    let (number, wire_type) = decode_key(message)?;
    let mut value = *message;
    skip_field(wire_type, number, message, DecodeContext::default())?;
    let mut nested: &[u8] = &[];
    if wire_type == WireType::LengthDelimited {
        let len = decode_varint(&mut value)?;
        nested = &value[..len as usize];
    }
    let varint = if wire_type == WireType::Varint { decode_varint(&mut value)? } else { 0 };
    Ok(Field { number, varint, len: (before - message.len()) as u64, nested })
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;

    fn weight(request: &current::ComputeCoverageRequest) -> u64 {
        decoded_weight(&request.encode_to_vec(), true, &Control::new()).unwrap()
    }

    fn with_city(city: current::Grid) -> current::ComputeCoverageRequest {
        current::ComputeCoverageRequest { city: Some(city), ..Default::default() }
    }

    #[test]
    fn packed_cells_weigh_nothing_but_a_citys_sets_of_bits() {
        let packed = |cell_type: current::CellType| {
            let cells =
                current::PackedCells { cell_type: cell_type.into(), data: vec![1; 80_000].into() };
            current::Grid { packed: Some(cells), ..Default::default() }
        };
        let costs = Some(packed(current::CellType::Uint8));
        assert_eq!(weight(&current::ComputeCoverageRequest { costs, ..Default::default() }), 0);
        assert_eq!(weight(&with_city(packed(current::CellType::Uint8))) / 1000, 50);
        assert_eq!(weight(&with_city(packed(current::CellType::Bit))) / 1000, 80);
    }

    #[test]
    fn the_weight_covers_the_vectors_that_decoding_makes() {
        // One past a power of two is the worst case for a vector that doubles.
        let count = 4097;
        let (row_indices, col_indices) = (vec![1; count], vec![1; count]);
        let sparse = Some(current::SparseCells { row_indices, col_indices, ..Default::default() });
        for request in [
            with_city(current::Grid { values: vec![0.0; count], ..Default::default() }),
            with_city(current::Grid { sparse, ..Default::default() }),
            current::ComputeCoverageRequest {
                stations: vec![current::Station::default(); count],
                ..Default::default()
            },
        ] {
            let bytes = request.encode_to_vec();
            let decoded = current::ComputeCoverageRequest::decode(&bytes[..]).unwrap();
            let city = decoded.city.unwrap_or_default();
            let sparse = city.sparse.unwrap_or_default();
            let taken = 8 * (decoded.stations.capacity() + city.values.capacity())
                + 4 * (sparse.row_indices.capacity() + sparse.col_indices.capacity());
            assert!(weight(&request) >= taken as u64, "{} < {taken}", weight(&request));
            assert!(weight(&request) <= MAX_WEIGHT_PER_BYTE * bytes.len() as u64);
        }
    }
}
