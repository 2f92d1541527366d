//! From a set of cells to the rings that bound it, along the cells' sides.
//!
//! Cells that share sides make one polygon. Where two cells meet only at a corner, the boundary
//! passes between them if they are of different polygons, and otherwise joins them. So no ring
//! touches itself, and the polygons are valid by the rules of Simple Features.

use super::runs::Run;

/// Corners of cells as `[column, row]`, at each turn. The inside is on the left, with rows running
/// down, and the last corner leads back to the first.
pub(super) type Ring = Vec<[u32; 2]>;

/// The most memory that [`trace`] takes for each run, which is for runs that touch no other.
pub(super) const BYTES_PER_RUN: usize = 256;

/// The polygons of `runs`, which are in order and do not touch within a row. Each is an outer ring
/// and then its holes.
///
/// Run `i` has two sides: `2i` goes down its left end, and `2i + 1` up its right.
pub(super) fn trace(runs: &[Run]) -> Vec<Vec<Ring>> {
    let first_runs = first_runs(runs);
    let mut next = next_sides(runs, &first_runs);
    let (mut polygons, mut polygon_of) = (Vec::<Vec<Ring>>::new(), vec![0; runs.len()]);
    for start in 0..next.len() {
        let (mut ring, mut side) = (Ring::new(), start);
        while let Some(following) = next[side].take() {
            let ([_, end], [begin, _]) = (ends(runs, side), ends(runs, following));
            if end != begin {
                ring.extend([end, begin]);
            }
            side = following;
        }
        // The left end of a polygon's first run is on its outer ring.
        if start == 2 * first_runs[start / 2] {
            polygon_of[start / 2] = polygons.len();
            polygons.push(vec![ring]);
        } else if !ring.is_empty() {
            polygons[polygon_of[first_runs[start / 2]]].push(ring);
        }
    }
    polygons
}

/// The corners at which a side begins and ends.
fn ends(runs: &[Run], side: usize) -> [[u32; 2]; 2] {
    let Run { row, cols } = &runs[side / 2];
    let corners = match side % 2 {
        0 => [[cols.start, *row], [cols.start, row + 1]],
        _ => [[cols.end, row + 1], [cols.end, *row]],
    };
    corners.map(|corner| corner.map(|at| at as u32))
}

/// For each run, the first run of its polygon, by union and find.
fn first_runs(runs: &[Run]) -> Vec<usize> {
    fn root(parents: &mut [usize], mut run: usize) -> usize {
        while parents[run] != run {
            parents[run] = parents[parents[run]];
            run = parents[run];
        }
        run
    }
    let mut parents: Vec<usize> = (0..runs.len()).collect();
    let mut above = 0;
    for (index, run) in runs.iter().enumerate() {
        while (runs[above].row + 1, runs[above].cols.end) <= (run.row, run.cols.start) {
            above += 1;
        }
        let touches = |&other: &usize| {
            (runs[other].row + 1, runs[other].cols.start) < (run.row, run.cols.end)
        };
        for other in (above..index).take_while(touches) {
            let roots = [other, index].map(|run| root(&mut parents, run));
            parents[roots[0].max(roots[1])] = roots[0].min(roots[1]);
        }
    }
    (0..runs.len()).map(|run| root(&mut parents, run)).collect()
}

/// For each side, the one that follows it.
///
/// Along the line between two rows, the boundary runs from the first side that meets the line to
/// the second, from the third to the fourth, and so on. Of each pair, one arrives and one leaves.
fn next_sides(runs: &[Run], first_runs: &[usize]) -> Vec<Option<usize>> {
    let count = 2 * runs.len();
    let mut next = vec![None; count];
    // Where a side meets the line below its row, for 1, or the line above it, for 0.
    let meeting = |side: usize, line: usize| match runs.get(side / 2) {
        Some(Run { row, cols }) => (row + line, [cols.start, cols.end][side % 2]),
        None => (usize::MAX, 0),
    };
    let (mut upper, mut lower, mut waiting) = (0, 0, None);
    while upper < count {
        let is_upper = match meeting(upper, 1).cmp(&meeting(lower, 0)) {
            // At a corner, the boundary so far is that of the run which ends there.
            std::cmp::Ordering::Equal => {
                (upper % 2 == 1) != (first_runs[upper / 2] == first_runs[lower / 2])
            }
            order => order.is_lt(),
        };
        let cursor = if is_upper { &mut upper } else { &mut lower };
        let side = std::mem::replace(cursor, *cursor + 1);
        match waiting.take() {
            None => waiting = Some(side),
            Some(other) if is_upper == side.is_multiple_of(2) => next[side] = Some(other),
            Some(other) => next[other] = Some(side),
        }
    }
    next
}

#[cfg(test)]
mod tests {
    use ::geo::{Contains, LineString, MultiPolygon, Point, Polygon, Validation};
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;
    use crate::geo::runs::merge;

    #[test]
    fn polygons_are_valid_and_hold_just_their_cells() {
        const SIDE: usize = 9;
        let mut random = StdRng::seed_from_u64(1);
        for round in 0..300 {
            let share = f64::from(round % 10 + 1) / 10.0;
            let cells: Vec<_> = (0..SIDE * SIDE).map(|_| random.random_bool(share)).collect();
            let run = |at: usize| Run { row: at / SIDE, cols: at % SIDE..at % SIDE + 1 };
            let mut runs = (0..cells.len()).filter(|&at| cells[at]).map(run).collect();
            merge(&mut runs);
            let polygon = |rings: Vec<Ring>| {
                let line =
                    |ring: Ring| LineString::from_iter(ring.iter().map(|at| at.map(f64::from)));
                let mut rings = rings.into_iter().map(line);
                Polygon::new(rings.next().unwrap(), rings.collect())
            };
            let polygons: MultiPolygon = trace(&runs).into_iter().map(polygon).collect();
            assert_eq!(polygons.check_validation(), Ok(()), "{runs:?}");
            for (at, &is_in) in cells.iter().enumerate() {
                let centre = Point::new((at % SIDE) as f64 + 0.5, (at / SIDE) as f64 + 0.5);
                assert_eq!(polygons.contains(&centre), is_in, "{runs:?}");
            }
        }
    }
}
