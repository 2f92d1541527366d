//! Reads tables of stations and other places, and finds the cell of each.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{flags::Flags, ground::Ground};
use crate::{
    cli::{console, input::Reader},
    formats::{
        places::{Columns, Place, Places, Placing},
        quoted,
        raster::Raster,
        rounded,
    },
    grid::Position,
};

/// What the places of a table are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Station,
    Candidate,
    Destination,
    Weight,
}

impl Role {
    pub(super) fn noun(self) -> &'static str {
        match self {
            Self::Station => "station",
            Self::Candidate => "candidate",
            Self::Destination => "destination",
            Self::Weight => "place",
        }
    }

    fn needs_open_ground(self) -> bool {
        matches!(self, Self::Station | Self::Candidate)
    }

    /// The heading of the column that gives each place its number.
    fn number_column(self, flags: &Flags) -> Option<&str> {
        match self {
            Self::Station | Self::Candidate => flags.listed.delay_column.as_deref(),
            Self::Destination => None,
            Self::Weight => flags.demand.weight_column.as_deref(),
        }
    }

    /// Gives `read` the columns of such a table, whose places will stand on `grid`.
    pub(super) fn with_columns<T>(
        self,
        flags: &Flags,
        grid: Option<&Raster>,
        read: impl FnOnce(&Columns) -> T,
    ) -> T {
        let (listed, number) = (&flags.listed, self.number_column(flags));
        let other = Columns {
            grid,
            headings: &listed.place_columns,
            headings_flag: "--place-columns",
            ..Columns::default()
        };
        read(&match self {
            Self::Station => Columns {
                grid,
                headings: &listed.station_columns,
                name: listed.name_column.as_deref(),
                id: listed.id_column.as_deref(),
                numbers: number.as_slice(),
                ..Columns::default()
            },
            Self::Candidate => Columns { optional_numbers: number.as_slice(), ..other },
            Self::Destination | Self::Weight => Columns { numbers: number.as_slice(), ..other },
        })
    }
}

/// A place in its cell.
#[derive(Clone, Default)]
pub(super) struct Placed {
    pub(super) at: Position,
    /// Empty if it has none.
    pub(super) name: String,
    /// Empty if it has none.
    pub(super) id: String,
    /// Where its table lists it.
    pub(super) line: Option<usize>,
    /// What that counts: "line" or "feature".
    pub(super) counted_in: &'static str,
    /// Its delay or its weight, if its table has them.
    pub(super) number: Option<f64>,
}

impl Placed {
    pub(super) fn unnamed(at: Position) -> Self {
        Self { at, ..Self::default() }
    }
}

/// A file of places.
pub(super) struct PlaceFile<'a> {
    pub(super) path: &'a Path,
    pub(super) role: Role,
    pub(super) places: Places,
}

impl<'a> PlaceFile<'a> {
    /// `grid` is `None` if it is yet to be laid.
    pub(super) fn read(
        path: &'a Path,
        role: Role,
        grid: Option<&Raster>,
        flags: &Flags,
        reader: &Reader,
    ) -> Result<Self> {
        let places = role.with_columns(flags, grid, |columns| reader.places(path, columns))?;
        Self::new(path, role, places, flags)
    }

    pub(super) fn new(path: &'a Path, role: Role, places: Places, flags: &Flags) -> Result<Self> {
        console::about(path, |notes| places.settle_unplaced(flags.listed.skip_misplaced, notes))?;
        Ok(Self { path, role, places })
    }

    /// The places in their cells, in the table's order.
    pub(super) fn place(&self, ground: &Ground, flags: &Flags) -> Result<Vec<Placed>> {
        let (places, noun) = (&self.places, self.role.noun());
        let heading = self.role.number_column(flags);
        console::about(self.path, |notes| {
            if let Some(heading) = heading.filter(|_| !places.has_number(0)) {
                notes
                    .add(format!("it has no column {}, so no {noun} has a delay", quoted(heading)));
            }
            let heading = heading.filter(|_| places.has_number(0));
            let snap = flags.listed.snap_distance;
            let obstruction = |at| obstruction(at, ground, snap);
            let placing = Placing {
                noun,
                skip_misplaced: flags.listed.skip_misplaced,
                obstruction: if self.role.needs_open_ground() { Some(&obstruction) } else { None },
                advice: if snap.is_none() { ", and --snap-distance moves them" } else { "" },
            };
            let placed = places.place_on(&ground.city, &placing, notes)?;
            // To the service, no candidates are every cell, and no destinations are no question.
            ensure!(!placed.is_empty() || self.role == Role::Station, "no {noun} is left");

            let describe = |(place, at): (&Place, Position)| {
                Ok(Placed {
                    at,
                    name: place.name.clone(),
                    id: place.id.clone(),
                    line: Some(place.line),
                    counted_in: places.counted_in,
                    number: heading.map(|heading| self.number(place, heading)).transpose()?,
                })
            };
            placed.into_iter().map(describe).collect()
        })
    }

    fn number(&self, place: &Place, heading: &str) -> Result<f64> {
        let number = self.places.number(place, 0)?;
        ensure!(
            (0.0..f64::INFINITY).contains(&number),
            "{}: {} is {number}, but must be a number from 0 up",
            self.places.cite(place.line),
            quoted(heading)
        );
        Ok(number)
    }
}

/// Why a station cannot stand in a cell, in words that follow "the station".
fn obstruction(at: Position, ground: &Ground, snap: Option<f64>) -> Option<String> {
    (!can_stand(at, ground, snap)).then(|| {
        let far = snap.map(|snap| format!(", with no open cell within {}", rounded(snap)));
        format!("falls on an obstacle, at {at}{}", far.unwrap_or_default())
    })
}

/// Whether the service may accept a station in this cell, which it can move as far as `snap`.
pub(super) fn can_stand(at: Position, ground: &Ground, snap: Option<f64>) -> bool {
    /// Farther than this many cells, the look is left to the service.
    const FARTHEST: usize = 256;
    if !ground.is_obstacle(at) {
        return true;
    }
    // The service has the last word on a cell that is the very distance away.
    let Some(snap) = snap.map(|snap| snap * (1.0 + 1e-9)) else { return false };
    let [cols, rows] = ground.cell_size(at.row).map(|side| (snap / side) as usize);
    let finds_within = |reach: usize| {
        let mut cells = ground.around(at, rows.min(reach), cols.min(reach));
        cells.any(|cell| ground.length(at, cell) <= snap && !ground.is_obstacle(cell))
    };
    rows.max(cols) > FARTHEST || [4, 32, FARTHEST].into_iter().any(finds_within)
}
