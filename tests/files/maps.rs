//! Coordinate systems, and the size of cells on the ground. Lengths are from PROJ's geodesics.

use std::fs;

use serde_json::{Value, json};

use crate::{
    HERE, copy_of,
    folder::{Folder, assert_near},
    zeros,
};

fn map(grid: String, prj: &str) -> Folder {
    Folder::new().with("m.asc", grid).with("m.prj", prj)
}

/// The row and column at which a place falls.
#[track_caller]
fn cell_of(folder: Folder, file: &str, place: &Value) -> Value {
    let folder = folder.with("s.csv", format!("lat,lon\n{},{}\n", place["lat"], place["lon"]));
    let answer = folder.json(&format!("coverage {file} --stations s.csv"));
    json!(["row", "col"].map(|axis| &answer["station_loads"][0]["position"][axis]))
}

#[test]
fn a_system_without_a_code_puts_a_place_where_proj_does() {
    let systems = fs::read_to_string(format!("{HERE}/fixtures/systems.jsonl")).unwrap();
    let mut with_keys = 0;
    for line in systems.lines() {
        let system: Value = serde_json::from_str(line).unwrap();
        let [x, y, size] = ["x", "y", "size"].map(|key| system[key].as_f64().unwrap());
        let grid = zeros([5, 5], [x - 2.5 * size, y - 2.5 * size], size);
        let folder = map(grid, system["prj"].as_str().unwrap());
        assert_eq!(cell_of(folder, "m.asc", &system), json!([2, 2]), "{line}");

        let keys = format!("keys-{}.tif", &system["name"].as_str().unwrap()[5..]);
        if fs::exists(format!("{HERE}/fixtures/{keys}")).unwrap() {
            assert_eq!(cell_of(copy_of("fixtures"), &keys, &system), json!([2, 2]), "{keys}");
            with_keys += 1;
        }
    }
    assert_eq!(with_keys, 7);
}

#[test]
fn arcinfos_form_is_placed_or_named() {
    let grid = || zeros([5, 5], [500_324.8, 3_999_684.4], 50.0);
    let utm = "Projection UTM\r\nZone 12\r\nDatum NAD83\r\nUnits METERS\r\nParameters\r\n";
    let place = json!({"lat": 36.143, "lon": -110.995});
    assert_eq!(cell_of(map(grid(), utm), "m.asc", &place), json!([2, 2]));
    let other = map(grid(), "Projection STATEPLANE\nFipszone 3104\nDatum NAD83\nUnits FEET\n");
    other.run("coverage m.asc").succeeds().says("m.prj was ignored").says("gdalwarp");
}

#[test]
fn a_map_that_is_true_keeps_its_own_cell_size_and_says_nothing() {
    // Lengths at the edge of a UTM zone are 0.1% too long.
    let run = map(zeros([1, 2], [830_000.0, 0.0], 30.0), "EPSG:32633")
        .run("coverage m.asc --station 0,0 --json");
    assert_eq!((&run.json()["distances"], run.stderr.as_str()), (&json!([[0, 30]]), ""));
}

#[test]
fn web_mercator_gives_ground_distances_under_every_metric() {
    // At 60 degrees north, 100 m of the map are 50.13 m to the east and 50.04 m to the north.
    let folder = map(zeros([2, 2], [0.0, 8_399_637.9], 100.0), "EPSG:3857");
    for metric in ["manhattan", "chessboard", "euclidean"] {
        let run = folder.run(&format!("coverage m.asc --station 0,0 --metric {metric} --json"));
        let answer = run.says("stretches distances").json();
        assert_near(&answer["distances"][0][1], 50.13, 0.06);
        assert_near(&answer["distances"][1][0], 50.04, 0.06);
    }
}

#[test]
fn rows_in_degrees_have_their_own_sizes_or_the_error_is_told() {
    let folder = map(zeros([61, 2], [0.0, -0.5], 1.0), "EPSG:4326")
        .with("ones.json", json!(vec![[1, 1]; 61]).to_string());
    let answer = folder.json("coverage m.asc --costs ones.json --station 0,0 --station 60,0");
    assert_near(&answer["distances"][0][1], 55_800.0, 1.0);
    assert_near(&answer["distances"][60][1], 111_319.5, 1.0);
    // A cell at 30 degrees is 96,486 m wide, which is 73% more than one at 60.
    let run = folder.run("coverage m.asc --station 0,0 --metric euclidean");
    run.succeeds().says("warning").says("up to 73%");
}

#[test]
fn a_sheared_map_is_never_taken_for_true() {
    // Far from its middle, the sinusoidal map has true parallels and meridians that lean.
    let folder = map(zeros([2, 2], [8e6, 5e6], 500.0), "ESRI:54008");
    folder.run("coverage m.asc --station 0,0").succeeds().says("may still be off by up to");
}

#[test]
fn only_a_whole_globe_has_a_seam() {
    let says_seam = |grid, prj| {
        let run = map(grid, prj).run("coverage m.asc --station 0,0");
        run.succeeds().stderr.contains("do not cross the 180th meridian")
    };
    assert!(says_seam(zeros([18, 36], [-180.0, -90.0], 10.0), "EPSG:4326"));
    assert!(says_seam(zeros([19, 36], [-5.0, -95.0], 10.0), "EPSG:4326"));
    assert!(says_seam(zeros([18, 36], [-18e6, -9e6], 1e6), "ESRI:54009"));
    assert!(!says_seam(zeros([18, 20], [-180.0, -90.0], 10.0), "EPSG:4326"));
    assert!(!says_seam(zeros([20, 20], [-1e6, -1e6], 1e5), "EPSG:3031"));
}

#[test]
fn a_system_that_is_not_known_is_named_with_the_way_out() {
    let folder = map(zeros([2, 2], [2_510_000.0, 6_023_150.0], 50.0), "EPSG:27200");
    folder.run("coverage m.asc --station 0,0").succeeds().says("EPSG:27200").says("gdalwarp");
    let folder = folder.with("s.csv", "lat,lon\n-41,173\n");
    folder.run("coverage m.asc --stations s.csv").refuses("gridsolve.gis");
}

#[test]
fn rasters_in_different_systems_without_codes_do_not_line_up() {
    let grid = || zeros([2, 2], [5e6, 5e6], 50.0);
    let folder = map(grid(), "ESRI:54008").with("c.asc", grid()).with("c.prj", "ESRI:54009");
    folder.run("coverage m.asc --costs c.asc --station 0,0").refuses("World_Mollweide");
}
