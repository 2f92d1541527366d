//! A k-d tree of stations, with a ball around each subtree.

use super::space::{Point, Space};
use crate::{
    Result,
    solver::{
        Control,
        reals::{greatest, least},
    },
};

/// So few stations are tried one by one.
const LEAF: usize = 8;
/// A subtree of so many is worth another thread.
const SHARED: usize = 1 << 12;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Station {
    pub(super) point: Point,
    pub(super) delay: f64,
    pub(super) index: u32,
}

/// Holds some stations, or some cells. Its radius is a chord.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ball {
    pub(super) centre: Point,
    pub(super) radius: f64,
    /// The least of its stations'.
    pub(super) delay: f64,
}

impl Station {
    #[inline(always)]
    pub(super) fn ball(&self) -> Ball {
        Ball { centre: self.point, radius: 0.0, delay: self.delay }
    }
}

pub(super) struct Tree {
    stations: Vec<Station>,
    /// In order: those of the lower half, the root's, and those of the upper half.
    balls: Vec<Ball>,
}

#[derive(Clone, Copy)]
pub(super) struct Subtree<'a> {
    stations: &'a [Station],
    balls: &'a [Ball],
}

impl Tree {
    pub(super) fn memory(stations: usize) -> usize {
        stations * size_of::<Station>() + 2 * stations.div_ceil(LEAF) * size_of::<Ball>()
    }

    pub(super) fn new(mut stations: Vec<Station>, space: Space, control: &Control) -> Result<Self> {
        let mut balls = vec![Ball::default(); 2 * stations.len().div_ceil(LEAF).max(1) - 1];
        build(&mut stations, &mut balls, space, control)?;
        Ok(Self { stations, balls })
    }

    pub(super) fn root(&self) -> Subtree<'_> {
        Subtree { stations: &self.stations, balls: &self.balls }
    }
}

/// How many of a subtree's stations are in its lower half, and where its own ball is.
#[inline(always)]
fn split(balls: usize) -> (usize, usize) {
    let lower_leaves = balls.div_ceil(2) / 2;
    (lower_leaves * LEAF, (2 * lower_leaves).saturating_sub(1))
}

fn build(
    stations: &mut [Station],
    balls: &mut [Ball],
    space: Space,
    control: &Control,
) -> Result<()> {
    control.check()?;
    let (mut low, mut high, mut delay) = ([f64::MAX; 3], [f64::MIN; 3], f64::INFINITY);
    for station in &*stations {
        low = std::array::from_fn(|axis| least(low[axis], station.point[axis]));
        high = std::array::from_fn(|axis| greatest(high[axis], station.point[axis]));
        delay = least(delay, station.delay);
    }
    let centre = std::array::from_fn(|axis| low[axis].midpoint(high[axis]));
    let radius = space.squared(centre, low).max(space.squared(centre, high)).sqrt();
    let (middle, root) = split(balls.len());
    balls[root] = Ball { centre, radius, delay };
    if balls.len() == 1 {
        return Ok(());
    }

    let side = |&axis: &usize| {
        let mut corner = low;
        corner[axis] = high[axis];
        space.squared(low, corner).to_bits()
    };
    let axis = (0..3).max_by_key(side).unwrap_or(0);
    stations.select_nth_unstable_by(middle, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    let is_shared = stations.len() > SHARED;
    let ((lower, upper), (before, after)) =
        (stations.split_at_mut(middle), balls.split_at_mut(root));
    let mut lower = || build(lower, before, space, control);
    let mut upper = || build(upper, &mut after[1..], space, control);
    let (lower, upper) = if is_shared { rayon::join(lower, upper) } else { (lower(), upper()) };
    lower.and(upper)
}

impl<'a> Subtree<'a> {
    #[inline(always)]
    fn ball(self) -> &'a Ball {
        &self.balls[split(self.balls.len()).1]
    }

    #[inline(always)]
    fn halves(self) -> Option<[Self; 2]> {
        let Self { stations, balls } = self;
        let (middle, root) = split(balls.len());
        (balls.len() > 1).then(|| {
            [
                Self { stations: &stations[..middle], balls: &balls[..root] },
                Self { stations: &stations[middle..], balls: &balls[root + 1..] },
            ]
        })
    }

    /// Visits each station whose own ball and those around it all pass `test`.
    pub(super) fn visit(self, test: &impl Fn(&Ball) -> bool, found: &mut impl FnMut(&Station)) {
        match self.halves() {
            Some(halves) => halves
                .into_iter()
                .filter(|half| test(half.ball()))
                .for_each(|half| half.visit(test, found)),
            None => self.stations.iter().filter(|station| test(&station.ball())).for_each(found),
        }
    }

    /// Keeps in `best` the stations of the lowest `key`, by that and then by index. A ball's key is
    /// at most those of its stations.
    pub(super) fn rank(self, key: &impl Fn(&Ball) -> f64, best: &mut [Ranked]) {
        let Some(halves) = self.halves() else {
            return self
                .stations
                .iter()
                .for_each(|station| offer(best, key(&station.ball()), station));
        };
        let mut halves = halves.map(|half| (key(half.ball()), half));
        if halves[1].0 < halves[0].0 {
            halves.swap(0, 1);
        }
        for (least, half) in halves {
            if best.last().is_some_and(|last| least <= last.key) {
                half.rank(key, best);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ranked {
    /// Infinite while there is no station.
    pub(super) key: f64,
    pub(super) station: Station,
}

impl Default for Ranked {
    fn default() -> Self {
        Self { key: f64::INFINITY, station: Station::default() }
    }
}

/// Puts a station in its place among the `best`, if it has one.
#[inline(always)]
pub(super) fn offer(best: &mut [Ranked], key: f64, station: &Station) {
    for place in (0..best.len()).rev() {
        let held = &best[place];
        if !(key < held.key || key == held.key && station.index < held.station.index) {
            return;
        }
        let held = *held;
        best[place] = Ranked { key, station: *station };
        if let Some(next) = best.get_mut(place + 1) {
            *next = held;
        }
    }
}
