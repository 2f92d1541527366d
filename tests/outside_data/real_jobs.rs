//! Two real jobs for SpreadStones. The totals are those of OR-Tools 9.15's `SimpleMinCostFlow` on
//! the grid's edges, with one more node that takes what each cell may keep beyond its fewest.

use gridsolve::{
    grid::Grid,
    solver::{Control, stones},
};

use crate::read;

fn table<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<Vec<f64>> {
    lines.map(|line| line.split(',').map(|number| number.parse().unwrap()).collect()).collect()
}

fn fewest_moves(cols: usize, [stones, at_least, at_most]: [Vec<f64>; 3]) -> i64 {
    let grid = |cells: Vec<f64>| Grid::new(cells.len() / cols, cols, cells).unwrap();
    let mut request = stones::Request::new(grid(stones));
    (request.at_least, request.at_most) = (Some(grid(at_least)), Some(grid(at_most)));
    stones::solve(request, &Control::new()).unwrap().total_moves
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn londons_docks_are_brought_to_between_30_and_70_percent_full() {
    const CELLS_PER_DEGREE: f64 = 111_320.0 / 200.0;
    // A dock is its number, latitude, longitude, bikes and capacity.
    let docks = table(read("points/london_cycle_hire.csv").lines().skip(1));
    let north = docks.iter().map(|dock| dock[1]).fold(f64::MIN, f64::max);
    let west = docks.iter().map(|dock| dock[2]).fold(f64::MAX, f64::min);
    let (rows, cols) = (49, 82);
    let mut grids = [(); 3].map(|()| vec![0.0; rows * cols]);
    for dock in &docks {
        let row = ((north - dock[1]) * CELLS_PER_DEGREE) as usize;
        let col = ((dock[2] - west) * CELLS_PER_DEGREE * 51.5_f64.to_radians().cos()) as usize;
        let counts = [dock[3], (dock[4] * 3.0 / 10.0).ceil(), (dock[4] * 7.0 / 10.0).floor()];
        grids.iter_mut().zip(counts).for_each(|(grid, count)| grid[row * cols + col] += count);
    }
    assert_eq!(fewest_moves(cols, grids), 10_997);
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn maunga_whau_is_levelled_to_130_or_131() {
    let rows = table(read("rasters/maunga_whau_elevation.csv").lines());
    let heights = rows.concat();
    let [low, high] = [130.0, 131.0].map(|height| vec![height; heights.len()]);
    assert_eq!(fewest_moves(rows[0].len(), [heights, low, high]), 2_267_338);
}
