//! Changes to the ground for one call, kept as runs of cells so that a held map is never copied.

use std::{ops::Range, sync::Arc};

use super::{
    land_cover::{Class, Speeds},
    slope::Mode,
};
use crate::{Error, Result, grid::Shape, solver::Control};

/// A flooded bridge, a new road or a slow district.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// Rows, each with some of its columns. They may come in any order, and overlap.
    pub cells: Vec<(usize, Range<usize>)>,
    /// What becomes of them.
    pub effect: Effect,
}

impl Change {
    /// `effect` on each of `cells`, of which there must be one.
    pub fn new(cells: Vec<(usize, Range<usize>)>, effect: Effect) -> Self {
        Self { cells, effect }
    }
}

/// What a [`Change`] does. None opens a cell that is off the Earth.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// The cells become obstacles.
    Close,
    /// Multiplies the open cells' costs. Finite, above 0.
    CostFactor(f64),
    /// Opens the cells, at this cost: finite, from 0 up. Not with land cover.
    Cost(f64),
    /// Gives the cells this class of the land cover, even if they were obstacles.
    LandClass(i64),
}

/// What any number of changes come to in a cell.
#[derive(Clone, Copy, Debug)]
pub(super) enum Edit {
    Scale(f64),
    /// An infinite cost closes the cell, and any other opens it.
    Set(Class),
}

/// A finite cost stays finite.
#[inline(always)]
pub(super) fn scaled(cost: f64, factor: f64) -> f64 {
    if cost < f64::INFINITY { (cost * factor).min(f64::MAX) } else { cost }
}

impl Edit {
    fn check(effect: Effect, speeds: Option<&Speeds>) -> Result<Self, (&'static str, String)> {
        let set = |cost| Self::Set(Class { cost, mode: Mode::Walking });
        match (effect, speeds) {
            (Effect::Close, _) => Ok(set(f64::INFINITY)),
            (Effect::CostFactor(factor), _) if factor.is_finite() && factor > 0.0 => {
                Ok(Self::Scale(factor))
            }
            (Effect::CostFactor(factor), _) => {
                Err(("cost_factor", format!("is {factor:?}; it must be finite and above 0")))
            }
            (Effect::Cost(_), Some(_)) => {
                Err(("cost", "does not go with land_cover; use land_class".into()))
            }
            (Effect::Cost(cost), None) if (0.0..=f64::MAX).contains(&cost) => Ok(set(cost.abs())),
            (Effect::Cost(cost), None) => {
                Err(("cost", format!("is {cost:?}; it must be finite, from 0 up")))
            }
            (Effect::LandClass(_), None) => Err(("land_class", "needs land_cover".into())),
            (Effect::LandClass(value), Some(speeds)) => {
                speeds.get(value).map(Self::Set).ok_or_else(|| {
                    ("land_class", format!("is {value}, which land_cover.speeds does not list"))
                })
            }
        }
    }

    fn then(self, later: Self) -> Self {
        match (self, later) {
            (_, Self::Set(_)) => later,
            (Self::Scale(first), Self::Scale(factor)) => Self::Scale(scaled(first, factor)),
            (Self::Set(class), Self::Scale(factor)) => {
                Self::Set(Class { cost: scaled(class.cost, factor), ..class })
            }
        }
    }
}

/// Cells by index, and their edit.
pub(super) type Run = (Range<usize>, Edit);

/// All of a request's changes, as runs that are in order and do not overlap.
#[derive(Clone, Debug, Default)]
pub(super) struct Overlay(Arc<Vec<Run>>);

impl Overlay {
    pub(super) fn check(
        changes: &[Change],
        shape: Shape,
        speeds: Option<&Speeds>,
        control: &Control,
    ) -> Result<Self> {
        let mut layers = Vec::with_capacity(changes.len());
        for (index, change) in changes.iter().enumerate() {
            control.check()?;
            let refuse = |field: String, fault| Error::invalid(&field, format!("{field} {fault}"));
            let edit = Edit::check(change.effect, speeds)
                .map_err(|(name, fault)| refuse(format!("changes[{index}].{name}"), fault))?;
            let runs = runs_of(change, edit, shape);
            layers.push(runs.map_err(|fault| refuse(format!("changes[{index}]"), fault))?);
        }
        // In pairs, so that many changes take no more than a sort.
        while layers.len() > 1 {
            let mut pairs = std::mem::take(&mut layers).into_iter();
            while let Some(earlier) = pairs.next() {
                control.check()?;
                layers.push(lay_over(earlier, pairs.next().unwrap_or_default()));
            }
        }
        Ok(Self(Arc::new(layers.pop().unwrap_or_default())))
    }

    pub(super) fn runs(&self) -> &[Run] {
        &self.0
    }

    /// The parts of its runs that are among `cells`, counted from the first of those.
    #[inline]
    pub(super) fn within(&self, cells: Range<usize>) -> impl Iterator<Item = Run> {
        clipped(&self.0, |run| &run.0, cells).map(|(part, run)| (part, run.1))
    }

    /// A bound below every cost, given one for the ground with no changes.
    pub(super) fn least_cost(&self, unchanged: f64) -> f64 {
        let costs = self.0.iter().map(|run| match run.1 {
            Edit::Scale(factor) => unchanged * factor,
            Edit::Set(class) => class.cost,
        });
        costs.fold(unchanged, f64::min)
    }
}

/// Each of the ordered `runs` that has some of `cells`, with those, counted from the first of `cells`.
#[inline]
pub(super) fn clipped<T>(
    runs: &[T],
    span: impl Fn(&T) -> &Range<usize> + Copy,
    Range { start, end }: Range<usize>,
) -> impl Iterator<Item = (Range<usize>, &T)> {
    let later = runs[runs.partition_point(|run| span(run).end <= start)..].iter();
    later
        .take_while(move |run| span(run).start < end)
        .map(move |run| (span(run).start.max(start) - start..span(run).end.min(end) - start, run))
}

fn runs_of(change: &Change, edit: Edit, shape: Shape) -> Result<Vec<Run>, String> {
    let mut runs = Vec::with_capacity(change.cells.len());
    for (row, cols) in change.cells.iter().filter(|(_, cols)| !cols.is_empty()) {
        if *row >= shape.rows() || cols.end > shape.cols() {
            return Err(format!(
                "takes row {row}, column {}, which is outside {shape}",
                cols.end - 1
            ));
        }
        runs.push((row * shape.cols() + cols.start..row * shape.cols() + cols.end, edit));
    }
    runs.sort_unstable_by_key(|run| run.0.start);
    runs.dedup_by(|(next, _), (kept, _)| {
        let joins = next.start <= kept.end;
        kept.end = if joins { kept.end.max(next.end) } else { kept.end };
        joins
    });
    if runs.is_empty() { Err("takes no cell".into()) } else { Ok(runs) }
}

fn lay_over(earlier: Vec<Run>, later: Vec<Run>) -> Vec<Run> {
    let (mut joined, mut at) = (Vec::with_capacity(earlier.len() + later.len()), 0);
    let mut layers = [earlier, later].map(|runs| runs.into_iter().peekable());
    loop {
        // Each layer's edit at `at`, and the next cell at which one of them changes.
        let (mut edit, mut end) = (None::<Edit>, usize::MAX);
        for layer in &mut layers {
            layer.next_if(|run| run.0.end <= at);
            match layer.peek() {
                Some((cells, _)) if cells.start > at => end = end.min(cells.start),
                Some(&(ref cells, own)) => {
                    edit = Some(edit.map_or(own, |edit| edit.then(own)));
                    end = end.min(cells.end);
                }
                None => {}
            }
        }
        if end == usize::MAX {
            return joined;
        }
        joined.extend(edit.map(|edit| (at..end, edit)));
        at = end;
    }
}
