//! Shapes that close, slow and add to the ground, in both commands.

use serde_json::json;

use super::rectangle;
use crate::{Folder, assert_near};

const TIMED: &str = "--land-cover c.asc --speeds speeds.csv";

/// A cell takes a minute, and the third is a river.
fn river() -> Folder {
    let [second, third] = [110.0, 210.0].map(|west| rectangle([west, 10.0, west + 80.0, 90.0]));
    Folder::new()
        .with_map("c", "1 1 0 1")
        .with("speeds.csv", "class,speed\n0,0\n1,6\n2,12\n")
        .with("marsh.csv", format!("wkt,name\n{second},Marsh\n"))
        .with("bridge.csv", format!("wkt,name\n{third},Bridge\n"))
}

#[test]
fn changes_are_made_in_the_order_of_their_flags() {
    for (flags, last) in [
        ("", json!(null)),
        ("--add bridge.csv=2", json!(2.5)),
        ("--add bridge.csv=2 --slow marsh.csv=3", json!(4.5)),
        ("--add bridge.csv=2 --changes-where name=Bridge --slow marsh.csv=3", json!(4.5)),
        ("--add bridge.csv=2 --close bridge.csv", json!(null)),
        ("--close bridge.csv --add bridge.csv=1 --slow bridge.csv=2", json!(4.0)),
    ] {
        let answer = river().json(&format!("coverage {TIMED} --station 0,0 {flags}"));
        match last.as_f64() {
            Some(minutes) => assert_near(&answer["distances"][0][3], minutes, 1e-9),
            None => assert_eq!(answer["distances"][0][3], last, "{flags}"),
        }
    }
}

#[test]
fn an_added_cost_is_in_the_unit_of_the_costs_and_a_station_may_stand_on_it() {
    let command = "coverage --costs c.asc --cost-unit min/km --nodata 0 --station 0,2";
    river().run(command).refuses("is an obstacle");
    let answer = river().json(&format!("{command} --add bridge.csv=3"));
    assert_near(&answer["distances"][0][3], 0.2, 1e-9);
}

#[test]
fn stones_cross_land_cover_and_its_changes() {
    let folder = river().with("t.csv", "row,col,n\n0,0,2\n0,3,0\n").with("s.csv", "3,0,0,0\n");
    folder.assert_costs(&format!("t.csv --count n {TIMED} --add bridge.csv=2"), 2.5);
    folder.assert_costs(&format!("s.csv --at-most 2 {TIMED} --slow marsh.csv=3"), 2.0);
    assert_eq!(folder.json(&format!("stones s.csv --at-most 2 {TIMED}"))["unit"], "min");
}

#[test]
fn a_change_that_cannot_be_made_is_refused_by_its_file() {
    let folder =
        river().with("far.csv", format!("wkt,name\n{},Far\n", rectangle([5e3, 0.0, 6e3, 1e3])));
    for (flags, cause) in [
        ("--close far.csv", "far.csv: none of its shapes lies on c.asc"),
        ("--add bridge.csv=7", "bridge.csv: --speeds has no class 7"),
        ("--slow marsh.csv", "a factor above 0"),
        ("--close marsh.csv --changes-where name=Bog", "only: Marsh"),
    ] {
        folder.run(&format!("coverage {TIMED} --station 0,0 {flags}")).refuses(cause);
    }
}
