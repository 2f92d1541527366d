//! The stations, the candidates and the destinations, as a request lists them.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::flags::{Flags, Spot};
use crate::{
    api::v1,
    cli::{
        console,
        input::Reader,
        map::{
            Base, Filter, Ground, Placed, Table, TableFlags,
            units::{Distance, Unit},
        },
        output::{Label, Labels},
    },
    formats::{legend::OBSTACLE, memory, quoted},
    grid::{Grid, Position},
};

/// What the flags say of a table at `path`. The stations' file is read alike in any role.
pub(super) fn table_flags<'a>(
    path: &'a Path,
    noun: &'static str,
    filters: &'a [Filter],
    flags: &'a Flags,
) -> TableFlags<'a> {
    let listed = &flags.listed;
    let table = TableFlags {
        headings: (&listed.place_columns, "--place-columns"),
        skip_misplaced: listed.skip_misplaced,
        ..TableFlags::new(path, noun, filters)
    };
    if listed.stations.as_deref() != Some(path) {
        return table;
    }
    let (name, id) = (listed.name_column.as_deref(), listed.id_column.as_deref());
    TableFlags { headings: (&listed.station_columns, "--station-columns"), name, id, ..table }
}

pub(super) struct Tables<'a> {
    pub(super) stations: Option<Table<'a>>,
    pub(super) candidates: Option<Table<'a>>,
    pub(super) destinations: Option<Table<'a>>,
}

impl<'a> Tables<'a> {
    pub(super) fn read(flags: &'a Flags, reader: &Reader, base: Option<&Base>) -> Result<Self> {
        let read = |path: Option<&'a Path>, noun, filters| {
            path.map(|path| Table::read(table_flags(path, noun, filters, flags), reader, base))
                .transpose()
        };
        let (listed, siting) = (&flags.listed, &flags.siting);
        // A matrix is of the stations' table against itself, unless there is another.
        let others = listed.stations.as_deref().filter(|_| !listed.destinations_where.is_empty());
        Ok(Self {
            stations: read(listed.stations.as_deref(), "station", &listed.stations_where)?,
            candidates: read(siting.candidates.as_deref(), "candidate", &siting.candidates_where)?,
            destinations: read(
                listed.destinations.as_deref().or(others),
                "destination",
                &listed.destinations_where,
            )?,
        })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Table<'a>> {
        [&self.stations, &self.candidates, &self.destinations].into_iter().flatten()
    }
}

/// Places of one role, and what each is called.
#[derive(Default)]
pub(super) struct Listed<T> {
    pub(super) list: Vec<T>,
    pub(super) labels: Labels,
}

/// Finds the cells of places.
pub(super) struct Placer<'a> {
    pub(super) flags: &'a Flags,
    pub(super) base: &'a Base,
    pub(super) ground: &'a Ground<'a>,
    pub(super) city: &'a Grid,
    /// 1 in the study area's cells, if there is one.
    pub(super) inside: Option<&'a [u8]>,
}

impl Placer<'_> {
    fn is_closed(&self, at: Position) -> bool {
        self.ground.is_closed(at, self.city.get(at) == Some(OBSTACLE.into()))
    }

    /// Whether a station is sure to be misplaced in a cell. If it may move, the service decides.
    fn refuses(&self, at: Position) -> bool {
        self.flags.listed.snap_distance.is_none() && self.is_closed(at)
    }

    fn station(&self, at: Position) -> v1::Station {
        let (row, col, capacity) = (at.row as i32, at.col as i32, self.flags.capacity.capacity);
        v1::Station { row, col, capacity, ..Default::default() }
    }

    pub(super) fn stations(&self, table: Option<Table>) -> Result<Listed<v1::Station>> {
        let table = table.map(|table| self.list(table, |_| true, true));
        let mut stations = table.transpose()?.unwrap_or_default();
        for &spot in &self.flags.listed.station {
            stations.list.push(self.station(self.cell_of(spot).context("--station")?));
            stations.labels.push(Label::default());
        }
        Ok(stations)
    }

    fn cell_of(&self, spot: Spot) -> Result<Position> {
        let shape = self.base.shape;
        let at = match spot {
            Spot::Cell(at) => at,
            Spot::Place(place) => self.base.map()?.cell_at(place)?.with_context(|| {
                format!("latitude {}, longitude {} is off the grid", place.lat, place.lon)
            })?,
        };
        ensure!(shape.contains(at), "{at} is off the grid, which has {shape} cells");
        ensure!(!self.refuses(at), "{at} is an obstacle; --snap-distance moves a station off one");
        Ok(at)
    }

    /// Empty for the service's own default, which is every open cell.
    pub(super) fn candidates(&self, table: Option<Table>) -> Result<Listed<v1::Station>> {
        let (shape, siting) = (self.base.shape, &self.flags.siting);
        let is_inside = |at| self.inside.is_none_or(|inside| inside[shape.index(at)] == 1);
        let candidates = match table {
            Some(table) => self.list(table, is_inside, self.flags.listed.stations.is_none())?,
            None if siting.radius.is_some()
                && (self.inside.is_some() || self.flags.capacity.capacity.is_some()) =>
            {
                let spaced = |count| (0..count).step_by(siting.spacing.unwrap_or(1) as usize);
                let most = spaced(shape.rows()).len().saturating_mul(spaced(shape.cols()).len());
                memory::check(most.saturating_mul(2 * size_of::<v1::Station>()), None)?;
                let cells = spaced(shape.rows())
                    .flat_map(|row| spaced(shape.cols()).map(move |col| Position::new(row, col)));
                let open = cells.filter(|&at| is_inside(at) && !self.is_closed(at));
                Listed {
                    list: open.map(|at| self.station(at)).collect(),
                    labels: Labels::default(),
                }
            }
            None => return Ok(Listed::default()),
        };
        ensure!(!candidates.list.is_empty(), "no candidate is open and in the study area");
        Ok(candidates)
    }

    pub(super) fn destinations(
        &self,
        table: Option<Table>,
        stations: &Listed<v1::Station>,
    ) -> Result<Listed<v1::Position>> {
        let Some(table) = table else {
            if !self.flags.answer.wants_matrix() {
                return Ok(Listed::default());
            }
            ensure!(!stations.list.is_empty(), "a matrix needs --destinations, or else --stations");
            let cell = |it: &v1::Station| Position::new(it.row as usize, it.col as usize).into();
            return Ok(Listed {
                list: stations.list.iter().map(cell).collect(),
                labels: stations.labels.clone(),
            });
        };
        let placed = table.place(self.base, |_| false, "")?.into_iter();
        let (list, labels) =
            placed.map(|(index, at)| (v1::Position::from(at), table.label(index))).unzip();
        Ok(Listed { list, labels })
    }

    /// The stations of a `table` that are `wanted`. Unless it `needs_columns`, it may lack those of
    /// delays and capacities.
    fn list(
        &self,
        table: Table,
        wanted: impl Fn(Position) -> bool,
        needs_columns: bool,
    ) -> Result<Listed<v1::Station>> {
        let mut placed =
            table.place(self.base, |at| self.refuses(at), ", and --snap-distance moves them")?;
        placed.retain(|&(_, at)| wanted(at));
        let column =
            |heading: &Option<String>| match heading.as_ref().map(|it| (it, table.column(it))) {
                Some((heading, Err(_))) if !needs_columns => {
                    let (name, heading) = (console::name(table.flags.path), quoted(heading));
                    console::tell(&format!(
                        "{name}: it has no column {heading}, so no candidate has that"
                    ));
                    Ok(None)
                }
                found => found.map(|(_, column)| column).transpose(),
            };
        let delays = column(&self.flags.listed.delay_column)?
            .map(|column| self.delays(&table, column, &placed))
            .transpose()?;
        let capacity = &self.flags.capacity;
        let blank =
            capacity.capacity.or(capacity.access_within.is_empty().then_some(f64::INFINITY));
        let capacities = column(&capacity.capacity_column)?
            .map(|column| table.numbers(column, &placed, blank, true))
            .transpose()?;
        let labels: Labels = placed.iter().map(|&(index, _)| table.label(index)).collect();
        // A long table and its list are then never held together.
        drop(table);
        let mut list: Vec<_> = placed.iter().map(|&(_, at)| self.station(at)).collect();
        for (station, delay) in list.iter_mut().zip(delays.unwrap_or_default()) {
            station.delay = delay;
        }
        for (station, capacity) in list.iter_mut().zip(capacities.unwrap_or_default()) {
            station.capacity = Some(capacity).filter(|capacity| capacity.is_finite());
        }
        Ok(Listed { list, labels })
    }

    /// In the unit of distances.
    fn delays(&self, table: &Table, column: usize, placed: &[Placed]) -> Result<Vec<f64>> {
        let heading = &table.places.headings()[column];
        let factor = console::about(table.flags.path, |_| {
            let stated = Distance::of_column(
                self.flags.listed.delay_unit.as_deref(),
                heading,
                "--delay-unit",
            )?;
            match (stated, self.ground.unit()) {
                // Costs that state no unit are minutes for each metre, if they are times at all.
                (None, _) | (Some(Distance::MINUTES | Distance::Metres(1.0)), None) => Ok(1.0),
                (Some(stated), Some(unit)) => stated.size_in(unit).with_context(|| {
                    format!(
                        "of {} and the distances, one is a time and the other a length; \
                         give --delay-unit none to add them as they are",
                        quoted(heading)
                    )
                }),
                (Some(_), None) => bail!(
                    "{} has a unit, but the distances have none; give --cost-unit, such as min/m, \
                     or --delay-unit none to add them as they are",
                    quoted(heading)
                ),
            }
        })?;
        Ok(table.numbers(column, placed, None, false)?.into_iter().map(|it| it * factor).collect())
    }
}
