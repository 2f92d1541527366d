//! Sets of cells, as runs along rows.

use std::ops::Range;

/// Neighbouring cells of one row.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    /// Their row.
    pub row: usize,
    /// Their columns.
    pub cols: Range<usize>,
}

/// Sorts `runs`, drops the empty ones, and joins those that overlap or touch.
pub(super) fn merge(runs: &mut Vec<Run>) {
    runs.retain(|run| !run.cols.is_empty());
    runs.sort_unstable_by_key(|run| (run.row, run.cols.start));
    runs.dedup_by(|next, kept| {
        let joins = next.row == kept.row && next.cols.start <= kept.cols.end;
        if joins {
            kept.cols.end = kept.cols.end.max(next.cols.end);
        }
        joins
    });
}
