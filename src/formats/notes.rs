//! What a reader or a writer skipped or assumed, for the user to see.

#[derive(Debug, Default)]
pub(crate) struct Notes(Vec<String>);

impl Notes {
    pub(crate) fn add(&mut self, note: impl Into<String>) {
        self.0.push(note.into());
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }

    /// Says in one note that `lines` were skipped, if there are any.
    pub(crate) fn skipped(&mut self, lines: &[usize], what: &str) {
        self.skipped_counting("line", lines, what);
    }

    /// The same, for a file whose rows are not called lines.
    pub(crate) fn skipped_counting(&mut self, noun: &str, lines: &[usize], what: &str) {
        const LISTED: usize = 5;
        let listed: Vec<_> = lines.iter().take(LISTED).map(usize::to_string).collect();
        let listed = listed.join(", ");
        match lines.len() {
            0 => {}
            1 => self.add(format!("skipped {noun} {listed}: {what}")),
            2..=LISTED => self.add(format!("skipped {noun}s {listed}: {what}")),
            all => self.add(format!("skipped {noun}s {listed} and {} more: {what}", all - LISTED)),
        }
    }
}
