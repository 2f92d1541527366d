//! Trips on open ground: a k-d tree finds a destination's station, and its route needs no search.

use crate::{
    Result,
    grid::Position,
    solver::{
        Control, Metric,
        blocks::sort_by_key,
        coverage::{
            lanes::Distance,
            problem::Problem,
            ruler::{Offset, Ruler},
        },
    },
};

/// So few stations are tried one by one.
const LEAF: usize = 8;

/// A row, a column and a number.
type Station = [u32; 3];
/// The least and the greatest row, and the same of the columns.
type Bounds = [[u32; 2]; 2];

/// A slice is split at its middle station, along the longer side of its bounds.
pub(crate) struct StationTree {
    stations: Vec<Station>,
    bounds: Bounds,
    ruler: Ruler,
}

impl StationTree {
    pub(crate) fn memory(problem: &Problem) -> usize {
        usize::from(!problem.destinations.is_empty())
            * problem.station_count()
            * size_of::<Station>()
    }

    /// Empty if there are no destinations.
    pub(crate) fn new(problem: &Problem, control: &Control) -> Result<Self> {
        let count = Self::memory(problem) / size_of::<Station>();
        let (mut stations, mut bounds) = (Vec::with_capacity(count), [[u32::MAX, 0]; 2]);
        for (number, at) in (0..count as u32).zip(problem.all_stations()) {
            control.check()?;
            let station = [at.row as u32, at.col as u32, number];
            bounds = [0, 1].map(|axis| {
                [bounds[axis][0].min(station[axis]), bounds[axis][1].max(station[axis])]
            });
            stations.push(station);
        }
        // Only the lowest number in a cell can be nearest, and copies would defeat the pruning.
        sort_by_key(&mut stations, |&station| station, control)?;
        stations.dedup_by_key(|&mut [row, col, _]| (row, col));
        build(&mut stations, bounds, control)?;
        let ruler = Ruler::new(problem.ground.metric, problem.ground.cell_size);
        Ok(Self { stations, bounds, ruler })
    }

    /// The number, position and distance of the station that the tiles give as the nearest.
    pub(crate) fn nearest(&self, problem: &Problem, at: Position) -> Option<(u32, Position, f64)> {
        let mut best = None;
        self.descend(&self.stations, self.bounds, [at.row as u32, at.col as u32], &mut best);
        let (offset, [row, col, number]) = best?;
        let distance = match problem.ground.metric {
            Metric::Manhattan if problem.counts_steps() => {
                (offset.rows + offset.cols).length(problem.ground.cell_size.width)
            }
            _ => self.ruler.length(offset),
        };
        let station = Position::new(row as usize, col as usize);
        (distance <= problem.distance_limit).then_some((number, station, distance))
    }

    fn descend(
        &self,
        stations: &[Station],
        bounds: Bounds,
        at: [u32; 2],
        best: &mut Option<(Offset, Station)>,
    ) {
        let offset =
            |to: [u32; 2]| Offset { rows: at[0].abs_diff(to[0]), cols: at[1].abs_diff(to[1]) };
        let inside = [0, 1].map(|axis| at[axis].max(bounds[axis][0]).min(bounds[axis][1]));
        if best.is_some_and(|(nearest, _)| self.ruler.compare(offset(inside), nearest).is_gt()) {
            return;
        }
        let middle = stations.len() / 2;
        let tried = if stations.len() <= LEAF { stations } else { &stations[middle..=middle] };
        for &station @ [row, col, number] in tried {
            let order = |(nearest, [.., lowest]): (Offset, Station)| {
                self.ruler.compare(offset([row, col]), nearest).then(number.cmp(&lowest))
            };
            if best.is_none_or(|best| order(best).is_lt()) {
                *best = Some((offset([row, col]), station));
            }
        }
        if stations.len() > LEAF {
            let axis = longer_side(bounds);
            let [low, high] = halves(bounds, axis, stations[middle][axis]);
            let mut parts = [(&stations[..middle], low), (&stations[middle + 1..], high)];
            if at[axis] > stations[middle][axis] {
                parts.reverse();
            }
            parts
                .into_iter()
                .for_each(|(stations, bounds)| self.descend(stations, bounds, at, best));
        }
    }
}

fn build(stations: &mut [Station], bounds: Bounds, control: &Control) -> Result<()> {
    if stations.len() <= LEAF {
        return control.check();
    }
    let axis = longer_side(bounds);
    let (before, middle, after) =
        stations.select_nth_unstable_by_key(stations.len() / 2, |station| station[axis]);
    let [low, high] = halves(bounds, axis, middle[axis]);
    build(before, low, control).and_then(|()| build(after, high, control))
}

fn longer_side([rows, cols]: Bounds) -> usize {
    usize::from(cols[1] - cols[0] > rows[1] - rows[0])
}

fn halves(bounds: Bounds, axis: usize, cut: u32) -> [Bounds; 2] {
    let (mut low, mut high) = (bounds, bounds);
    (low[axis][1], high[axis][0]) = (cut, cut);
    [low, high]
}

/// Where a shortest route over open ground starts, turns and ends. It turns at most once.
pub(crate) fn straight_route(metric: Metric, from: Position, to: Position) -> Vec<Position> {
    let diagonal = from.row.abs_diff(to.row).min(from.col.abs_diff(to.col));
    let toward = |from: usize, to: usize| if to > from { from + diagonal } else { from - diagonal };
    let turn = match metric {
        Metric::Manhattan => Position::new(from.row, to.col),
        Metric::Chessboard | Metric::Octile => {
            Position::new(toward(from.row, to.row), toward(from.col, to.col))
        }
        Metric::Euclidean => to,
    };
    let mut route = vec![from, turn, to];
    route.dedup();
    route
}
