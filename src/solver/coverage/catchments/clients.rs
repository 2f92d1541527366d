//! The cells that a question cares for, numbered row by row.

use std::ops::Range;

use crate::{
    Result,
    solver::{
        Control,
        blocks::{BLOCK, blocks, zeroed},
        coverage::problem::Problem,
    },
};

pub(super) struct Clients {
    /// For each cell and then the end, the number of clients before it.
    before: Vec<u32>,
    pub(super) cells: Vec<u32>,
    pub(super) weights: Vec<f64>,
    /// The weight that nothing can reach.
    pub(super) on_obstacles: f64,
}

impl Clients {
    /// Two of its lists grow by doubling.
    pub(super) const BYTES_PER_CELL: u64 = 4 + 2 * (4 + 8);

    /// The open cells that pass `is_client`, which is given each in turn with its weight.
    pub(super) fn find(
        problem: &Problem,
        control: &Control,
        mut is_client: impl FnMut(usize, f64) -> bool,
    ) -> Result<Self> {
        let grid = problem.population.as_ref().and_then(|population| population.weights.as_ref());
        let count = problem.shape().cells();
        let mut before = zeroed::<u32>(count + 1)?;
        let (mut cells, mut weights, mut on_obstacles) = (Vec::new(), Vec::new(), 0.0);
        let (mut run, mut obstacles) = (vec![1.0; BLOCK.min(count)], Vec::new());
        for block in blocks(count) {
            control.check()?;
            if let Some(grid) = grid {
                grid.read(block.start, &mut run[..block.len()]);
            }
            problem.ground.obstacles.read(block.clone(), &mut obstacles);
            for (offset, (cell, &weight)) in block.zip(&run).enumerate() {
                if obstacles[offset / 64] >> (offset % 64) & 1 == 1 {
                    on_obstacles += if grid.is_some() { weight } else { 0.0 };
                } else if is_client(cell, weight) {
                    cells.push(cell as u32);
                    weights.push(weight);
                }
                before[cell + 1] = cells.len() as u32;
            }
        }
        cells.shrink_to_fit();
        weights.shrink_to_fit();
        Ok(Self { before, cells, weights, on_obstacles })
    }

    /// The clients among these cells.
    #[inline]
    pub(super) fn among(&self, cells: Range<usize>) -> Range<u32> {
        self.before[cells.start]..self.before[cells.end]
    }
}
