//! The fuzzer's way in to every reader.

use std::path::Path;

use super::{
    Notes,
    lookup::{self, Column},
    places::{self, Columns},
    read::{ReadOptions, read},
    source::{Sidecars, Source},
    text,
};

/// Parts a file from the sidecar that follows it, whose name ends in the rest of that line.
const SIDECAR: &[u8] = b"\n@@";

/// Runs `bytes` through every parser, for the fuzzer.
pub fn fuzz_readers(bytes: &[u8]) {
    let (mut files, mut rest) = (Vec::new(), bytes);
    while let Some(at) = rest.windows(SIDECAR.len()).rposition(|window| window == SIDECAR) {
        let mut parts = rest[at + SIDECAR.len()..].splitn(2, |&byte| byte == b'\n');
        files.extend(parts.next().map(String::from_utf8_lossy).zip(parts.next()));
        rest = &rest[..at];
    }
    let beside = |path: &Path| {
        let file = files.iter().find(|(ending, _)| path.to_string_lossy().ends_with(&**ending));
        Ok(file.map(|(_, bytes)| bytes.to_vec()))
    };
    let sidecars = Sidecars { path: Path::new("map.tif"), read: &beside };
    let source = || Source::Bytes(rest.to_vec());
    let (options, notes) = (ReadOptions::new(1 << 10), &mut Notes::default());

    let raster = read(source(), sidecars, &options, notes).and_then(|it| it.into_amounts()).ok();
    if let Some(raster) = &raster {
        assert!(raster.shape().cells() as u64 <= options.max_cells);
        if let Some(place) = &raster.georeference {
            let _ = place.cell_sizes(raster.shape(), true, notes);
            let _ = place.to_degrees(raster.shape(), notes).map(|convert| convert(place.corner));
        }
    }
    let columns = Columns { grid: raster.as_ref(), optional_numbers: &["n"], ..Columns::default() };
    let _ = places::recognises(&source(), &options);
    if let (Ok(places), Some(raster)) =
        (places::read(source(), sidecars, &columns, &options, notes), &raster)
    {
        let _ = places.locate(raster, notes);
    }
    if let Ok(text) = text::decode(rest, notes) {
        let columns = [Column::number(&["class"]), Column::text(&["mode"]).optional()];
        let _ = lookup::read(&text, &columns, &options, notes);
    }
}
