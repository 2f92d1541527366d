//! Text that is read as it goes by must give what the same text gives when it is held.

use serde_json::{Value, json};

use crate::folder::{Folder, assert_holds};

/// Enough cells to be long in any spelling. Only the last needs more than a byte.
fn cells(rows: usize) -> Vec<Vec<usize>> {
    let cols = 72_000 / rows;
    let mut cells: Vec<Vec<_>> = (0..rows)
        .map(|row| (0..cols).map(|col| 100 + (7 * row + 3 * col) % 101).collect())
        .collect();
    cells[rows - 1][cols - 1] = 1200;
    cells
}

/// Each row as `before` it, its values with `between` them, and `after` it.
fn spelt(rows: usize, before: fn(usize) -> String, between: &str, after: &str) -> String {
    let line = |(index, row): (usize, Vec<usize>)| {
        let values: Vec<_> = row.iter().map(usize::to_string).collect();
        format!("{}{}{after}", before(index), values.join(between))
    };
    cells(rows).into_iter().enumerate().map(line).collect()
}

fn nothing(_: usize) -> String {
    String::new()
}

/// Whether the game, which takes two rows, gets as far as to say how many the file has.
fn shape_under_budget(text: impl AsRef<[u8]>) -> String {
    Folder::new().with("g.csv", text).run("game g.csv --memory-budget 1MiB").stderr
}

#[test]
fn every_usual_layout_is_read_in_little_memory() {
    let (rows, expected): (_, Value) = (600, json!(cells(600)));
    let names =
        |between: &str| (0..120).map(|col| format!("{between}\"V{col}\"")).collect::<String>();
    let esri = "ncols 120\r\nnrows 600\r\nxllcorner 0\r\nyllcorner 0\r\ncellsize 1\r\n";
    for text in [
        spelt(rows, nothing, ",", "\n"),
        format!("\u{feff}{}", spelt(rows, nothing, ",0;", ";\r\n")),
        format!("Title\n\n{}", spelt(rows, |_| "  ".into(), ".00 \t", " \n\n")),
        format!("\"\"{}\n{}", names(","), spelt(rows, |row| format!("\"{row}\","), ",", "\r\n")),
        spelt(rows, |_| "\"".into(), "\", \"", "\"\r"),
        format!("{esri}{}", spelt(rows, nothing, " ", "\r\n")),
    ] {
        assert_holds(Folder::new().with("g.csv", &text), "g.csv", &expected);
        assert!(!shape_under_budget(&text).contains("memory"), "{}", &text[..40]);
    }
}

#[test]
fn a_few_very_long_rows_are_read_too() {
    let row = |first: &str| format!("{first}{}\n", ",1.0".repeat(600_000));
    let folder = Folder::new().with("g.csv", row("0") + &row("7"));
    assert_eq!(folder.json("game g.csv --memory-budget 20MiB")["second_robot_points"], 300_003);
}

#[test]
fn a_fault_far_down_is_named_whether_or_not_the_text_can_be_held() {
    let clean = spelt(600, nothing, ",", "\n");
    for (last, cause) in [
        ("1,2\n".to_owned(), "line 601 has 2 values, but line 1 has 120"),
        (format!("1,,3{}", ",4".repeat(117)), "line 601, column 2: the cell is empty"),
        (format!("1,x{}", ",4".repeat(118)), "line 601, column 2: \"x\" is not a number"),
    ] {
        let folder = Folder::new().with("g.csv", format!("{clean}{last}"));
        for budget in ["1MiB", "1GiB"] {
            folder.run(&format!("game g.csv --memory-budget {budget}")).refuses(cause);
        }
    }
}

#[test]
fn a_comment_far_down_is_still_skipped() {
    let text =
        spelt(600, |row| if row == 500 { "# more\n".into() } else { String::new() }, ",", "\n");
    assert_holds(Folder::new().with("g.csv", text), "g.csv", &json!(cells(600)))
        .says("line 501: comment");
}

#[test]
fn cells_that_pass_the_budget_are_refused() {
    let folder = Folder::new().with("g.csv", format!("{}1\n", "0.5,".repeat(499)).repeat(500));
    let run = folder.run("coverage --costs g.csv --station 0,0 --memory-budget 1MiB");
    run.says("g.csv: it takes").fails(4, "--memory-budget");
}
