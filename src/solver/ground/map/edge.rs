//! The Earth's edge on a map such as Mollweide's, where a row's two ends are neighbours.

use std::{ops::Range, sync::Arc};

use super::{earth, mesh::Mesh};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::Control,
};

/// Each end's centre is within a cell of the edge, so this many cells' widths hold their gap.
const WIDEST_GAP: f64 = 2.1;
/// A row's crossing and two runs off the Earth, in lists that double and are then copied.
const ROW_BYTES: usize = 3 * (size_of::<Option<[u32; 2]>>() + 2 * size_of::<Range<usize>>());

/// By row, its first and last columns on the Earth, if one step leads from each to the other. It is
/// empty if there are none.
#[derive(Clone, Debug, Default)]
pub(crate) struct Crossings(Arc<[Option<[u32; 2]>]>);

impl Crossings {
    /// Also gives the runs of cells that are off the Earth, by index, in order.
    pub(super) fn find(
        mesh: &Mesh,
        shape: Shape,
        control: &Control,
    ) -> Result<(Self, Vec<Range<usize>>)> {
        let (cols, mut crossings, mut runs) = (shape.cols(), Vec::new(), Vec::<Range<_>>::new());
        let rows = if mesh.may_have_edge() { shape.rows() } else { 0 };
        control.reserve((rows * ROW_BYTES) as u64)?;
        for row in 0..rows {
            control.check()?;
            let (mut first, mut last) = (None, None);
            mesh.visit(row, 0..cols, &mut |part, strip| {
                let cells = row * cols + part.start..row * cols + part.end;
                match (strip, runs.last_mut()) {
                    (Some(strip), _) => {
                        let end =
                            |col: usize| (col, strip.centre(col as f64), strip.tensor(col as f64));
                        first.get_or_insert_with(|| end(part.start));
                        last = Some(end(part.end - 1));
                    }
                    (None, Some(run)) if run.end == cells.start => run.end = cells.end,
                    (None, _) => runs.push(cells),
                }
            });
            let meet = first.zip(last).filter(|(first, last)| {
                let width = first.2.size().width.max(last.2.size().width);
                last.0 - first.0 > 3 && earth::chord(first.1, last.1) <= WIDEST_GAP * width
            });
            crossings.push(meet.map(|(first, last)| [first.0 as u32, last.0 as u32]));
        }
        if crossings.iter().all(Option::is_none) {
            crossings.clear();
        }
        Ok((Self(crossings.into()), runs))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&*self.0)
    }

    /// The ends of `row`, if they are neighbours.
    #[inline]
    pub(crate) fn ends(&self, row: usize) -> Option<[Position; 2]> {
        Some(self.0.get(row)?.as_ref()?.map(|col| Position::new(row, col as usize)))
    }

    /// The cell that is across the edge from the one `at`, if there is one.
    #[inline]
    pub(crate) fn beyond(&self, at: Position) -> Option<Position> {
        let [first, last] = self.ends(at.row)?;
        if at == first { Some(last) } else { (at == last).then_some(first) }
    }
}
