//! Maps of coverage: distances as heat or in bands, and service areas.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    Reduced,
    canvas::{Colour, INK, PAPER, mix},
    figure::{ColourScale, Legend, Side, round_step},
    scene::{Scene, UNREACHED},
};
use crate::formats::rounded;

/// Draws `distances`, which are in `unit` and reach `farthest`.
pub(crate) fn heat_map(
    scene: &Scene,
    distances: &Reduced,
    farthest: f64,
    unit: &str,
) -> Result<Vec<u8>> {
    let most = if farthest > 0.0 { farthest } else { 1.0 };
    let is_whole =
        !scene.frame.is_reduced() && scene.bins().all(|bin| distances.sum(bin).fract() == 0.0);
    let tick = round_step(most).max(if is_whole { 1.0 } else { 0.0 });
    // Bands of one colour show lines of equal distance.
    let band = (tick / 2.0).max(if is_whole && tick <= 2.0 { 1.0 } else { 0.0 });
    let last_band = (most / band).floor().max(1.0);
    let colour = |distance: f64| {
        let share = ((distance / band).floor() / last_band).min(1.0);
        colorous::YELLOW_ORANGE_RED.eval_continuous(share).into_array()
    };
    // A band that is one whole number has that number at its middle.
    let shift = if is_whole && band == 1.0 { 0.5 } else { 0.0 };
    let shifted = |distance: f64| colour(distance + shift);
    let scale =
        ColourScale { label: unit, least: -shift, most: most + shift, colour: &shifted, tick };
    let mut figure =
        scene.draw_ground(Side::Scale(&scale), distances, |bin| distances.mean(bin).map(colour));
    scene.number_cells(&mut figure, distances);
    scene.finish(figure)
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

pub(crate) fn banded_map(scene: &Scene, distances: &Reduced, bands: &Bands) -> Result<Vec<u8>> {
    /// As the contract has it, so that a cell has the colour of the share that counts it.
    const REACH: f64 = 1.0 + 1e-12;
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
    let legend =
        Legend { headings: [bands.unit.into(), bands.weight_unit.into()], rows: rows.collect() };
    let mut figure = scene.draw_ground(Side::Legend(&legend), distances, |bin| {
        let distance = distances.mean(bin)?;
        Some(colour(thresholds.partition_point(|threshold| threshold * REACH < distance)))
    });
    scene.number_cells(&mut figure, distances);
    scene.finish(figure)
}

/// Draws the cells that each station serves, given the number of every cell's `nearest`.
pub(crate) fn service_areas(scene: &Scene, nearest: &Reduced) -> Result<Vec<u8>> {
    let owner = |bin: usize| nearest.sample(bin).map(|number| number as usize);
    let colours = colour_areas(scene, owner);
    let mut figure = scene.draw_ground(Side::Nothing, nearest, |bin| Some(colours[&owner(bin)?]));
    let opacity = if scene.has_zones() { 0.2 } else { 0.45 };
    figure.draw_borders(INK, opacity, |a, b| owner(a).zip(owner(b)).is_some_and(|(a, b)| a != b));
    scene.finish(figure)
}

/// A colour for each area that differs from its neighbours', as far as the palette allows.
fn colour_areas(scene: &Scene, owner: impl Fn(usize) -> Option<usize>) -> BTreeMap<usize, Colour> {
    // Its grey would pass for cells that are not reached.
    let palette: Vec<_> = colorous::SET3
        .iter()
        .map(|colour| colour.into_array())
        .filter(|[red, green, blue]| red != green || green != blue)
        .collect();
    let mut neighbours = BTreeMap::<usize, BTreeSet<usize>>::new();
    for (bin, area) in scene.bins().filter_map(|bin| Some((bin, owner(bin)?))) {
        neighbours.entry(area).or_default();
        let before = [1, scene.frame.bins[0]].map(|back| bin.checked_sub(back).and_then(&owner));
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
