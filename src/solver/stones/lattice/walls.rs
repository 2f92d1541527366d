//! Tells obstacles that stones merely step around from walls that send them a long way round.

use super::{cells::Lattice, network::Network};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// For each cell. Open ground has 2, a street map 7, obstacles in 35% of the cells 20, and one long
/// wall on a grid of 256 x 256 has 87.
const MOST_ENERGY: f64 = 30.0;

const UNSEEN: u32 = u32::MAX;

/// A method that takes the grid for open ground pays the square of any jump in potential across an
/// obstacle, over its thickness. Distances stand in for the potentials here: from two far
/// corners, and from the middle, which alone shows aisles that are open at both ends.
pub(super) fn has_walls(lattice: &Lattice, control: &Control) -> Result<bool> {
    if lattice.obstacles() == 0 {
        return Ok(false);
    }
    let most = MOST_ENERGY * lattice.shape().cells() as f64;
    let mut first = None;
    for _ in 0..2 {
        let (steps, farthest) = search(lattice, first, control)?;
        if energy(lattice, &steps, control)? > most {
            return Ok(true);
        }
        first = Some(farthest);
    }
    let middle = lattice.node(lattice.shape().rows() / 2, lattice.shape().cols() / 2);
    let first = (middle..lattice.nodes()).find(|&node| !lattice.is_isolated(node));
    Ok(energy(lattice, &search(lattice, first, control)?.0, control)? > most)
}

/// Each node's steps from `first`, and the farthest node. A region that is shut off goes on from
/// the steps of the cell before it.
fn search(lattice: &Lattice, first: Option<usize>, control: &Control) -> Result<(Vec<u32>, usize)> {
    let mut steps = tabulate(lattice.nodes(), control, |_| UNSEEN)?;
    let mut order: Vec<u32> = Vec::with_capacity(lattice.nodes());
    let (mut visited, mut before) = (0, 0);
    let mut farthest = (0, 0);
    for start in first.into_iter().chain(lattice.cells().map(|(node, _)| node)) {
        control.check()?;
        if steps[start] == UNSEEN && !lattice.is_isolated(start) {
            steps[start] = before;
            order.push(start as u32);
        }
        while let Some(&node) = order.get(visited) {
            control.check()?;
            visited += 1;
            farthest = farthest.max((steps[node as usize], node));
            for link in lattice.links(node as usize) {
                if steps[link.to as usize] == UNSEEN {
                    steps[link.to as usize] = steps[node as usize] + 1;
                    order.push(link.to);
                }
            }
        }
        before = if steps[start] == UNSEEN { before } else { steps[start] };
    }
    Ok((steps, farthest.1 as usize))
}

/// Over each two open cells that follow each other in a row or a column.
fn energy(lattice: &Lattice, steps: &[u32], control: &Control) -> Result<f64> {
    // The last open cell in the row and in each column: its place along that, and its steps.
    let (mut left, mut above) = (None, vec![None; lattice.shape().cols()]);
    let mut energy = 0.0;
    lattice.for_each_cell(control, |_, node, at| {
        left = left.filter(|_| at.col > 0);
        if steps[node] == UNSEEN {
            return;
        }
        for (last, place) in [(&mut left, at.col as u32), (&mut above[at.col], at.row as u32)] {
            if let Some((before, theirs)) = last.replace((place, steps[node])) {
                let jump = theirs.abs_diff(steps[node]) as f32;
                energy += f64::from(jump * jump / (place - before) as f32);
            }
        }
    })?;
    Ok(energy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grid::Shape;

    #[test]
    fn a_long_wall_counts_wherever_its_gap_is_and_pillars_and_pockets_do_not() {
        let has_walls = |is_open: &dyn Fn(usize, usize) -> bool| {
            let (shape, control) = (Shape::new(200, 200).unwrap(), Control::new());
            let lattice = Lattice::new(shape, |cell| is_open(cell / 200, cell % 200), &control);
            has_walls(&lattice.unwrap(), &control).unwrap()
        };
        for gap in [0, 30, 199] {
            assert!(has_walls(&|row, col| row != 100 || col == gap));
            assert!(has_walls(&|row, col| col != 100 || row == gap));
        }
        assert!(has_walls(&|row, col| row % 3 != 2 || col == 0 || col == 199));
        assert!(!has_walls(&|row, col| row % 2 == 0 || col % 2 == 0));
        let is_ring = |row, col| row < 3 && col < 4 && !(row == 1 && (1..3).contains(&col));
        assert!(!has_walls(&|row, col| !is_ring((row + 5) % 10, (col + 5) % 10)));
    }
}
