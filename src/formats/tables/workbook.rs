//! A sheet of an Excel or OpenDocument workbook, as text with a line for each row and tabs between
//! the cells. So titles, headers and blank rows are then read as those of any other table are.

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use calamine::{Data, Range, Reader, SheetType, SheetVisible, open_workbook_auto_from_rs};

use super::{
    archive::{self, Archive, contains},
    reading::Reading,
};
use crate::formats::{Notes, memory, quoted};

const DAMAGED: &str = "the workbook is damaged, cut short or has a password";
/// What a workbook may unpack to, and what a sheet may take as text.
const MAX_BYTES: usize = 512 << 20;
/// What calamine takes for each unpacked byte.
const HELD_BYTES: usize = 4;

pub(super) fn recognises(bytes: &[u8]) -> bool {
    let has = |marks: [&str; 2], bytes| marks.iter().any(|mark| contains(bytes, mark));
    // A workbook that is stored in an archive shows its marks too, but after its own name.
    let is_zipped = archive::recognises(bytes)
        && has(["xl/workbook.", "opendocument.spreadsheet"], bytes)
        && !has([".xls", ".ods"], &bytes[..bytes.len().min(300)]);
    is_zipped || bytes.starts_with(&[0xD0, 0xCF, 0x11, 0xE0])
}

/// The sheet that was asked for, or else the one visible sheet that `is_wanted`.
pub(super) fn sheet(
    bytes: &[u8],
    reading: &Reading,
    is_wanted: impl Fn(&str) -> bool,
    notes: &mut Notes,
) -> Result<String> {
    if archive::recognises(bytes) {
        let archive = Archive::open(bytes, MAX_BYTES)?;
        memory::check(HELD_BYTES * archive.size() as usize, None)?;
        archive.check_sizes()?;
    }
    let mut workbook = open_workbook_auto_from_rs(Cursor::new(bytes)).context(DAMAGED)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let is_asked = |name: &str| reading.layer.is_some_and(|it| it.eq_ignore_ascii_case(name));
    if sheets.iter().any(|sheet| is_asked(&sheet.name)) {
        sheets.retain(|sheet| is_asked(&sheet.name));
    } else {
        sheets.retain(|sheet| sheet.visible == SheetVisible::Visible);
    }

    let mut filled = Vec::new();
    for sheet in sheets {
        let cells = workbook.worksheet_range(&sheet.name).context(DAMAGED)?;
        let text = as_text(&cells)?;
        filled.extend((!text.trim().is_empty()).then_some((sheet.name, text)));
    }
    ensure!(!filled.is_empty(), "the workbook is empty");
    let count = filled.len();
    if filled.iter().any(|(_, text)| is_wanted(text)) {
        filled.retain(|(_, text)| is_wanted(text));
    }
    let names: Vec<_> = filled.iter().map(|(name, _)| name).collect();
    let (name, text) = filled.swap_remove(reading.choose("sheet", &names)?);
    if count > 1 {
        notes.add(format!("read the sheet {}", quoted(&name)));
    }
    Ok(text)
}

fn as_text(cells: &Range<Data>) -> Result<String> {
    let mut text = "\n".repeat(cells.start().map_or(0, |(row, _)| row as usize));
    for row in cells.rows() {
        let field = |cell: &Data| {
            let field = cell.to_string().replace(char::is_control, " ");
            if field.contains('"') { format!("\"{}\"", field.replace('"', "\"\"")) } else { field }
        };
        text += &row.iter().map(field).collect::<Vec<_>>().join("\t");
        text.push('\n');
        ensure!(text.len() <= MAX_BYTES, "a sheet holds over 512 MiB of text");
    }
    Ok(text)
}
