//! Stations sorted by column, so that a band finds those that bear on it without seeing the city.

use std::ops::Range;

use crate::{
    Result,
    grid::Position,
    solver::{Control, Metric, blocks::sort_by_key, coverage::problem::Problem},
};

/// Stations are ordered by column, then row, then number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Station {
    pub(super) col: u32,
    pub(super) row: u32,
    /// 0 if stations are not numbered.
    pub(super) number: u32,
}

pub(super) struct StationList {
    /// Sorted, with only the lowest number of those that share a cell.
    stations: Vec<Station>,
    /// The columns that have a station.
    cols: Vec<u32>,
    /// Where each of them starts in `stations`, and then the end.
    starts: Vec<usize>,
    /// Empty unless ties can be hidden. Otherwise a binary tree of minima: node `i` is over nodes
    /// `2i` and `2i + 1`, and the second half holds the stations' numbers.
    lowest: Vec<u32>,
}

impl StationList {
    pub(super) const BYTES_PER_STATION: usize =
        size_of::<Station>() + size_of::<usize>() + 3 * size_of::<u32>();

    pub(super) fn empty() -> Self {
        Self { stations: Vec::new(), cols: Vec::new(), starts: vec![0], lowest: Vec::new() }
    }

    pub(super) fn new(problem: &Problem, control: &Control) -> Result<Self> {
        let (shape, city) = (problem.shape(), &problem.city.stations);
        let mut stations = Vec::with_capacity(Self::most_stations(problem));
        let mut add = |at: Position| {
            let number = if problem.output.is_numbered() { stations.len() as u32 } else { 0 };
            stations.push(Station { col: at.col as u32, row: at.row as u32, number });
            control.check()
        };
        problem.stations.iter().copied().try_for_each(&mut add)?;
        match holes(problem) {
            // The nearest station to a cell without one always has a neighbour without one.
            Some(holes) => holes
                .iter()
                .flat_map(|&hole| neighbours(shape.position(hole)))
                .filter(|&at| shape.contains(at) && city.contains(shape.index(at)))
                .try_for_each(add)?,
            None => city.iter(true).map(|cell| shape.position(cell)).try_for_each(add)?,
        }
        sort_by_key(&mut stations, |&station| station, control)?;
        stations.dedup_by_key(|station| (station.col, station.row));

        let most_cols = stations.len().min(shape.cols());
        let (mut cols, mut starts) =
            (Vec::with_capacity(most_cols), Vec::with_capacity(most_cols + 1));
        starts.push(0);
        for column in stations.chunk_by(|a, b| a.col == b.col) {
            starts.push(starts[cols.len()] + column.len());
            cols.push(column[0].col);
        }
        // Under chessboard, a station that is not its column's nearest can tie with the nearest.
        let hides_ties =
            problem.ground.metric == Metric::Chessboard && problem.output.is_numbered();
        let lowest = if hides_ties { tree_of_minima(&stations) } else { Vec::new() };
        Ok(Self { stations, cols, starts, lowest })
    }

    pub(super) fn most_stations(problem: &Problem) -> usize {
        let city = holes(problem).map_or(problem.city.stations.count(), |holes| 4 * holes.len());
        problem.listed_count() + city
    }

    pub(super) fn stations(&self) -> &[Station] {
        &self.stations
    }

    /// Where each occupied column among `cols` starts in `stations`, and then where the last ends.
    fn starts_in(&self, cols: &Range<usize>) -> &[usize] {
        let from = |col: usize| self.cols.partition_point(|&occupied| (occupied as usize) < col);
        &self.starts[from(cols.start)..=from(cols.end)]
    }

    pub(super) fn in_cols(&self, cols: Range<usize>) -> &[Station] {
        let starts = self.starts_in(&cols);
        &self.stations[starts[0]..starts[starts.len() - 1]]
    }

    /// The stations of each occupied column among `cols`.
    pub(super) fn columns(&self, cols: &Range<usize>) -> impl Iterator<Item = &[Station]> {
        self.starts_in(cols).windows(2).map(|ends| &self.stations[ends[0]..ends[1]])
    }

    pub(super) fn has_hidden_ties(&self) -> bool {
        !self.lowest.is_empty()
    }

    /// The lowest number in column `col` within `reach` rows of `row`, if ties can be hidden.
    pub(super) fn lowest_number(&self, col: u32, row: u32, reach: u32) -> u32 {
        let index = self.cols.partition_point(|&occupied| occupied < col);
        let column = &self.stations[self.starts[index]..self.starts[index + 1]];
        let leaf = self.stations.len() + self.starts[index];
        let from = |row: u32| leaf + column.partition_point(|station| station.row < row);
        let (mut start, mut end) = (from(row.saturating_sub(reach)), from(row + reach + 1));
        let mut lowest = u32::MAX;
        while start < end {
            lowest = lowest.min(self.lowest[start]).min(self.lowest[end - 1]);
            (start, end) = (start.div_ceil(2), end / 2);
        }
        lowest
    }
}

/// The cells without a station, if only the stations beside them need listing.
pub(super) fn holes(problem: &Problem) -> Option<&[usize]> {
    problem.city.stations.holes().filter(|_| !problem.output.is_numbered())
}

/// Those off the top or left edge wrap to positions that no city contains.
fn neighbours(Position { row, col }: Position) -> [Position; 4] {
    [(row.wrapping_sub(1), col), (row + 1, col), (row, col.wrapping_sub(1)), (row, col + 1)]
        .map(|(row, col)| Position::new(row, col))
}

fn tree_of_minima(stations: &[Station]) -> Vec<u32> {
    let mut tree = vec![0; stations.len()];
    tree.extend(stations.iter().map(|station| station.number));
    for node in (1..stations.len()).rev() {
        tree[node] = tree[2 * node].min(tree[2 * node + 1]);
    }
    tree
}
