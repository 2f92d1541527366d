//! What the user has said about a file, and the limits on what it may claim.

use std::{fmt, num::NonZeroUsize};

use anyhow::{Result, ensure};

use super::{Notes, counted};
use crate::grid::Shape;

/// Something that the user can say about a file. In a message it stands as a mark, which the
/// caller replaces with its own way to say it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Setting {
    Band,
    Crs,
    Decimal,
    Header,
    Headings,
    Index,
    Layer,
    MaxCells,
    MemoryBudget,
    Separator,
}

impl fmt::Display for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "⟦{self:?}⟧")
    }
}

/// What stands between the fields of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Separator {
    Tab,
    Semicolon,
    Pipe,
    Comma,
    Space,
}

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Decimal {
    Point,
    Comma,
}

/// What the user has said about a file.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadOptions {
    pub(crate) band: Band,
    pub(crate) separator: Option<Separator>,
    pub(crate) decimal: Option<Decimal>,
    /// Whether a table's first row holds labels.
    pub(crate) header: Option<bool>,
    /// Whether a table's first column holds labels.
    pub(crate) index: Option<bool>,
    /// No cell can be above 3, which tells labels from data.
    pub(crate) holds_legend: bool,
    /// Flags pick cells by value, so it matters if those are not the grey levels that one sees.
    pub(crate) picks_values: bool,
    /// What to say, in a warning, of a grid that seems to be a table of places.
    pub(crate) places_advice: Option<&'static str>,
    pub(crate) max_cells: u64,
    /// The most memory that a grid in text may take.
    pub(crate) memory_budget: Option<u64>,
}

impl ReadOptions {
    pub(crate) fn new(max_cells: u64) -> Self {
        Self {
            band: Band::default(),
            separator: None,
            decimal: None,
            header: None,
            index: None,
            holds_legend: false,
            picks_values: false,
            places_advice: None,
            max_cells,
            memory_budget: None,
        }
    }

    /// Checks the size that a header claims.
    pub(super) fn shape(&self, rows: u64, cols: u64) -> Result<Shape> {
        ensure!(
            rows.saturating_mul(cols) <= self.max_cells,
            "its {rows} x {cols} cells are past the limit of {}, which --max-file-cells raises",
            self.max_cells
        );
        Ok(Shape::from_signed(rows.into(), cols.into())?)
    }
}

/// The band of a file that is to be read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Band {
    /// Counted from 1, which is the default.
    pub(crate) number: Option<NonZeroUsize>,
    /// The flag that picks this file's band, if there is one.
    pub(crate) flag: Option<&'static str>,
}

impl Band {
    /// The same band of a file for which no flag picks one. If it has too few, band 1 is read.
    pub(crate) fn if_present(self) -> Self {
        Self { flag: None, ..self }
    }

    /// Its index among a file's `bands`, counted from 0.
    pub(super) fn among(self, bands: usize, notes: &mut Notes) -> Result<usize> {
        let number =
            self.number.map(usize::from).filter(|&number| number <= bands || self.flag.is_some());
        if number.is_none() && bands > 1 {
            let advice = self.flag.map(|flag| format!("; {flag} picks another"));
            notes.add(format!("read band 1 of {bands}{}", advice.unwrap_or_default()));
        }
        let number = number.unwrap_or(1);
        ensure!(number <= bands, "there is no band {number}: it has {}", counted(bands, "band"));
        Ok(number - 1)
    }
}

/// Refuses a header whose cells take `needs` bytes at the least, in a file that `has` fewer.
pub(super) fn check_holds(shape: Shape, needs: u64, has: usize) -> Result<()> {
    ensure!(
        needs <= has as u64,
        "its header claims {shape} cells, more than the file holds; it may have been cut short"
    );
    Ok(())
}
