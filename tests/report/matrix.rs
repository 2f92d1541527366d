//! `--matrix-file`.

use std::fs::File;

use serde_json::{Value, json};

use crate::Folder;

/// A street with a wall before its last cell.
fn street() -> Folder {
    Folder::of(&[
        ("city.csv", "0,0,0,0,3,0"),
        ("s.csv", "id,name,row,col\na,West,0,0\nb,East,0,3\n"),
        ("d.csv", "name,row,col\nMill,0,1\nIsland,0,5\nInn,0,2\n"),
    ])
}

const COMMAND: &str = "coverage city.csv --stations s.csv --destinations d.csv --matrix-file";

#[test]
fn a_table_lists_each_pair_that_is_joined_in_the_direction_of_travel() {
    let folder = street();
    folder.run(&format!("{COMMAND} m.csv")).succeeds();
    let expected = r#"from,to,distance,from_name,to_name,from_id
0,0,1.0,"West","Mill","a"
1,0,2.0,"East","Mill","b"
1,2,1.0,"East","Inn","b"
0,2,2.0,"West","Inn","a"
"#;
    assert_eq!(folder.read("m.csv"), expected);
    folder.run(&format!("{COMMAND} m.json --matrix-nearest 1 --toward-stations")).succeeds();
    assert_eq!(
        serde_json::from_str::<Value>(&folder.read("m.json")).unwrap(),
        json!([
            {"from": 0, "to": 0, "distance": 1.0, "from_name": "Mill", "to_name": "West", "to_id": "a"},
            {"from": 2, "to": 1, "distance": 1.0, "from_name": "Inn", "to_name": "East", "to_id": "b"},
        ])
    );
}

#[test]
fn an_array_has_a_row_for_each_destination_and_a_column_for_each_station() {
    const NONE: f64 = f64::INFINITY;
    let folder = street().with("city.csv", "0,0,0,0,3,1");
    folder.run(&format!("{COMMAND} m.npy")).succeeds();
    let array = npyz::NpyFile::new(File::open(folder.path("m.npy")).unwrap()).unwrap();
    assert_eq!(array.shape(), [3, 3]);
    assert_eq!(array.into_vec::<f64>().unwrap(), [1.0, 2.0, NONE, NONE, NONE, 0.0, 2.0, 1.0, NONE]);
}

#[test]
fn destinations_only_reports_nothing_else() {
    let (folder, command) = (street(), format!("{COMMAND} m.csv --destinations-only"));
    let answer = folder.json(&command);
    assert_eq!([&answer["distances"], &answer["summary"]["cells"]], [&Value::Null; 2]);
    assert_eq!(answer["trips"][2]["station_name"], "East");
    folder.run(&format!("{command} --picture p.png")).refuses("leaves nothing for p.png");
    let refusal = folder.run(&format!("{command} --backup"));
    refusal.refuses("--destinations-only");
    assert!(!refusal.stderr.contains('_'), "{refusal:?}");
}
