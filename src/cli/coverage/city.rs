//! From a raster's values to the city's four kinds of cell.

use anyhow::{Result, bail};

use super::{Flags, flags::ClassFlags};
use crate::{
    cli::classes::Values,
    formats::{Notes, counted, raster::Raster, rounded},
    grid::Grid,
};

pub(super) const EMPTY: u8 = 0;
pub(super) const STATION: u8 = 1;
const BUILDING: u8 = 2;
pub(super) const OBSTACLE: u8 = 3;

const LEGEND: &str = "a city holds 0 (empty land), 1 (station), 2 (building) or 3 (obstacle). \
    Pick classes with --station-values and --obstacle-values, or give a cost surface as --costs";

/// Whether the values that no flag picks are read by the legend, 0 to 3. If not, they are empty
/// land. Without the legend, a city needs its stations from somewhere.
fn uses_legend(flags: &Flags) -> bool {
    let lists_stations = flags.listed.stations.is_some() || !flags.listed.station.is_empty();
    let has_stations_elsewhere =
        flags.classes.station_values.is_some() || (picks_classes(flags) && lists_stations);
    !has_stations_elsewhere
}

/// Whether any flag picks values. If none does, every cell must be from 0 to 3.
pub(super) fn picks_classes(flags: &Flags) -> bool {
    picks(&flags.classes).next().is_some()
}

/// For each flag that picks values: the kind of cell, the flag's name and the values.
fn picks(flags: &ClassFlags) -> impl Iterator<Item = (u8, &'static str, &Values)> {
    let picks = [
        (STATION, "--station-values", &flags.station_values),
        (BUILDING, "--building-values", &flags.building_values),
        (OBSTACLE, "--obstacle-values", &flags.obstacle_values),
    ];
    picks.into_iter().filter_map(|(kind, flag, values)| Some((kind, flag, values.as_ref()?)))
}

/// The kind of each of `raster`'s cells.
pub(super) fn classify(raster: &Raster, flags: &Flags, notes: &mut Notes) -> Result<Grid> {
    let picks: Vec<_> = picks(&flags.classes)
        .map(|(kind, flag, values)| (kind, flag, values.in_raster(raster)))
        .collect();
    let (shape, uses_legend) = (raster.shape(), uses_legend(flags));
    let mut cells = Vec::with_capacity(shape.cells());
    let (mut was_picked, mut gaps) = ([false; 4], 0);
    for value in raster.values() {
        let at = || shape.position(cells.len());
        let mut claims = picks.iter().filter(|(.., values)| values.contains(value));
        let kind = match (claims.next(), value) {
            (Some(&(kind, flag, _)), _) => {
                if let Some((_, other, _)) = claims.next() {
                    bail!("{flag} and {other} both pick the cell at {}", at());
                }
                was_picked[usize::from(kind)] = true;
                kind
            }
            (None, None) => {
                gaps += 1;
                EMPTY
            }
            (None, Some(_)) if !uses_legend => EMPTY,
            (None, Some(value @ (0.0 | 1.0 | 2.0 | 3.0))) => value as u8,
            (None, Some(value)) => {
                bail!("{} is {value}, but {LEGEND}; {}", at(), describe_values(raster))
            }
        };
        cells.push(kind);
    }
    if gaps > 0 {
        let gaps = counted(gaps, "cell");
        notes.add(format!(
            "{gaps} with no data taken as empty land; --obstacle-values nodata blocks them"
        ));
    }
    for (_, flag, _) in picks.iter().filter(|(kind, ..)| !was_picked[usize::from(*kind)]) {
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
