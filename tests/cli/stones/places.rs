//! Tables of places.

use serde_json::{Value, json};

use crate::{Folder, esri_at};

const DOCKS: &str = include_str!("../../../samples/docks.csv");
/// The corners of a 3-4-5 triangle, and a second depot beside the first.
const YARDS: &str = "\
name,x,y,have,want,price,2030
Depot,1000,5000,4,0,,1
=Shop,1300,5000,0,3,2,1
Mill,1300,5400,0,2,,3
Annex,1000,5000,1,0,,0
";

#[test]
fn targets_bounds_and_prices_are_columns_or_numbers_and_only_at_places() {
    let folder = Folder::of(&[("yards.csv", YARDS)]);
    for (arguments, cost) in [
        ("--target want", 2300.0),
        ("--target want --cell-size 1000", 0.0),
        ("--target 2030", 2400.0),
        // The merged depot has room for two times two.
        ("--at-most 2", 300.0),
        ("--at-least 1", 1000.0),
        ("--remove-prices 5", 1005.0),
        ("--target want --add-prices price --remove-prices 0", 810.0),
        ("--target 1 --masses shares", 250.0),
    ] {
        folder
            .assert_costs(&format!("yards.csv --count have --metric manhattan {arguments}"), cost);
    }
    folder.assert_costs("yards.csv --count have --target want", 1900.0);
    folder
        .run("stones yards.csv --count have --target want")
        .says("merged 1 place with others in the same cell, first line 5 with line 2")
        .prints("Move 2 from Depot + Annex to Mill (500 each).");
}

#[test]
fn latitudes_and_longitudes_give_metres_and_the_plan_joins_back() {
    let folder = Folder::of(&[("docks.csv", DOCKS)]);
    let job = "docks.csv --count bikes --at-least 3 --at-most capacity --metric euclidean --id-column dock";
    // The geodesic is 805.6 m long.
    let run = folder.run(&format!("stones {job} -o plan.geojson --picture plan.png"));
    run.prints("Move 3 from Central Station to Old Bridge (806 m).");

    let map: Value = serde_json::from_str(&folder.read("plan.geojson")).unwrap();
    let is_it = |feature: &&Value| feature["properties"]["destination_name"] == "Old Bridge";
    let feature = map["features"].as_array().unwrap().iter().find(is_it).unwrap();
    let line = json!([[10.7531, 59.9104], [10.7598, 59.9168]]);
    assert_eq!(feature["geometry"], json!({"type": "LineString", "coordinates": line}));
    let facts = ["source_id", "source_line", "stones"].map(|key| &feature["properties"][key]);
    assert_eq!(facts, [&json!("30"), &json!(7), &json!(3)]);

    let answer = folder.json(&format!("stones {job} --potentials"));
    assert_eq!(answer["unit"], "m");
    assert_eq!(answer["potentials"][5]["name"], "Central Station");
    assert_eq!(
        answer["transfers"].as_array().unwrap().len(),
        map["features"].as_array().unwrap().len()
    );

    let mut picture =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(folder.path("plan.png")).unwrap()))
            .read_info()
            .unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    picture.next_frame(&mut pixels).unwrap();
    assert!(picture.info().width < 1500 && picture.info().height > 700);
}

#[test]
fn places_on_the_edges_of_cells_keep_their_distances() {
    for (size, far) in [(1.0, 1.0), (1.0, 7.0), (0.1, 0.7), (0.1, 0.3), (1000.0, 3000.0)] {
        let folder = Folder::of(&[("t.csv", &format!("x,y,n\n0,0,2\n{far},{far},0\n"))]);
        folder.assert_costs(&format!("t.csv --count n --cell-size {size}"), 2_f64.sqrt() * far);
    }
}

#[test]
fn names_stay_text() {
    let table = "name,row,col,n\n=1+1,0,0,2\n\"a\x1b[31m\nb\",0,3,0\n";
    let folder = Folder::of(&[("places.csv", table)]);
    let run = folder.run("stones places.csv --count n -o plan.csv");
    assert!(!run.prints("(3 steps).\n").stdout.contains('\x1b') && run.stdout.lines().count() == 2);
    assert!(folder.read("plan.csv").contains("'=1+1"));
}

#[test]
fn places_can_stand_on_a_map_with_obstacles() {
    let table = "x,y,n\n1005,2015,2\n1025,2015,0\n1015,2015,1\n9000,2015,1\n";
    let river = esri_at([1000.0, 2000.0], [10.0, 10.0], "0 1 0\n0 0 0");
    let folder = Folder::of(&[("places.csv", table), ("river.asc", &river)]);
    let job = "places.csv --count n --obstacles river.asc --metric manhattan";
    folder.run(&format!("stones {job}")).refuses("line 4: the place falls on an obstacle");
    let run = folder.run(&format!("stones {job} --skip-misplaced"));
    run.says("skipped lines 4, 5").prints("Move 1 from line 2 to line 3 (40 each).");
}

#[test]
fn a_fault_is_named_by_its_line_and_column() {
    for (row, flags, words) in [
        ("5000,9000,,4", "", "line 3 has no \"n\""),
        ("5000,9000,-1,4", "", "line 3: \"n\" is -1, but must be from 0 up"),
        ("5000,9000,1.5,4", "", "--masses amounts"),
        ("5000,9000,1,0", "--at-least n --at-most room", "line 3: --at-least is 1"),
        (",9000,1,4", "", "--skip-misplaced"),
        ("5000,9000,1,4", "--at-most rooms", "room"),
        ("5000,9000,1,4", "--potentials-file p.tif", "a table"),
    ] {
        let folder = Folder::of(&[("t.csv", &format!("x,y,n,room\n4000,9000,3,4\n{row}\n"))]);
        folder.run(&format!("stones t.csv --count n {flags}")).refuses(words);
    }
}

#[test]
fn a_table_of_places_is_not_read_as_a_grid() {
    let folder = Folder::of(&[("docks.csv", DOCKS), ("t.csv", "x,y,n\n1,2,3\n4,5,6\n")]);
    folder.run("stones t.csv --at-least 1").refuses("--count");
    folder.run("stones docks.csv --at-least 3").refuses("--count");
}

#[test]
fn a_place_with_no_name_has_null_for_one_as_in_coverage() {
    let folder = Folder::new().with("t.csv", "name,row,col,n\nMill,0,0,2\n,0,3,0\n");
    let transfer = &folder.json("stones t.csv --count n")["transfers"][0];
    assert_eq!(
        json!([transfer["source"]["name"], transfer["destination"]["name"]]),
        json!(["Mill", null])
    );
}
