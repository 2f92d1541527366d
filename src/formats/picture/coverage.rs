//! Maps of coverage: values as heat or in bands, and service areas.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
};

use anyhow::Result;

use super::{
    backdrop::UNREACHED,
    canvas::{Colour, INK, PAPER, mix},
    frame::Frame,
    key::{Key, Symbol},
    reduce::{CellsOf, Reduced},
    scene::Scene,
    side::{ColourScale, Legend, Side, round_step},
};
use crate::formats::rounded;

/// What a heat map shows.
#[derive(Clone, Copy)]
pub(crate) enum Quantity {
    Distance,
    /// Something of which more is better.
    Supply,
}

/// Draws `values`, which are in `unit`.
pub(crate) fn heat_map(
    scene: &Scene,
    values: Reduced,
    quantity: Quantity,
    unit: &str,
    out: impl Write,
) -> Result<()> {
    let (palette, share_on_scale) = match quantity {
        Quantity::Distance => (colorous::YELLOW_ORANGE_RED, 1.0),
        // A few cells, as in a city's centre, would leave all others with the palest colour.
        Quantity::Supply => (colorous::YELLOW_GREEN_BLUE, 0.98),
    };
    let greatest = values.quantile(1.0).unwrap_or(1.0);
    let most = if scene.frame.bin_count() > 1000 { values.quantile(share_on_scale) } else { None };
    let most = most.unwrap_or(greatest);
    let is_whole = !scene.frame.is_reduced() && values.all().all(|value| value.fract() == 0.0);
    let tick = round_step(most).max(if is_whole { 1.0 } else { 0.0 });
    // Bands of one colour show lines of equal value.
    let band = (tick / 2.0).max(if is_whole && tick <= 2.0 { 1.0 } else { 0.0 });
    let last_band = (most / band).floor().max(1.0);
    let colour = |value: f64| {
        palette.eval_continuous(((value / band).floor() / last_band).min(1.0)).into_array()
    };
    // A band that is one whole number has that number at its middle.
    let shift = if is_whole && band == 1.0 { 0.5 } else { 0.0 };
    let shifted = |value: f64| colour(value + shift);
    let label =
        if most < greatest { format!("{unit}, up to {}", rounded(greatest)) } else { unit.into() };
    let scale =
        ColourScale { label: &label, least: -shift, most: most + shift, colour: &shifted, tick };
    let figure = scene.draw_values(&Side::Scale(scale), values, colour)?;
    scene.finish(figure, out)
}

/// Draws the share of each bin's `weights` that is `served`. They are in `unit`.
pub(crate) fn share_map(
    scene: &Scene,
    served: Reduced,
    weights: CellsOf,
    unit: &str,
    out: impl Write,
) -> Result<()> {
    const EMPTY: Colour = [246, 246, 242];
    let percent = served.into_percent_of(Reduced::means(scene.frame)?.filled_by(weights)?);
    let colour = |percent: f64| {
        colorous::RED_YELLOW_BLUE.eval_continuous(0.15 + 0.007 * percent).into_array()
    };
    let mut key = Key::default();
    key.add(Symbol::Patch(EMPTY), &format!("no {unit}"));
    let label = format!("% of {unit}");
    let scale = ColourScale { label: &label, least: 0.0, most: 100.0, colour: &colour, tick: 20.0 };
    let (figure, backdrop) = scene.draw_ground(&Side::Scale(scale), key, |bin| {
        Some(percent.get(bin).map_or(EMPTY, colour))
    })?;
    drop((percent, backdrop));
    scene.finish(figure, out)
}

/// The distances that divide a map into bands.
pub(crate) struct Bands<'a> {
    pub(crate) thresholds: &'a [f64],
    pub(crate) unit: &'a str,
    /// What the shares are of.
    pub(crate) weight_unit: &'a str,
    /// For the band up to each threshold, then for the one beyond the last, and then for what is
    /// not reached.
    pub(crate) shares: Vec<String>,
}

pub(crate) fn banded_map(
    scene: &Scene,
    distances: Reduced,
    bands: &Bands,
    out: impl Write,
) -> Result<()> {
    let (thresholds, count) = (bands.thresholds, bands.thresholds.len());
    // Paler than the heat map's, since wide bands of its darkest would drown borders and routes.
    let colour = |band: usize| {
        let heat =
            colorous::YELLOW_ORANGE_RED.eval_continuous(0.06 + 0.74 * band as f64 / count as f64);
        mix(heat.into_array(), PAPER, 0.25)
    };
    let class = |band: usize| match (band.checked_sub(1), thresholds.get(band)) {
        (None, Some(&to)) => (colour(band), format!("up to {}", rounded(to))),
        (Some(less), Some(&to)) => {
            (colour(band), format!("{} to {}", rounded(thresholds[less]), rounded(to)))
        }
        (Some(less), None) if band == count => {
            (colour(band), format!("over {}", rounded(thresholds[less])))
        }
        _ => (UNREACHED, "not reached".into()),
    };
    let rows = bands.shares.iter().enumerate().map(|(band, share)| {
        let (colour, name) = class(band);
        (colour, [name, share.clone()])
    });
    let headings = [bands.unit.into(), bands.weight_unit.into()];
    let legend = Side::Legend(Legend { headings, rows: rows.collect() });
    // Rounded as the bins are, so that a cell at a threshold has the colour of the share that counts it.
    let figure = scene.draw_values(&legend, distances, |distance| {
        colour(thresholds.partition_point(|&threshold| (threshold as f32) < distance as f32))
    })?;
    scene.finish(figure, out)
}

/// Draws the cells that each station serves, given the number of every cell's `nearest`.
pub(crate) fn service_areas(scene: &Scene, nearest: Reduced, out: impl Write) -> Result<()> {
    let owner = |bin: usize| nearest.get(bin).map(|number| number as usize);
    let colours = colour_areas(scene.frame, owner);
    let (mut figure, backdrop) =
        scene.draw_ground(&Side::Nothing, Key::default(), |bin| Some(colours[&owner(bin)?]))?;
    let opacity = if scene.zones.is_some() { 0.2 } else { 0.45 };
    figure.draw_borders(INK, opacity, |a, b| {
        backdrop.colours[a] != backdrop.colours[b]
            && owner(a).zip(owner(b)).is_some_and(|(a, b)| a != b)
    });
    drop((nearest, backdrop));
    scene.finish(figure, out)
}

/// A colour for each area that differs from its neighbours', as far as the palette allows.
fn colour_areas(frame: Frame, owner: impl Fn(usize) -> Option<usize>) -> BTreeMap<usize, Colour> {
    // Its grey would pass for cells that are not reached.
    let palette: Vec<_> = colorous::SET3
        .iter()
        .map(|colour| colour.into_array())
        .filter(|[red, green, blue]| red != green || green != blue)
        .collect();
    let mut neighbours = BTreeMap::<usize, BTreeSet<usize>>::new();
    for (bin, area) in (0..frame.bin_count()).filter_map(|bin| Some((bin, owner(bin)?))) {
        neighbours.entry(area).or_default();
        let before = [1, frame.bins[0]].map(|back| bin.checked_sub(back).and_then(&owner));
        for other in before.into_iter().flatten().filter(|&other| other != area) {
            neighbours.entry(area.max(other)).or_default().insert(area.min(other));
        }
    }
    let mut colours = BTreeMap::new();
    for (area, earlier) in neighbours {
        let mut choices = palette.iter().cycle().skip(area % palette.len()).take(palette.len());
        let free =
            choices.find(|&colour| earlier.iter().all(|other| colours.get(other) != Some(colour)));
        colours.insert(area, *free.unwrap_or(&palette[0]));
    }
    colours
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        formats::picture::{Heading, Orientation, Zones},
        grid::{Position, Shape},
    };

    #[test]
    fn a_picture_takes_under_sixteen_bytes_a_pixel() {
        const SIDE: usize = 700;
        let frame = Frame::within([SIDE; 2], Shape::new(SIDE, SIDE).unwrap(), 1.0);
        let rows = |start: Position, run: &mut [f64]| run.fill((start.row / 350) as f64);
        let scene = Scene {
            frame,
            heading: Heading { title: "Title".into(), subtitle: None },
            orientation: Orientation { cell_size: None, unit: None, varies: false, north: None },
            noun: "station",
            cover: Some(&|_, _| ()),
            has_crowd: false,
            zones: Some(Zones { of: &rows, names: vec!["North".into(), "South".into()] }),
            markers: BTreeMap::new(),
            routes: Vec::new(),
        };
        let used = allocation_counter::measure(|| {
            let values = Reduced::means(frame).unwrap().filled_by(&rows).unwrap();
            heat_map(&scene, values, Quantity::Distance, "m", std::io::sink()).unwrap();
        });
        // What is asked for only to see that it is there is never touched.
        assert!((used.bytes_max as usize) < 16 * SIDE * SIDE + super::super::memory::SPARE);
    }
}
