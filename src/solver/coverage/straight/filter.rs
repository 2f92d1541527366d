//! Which stations can be among the nearest to any cell of a block.
//!
//! The stations that are nearest to the block's centre are its *rivals*. Another is dropped if each
//! of them beats it throughout the block's ball, as in the filtering algorithm of Kanungo and others
//! (2002). The margin is above any rounding, so a tie is never dropped, and a cell's answer does not
//! depend on the block that it is in.

use super::{
    space::{Point, Space},
    tree::{Ball, Ranked, Station, Subtree, offer},
};
use crate::solver::reals::{greatest, least};

/// Shares of a chord or its square, and of a length, that are above their errors.
const CHORD_MARGIN: f64 = 1e-12;
const LENGTH_MARGIN: f64 = 1e-9;

/// How stations are put in order.
#[derive(Clone, Copy)]
pub(super) struct Ranking {
    pub(super) space: Space,
    /// Without delays a key is the square of a chord, and with them a distance.
    pub(super) has_delays: bool,
    /// The stations that each cell keeps: 1, or 2 for backup.
    pub(super) layers: usize,
}

impl Ranking {
    /// A station's key at `point`, or one that is at most those of a ball's stations.
    #[inline(always)]
    pub(super) fn key(self, point: Point, ball: &Ball) -> f64 {
        let squared = self.space.squared(point, ball.centre);
        let chord = || match ball.radius > 0.0 {
            true => greatest(squared.sqrt() * (1.0 - CHORD_MARGIN) - ball.radius, 0.0),
            false => squared.sqrt(),
        };
        match self.has_delays {
            true => least(self.space.length(chord()) + ball.delay, f64::MAX),
            false if ball.radius > 0.0 => chord() * chord(),
            false => squared,
        }
    }

    /// Gives `found` the stations of `tree` that may matter to the cells of `block`.
    pub(super) fn gather(self, tree: Subtree, block: &Ball, mut found: impl FnMut(&Station)) {
        let mut rivals = [Ranked::default(); 2];
        let rivals = &mut rivals[..self.layers];
        tree.rank(&|ball| self.key(block.centre, ball), rivals);
        tree.visit(&|ball| !self.is_beaten(block, rivals, ball), &mut found);
    }

    /// Moves those of `stations` that may matter to the front, and gives that part.
    pub(super) fn filter<'a>(self, stations: &'a mut [Station], block: &Ball) -> &'a mut [Station] {
        let mut rivals = [Ranked::default(); 2];
        let rivals = &mut rivals[..self.layers];
        for station in &*stations {
            offer(rivals, self.key(block.centre, &station.ball()), station);
        }
        let mut kept = 0;
        for next in 0..stations.len() {
            let is_kept = !self.is_beaten(block, rivals, &stations[next].ball());
            stations.swap(kept, next);
            kept += usize::from(is_kept);
        }
        &mut stations[..kept]
    }

    #[inline(always)]
    fn is_beaten(self, block: &Ball, rivals: &[Ranked], ball: &Ball) -> bool {
        let squared_gap = |rival: &Ranked| self.space.squared(rival.station.point, ball.centre);
        let gap = |rival: &Ranked| squared_gap(rival).sqrt() + ball.radius;
        if self.has_delays {
            let leads = |rival: &Ranked| self.leads(block, &rival.station, ball, gap(rival));
            return rivals.iter().all(|rival| rival.key < f64::MAX && leads(rival));
        }
        // Across the block, a difference of squares changes by twice the gap for each step.
        let (key, spread) = (self.key(block.centre, ball), block.radius * block.radius);
        rivals.iter().fold(true, |all, rival| {
            let lead = key - rival.key - CHORD_MARGIN * (key + spread);
            let gap = if ball.radius > 0.0 { gap(rival).powi(2) } else { squared_gap(rival) };
            all & (lead > 0.0) & (lead * lead > 4.0 * spread * gap)
        })
    }

    /// With delays, whether `rival` beats all the stations of a `ball`, at most `gap` from it.
    #[inline(always)]
    fn leads(self, block: &Ball, rival: &Station, ball: &Ball, gap: f64) -> bool {
        let (space, radius) = (self.space, block.radius);
        let own = space.squared(block.centre, rival.point).sqrt();
        let other = space.squared(block.centre, ball.centre).sqrt() - ball.radius;
        // By Dunkl and Williams's inequality, a difference of chords changes no faster than this.
        let slope = 2.0 * gap / greatest(own + other - 2.0 * radius, gap + f64::MIN_POSITIVE);
        let farthest = least(own + radius, space.longest_chord());
        let lead = other - own - radius * slope - CHORD_MARGIN * (farthest + gap);
        // Lengths are convex, so a lead is worth least nearby, and a lag costs most far away.
        let chord = if lead > 0.0 { greatest(own - radius, 0.0) } else { farthest };
        let theirs = space.length(greatest(chord + lead, 0.0)) + ball.delay;
        let margin = LENGTH_MARGIN * (space.length(farthest) + rival.delay);
        least(theirs, f64::MAX) > space.length(chord) + rival.delay + margin
    }
}
