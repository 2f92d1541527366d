//! Runs a problem's search, and answers from it by band and by destination.

use bytemuck::Zeroable;

use super::{
    blocks::Blocks,
    memory,
    rounds::Search,
    steps::{Equal, Legs, StepCost, Weighted},
};
use crate::{
    Result,
    grid::{Position, Sealed, Shape, Window},
    solver::{
        Control,
        coverage::{lanes::Distance, problem::Problem, report::BandReport},
    },
};

/// Searching a cell takes about this many times as long as reporting it.
const WORK_PER_CELL: u64 = 8;

/// Every cell's labels, final within the window and at the destinations.
pub(crate) enum Field {
    Steps(Blocks<u32>),
    Lengths(Blocks<f64>),
}

/// The search's share of the progress.
pub(crate) fn work(city: Shape) -> u64 {
    WORK_PER_CELL * city.cells() as u64
}

impl Field {
    /// Each cell keeps so many `labels`, or with none only its distance.
    pub(crate) fn search(problem: &Problem, labels: usize, control: &Control) -> Result<Self> {
        fn with<'a, S: StepCost<'a>>(
            problem: &'a Problem,
            labels: usize,
            limit: S::Distance,
            control: &Control,
        ) -> Result<Blocks<S::Distance>> {
            match labels {
                0 => search::<S, 0>(problem, limit, control),
                1 => search::<S, 1>(problem, limit, control),
                _ => search::<S, 2>(problem, limit, control),
            }
        }
        // The mark for a step that cannot be taken is past any limit.
        let limit = problem.distance_limit.min(f64::MAX);
        if problem.counts_steps() {
            let most = most_steps(limit, problem.ground.cell_size.width);
            with::<Equal>(problem, labels, most, control).map(Self::Steps)
        } else if problem.ground.has_corners() {
            with::<Legs>(problem, labels, limit, control).map(Self::Lengths)
        } else {
            with::<Weighted>(problem, labels, limit, control).map(Self::Lengths)
        }
    }

    #[cfg(test)]
    pub(crate) fn blocks_made(&self) -> usize {
        match self {
            Self::Steps(blocks) => blocks.slots.iter().filter(|slot| slot.is_made()).count(),
            Self::Lengths(blocks) => blocks.slots.iter().filter(|slot| slot.is_made()).count(),
        }
    }

    /// A rectangle around all that it reached, unless that is nothing.
    pub(crate) fn bounds(&self) -> Option<Window> {
        match self {
            Self::Steps(blocks) => blocks.bounds.clone(),
            Self::Lengths(blocks) => blocks.bounds.clone(),
        }
    }

    /// Passes a band's rows to `report`.
    pub(crate) fn report(&self, problem: &Problem, band: &Window, report: &mut BandReport) {
        fn rows<D: Distance>(
            blocks: &Blocks<D>,
            problem: &Problem,
            Window { rows, cols }: &Window,
            report: &mut BandReport,
        ) {
            let mut distances = vec![D::zeroed(); cols.len()];
            let mut numbers = vec![0; usize::from(problem.output.is_numbered()) * cols.len()];
            for row in rows.clone() {
                if problem.output.backup {
                    blocks.read((row, cols.clone()), 1, &mut distances, &mut numbers);
                    report.push_backup(&distances, &numbers);
                }
                blocks.read((row, cols.clone()), 0, &mut distances, &mut numbers);
                match problem.counts_steps() {
                    true => report.push_steps(&distances, &numbers),
                    false => report.push(&distances, &numbers),
                }
            }
        }
        match self {
            Self::Steps(blocks) => rows(blocks, problem, band, report),
            Self::Lengths(blocks) => rows(blocks, problem, band, report),
        }
    }

    /// A destination's station and distance, if it is reached.
    pub(crate) fn nearest(&self, problem: &Problem, at: Position) -> Option<(u32, f64)> {
        let (distance, number) = match self {
            Self::Steps(blocks) => {
                let (steps, number) = blocks.label(at, 0);
                (steps.length(problem.ground.cell_size.width), number)
            }
            Self::Lengths(blocks) => blocks.label(at, 0),
        };
        distance.is_finite().then_some((number as u32, distance))
    }

    /// The rows and columns at which the route to a reached destination starts, turns and ends.
    pub(crate) fn waypoints(
        &self,
        at: Position,
        control: &Control,
    ) -> Result<Box<dyn Iterator<Item = [f64; 2]> + Send>> {
        Ok(match self {
            Self::Steps(blocks) => Box::new(blocks.route(at, control)?),
            Self::Lengths(blocks) => Box::new(blocks.route(at, control)?),
        })
    }
}

/// The most steps of `size` whose length, as it is computed, is within `limit`.
fn most_steps(limit: f64, size: f64) -> u32 {
    let near = ((limit / size) as u32).min(u32::MAX - 2);
    (near.saturating_sub(1)..=near + 1).rfind(|steps| steps.length(size) <= limit).unwrap_or(0)
}

fn search<'a, S: StepCost<'a>, const LABELS: usize>(
    problem: &'a Problem,
    limit: S::Distance,
    control: &Control,
) -> Result<Blocks<S::Distance>> {
    let mut search = Search::<S, LABELS>::new(&problem.ground, problem.tuning, limit)?;
    for (number, at) in problem.all_stations().enumerate() {
        control.check()?;
        let delay = problem.delays.get(number).map(|&delay| S::Distance::from_real(delay));
        search.seed(at, delay.unwrap_or(S::Distance::zeroed()), number as i32);
    }
    // Watching a large window would cost more than stopping early could save.
    let is_watched = problem.window.cells() <= problem.shape().cells() / 2;
    let Window { rows, cols } = problem.window.clone();
    let window = rows.flat_map(|row| cols.clone().map(move |col| Position::new(row, col)));
    let mut unsettled = window.chain(problem.destinations.iter().copied()).peekable();

    let (total, mut reported) = (work(problem.shape()), 0);
    let tiling = search.blocks.tiling;
    let mut reserved = memory::first_blocks(problem, tiling);
    while let Some(nearest) = search.nearest_waiting() {
        if is_watched {
            let is_settled = |&at: &Position| {
                search.blocks.label(at, LABELS.max(1) - 1).0 < nearest
                    || problem.ground.obstacles.contains(problem.shape().index(at))
            };
            while unsettled.next_if(is_settled).is_some() {
                control.check()?;
            }
            if unsettled.peek().is_none() {
                break;
            }
        }
        search.take_round(control)?;
        if search.blocks.slots.len() > reserved {
            let [old, new] = [reserved, 2 * search.blocks.slots.len()];
            let bytes = |blocks| memory::of_search_in(problem, LABELS, tiling, blocks) as u64;
            control.reserve(bytes(new) - bytes(old))?;
            reserved = new;
        }
        let done = search.finished_blocks() as u64 * (total / tiling.blocks() as u64);
        control.advance(done.saturating_sub(reported));
        reported = reported.max(done);
    }
    control.advance(total - reported);
    Ok(search.blocks)
}
