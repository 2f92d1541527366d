//! Files of the kinds that people have reported to other tools, one folder a case.
//!
//! Each line of `reports/cases.jsonl` gives the arguments, and values from rasterio, pyproj and
//! SciPy. With `refused`, the command must fail with a last message that matches it. `or_refused`
//! allows that in place of the values. A warning passes nothing.

use std::fs;

use regex::bytes::RegexBuilder;
use serde_json::Value;

use crate::{
    HERE,
    folder::{Folder, Run},
};

/// Each value that a `case` expects, by its JSON pointer into the answer.
fn expected(case: &Value) -> Vec<(String, &Value)> {
    let members = |key: &str, within: &'static str| {
        let members = case[key].as_object().into_iter().flatten();
        members.map(move |(path, value)| (format!("{within}/{}", path.replace('.', "/")), value))
    };
    let single = [
        ("/summary/stations", &case["stations"]),
        ("/summary/unit", &case["unit"]),
        ("/total_moves", &case["total_moves"]),
        ("/station_loads/0/position/row", &case["station"][0]),
        ("/station_loads/0/position/col", &case["station"][1]),
    ];
    let single = single.into_iter().filter(|(_, value)| !value.is_null());
    let single = single.map(|(pointer, value)| (pointer.to_owned(), value));
    members("cells", "/summary/cells").chain(members("expect", "")).chain(single).collect()
}

fn matches(pattern: &str, text: &str) -> bool {
    RegexBuilder::new(pattern).unicode(false).build().unwrap().is_match(text.as_bytes())
}

fn fault(case: &Value, run: &Run) -> Option<String> {
    if run.code != Some(0) {
        let pattern = case.get("refused").or(case.get("or_refused")).and_then(Value::as_str);
        let last = run.stderr.lines().last().unwrap_or_default();
        let is_named = pattern.is_some_and(|it| matches(it, last));
        return (run.code != Some(2) || !is_named).then(|| run.stderr.clone());
    }
    let (answer, expected) = (run.json(), expected(case));
    if expected.is_empty() {
        return Some("it was not refused".into());
    }
    let tolerance = case["tolerance"].as_f64().unwrap_or(1e-4);
    expected.into_iter().find_map(|(pointer, wanted)| {
        let got = answer.pointer(&pointer).unwrap_or(&Value::Null);
        let is_right = match (got.as_f64(), wanted.as_f64().filter(|_| wanted.is_f64())) {
            (Some(got), Some(wanted)) => (got - wanted).abs() <= tolerance * wanted.abs(),
            _ => got == wanted,
        };
        (!is_right).then(|| format!("{pointer} is {got}, not {wanted}"))
    })
}

#[test]
fn each_report_gets_the_right_answer_or_the_reason_why_not() {
    let cases = fs::read_to_string(format!("{HERE}/reports/cases.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 82);
    let failure = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let name = case["name"].as_str().unwrap();
        let arguments: Vec<String> = serde_json::from_value(case["args"].clone()).unwrap();
        let more = if arguments[0] == "coverage" { "--omit-distances --station-loads" } else { "" };
        let mut command = Folder::new().command(&format!("{} --json {more}", arguments.join(" ")));
        let run: Run =
            command.current_dir(format!("{HERE}/reports/{name}")).output().unwrap().into();
        Some(format!("{name}: {}", fault(&case, &run)?))
    };
    let failures: Vec<_> = cases.lines().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
