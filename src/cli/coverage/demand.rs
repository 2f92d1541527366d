//! Who is to be served: the weight and the zone of each cell.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail, ensure};

use super::{
    flags::Flags,
    ground::Ground,
    layers::Layers,
    places::{PlaceFile, Role},
    served::Input,
};
use crate::{
    cli::{
        console,
        input::{Content, named_grid},
    },
    formats::raster::Raster,
    grid::Grid,
};

/// The contract's zone of a cell that is in none.
const NO_ZONE: f32 = -1.0;

pub(super) fn read_zones(path: &Path, layers: &mut Layers) -> Result<Input> {
    Input::of(path, |path| {
        let zones = layers.read(path)?;
        let rule = "zones are whole numbers";
        console::about(path, |_| check_cells(&zones, |zone| zone.fract() == 0.0, rule))?;
        zones.filled_compactly(NO_ZONE)
    })
}

fn check_cells(raster: &Raster, is_valid: impl Fn(f64) -> bool + Sync, rule: &str) -> Result<()> {
    match raster.position(|value| value.is_some_and(|value| !is_valid(value))) {
        Some(at) => bail!("{at} is {}, but {rule}", raster.grid.get(at).unwrap_or(f64::NAN)),
        None => Ok(()),
    }
}

/// The file that `--weights` names.
pub(super) enum Weights<'a> {
    Cells(Input),
    Places(PlaceFile<'a>),
}

impl<'a> Weights<'a> {
    pub(super) fn read(path: &'a Path, flags: &Flags, layers: &mut Layers) -> Result<Self> {
        let has_column = flags.demand.weight_column.is_some();
        if let Some(name) = named_grid(path) {
            ensure!(!has_column, "--weight-column needs a table of places, and not a served grid");
            return Ok(Self::Cells(Input::Served(name.into())));
        }
        let content = Role::Weight.with_columns(flags, layers.raster(), |columns| {
            if has_column {
                layers.reader.places(path, columns).map(Content::Places)
            } else {
                layers.reader.raster_or_places(path, &layers.options(), columns)
            }
        })?;
        match content {
            Content::Places(places) => {
                if !has_column {
                    let name = console::name(path);
                    console::tell(&format!("{name}: each place weighs 1; see --weight-column"));
                }
                PlaceFile::new(path, Role::Weight, places, flags).map(Self::Places)
            }
            Content::Raster(raster) => {
                layers.add(path, &raster)?;
                console::about(path, |_| {
                    let weights = raster.into_amounts()?;
                    let rule = "weights are from 0 up; if that marks no data, declare it as nodata";
                    check_cells(&weights, |weight| (0.0..f64::INFINITY).contains(&weight), rule)?;
                    Ok(Self::Cells(Input::Read(weights.filled_compactly(0.0)?)))
                })
            }
        }
    }

    pub(super) fn table(&mut self) -> Option<&mut PlaceFile<'a>> {
        match self {
            Self::Cells(_) => None,
            Self::Places(table) => Some(table),
        }
    }

    /// The weight of each cell, which for places is their sum.
    pub(super) fn into_cells(self, ground: &Ground, flags: &Flags) -> Result<Input> {
        let table = match self {
            Self::Cells(cells) => return Ok(cells),
            Self::Places(table) => table,
        };
        let mut sums = BTreeMap::new();
        for place in table.place(ground, flags)? {
            *sums.entry(place.at).or_default() += place.number.unwrap_or(1.0);
        }
        let shape = ground.city.shape();
        Ok(Input::Read(Grid::sparse(shape.rows(), shape.cols(), 0.0, sums)?))
    }
}
