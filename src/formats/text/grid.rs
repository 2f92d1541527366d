//! Tells which kind of text a grid is in, and reads it without holding the text if that is long.

use anyhow::{Result, bail};

use super::{
    encoding::decode, esri, grass, headings::Headings, long_sheet, moving_ai, nested, sheet,
    spaced, xyz,
};
use crate::formats::{
    Notes,
    memory::{self, TooLarge},
    options::{ReadOptions, Setting},
    quoted,
    raster::Raster,
    source::Source,
};

/// The bytes from which on a text is long, and how many of them tell its layout. The fuzzer's
/// texts are short.
const LONG: usize = if cfg!(any(test, fuzzing)) { 64 } else { 1 << 18 };
const TOP: usize = 8 * LONG;

/// Reads the grid in `source`, whose name may say that it `is_xyz`.
pub(crate) fn read_grid(
    source: Source,
    is_xyz: bool,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Raster> {
    /// What a byte of a sheet takes while it is held as rows of fields.
    const HELD_BYTES: usize = 12;
    let reader = Reader { is_xyz, options };
    if let Attempt::Done(raster) = reader.attempt_long(&source, notes)? {
        return Ok(*raster);
    }
    memory::check(3 * source.len(), None)?;
    let text = decode(&source.into_bytes()?, notes)?;
    if let Some(head) = reader.head(&text, notes)? {
        let text = text.replace(|c: char| c.is_whitespace() && c != '\n', " ");
        return spaced::read(&Source::Bytes(text.into_bytes()), head, options);
    }
    if moving_ai::recognises(&text) {
        return moving_ai::read(&text, options);
    }
    if nested::recognises(&text) {
        return nested::read(&text, options, notes);
    }
    // Its encoding or the ends of its lines may have been all that stood in the way.
    let source = Source::Bytes(text.into_bytes());
    match reader.attempt_long(&source, notes)? {
        Attempt::Done(raster) => return Ok(*raster),
        Attempt::Irregular(cause) => {
            let fits = memory::check(HELD_BYTES * source.len(), options.memory_budget);
            fits.map_err(|_| cause)?;
        }
        Attempt::Unsuited => {}
    }
    let text = String::from_utf8(source.into_bytes()?)?;
    let matrix = sheet::read(&text, options, notes).map(|(matrix, _)| matrix);
    reader.interpret(matrix, &text, notes)
}

/// What came of reading a text as it goes by.
enum Attempt {
    Done(Box<Raster>),
    /// Held whole, it may yet be read, or its fault be better named.
    Irregular(anyhow::Error),
    Unsuited,
}

struct Reader<'a> {
    is_xyz: bool,
    options: &'a ReadOptions,
}

impl Reader<'_> {
    /// The header that `text` starts with, if it is of a kind that has one.
    fn head(&self, text: &str, notes: &mut Notes) -> Result<Option<spaced::Head>> {
        if esri::recognises(text) {
            return esri::head(text, self.options, notes).map(Some);
        }
        grass::recognises(text).then(|| grass::head(text, self.options, notes)).transpose()
    }

    /// Leaves notes only if it is done.
    fn attempt_long(&self, source: &Source, notes: &mut Notes) -> Result<Attempt> {
        if source.len() < LONG {
            return Ok(Attempt::Unsuited);
        }
        let (top, mut found) = (source.head(TOP)?, Notes::default());
        let top = &top[..top.iter().rposition(u8::is_ascii_digit).map_or(0, |last| last + 1)];
        let has_bare_returns = top.windows(2).any(|pair| pair[0] == b'\r' && pair[1] != b'\n');
        let top = match decode(top, &mut found) {
            Ok(text) if !has_bare_returns && !top.contains(&0) => text,
            _ => return Ok(Attempt::Unsuited),
        };
        let outcome = match self.head(&top, &mut found) {
            Ok(Some(head)) => spaced::read(source, head, self.options),
            Ok(None) if !moving_ai::recognises(&top) && !nested::recognises(&top) => {
                long_sheet::read(source, &top, self.options, &mut found)
                    .and_then(|matrix| self.interpret(Ok(matrix), &top, &mut found))
            }
            _ => return Ok(Attempt::Unsuited),
        };
        Ok(match outcome {
            Err(cause) if !cause.is::<TooLarge>() => Attempt::Irregular(cause),
            outcome => {
                found.iter().for_each(|note| notes.add(note));
                Attempt::Done(Box::new(outcome?))
            }
        })
    }

    /// What was read as a `matrix` from a sheet that starts with `top` may be a list of places.
    fn interpret(&self, matrix: Result<Raster>, top: &str, notes: &mut Notes) -> Result<Raster> {
        let headings = Headings::at_top_of(top, self.options);
        if let Ok(matrix) = &matrix
            && let Some(raster) =
                xyz::gridded(matrix, headings.as_ref(), self.is_xyz, self.options, notes)?
        {
            return Ok(raster);
        }
        if self.options.index.is_some() {
            return matrix;
        }
        let doubt = match headings {
            Some(headings) => {
                let [across, down] = headings.coordinates.map(|column| &headings.all[column]);
                let names = quoted(&format!("{across}, {down}"));
                format!("its columns {names} make it a table of places{}", Setting::Places)
            }
            None if self.is_xyz && matrix.is_ok() => {
                "it is not a list of x, y and value with each cell of a regular grid once".into()
            }
            None => return matrix,
        };
        match matrix {
            Err(error) if error.is::<TooLarge>() => Err(error),
            _ => bail!("{doubt}; if it is a grid of numbers, give {} no", Setting::Index),
        }
    }
}
