//! Capacities, access scores, and the goals that have a wanted share.

use serde_json::json;

use crate::{Folder, assert_near};

/// Two clinics on a street, of which the first is too small.
fn street() -> Folder {
    Folder::of(&[
        ("people.csv", "3000.25,1000,0,0,1000,500"),
        ("zones.csv", "1,1,1,2,2,2"),
        ("s.csv", "name,row,col,beds\nSmall,0,0,2000\nLarge,0,4,6000\n"),
    ])
}

const CLINICS: &str = "coverage --weights people.csv --stations s.csv --capacity-column beds \
    --zones zones.csv --omit-distances --station-noun clinic";

#[test]
fn served_weight_is_told_written_and_in_the_tables() {
    let (folder, command) = (street(), format!("{CLINICS} --assign-within 1"));
    let run = folder
        .run(&format!("{command} --served-file v.csv --zones-file z.json --served-picture v.png"));
    run.prints(
        "Clinic 0 \"Small\", at row 0, column 0, is the nearest for the most people: 4,000.",
    )
    .prints("served 3,500 of 5,500 people (63.6%)")
    .prints("At capacity: 1 of 2 clinics.");
    for (cell, expected) in
        folder.read("v.csv").trim().split(',').zip([2000.0, 0.0, 0.0, 0.0, 1000.0, 500.0])
    {
        assert_near(&json!(cell.parse::<f64>().unwrap()), expected, 1e-3);
    }
    let answer = folder.json(&command);
    assert_near(&answer["summary"]["served"]["weight"], 3500.0, 1e-3);
    assert_near(&answer["station_loads"][1]["capacity_used"], 0.25, 1e-6);
    assert_near(&answer["zones"][0]["served_share"], 0.5, 1e-3);
    folder
        .run("coverage --weights people.csv --served-file v.csv")
        .refuses("needs --assign-within");
}

#[test]
fn access_scores_are_written_and_in_the_tables() {
    let folder = street();
    let answer = folder
        .json(&format!("{CLINICS} --access-within 1 --access-file a.csv --access-picture a.png"));
    assert!(folder.read("a.csv").ends_with(",0,4,4,4\n"));
    assert_eq!(
        [&answer["station_loads"][1]["ratio"], &answer["zones"][1]["mean_access"]],
        [4.0; 2]
    );
    assert_near(&answer["summary"]["mean_access"], 8000.0 / 5500.25, 1e-9);
}

#[test]
fn the_goals_with_a_share_say_what_they_found() {
    let (folder, command) = (street(), "coverage --weights people.csv --omit-distances");
    folder
        .run(&format!("{command} --goal fewest-sites --radius 0 --share 90%"))
        .prints("It takes 3 new stations to bring 90% of the people within 0.")
        .prints("best possible among 6 candidates (every open cell).");
    folder
        .run(&format!("{command} --goal least-radius --radius 9 --new-stations 2"))
        .prints("counted up to 9, goes from 9 to 1.");
}

#[test]
fn a_search_that_stops_at_its_limit_names_the_flag() {
    let folder = Folder::new().with_copy("samples/people.tif");
    let command = "coverage --weights people.tif --new-stations 8 --radius 400 --spacing 8";
    let stopped = "The search stopped at its limit, which --max-siting-steps raises.";
    folder
        .run(&format!("{command} --max-siting-steps 1"))
        .prints("among 216 candidates")
        .prints(stopped);
    assert!(!folder.run(&format!("{command} --max-gap 50%")).succeeds().stdout.contains(stopped));
}
