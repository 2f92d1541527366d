//! Who is served, and where new stations go.

use serde_json::{Value, json};

use crate::{Folder, esri};

/// A street with a station at its west end, and a wall at its east end.
fn street() -> Folder {
    Folder::new()
        .with("city.asc", esri(1.0, "1 0 0 0 0 0 3"))
        .with("people.asc", esri(1.0, "10 -9999 20 0 30 39 1"))
        .with("zones.asc", esri(1.0, "7 7 7 -9999 9 9 9"))
}

const STREET: &str = "coverage city.asc --weights people.asc --metric manhattan --omit-distances";

#[test]
fn demand_is_told_in_sentences_and_tables() {
    let run = street().run(&format!("{STREET} --thresholds 2,4 --zones zones.asc"));
    let expected = "
Reached 99 of 100 people (99.0%): mean distance 3.586.
The farthest are 5 away, at row 0, column 5.
On obstacles, where nothing can reach them: 1 (1.0%).

within  people  share
     2      30  30.0%
     4      60  60.0%

The zones, from the worst served:
zone  people  reached   mean  within 2  within 4
   9      70    98.6%  4.565        0%     42.9%
   7      30     100%  1.333      100%      100%
";
    assert!(run.succeeds().stdout.ends_with(expected), "{}", run.stdout);
    let shifted = street().with("people.asc", esri(1.0, "1 0 0 0 0 0 1"));
    assert!(shifted.run(STREET).stdout.contains("1 (50.0%). Check that the files line up."));
}

#[test]
fn demand_has_the_contracts_names_in_json_and_a_column_for_each_number_in_csv() {
    let folder = street();
    let files = "--zones-file z.csv --station-loads-file l.csv --station-loads";
    let answer = folder.json(&format!("{STREET} --thresholds 2,4.5 --zones zones.asc {files}"));
    assert_eq!(
        answer["summary"]["demand"],
        json!({"total": 100.0, "on_obstacles": 1.0, "reached": 99.0, "mean_distance": 355.0 / 99.0, "within": [30.0, 60.0],
            "reached_share": 0.99, "within_shares": [0.3, 0.6], "max_distance": 5.0, "farthest": {"row": 0, "col": 5, "x": 5.5, "y": 0.5}})
    );
    assert_eq!(answer["station_loads"][0]["demand"]["within"], json!([30.0, 60.0]));
    assert_eq!([&answer["zones"][1]["zone"], &answer["zones"][1]["demand"]["total"]], [9.0, 70.0]);
    let zones = folder.read("z.csv");
    assert!(zones.starts_with(
        "zone,total,on_obstacles,reached,mean_distance,within_2,within_4.5,reached_share,\
         within_2_share,within_4.5_share,max_distance\n7,30.0,0.0,30.0,1.33"
    ));
    assert!(folder.read("l.csv").starts_with("number,name,row,col,cells,buildings,x,y,total,"));
    folder
        .run(&format!("{STREET} --thresholds 2,4.5 --zones zones.asc --zones-file z.json"))
        .succeeds();
    assert_eq!(serde_json::from_str::<Value>(&folder.read("z.json")).unwrap(), answer["zones"]);
}

#[test]
fn places_are_summed_into_cells() {
    let folder = street().with("calls.csv", "x,y,hurt\n1.2,0.5,2\n1.7,0.5,3\n5.5,0.5,4\n");
    let within = |flags: &str| {
        let answer =
            folder.json(&format!("coverage city.asc --weights calls.csv --thresholds 1,5 {flags}"));
        answer["summary"]["demand"]["within"].clone()
    };
    assert_eq!(
        [within("--weight-column 1"), within("--weight-column hurt")],
        [json!([2.0, 3.0]), json!([5.0, 9.0])]
    );
    let run =
        folder.run("coverage city.asc --weights calls.csv --weight-column 1 --weight-unit calls");
    assert!(run.stdout.contains("Reached 3 of 3 calls"));
}

#[test]
fn bad_demand_is_refused_with_its_cause() {
    let folder = street()
        .with("bad.asc", esri(1.0, "1 1 -5 1.5 1 1 1"))
        .with("far.csv", "x,y\n1,0.5\n99,0.5\n");
    for (flags, cause) in [
        ("--weights bad.asc", "bad.asc: row 0, column 2 is -5"),
        ("--zones bad.asc", "bad.asc: row 0, column 3 is 1.5"),
        ("--weights far.csv", "far.csv: line 3"),
        ("--weights far.csv --weight-column size", "size"),
        ("--thresholds 60,30", "must rise"),
        ("--new-stations 1", "--radius"),
        ("--weights name:people", "needs --server"),
    ] {
        folder.run(&format!("coverage city.asc {flags}")).refuses(cause);
    }
}

#[test]
fn siting_tells_before_and_after_under_each_goal() {
    let run = street().run(&format!("{STREET} --new-stations 1 --radius 0"));
    let expected = "
With 1 new station, the people within 0 go from 10 (10.0%) to 49 (49.0%).
That is the best possible among 6 candidates (every open cell).
station  row  col    x    y  people added
      0    0    5  5.5  0.5            39
";
    assert!(run.succeeds().stdout.ends_with(expected), "{}", run.stdout);
    let run = street()
        .run(&format!("{STREET} --new-stations 1 --radius 9 --goal least-distance --spacing 2"));
    assert!(
        run.succeeds().stdout.contains("counted up to 9, goes from 3.586 to 0.798."),
        "{}",
        run.stdout
    );
}

#[test]
fn chosen_candidates_keep_their_names_ids_and_lines() {
    let table = "id,name,row,col\np1,Wall,0,6\np2,Green,0,1\np3,Yard,0,4\n";
    let folder = street().with("plots.csv", table);
    let command = format!("{STREET} --new-stations 1 --radius 1 --candidates plots.csv");
    folder.run(&command).refuses("line 2: the candidate falls on an obstacle");
    let answer = folder.json(&format!("{command} --skip-misplaced --sites-file s.csv"));
    let sites = &answer["sites"];
    assert_eq!(
        json!([sites["names"], sites["ids"], sites["lines"]]),
        json!([["Yard"], ["p3"], [4]])
    );
    assert_eq!(
        json!([sites["before"], sites["after"], sites["optimal"]]),
        json!([10.0, 79.0, true])
    );
    assert_eq!(answer["station_loads"][0]["name"], "Yard");
    assert!(
        folder
            .read("s.csv")
            .lines()
            .nth(1)
            .unwrap()
            .starts_with("0,\"Yard\",0,4,4.5,0.5,1,\"p3\",4,")
    );
    let none = folder.with("plots.csv", "row,col\n0,6\n");
    none.run(&format!("{command} --skip-misplaced")).refuses("no candidate is left");
}

#[test]
fn a_new_station_that_serves_nobody_is_pointed_out() {
    let folder = street().with("plots.csv", "row,col,wait\n0,3,50\n");
    let flags = "--new-stations 1 --radius 1 --candidates plots.csv --delay-column wait";
    let run = folder.run(&format!("{STREET} {flags}"));
    assert!(run.succeeds().stdout.contains("stay at 10 (10.0%)."), "{}", run.stdout);
    assert!(run.stdout.ends_with("New station 0 serves nobody.\n"));
}

#[test]
fn a_grid_is_laid_over_weights_alone_and_its_sites_have_degrees() {
    let folder = Folder::new().with("v.csv", "lat,lon,size\n-15.80,35.00,5\n-15.85,35.05,90\n");
    let command =
        "coverage --weights v.csv --weight-column size --cell-size 200 --new-stations 1 --radius 0";
    folder.run(&format!("{command} --sites-file s.geojson")).succeeds();
    let file: Value = serde_json::from_str(&folder.read("s.geojson")).unwrap();
    let site = &file["features"][0];
    crate::assert_near(&site["geometry"]["coordinates"][0], 35.05, 0.001);
    crate::assert_near(&site["properties"]["lat"], -15.85, 0.001);
}

#[test]
fn a_choice_that_is_not_proved_best_says_how_near_it_is() {
    let folder = Folder::new().with_copy("samples/town.asc").with_copy("samples/people.tif");
    let flags = "--weights people.tif --new-stations 8 --radius 400 --spacing 8 --max-gap 50%";
    let run = folder.run(&format!("coverage town.asc {flags} -o a.json"));
    let sites = &serde_json::from_str::<Value>(&folder.read("a.json")).unwrap()["sites"];
    let (_, rest) = run.succeeds().stdout.split_once("That is within ").unwrap();
    let (percent, _) = rest.split_once("% of the best possible among ").unwrap();
    let (told, gap) = (percent.parse::<f64>().unwrap() / 100.0, sites["gap"].as_f64().unwrap());
    assert!(gap <= 0.5 && (gap..1.1 * gap).contains(&told), "{told} for {gap}");
}
