//! The legs of travel in any direction, from their definition.

/// The cost of the leg from each place to each other, or infinity. The places are the cells' centres,
/// by index, and then the corners inside the grid. An obstacle's cost is infinite.
pub(crate) fn costs(cells: &[f64], cols: usize, [height, width]: [f64; 2]) -> Vec<Vec<f64>> {
    let cost_at = |row: f64, col: f64| cells[row as usize * cols + col as usize];
    let centres = (0..cells.len()).map(|cell| [(cell / cols) as f64, (cell % cols) as f64]);
    let is_wall = |[row, col]: [f64; 2], turn: f64| {
        cost_at(row - 0.5, col - turn).min(cost_at(row + 0.5, col + turn)).is_infinite()
    };
    let corners = centres
        .clone()
        .filter(|&[row, col]| row > 0.0 && col > 0.0)
        .map(|[row, col]| [row - 0.5, col - 0.5])
        .filter(|&corner| !is_wall(corner, 0.5) && !is_wall(corner, -0.5));
    let places: Vec<_> = centres.chain(corners).collect();

    let leg = |from: [f64; 2], to: [f64; 2]| {
        let [down, across] = [to[0] - from[0], to[1] - from[1]];
        let sorted = [down.abs().min(across.abs()), down.abs().max(across.abs())];
        if ![[0.0, 0.0], [0.0, 1.0], [0.5, 0.5], [0.5, 1.5]].contains(&sorted) {
            return f64::INFINITY;
        } else if from == to {
            return 0.0;
        }
        // Each sixth of a leg lies in one cell, or along the side between two.
        let sixth = |part: i32| {
            let along = (f64::from(part) + 0.5) / 6.0;
            let [row, col] = [from[0] + along * down, from[1] + along * across];
            let [one, other] =
                [-1e-9, 1e-9].map(|by| cost_at((row + by).round(), (col + by).round()));
            one.min(other)
        };
        (down * height).hypot(across * width) * (0..6).map(sixth).sum::<f64>() / 6.0
    };
    places.iter().map(|&from| places.iter().map(|&to| leg(from, to)).collect()).collect()
}
