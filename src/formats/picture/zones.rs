//! The borders and the names of zones.

use std::collections::BTreeMap;

use anyhow::Result;

use super::{
    backdrop::{Cover, CoverOf},
    canvas::{INK, Point},
    figure::Figure,
    frame::Frame,
    labels::{Labels, MOST_NAMES},
    reduce::{CellsOf, Reduced},
};
use crate::formats::shortened;

pub(crate) struct Zones<'a> {
    /// Each cell's index in `names`, or infinity for none.
    pub(crate) of: CellsOf<'a>,
    pub(crate) names: Vec<String>,
}

pub(super) struct ZoneMap<'a> {
    frame: Frame,
    names: &'a [String],
    /// Twice each bin's zone, and one more where it has no data.
    bins: Reduced,
}

impl<'a> ZoneMap<'a> {
    pub(super) fn new(zones: &'a Zones, frame: Frame, cover: Option<CoverOf>) -> Result<Self> {
        let bins = Reduced::labels(frame)?.filled_by(&|start, run| {
            let mut covers = vec![Cover::Nothing; run.len()];
            cover.iter().for_each(|cover| cover(start, &mut covers));
            (zones.of)(start, run);
            for (zone, cover) in run.iter_mut().zip(covers) {
                *zone = 2.0 * *zone + f64::from(cover == Cover::NoData);
            }
        })?;
        Ok(Self { frame, names: &zones.names, bins })
    }

    /// A bin's zone, and whether it has data.
    fn get(&self, bin: usize) -> (Option<usize>, bool) {
        let code = self.bins.get(bin).map(|code| code as usize);
        (code.map(|code| code / 2), code.is_some_and(|code| code % 2 == 0))
    }

    pub(super) fn draw_borders(&self, figure: &mut Figure) {
        figure.draw_borders(INK, 0.9, |a, b| self.get(a).0 != self.get(b).0);
    }

    /// Unless zones are many, writes each one's name as near to the centroid of its data as there is
    /// room.
    pub(super) fn write_names(&self, figure: &mut Figure, labels: &mut Labels) {
        /// The points between the places that are tried.
        const SPACING: usize = 5;
        let [across, down] = self.frame.size().map(|side| (0..side as usize).step_by(SPACING));
        let mut points = BTreeMap::<usize, Vec<Point>>::new();
        for at in down.flat_map(|y| across.clone().map(move |x| [x as f64, y as f64])) {
            if let (Some(zone), true) = self.get(self.frame.bin_at(at)) {
                points.entry(zone).or_default().push(at);
            }
        }
        if points.len() > MOST_NAMES {
            return;
        }
        for (zone, mut points) in points {
            let [x, y] = [0, 1]
                .map(|axis| points.iter().map(|at| at[axis]).sum::<f64>() / points.len() as f64);
            points.sort_by_key(|at| (at[0] - x).hypot(at[1] - y) as u64);
            // Farther out, a name would pass for the next zone's.
            points.truncate(points.len().div_ceil(3));
            labels.write_area(figure, &points, &shortened(&self.names[zone], 32));
        }
    }
}
