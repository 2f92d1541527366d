//! Tables of stations.

use serde_json::{Value, json};

use crate::{Folder, assert_near};

/// The name, row and column of each station.
fn placed(answer: &Value) -> Value {
    let loads = answer["station_loads"].as_array().unwrap();
    loads
        .iter()
        .map(|load| json!([load["name"], load["position"]["row"], load["position"]["col"]]))
        .collect()
}

#[test]
fn every_spelling_of_a_table_places_the_same_stations() {
    for table in [
        "name,row,col\nMill Lane,0,2\n#2,3,1\n",
        "Stations\n\nCol;Row ;Notes;Station Name\n2;0;old, small;Mill Lane\n1;3,0;;#2\n",
        "id\tname\trow\tcol\t\n7\tMill Lane\t0\t2\t\n# closed\n8\t#2\t3\t1\t\n",
        ",name,row,col,address\n0,Mill Lane,0,2,\"1 Mill Lane,\nOld Town\"\n1,#2,3,1,\n",
        "# name row col\n\"Mill Lane\" 0 2\n#2 3 1\n",
        "Mill Lane,0,2\n#2,3,1\n",
        "name,x,y\n,cells,cells\nMill Lane,2,0\n#2,1,3\n",
    ] {
        let answer =
            Folder::new().with("s.csv", table).json("coverage --shape 4x4 --stations s.csv");
        assert_eq!(placed(&answer), json!([["Mill Lane", 0, 2], ["#2", 3, 1]]), "{table:?}");
    }
}

#[test]
fn a_bad_row_is_refused_by_line() {
    for (table, cause) in [
        ("row,col\n", "no stations"),
        ("row,col\n1,1\n2,\n", "line 3 has no \"col\""),
        ("row,col\n1,x\n2,2\n", "line 2 has \"x\" for \"col\""),
        ("row,col\n1.5,1\n", "line 2 is at row 1.5"),
        ("row,col\n1,4\n", "line 2: row 1, column 4 is off the grid"),
        ("name,row,col\nA,1,1\nB,3,2,1\n", "line 3 has 4 fields"),
        ("name,row,col,size\nA,1,1,2\nB,3,2\n", "line 3 has 3 fields"),
        ("name,row,col\nA,1,1\nTotal,1,1\n", "line 3 holds totals"),
        ("row,col,name\n1,1,\"A\n2,2,B\n", "line 2: a quote is not closed"),
        ("a,b\n1,1\n", "--station-columns"),
        ("lat,lon\n91,1\n", "not on the globe"),
        ("lat,lon\n50,1\n", "need a raster that has a place on the map"),
    ] {
        Folder::new()
            .with("s.csv", table)
            .run("coverage --shape 4x4 --stations s.csv")
            .refuses(cause);
    }
}

#[test]
fn columns_can_be_named() {
    let folder = Folder::new().with("s.csv", "Spalte,Zeile,Ort,Kreis\n2,0,Au,Nord\n");
    let answer = folder.json(
        "coverage --shape 4x4 --stations s.csv \
         --station-columns col,row,town,district --name-column district",
    );
    assert_eq!(placed(&answer), json!([["Nord", 0, 2]]));
}

#[test]
fn misplaced_stations_are_left_out_only_on_request() {
    let folder = Folder::new().with("city.csv", "0,3,0").with("s.csv", "row,col\n0,0\n0,1\n0,7\n");
    folder
        .run("coverage city.csv --stations s.csv")
        .refuses("line 3: the station falls on an obstacle");
    let run = folder.run("coverage city.csv --stations s.csv --skip-misplaced --json");
    assert_eq!(placed(&run.says("skipped lines 3, 4").json()), json!([[null, 0, 0]]));
}

#[test]
fn ids_and_lines_join_the_answer_back_to_a_table_with_gaps() {
    let table = "stop_id,name,lat,lon\ns1,A,48.85,2.34\ns2,B,,\ns3,C,0,0\ns4,D,48.87,2.36\ns5,E,48.87,2.36\n";
    let folder = Folder::new().with("s.csv", table);
    let command = "coverage --stations s.csv --cell-size 200 --station-loads-file l.csv --json";
    folder.run(command).refuses("line 3");
    let run = folder.run(&format!("{command} --skip-misplaced"));
    run.says("station 1 \"D\" (line 5) and station 2 \"E\" (line 6) are in the same cell");
    let load = &run.json()["station_loads"][1];
    assert_eq!(json!([load["id"], load["line"]]), json!(["s4", 5]));
    let file = folder.read("l.csv");
    assert!(file.contains(",id,line") && file.contains(",\"s5\",6"), "{file}");
}

#[test]
fn coordinates_find_their_cell_in_a_raster() {
    // By PROJ, 36.1430 N, 110.9950 W is at x 500449.8, y 3999809.4 in UTM zone 12.
    for (raster, table, cell) in [
        ("101-strips.tif", "1\t500449\t3999809\n", json!(["1", 6, 14])),
        ("101-point.tif", "x,y\n500629.9,3999430.1\n", json!([null, 18, 20])),
        ("101-strips.tif", "stop_lat;stop_lon\n36,1430;\u{2212}110,9950\n", json!([null, 6, 14])),
        ("degrees.tif", "Longitude (deg);Latitude (deg)\n10.035;45.071\n", json!([null, 2, 3])),
    ] {
        let folder = Folder::new().with_fixture(raster).with("s.txt", table);
        assert_eq!(
            placed(&folder.json(&format!("coverage --costs {raster} --stations s.txt"))),
            json!([cell])
        );
    }
}

#[test]
fn a_grid_in_metres_is_laid_over_latitudes_and_longitudes() {
    // A tenth of a degree along the 45th parallel is 7885 m, on either side of the 180th meridian.
    for table in ["lat,lon\n45,8.95\n45,9.05\n", "lat,lon\n-45,179.95\n-45,-179.95\n"] {
        let answer = Folder::new()
            .with("s.csv", table)
            .json("coverage --stations s.csv --cell-size 10 --omit-distances");
        let gap = |axis: &str| {
            answer["station_loads"][0]["position"][axis].as_f64().unwrap()
                - answer["station_loads"][1]["position"][axis].as_f64().unwrap()
        };
        assert_near(&json!(gap("x").hypot(gap("y"))), 7885.0, 15.0);
        assert_eq!(answer["summary"]["unit"], "m");
    }
}

#[test]
fn a_laid_grid_has_north_up_and_takes_a_margin() {
    let folder = Folder::new().with("s.csv", "x,y\n1005,2005\n1025,2015\n");
    assert_eq!(
        folder.json("coverage --stations s.csv --cell-size 10 --metric manhattan")["distances"],
        json!([[10, 10, 0], [0, 10, 10]])
    );
    let wider = folder.json("coverage --stations s.csv --cell-size 10 --margin 10");
    assert_eq!(wider["summary"]["cells"]["count"], 20);
    folder.run("coverage --stations s.csv").refuses("--cell-size");
}

#[test]
fn stations_on_the_edges_of_a_laid_grids_cells_keep_their_distances() {
    for (size, far) in [(1.0, 1.0), (1.0, 7.0), (0.1, 0.7), (0.1, 0.3), (1000.0, 3000.0)] {
        let folder =
            Folder::new().with("s.csv", "x,y\n0,0\n").with("d.csv", format!("x,y\n{far},{far}\n"));
        let answer = folder
            .json(&format!("coverage --stations s.csv --destinations d.csv --cell-size {size}"));
        assert_near(&answer["trips"][0]["distance"], 2_f64.sqrt() * far, 1e-9);
    }
}

#[test]
fn a_station_on_an_inner_edge_of_a_laid_grid_falls_east_and_south() {
    let folder = Folder::new().with("s.csv", "x,y\n1005,2005\n1020,2020\n");
    let answer = folder.json("coverage --stations s.csv --cell-size 10");
    assert_eq!(placed(&answer), json!([[null, 2, 0], [null, 1, 2]]));
}

#[test]
fn a_grid_laid_over_rows_and_columns_ends_at_the_last_and_takes_no_margin() {
    let folder = Folder::new().with("s.csv", "row,col\n1,2\n");
    let command = "coverage --stations s.csv --cell-size 10 --metric manhattan";
    assert_eq!(folder.json(command)["distances"], json!([[30, 20, 10], [20, 10, 0]]));
    folder.run(&format!("{command} --margin 10")).refuses("--margin needs coordinates");
}
