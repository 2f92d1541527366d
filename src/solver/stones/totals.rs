//! Refusing a plain request whose totals conflict.

use super::request::Request;
use crate::{Error, Result, grid::Position};

/// Sums over some open cells.
pub(super) struct Totals {
    pub(super) open_cells: i64,
    pub(super) stones: i64,
    /// Of `target` or `at_least`.
    pub(super) fewest: i64,
    /// Of `at_most`.
    pub(super) most: i64,
}

impl Totals {
    /// Refuses totals that conflict, over the whole grid or over the `region` with that cell.
    pub(super) fn check(&self, request: &Request, region: Option<Position>) -> Result<()> {
        let &Self { open_cells, stones, fewest, most } = self;
        let is_bounded = request.at_least.is_some() || request.at_most.is_some();
        let has_obstacles = request.obstacles.is_some();
        let (field, conflict) = if request.target.is_some() && stones != fewest {
            ("target", format!(", but target totals {fewest}"))
        } else if request.at_least.is_some() && stones < fewest {
            ("at_least", format!(", but at_least totals {fewest}"))
        } else if request.at_most.is_some() && stones > most {
            let scope = if has_obstacles { " over the open cells" } else { "" };
            ("at_most", format!(", but at_most totals {most}{scope}"))
        } else if request.target.is_none() && !is_bounded && stones != open_cells {
            let cells = counted(open_cells, if has_obstacles { "open cell" } else { "cell" });
            ("stones", format!(" for {cells}; set target, at_least or at_most"))
        } else {
            return Ok(());
        };
        let place = region.map_or_else(String::new, |cell| {
            format!("obstacles enclose the region around {cell}, where ")
        });
        let verb = if stones == 1 { "is" } else { "are" };
        Err(Error::invalid(
            field,
            format!("{place}there {verb} {}{conflict}", counted(stones, "stone")),
        ))
    }
}

fn counted(count: i64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
