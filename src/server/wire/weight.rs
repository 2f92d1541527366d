//! How much memory a request will take once it is decoded and checked, told from its bytes and the
//! contract's descriptors. The same pass refuses a field that the contract lacks, which prost would
//! skip.
//!
//! Packed cells are read where they lie, and only a city's take a few bits more. At the other end,
//! an empty grid in a batch is two bytes on the wire and some hundreds in memory.

use std::sync::LazyLock;

use prost::{
    DecodeError,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field},
};
use prost_reflect::{FieldDescriptor, Kind, MessageDescriptor};
use tonic::Status;

use super::{
    method::{CONTRACT, Method},
    status::undecodable,
};
use crate::{Error, api::v1::CellType, solver::Control};

/// A vector starts with room for this many, and doubles when it is full.
const LEAST_CAPACITY: u64 = 4;
/// What a `Vec` or a `Bytes` takes where it stands.
const HANDLE_SIZE: u64 = 32;
/// Checking sorts a sparse grid's cells into a list of indices and values.
const SORTED_CELL_SIZE: u64 = 16;

/// Each method's request, in the order of [`Method`].
static REQUESTS: LazyLock<Vec<MessageRules>> = LazyLock::new(|| {
    CONTRACT.iter().map(|method| MessageRules::of(&method.input(), "", false)).collect()
});

/// An upper bound on the bytes that decoding and checking `request` add to it.
pub(crate) fn decoded_weight(
    request: &[u8],
    method: Method,
    control: &Control,
) -> Result<u64, Status> {
    method.descriptor()?;
    REQUESTS[method as usize].weigh(request, control)
}

/// A type of message.
struct MessageRules {
    /// Where it stands in the request, such as `siting.candidates`; empty for the request itself.
    path: String,
    /// Of its struct.
    size: u64,
    /// The first room that its lists take.
    least_weight: u64,
    /// By field number.
    fields: Vec<Rule>,
}

/// What a field weighs each time that it comes.
enum Rule {
    Unknown,
    /// It lies inside its message's struct, or shares the request's bytes.
    Nothing,
    Text,
    /// A list of numbers that weigh `each`, and take `width` bytes on the wire unless they vary.
    Numbers {
        each: u64,
        width: Option<u64>,
    },
    /// A message that weighs `each`, besides its fields.
    Nested {
        each: u64,
        rules: MessageRules,
    },
    /// Checking sorts a city into sets of bits: one bit a cell from BIT, and up to five from a byte.
    CityCellType,
    CityCells,
}

impl MessageRules {
    /// The contract has no message that holds itself, so this ends.
    fn of(message: &MessageDescriptor, path: &str, is_city: bool) -> Self {
        let mut this = Self { path: path.into(), size: 0, least_weight: 0, fields: Vec::new() };
        for field in message.fields() {
            let (size, rule) = Rule::of(&field, path, is_city);
            if field.is_list() {
                this.size += HANDLE_SIZE;
                this.least_weight += LEAST_CAPACITY * size;
            } else {
                this.size += if field.containing_oneof().is_some() { 2 * size } else { size };
            }
            let number = field.number() as usize;
            this.fields.resize_with(this.fields.len().max(number + 1), || Rule::Unknown);
            this.fields[number] = rule;
        }
        this.size = this.size.next_multiple_of(8);
        this
    }

    /// A field that overruns its message is refused here. prost would decode all of it first.
    fn weigh(&self, mut message: &[u8], control: &Control) -> Result<u64, Status> {
        let (mut weight, mut city_bytes, mut bits_per_byte) = (self.least_weight, 0, 8);
        while !message.is_empty() {
            control.check()?;
            let (number, varint, bytes) = next_field(&mut message).map_err(undecodable)?;
            let len = bytes.len() as u64;
            match self.fields.get(number as usize).unwrap_or(&Rule::Unknown) {
                Rule::Unknown => return Err(self.unknown(number).into()),
                Rule::Nothing => {}
                Rule::Text => weight += len,
                // A number that is not packed has no bytes here.
                Rule::Numbers { each, width } => {
                    let varints = || bytes.iter().filter(|&&byte| byte < 0x80).count() as u64;
                    weight += each * width.map_or_else(varints, |width| len / width).max(1);
                }
                Rule::Nested { each, rules } => weight += each + rules.weigh(bytes, control)?,
                Rule::CityCellType => {
                    bits_per_byte = if varint as i32 == CellType::Bit as i32 { 8 } else { 5 };
                }
                Rule::CityCells => city_bytes = len,
            }
        }
        Ok(weight + city_bytes * bits_per_byte / 8)
    }

    fn unknown(&self, number: u32) -> Error {
        let field = if self.path.is_empty() { "request" } else { &self.path };
        let message = format!(
            "{field} has a field with the number {number}, which this server's release, {}, lacks",
            env!("CARGO_PKG_VERSION")
        );
        Error::invalid(field, message)
    }
}

impl Rule {
    /// The size of one value of `field` in memory, and the field's rule.
    fn of(field: &FieldDescriptor, parent: &str, is_city: bool) -> (u64, Self) {
        let (message, is_list) = (field.parent_message(), field.is_list());
        let path = (message.name(), field.name());
        let (size, width) = match field.kind() {
            Kind::Message(inner) => {
                let is_city = is_city || path == ("ComputeCoverageRequest", "city");
                let inner_path = format!("{parent}.{}", field.name());
                let rules = MessageRules::of(&inner, inner_path.trim_start_matches('.'), is_city);
                // In a vector that doubles, and again in another once it is checked.
                let each = if is_list { 4 * rules.size } else { 0 };
                return (rules.size, Self::Nested { each, rules });
            }
            Kind::String | Kind::Bytes => (HANDLE_SIZE, None),
            Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => (8, Some(8)),
            Kind::Float | Kind::Fixed32 | Kind::Sfixed32 => (4, Some(4)),
            Kind::Int64 | Kind::Uint64 | Kind::Sint64 => (8, None),
            Kind::Int32 | Kind::Uint32 | Kind::Sint32 | Kind::Enum(_) | Kind::Bool => (4, None),
        };
        let rule = match path {
            ("PackedCells", "cell_type") if is_city => Self::CityCellType,
            ("PackedCells", "data") if is_city => Self::CityCells,
            ("SparseCells", "values") => Self::Numbers { each: 2 * size + SORTED_CELL_SIZE, width },
            _ if is_list => Self::Numbers { each: 2 * size, width },
            _ if field.kind() == Kind::String => Self::Text,
            _ => Self::Nothing,
        };
        (size, rule)
    }
}

/// A field's number, its value if it is a varint, and its bytes if it has a length.
pub(crate) fn next_field<'a>(message: &mut &'a [u8]) -> Result<(u32, u64, &'a [u8]), DecodeError> {
    let (number, wire_type) = decode_key(message)?;
    let mut value = *message;
    skip_field(wire_type, number, message, DecodeContext::default())?;
    Ok(match wire_type {
        WireType::Varint => (number, decode_varint(&mut value)?, &[]),
        WireType::LengthDelimited => {
            let len = decode_varint(&mut value)?;
            (number, 0, &value[..len as usize])
        }
        _ => (number, 0, &[]),
    })
}

#[cfg(test)]
mod tests {
    use bytes::Bytes;
    use prost::Message;

    use super::*;
    use crate::api::v1::{
        Batch, ComputeCoverageRequest as Coverage, Grid, PackedCells, Siting, Slope, SparseCells,
        SpreadStonesRequest as Stones,
    };

    /// The weight of `request`, which must cover what decoding it allocates.
    fn weight<M: Message + Default>(method: Method, request: M) -> u64 {
        let bytes = Bytes::from(request.encode_to_vec());
        let weight = decoded_weight(&bytes, method, &Control::new()).unwrap();
        let (shared, mut decoded) = (bytes.clone(), None);
        let taken = allocation_counter::measure(|| decoded = Some(M::decode(shared).unwrap()));
        assert!(weight as i64 >= taken.bytes_current, "{weight} for {taken:?}");
        weight
    }

    fn coverage(request: Coverage) -> u64 {
        weight(Method::ComputeCoverage, request)
    }

    fn batch(stones: Vec<Grid>) -> u64 {
        let batch = Some(Batch { stones, ..Default::default() });
        weight(Method::SpreadStones, Stones { batch, ..Default::default() })
    }

    #[test]
    fn packed_cells_weigh_nothing_at_any_depth_but_a_citys_sets_of_bits() {
        let packed = |cell_type: CellType| {
            let cells = PackedCells { cell_type: cell_type.into(), data: vec![1; 800_000].into() };
            Some(Grid { packed: Some(cells), ..Default::default() })
        };
        let city = |cell_type| coverage(Coverage { city: packed(cell_type), ..Default::default() });
        assert_eq!([CellType::Uint8, CellType::Bit].map(|kind| city(kind) / 10_000), [50, 80]);

        let grid = packed(CellType::Uint8);
        let slope = Some(Slope { elevations: grid.clone(), ..Default::default() });
        assert!(coverage(Coverage { costs: grid.clone(), slope, ..Default::default() }) < 10_000);
        assert!(batch(vec![grid.unwrap(); 3]) < 10_000);
    }

    #[test]
    fn the_weight_covers_every_list_that_decoding_makes() {
        // One past a power of two is the worst case for a vector that doubles.
        const COUNT: usize = 4097;
        fn list<T: Clone + Default>() -> Vec<T> {
            vec![T::default(); COUNT]
        }
        let cells = SparseCells { row_indices: list(), col_indices: list(), ..Default::default() };
        let sparse = Some(Grid { sparse: Some(cells), ..Default::default() });
        let values = Some(Grid { values: list(), ..Default::default() });
        let siting = Some(Siting { candidates: list(), ..Default::default() });
        let slope = Some(Slope { factors: list(), ..Default::default() });
        let named = Some(Grid { name: "n".repeat(COUNT), ..Default::default() });
        for request in [
            Coverage { city: values, ..Default::default() },
            Coverage { zones: sparse, ..Default::default() },
            Coverage { costs: named, ..Default::default() },
            Coverage { stations: list(), ..Default::default() },
            Coverage { destinations: list(), ..Default::default() },
            Coverage { row_sizes: list(), ..Default::default() },
            Coverage { thresholds: list(), ..Default::default() },
            Coverage { siting, ..Default::default() },
            Coverage { slope, ..Default::default() },
        ] {
            assert!(coverage(request) <= 300 * COUNT as u64);
        }
        batch(list());
        batch(vec![Grid { values: vec![1.0], ..Default::default() }; COUNT]);
    }
}
