//! The shapes of a shapefile, with the attributes in its `.dbf` file.
//!
//! The `shapefile` crate allocates whatever a record claims, so a damaged file would end the process.

use anyhow::{Context, Result, ensure};
use encoding_rs::Encoding;
use geo::LineString;

use super::{
    places::Places,
    reading::conversion,
    shapes::{Location, Shape},
};
use crate::formats::{
    Notes, counted,
    crs::Crs,
    source::Sidecars,
    text::{decode, encoding::guess, headings::Axes},
};

const DAMAGED: &str = "the shapefile is damaged or cut short";
const INDEX: &str = "it is a shapefile's index; give the .shp file";
const HEADER_BYTES: usize = 100;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&9994_u32.to_be_bytes())
}

pub(super) fn read(bytes: &[u8], sidecars: Sidecars, notes: &mut Notes) -> Result<Places> {
    // An index starts as its shapefile does.
    let is_index = sidecars.extension() == "shx";
    let locations = locations(bytes).context(if is_index { INDEX } else { DAMAGED })?;
    let mut places = Places::new("feature", system(sidecars, notes)?);
    let Some((name, table)) = sidecars.replacing("dbf")? else {
        notes.add("there is no .dbf file beside it, so its places have no names or numbers");
        (1..).zip(locations).for_each(|(line, location)| places.add_row(line, location));
        return Ok(places.with_axes(Axes::Degrees));
    };

    let label = sidecars.replacing("cpg")?.map(|(_, label)| label);
    let table = Attributes::new(&table, label.as_deref());
    let table = table.with_context(|| format!("{name} is damaged or cut short"))?;
    let [has, needs] = [table.records.len() / table.record_bytes, locations.len()];
    ensure!(has == needs, "it has {}, but {name} has {has}", counted(needs, "feature"));
    for descriptor in table.descriptors {
        places.add_column(&table.text(&descriptor[..11]))?;
    }
    for ((line, location), record) in
        (1..).zip(locations).zip(table.records.chunks(table.record_bytes))
    {
        // A star marks a record as deleted, and stars fill a number that has no value.
        let [b'\0'..=b')' | b'+'.., rest @ ..] = record else { continue };
        places.add_row(line, location);
        let mut rest = rest;
        for (column, descriptor) in table.descriptors.iter().enumerate() {
            let field;
            (field, rest) = rest.split_at(width(descriptor));
            if field.iter().any(|&byte| byte != b'*') {
                places.add_field(column, &table.text(field))?;
            }
        }
    }
    Ok(places.with_axes(Axes::Degrees))
}

fn system(sidecars: Sidecars, notes: &mut Notes) -> Result<Crs> {
    // Some programs write an empty one where the system is not known.
    let prj = sidecars.replacing("prj")?.filter(|(_, prj)| !prj.trim_ascii().is_empty());
    let Some((name, prj)) = prj else {
        notes.add("no .prj file beside it names its system");
        return Ok(Crs::Unknown);
    };
    let crs = decode(&prj, &mut Notes::default()).ok().and_then(|text| Crs::from_prj(&text));
    crs.with_context(|| {
        format!("the coordinate system in {name} cannot be read; {}", conversion(sidecars.path))
    })
}

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn count(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(array(bytes, at)?) as usize)
}

fn locations(bytes: &[u8]) -> Option<Vec<Location>> {
    // Lengths are big-endian, and count pairs of bytes.
    let length = |bytes, at| Some(2 * u32::from_be_bytes(array(bytes, at)?) as usize);
    let (mut rest, mut locations) = (bytes.get(HEADER_BYTES..length(bytes, 24)?)?, Vec::new());
    while !rest.is_empty() {
        let record;
        (record, rest) = rest.get(8..)?.split_at_checked(length(rest, 4)?)?;
        locations.push(location(record)?);
    }
    Some(locations)
}

/// Each kind of shape comes alone, with heights (ten more) or with measures (twenty more).
fn location(record: &[u8]) -> Option<Location> {
    let real = |at| array(record, at).map(f64::from_le_bytes);
    let point = |at: usize| Some([real(at)?, real(at + 8)?]);
    let parts = || -> Option<Vec<LineString>> {
        let (parts, points) = (count(record, 36)?, count(record, 40)?);
        let start = |part| if part == parts { Some(points) } else { count(record, 44 + 4 * part) };
        let line = |part| {
            let (first, end) = (start(part)?, start(part + 1)?);
            (first <= end)
                .then(|| (first..end).map(|at| point(44 + 4 * parts + 16 * at)).collect())?
        };
        (0..parts).map(line).collect()
    };
    let mut shape = Shape::default();
    match count(record, 0)? {
        0 => {}
        1 | 11 | 21 => shape.points.push(point(4)?),
        8 | 18 | 28 => {
            let points = (0..count(record, 36)?).map(|index| point(40 + 16 * index));
            shape.points = points.collect::<Option<_>>()?;
        }
        3 | 13 | 23 => shape.lines = parts()?,
        5 | 15 | 25 => shape.add_rings(parts()?),
        _ => return Some(Location::missing("is a solid, and not a point or an area")),
    }
    Some(shape.into())
}

/// A dBASE table, whose fields fit its records.
struct Attributes<'a> {
    descriptors: &'a [[u8; 32]],
    records: &'a [u8],
    record_bytes: usize,
    encoding: &'static Encoding,
}

impl<'a> Attributes<'a> {
    /// The `label` in a `.cpg` file names the encoding.
    fn new(table: &'a [u8], label: Option<&[u8]>) -> Option<Self> {
        let [start, length] = [8, 10].map(|at| array(table, at).map(u16::from_le_bytes));
        let (start, record_bytes) = (usize::from(start?), usize::from(length?));
        let records = table.get(start..start + count(table, 4)? * record_bytes)?;
        let descriptors = table.get(32..start)?.as_chunks::<32>().0;
        let descriptors = descriptors.split(|field| field[0] == b'\r').next()?;
        let named = label.and_then(|label| {
            let label = String::from_utf8_lossy(label).trim().replace("ANSI ", "");
            [label.clone(), format!("cp{label}"), format!("iso{label}")]
                .iter()
                .find_map(|label| Encoding::for_label(label.as_bytes()))
        });
        let encoding = named.unwrap_or_else(|| guess(records));
        let fits = descriptors.iter().map(width).sum::<usize>() < record_bytes;
        fits.then_some(Self { descriptors, records, record_bytes, encoding })
    }

    fn text(&self, bytes: &[u8]) -> String {
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        self.encoding.decode_without_bom_handling(bytes).0.trim().to_owned()
    }
}

fn width(descriptor: &[u8; 32]) -> usize {
    usize::from(descriptor[16]).max(1)
}
