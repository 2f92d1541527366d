//! Places as they were read, and the cells that they fall in.

use anyhow::{Context, Result, bail, ensure};

use crate::{
    formats::{Notes, quoted, raster::Raster, rounded, text::headings::Axes},
    grid::Position,
};

/// What is wanted of a table of places.
#[derive(Clone, Debug)]
pub(crate) struct Columns<'a> {
    /// What the places will stand on, unless a grid is yet to be laid over them.
    pub(crate) grid: Option<&'a Raster>,
    /// Headings to use in place of the table's own.
    pub(crate) headings: &'a [String],
    /// The flag that gives those.
    pub(crate) headings_flag: &'static str,
    /// The heading of the names, if they are not to be guessed.
    pub(crate) name: Option<&'a str>,
    /// The same for the ids.
    pub(crate) id: Option<&'a str>,
    /// The headings of columns to read as numbers.
    pub(crate) numbers: &'a [&'a str],
    /// More of them, which the table may lack.
    pub(crate) optional_numbers: &'a [&'a str],
}

impl Default for Columns<'_> {
    fn default() -> Self {
        Self {
            grid: None,
            headings: &[],
            headings_flag: "--station-columns",
            name: None,
            id: None,
            numbers: &[],
            optional_numbers: &[],
        }
    }
}

impl Columns<'_> {
    /// The coordinates that suit the grid, best first.
    pub(super) fn preference(&self) -> [Axes; 3] {
        let Some(grid) = self.grid else { return Axes::ON_THE_GLOBE };
        match &grid.georeference {
            None => [Axes::Cells, Axes::Map, Axes::Degrees],
            Some(place) if place.in_degrees(grid.shape()) => Axes::ON_THE_GLOBE,
            Some(place) => match place.crs.transform() {
                // The map's own coordinates need no shift between datums.
                Ok(transform) if transform.lacks_shift => [Axes::Map, Axes::Degrees, Axes::Cells],
                Ok(_) => Axes::ON_THE_GLOBE,
                Err(_) => [Axes::Map, Axes::Cells, Axes::Degrees],
            },
        }
    }
}

#[derive(Debug)]
pub(crate) struct Places {
    /// Degrees are on WGS 84, and a map's coordinates are the grid's own.
    pub(crate) axes: Axes,
    pub(crate) list: Vec<Place>,
    /// The rows that are not in the list.
    pub(crate) unplaced: Vec<Unplaced>,
    /// `None` if there are no ids.
    pub(crate) id_heading: Option<String>,
    /// What a place's `line` counts: "line" or "feature".
    pub(crate) counted_in: &'static str,
    /// The flag that names the table's columns.
    pub(crate) headings_flag: &'static str,
    /// The heading of each of a place's numbers, if the table has that column.
    pub(super) number_headings: Vec<Option<String>>,
}

#[derive(Debug)]
pub(crate) struct Place {
    /// Counted from 1.
    pub(crate) line: usize,
    /// Across, and then up or down.
    pub(crate) at: [f64; 2],
    /// Empty if it has none.
    pub(crate) name: String,
    /// Empty if it has none.
    pub(crate) id: String,
    /// For each of the numbers and then the optional numbers that were asked for; `None` if blank.
    pub(crate) numbers: Vec<Option<f64>>,
}

/// A row that gives no place.
#[derive(Debug)]
pub(crate) struct Unplaced {
    pub(crate) line: usize,
    /// What follows "line 5" in a sentence.
    pub(crate) cause: String,
}

/// Which cells can take a place, and what becomes of one that has none.
pub(crate) struct Placing<'a> {
    /// What a place is, such as "station".
    pub(crate) noun: &'a str,
    pub(crate) skip_misplaced: bool,
    /// Says why a cell cannot take a place, in words that follow "the station". With none, any can.
    pub(crate) obstruction: Option<&'a dyn Fn(Position) -> Option<String>>,
    /// What the refusal of an obstructed place ends with.
    pub(crate) advice: &'a str,
}

impl Places {
    /// "line 5".
    pub(crate) fn cite(&self, line: usize) -> String {
        format!("{} {line}", self.counted_in)
    }

    /// Whether the table has the column of the number at `index`.
    pub(crate) fn has_number(&self, index: usize) -> bool {
        self.number_headings[index].is_some()
    }

    /// A place's number at `index`, which must not be blank.
    pub(crate) fn number(&self, place: &Place, index: usize) -> Result<f64> {
        let heading = self.number_headings[index].as_deref().unwrap_or_default();
        place.numbers[index]
            .with_context(|| format!("{} has no {}", self.cite(place.line), quoted(heading)))
    }

    /// Refuses the rows that give no place or, if they may be skipped, says that they were.
    pub(crate) fn settle_unplaced(&self, skip_misplaced: bool, notes: &mut Notes) -> Result<()> {
        let Some(Unplaced { line, cause }) = self.unplaced.first() else { return Ok(()) };
        let first = format!("{} {cause}", self.cite(*line));
        if self.list.is_empty() {
            bail!("{first}, and no other gives a place");
        }
        if !skip_misplaced {
            bail!("{first}; --skip-misplaced leaves such places out");
        }
        let lines: Vec<_> = self.unplaced.iter().map(|row| row.line).collect();
        notes.skipped_counting(self.counted_in, &lines, &format!("no place ({first})"));
        Ok(())
    }

    /// Takes 0, 0 for a missing place where it is far from all the others.
    pub(super) fn set_aside_null_island(&mut self) {
        let others = || self.list.iter().map(|place| place.at).filter(|&at| at != [0.0; 2]);
        let nearest = others().map(|[x, y]| x.hypot(y)).fold(f64::INFINITY, f64::min);
        let farthest = others().map(|[x, y]| x.hypot(y)).fold(0.0, f64::max);
        // Whole degrees are an exercise, in which the origin is as good a place as any.
        let is_far = match self.axes {
            Axes::Degrees => nearest > 3.0 && others().flatten().any(|at| at.fract() != 0.0),
            Axes::Map => nearest > 1e5_f64.max(farthest / 2.0) && others().count() > 1,
            Axes::Cells => false,
        };
        if is_far {
            let strays = self.list.extract_if(.., |place| place.at == [0.0; 2]);
            let cause = "is at 0, 0, far from the rest, which stands for a missing place";
            self.unplaced.extend(strays.map(|it| Unplaced { line: it.line, cause: cause.into() }));
            self.unplaced.sort_by_key(|row| row.line);
        }
    }

    /// The places that can stand on `grid`, each with its cell. The others are refused or skipped.
    pub(crate) fn place_on(
        &self,
        grid: &Raster,
        placing: &Placing,
        notes: &mut Notes,
    ) -> Result<Vec<(&Place, Position)>> {
        let &Placing { noun, skip_misplaced, obstruction, advice } = placing;
        let (mut placed, mut skipped) = (Vec::new(), Vec::new());
        for (place, cell) in self.list.iter().zip(self.locate(grid, notes)?) {
            let (fault, advice) = match cell.map(|at| (at, obstruction.and_then(|test| test(at)))) {
                None => (self.describe_outside(place, grid), ""),
                Some((_, Some(fault))) => (format!("the {noun} {fault}"), advice),
                Some((at, None)) => {
                    placed.push((place, at));
                    continue;
                }
            };
            ensure!(
                skip_misplaced,
                "{}: {fault}; --skip-misplaced leaves such {noun}s out{advice}",
                self.cite(place.line)
            );
            skipped.push(place.line);
        }
        let or_blocked = if obstruction.is_some() { " or on an obstacle" } else { "" };
        notes.skipped_counting(self.counted_in, &skipped, &format!("off the grid{or_blocked}"));
        Ok(placed)
    }

    /// The cell of each place, or `None` for one that is off the grid.
    fn locate(&self, grid: &Raster, notes: &mut Notes) -> Result<Vec<Option<Position>>> {
        let shape = grid.shape();
        let each = |cell: &dyn Fn([f64; 2]) -> Option<Position>| {
            self.list.iter().map(|place| cell(place.at)).collect()
        };
        Ok(match (self.axes, &grid.georeference) {
            (Axes::Map, Some(place)) => each(&|point| place.locate(point, shape)),
            (Axes::Degrees, Some(place)) => each(&place.degrees_to_cell(shape, notes).context(
                "latitude and longitude cannot be placed; give x and y in the raster's \
                 coordinates, reproject it with gdalwarp, or use gridsolve.gis in Python",
            )?),
            (Axes::Degrees, None) => bail!(
                "latitude and longitude need a raster that has a place on the map, \
                 or no raster and --cell-size"
            ),
            (axes, _) => {
                if axes == Axes::Map {
                    notes.add(
                        "the grid has no coordinates, \
                         so x was taken as the column and y as the row, from the top",
                    );
                }
                let cell = |[col, row]: [f64; 2]| {
                    (col >= 0.0 && row >= 0.0).then(|| Position::new(row as usize, col as usize))
                };
                each(&|point| cell(point).filter(|&at| shape.contains(at)))
            }
        })
    }

    /// Says where a place that is off the grid lies, and where the grid does.
    fn describe_outside(&self, place: &Place, grid: &Raster) -> String {
        let [across, down] = place.at;
        let point = match self.axes {
            Axes::Cells => format!("row {down}, column {across}"),
            Axes::Map => format!("x {across}, y {down}"),
            Axes::Degrees => format!("latitude {down}, longitude {across}"),
        };
        let extent = match grid.georeference.as_ref().filter(|_| self.axes != Axes::Cells) {
            Some(map) => {
                let [[left, top], [right, bottom]] =
                    [map.corner, map.far_corner(grid.shape())].map(|corner| corner.map(rounded));
                format!("x from {left} to {right} and y from {bottom} to {top}")
            }
            None => format!("{} cells counted from 0", grid.shape()),
        };
        format!("{point} is off the grid, which has {extent}")
    }
}
