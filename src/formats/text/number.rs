//! Numbers as people spell them. A file has one decimal mark, and the other may group thousands.

use std::borrow::Cow;

use anyhow::{Result, bail};

use crate::formats::{
    options::{Decimal, Setting},
    quoted,
};

/// One cell. `Real` is NaN where the cell says that it has no data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Whole(i64),
    Real(f64),
}

impl Number {
    pub(crate) fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

/// Whether `field` is a number under either decimal mark.
pub(crate) fn is_number(field: &str) -> bool {
    Decimal::Point.parse(field).is_some() || Decimal::Comma.parse(field).is_some()
}

/// Whether `field` is one of the ways in which people and spreadsheets leave a value out.
pub(crate) fn is_blank(field: &str) -> bool {
    ["", "-", "?", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"]
        .iter()
        .any(|blank| field.eq_ignore_ascii_case(blank))
}

impl Decimal {
    /// Finds the mark from the first of the `fields`, each with its line, that allows only one.
    /// If all are like 1,234, which is either about one or over a thousand, that is an error; for
    /// 1.234 it is one only if `points_may_group`.
    pub(crate) fn detect<'a>(
        fields: impl Iterator<Item = (usize, &'a str)>,
        points_may_group: bool,
    ) -> Result<Self> {
        let mut doubtful = None;
        for (line, field) in fields.filter(|(_, field)| field.contains(['.', ','])) {
            match (Self::Point.parse(field), Self::Comma.parse(field)) {
                (Some(_), None) => return Ok(Self::Point),
                (None, Some(_)) => return Ok(Self::Comma),
                (Some(point), Some(comma)) if points_may_group || field.contains(',') => {
                    doubtful.get_or_insert((line, field, point.real(), comma.real()));
                }
                _ => {}
            }
        }
        let Some((line, field, point, comma)) = doubtful else { return Ok(Self::Point) };
        let setting = Setting::Decimal;
        bail!(
            "line {line}: {} is ambiguous; give {setting} point if it is {point}, \
             or {setting} comma if it is {comma}",
            quoted(field)
        )
    }

    /// Reads the `field` in a `line` and a `column`, both counted from 1.
    pub(crate) fn read(self, field: &str, line: usize, column: usize) -> Result<Number> {
        if let Some(number) = self.parse(field) {
            return Ok(number);
        }
        let cause = if field.is_empty() {
            "the cell is empty; write a number, or NaN for no data".into()
        } else if is_number(field) {
            let mark = if self == Self::Point { "point" } else { "comma" };
            format!("{} is not a number with a decimal {mark}, as this file's are", quoted(field))
        } else {
            format!("{} is not a number", quoted(field))
        };
        bail!("line {line}, column {column}: {cause}")
    }

    pub(crate) fn parse(self, field: &str) -> Option<Number> {
        if let Ok(whole) = field.parse() {
            return Some(Number::Whole(whole));
        }
        let is = |words: &[&str]| words.iter().any(|word| field.eq_ignore_ascii_case(word));
        if is(&["true", "false"]) {
            return Some(Number::Whole(is(&["true"]).into()));
        }
        if is(&["na", "null", "none"]) {
            return Some(Number::Real(f64::NAN));
        }
        let plain = self.plain(field)?;
        // Digits go straight to an integer, since a double would round those past 2^53.
        let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
        if fraction.bytes().all(|digit| digit == b'0')
            && let Ok(whole) = whole.parse()
        {
            return Some(Number::Whole(whole));
        }
        let real: f64 = plain.parse().ok()?;
        let overflowed = real.is_infinite() && plain.contains(|c: char| c.is_ascii_digit());
        (!overflowed).then_some(Number::Real(real))
    }

    /// `field` as Rust spells numbers, unless its thousands are grouped wrongly.
    fn plain(self, field: &str) -> Option<Cow<'_, str>> {
        if self == Self::Point && field.is_ascii() && !field.contains([',', '\'']) {
            return Some(field.into());
        }
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        // Dashes become a minus, wide digits narrow ones, and all that groups thousands becomes _.
        let respell = |c: char| match c {
            '\u{2212}' | '\u{2013}' => '-',
            '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
            '\u{a0}' | '\u{2009}' | '\u{202f}' | '\'' | '\u{2019}' => '_',
            '．' if self == Self::Point => '.',
            c if c == grouping => '_',
            c if c == mark => '.',
            c => c,
        };
        let text: String = field.chars().map(respell).collect();
        let (whole, fraction) = text.split_once('.').unwrap_or((&text, ""));
        let Some((first, groups)) = whole.trim_start_matches(['-', '+']).split_once('_') else {
            return Some(text.into());
        };
        let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let leads = (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0');
        let follow = groups.split('_').all(|group| group.len() == 3 && digits(group));
        (leads && follow && digits(fraction)).then(|| text.replace('_', "").into())
    }
}
