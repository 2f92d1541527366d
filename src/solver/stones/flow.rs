//! The cheapest flow, by successive shortest paths.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::board::{self, Board, Flow};
use crate::{Error, Result, solver::Control};

pub(super) fn cheapest(board: &Board, control: &Control) -> Result<Flow> {
    let (shape, cells) = (board.shape, board.shape.cells());
    let mut flow = Flow { right: vec![0; cells], down: vec![0; cells], potentials: vec![0; cells] };
    let mut held = board.surplus.clone();
    let mut reached = vec![(i32::MAX, 0); cells];
    // First shed what is over the upper bounds, then fetch what is under the lower ones.
    for sign in [1, -1] {
        let spare =
            |held: i64, cell: usize| if sign == 1 { held - board.room[cell] } else { -held };
        for start in 0..cells {
            while spare(held[start], start) > 0 {
                let mut heap = BinaryHeap::from([Reverse((0, 0, start))]);
                let mut touched = vec![start];
                reached[start] = (0, 0);
                // A cell may leave its bound only once its potential is back at 0.
                let wanted = |cell: usize| -spare(held[cell], cell);
                let (far, end) = loop {
                    control.check()?;
                    let Reverse((distance, steps, cell)) =
                        heap.pop().ok_or_else(|| Error::Internal("no path".into()))?;
                    if cell >= cells {
                        break (distance, cell - cells);
                    }
                    if distance > reached[cell].0 {
                        continue;
                    }
                    if wanted(cell) > 0 {
                        let lift = if board.room[cell] > 0 { flow.potentials[cell] } else { 0 };
                        heap.push(Reverse((distance + lift.max(0), 0, cell + cells)));
                    }
                    let leaving = flow.leaving(shape, cell);
                    for (side, next) in board::neighbours(shape, cell).into_iter().enumerate() {
                        let Some(next) = next.filter(|&next| board.open[next]) else { continue };
                        let fall = sign as i32 * (flow.potentials[cell] - flow.potentials[next]);
                        let through =
                            distance + if sign * leaving[side] < 0 { 0 } else { 1 - fall };
                        if through < reached[next].0 {
                            reached[next] = (through, 3 - side);
                            touched.push(next);
                            heap.push(Reverse((through, steps + 1, next)));
                        }
                    }
                };
                let mut path = Vec::new();
                let (mut cell, mut stones) = (end, wanted(end).min(-wanted(start)));
                while cell != start {
                    let side = reached[cell].1;
                    let against = sign * flow.leaving(shape, cell)[side];
                    if against > 0 {
                        stones = stones.min(against);
                    }
                    let before = board::neighbours(shape, cell)[side].unwrap_or(start);
                    path.push((before.min(cell), side));
                    cell = before;
                }
                for (cell, side) in path {
                    let edges = if side % 3 == 0 { &mut flow.down } else { &mut flow.right };
                    edges[cell] += sign * if side < 2 { stones } else { -stones };
                }
                held[start] -= sign * stones;
                held[end] += sign * stones;
                for cell in touched {
                    let distance = std::mem::replace(&mut reached[cell].0, i32::MAX);
                    flow.potentials[cell] += sign as i32 * (far - distance).max(0);
                }
            }
        }
    }
    Ok(flow)
}
