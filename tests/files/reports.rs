//! Files of the kinds that people have reported to other tools, one folder a case.
//!
//! Each line of `reports/cases.jsonl` gives the arguments, and values from rasterio, pyproj and
//! SciPy. `says` lists words, of which standard error must have one. `or_says` lists those that
//! will do in place of the values.

use std::fs;

use serde_json::{Value, json};

use crate::{HERE, copy_of, folder::Run};

/// Whether `text` matches a `pattern` of alternatives, with `\b` around those that are whole words.
fn says(text: &str, pattern: &Value) -> bool {
    let has = |word: &str| match word.strip_prefix("\\b").and_then(|it| it.strip_suffix("\\b")) {
        Some(word) => text.split(|c: char| !c.is_alphanumeric()).any(|other| other == word),
        None => text.contains(&word.replace('\\', "")),
    };
    pattern.as_str().is_some_and(|pattern| pattern.split('|').any(has))
}

fn has_values(case: &Value, run: &Run) -> bool {
    let Ok(answer) = serde_json::from_str::<Value>(&run.stdout) else { return false };
    let (summary, first) = (&answer["summary"], &answer["station_loads"][0]["position"]);
    let tolerance = case["tolerance"].as_f64().unwrap_or(1e-4);
    let is_near = |(field, wanted): (&String, &Value)| {
        let (wanted, got) = (wanted.as_f64().unwrap(), summary["cells"][field].as_f64());
        got.is_some_and(|got| (got - wanted).abs() <= tolerance * wanted)
    };
    let exact = [
        ("stations", &summary["stations"]),
        ("unit", &summary["unit"]),
        ("total_moves", &answer["total_moves"]),
        ("station", &json!([first["row"], first["col"]])),
    ];
    case["cells"].as_object().into_iter().flatten().all(is_near)
        && exact.iter().all(|(key, got)| case.get(key).is_none_or(|wanted| wanted == *got))
}

#[test]
fn each_report_gets_the_right_answer_or_the_reason_why_not() {
    let cases = fs::read_to_string(format!("{HERE}/reports/cases.jsonl")).unwrap();
    assert_eq!(cases.lines().count(), 38);
    let failure = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let name = case["name"].as_str().unwrap();
        let arguments: Vec<String> = serde_json::from_value(case["args"].clone()).unwrap();
        let run =
            copy_of(&format!("reports/{name}")).run(&format!("{} --json", arguments.join(" ")));
        let passes = match case.get("says") {
            Some(pattern) => matches!(run.code, Some(0 | 2)) && says(&run.stderr, pattern),
            None => has_values(&case, &run) || says(&run.stderr, &case["or_says"]),
        };
        (!passes).then(|| format!("{name}: {}", run.stderr))
    };
    let failures: Vec<_> = cases.lines().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
