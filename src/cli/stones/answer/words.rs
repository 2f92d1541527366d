//! The answer, and the service's refusals, in words.

use std::io::Write;

use anyhow::{Result, anyhow};

use super::{
    flags::AnswerFlags,
    plan::{Plan, Total, Transfer},
    question::Question,
};
use crate::{
    api::v1::Masses,
    cli::{
        console,
        failure::{Exit, Failure},
    },
    formats::{counted, rounded, with_unit},
};

/// What to do about a problem that runs out of time.
pub(in crate::cli) const QUICKER: &str = "try a coarser grid, a smaller batch, or the quickest method: \
    --metric manhattan on square cells with no costs or prices";

/// The most transfers that are listed between cells, and between places.
const MOST_LISTED: [usize; 2] = [100, 1000];

/// `value` to seven significant digits, or to all of its whole part.
pub(super) fn precise(value: f64) -> String {
    match value.abs() {
        1e6..1e15 => format!("{value:.0}"),
        1e-5..1e6 => format!("{value:.6e}").parse::<f64>().unwrap_or(value).to_string(),
        0.0 => "0".into(),
        _ => format!("{value:.6e}"),
    }
}

pub(super) fn summary(question: &Question, plan: &Plan) -> String {
    let total = match plan.total {
        Total::Moves(moves) => format!("The shortest plan takes {}", counted(moves, "move")),
        Total::Cost { cost, .. } => {
            let unit = question.cost_unit().filter(|_| !question.has_prices());
            let total =
                format!("The cheapest plan costs {}", with_unit(precise(cost), unit.as_deref()));
            let request = &question.request;
            if request.squared && request.masses() == Masses::Shares && !question.has_prices() {
                let root = with_unit(precise(cost.sqrt()), question.unit);
                format!("{total}, a 2-Wasserstein distance of {root}")
            } else {
                total
            }
        }
    };
    let Some(transfers) = &plan.transfers else { return format!("{total}.") };
    let sum = |picks: fn(&Transfer) -> bool| {
        let picked = transfers.iter().filter(|transfer| picks(transfer));
        match question.counts_whole_stones() {
            true => picked.map(|transfer| i128::from(transfer.stones)).sum::<i128>().to_string(),
            false => precise(picked.map(|transfer| transfer.amount).sum()),
        }
    };
    let all = match question.counts_whole_stones() {
        true => counted(sum(|_| true), "stone"),
        false => format!("an amount of {}", sum(|_| true)),
    };
    let priced = match question.has_prices() {
        true => format!(", with {} added and {} removed", sum(|it| it.added), sum(|it| it.removed)),
        false => String::new(),
    };
    format!("{total}: {all} in {}{priced}.", counted(transfers.len(), "transfer"))
}

fn sentence(question: &Question, transfer: &Transfer) -> String {
    let &Transfer { source, destination, unit_cost, added, removed, .. } = transfer;
    let (from, to) = (question.label(source), question.label(destination));
    let load = match (question.counts_whole_stones(), question.places.is_empty()) {
        (true, true) => counted(transfer.stones, "stone"),
        (true, false) => transfer.stones.to_string(),
        (false, _) => rounded(transfer.amount),
    };
    let cost = match question.cost_unit().filter(|_| !added && !removed) {
        _ if question.is_plain() => counted(unit_cost, "step"),
        // Places are moved to their cells' centres, so a fraction of a metre would mean nothing.
        Some(unit) if unit == "m" && unit_cost >= 10.0 => format!("{unit_cost:.0} m"),
        Some(unit) => format!("{} {unit}", rounded(unit_cost)),
        None => format!("{} each", rounded(unit_cost)),
    };
    match (added, removed, source == destination) {
        (true, _, true) => format!("Add {load} at {to} ({cost})."),
        (true, _, false) => format!("Add {load} at {from} for {to} ({cost})."),
        (_, true, true) => format!("Remove {load} at {from} ({cost})."),
        (_, true, false) => format!("Remove {load} from {from} by way of {to} ({cost})."),
        _ => format!("Move {load} from {from} to {to} ({cost})."),
    }
}

pub(super) fn write(
    mut out: impl Write,
    flags: &AnswerFlags,
    question: &Question,
    plan: &Plan,
) -> Result<()> {
    if flags.potentials {
        write_potentials(&mut out, question, plan)?;
    }
    let transfers = plan.transfers.as_deref().unwrap_or_default();
    if transfers.len() <= MOST_LISTED[usize::from(!question.places.is_empty())] {
        for transfer in transfers {
            writeln!(out, "{}", sentence(question, transfer))?;
        }
    } else if flags.output.is_none() {
        console::tell("the transfers are too many to list; use --json or -o FILE");
    }
    writeln!(out, "{} Metric: {}.", summary(question, plan), question.metric_name())?;
    Ok(out.flush()?)
}

fn write_potentials(out: &mut impl Write, question: &Question, plan: &Plan) -> Result<()> {
    let (shape, places) = (question.extent.shape, &question.places);
    let fits =
        if places.is_empty() { console::fits(shape) } else { places.len() <= MOST_LISTED[1] };
    if !fits {
        console::tell("the potentials are too many to print; use --json or --potentials-file");
        return Ok(());
    }
    for (title, grid) in ["Potentials:", "Target potentials:"].into_iter().zip(&plan.potentials) {
        writeln!(out, "{title}")?;
        if places.is_empty() {
            let cells: Vec<_> = grid.to_vec().into_iter().map(precise).collect();
            console::print_grid(out, &cells, shape.cols())?;
            continue;
        }
        for at in question.cells_of_places() {
            let potential = precise(grid.get(at).unwrap_or_default());
            writeln!(out, "{potential:>12}  {}", question.label(at))?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Puts the user's files and places in a refusal, where the service knows only indices and cells,
/// and says what to try if the server's time ran out.
pub(super) fn explain(refusal: Failure, question: &Question) -> Failure {
    if refusal.error.to_string().ends_with("--max-call-time") {
        return refusal.exit.because(anyhow!("{}, or {QUICKER}", refusal.error));
    }
    if refusal.exit != Exit::BadInput {
        return refusal;
    }
    let [stones, targets] = &question.batch_names;
    let refusal = refusal
        .naming("batch.stones", |index| stones.get(index).cloned())
        .naming("batch.targets", |index| targets.get(index).cloned())
        .naming("changes", |index| question.change_names.get(index).cloned());
    let mut message = format!("{:#}", refusal.error);
    let names_cell = |cell: &str| {
        let mut rests = message.split(cell).skip(1);
        rests.any(|rest| !rest.starts_with(|next: char| next.is_ascii_digit()))
    };
    let mut cells = question.places.keys().map(|&index| question.extent.shape.position(index));
    if let Some(at) = cells.find(|at| names_cell(&at.to_string())) {
        message += &format!("; {at} is {}", question.label(at));
    }
    if question.counts_whole_stones() && message.contains("whole") {
        message += "; --masses amounts takes real amounts";
    }
    refusal.exit.because(anyhow!(message))
}
