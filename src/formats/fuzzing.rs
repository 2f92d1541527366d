//! The fuzzer's way in to every reader.

use std::path::Path;

use super::{
    Notes,
    options::ReadOptions,
    read::read,
    source::{Sidecars, Source},
    tables::{
        self, Reading,
        lookup::{self, Column},
    },
};

/// Parts a file from the sidecar that follows it, whose name ends in the rest of that line.
const SIDECAR: &[u8] = b"\n@@";

/// Runs `bytes` through every parser, for the fuzzer.
#[cfg_attr(not(fuzzing), allow(unreachable_pub))]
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
        let turned = raster.clone().turned_north_up().ok().and_then(|raster| raster.georeference);
        if let Some(place) = turned {
            let _ = (place.placement(raster.shape()), place.crs.metres_per_height_unit());
        }
    }
    let (reading, _) = (Reading::default(), tables::recognises(&source(), &options));
    if let Ok(places) = tables::read(source(), sidecars, &reading, &options, notes) {
        let _ = (places.name_column(), places.id_column(), places.people_columns());
        places.number_columns().into_iter().take(4).for_each(|column| drop(places.numbers(column)));
        (0..places.len()).for_each(|index| drop((places.points(index), places.shape(index))));
    }
    let columns = [Column::number(&["class"]), Column::text(&["mode"]).optional()];
    let _ = lookup::read(source(), &columns, &reading, &options, notes);
}

#[cfg(test)]
mod tests {
    use std::{fs, sync::LazyLock};

    use proptest::{prelude::*, sample::Index, test_runner::RngSeed};

    use super::*;

    /// Each of the tests' files, with those whose names start alike as its sidecars.
    static CORPUS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
        let list = |folder: &Path| {
            let mut paths: Vec<_> =
                fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()).collect();
            paths.sort();
            paths
        };
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests");
        let mut folders = list(&tests.join("files/reports"));
        folders.extend(["files/fixtures", "cli/fixtures"].map(|folder| tests.join(folder)));
        let mut corpus = Vec::new();
        for paths in folders.iter().filter(|path| path.is_dir()).map(|folder| list(folder)) {
            for path in paths.iter().filter(|path| path.is_file()) {
                let mut bytes = fs::read(path).unwrap();
                for other in
                    paths.iter().filter(|it| *it != path && it.file_prefix() == path.file_prefix())
                {
                    let ending = other.extension().unwrap().as_encoded_bytes();
                    bytes.extend([SIDECAR, ending, b"\n", &fs::read(other).unwrap()].concat());
                }
                corpus.extend((bytes.len() < 4000).then_some(bytes));
            }
        }
        corpus
    });

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn no_damage_to_a_file_makes_a_reader_panic(
            file: Index,
            edits in prop::collection::vec(
                (any::<Index>(), 0..3_usize, "[\\x00-\\xff]|[-0-9.,;\"\n ]{0,2}|e308|e-320|nan|inf"),
                1..5,
            ),
        ) {
            let mut bytes = file.get(&CORPUS).clone();
            for (at, length, text) in edits {
                let at = at.index(bytes.len());
                // Half of the edits keep every offset as it is.
                let length = if at % 2 == 0 { text.chars().count() } else { length };
                bytes.splice(at..bytes.len().min(at + length), text.chars().map(|c| c as u8));
                bytes.extend(bytes.is_empty().then_some(0));
            }
            fuzz_readers(&bytes);
        }
    }
}
