//! Portable graymaps, binary and plain. Values are kept as stored, never scaled.

use anyhow::{Context, Result, ensure};

use crate::formats::{
    memory,
    options::{ReadOptions, check_holds},
    quoted,
    raster::Raster,
};

pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [b'P', b'2' | b'5', space, ..] if space.is_ascii_whitespace())
}

/// The value that stands for white.
pub(super) fn white(bytes: &[u8]) -> Result<u64> {
    let mut rest = &bytes[2..];
    let [_, _, largest] = [(); 3].map(|()| number(&mut rest));
    largest?.context("its header has no largest value")
}

pub(super) fn read(bytes: &[u8], options: &ReadOptions) -> Result<Raster> {
    let mut rest = &bytes[2..];
    let mut field =
        |name: &str| number(&mut rest)?.with_context(|| format!("its header has no {name}"));
    let (cols, rows, largest) = (field("width")?, field("height")?, field("largest value")?);
    let shape = options.shape(rows, cols)?;
    ensure!((1..=65535).contains(&largest), "its largest value, {largest}, is not from 1 to 65535");

    if bytes[1] == b'2' {
        check_holds(shape, 2 * shape.cells() as u64, rest.len())?;
        let mut cells = Vec::new();
        memory::reserve(&mut cells, shape.cells(), None)?;
        while let Some(value) = number(&mut rest)? {
            ensure!(value <= largest, "it holds {value}, above its largest value, {largest}");
            cells.push(value as u16);
        }
        return Raster::new(shape, cells);
    }

    // One byte of white space ends the header, but Windows programs may write two.
    let length = shape.cells() * if largest > 255 { 2 } else { 1 };
    let data = match rest {
        [b'\r', b'\n', data @ ..] if data.len() >= length => data,
        [space, data @ ..] if space.is_ascii_whitespace() => data,
        _ => &[],
    };
    check_holds(shape, length as u64, data.len())?;
    memory::check(length, None)?;
    let (data, extra) = data.split_at(length);
    ensure!(extra.trim_ascii().is_empty(), "{} bytes follow its {shape} cells", extra.len());
    if largest > 255 {
        return Raster::new(
            shape,
            data.as_chunks().0.iter().copied().map(u16::from_be_bytes).collect(),
        );
    }
    Raster::new(shape, data.to_vec())
}

/// Takes the next number from `rest`, past white space and comments.
fn number(rest: &mut &[u8]) -> Result<Option<u64>> {
    *rest = rest.trim_ascii_start();
    while rest.starts_with(b"#") {
        let end = rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(rest.len());
        *rest = rest[end..].trim_ascii_start();
    }
    let end = rest.iter().position(|&byte| byte.is_ascii_whitespace() || byte == b'#');
    let word;
    (word, *rest) = rest.split_at(end.unwrap_or(rest.len()));
    let word = String::from_utf8_lossy(word);
    let parse =
        || word.parse().ok().with_context(|| format!("{} is not a whole number", quoted(&word)));
    (!word.is_empty()).then(parse).transpose()
}
