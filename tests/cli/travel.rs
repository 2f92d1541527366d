//! Speeds, slopes, delays, destinations and backup stations.

use serde_json::{Value, json};

use crate::{Folder, assert_near, esri};

/// Tobler's factor for a gradient.
fn tobler(gradient: f64) -> f64 {
    (3.5 * (gradient + 0.05).abs() - 0.175).exp()
}

fn hillside() -> Folder {
    Folder::new()
        .with("cover.asc", esri(1000.0, "1 1 2 2"))
        .with("heights.asc", esri(1000.0, "0 100 100 3100"))
        .with("cover.prj", "LOCAL_CS[\"Hill\",UNIT[\"metre\",1]]")
        .with("speeds.csv", "class,speed,mode\n1,6,WALKING\n2,60,Motorized\n")
}

const TIMED: &str = "coverage --land-cover cover.asc --speeds speeds.csv --station 0,0";

#[test]
fn speeds_make_minutes_in_any_unit_of_the_map() {
    let answer = hillside().json(TIMED);
    assert_eq!(answer["summary"]["unit"], "min");
    for (actual, expected) in
        answer["distances"][0].as_array().unwrap().iter().zip([0.0, 10.0, 15.5, 16.5])
    {
        assert_near(actual, expected, 1e-9);
    }
    let in_feet = hillside().with("cover.prj", "LOCAL_CS[\"Hill\",UNIT[\"foot\",0.3048]]");
    assert_near(&in_feet.json(TIMED)["distances"][0][1], 3.048, 1e-9);
    assert_near(&in_feet.json(&format!("{TIMED} --cell-size 500"))["distances"][0][1], 5.0, 1e-9);
    assert_near(&hillside().with("cover.prj", "").json(TIMED)["distances"][0][1], 10.0, 1e-9);
    hillside().with("cover.asc", "1,1,2,2").run(TIMED).refuses("--cell-size in metres");
}

#[test]
fn land_cover_blocks_where_nothing_moves() {
    let folder = hillside().with("cover.asc", esri(100.0, "1 1 0\n1 1 -9999"));
    let folder = folder.with("speeds.csv", "Class;Speed\n0;0\n1;6,0\n");
    let distances = &folder.json(TIMED)["distances"];
    assert_near(&distances[1][1], 2_f64.sqrt(), 1e-9);
    assert_eq!([&distances[0][2], &distances[1][2]], [&Value::Null; 2]);
}

#[test]
fn a_bad_table_of_speeds_is_refused_with_its_cause() {
    for (table, cause) in [
        ("class,speed\n7,5\n", "classes 1, 2;"),
        ("class,speed\n1,5\n2,-3\n", "line 3: the speed is -3"),
        ("class,speed\n1,5\n2,3\n1,4\n", "lines 2 and 4 disagree about class 1"),
    ] {
        hillside().with("speeds.csv", table).run(TIMED).refuses(cause);
    }
}

#[test]
fn slopes_slow_walking_by_direction_and_spare_motors() {
    for (flag, gradient) in [("", 0.1), ("--toward-stations", -0.1)] {
        let answer =
            hillside().json(&format!("{TIMED} --elevations heights.asc --metric octile {flag}"));
        assert_near(&answer["distances"][0][1], 10.0 * tobler(gradient), 1e-9);
        assert_near(&answer["distances"][0][3], 10.0 * tobler(gradient) + 6.5, 1e-9);
    }
}

#[test]
fn slope_factors_replace_toblers_rule_in_any_order() {
    let command =
        "coverage --elevations heights.asc --slope-factors f.csv --station 0,0 --metric octile";
    let run = |table| hillside().with("f.csv", table).run(&format!("{command} --json"));
    let answer = run("gradient,factor\n1,11\n-1,1\n0,1\n").json();
    assert_eq!(answer["distances"], json!([[0, 2000, 3000, null]]));
    run("gradient,factor\n0,1\n1,11\n").refuses("no step downhill");
    run("gradient,factor\n0,1\n0,2\n").refuses("lines 2 and 3 have the same gradient");
    run("gradient,factor\n0,1\n1,-2\n").refuses("line 3: the factor is -2");
}

#[test]
fn a_cell_with_no_height_is_an_obstacle() {
    let folder = Folder::new().with("h.asc", esri(10.0, "5 5 -9999 5\n5 900 -9999 5"));
    let run = folder.run("coverage --elevations h.asc --station 0,0 --station 1,1 --json");
    run.says("2 cells with no height");
    assert_eq!(run.json()["summary"]["cells"]["count"], 6);
    folder.run("coverage --elevations h.asc --station 0,2").refuses("is an obstacle");
}

#[test]
fn rasters_that_do_not_line_up_are_refused_whichever_has_the_place() {
    let folder = hillside().with("city.csv", "1,0,0,0").with("small.asc", esri(10.0, "1 1 1 1"));
    for flag in ["--zones", "--elevations"] {
        let run = folder.run(&format!("coverage city.csv --costs cover.asc {flag} small.asc"));
        run.refuses("cover.asc and small.asc do not line up");
    }
}

#[test]
fn delays_come_from_their_column() {
    let run = |table| {
        let folder = Folder::new().with("s.csv", table);
        folder.run("coverage --shape 1x4 --stations s.csv --delay-column wait --nearest --json")
    };
    let answer = run("row,col,wait\n0,0,0.5\n0,3,4\n").json();
    assert_eq!(answer["distances"], json!([[0.5, 1.5, 2.5, 3.5]]));
    assert_eq!(answer["nearest"], json!([[0, 0, 0, 0]]));
    run("row,col,wait\n0,0,1\n0,3,-1\n").refuses("line 3: \"wait\" is -1");
    run("row,col,wait\n0,0,1\n0,3,\n").refuses("line 3");
    run("row,col\n0,0\n").refuses("wait");
}

#[test]
fn snapping_says_who_was_moved_and_who_could_not_be() {
    let folder =
        Folder::new().with("city.csv", "0,3,3,3,3").with("s.csv", "name,row,col\nA,0,2\nB,0,4\n");
    let command = "coverage city.csv --stations s.csv --cell-size 10 --snap-distance 20";
    folder.run(command).refuses("line 3");
    let run = folder.run(&format!("{command} --skip-misplaced --json"));
    run.says("moved station 0 \"A\" (line 2)");
    assert_eq!(run.json()["station_loads"][0]["position"], json!({"row": 0, "col": 0}));
}

#[test]
fn trips_are_printed_and_written() {
    let folder = Folder::new()
        .with("city.csv", "0,3,0\n0,0,0")
        .with("s.csv", "id,name,row,col\ns7,Base,0,0\n")
        .with("d.csv", "id,name,row,col\nd1,Farm,0,2\nd2,Lost,9,9\nd3,Rock,0,1\n");
    let command = "coverage city.csv --stations s.csv --destinations d.csv";
    folder.run(command).refuses("d.csv: line 3");
    let command = format!("{command} --skip-misplaced");
    let run = folder.run(&format!("{command} --trips-file t.csv"));
    run.succeeds().says("destination 1 \"Rock\" (line 4) is on an obstacle");
    assert!(run.stdout.ends_with(
        "Reached 1 of 2 destinations:\n\
         destination  distance   station  name\n          \
         0         4  0 \"Base\"  Farm\n          \
         1         -         -  Rock\n"
    ));
    assert_eq!(
        folder.read("t.csv"),
        "number,name,row,col,station,station_name,distance,id,line,station_id\n\
         0,\"Farm\",0,2,0,\"Base\",4.0,\"d1\",2,\"s7\"\n\
         1,\"Rock\",0,1,\"\",\"\",\"\",\"d3\",4,\"\"\n"
    );
    let trip = &folder.json(&command)["trips"][0];
    assert_eq!(
        [&trip["route_rows"], &trip["route_cols"]],
        [&json!([0, 1, 1, 0]), &json!([0, 0, 2, 2])]
    );
    folder.run(&format!("{command} --trips-file t.geojson")).refuses("longitude and latitude");
}

#[test]
fn geojson_is_in_degrees_whatever_the_grid_is_in() {
    let folder = Folder::new()
        .with("s.csv", "name,lat,lon\n\"=a \"\"b\"\"\",59.91,10.75\n")
        .with("d.csv", "lat,lon\n59.92,10.73\n");
    let files = "--trips-file t.geojson --station-loads-file l.geojson";
    let command =
        "coverage --stations s.csv --destinations d.csv --cell-size 20 --metric euclidean";
    folder.run(&format!("{command} {files}")).succeeds();
    let feature =
        |name| serde_json::from_str::<Value>(&folder.read(name)).unwrap()["features"][0].take();
    let (trip, load) = (feature("t.geojson"), feature("l.geojson"));
    assert_eq!([&trip["geometry"]["type"], &load["geometry"]["type"]], ["LineString", "Point"]);
    let line = &trip["geometry"]["coordinates"];
    assert_near(&load["geometry"]["coordinates"][0], line[0][0].as_f64().unwrap(), 1e-7);
    for (point, [longitude, latitude]) in [(&line[0], [10.75, 59.91]), (&line[1], [10.73, 59.92])] {
        assert_near(&point[0], longitude, 3e-4);
        assert_near(&point[1], latitude, 1.5e-4);
    }
    assert_eq!(load["properties"]["name"], "=a \"b\"");
}

#[test]
fn backup_goes_wherever_distances_and_nearest_go() {
    let folder = Folder::new().with("city.csv", "1,0,0,1,3,1");
    let answer = folder.json("coverage city.csv --backup --nearest");
    assert_eq!(answer["backup_distances"], json!([[3, 2, 2, 3, null, null]]));
    assert_eq!(answer["backup"], json!([[1, 1, 0, 0, null, null]]));
    assert_eq!(answer["station_loads"][0]["if_closed"]["mean_distance"], 2.5);
    let run = folder.run("coverage city.csv --omit-distances --backup-file b.csv");
    assert_eq!(folder.read("b.csv"), "3,2,2,3,inf,inf\n");
    let ranking: Vec<_> = run.stdout.split_once("hurt most:\n").unwrap().1.lines().collect();
    assert_eq!(
        ranking[..2],
        ["station  cells  mean  if closed  cut off", "      2      1     0          -        1"]
    );
}

#[test]
fn what_another_raster_blocks_is_refused_or_counted_aloud() {
    let folder =
        Folder::new().with("city.json", "[[1,2,2,1,0]]").with("costs.json", "[[1,0,null,null,0]]");
    let command = "coverage city.json --costs costs.json";
    folder
        .run(command)
        .refuses("1 station on cells with no data or no way across, the first at row 0, column 3");
    let run = folder.run(&format!("{command} --skip-misplaced --json"));
    run.says("skipped 1 station").says("skipped 1 building");
    assert_eq!(run.json()["summary"]["stations"], 1);
}
