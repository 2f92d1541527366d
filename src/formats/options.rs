//! What the user has said about a file, and the limits on what it may claim.

use std::{fmt, num::NonZeroUsize};

use anyhow::{Result, ensure};

use super::counted;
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
    /// That it is to be read as places. Its words, if there are any, follow a clause.
    Places,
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

/// What a grid's cells are read as, which settles some doubts and raises others.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Holds {
    Numbers,
    /// A city's kinds of cell, none of which is above 3.
    Legend,
    /// Classes to be picked by value, of which the user has named none above this.
    Picks(f64),
    /// The brightness of a picture.
    Shades,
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
    pub(crate) holds: Holds,
    /// The user has given the coordinate system, so a `.prj` file that cannot be read is no loss.
    pub(crate) has_crs: bool,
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
            holds: Holds::Numbers,
            has_crs: false,
            max_cells,
            memory_budget: None,
        }
    }

    /// Checks the size that a header claims.
    pub(super) fn shape(&self, rows: u64, cols: u64) -> Result<Shape> {
        ensure!(
            rows.saturating_mul(cols) <= self.max_cells,
            "its {rows} x {cols} cells are past the limit of {}, which {} raises",
            self.max_cells,
            Setting::MaxCells
        );
        Ok(Shape::from_signed(rows.into(), cols.into())?)
    }
}

/// The band of a file that is to be read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Band {
    /// Counted from 1.
    pub(crate) number: Option<NonZeroUsize>,
    /// The number is meant for several files, so one that has a single band may lack it.
    pub(crate) is_shared: bool,
}

impl Band {
    /// Its index among a file's `bands`, counted from 0, if the user has picked one.
    pub(super) fn among(self, bands: usize) -> Result<Option<usize>> {
        let Some(number) = self.number.map(usize::from) else { return Ok(None) };
        if self.is_shared && bands == 1 {
            return Ok(None);
        }
        ensure!(number <= bands, "there is no band {number}: it has {}", counted(bands, "band"));
        Ok(Some(number - 1))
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
