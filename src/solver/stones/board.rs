//! A request as plain arrays, and a flow of stones across it.

use std::ops::Range;

use super::Request;
use crate::{
    Result,
    grid::{Cell, Convert, Shape},
    solver::{Control, counts},
};

/// The room in a cell that has no upper bound: more than all the stones.
pub(super) const UNBOUNDED: i64 = counts::TOTAL_LIMIT;

/// Every way of saying what is wanted, reduced to one. Each array is row by row.
pub(super) struct Board {
    pub(super) shape: Shape,
    pub(super) open: Vec<bool>,
    /// A cell's stones, less the fewest that it may end with.
    pub(super) surplus: Vec<i64>,
    /// How many more than the fewest a cell may end with.
    pub(super) room: Vec<i64>,
}

impl Board {
    /// Expands a request that has been checked.
    pub(super) fn read(request: &Request, control: &Control) -> Result<Self> {
        let shape = request.stones.shape();
        let cells = shape.cells();
        let (mut open, mut surplus, mut room) =
            (vec![false; cells], vec![0; cells], vec![0; cells]);
        let mut fewest = vec![0; cells.min(counts::BLOCK)];
        for block in counts::blocks(cells) {
            control.check()?;
            let (open, fewest) = (&mut open[block.clone()], &mut fewest[..block.len()]);
            let (surplus, room) = (&mut surplus[block.clone()], &mut room[block.clone()]);
            read_open(request, block.clone(), open);
            request.stones.read_counts("stones", block.start, surplus)?;
            match request.target.as_ref().or(request.at_least.as_ref()) {
                Some(grid) => grid.read_counts("target", block.start, fewest)?,
                None => fewest.fill(request.at_most.is_none().into()),
            }
            if let Some(at_most) = &request.at_most {
                at_most.read_counts("at_most", block.start, room)?;
                room.iter_mut().zip(&*fewest).for_each(|(room, fewest)| *room -= fewest);
            } else if request.at_least.is_some() {
                room.fill(UNBOUNDED);
            }
            for cell in 0..block.len() {
                if open[cell] {
                    surplus[cell] -= fewest[cell];
                } else {
                    room[cell] = 0;
                }
            }
        }
        Ok(Self { shape, open, surplus, room })
    }
}

/// Marks which of the `cells` are not obstacles.
pub(super) fn read_open(request: &Request, cells: Range<usize>, open: &mut [bool]) {
    #[derive(Clone, Copy)]
    struct IsZero;

    impl Convert<bool> for IsZero {
        fn convert<T: Cell>(self, cell: T) -> bool {
            cell == T::zeroed()
        }
    }

    match &request.obstacles {
        Some(obstacles) => obstacles.convert(cells.start, open, IsZero),
        None => open.fill(true),
    }
}

/// The cells above, left of, right of and below `cell`, where the grid has them.
pub(super) fn neighbours(shape: Shape, cell: usize) -> [Option<usize>; 4] {
    let (cols, col) = (shape.cols(), cell % shape.cols());
    [
        cell.checked_sub(cols),
        (col > 0).then(|| cell - 1),
        (col + 1 < cols).then_some(cell + 1),
        (cell + cols < shape.cells()).then_some(cell + cols),
    ]
}

/// The stones that cross each edge of a board, and the potentials that they run down.
pub(super) struct Flow {
    /// From each cell to the one on its right; negative if they go the other way.
    pub(super) right: Vec<i64>,
    /// From each cell to the one below it.
    pub(super) down: Vec<i64>,
    pub(super) potentials: Vec<i32>,
}

impl Flow {
    /// The stones that leave `cell` for each of its [`neighbours`]; negative where they arrive.
    pub(super) fn leaving(&self, shape: Shape, cell: usize) -> [i64; 4] {
        // Nothing leaves the last column to the right, so a row's first cell needs no care.
        let up = cell.checked_sub(shape.cols()).map_or(0, |above| -self.down[above]);
        let left = cell.checked_sub(1).map_or(0, |before| -self.right[before]);
        [up, left, self.right[cell], self.down[cell]]
    }
}
