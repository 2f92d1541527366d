//! A raster for a server to hold. No call can convert it, so it is given the units that requests
//! have: heights in metres, costs for each metre, and weights for each cell.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::{
    base::Base,
    fills,
    ground::to_cost_per_length,
    layers::{Layer, Layers},
    people,
    units::{Distance, Friction, Height, Unit, Weight, is_no_unit, is_ratio},
};
use crate::{
    cli::{console, input::Reader},
    formats::{options::Holds, quoted, raster::Raster},
    grid::CellType,
    server::NamedGrid,
    solver::Control,
};

/// The file `path`, whose `unit` the user may have given.
pub(in crate::cli) fn read(
    name: &str,
    path: &Path,
    unit: Option<&str>,
    reader: &Reader,
) -> Result<NamedGrid> {
    let mut layers = Layers::new(reader);
    let (Layer::Read(mut raster), Some(base)) =
        (layers.amounts(path, Holds::Numbers)?, layers.base)
    else {
        unreachable!("no server was asked for its grids");
    };
    let placement = base.placement()?;
    let stated = unit.map(str::to_owned).or(raster.unit.take());
    if may_be_costs(&raster, stated.as_deref()) && !reader.has_nodata(path) {
        fills::check_border(&raster, path)?;
    }
    let (raster, unit) = console::about(path, |_| convert(raster, stated.as_deref(), &base))?;
    // A real number that marks no data is often spelt inexactly, so its cells become NaN.
    let mut grid = match (raster.nodata, raster.cell_type()) {
        (None, _) => NamedGrid::new(name, raster.grid),
        (Some(_), CellType::Float32) => NamedGrid::new(name, raster.filled(f32::NAN)?),
        (Some(_), CellType::Float64) => NamedGrid::new(name, raster.filled(f64::NAN)?),
        (Some(nodata), _) => NamedGrid::new(name, raster.grid).with_nodata(nodata),
    };
    if let Some(placement) = placement {
        grid = grid.with_placement(placement);
    }
    Ok(grid.with_unit(unit))
}

/// Which part a grid will play is not known. Masks and classes are whole, and costs seldom are.
fn may_be_costs(raster: &Raster, unit: Option<&str>) -> bool {
    match unit {
        Some(unit) => Friction::parse(unit).is_some_and(|unit| match unit {
            Friction::PerLength { .. } => true,
            Friction::PerCell { time } => time.is_some(),
            Friction::Speed(_) => false,
        }),
        None => raster.position(|value| value.is_some_and(|it| it.fract() != 0.0)).is_some(),
    }
}

/// The raster in the unit that a request would have, and the name of that.
fn convert(raster: Raster, stated: Option<&str>, base: &Base) -> Result<(Raster, String)> {
    let times = |raster: Raster, factor: f64| match factor {
        1.0 => Ok(raster),
        _ => raster.with_values(|value| value * factor),
    };
    let Some(text) = stated.filter(|text| !is_no_unit(text)) else {
        let place = base.georeference.as_ref().filter(|_| stated.is_none());
        return match place.map(|place| place.crs.metres_per_height_unit()).transpose()?.flatten() {
            Some(metres) => Ok((times(raster, metres)?, "m".into())),
            None => Ok((raster, String::new())),
        };
    };
    if let Some(Height(metres)) = Height::parse(text) {
        return Ok((times(raster, metres)?, "m".into()));
    }
    match (Friction::parse(text), Weight::parse(text)) {
        (Some(Friction::PerCell { time: None }), _) => Ok((raster, text.into())),
        (Some(Friction::PerLength { metres: 1.0, .. }), _) => Ok((raster, text.into())),
        (Some(unit), _) => {
            let side =
                if matches!(unit, Friction::PerCell { .. }) { side_of_cells(base)? } else { 1.0 };
            let top = unit.time().and_then(Distance::symbol).unwrap_or("cost");
            Ok((raster.with_values(to_cost_per_length(Some(unit), side))?, format!("{top}/m")))
        }
        (_, Some(Weight::Density(area))) => {
            Ok((people::from_density(&raster, area, None, &base.path)?, "people".into()))
        }
        _ if is_ratio(text) => {
            bail!("the unit {} is not understood; give --grid-unit", quoted(text))
        }
        _ => Ok((raster, text.into())),
    }
}

/// The side that the service will take every cell to have.
fn side_of_cells(base: &Base) -> Result<f64> {
    let size = match base.is_on_globe() {
        true => base.map()?.measure(&Control::new())?.cell_size().map(|it| [it.width, it.height]),
        false => Some(base.placement()?.map_or([1.0; 2], |placement| placement.sides())),
    };
    let square = size.filter(|[width, height]| (width / height - 1.0).abs() < 1e-3);
    square.map(|[side, _]| side).context(
        "its costs are for each cell, but its cells are not squares of one size; give it costs for \
         each metre, or serve it with --grid-unit NAME=none and send a cell_size of 1 by 1",
    )
}
