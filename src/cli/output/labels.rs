//! What a request's places are called.

use std::num::NonZeroUsize;

use crate::formats::quoted;

/// What a table says of one of its places, besides where it is.
#[derive(Clone, Copy, Default)]
pub(in crate::cli) struct Label<Text = String> {
    /// Empty if it has none.
    pub(in crate::cli) name: Text,
    /// Empty if it has none.
    pub(in crate::cli) id: Text,
    /// Where its table lists it.
    pub(in crate::cli) line: Option<usize>,
    /// What that counts: "line" or "feature".
    pub(in crate::cli) counted_in: &'static str,
}

impl Label<&str> {
    /// Such as `station 3 "Mill Lane" (line 5)`.
    pub(in crate::cli) fn describe(self, noun: &str, number: usize) -> String {
        let name = Some(self.name).filter(|name| !name.is_empty());
        let name = name.map(|name| format!(" {}", quoted(name))).unwrap_or_default();
        let line = self.line.map(|line| format!(" ({} {line})", self.counted_in));
        format!("{noun} {number}{name}{}", line.unwrap_or_default())
    }
}

/// The labels of one table's places, which may be millions.
#[derive(Clone, Default)]
pub(in crate::cli) struct Labels {
    text: String,
    /// Where each one's name and id end in the text, and its line.
    entries: Vec<(usize, usize, Option<NonZeroUsize>)>,
    counted_in: &'static str,
}

impl Labels {
    pub(in crate::cli) fn push(&mut self, label: Label) {
        self.text += &label.name;
        let name_end = self.text.len();
        self.text += &label.id;
        self.entries.push((name_end, self.text.len(), label.line.and_then(NonZeroUsize::new)));
        if label.line.is_some() {
            self.counted_in = label.counted_in;
        }
    }

    pub(in crate::cli) fn get(&self, index: usize) -> Option<Label<&str>> {
        let &(name_end, end, line) = self.entries.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].1);
        let (name, id) = (&self.text[start..name_end], &self.text[name_end..end]);
        Some(Label { name, id, line: line.map(usize::from), counted_in: self.counted_in })
    }

    pub(in crate::cli) fn iter(&self) -> impl Iterator<Item = Label<&str>> {
        (0..).map_while(|index| self.get(index))
    }
}

impl Extend<Label> for Labels {
    fn extend<I: IntoIterator<Item = Label>>(&mut self, labels: I) {
        labels.into_iter().for_each(|label| self.push(label));
    }
}

impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Self {
        let mut all = Self::default();
        all.extend(labels);
        all
    }
}
