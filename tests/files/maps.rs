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
    other.run("coverage m.asc").refuses("m.prj cannot be used");
    other.run("coverage m.asc --crs EPSG:2263").succeeds();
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
    for metric in ["manhattan", "octile", "euclidean"] {
        let run = folder.run(&format!("coverage m.asc --station 0,0 --metric {metric} --json"));
        let answer = run.json();
        assert_near(&answer["distances"][0][1], 50.13, 0.2);
        assert_near(&answer["distances"][1][0], 50.04, 0.2);
    }
}

#[test]
fn rows_in_degrees_have_their_own_sizes_on_any_ground() {
    let folder = map(zeros([61, 2], [0.0, -0.5], 1.0), "EPSG:4326")
        .with("ones.json", json!(vec![[1, 1]; 61]).to_string());
    for ground in ["", "--costs ones.json"] {
        let answer = folder.json(&format!("coverage m.asc {ground} --station 0,0 --station 60,0"));
        assert_near(&answer["distances"][0][1], 55_800.0, 200.0);
        assert_near(&answer["distances"][60][1], 111_319.5, 400.0);
    }
}

#[test]
fn a_system_that_is_not_known_is_refused_with_the_ways_out() {
    let folder = map(zeros([2, 2], [2_510_000.0, 6_023_150.0], 50.0), "EPSG:27200");
    let command = "coverage m.asc --station 0,0";
    folder.run(command).says("EPSG:27200").refuses("gdalwarp -t_srs EPSG:4326 m.asc");
    assert_eq!(folder.json(&format!("{command} --crs m.asc=metres"))["distances"][0][1], 50);
}

#[test]
fn rasters_in_different_systems_without_codes_do_not_line_up() {
    let grid = || zeros([2, 2], [5e6, 5e6], 50.0);
    let folder = map(grid(), "ESRI:54008").with("c.asc", grid()).with("c.prj", "ESRI:54009");
    folder.run("coverage m.asc --costs c.asc --station 0,0").refuses("World_Mollweide");
}
