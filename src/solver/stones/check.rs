//! Refusing requests that are malformed or have no plan.

use super::{
    Request,
    board::{self, Board},
};
use crate::{
    Error, Result,
    grid::{Grid, Position},
    solver::{
        Control, Limit,
        blocks::{blocks, tabulate},
        counts,
    },
};

/// The most cells under any limit, so that edges and potentials can be counted in 32 bits.
const MAX_CELLS: u64 = 1 << 28;

/// Checks everything that can be checked a block at a time.
pub(super) fn request(request: &Request, control: &Control) -> Result<()> {
    let Request { stones, target, at_least, at_most, obstacles, .. } = request;
    let shape = stones.shape();
    if target.is_some() && (at_least.is_some() || at_most.is_some()) {
        let bound = if at_least.is_some() { "at_least" } else { "at_most" };
        let message = format!("target and {bound} are both set; set a target or bounds, not both");
        return Err(Error::invalid("target", message));
    }
    let others = [
        ("target", target),
        ("at_least", at_least),
        ("at_most", at_most),
        ("obstacles", obstacles),
    ];
    for (field, grid) in others {
        grid.iter().try_for_each(|grid| grid.check_shape(field, "stones", shape))?;
    }
    let mut limits = request.limits;
    limits.stones_cells = limits.stones_cells.min(MAX_CELLS);
    limits.check(Limit::StonesCells, shape.cells() as u64)?;

    let total = |field, grid: &Option<Grid>| {
        grid.as_ref().map_or(Ok(0), |grid| counts::total(grid, field, control))
    };
    let mut totals = Totals {
        open_cells: shape.cells() as i64,
        stones: counts::total(stones, "stones", control)?,
        fewest: total("target", target)? + total("at_least", at_least)?,
        most: total("at_most", at_most)?,
    };
    if obstacles.is_some() {
        leave_out_obstacles(request, &mut totals, control)?;
    }
    if let (Some(at_least), Some(at_most)) = (at_least, at_most) {
        bounds_in_order(at_least, at_most, control)?;
    }
    totals.check(request, None)
}

/// Checks that obstacles hold nothing, and takes them out of `totals`.
fn leave_out_obstacles(request: &Request, totals: &mut Totals, control: &Control) -> Result<()> {
    let must_be_empty = [
        ("stones", Some(&request.stones)),
        ("target", request.target.as_ref()),
        ("at_least", request.at_least.as_ref()),
    ];
    for block in blocks(request.stones.shape().cells()) {
        control.check()?;
        let (mut open, mut run) = (vec![false; block.len()], vec![0; block.len()]);
        board::read_open(request, block.clone(), &mut open);
        totals.open_cells -= open.iter().filter(|&&open| !open).count() as i64;
        for (field, grid) in must_be_empty {
            let Some(grid) = grid else { continue };
            grid.read_counts(field, block.start, &mut run)?;
            if let Some(cell) = run.iter().zip(&open).position(|(&count, open)| count > 0 && !open)
            {
                return Err(grid.bad_cell(field, block.start + cell, "an obstacle must hold 0"));
            }
        }
        if let Some(at_most) = &request.at_most {
            at_most.read_counts("at_most", block.start, &mut run)?;
            totals.most -=
                run.iter().zip(&open).map(|(most, &open)| most * i64::from(!open)).sum::<i64>();
        }
    }
    Ok(())
}

fn bounds_in_order(at_least: &Grid, at_most: &Grid, control: &Control) -> Result<()> {
    for block in blocks(at_least.shape().cells()) {
        control.check()?;
        let (mut fewest, mut most) = (vec![0; block.len()], vec![0; block.len()]);
        at_least.read_counts("at_least", block.start, &mut fewest)?;
        at_most.read_counts("at_most", block.start, &mut most)?;
        if let Some(cell) = fewest.iter().zip(&most).position(|(fewest, most)| fewest > most) {
            let rule = format!("at_most there is only {}", most[cell]);
            return Err(at_least.bad_cell("at_least", block.start + cell, &rule));
        }
    }
    Ok(())
}

/// Checks that each region that obstacles enclose has a plan of its own.
pub(super) fn regions(request: &Request, board: &Board, control: &Control) -> Result<()> {
    if request.obstacles.is_none() {
        return Ok(());
    }
    let mut unseen = tabulate(board.shape.cells(), control, |_| true)?;
    let mut region: Vec<u32> = Vec::with_capacity(unseen.len());
    for start in 0..unseen.len() {
        control.check()?;
        if !std::mem::take(&mut unseen[start]) {
            continue;
        }
        region.clear();
        region.push(start as u32);
        let (mut surplus, mut room, mut visited) = (0, 0_i64, 0);
        while let Some(&cell) = region.get(visited) {
            control.check()?;
            visited += 1;
            surplus += board.stock.surplus[cell as usize];
            room = room.saturating_add(board.stock.room.at(cell as usize));
            for link in board.lattice.around(cell as usize) {
                if std::mem::take(&mut unseen[link.to as usize]) {
                    region.push(link.to);
                }
            }
        }
        if !(0..=room).contains(&surplus) {
            let mut stones = 0;
            for &cell in &region {
                control.check()?;
                let mut count = [0];
                request.stones.read_counts("stones", cell as usize, &mut count)?;
                stones += count[0];
            }
            let fewest = stones - surplus;
            let most = fewest.saturating_add(room);
            let totals = Totals { open_cells: region.len() as i64, stones, fewest, most };
            return totals.check(request, Some(board.shape.position(start)));
        }
    }
    Ok(())
}

/// Sums over some open cells.
struct Totals {
    open_cells: i64,
    stones: i64,
    /// Of `target` or `at_least`.
    fewest: i64,
    /// Of `at_most`.
    most: i64,
}

impl Totals {
    /// Refuses totals that conflict, over the whole grid or over the `region` with that cell.
    fn check(&self, request: &Request, region: Option<Position>) -> Result<()> {
        let &Self { open_cells, stones, fewest, most } = self;
        let is_bounded = request.at_least.is_some() || request.at_most.is_some();
        let has_obstacles = request.obstacles.is_some();
        let (field, conflict) = if request.target.is_some() && stones != fewest {
            ("target", format!(", but target totals {fewest}"))
        } else if request.at_least.is_some() && stones < fewest {
            ("at_least", format!(", but at_least totals {fewest}"))
        } else if request.at_most.is_some() && stones > most {
            let scope = if has_obstacles { " over the open cells" } else { "" };
            ("at_most", format!(", but at_most totals {most}{scope}"))
        } else if request.target.is_none() && !is_bounded && stones != open_cells {
            let cells = counted(open_cells, if has_obstacles { "open cell" } else { "cell" });
            ("stones", format!(" for {cells}; set target, at_least or at_most"))
        } else {
            return Ok(());
        };
        let place = region.map_or_else(String::new, |cell| {
            format!("obstacles enclose the region around {cell}, where ")
        });
        let verb = if stones == 1 { "is" } else { "are" };
        Err(Error::invalid(
            field,
            format!("{place}there {verb} {}{conflict}", counted(stones, "stone")),
        ))
    }
}

fn counted(count: i64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
