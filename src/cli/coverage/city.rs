//! From a raster's values to the city's four kinds of cell.

use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::flags::{ClassFlags, Flags};
use crate::{
    cli::{
        classes::Values,
        console,
        map::{Ground, Layer, Layers, is_fill},
    },
    formats::{
        Notes, counted,
        legend::{BUILDING, EMPTY, OBSTACLE, STATION},
        memory,
        options::Holds,
        raster::Raster,
        rounded,
    },
    grid::{CellType, Cells, Grid, Position, Shape},
};

const LEGEND: &str = "a city holds 0 (empty land), 1 (station), 2 (building) or 3 (obstacle). \
    Pick classes with --station-values and --obstacle-values, or give a cost surface as --costs";

/// The kind of each cell of the file `path`.
pub(super) fn read(path: &Path, flags: &Flags, layers: &mut Layers) -> Result<Layer<Vec<u8>>> {
    let greatest = picks(&flags.classes).map(|(.., values)| values.greatest()).reduce(f64::max);
    match layers.classes(path, greatest.map_or(Holds::Legend, Holds::Picks))? {
        Layer::Read(raster) => {
            console::about(path, |notes| classify(&raster, flags, notes)).map(Layer::Read)
        }
        Layer::Served(grid) => {
            ensure!(
                greatest.is_none(),
                "classes cannot be picked from a served grid, which must hold 0 to 3"
            );
            Ok(Layer::Served(grid))
        }
    }
}

/// The city of `kinds`, or else of empty land, in which the cells with no height are obstacles.
/// Stations and buildings on other rasters' obstacles are refused or left out.
pub(super) fn settle(
    kinds: Option<Vec<u8>>,
    shape: Shape,
    (ground, heights): (&Ground, Option<&Raster>),
    flags: &Flags,
) -> Result<Grid> {
    let heights = heights.filter(|heights| heights.first_gap().is_some());
    let mut kinds = match kinds {
        Some(kinds) => kinds,
        None if heights.is_some() => memory::zeroed(shape.cells())?,
        None => return Ok(Grid::zeros(shape)),
    };
    let lacks_height = |at| heights.is_some_and(|heights| heights.value(at).is_none());
    if let Some(path) =
        flags.file.as_ref().filter(|_| flags.ground.has_costs() || heights.is_some())
    {
        console::about(path, |notes| {
            let is_closed = |at| ground.is_closed(at, lacks_height(at));
            clear_blocked(&mut kinds, shape, is_closed, flags.listed.skip_misplaced, notes)
        })?;
    }
    if let Some((heights, path)) = heights.zip(flags.slope.elevations.as_ref()) {
        let gaps = kinds.iter_mut().zip(heights.values()).filter(|(_, height)| height.is_none());
        let gaps = counted(gaps.map(|(kind, _)| *kind = OBSTACLE).count(), "cell");
        console::tell(&format!(
            "{}: {gaps} with no height taken as obstacles",
            console::name(path)
        ));
    }
    Ok(Raster::new(shape, kinds)?.grid)
}

fn clear_blocked(
    kinds: &mut [u8],
    shape: Shape,
    is_closed: impl Fn(Position) -> bool,
    skip_misplaced: bool,
    notes: &mut Notes,
) -> Result<()> {
    for (kind, noun) in [(STATION, "station"), (BUILDING, "building")] {
        let cells = kinds.iter_mut().enumerate().filter(|(_, cell)| **cell == kind);
        let mut blocked = cells.filter(|&(index, _)| is_closed(shape.position(index))).peekable();
        let Some(first) = blocked.peek().map(|&(index, _)| shape.position(index)) else { continue };
        let all = counted(blocked.map(|(_, cell)| *cell = OBSTACLE).count(), noun);
        let what = format!("{all} on cells with no data or no way across, the first at {first}");
        ensure!(skip_misplaced, "it has {what}; --skip-misplaced leaves such {noun}s out");
        notes.add(format!("skipped {what}"));
    }
    Ok(())
}

/// Whether the values that no flag picks are read by the legend, 0 to 3. If not, they are empty
/// land. Without the legend, a city needs its stations from somewhere.
fn uses_legend(flags: &Flags) -> bool {
    let lists_stations = flags.listed.stations.is_some() || !flags.listed.station.is_empty();
    let picks_any = picks(&flags.classes).next().is_some();
    !(flags.classes.station_values.is_some() || (picks_any && lists_stations))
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
fn classify(raster: &Raster, flags: &Flags, notes: &mut Notes) -> Result<Vec<u8>> {
    /// Not a kind: two flags pick the value, or it is not in the legend.
    const FAULT: u8 = u8::MAX;
    let picks: Vec<_> = picks(&flags.classes)
        .map(|(kind, flag, values)| (kind, flag, values.in_raster(raster)))
        .collect();
    // A range such as 100.. is not meant to make stations of a fill value.
    let claims = |value: Option<f64>| {
        let fill = value.filter(|&value| is_fill(value));
        picks.iter().filter(move |(kind, _, values)| {
            values.contains(value) && (*kind == OBSTACLE || fill.is_none_or(|it| values.names(it)))
        })
    };
    let uses_legend = uses_legend(flags);
    let kind_of = |value: Option<f64>| {
        let mut claims = claims(value);
        match (claims.next(), claims.next(), value) {
            (Some(&(kind, ..)), None, _) => kind,
            (Some(_), Some(_), _) => FAULT,
            (None, _, Some(value @ (0.0 | 1.0 | 2.0 | 3.0))) if uses_legend => value as u8,
            (None, _, Some(_)) if uses_legend => FAULT,
            (None, ..) => EMPTY,
        }
    };
    let kinds = raster.map(kind_of)?;
    if kinds.contains(&FAULT) {
        let at = raster.shape().position(kinds.iter().take_while(|&&kind| kind != FAULT).count());
        let value = raster.value(at);
        if let [(_, flag, _), (_, other, _), ..] = claims(value).collect::<Vec<_>>()[..] {
            bail!("{flag} and {other} both pick the cell at {at}");
        }
        bail!("{at} is {}, but {LEGEND}; {}", value.unwrap_or(f64::NAN), describe_values(raster));
    }
    if claims(None).next().is_none() && raster.first_gap().is_some() {
        let gaps = counted(raster.count(|value| value.is_none()), "cell");
        notes.add(format!(
            "{gaps} with no data taken as empty land; --obstacle-values nodata blocks them"
        ));
    }
    for (_, flag, values) in &picks {
        if raster.position(|value| values.contains(value)).is_none() {
            notes.add(format!("{flag} picks no cell; {}", describe_values(raster)));
        }
    }
    Ok(kinds)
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

/// A city in the form that is quickest to send: as a list of cells if they are few, or else as
/// bits if it has only stations.
pub(super) fn compact(city: &Grid) -> Grid {
    /// Testing this many bytes at once passes over empty land at the speed of memory.
    const RUN: usize = 64;
    /// A listed cell takes 16 bytes, and far longer than a packed one to make and to read.
    const CELLS_PER_LISTED: usize = 256;
    let Cells::Packed { data: kinds, .. } = city.cells() else { return city.clone() };
    let shape = city.shape();
    let union = |run: &[u8]| run.iter().fold(0, |union, kind| union | kind);
    let runs = kinds.chunks(RUN).enumerate().filter(|(_, run)| union(run) != EMPTY);
    let cells = runs.flat_map(|(index, run)| (index * RUN..).zip(run));
    let listed = cells.filter(|&(_, &kind)| kind != EMPTY);
    let most = shape.cells() / CELLS_PER_LISTED;
    let listed: Vec<_> = listed.take(most + 1).collect();
    let compacted = if listed.len() <= most {
        let listed = listed.into_iter().map(|(index, &kind)| (shape.position(index), kind.into()));
        Grid::sparse(shape.rows(), shape.cols(), 0.0, listed)
    } else if union(kinds) == STATION {
        let mut bits = Vec::with_capacity(CellType::Bit.grid_bytes(shape));
        kinds.chunks(shape.cols()).for_each(|row| pack_bits(row, &mut bits));
        Grid::packed(shape.rows(), shape.cols(), CellType::Bit, bits.into())
    } else {
        return city.clone();
    };
    compacted.unwrap_or_else(|_| city.clone())
}

/// Appends a row of zeros and ones, eight to a byte with the leftmost in the highest bit.
fn pack_bits(row: &[u8], bits: &mut Vec<u8>) {
    // The product has byte i's bit at 63 - i, and no two of its terms meet to make a carry.
    let pack = |cells: [u8; 8]| {
        (u64::from_le_bytes(cells).wrapping_mul(0x8040_2010_0804_0201) >> 56) as u8
    };
    let (eights, rest) = row.as_chunks();
    bits.extend(eights.iter().copied().map(pack));
    if !rest.is_empty() {
        bits.push(pack(std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0))));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compact_city_has_the_same_cells() {
        for (cols, every, kind) in
            (1..70).flat_map(|cols| [(cols, 3, 1), (cols, 5, 2), (cols, 997, 3)])
        {
            let cell =
                |index: usize| if (index * index + index / 7) % every == 1 { kind } else { 0 };
            let kinds: Vec<u8> = (0..40 * cols).map(cell).collect();
            let city = Grid::new(40, cols, kinds.clone()).unwrap();
            assert_eq!(compact(&city).to_vec::<u8>(), kinds, "{cols} columns, kind {kind}");
        }
    }
}
