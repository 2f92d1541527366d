//! The points of a shapefile, with the attributes in its `.dbf` file.
//!
//! The `shapefile` crate allocates whatever a record claims, and points are a small part of it.

use anyhow::{Context, Result, bail, ensure};
use encoding_rs::Encoding;

use super::{
    features::{Feature, Features, Fields, Geometry, NOT_A_POINT},
    list::Columns,
};
use crate::formats::{
    Notes, counted,
    crs::Crs,
    source::Sidecars,
    text::{decode, encoding::guess},
};

const DAMAGED: &str = "the shapefile is damaged or cut short";
const INDEX: &str = "it is a shapefile's index; give the .shp file";
const HEADER_BYTES: usize = 100;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&9994_u32.to_be_bytes())
}

pub(super) fn read(
    bytes: &[u8],
    sidecars: Sidecars,
    columns: &Columns,
    notes: &mut Notes,
) -> Result<Features> {
    // An index starts as its shapefile does.
    let is_index = sidecars.extension() == "shx";
    let shapes = shapes(bytes).context(if is_index { INDEX } else { DAMAGED })?;
    let (headings, records) = match sidecars.replacing("dbf")? {
        Some((name, table)) => {
            let label = sidecars.replacing("cpg")?.map(|(_, label)| label);
            let read = attributes(&table, label.as_deref());
            let (headings, records) =
                read.with_context(|| format!("{name} is damaged or cut short"))?;
            let [has, needs] = [records.len(), shapes.len()];
            ensure!(has == needs, "it has {}, but {name} has {has}", counted(needs, "feature"));
            (headings, records)
        }
        None => {
            notes.add("there is no .dbf file beside it, so its places have no names or numbers");
            (Vec::new(), vec![Some(Vec::new()); shapes.len()])
        }
    };
    let list = (1..).zip(shapes).zip(records).filter_map(|((line, geometry), record)| {
        Some(Feature { line, geometry, fields: Fields::Listed(record?) })
    });
    // Some programs write an empty one where the system is not known.
    let prj = sidecars.replacing("prj")?.filter(|(_, prj)| !prj.trim_ascii().is_empty());
    let Some((name, prj)) = prj else {
        notes.add(
            "no .prj file beside it names its system, \
             so its coordinates were taken as the grid's, or as degrees if they can be",
        );
        return Ok(Features::new(headings, list.collect(), Crs::Unknown).guess_axes(columns));
    };
    let Some(crs) = decode(&prj, &mut Notes::default()).ok().and_then(|text| Crs::from_prj(&text))
    else {
        bail!("the coordinate system in {name} cannot be read; use gridsolve.gis in Python");
    };
    Ok(Features::new(headings, list.collect(), crs))
}

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn shapes(bytes: &[u8]) -> Option<Vec<Geometry>> {
    // Lengths are big-endian, and count pairs of bytes.
    let length = |bytes, at| Some(2 * u32::from_be_bytes(array(bytes, at)?) as usize);
    let (mut rest, mut shapes) = (bytes.get(HEADER_BYTES..length(bytes, 24)?)?, Vec::new());
    while !rest.is_empty() {
        let content;
        (content, rest) = rest.get(8..)?.split_at_checked(length(rest, 4)?)?;
        let real = |at| array(content, at).map(f64::from_le_bytes);
        let point = |at: usize| Some([real(at)?, real(at + 8)?]);
        shapes.push(match u32::from_le_bytes(array(content, 0)?) {
            0 => Ok(Vec::new()),
            // A point, and several; each alone, with heights or with measures.
            1 | 11 | 21 => Ok(vec![point(4)?]),
            8 | 18 | 28 => {
                let count = u32::from_le_bytes(array(content, 36)?) as usize;
                Ok((0..count).map(|index| point(40 + 16 * index)).collect::<Option<_>>()?)
            }
            _ => Err(NOT_A_POINT.into()),
        });
    }
    Some(shapes)
}

/// A record's fields with their columns, or `None` if it was deleted.
type Record = Option<Vec<(usize, String)>>;

/// The headings and records of a dBASE `table`, in the encoding that a `.cpg` file's `label` names.
fn attributes(table: &[u8], label: Option<&[u8]>) -> Option<(Vec<String>, Vec<Record>)> {
    let count = u32::from_le_bytes(array(table, 4)?) as usize;
    let [start, length] = [8, 10].map(|at| array(table, at).map(u16::from_le_bytes));
    let (start, length) = (usize::from(start?), usize::from(length.filter(|&it| it > 0)?));
    let records = table.get(start..start + count * length)?;
    let named = label.and_then(|label| {
        let label = String::from_utf8_lossy(label).trim().replace("ANSI ", "");
        [label.clone(), format!("cp{label}"), format!("iso{label}")]
            .iter()
            .find_map(|label| Encoding::for_label(label.as_bytes()))
    });
    let encoding = named.unwrap_or_else(|| guess(records));
    let text = |bytes: &[u8]| {
        let bytes = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        encoding.decode_without_bom_handling(bytes).0.trim().to_owned()
    };

    let descriptors = table.get(32..start)?.as_chunks::<32>().0.iter();
    let descriptors: Vec<_> = descriptors.take_while(|field| field[0] != b'\r').collect();
    let record = |record: &[u8]| {
        let mut rest = &record[1..];
        let fields = descriptors.iter().enumerate().map(|(column, descriptor)| {
            let field;
            (field, rest) = rest.split_at_checked(usize::from(descriptor[16]).max(1))?;
            // Stars fill a number that has no value.
            Some((
                column,
                if field.iter().all(|&byte| byte == b'*') { String::new() } else { text(field) },
            ))
        });
        Some(Some(fields.collect::<Option<_>>()?).filter(|_| record[0] != b'*'))
    };
    let records = records.chunks_exact(length).map(record).collect::<Option<_>>()?;
    Some((descriptors.iter().map(|descriptor| text(&descriptor[..11])).collect(), records))
}
