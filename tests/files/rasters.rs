//! Nodata, scales and places as GDAL reads them, and the rasters that are text.

use serde_json::{Value, json};

use crate::{
    copy_of,
    folder::{Folder, assert_holds, assert_near},
};

/// The x and y of the centre of the first cell.
#[track_caller]
fn first_centre(folder: &Folder, file: &str) -> Value {
    let answer = folder.json(&format!("coverage --costs {file} --station 0,0 --station-loads"));
    let position = &answer["station_loads"][0]["position"];
    json!(["x", "y"].map(|axis| position[axis].as_f64()))
}

#[test]
fn every_kind_of_mask_hides_its_cells_and_no_others() {
    let row = |row| (0..20).map(|col| (row != 16).then_some((20 * row + col) % 256)).collect();
    let clean: Vec<Vec<_>> = (0..18).map(row).collect();
    let folder = copy_of("fixtures").with("clean.json", json!(clean).to_string());
    let distances = |file: &str| {
        folder.json(&format!("coverage --costs {file} --station 0,0 --cell-size 1"))["distances"]
            .clone()
    };
    for file in ["inside.tif", "beside.tif", "real.tif", "alpha.tif", "alpha.png"] {
        assert_eq!(distances(&format!("masked-{file}")), distances("clean.json"), "{file}");
    }
}

#[test]
fn a_scale_applies_to_amounts_of_its_own_band_and_not_to_classes() {
    let folder = copy_of("fixtures");
    for file in ["scaled.tif", "scaled-beside.tif"] {
        for (band, cost) in [(1, 2.5), (2, 35.0)] {
            let answer =
                folder.json(&format!("coverage --costs {file} --band {band} --station 0,0"));
            assert_near(&answer["distances"][0][1], 30.0 * cost, 1e-9);
            assert_eq!(answer["distances"][0][2], json!(null));
        }
        let answer = folder.json(&format!("coverage {file} --station-values 20"));
        assert_eq!(
            (&answer["distances"], &answer["summary"]["unit"]),
            (&json!([[30, 0, 30]]), &json!("m"))
        );
    }
}

#[test]
fn nodata_may_be_spelt_with_other_digits_but_a_neighbour_is_data() {
    for (nodata, cell, reached) in [
        ("-3.40282e+38", "-3.4028234663852886e+38", 1),
        ("-3.4e+38", "-3.39999995e+38", 1),
        ("-9999.9", "-9999.900390625", 1),
        ("9999.9", "9999.8", 3),
        ("16777216", "16777217", 3),
    ] {
        let header = "ncols 3\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 1\nNODATA_value";
        let folder = Folder::new().with("c.asc", format!("{header} {nodata}\n1 {cell} 1\n"));
        let answer = folder.json("coverage --costs c.asc --station 0,0 --nodata none");
        assert_eq!(answer["summary"]["cells"]["reached"], reached, "{nodata}");
    }
}

#[test]
fn a_world_file_is_found_under_each_of_its_names() {
    for name in ["m.pmw", "m.PMW", "m.pgmw", "m.wld"] {
        let folder = Folder::new()
            .with("m.pgm", "P2 2 1 9 1 1")
            .with(name, "\u{feff}2,5\r\n0\r\n0\r\n-2,5\r\n\r\n1000,25\r\n2000\r\n");
        assert_eq!(first_centre(&folder, "m.pgm"), json!([1000.25, 2000.0]), "{name}");
    }
}

#[test]
fn a_sidecar_that_cannot_be_used_is_refused() {
    for (name, content, cause) in [
        ("m.wld", "2\n1\n1\n-2\n0\n0\n", "rotated"),
        ("m.wld", "2\n0\n0\n", "six numbers"),
        ("m.pgm.aux.xml", "<PAMDataset><PAMRasterBand band=\"1\">", "cut short"),
        ("m.pgm.aux.xml", &"<a>".repeat(100_000), "deep"),
        ("m.pgm.msk", "?", "not a TIFF"),
    ] {
        let folder = Folder::new().with("m.pgm", "P2 2 1 9 1 0").with(name, content);
        folder.run("coverage m.pgm").refuses(cause);
    }
}

#[test]
fn a_ros_map_is_a_city_in_its_own_frame() {
    let folder = |settings: &str| {
        let yaml = format!(
            "# saved\r\nimage: \"/home/robot/m.pgm\"\r\nresolution: 0.5 # m\r\norigin:\r\n- -1.0\r\n\
             - 2\r\n- 0\r\noccupied_thresh: 0.65\r\n{settings}"
        );
        let folder = Folder::new().with("m.pgm", "P2 3 2 255 254 205 254 254 254 0");
        folder.with("m.yaml", yaml).with("dock.csv", "x,y\n-0.9,2.9\n")
    };
    let command = "coverage m.yaml --stations dock.csv --metric manhattan --json";
    let run = folder("free_thresh: 0.196").run(command);
    let answer = run.says("1 cell neither free nor occupied").json();
    assert_eq!(answer["distances"], json!([[0, null, null], [0.5, 1, null]]));
    assert_eq!(answer["summary"]["unit"], "m");
    let answer = folder("free_thresh: 0.25").run(command).json();
    assert_eq!(answer["distances"], json!([[0, null, null], [0.5, 1, null]]));
    let answer = folder("free_thresh: 0.25\nmode: scale").run(command).json();
    assert_eq!(answer["distances"], json!([[0, 0.5, 1], [0.5, 1, null]]));
    let negated = folder("free_thresh: 0.25\nnegate: true").json("coverage m.yaml --station 1,2");
    assert_eq!(negated["summary"]["cells"]["reached"], 1);
    folder("").run(command).refuses("free_thresh");
}

#[test]
fn a_grass_raster_has_its_nulls_multiplier_and_degrees() {
    let header = "north: 2020\r\nsouth: 2000\r\neast: 1030\r\nwest: 1000\r\nrows: 2\r\ncols: 3\r\n";
    for rest in ["2 * 4\r\n6 8 10\r\n", "null: -1\nmultiplier: 2\n1 -1 2 3 4 5"] {
        let folder = Folder::new().with("g.txt", format!("{header}{rest}"));
        assert_eq!(first_centre(&folder, "g.txt"), json!([1005.0, 2015.0]));
        assert_holds(folder, "g.txt", &json!([[2, 0, 4], [6, 8, 10]])).says("1 cell with no data");
    }
    let degrees = "north: 10:30S\nsouth: 11:30S\neast: 4W\nwest: 5W\nrows: 1\ncols: 1\n1\n";
    assert_eq!(first_centre(&Folder::new().with("g.txt", degrees), "g.txt"), json!([-4.5, -11.0]));
}

#[test]
fn a_list_of_cells_is_a_raster_in_any_order() {
    for (name, text) in [
        ("l.xyz", "10 7 1\n12 7 2\n14 7 3\n10 5 4\n12 5 5\n"),
        ("l.csv", "value;y;x\n5;5,0;12\n1;7;10\n3;7;14\n4;5;10\n2;7;12\n"),
    ] {
        let folder = Folder::new().with(name, text);
        assert_eq!(first_centre(&folder, name), json!([10.0, 7.0]));
        assert_holds(folder, name, &json!([[1, 2, 3], [4, 5, 0]])).says("list of x, y and value");
    }
}

#[test]
fn a_small_matrix_of_three_columns_stays_a_matrix() {
    let matrix = json!([[0, 0, 1], [1, 0, 2], [0, 1, 3], [1, 1, 1]]);
    let folder = |name| Folder::new().with(name, "0 0 1\n1 0 2\n0 1 3\n1 1 1\n");
    assert_eq!(assert_holds(folder("m.txt"), "m.txt", &matrix).stderr, "");
    assert_holds(folder("m.xyz"), "m.xyz --index no", &matrix);
}

#[test]
fn a_legacy_encoding_is_told_from_its_text() {
    let names = |bytes: &[u8]| {
        let table = [b"name,row,col\n", bytes, b",0,0\n"].concat();
        let answer =
            Folder::new().with("s.csv", table).json("coverage --shape 1x1 --stations s.csv");
        answer["station_loads"][0]["name"].clone()
    };
    for name in [
        "Café",
        "Müller",
        "Tøyen",
        "São João",
        "Åre",
        "Peña",
        "Straße",
        "L’Haÿ",
        "Þór",
        "Città",
        "½ €",
    ] {
        assert_eq!(names(&encoding_rs::WINDOWS_1252.encode(name).0), name);
    }
    let name = "Пожарная часть номер один на улице Мира";
    assert_eq!(names(&encoding_rs::WINDOWS_1251.encode(name).0), name);
}
