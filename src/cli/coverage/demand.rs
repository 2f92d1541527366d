//! Who is to be served: the weight and the zone of each cell, and the study area.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail, ensure};

use super::{flags::Flags, places::table_flags};
use crate::{
    api::v1,
    cli::{
        console,
        input::{Content, named_grid},
        map::{
            Base, Layer, Layers, Placed, Table, TableFlags,
            areas::{self, Areas, NO_ZONE},
            people, unconverted,
            units::{Unit, Weight, names_density},
        },
    },
    formats::{memory, options::Holds, printable, quoted, raster::Raster, tables::Places},
    grid::{Grid, Position},
};

/// A file that gives cells, or else places of some kind.
enum Given<T> {
    Cells(Box<Layer>),
    Places(T),
}

/// The files as they were read.
pub(super) struct DemandFiles<'a> {
    flags: &'a Flags,
    zones: Option<(&'a Path, Given<Places>)>,
    weights: Option<Given<Table<'a>>>,
    study_area: Option<(&'a Path, Places)>,
}

/// The same, as a request and its answer need them.
pub(super) struct Demand {
    pub(super) weights: Option<v1::Grid>,
    pub(super) weight_unit: String,
    pub(super) zones: Option<v1::Grid>,
    pub(super) zone_names: BTreeMap<i64, String>,
    /// 1 in the study area's cells.
    pub(super) inside: Option<Vec<u8>>,
}

impl<'a> DemandFiles<'a> {
    pub(super) fn read(flags: &'a Flags, layers: &mut Layers) -> Result<Self> {
        let demand = &flags.demand;
        let zones = demand.zones.as_deref().map(|path| read_zones(path, flags, layers));
        let zones = demand.zones.as_deref().zip(zones.transpose()?);
        let weights =
            demand.weights.as_ref().map(|path| read_weights(path, flags, layers)).transpose()?;
        let study_area = demand.study_area.as_deref().map(|path| {
            let table = TableFlags::new(path, "polygon", &demand.study_area_where);
            table.places(layers.reader, layers.base.as_ref()).map(|places| (path, places))
        });
        Ok(Self { flags, zones, weights, study_area: study_area.transpose()? })
    }

    /// The places that a grid must be laid over.
    pub(super) fn tables(&self) -> impl Iterator<Item = (&Path, &Places)> {
        let weights = match &self.weights {
            Some(Given::Places(table)) => Some((table.flags.path, &table.places)),
            _ => None,
        };
        let zones = match &self.zones {
            Some((path, Given::Places(places))) => Some((*path, places)),
            _ => None,
        };
        let study_area = self.study_area.as_ref().map(|(path, places)| (*path, places));
        [weights, study_area, zones].into_iter().flatten()
    }

    pub(super) fn place(self, base: &Base) -> Result<Demand> {
        let asked = &self.flags.demand;
        let inside =
            self.study_area.map(|(path, places)| areas::inside(path, &places, base)).transpose()?;
        let (weights, noun) = match self.weights {
            Some(Given::Cells(cells)) => (Some(*cells), "people"),
            Some(Given::Places(table)) => {
                let column = weight_column(&table, asked.weight_column.as_deref())?;
                column.iter().try_for_each(|&column| {
                    check_counts(&table, column, asked.weights_per.as_deref())
                })?;
                let noun = if column.is_some() { "people" } else { "places" };
                (Some(Layer::Read(sum_into_cells(&table, column, base)?.into())), noun)
            }
            None => (
                inside.clone().map(|it| Raster::new(base.shape, it)).transpose()?.map(Layer::Read),
                "cells",
            ),
        };
        let (zones, zone_names) = match self.zones {
            Some((path, Given::Places(places))) => {
                let (zones, names) =
                    areas::zones((path, &places), asked.zone_column.as_deref(), base)?;
                (Some(Layer::Read(zones.into())), names)
            }
            Some((_, Given::Cells(cells))) => (Some(*cells), BTreeMap::new()),
            None => Default::default(),
        };
        ensure!(
            inside.is_none() || !matches!(weights, Some(Layer::Served(_))),
            "--study-area needs --weights from a file, and not from the server"
        );
        let message = |layer: Option<Layer>, outside: f32| {
            let cut = |raster: &Raster| match &inside {
                Some(inside) => {
                    raster.clone().masked(Raster::new(base.shape, inside.clone())?.grid)
                }
                None => Ok(raster.clone()),
            };
            layer
                .map(|layer| layer.message(|raster| cut(raster)?.filled_compactly(outside)))
                .transpose()
        };
        Ok(Demand {
            weights: message(weights, 0.0)?,
            weight_unit: printable(asked.weight_unit.as_deref().unwrap_or(noun)),
            zones: message(zones, NO_ZONE as f32)?,
            zone_names,
            inside,
        })
    }
}

fn read_zones(path: &Path, flags: &Flags, layers: &mut Layers) -> Result<Given<Places>> {
    let is_table = flags.demand.zone_column.is_some();
    if named_grid(path).is_some() && !is_table && flags.demand.zones_where.is_empty() {
        return layers.classes(path, Holds::Numbers).map(Box::new).map(Given::Cells);
    }
    let options = Some(layers.options(Holds::Numbers)).filter(|_| !is_table);
    let table = TableFlags::new(path, "zone", &flags.demand.zones_where);
    match table.content(layers.reader, layers.base.as_ref(), options.as_ref())? {
        Content::Places(places) => Ok(Given::Places(places)),
        Content::Raster(zones) => {
            let zones = layers.turn(zones, path)?;
            layers.line_up(&zones, path)?;
            let zones = layers.without_fills(zones, path)?;
            check_cells(&zones, path, |zone| zone.fract() == 0.0, "zones are whole numbers")?;
            Ok(Given::Cells(Layer::Read(zones).into()))
        }
    }
}

fn read_weights<'a>(
    path: &'a Path,
    flags: &'a Flags,
    layers: &mut Layers,
) -> Result<Given<Table<'a>>> {
    let asked = &flags.demand;
    let (is_table, per) = (asked.weight_column.is_some(), asked.weights_per.as_ref());
    let per =
        per.map(|area| if area.contains('/') { area.clone() } else { format!("people/{area}") });
    let unit = |stated: Option<&str>| {
        console::about(path, |_| Weight::of(per.as_deref(), stated, "--weights-per"))
    };
    if named_grid(path).is_some() {
        ensure!(!is_table && asked.weights_where.is_empty(), "a served grid is no table of places");
        let weights = layers.amounts(path, Holds::Numbers)?;
        if let (Layer::Served(grid), Some(Weight::Density(_))) = (&weights, unit(weights.unit())?) {
            return Err(unconverted(grid));
        }
        return Ok(Given::Cells(weights.into()));
    }
    let options = Some(layers.options(Holds::Numbers)).filter(|_| !is_table);
    let table = table_flags(path, "place", &asked.weights_where, flags);
    let raster = match table.content(layers.reader, layers.base.as_ref(), options.as_ref())? {
        Content::Raster(raster) => layers.turn(raster, path)?,
        Content::Places(places) => {
            return Table::new(table, places, layers.reader, layers.base.as_ref())
                .map(Given::Places);
        }
    };
    let mut weights = layers.without_fills(raster, path)?.into_amounts()?;
    let rule = "weights are from 0 up; if that marks no data, give it as --nodata";
    check_cells(&weights, path, |weight| (0.0..f64::INFINITY).contains(&weight), rule)?;
    let is_apart =
        layers.base.as_ref().is_some_and(|base| people::are_on_other_grid(&weights, base));
    if !is_apart {
        layers.line_up(&weights, path)?;
        weights.georeference = layers.base.as_ref().and_then(|base| base.georeference.clone());
    }
    let stated = weights.unit.take();
    if let Some(Weight::Density(area)) = unit(stated.as_deref())? {
        let size = flags.ground.cell_size.filter(|_| !is_apart);
        weights = console::about(path, |_| people::from_density(&weights, area, size, path))?;
    }
    if let Some(base) = layers.base.as_ref().filter(|_| is_apart) {
        weights = console::about(path, |notes| people::regrid(&weights, base, notes))?.into();
    }
    Ok(Given::Cells(Layer::Read(weights).into()))
}

fn check_cells(
    raster: &Raster,
    path: &Path,
    is_valid: impl Fn(f64) -> bool + Sync,
    rule: &str,
) -> Result<()> {
    let Some(at) = raster.position(|value| value.is_some_and(|value| !is_valid(value))) else {
        return Ok(());
    };
    bail!(
        "{}: {at} is {}, but {rule}",
        console::name(path),
        raster.grid.get(at).unwrap_or(f64::NAN)
    )
}

/// The column that was `asked` for, or else the one of people. With none, each place weighs 1.
fn weight_column(table: &Table, asked: Option<&str>) -> Result<Option<usize>> {
    match asked {
        Some("1") => return Ok(table.column("1").ok()),
        Some(heading) => return table.column(heading).map(Some),
        None => {}
    }
    let heading = |&column: &usize| quoted(&table.places.headings()[column]);
    console::about(table.flags.path, |notes| {
        let (people, id) = (table.places.people_columns(), table.id_heading());
        let mut numbers = table.places.number_columns();
        numbers.retain(|&column| id != Some(&table.places.headings()[column]));
        match if people.is_empty() { &numbers[..] } else { &people[..] } {
            [] => notes.add("each place weighs 1"),
            [column] if !people.is_empty() => {
                notes.add(format!("its column {} gives the weights", heading(column)))
            }
            columns => bail!(
                "give --weight-column to say which column has the weights, such as {}; \
                 or --weight-column 1 to count each place once",
                columns.iter().take(5).map(heading).collect::<Vec<_>>().join(" or ")
            ),
        }
        Ok(people.first().copied())
    })
}

/// Refuses a `column` of densities, unless the user has said that they are `per` cell.
fn check_counts(table: &Table, column: usize, per: Option<&str>) -> Result<()> {
    let heading = &table.places.headings()[column];
    ensure!(
        per.map_or(!names_density(heading), |per| per == "cell"),
        "{}: {} is a density, but a table's weights are counts; multiply it by each place's area, \
         or give --weights-per cell to take it as it is",
        console::name(table.flags.path),
        quoted(heading)
    );
    Ok(())
}

/// The weight of each cell. A polygon's is spread evenly over the cells in it.
fn sum_into_cells(table: &Table, column: Option<usize>, base: &Base) -> Result<Grid> {
    let placed: Vec<Placed> = table.place(base, |_| false, "")?;
    let weights = column.map(|column| table.numbers(column, &placed, None, true)).transpose()?;
    let areas =
        Areas::new(&table.places, base, &mut Default::default()).ok().filter(|_| weights.is_some());
    let (mut points, mut spread) = (BTreeMap::new(), Vec::new());
    for (nth, &(index, at)) in placed.iter().enumerate() {
        let weight = weights.as_ref().map_or(1.0, |weights| weights[nth]);
        let cells = areas.as_ref().map(|areas| areas.cells(index)).transpose()?.flatten();
        let Some((runs, share)) = cells.filter(|(runs, _)| !runs.is_empty()) else {
            *points.entry(at).or_insert(0.0) += weight;
            continue;
        };
        if spread.is_empty() {
            spread = memory::zeroed::<f64>(base.shape.cells())?;
        }
        let each = weight * share / runs.iter().map(|run| run.cols.len()).sum::<usize>() as f64;
        for run in runs {
            let row = &mut spread[base.shape.index(Position::new(run.row, 0))..];
            row[run.cols].iter_mut().for_each(|cell| *cell += each);
        }
    }
    if spread.is_empty() {
        return Ok(Grid::sparse(base.shape.rows(), base.shape.cols(), 0.0, points)?);
    }
    points.into_iter().for_each(|(at, weight)| spread[base.shape.index(at)] += weight);
    Ok(Raster::new(base.shape, spread)?.grid)
}
