//! Binary grids, most of them written by NumPy, Pillow and GDAL: see `fixtures/make.py`.

use std::fs;

use serde_json::{Value, json};

use crate::{Folder, assert_holds, assert_near};

fn pattern(modulus: usize, band: usize) -> Value {
    (0..19)
        .map(|row| (0..21).map(|col| (7 * row + 3 * col + 5 * band) % modulus).collect::<Value>())
        .collect()
}

/// The fixtures that hold one band, each with its modulus.
fn single_bands() -> Vec<(String, usize)> {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/fixtures")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let fixtures: Vec<_> = names
        .filter_map(|name| Some((name.clone(), name.split('-').next()?.parse().ok()?)))
        .collect();
    assert_eq!(fixtures.len(), 17);
    fixtures
}

#[test]
fn every_layout_gives_the_stored_values() {
    for (name, modulus) in single_bands() {
        let (folder, stored) = (Folder::new().with_fixture(&name), format!("{name} --band 1"));
        let flags = if name.contains("palette") { &stored } else { &name };
        assert_eq!(assert_holds(folder, flags, &pattern(modulus, 0)).stderr, "");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for (name, _) in single_bands() {
        let folder = Folder::new().with_fixture(&name);
        let bytes = fs::read(folder.path(&name)).unwrap();
        folder.with("cut", &bytes[..bytes.len() * 2 / 3]).run("game cut").refuses("cut short");
    }
}

#[test]
fn any_band_can_be_picked() {
    for name in ["bands-by-pixel.tif", "bands-by-band.tif", "bands.png"] {
        let folder = || Folder::new().with_fixture(name);
        folder().run(&format!("game {name}")).refuses(&format!("--band {name}=1"));
        assert_holds(folder(), &format!("{name} --band {name}=1"), &pattern(101, 0));
        assert_holds(folder(), &format!("{name} --band 3"), &pattern(101, 2));
        folder().run(&format!("game {name} --band 4")).refuses("no band 4");
    }
}

#[test]
fn a_band_can_be_picked_for_any_one_file() {
    let folder = Folder::new().with_fixture("101-strips.tif").with_fixture("bands.png");
    let command = "coverage 101-strips.tif --station-values 0 --costs bands.png";
    folder.run(command).refuses("--band bands.png=1");
    let [one, other] =
        ["--costs-band 2", "--band bands.png=2"].map(|it| folder.json(&format!("{command} {it}")));
    assert_eq!(one, other);
}

#[test]
fn a_grey_palette_gives_its_levels_and_few_bits_hold_no_high_ones() {
    let folder = Folder::new();
    let mut encoder = png::Encoder::new(fs::File::create(folder.path("p.png")).unwrap(), 4, 1);
    encoder.set_color(png::ColorType::Indexed);
    encoder.set_palette([[200; 3], [7; 3], [1; 3], [2; 3]].concat());
    encoder.set_trns(vec![255, 255, 0, 0]);
    encoder.write_header().unwrap().write_image_data(&[0, 1, 2, 3]).unwrap();
    assert_holds(folder, "p.png", &json!([[200, 7, 0, 0]])).says("2 cells with no data");
    let folder = Folder::new().with_fixture("2-one-bit.png").with_fixture("13-palette.png");
    folder.run("coverage 2-one-bit.png --station-values 0..89").refuses("from 0 to 1, not to 89");
    folder.run("stones --batch 13-palette.png --masses shares").refuses("palette of colours");
}

#[test]
fn graymaps_keep_their_values() {
    for bytes in [&b"P2\n# plain\n2 1\n999\n10 513\n"[..], b"P5 2 1 65535\n\x00\x0a\x02\x01"] {
        assert_holds(Folder::new().with("map.pgm", bytes), "map.pgm", &json!([[10, 513]]));
    }
    assert_holds(
        Folder::new().with("map.pgm", b"P5\n2 1\n255\n\n "),
        "map.pgm",
        &json!([[10, 32]]),
    );
}

#[test]
fn a_header_that_claims_too_much_is_refused() {
    let npy = |shape: &str| {
        let header = format!("{{'descr': '<f8', 'fortran_order': False, 'shape': ({shape}), }}\n");
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes()].concat()
    };
    for (bytes, cause) in [
        (npy("30000, 30000"), "more than the file holds"),
        (npy("100000, 100000"), "--max-file-cells"),
        (npy("99999999999, 99999999999"), "impossible shape"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "ends inside its header"),
        (b"P5 30000 30000 255 ".to_vec(), "more than the file holds"),
        (
            b"ncols 30000\nnrows 30000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1".to_vec(),
            "more than the file holds",
        ),
        (b"type octile\nheight 30000\nwidth 30000\nmap\n.".to_vec(), "more than the file holds"),
    ] {
        Folder::new().with("grid", bytes).run("coverage grid").refuses(cause);
    }
    for name in ["101-strips.tif", "101-16-bit.png"] {
        Folder::new()
            .with_fixture(name)
            .run(&format!("game {name} --max-file-cells 398"))
            .refuses("past the limit of 398");
    }
}

#[test]
fn the_cell_size_sets_the_unit() {
    let answer = Folder::new()
        .with_fixture("101-strips.tif")
        .json("coverage 101-strips.tif --station-values 0 --metric manhattan");
    assert_eq!((&answer["distances"][1][1], &answer["summary"]["unit"]), (&json!(60), &json!("m")));
}

#[test]
fn degrees_become_metres() {
    let folder = Folder::new().with_fixture("degrees.tif");
    let answer = folder.json("coverage degrees.tif --station-values 0");
    assert_near(&answer["distances"][0][1], 787.2, 2.0);
    assert_near(&answer["distances"][1][0], 1111.3, 2.0);
}

#[test]
fn nodata_is_empty_land_in_a_city_and_an_obstacle_in_costs() {
    let folder = Folder::new().with_fixture("sparse.tif");
    let reached = |arguments| folder.json(arguments)["summary"]["cells"]["reached"].clone();
    assert_eq!(reached("coverage sparse.tif"), 19 * 21);
    assert_eq!(reached("coverage sparse.tif --obstacle-values nodata"), 1);
    assert_eq!(reached("coverage --costs sparse.tif --station 0,0"), 1);
}

#[test]
fn rasters_that_do_not_line_up_are_refused() {
    let asc = |west: f64| {
        format!(
            "ncols 21\nnrows 19\nxllcorner {west}\nyllcorner 3999430\ncellsize 30\n{}",
            "1 ".repeat(399)
        )
    };
    let folder = Folder::new()
        .with("same.asc", asc(500_000.001))
        .with("shifted.asc", asc(500_015.0))
        .with("small.csv", "1,1");
    let folder = ["101-strips.tif", "101-point.tif", "other-zone.tif", "rotated.tif"]
        .into_iter()
        .fold(folder, Folder::with_fixture);
    let over = |costs: &str| {
        folder.run(&format!("coverage 101-strips.tif --station-values 0 --costs {costs}"))
    };
    over("same.asc").succeeds();
    over("101-point.tif").succeeds();
    over("shifted.asc").refuses("do not line up: one has a corner at");
    over("other-zone.tif").refuses("EPSG:32613");
    over("small.csv").refuses("19 x 21 cells and the other 1 x 2");
    over("rotated.tif").refuses("rotated");
}

#[test]
fn classes_are_picked_by_value() {
    let folder = Folder::new().with("cover.csv", "11,41,90\n42,22,90\n");
    folder.run("coverage cover.csv").says("11, 22, 41, 42, 90").refuses("--station-values");
    let answer = folder.json(
        "coverage cover.csv --station-values 11 --obstacle-values 21..24 --building-values 90..",
    );
    assert_eq!(answer["distances"], json!([[0, 1, 2], [1, null, 3]]));
    assert_eq!(answer["summary"]["buildings"]["mean_distance"], 2.5);
    folder.run("coverage cover.csv --station-values 12").succeeds().says("picks no cell");
    folder
        .run("coverage cover.csv --station-values ..22 --obstacle-values 22")
        .refuses("both pick");
}

#[test]
fn a_mask_has_no_stations_of_its_own_when_they_are_listed() {
    let answer = Folder::new()
        .with("free.csv", "1,0,1\n1,1,1\n")
        .json("coverage free.csv --obstacle-values 0 --station 0,0");
    assert_eq!(answer["distances"], json!([[0, null, 4], [1, 2, 3]]));
}
