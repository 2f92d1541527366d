//! From a raster's values to the city's four kinds of cell.

use anyhow::{Result, bail};

use super::Flags;
use crate::{
    formats::{
        Notes, counted,
        raster::{Raster, cells_of},
        rounded,
    },
    grid::Grid,
};

pub(super) const EMPTY: u8 = 0;
pub(super) const STATION: u8 = 1;
const BUILDING: u8 = 2;
pub(super) const OBSTACLE: u8 = 3;

/// Whether the values that no flag picks are read by the legend, 0 to 3. If not, they are empty
/// land. Without the legend, a city needs its stations from somewhere.
pub(super) fn uses_legend(flags: &Flags) -> bool {
    let picks_others = flags.obstacle_values.is_some() || flags.building_values.is_some();
    let lists_stations = flags.stations.is_some() || !flags.station.is_empty();
    flags.station_values.is_none() && !(picks_others && lists_stations)
}

pub(super) fn classify(raster: &Raster, flags: &Flags, notes: &mut Notes) -> Result<Grid> {
    let picks = [
        (STATION, "--station-values", &flags.station_values),
        (BUILDING, "--building-values", &flags.building_values),
        (OBSTACLE, "--obstacle-values", &flags.obstacle_values),
    ];
    let picks: Vec<_> = picks
        .into_iter()
        .filter_map(|(kind, flag, values)| Some((kind, flag, values.as_ref()?.in_raster(raster))))
        .collect();
    let (shape, legend) = (raster.shape(), uses_legend(flags));
    let mut cells = Vec::with_capacity(shape.cells());
    let (mut picked, mut gaps) = ([false; 4], 0);
    for value in raster.values() {
        let at = || shape.position(cells.len());
        let mut claims = picks.iter().filter(|(.., values)| values.contains(value));
        let kind = match (claims.next(), claims.next(), value) {
            (Some((_, one, _)), Some((_, other, _)), _) => {
                bail!("{one} and {other} both pick the cell at {}", at())
            }
            (Some(&(kind, ..)), ..) => {
                picked[usize::from(kind)] = true;
                kind
            }
            (.., None) => {
                gaps += 1;
                EMPTY
            }
            _ if !legend => EMPTY,
            (.., Some(value @ (0.0 | 1.0 | 2.0 | 3.0))) => value as u8,
            (.., Some(value)) => bail!(
                "{} is {value}, but a city holds 0 (empty land), 1 (station), 2 (building) or 3 (obstacle). \
                 Pick classes with --station-values and --obstacle-values, or give a cost surface as --costs; {}",
                at(),
                describe_values(raster)
            ),
        };
        cells.push(kind);
    }
    if gaps > 0 {
        notes.add(format!(
            "{} with no data taken as empty land; --obstacle-values nodata blocks them",
            counted(gaps, "cell")
        ));
    }
    for (_, flag, _) in picks.iter().filter(|(kind, ..)| !picked[usize::from(*kind)]) {
        notes.add(format!("warning: {flag} picks no cell; {}", describe_values(raster)));
    }
    Ok(Raster::new(shape, cells)?.grid)
}

/// Lists a raster's values, or gives their range if they are many.
fn describe_values(raster: &Raster) -> String {
    const MOST_LISTED: usize = 24;
    let (mut distinct, mut least, mut most) = (Vec::new(), f64::INFINITY, f64::NEG_INFINITY);
    for value in raster.values().flatten() {
        (least, most) = (least.min(value), most.max(value));
        if distinct.len() <= MOST_LISTED && !distinct.contains(&value) {
            distinct.push(value);
        }
    }
    distinct.sort_by(f64::total_cmp);
    match distinct.len() {
        0 => "it has no data at all".into(),
        1..=MOST_LISTED => format!(
            "its values are {}",
            distinct.into_iter().map(rounded).collect::<Vec<_>>().join(", ")
        ),
        _ => format!("its values run from {} to {}", rounded(least), rounded(most)),
    }
}

/// A cost surface with +Infinity where it has no data.
pub(super) fn costs(raster: &Raster) -> Result<Grid> {
    if raster.first_gap().is_none() {
        Ok(raster.grid.clone())
    } else if cells_of(&raster.grid).all(|cost| cost.is_nan() || f64::from(cost as f32) == cost) {
        raster.filled(f32::INFINITY)
    } else {
        raster.filled(f64::INFINITY)
    }
}
