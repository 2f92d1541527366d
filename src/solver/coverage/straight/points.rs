//! The points of a band's cells, a block at a time.

use std::ops::Range;

use super::{
    block::{LANES, Run},
    lines::Lines,
    space::Point,
};
use crate::solver::reals::least;

pub(super) struct BandPoints<'a> {
    lines: &'a Lines,
    cols: Range<usize>,
    /// On a cylindrical map a point is its row's factors times its column's. These are the cosines
    /// and sines of the band's longitudes, and the radius and height of each row of the strip.
    meridians: Vec<[[f64; LANES]; 2]>,
    parallels: Vec<[f64; 2]>,
    rows: Range<usize>,
    row: Vec<Point>,
}

impl<'a> BandPoints<'a> {
    pub(super) fn new(lines: &'a Lines, cols: Range<usize>) -> Self {
        let mut meridians = Vec::new();
        if let Some(map) = lines.map.as_ref().filter(|map| map.is_cylindrical()) {
            meridians.extend(cols.clone().step_by(LANES).map(|first| {
                let run: [_; LANES] =
                    std::array::from_fn(|lane| map.meridian((first + lane).min(cols.end - 1)));
                [0, 1].map(|axis| run.map(|meridian| meridian[axis]))
            }));
        }
        Self { lines, cols, meridians, parallels: Vec::new(), rows: 0..0, row: Vec::new() }
    }

    pub(super) fn start_strip(&mut self, rows: Range<usize>) {
        self.parallels.clear();
        if let Some(map) = self.lines.map.as_ref().filter(|_| !self.meridians.is_empty()) {
            self.parallels.extend(rows.clone().map(|row| map.parallel(row)));
        }
        self.rows = rows;
    }

    /// Writes these `runs` of each row of the strip.
    #[inline(always)]
    pub(super) fn read(&mut self, runs: Range<usize>, out: &mut [Run]) {
        let start = self.cols.start + runs.start * LANES;
        let cols = start..self.cols.end.min(start + runs.len() * LANES);
        for (row, out) in self.rows.clone().zip(out.chunks_exact_mut(runs.len())) {
            if let Some(&[radius, height]) = self.parallels.get(row - self.rows.start) {
                for (run, [cos, sin]) in out.iter_mut().zip(&self.meridians[runs.clone()]) {
                    for lane in 0..LANES {
                        let centre = [radius * cos[lane], radius * sin[lane], height];
                        [run[0][lane], run[1][lane], run[2][lane]] =
                            self.lines.space.scaled(centre);
                    }
                }
            } else if self.lines.is_uniform() {
                let last = (cols.end - 1) as f64;
                for (run, first) in out.iter_mut().zip(cols.clone().step_by(LANES)) {
                    run[0] = [row as f64; LANES];
                    run[1] = std::array::from_fn(|lane| least(first as f64 + lane as f64, last));
                }
            } else {
                self.row.resize(runs.len() * LANES, Point::default());
                self.lines.points(row, cols.clone(), &mut self.row);
                let last = self.row[cols.len() - 1];
                self.row[cols.len()..].fill(last);
                for (run, points) in out.iter_mut().zip(self.row.as_chunks::<LANES>().0) {
                    *run = [0, 1, 2].map(|axis| points.map(|point| point[axis]));
                }
            }
        }
    }
}
