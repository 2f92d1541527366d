//! People from other grids and from tables, zones as polygons, and the study area.

use serde_json::{Value, json};

use super::rectangle;
use crate::{Folder, assert_near, esri_at};

const COMMAND: &str = "coverage --costs c.asc --station 0,0";

fn strip() -> Folder {
    Folder::new().with_map("c", "1 1 1 1")
}

/// The weight in each cell of the strip and those before it.
fn sums(folder: &Folder, weights: &str) -> Value {
    let answer = folder.json(&format!("{COMMAND} --thresholds 0,100,200,300 --weights {weights}"));
    answer["summary"]["demand"]["within"].clone()
}

#[test]
fn people_on_another_grid_are_shared_out_by_area() {
    for (west, size, cells, expected) in [
        (500_000.0, [50.0, 50.0], "1 2 0 0 0 0 0 4\n1 2 0 0 0 0 0 4", [6.0, 6.0, 6.0, 14.0]),
        (500_000.0, [200.0, 100.0], "10 30", [5.0, 10.0, 25.0, 40.0]),
        // A quarter of the first cell is off the grid.
        (499_975.0, [100.0, 100.0], "8 16", [10.0, 22.0, 22.0, 22.0]),
    ] {
        let folder = strip().with("p.asc", esri_at([west, 5e6], size, cells));
        let sums = sums(&folder, "p.asc");
        (0..4).for_each(|index| assert_near(&sums[index], expected[index], 1e-6));
    }
}

#[test]
fn people_in_another_system_keep_their_total() {
    // Two cells of about 16 m by 22 m, in the middle of the first cell and of the last.
    let row = format!("5 {}7", "0 ".repeat(18));
    let folder = strip().with("p.asc", esri_at([15.000_536, 45.153_827], [0.0002; 2], &row));
    let folder = folder.with("p.prj", "EPSG:4326");
    let sums = sums(&folder, "p.asc");
    (0..4).for_each(|index| assert_near(&sums[index], [5.0, 5.0, 5.0, 12.0][index], 1e-9));
    let elsewhere = folder.with("p.asc", esri_at([25.0, 45.0], [0.01; 2], "5"));
    elsewhere
        .run(&format!("{COMMAND} --weights p.asc"))
        .refuses("none of its weight lies on c.asc");
}

#[test]
fn other_rasters_on_another_grid_are_refused_with_the_command_that_resamples() {
    let folder = strip().with("h.asc", esri_at([5e5, 5e6], [200.0, 100.0], "1 2"));
    folder.run(&format!("{COMMAND} --elevations h.asc")).refuses(
        "gdalwarp -t_srs EPSG:32633 -te 500000 5000000 500400 5000100 -ts 4 1 h.asc lined-up.tif",
    );
}

#[test]
fn a_table_with_a_column_of_people_never_counts_one_a_row() {
    let table = |headings: &str| strip().with("v.csv", format!("row,col,{headings}\n0,1,30,40\n"));
    assert_eq!(sums(&table("height,Pop_2020"), "v.csv")[3], 40.0);
    for headings in ["height,pop_density", "height,people/km²", "height,Pop (per sq km)"] {
        table(headings).run(&format!("{COMMAND} --weights v.csv")).refuses("is a density");
        assert_eq!(sums(&table(headings), "v.csv --weights-per cell")[3], 40.0);
    }
    for headings in ["pop2010,pop2020", "hh,u5"] {
        table(headings).run(&format!("{COMMAND} --weights v.csv")).refuses("--weight-column");
        assert_eq!(sums(&table(headings), "v.csv --weight-column 1")[3], 1.0);
    }
    assert_eq!(sums(&strip().with("v.csv", "id,row,col\n7,0,1\n"), "v.csv")[3], 1.0);
}

#[test]
fn a_polygons_people_are_spread_over_it() {
    let tracts = format!("wkt,population\n{},30\n", rectangle([0.0, 0.0, 300.0, 100.0]));
    assert_eq!(sums(&strip().with("t.csv", tracts), "t.csv"), json!([10.0, 20.0, 30.0, 30.0]));
}

fn districts() -> Folder {
    let [west, middle, east] = [[0.0, 100.0], [100.0, 300.0], [300.0, 400.0]]
        .map(|[west, east]| rectangle([west, 0.0, east, 100.0]));
    let rows = format!("{west},Quay,Coast\n{middle},Mill,Inland\n{east},Point,Coast\n");
    strip().with("z.csv", format!("wkt,name,region\n{rows}"))
}

#[test]
fn polygons_are_zones_with_their_names_and_merge_by_a_column() {
    let zones = |flags: &str| -> Value {
        let answer = districts().json(&format!("{COMMAND} --zones z.csv {flags}"));
        let zones = answer["zones"].as_array().unwrap().iter();
        zones.map(|zone| json!([zone["zone"], zone["name"], zone["demand"]["total"]])).collect()
    };
    assert_eq!(zones(""), json!([[1, "Quay", 1.0], [2, "Mill", 2.0], [3, "Point", 1.0]]));
    assert_eq!(zones("--zone-column region"), json!([[1, "Coast", 2.0], [2, "Inland", 2.0]]));
    assert_eq!(zones("--zones-where name!=quay"), json!([[1, "Mill", 2.0], [2, "Point", 1.0]]));
}

#[test]
fn zones_that_overlap_or_are_no_polygons_are_refused() {
    let [whole, part] = [400.0, 100.0].map(|east| rectangle([0.0, 0.0, east, 100.0]));
    let command = format!("{COMMAND} --zones z.csv");
    strip()
        .with("z.csv", format!("wkt,name\n{whole},All\n{part},Quay\n"))
        .run(&command)
        .refuses("overlap");
    strip()
        .with("z.csv", "x,y,name\n500050,5000050,A\n")
        .run(&command)
        .refuses("line 2 is not a polygon");
}

#[test]
fn cells_outside_the_study_area_are_crossed_but_not_counted_or_chosen() {
    let folder = districts().with_map("p", "1 50 50 2");
    let command = format!("{COMMAND} --study-area z.csv --study-area-where region=Coast");
    let demand = &folder.json(&command)["summary"]["demand"];
    assert_eq!([&demand["total"], &demand["mean_distance"]], [2.0, 150.0]);
    let answer = folder.json(&format!("{command} --weights p.asc --new-stations 1 --radius 100"));
    assert_eq!(answer["sites"]["positions"][0]["col"], 3);
    assert_eq!(answer["summary"]["demand"]["total"], 3.0);
}
