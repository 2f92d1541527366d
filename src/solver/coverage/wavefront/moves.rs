//! The steps that may be taken from each cell, so that the search tests neither edges nor walls.

use fearless_simd::dispatch;

use crate::{
    Result,
    solver::{
        Control,
        blocks::{BLOCK, zeroed},
        coverage::{
            Metric, Problem,
            cell_set::{CellSet, count_bits},
            costs::RUN,
        },
    },
};

pub(super) const DIRECTIONS: usize = 8;
/// The moves, and the obstacles that costs may add. The open cells are freed before the search.
pub(super) const BYTES_PER_CELL: usize = 2;

/// Rows down and columns right. Bit `i` of a cell's moves stands for step `i`.
const STEPS: [(isize, isize); DIRECTIONS] =
    [(-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)];
const STRAIGHT: u8 = 0b0000_1111;
const LEFTWARD: u8 = 0b0101_0010;
const RIGHTWARD: u8 = 0b1010_0100;

pub(super) struct Moves {
    pub(super) allowed: Vec<u8>,
    pub(super) lengths: [f64; DIRECTIONS],
}

/// What each step adds to a cell's index, among rows that are `stride` apart.
#[inline(always)]
pub(super) fn offsets(stride: usize) -> [isize; DIRECTIONS] {
    STEPS.map(|(down, right)| down * stride as isize + right)
}

impl Moves {
    pub(super) fn new(problem: &Problem, control: &Control) -> Result<Self> {
        let (cells, cols, size) =
            (problem.shape().cells(), problem.shape().cols(), problem.cell_size);
        let diagonal = size.diagonal(problem.metric);
        let lengths = STEPS.map(|step| match step {
            (0, _) => size.width,
            (_, 0) => size.height,
            _ => diagonal,
        });

        let margin = cols + 1;
        let open = open_cells(&problem.city.obstacles, cells, margin, control)?;
        let kinds = if problem.metric == Metric::Manhattan { STRAIGHT } else { u8::MAX };
        let corners = if problem.cut_corners { u8::MAX } else { 0 };
        let mut allowed = zeroed::<u8>(cells)?;
        for (start, run) in (0..).step_by(BLOCK).zip(allowed.chunks_mut(BLOCK)) {
            control.check()?;
            let beside =
                |offset: isize| &open[(margin + start).wrapping_add_signed(offset)..][..run.len()];
            let (here, [up, left, right, down, up_left, up_right, down_left, down_right]) =
                (beside(0), offsets(cols).map(beside));
            dispatch!(problem.tuning.level, _ => for (i, moves) in run.iter_mut().enumerate() {
                let straight = up[i] & 1 | left[i] & 2 | right[i] & 4 | down[i] & 8;
                let diagonal = up_left[i] & 16 | up_right[i] & 32 | down_left[i] & 64 | down_right[i] & 128;
                let clear = up[i] & (left[i] & 16 | right[i] & 32) | down[i] & (left[i] & 64 | right[i] & 128);
                *moves = here[i] & kinds & (straight | diagonal & (clear | corners));
            });
            // Rows lie end to end, so a step off one side would come in at the other.
            for (col, off_the_edge) in [(0, LEFTWARD), (cols - 1, RIGHTWARD)] {
                let first = (col + cols - start % cols) % cols;
                run.iter_mut().skip(first).step_by(cols).for_each(|moves| *moves &= !off_the_edge);
            }
        }
        Ok(Self { allowed, lengths })
    }
}

/// All ones for an open cell and 0 for an obstacle, with `margin` obstacles before and after.
fn open_cells(
    obstacles: &CellSet,
    cells: usize,
    margin: usize,
    control: &Control,
) -> Result<Vec<u8>> {
    let mut open = vec![0; cells + 2 * margin];
    let mut words = Vec::new();
    for (start, run) in (0..).step_by(RUN).zip(open[margin..][..cells].chunks_mut(RUN)) {
        control.check()?;
        obstacles.read(start..start + run.len(), &mut words);
        for (run, blocked) in run.chunks_mut(8).zip(bytemuck::cast_slice::<u64, u8>(&words)) {
            for (bit, cell) in run.iter_mut().enumerate() {
                *cell = (blocked >> bit & 1).wrapping_sub(1);
            }
        }
    }
    Ok(open)
}

/// Adds the cells of infinite cost to the city's obstacles.
pub(super) fn add_costly_obstacles(problem: &mut Problem, control: &Control) -> Result<()> {
    let Some(costs) = problem.costs.as_ref().filter(|costs| costs.blocks) else { return Ok(()) };
    let cells = problem.shape().cells();
    let mut blocked = Vec::with_capacity(cells.div_ceil(64));
    let (mut words, mut run) = (Vec::new(), vec![0.0_f64; cells.min(RUN)]);
    for start in (0..cells).step_by(RUN) {
        control.check()?;
        let run = &mut run[..RUN.min(cells - start)];
        costs.grid.read(start, run);
        problem.city.obstacles.read(start..start + run.len(), &mut words);
        blocked.extend(words.iter().zip(run.chunks(64)).map(|(&word, costs)| {
            (0..)
                .zip(costs)
                .fold(word, |word, (bit, &cost)| word | u64::from(cost == f64::INFINITY) << bit)
        }));
    }
    let count = count_bits(&blocked);
    problem.city.obstacles = CellSet::bits(cells, blocked, count);
    Ok(())
}
