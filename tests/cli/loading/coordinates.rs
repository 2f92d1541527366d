//! What coordinates mean, and which are slips. Lengths are from PROJ's geodesics.

use serde_json::json;

use crate::{Folder, assert_near, esri_at};

fn town() -> Folder {
    Folder::new().with_map("c", "1 1 1\n1 1 1")
}

#[test]
fn a_station_may_be_given_by_latitude_and_longitude() {
    // The centre of the cell in row 0, column 2.
    for spot in ["45.15483N,15.00318E", "15.00318e,45.15483n", "lat=45.15483,lon=15.00318"] {
        let answer = town().json(&format!("coverage --costs c.asc --station {spot}"));
        assert_eq!(answer["distances"][0], json!([200, 100, 0]), "{spot}");
    }
    town().run("coverage --costs c.asc --station 45.15483,15.00318").refuses("14.15N,16.07W");
    town()
        .run("coverage --costs c.asc --station 45S,15W")
        .refuses("latitude -45, longitude -15 is off");
    let laid = Folder::new().json("coverage --station 45N,15.001E --cell-size 100 --margin 200");
    assert_eq!(laid["summary"]["cells"]["count"], 25);
}

#[test]
fn bare_x_and_y_are_read_in_the_system_that_puts_them_on_the_map() {
    for (point, flags) in [
        ("500250,5000150", ""),
        ("15.00318,45.15483", ""),
        ("1670146,5645930", ""),
        ("971862,5017709", "--crs EPSG:32632"),
    ] {
        let folder = town().with("s.csv", format!("X,Y\n{point}\n"));
        let answer = folder.json(&format!("coverage --costs c.asc --stations s.csv {flags}"));
        assert_eq!(answer["distances"][0][2], 0, "{point}");
    }
}

#[test]
fn degrees_are_not_taken_for_metres_about_the_origin_of_a_world_map() {
    let world = esri_at([-2e7, -1e7], [1e7; 2], "0 0 0 0\n0 0 0 0");
    let folder =
        Folder::of(&[("w.asc", &world), ("w.prj", "EPSG:3857"), ("s.csv", "x,y\n150,-30\n")]);
    let position = &folder.json("coverage w.asc --stations s.csv")["station_loads"][0]["position"];
    assert_eq!([&position["row"], &position["col"]], [1, 3]);
}

#[test]
fn x_and_y_that_may_not_be_lengths_are_asked_about() {
    for (rows, system, metres) in [
        ("10.75,59.91,2\n10.75,59.92,0", "degrees", 1114.1),
        ("-122.4,37.7,2\n-71.1,42.4,0", "degrees", 4_341_591.0),
        ("15550000,4250000,2\n15551000,4250000,0", "EPSG:3857", 813.7),
        ("-14000,6710000,2\n-13000,6710000,0", "3857", 623.8),
    ] {
        let folder = Folder::new().with("t.csv", format!("x,y,n\n{rows}\n"));
        folder.run("stones t.csv --count n").refuses("--crs");
        let answer = folder.json(&format!("stones t.csv --count n --crs {system}"));
        assert_near(&answer["total_cost"], metres, 0.005 * metres);
        folder.run("stones t.csv --count n --crs metres").succeeds();
    }
}

#[test]
fn small_coordinates_keep_their_distances() {
    for (rows, cost) in
        [("x,y,n\n0,0,2\n0.003,0.004,0", 0.005), ("lat,lon,n\n45,15,2\n45.00002,15,0", 2.2227)]
    {
        let answer = Folder::new().with("t.csv", rows).json("stones t.csv --count n");
        assert_near(&answer["total_cost"], cost, 0.002 * cost);
    }
}

#[test]
fn a_raster_that_could_be_degrees_or_metres_asks_which() {
    let folder = Folder::new().with("c.asc", esri_at([12.0, 30.0], [0.05; 2], "1 0"));
    folder.run("coverage c.asc").refuses("give --crs degrees or --crs metres");
    for (flags, step) in [("--crs metres", 0.05), ("--crs degrees", 4823.1), ("--cell-size 2", 2.0)]
    {
        assert_near(
            &folder.json(&format!("coverage c.asc {flags}"))["distances"][0][1],
            step,
            0.002 * step,
        );
    }
    assert_eq!(folder.json("stones c.asc --at-most 1")["total_moves"], 0);
}

#[test]
fn a_stray_row_is_refused_by_its_line_or_left_out() {
    let command = "coverage --stations s.csv --cell-size 20000";
    let folder = |row: &str| {
        Folder::new().with(
            "s.csv",
            format!("lat,lon\n-13.9,33.7\n-15.8,35.0\n{row}\n-11.4,34.0\n-14.4,35.2\n"),
        )
    };
    for stray in ["14.1,34.2", "-14.1,-34.2", "34.2,-14.1", "0,0", "999,999", "-1,-1"] {
        folder(stray).run(command).refuses("line 4");
        assert_eq!(
            folder(stray).json(&format!("{command} --skip-misplaced"))["summary"]["stations"],
            4
        );
    }
    assert_eq!(folder("-26.2,28.0").json(command)["summary"]["stations"], 5);
    let vouched = folder("14.1,34.2").json(&format!("{command} --crs s.csv=degrees"));
    assert_eq!(vouched["summary"]["stations"], 5);
    // A town a degree south of the equator, one that mirrors it, and one as far off to the east.
    let equator = "lat,lon\n-1.28,36.82\n-1.3,36.8\n-1.26,36.85\n-1.31,36.79\n-1.27,36.81\n1.29,36.8\n-0.45,39.65\n";
    Folder::new().with("s.csv", equator).run(command).succeeds();
    let swapped = "x,y\n501000,5000100\n502000,5000900\n5000500,501500\n503000,5000300\n";
    Folder::new().with("s.csv", swapped).run(command).refuses("line 4");
}

#[test]
fn places_across_a_continent_or_the_date_line_keep_their_distances() {
    for (rows, metres) in
        [("37.7,-122.4\n42.4,-71.1", 4_341_591.0), ("-18,160\n-18,-160", 4_227_600.0)]
    {
        let folder = Folder::new().with("s.csv", format!("lat,lon\n{rows}\n"));
        let answer = folder.json("coverage --stations s.csv --cell-size 20000 --backup");
        let at = &answer["station_loads"][0]["position"];
        let [row, col] = ["row", "col"].map(|axis| at[axis].as_u64().unwrap() as usize);
        assert_near(&answer["backup_distances"][row][col], metres, 0.01 * metres);
    }
}

#[test]
fn a_raster_stored_south_up_lies_as_the_others_do() {
    let folder =
        town().with("p.pgm", "P2 3 2 9 0 0 0 0 0 7").with("p.wld", "100 0 0 100 500050 5000050");
    let answer = folder.json("coverage --costs c.asc --weights p.pgm --station 0,2 --thresholds 0");
    assert_eq!(answer["summary"]["demand"]["within"], json!([7.0]));
    let folder = folder.with("bare.csv", "1,1,1\n1,1,1\n");
    folder.run("coverage --costs bare.csv --weights p.pgm").refuses("does not say which way");
}
