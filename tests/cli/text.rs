//! Grids in text, as people save them.

use serde_json::{Value, json};

use crate::{Folder, assert_holds};

fn file(content: impl AsRef<[u8]>) -> Folder {
    Folder::new().with("GRID.CSV", content)
}

fn clean() -> Value {
    json!([[2, 5, 4], [1, 5, 1200]])
}

#[test]
fn every_spelling_of_a_grid_reads_alike_and_quietly() {
    for text in [
        "2,5,4\n1,5,1200",
        "2;5;4\r\n1;5;1200\r\n",
        "2\t5\t4\r1\t5\t1200\r",
        "2|5|4\r\r\n1|5|1200\r\r\n",
        "  2 5\t4\n  1  5 1200 \n\n\n",
        "\u{feff}2, 5, 4\n1, 5, 1200\n",
        "\"2\",\"5\",\"4\"\n\"1\", \"5\",\"1,200.0\"\n",
        "sep=;\n2,0;5;4\n1;5;1.200\n",
        "2,0 5,0 4,0\n1,0 5,0 1200,0\n",
        "２．０;5;4\n1;5;1\u{a0}200\n",
        "2.000000e+00 5.000000e+00 4.000000e+00\n1.000000e+00 5.000000e+00 1.200000e+03\n",
        "[[2,5,4],[1,5,1200]]",
        "[\n  [\n    2,\n 5, \"4\",\n ],\n  [true, 5, 1.2e3], // last\n]\n",
        "[[   2.    5.    4.]\n [   1.    5.\n 1200.]]",
        "[2, 5, 4]\n[1, 5, 1200]\n",
    ] {
        assert_eq!(assert_holds(file(text), "GRID.CSV", &clean()).stderr, "", "{text:?}");
    }
}

#[test]
fn utf_16_is_read_by_its_mark() {
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> =
            "\u{feff}2\t5\t4\r\n1\t5\t1200\r\n".encode_utf16().flat_map(order).collect();
        assert_holds(file(&bytes), "GRID.CSV", &clean());
        file(&bytes[2..]).run("game GRID.CSV").refuses("UTF-8");
    }
}

#[test]
fn whatever_is_skipped_is_told() {
    for (text, note) in [
        ("2,5,4\n\n1,5,1200\n,,\n", "skipped lines 2, 4: blank"),
        ("2,5,4,\n1,5,1200,\n", "empty fields after column 3"),
        (",,2,5,4\n,,1,5,1200\n", "empty fields before column 3"),
        ("Depot, north\n\n2 5 4\n1 5 1200\n", "line 1: the title"),
        ("Stock in 2024\n2 5 4\n1 5 1200\n", "skipped line 1"),
        ("Exported:;2024;\n2;5;4\n1;5;1200\n", "line 1: the title"),
        ("# by savetxt\n2,5,4\n1,5,1200\n", "line 1: comment"),
        ("a,b,c\n2,5,4\n1,5,1200\n", "line 1: the header"),
        (",0,1,2\n0,2,5,4\n1,1,5,1200\n", "column 1: the index"),
        (",a,b,c\n7,2,5,4\n3,1,5,1200\n", "column 1: the index"),
        ("Unnamed: 0,0,1,2\n0,2,5,4\n1,1,5,1200\n", "column 1: the index"),
        ("   0  1     2\n0  2  5     4\n1  1  5  1200\n", "column 1: the index"),
        ("\"V1\" \"V2\" \"V3\"\n\"1\" 2 5 4\n\"2\" 1 5 1200\n", "column 1: the index"),
        ("#,a,b,c\n1,2,5,4\n2,1,5,1200\n", "column 1: the index"),
        ("north,2,5,4\nsouth,1,5,1200\n", "row labels"),
        ("```csv\n2,5,4\n1,5,1200\n```\n", "code fence"),
        ("array([[2, 5, 4],\n [1, 5, 1200]], dtype=int32)", "dtype=int32"),
        ("{\"grid\": [[2,5,4],[1,5,1200]]}", "before the grid"),
    ] {
        assert_holds(file(text), "GRID.CSV", &clean()).says(note);
    }
    assert_holds(file(b"Caf\xe9\n2,5,4\n1,5,1200"), "GRID.CSV", &clean()).says("Café");
}

#[test]
fn a_ragged_or_doubtful_file_is_refused_by_line_and_cause() {
    for (text, cause) in [
        ("", "it is empty"),
        ("a,b\n", "no numbers"),
        ("1,2,3\n\n4,5\n6,7,8\n", "line 3 has 2 values, but line 1 has 3"),
        ("1,2\n3,4,5\n6,7\n", "line 2 has 3 values, but line 1 has 2"),
        ("3 3\n1 2 3\n4 5 6\n7 8 9\n", "line 1 has 2 values"),
        ("1,2,3\n4,,6\n", "line 2, column 2: the cell is empty"),
        (",2,3\n4,5,6\n", "line 1, column 1: the cell is empty"),
        ("a,b,c\n1,2,\n3,4,\n", "line 2, column 3: the cell is empty"),
        ("about 1,2,3\n4,5,6\n", "line 1, column 1: \"about 1\" is not a number"),
        ("#DIV/0!,2\n4,5\n", "line 1, column 1: \"#DIV/0!\""),
        ("n/a,n/a\n4,5\n", "line 1, column 1"),
        ("1,2\n3,4\nThe end\n", "line 3"),
        ("a,1,2\nb,3,4\nTotal,4,6\n", "line 3 holds totals"),
        ("\"Title\n1,2\n3,4\n", "line 1: a quote is not closed"),
        ("1;2\n3;1,200\n", "line 2: \"1,200\" is ambiguous"),
        ("1;2\n3;1.200\n", "line 2: \"1.200\" is ambiguous"),
        ("1,5;2\n3;4.5\n", "line 2, column 2"),
        ("1,1e999\n", "\"1e999\" is not a number"),
        ("0,1,2,3,4\n5,5,5,5,5\n", "--header yes"),
        ("0,1,2\n5,5,5\n", "--header yes"),
        ("0 1\n5 5\n5 5\n", "--header yes"),
        ("region,2023,2024\nnorth,1,2\n", "--header yes"),
        ("0,5\n1,5\n2,5\n", "--index yes"),
        ("0,5\n1,5\n2,5\n3,5\n4,5\n", "--index yes"),
        ("[[1,2],\n[3]]", "line 2: row 1 has 1 value"),
        ("[[1,2],[3,4]", "before its brackets close"),
        ("[[1,,2]]", "expected a number"),
        ("[[1,5 2,5]]", "commas and others by spaces"),
        ("[[[1]]]", "three deep"),
        ("[[1 2 ... 8 9]]", "NumPy has left cells out"),
        ("[[1]]\n[[2]]", "line 2: a second array"),
        ("[[1,2]]\n3,4", "outside the brackets"),
        ("[[]]", "0 cols"),
        ("PK\x03\x04", "gdal_translate /vsizip/GRID.CSV"),
        ("1,NaN\n", "row 0, column 1 has no data"),
    ] {
        file(text).run("game GRID.CSV").refuses(cause);
    }
}

#[test]
fn flags_settle_what_is_doubtful() {
    assert_holds(file("2;5;4\n1;5;1.200\n"), "GRID.CSV --decimal comma", &clean());
    assert_holds(file("2;5;4\n1;5;1,200\n"), "GRID.CSV --decimal point", &clean());
    assert_holds(file("0,1,2\n2,5,4\n1,5,1200\n"), "GRID.CSV --header yes", &clean());
    assert_holds(file("region,2023,2024\nnorth,1,2\n"), "GRID.CSV --header yes", &json!([[1, 2]]));
    assert_holds(file("0,2,5,4\n1,1,5,1200\n"), "GRID.CSV --index yes", &clean());
    assert_holds(file("2\t\t5\t4\n1\t\t5\t1200\n"), "GRID.CSV --separator space", &clean());
    assert_holds(
        file("0,1,2,3,4\n5,5,5,5,5\n"),
        "GRID.CSV --header no",
        &json!([[0, 1, 2, 3, 4], [5, 5, 5, 5, 5]]),
    );
}

#[test]
fn a_header_that_no_city_could_hold_is_skipped() {
    let run = file("0,1,2,3,4\n1,0,0,0,0\n").run("coverage GRID.CSV --json");
    assert_eq!(run.says("the header").json()["distances"], json!([[0, 1, 2, 3, 4]]));
}

#[test]
fn integers_past_what_a_double_holds_stay_exact() {
    let answer = file("0,9007199254740993.0\n9007199254740995,0\n").json("game GRID.CSV");
    assert_eq!(answer["second_robot_points"], 9_007_199_254_740_993_i64);
}

#[test]
fn decimal_commas_keep_their_fractions() {
    let answer = file("0,5;1,5;2,25\n").json("coverage --costs GRID.CSV --station 0,0");
    assert_eq!(answer["distances"], json!([[0, 1, 2.875]]));
}

#[test]
fn esri_grids_may_wrap_and_shout() {
    let header = "NCOLS 3\r\nNROWS 2\r\nXLLCENTER 500000,5\r\nYLLCENTER 9\r\nCELLSIZE 1\r\n";
    assert_holds(file(format!("{header}2 5\n4 1\n5 1200\n")), "GRID.CSV", &clean());
    for (body, cause) in [
        ("2 5\n4 1 5 1200\n", "line 6 has 2 values, but ncols is 3"),
        ("2 5 4\n", "the file holds 3"),
    ] {
        file(format!("{header}{body}")).run("game GRID.CSV").refuses(cause);
    }
}

#[test]
fn a_moving_ai_map_is_a_city_with_obstacles() {
    let map = "type octile\nheight 2\nwidth 3\nmap\n.@.\n.GT\n";
    let answer = file(map).json("coverage GRID.CSV --station 0,0");
    assert_eq!(answer["distances"], json!([[0, null, null], [1, 2, null]]));
    file(map.replace(".GT", ".G")).run("coverage GRID.CSV").refuses("line 6 has 2 cells");
}
