//! Answers on a map: shapes, coordinates, names and the study area.

use std::{fs::File, io::BufReader};

use serde_json::{Value, json};

use crate::{Folder, assert_near};

fn town() -> Folder {
    let files = [
        "cover.tif",
        "speeds.csv",
        "firehouses.csv",
        "people.tif",
        "districts.geojson",
        "calls.csv",
    ];
    files.iter().fold(Folder::new(), |folder, name| folder.with_copy(&format!("samples/{name}")))
}

const TOWN: &str = "coverage --land-cover cover.tif --speeds speeds.csv --stations firehouses.csv --omit-distances";

fn features(folder: &Folder, name: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(&folder.read(name)).unwrap()["features"]
        .as_array()
        .unwrap()
        .clone()
}

#[test]
fn each_kind_of_shape_has_its_own_file_and_its_names() {
    let folder = town();
    let files = "--isochrones-file i.geojson --service-areas-file a.geojson --trips-file t.geojson";
    let answer = folder.json(&format!("{TOWN} --thresholds 1,3 --destinations calls.csv {files}"));
    assert_eq!(answer["summary"]["metric"], "euclidean");
    let [isochrones, areas, trips] =
        ["i", "a", "t"].map(|name| features(&folder, &format!("{name}.geojson")));
    assert_eq!([isochrones.len(), areas.len(), trips.len()], [2, 4, 4]);
    let widest = &isochrones[1]["properties"];
    assert_eq!(
        json!([widest["threshold"], widest["within"]]),
        json!([3.0, answer["summary"]["demand"]["within"][1]])
    );
    assert_eq!(areas[1]["properties"]["name"], "Mill Lane");
    assert!(
        [&isochrones[0], &areas[0]]
            .iter()
            .all(|it| it["geometry"]["type"].as_str().unwrap().ends_with("Polygon"))
    );

    let (trip, line) =
        (&answer["trips"][0], trips[0]["geometry"]["coordinates"].as_array().unwrap());
    assert_eq!(
        json!([trips[0]["properties"]["name"], trips[3]["geometry"]]),
        json!(["Hill Farm", null])
    );
    assert_near(&line[line.len() - 1][1], trip["position"]["lat"].as_f64().unwrap(), 1e-6);
    assert_eq!(
        trip["leg_rows"].as_array().unwrap().last().unwrap().as_f64(),
        trip["position"]["row"].as_f64()
    );
}

#[test]
fn shapes_need_a_map() {
    let run =
        Folder::new().run("coverage --shape 3x3 --station 0,0 --service-areas-file a.geojson");
    run.refuses("a.geojson: GeoJSON is in longitude and latitude");
}

#[test]
fn with_weights_the_farthest_is_a_person() {
    let folder = town().with("homes.csv", "lat,lon,people\n45.17382,15.00395,1234.4\n");
    let command = format!("{TOWN} --weights homes.csv");
    assert_near(&folder.json(&command)["summary"]["demand"]["farthest"]["lat"], 45.17382, 2e-4);
    let run = folder.run(&command);
    run.prints("Reached 1,234 of 1,234 people").prints("(lat 45.173");
    assert_eq!(run.stdout.matches("farthest").count(), 1);
}

#[test]
fn zones_have_their_names_and_shares() {
    let folder = town();
    let run = folder.run(&format!(
        "{TOWN} --weights people.tif --zones districts.geojson --thresholds 2 --zones-file z.csv"
    ));
    let mut table = csv::Reader::from_path(folder.path("z.csv")).unwrap();
    let zones: Vec<std::collections::HashMap<String, String>> =
        table.deserialize().map(Result::unwrap).collect();
    let names: Vec<_> = features(&folder, "districts.geojson")
        .iter()
        .map(|it| it["properties"]["name"].clone())
        .collect();
    for zone in &zones {
        let [total, within, share] =
            ["total", "within_2", "within_2_share"].map(|key| zone[key].parse::<f64>().unwrap());
        assert!(names.contains(&json!(zone["name"])) && (share - within / total).abs() < 1e-12);
    }
    assert_eq!(
        zones.iter().filter(|zone| run.stdout.contains(&format!("  {}\n", zone["name"]))).count(),
        5
    );
}

#[test]
fn what_is_outside_the_study_area_is_neither_counted_nor_drawn() {
    let west = json!({"type": "Polygon", "coordinates": [[[14.9, 45.1], [15.01, 45.1], [15.01, 45.2], [14.9, 45.2], [14.9, 45.1]]]});
    let folder = town().with("west.geojson", west.to_string());
    let summary =
        &folder.json(&format!("{TOWN} --study-area west.geojson --picture p.png"))["summary"];
    assert!(
        summary["cells"].is_null() && summary["demand"]["farthest"]["lon"].as_f64() < Some(15.01)
    );

    let mut png = png::Decoder::new(BufReader::new(File::open(folder.path("p.png")).unwrap()))
        .read_info()
        .unwrap();
    let mut bytes = vec![0; png.output_buffer_size().unwrap()];
    let width = png.next_frame(&mut bytes).unwrap().width as usize;
    let is_blank = |x: usize| bytes.as_chunks().0[100 * width + x] == [255; 3];
    assert!(!(30..200).any(is_blank) && (240..880).all(is_blank));
}

#[test]
fn a_refusal_names_flags_and_lines() {
    let folder = Folder::of(&[("s.csv", "name,row,col,beds\nA,0,0,\n")]);
    let oblong =
        folder.run("coverage --shape 2x2 --station 0,0 --cell-size 2x3 --metric chessboard");
    oblong.refuses("--metric octile");
    assert!(!oblong.stderr.contains('_'), "{oblong:?}");
    folder
        .run("coverage --shape 2x2 --stations s.csv --capacity-column beds --access-within 1")
        .refuses("line 2");
}
