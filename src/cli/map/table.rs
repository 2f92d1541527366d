//! A table of places: reads it, leaves out or refuses what is misplaced, and finds cells.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{
    base::Base,
    coordinates::{Coordinates, preference, stated_system},
    filter::Filter,
    strays,
};
use crate::{
    cli::{
        console,
        input::{Content, Reader},
        output::Label,
    },
    formats::{
        Notes, memory,
        options::ReadOptions,
        quoted,
        tables::{Axes, Places, Reading},
    },
    grid::Position,
};

/// What the flags say of a table.
#[derive(Clone, Copy)]
pub(in crate::cli) struct TableFlags<'a> {
    pub(in crate::cli) path: &'a Path,
    /// What a row is, such as "station".
    pub(in crate::cli) noun: &'static str,
    /// In place of its own, with the flag that gives them.
    pub(in crate::cli) headings: (&'a [String], &'static str),
    pub(in crate::cli) name: Option<&'a str>,
    pub(in crate::cli) id: Option<&'a str>,
    pub(in crate::cli) filters: &'a [Filter],
    pub(in crate::cli) skip_misplaced: bool,
}

impl<'a> TableFlags<'a> {
    pub(in crate::cli) fn new(path: &'a Path, noun: &'static str, filters: &'a [Filter]) -> Self {
        let headings = (&[][..], "a header");
        Self { path, noun, headings, name: None, id: None, filters, skip_misplaced: false }
    }

    /// What the file holds. With the `options` for one, that may be a raster.
    pub(in crate::cli) fn content(
        &self,
        reader: &Reader,
        base: Option<&Base>,
        options: Option<&ReadOptions>,
    ) -> Result<Content> {
        let (headings, flag) = self.headings;
        let reading = Reading { preference: preference(base), headings, layer: None };
        let options = options.filter(|_| self.filters.is_empty());
        let mut content = reader.content(self.path, (reading, flag), options)?;
        if let Content::Places(places) = &mut content {
            console::about(self.path, |_| self.filters.iter().try_for_each(|it| it.apply(places)))?;
        }
        Ok(content)
    }

    pub(in crate::cli) fn places(&self, reader: &Reader, base: Option<&Base>) -> Result<Places> {
        match self.content(reader, base, None)? {
            Content::Places(places) => Ok(places),
            Content::Raster(_) => unreachable!("no raster was asked for"),
        }
    }
}

pub(in crate::cli) struct Table<'a> {
    pub(in crate::cli) flags: TableFlags<'a>,
    pub(in crate::cli) places: Places,
    name: Option<usize>,
    id: Option<usize>,
}

/// The index of a row, and the cell of one of its points.
pub(in crate::cli) type Placed = (usize, Position);

impl<'a> Table<'a> {
    /// `base` is `None` if a grid is yet to be laid.
    pub(in crate::cli) fn read(
        flags: TableFlags<'a>,
        reader: &Reader,
        base: Option<&Base>,
    ) -> Result<Self> {
        Self::new(flags, flags.places(reader, base)?, reader, base)
    }

    pub(in crate::cli) fn new(
        flags: TableFlags<'a>,
        places: Places,
        reader: &Reader,
        base: Option<&Base>,
    ) -> Result<Self> {
        /// What a place takes on its way to a request, with its label.
        const PLACE_BYTES: usize = 128;
        console::about(flags.path, |notes| {
            memory::check(PLACE_BYTES * places.len(), None)?;
            let asked = |heading: Option<&str>| heading.map(|it| places.column(it)).transpose();
            let name = asked(flags.name)?.or_else(|| places.name_column());
            let id = asked(flags.id)?.or_else(|| places.id_column());
            let mut table = Self { flags, places, name, id };
            let missing = |index| Some((index, table.places.points(index).err()?.to_owned()));
            let mut faults: Vec<_> = (0..table.places.len()).filter_map(missing).collect();
            if !reader.has_own_crs(flags.path) {
                faults.extend(table.strays(base.is_none()));
            }
            table.leave_out(faults, notes).map(|()| table)
        })
    }

    fn strays(&self, is_unbounded: bool) -> Vec<(usize, String)> {
        let places = &self.places;
        let first = |index: usize| places.points(index).ok()?.first().copied();
        let mut points = Vec::with_capacity(places.len());
        points.extend((0..places.len()).filter_map(first));
        let in_degrees = stated_system(places).is_some_and(|crs| crs.is_geographic() == Some(true));
        let found = match places.axes {
            Axes::Cells => Vec::new(),
            _ => strays::find(&points, in_degrees, is_unbounded),
        };
        if found.is_empty() {
            return Vec::new();
        }
        let rows: Vec<_> = (0..places.len()).filter(|&index| first(index).is_some()).collect();
        found.into_iter().map(|(index, cause)| (rows[index], cause.into())).collect()
    }

    /// Refuses the rows that give no place, each with its cause, or skips them if it may.
    fn leave_out(&mut self, mut faults: Vec<(usize, String)>, notes: &mut Notes) -> Result<()> {
        faults.sort();
        let Some((index, cause)) = faults.first() else { return Ok(()) };
        let first = format!("{} {cause}", self.places.cite(*index));
        ensure!(faults.len() < self.places.len(), "{first}, and no other gives a place");
        ensure!(self.flags.skip_misplaced, "{first}; --skip-misplaced leaves such places out");
        let lines: Vec<_> = faults.iter().map(|&(index, _)| self.places.line(index)).collect();
        notes.skipped_counting(self.places.counted_in, &lines, &format!("no place ({first})"));
        self.places.retain(|_, index| faults.binary_search_by_key(&index, |it| it.0).is_err());
        Ok(())
    }

    /// The places that can stand on `base`, in the table's order. Any that is off it, or that
    /// `is_closed` to it, is refused or skipped. `advice` ends the refusal of the second kind.
    pub(in crate::cli) fn place(
        &self,
        base: &Base,
        is_closed: impl Fn(Position) -> bool,
        advice: &str,
    ) -> Result<Vec<Placed>> {
        let (places, TableFlags { path, noun, skip_misplaced, .. }) = (&self.places, self.flags);
        console::about(path, |notes| {
            let coordinates = Coordinates::of(places, base, notes)?;
            let (mut placed, mut skipped) = (Vec::with_capacity(places.len()), Vec::new());
            for index in 0..places.len() {
                for &point in places.points(index).unwrap_or_default() {
                    let (fault, advice) = match coordinates.cell(point) {
                        Some(at) if !is_closed(at) => {
                            placed.push((index, at));
                            continue;
                        }
                        _ if skip_misplaced => {
                            skipped.push(places.line(index));
                            continue;
                        }
                        Some(at) => (format!("the {noun} falls on an obstacle, at {at}"), advice),
                        None => (coordinates.describe_outside(point), ""),
                    };
                    let row = places.cite(index);
                    bail!("{row}: {fault}; --skip-misplaced leaves such {noun}s out{advice}");
                }
            }
            notes.skipped_counting(places.counted_in, &skipped, "off the grid or on an obstacle");
            ensure!(!placed.is_empty(), "no {noun} is left");
            Ok(placed)
        })
    }

    pub(in crate::cli) fn label(&self, index: usize) -> Label {
        let [name, id] = [self.name, self.id]
            .map(|column| column.map_or("", |it| self.places.text(index, it)).to_owned());
        Label { name, id, line: Some(self.places.line(index)), counted_in: self.places.counted_in }
    }

    /// A row's longitude and latitude, if the table gives just those.
    pub(in crate::cli) fn degrees(&self, index: usize) -> Option<[f64; 2]> {
        let is_wgs_84 = stated_system(&self.places).is_some_and(|crs| crs.epsg() == Some(4326));
        if let (true, Ok(&[point])) = (is_wgs_84, self.places.points(index)) {
            Some(point)
        } else {
            None
        }
    }

    /// The heading of its ids.
    pub(in crate::cli) fn id_heading(&self) -> Option<&str> {
        Some(&self.places.headings()[self.id?])
    }

    /// The number in a `column` of each of the `placed`, from 0 up. `blank` stands for none, if
    /// that is allowed. One that `is_shared` by the points of a row could not be told apart.
    pub(in crate::cli) fn numbers(
        &self,
        column: usize,
        placed: &[Placed],
        blank: Option<f64>,
        is_shared: bool,
    ) -> Result<Vec<f64>> {
        let (places, heading) = (&self.places, quoted(&self.places.headings()[column]));
        console::about(self.flags.path, |_| {
            let numbers = places.numbers(column)?;
            let number = |&(index, _): &Placed| {
                let row = || places.cite(index);
                ensure!(
                    !is_shared || places.points(index).is_ok_and(|points| points.len() == 1),
                    "{} has several points to share its {heading}; split it with ogr2ogr \
                     -explodecollections, and give each its own",
                    row()
                );
                let number = numbers[index].filter(|it| !it.is_nan()).or(blank);
                let number = number.with_context(|| format!("{} has no {heading}", row()))?;
                ensure!(
                    number >= 0.0 && (number.is_finite() || Some(number) == blank),
                    "{}: {heading} is {number}, but must be from 0 up, and finite",
                    row()
                );
                Ok(number)
            };
            placed.iter().map(number).collect()
        })
    }

    pub(in crate::cli) fn column(&self, heading: &str) -> Result<usize> {
        console::about(self.flags.path, |_| self.places.column(heading))
    }
}
