//! How much memory a request will take once it is decoded and checked, told from its bytes and the
//! contract's descriptors.
//!
//! Packed cells are read where they lie, and only a city's take a few bits more. At the other end,
//! an empty grid in a batch is two bytes on the wire and some hundreds in memory.

use std::sync::LazyLock;

use prost::{
    DecodeError, Message as _,
    encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field},
};
use prost_types::{
    DescriptorProto, FieldDescriptorProto, FileDescriptorSet,
    field_descriptor_proto::{Label, Type},
};
use tonic::Status;

use crate::{
    api::v1::{CellType, FILE_DESCRIPTOR_SET},
    server::{method::Method, status::undecodable},
    solver::Control,
};

/// A vector starts with room for this many, and doubles when it is full.
const LEAST_CAPACITY: u64 = 4;
/// What a `Vec` or a `Bytes` takes where it stands.
const HANDLE_SIZE: u64 = 32;
/// Checking sorts a sparse grid's cells into a list of indices and values.
const SORTED_CELL_SIZE: u64 = 16;

/// Each method's name, and its request.
static REQUESTS: LazyLock<Vec<(String, Layout)>> = LazyLock::new(|| {
    let contract = FileDescriptorSet::decode(FILE_DESCRIPTOR_SET);
    let files = contract.expect("the descriptors were compiled with the crate").file;
    let messages: Vec<_> = files.iter().flat_map(|file| &file.message_type).collect();
    let methods = files.iter().flat_map(|file| &file.service).flat_map(|service| &service.method);
    methods.map(|rpc| (rpc.name().into(), Layout::of(rpc.input_type(), &messages, false))).collect()
});

/// An upper bound on the bytes that decoding and checking `request` add to it.
pub(crate) fn decoded_weight(
    request: &[u8],
    method: Method,
    control: &Control,
) -> Result<u64, Status> {
    let (_, layout) = (REQUESTS.iter().find(|(name, _)| method.name().ends_with(name)))
        .ok_or_else(|| Status::internal("the contract lacks this method"))?;
    layout.weigh(request, control)
}

/// A type of message.
struct Layout {
    /// Of its struct.
    size: u64,
    /// The first room that its lists take.
    least_weight: u64,
    /// By field number.
    fields: Vec<Rule>,
}

/// What a field weighs each time that it comes.
enum Rule {
    /// It lies inside its message's struct, shares the request's bytes, or is unknown.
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
        layout: Layout,
    },
    /// Checking sorts a city into sets of bits: one bit a cell from BIT, and up to five from a byte.
    CityCellType,
    CityCells,
}

impl Layout {
    /// The contract has no message that holds itself, so this ends.
    fn of(type_name: &str, all: &[&DescriptorProto], is_city: bool) -> Self {
        let message = all.iter().find(|known| type_name.rsplit('.').next() == Some(known.name()));
        let message = message.expect("the contract declares its messages at the top level");
        let mut this = Self { size: 0, least_weight: 0, fields: Vec::new() };
        for field in &message.field {
            let (size, rule) = Rule::of((message.name(), field.name()), field, all, is_city);
            if field.label() == Label::Repeated {
                this.size += HANDLE_SIZE;
                this.least_weight += LEAST_CAPACITY * size;
            } else {
                this.size += if field.proto3_optional() { 2 * size } else { size };
            }
            let number = field.number() as usize;
            this.fields.resize_with(this.fields.len().max(number + 1), || Rule::Nothing);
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
            match self.fields.get(number as usize).unwrap_or(&Rule::Nothing) {
                Rule::Nothing => {}
                Rule::Text => weight += len,
                // A number that is not packed has no bytes here.
                Rule::Numbers { each, width } => {
                    let varints = || bytes.iter().filter(|&&byte| byte < 0x80).count() as u64;
                    weight += each * width.map_or_else(varints, |width| len / width).max(1);
                }
                Rule::Nested { each, layout } => weight += each + layout.weigh(bytes, control)?,
                Rule::CityCellType => {
                    bits_per_byte = if varint as i32 == CellType::Bit as i32 { 8 } else { 5 };
                }
                Rule::CityCells => city_bytes = len,
            }
        }
        Ok(weight + city_bytes * bits_per_byte / 8)
    }
}

impl Rule {
    /// The size of one value of `field` in memory, and the field's rule.
    fn of(
        path: (&str, &str),
        field: &FieldDescriptorProto,
        all: &[&DescriptorProto],
        is_city: bool,
    ) -> (u64, Self) {
        let is_list = field.label() == Label::Repeated;
        let (size, width) = match field.r#type() {
            Type::Message | Type::Group => {
                let is_city = is_city || path == ("ComputeCoverageRequest", "city");
                let layout = Layout::of(field.type_name(), all, is_city);
                // In a vector that doubles, and again in another once it is checked.
                let each = if is_list { 4 * layout.size } else { 0 };
                return (layout.size, Self::Nested { each, layout });
            }
            Type::String | Type::Bytes => (HANDLE_SIZE, None),
            Type::Double | Type::Fixed64 | Type::Sfixed64 => (8, Some(8)),
            Type::Float | Type::Fixed32 | Type::Sfixed32 => (4, Some(4)),
            Type::Int64 | Type::Uint64 | Type::Sint64 => (8, None),
            Type::Int32 | Type::Uint32 | Type::Sint32 | Type::Enum | Type::Bool => (4, None),
        };
        let rule = match path {
            ("PackedCells", "cell_type") if is_city => Self::CityCellType,
            ("PackedCells", "data") if is_city => Self::CityCells,
            ("SparseCells", "values") => Self::Numbers { each: 2 * size + SORTED_CELL_SIZE, width },
            _ if is_list => Self::Numbers { each: 2 * size, width },
            _ if field.r#type() == Type::String => Self::Text,
            _ => Self::Nothing,
        };
        (size, rule)
    }
}

/// A field's number, its value if it is a varint, and its bytes if it has a length.
fn next_field<'a>(message: &mut &'a [u8]) -> Result<(u32, u64, &'a [u8]), DecodeError> {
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
            assert!(coverage(request) <= 100 * COUNT as u64);
        }
        batch(list());
        batch(vec![Grid { values: vec![1.0], ..Default::default() }; COUNT]);
    }
}
