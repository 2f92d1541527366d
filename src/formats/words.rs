//! Text and numbers as they stand in messages and captions.

/// `text` on one line, with nothing in it that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// `text` as [`printable`], cut to `most` characters.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}

/// A piece of a file, fit to stand in a message.
pub(crate) fn quoted(text: &str) -> String {
    format!("\"{}\"", shortened(text, 40))
}

/// `value` for people: all of its whole part, and at least four significant digits.
pub(crate) fn rounded(value: f64) -> String {
    let size = value.abs();
    if size != 0.0 && !(1e-5..1e15).contains(&size) {
        return format!("{value:.3e}");
    }
    let decimals = (3.0 - size.log10().floor()).clamp(1.0, 8.0) as usize;
    format!("{value:.decimals$}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// A `number`, followed by the symbol of its `unit` if that is known.
pub(crate) fn with_unit(number: String, unit: Option<&str>) -> String {
    match unit {
        Some(unit) => format!("{number} {unit}"),
        None => number,
    }
}

/// "1 cell", "2 cells".
pub(crate) fn counted<T: std::fmt::Display>(count: T, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// `value` to the nearest whole number, with commas between its thousands.
pub(crate) fn grouped(value: f64) -> String {
    if value.abs() >= 1e18 {
        return rounded(value);
    }
    let digits = format!("{:.0}", value.abs().round());
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    format!("{}{}", if value <= -0.5 { "-" } else { "" }, groups.join(","))
}
