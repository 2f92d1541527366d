//! Default metrics, filters, capacities and goals reach the service.

use serde_json::{Value, json};

use crate::{Folder, assert_near, esri};

#[test]
fn ground_is_crossed_in_any_direction_and_a_bare_grid_by_steps() {
    let folder = Folder::of(&[
        ("bare.csv", "1,0\n0,0\n"),
        ("ones.csv", "1,1\n1,1\n"),
        ("map.asc", &esri(1.0, "1 0\n0 0")),
        ("cells.csv", "row,col,n\n0,0,2\n1,1,0\n"),
        ("points.csv", "x,y,n\n0,0,2\n1,1,0\n"),
    ]);
    let diagonal = 2_f64.sqrt();
    for (arguments, distance) in [
        ("bare.csv", 2.0),
        ("map.asc", diagonal),
        ("bare.csv --cell-size 1", diagonal),
        ("bare.csv --costs ones.csv", diagonal),
        ("bare.csv --elevations ones.csv", diagonal),
    ] {
        assert_near(
            &folder.json(&format!("coverage {arguments}"))["distances"][1][1],
            distance,
            1e-9,
        );
    }
    folder.assert_costs("points.csv --count n", diagonal);
    assert_eq!(folder.json("stones cells.csv --count n")["total_moves"], 2);
    assert_eq!(folder.json("stones map.asc --at-most 1")["total_moves"], 0);
}

fn clinics() -> Folder {
    let table =
        "name,row,col,type,beds\nA,0,0,Hospital,5\nB,0,2,\"Post, rural\",1\nC,0,5,Clinic,\n";
    Folder::of(&[("s.csv", table), ("p.csv", "4,4,4,4,4,4\n")])
}

const CLINICS: &str = "coverage --weights p.csv --stations s.csv";

fn each(list: &Value, pointer: &str) -> Value {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned()).collect()
}

#[test]
fn a_filter_picks_rows_by_a_columns_value() {
    for (test, names) in [
        ("type=hospital,Clinic", json!(["A", "C"])),
        ("type!=Hospital", json!(["B", "C"])),
        ("beds>=1 --stations-where beds<5", json!(["B"])),
        ("beds=5.0", json!(["A"])),
    ] {
        let answer = clinics().json(&format!("{CLINICS} --stations-where {test}"));
        assert_eq!(each(&answer["station_loads"], "/name"), names, "{test}");
    }
    clinics()
        .run(&format!("{CLINICS} --stations-where type=Hospitl"))
        .refuses("only: Clinic, Hospital");
    clinics().run(&format!("{CLINICS} --stations-where beds>9")).refuses("leaves no row");
}

#[test]
fn one_table_gives_both_sides_of_a_question() {
    let both =
        "--stations-where type=Hospital --destinations s.csv --destinations-where type!=Hospital";
    assert_eq!(
        each(&clinics().json(&format!("{CLINICS} {both}"))["trips"], "/distance"),
        json!([2.0, 5.0])
    );
    let folder = clinics();
    folder.run(&format!("{CLINICS} --matrix-file m.csv")).succeeds();
    assert_eq!(folder.read("m.csv").lines().count(), 1 + 3 * 3);
}

#[test]
fn capacities_bound_what_is_served_and_a_blank_is_no_limit() {
    let command = format!("{CLINICS} --capacity-column beds --assign-within 1");
    assert_eq!(
        each(&clinics().json(&command)["station_loads"], "/served/weight"),
        json!([5.0, 1.0, 8.0])
    );
    assert_eq!(
        clinics().json(&format!("{command} --capacity 2"))["summary"]["served"]["weight"],
        8.0
    );
    clinics().run(&format!("{CLINICS} --capacity-column beds")).refuses("--assign-within");
}

#[test]
fn access_is_scored_in_bands() {
    let command =
        format!("{CLINICS} --stations-where name=A --capacity-column beds --access-within");
    let ratio = |bands: &str| {
        clinics().json(&format!("{command} {bands}"))["station_loads"][0]["ratio"].clone()
    };
    assert_near(&ratio("1"), 5.0 / 8.0, 1e-12);
    assert_near(&ratio("1,2 --access-factors 1,0.5"), 5.0 / 10.0, 1e-12);
    clinics().run(&format!("{command} 1,2")).refuses("one factor for each band");
    let blank = format!("{CLINICS} --capacity-column beds --access-within 1");
    clinics().run(&blank).refuses("line 4 has no \"beds\"");
}

#[test]
fn the_fewest_sites_and_the_least_radius_are_goals() {
    let run = |flags: &str| Folder::new().run(&format!("coverage --shape 1x9 --json {flags}"));
    let after = |flags| run(flags).json()["sites"]["after"].clone();
    assert_eq!(after("--goal fewest-sites --radius 1"), 3.0);
    assert_eq!(after("--goal fewest-sites --radius 1 --share 60%"), 2.0);
    assert_eq!(after("--goal least-radius --radius 9 --new-stations 1"), 4.0);
    run("--goal fewest-sites --radius 1 --new-stations 2").refuses("leave out --new-stations");
    run("--goal least-radius --radius 1").refuses("needs --new-stations");
    run("--goal fewest-sites --radius 1 --share 90").refuses("such as 0.9 or 90%");
}

#[test]
fn a_small_dock_is_filled_and_one_with_no_capacity_takes_the_rest() {
    let folder = Folder::new().with("d.csv", "x,y,bikes,room\n0,0,9,3\n10,0,0,2\n30,0,0,\n");
    folder.assert_costs("d.csv --count bikes --at-least 3 --at-most room", 2.0 * 10.0 + 4.0 * 30.0);
    folder.assert_costs("d.csv --count bikes --at-most room --where x!=10", 6.0 * 30.0);
}
