//! What the three commands print.

use std::{collections::BTreeSet, fs::File};

use serde_json::json;

use crate::{Folder, Run};

#[test]
fn coverage_prints_a_table_and_a_summary() {
    let folder = Folder::new().with("city.json", "[[1,0,3,2],[0,2,3,0]]");
    let run: Run = folder
        .command("coverage -")
        .stdin(File::open(folder.path("city.json")).unwrap())
        .output()
        .unwrap()
        .into();
    let expected = "\
0 1 # -
1 2 # -

1 station on 2 x 4 cells. Metric: manhattan.
Reached 4 of 6 open cells: mean distance 1, farthest 2 at row 1, column 1.
Reached 1 of 2 buildings: mean distance 2, farthest 2 at row 1, column 1.
";
    assert_eq!((run.succeeds().stdout.as_str(), run.stderr.as_str()), (expected, ""));
}

#[test]
fn each_option_of_coverage_reaches_the_solver() {
    let folder = Folder::new().with("open.csv", "1,0\n0,0").with("corner.csv", "1,3\n0,0");
    for (arguments, distances) in [
        ("open.csv --metric chessboard", json!([[0, 1], [1, 1]])),
        ("open.csv --metric euclidean --cell-size 3x4", json!([[0, 3], [4, 5]])),
        ("open.csv --distance-limit 1 --distance-type uint8", json!([[0, 1], [1, null]])),
        ("open.csv --window 1,0", json!([[1, 2]])),
        ("open.csv --window 0,1,2,1", json!([[1], [2]])),
        (
            "open.csv --metric manhattan --cell-size 0.1 --distance-type float32",
            json!([[0, 0.1], [0.1, 0.2]]),
        ),
        ("open.csv --omit-distances", json!(null)),
        ("corner.csv --metric octile", json!([[0, null], [1, 2]])),
        ("corner.csv --metric chessboard --cut-corners", json!([[0, null], [1, 1]])),
    ] {
        assert_eq!(
            folder.json(&format!("coverage {arguments}"))["distances"],
            distances,
            "{arguments}"
        );
    }
}

#[test]
fn json_has_service_areas_and_loads_on_request() {
    let answer = Folder::new()
        .with("city.csv", "1,2,0,1,3")
        .json("coverage city.csv --nearest --station-loads");
    assert_eq!(answer["nearest"], json!([[0, 0, 1, 1, null]]));
    assert_eq!(
        answer["station_loads"][0],
        json!({
            "number": 0, "name": null, "position": {"row": 0, "col": 0}, "cells": 2, "buildings": 1
        })
    );
    let cells = json!({
        "count": 4,
        "reached": 4,
        "mean_distance": 0.5,
        "max_distance": 1.0,
        "farthest": {"row": 0, "col": 1},
    });
    assert_eq!(answer["summary"]["cells"], cells);
}

#[test]
fn stones_lists_its_plan() {
    let expected = "\
Move 1 stone from row 0, column 0 to row 0, column 1 (1 step).
Move 1 stone from row 0, column 0 to row 0, column 2 (2 steps).
The shortest plan takes 3 moves: 2 stones in 2 transfers. Metric: manhattan.
";
    assert_eq!(
        Folder::new().with("s.csv", "3,0,0").run("stones s.csv").succeeds().stdout,
        expected
    );
}

#[test]
fn each_option_of_stones_reaches_the_solver() {
    let folder = Folder::new()
        .with("s.csv", "5,0,0\n0,0,0")
        .with("wall.csv", "0,7,0\n0,0,0")
        .with("t.csv", "0,0,5\n0,0,0")
        .with("gap.csv", "5,NaN,0\n0,0,0");
    for (arguments, moves) in [
        ("s.csv --target t.csv", 10),
        ("s.csv --target t.csv --obstacles wall.csv", 20),
        ("s.csv --target t.csv --obstacles wall.csv --obstacle-values 8", 10),
        ("s.csv --at-most 2", 3),
        ("s.csv --at-least 1 --obstacles wall.csv --omit-transfers", 10),
        ("gap.csv --target t.csv", 20),
    ] {
        assert_eq!(
            folder.json(&format!("stones {arguments}"))["total_moves"],
            moves,
            "{arguments}"
        );
    }
    let potentials = &folder.json("stones s.csv --target t.csv --potentials")["potentials"][0];
    assert_eq!(potentials[0].as_i64().unwrap() - potentials[2].as_i64().unwrap(), 2);
    folder.run("stones s.csv --target gap.csv").refuses("row 0, column 1 has no data");
}

#[test]
fn the_game_is_drawn_on_its_grid() {
    let folder = Folder::new().with("p.json", "[[2,5,4],[1,5,1]]");
    let expected = "\
The first robot empties the cells in brackets:
[2] [5]  4
 1  [5] [1]

The second robot takes the best path that is left:
[0] [0] [4]
 1   0  [0]

The second robot collects 4 points.
";
    assert_eq!(folder.run("game p.json -o paths.csv").succeeds().stdout, expected);
    assert_eq!(
        folder.read("paths.csv"),
        "robot,row,col\n1,0,0\n1,0,1\n1,1,1\n1,1,2\n2,0,0\n2,0,1\n2,0,2\n2,1,2\n"
    );
    assert_eq!(
        folder.json("game p.json"),
        json!({
            "second_robot_points": 4,
            "first_robot": {"down_at": [1]},
            "second_robot": {"down_at": [2]},
        })
    );
}

#[test]
fn exit_codes_tell_the_kind_of_failure() {
    let folder = Folder::new().with("s.csv", "2,2");
    folder.run("stones missing.csv").fails(2, "cannot read missing.csv");
    folder.run("stones s.csv").fails(2, "stones");
    folder.run("coverage s.csv --window 0,2").fails(2, "--window");
    folder.run("coverage s.csv -o map.xyz").fails(2, "must end in");
    folder.run("coverage s.csv -o nowhere/map.csv").fails(1, "cannot write nowhere/map.csv");
    folder.run("stones s.csv --target 2 --max-stones-cells 1").fails(4, "--max-stones-cells");
}

#[test]
fn the_manual_names_every_flag() {
    let manual = concat!(
        include_str!("../../docs/command-line.md"),
        include_str!("../../docs/formats.md"),
        include_str!("../../docs/ground.md"),
        include_str!("../../docs/operating.md"),
        include_str!("../../docs/outputs.md"),
        include_str!("../../docs/planning.md"),
        include_str!("../../docs/stones-command.md")
    );
    let flags_in = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '-');
        words.filter(|word| word.starts_with("--")).map(str::to_owned).collect()
    };
    for command in ["coverage", "stones", "game", "grids", "health"] {
        let flags = flags_in(&Folder::new().run(&format!("{command} --help")).succeeds().stdout);
        assert!(flags.contains("--server"));
        assert_eq!(&flags - &flags_in(manual), BTreeSet::new(), "{command}");
    }
}
