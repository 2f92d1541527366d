//! The contract's problem, solved by successive shortest paths.

use super::case::Priced;

/// Costs are whole numbers of this.
const TICK: f64 = 1.0 / (1_u64 << 56) as f64;

/// The least cost, or `None` if there is no plan.
///
/// Each cell is two nodes: its stones now, and what it ends with. A cost is a pair, whose first
/// part rewards each unit of what the contract demands, so those are met before anything is saved.
pub(crate) fn least_cost(case: &Priced) -> Option<f64> {
    let ((masses, unit), costs) = (case.whole_masses(), case.unit_costs());
    let (cells, trades) = (masses.len(), case.trade_costs(&costs));
    let (source, sink) = (2 * cells, 2 * cells + 1);
    // From, to, capacity and cost. Each arc lies beside its reverse.
    let mut arcs = Vec::new();
    let mut link = |from, to, capacity: i64, reward: i64, cost: f64| {
        if capacity > 0 && cost.is_finite() {
            let ticks = (cost / TICK) as i128;
            arcs.extend([(from, to, capacity, (-reward, ticks)), (to, from, 0, (reward, -ticks))]);
        }
    };
    for (a, &[stones, fewest, most]) in masses.iter().enumerate() {
        link(source, a, stones, 1, 0.0);
        link(cells + a, sink, fewest, 1, 0.0);
        link(cells + a, sink, most - fewest, 0, 0.0);
        link(source, cells + a, most, 0, trades[a][0]);
        link(a, sink, stones, 0, trades[a][1]);
        (0..cells).for_each(|b| link(a, cells + b, stones.min(masses[b][2]), 0, costs[a][b]));
    }
    loop {
        let (mut best, mut via) = (vec![None; sink + 1], vec![0; sink + 1]);
        best[source] = Some((0, 0));
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (arc, &(from, to, capacity, cost)) in arcs.iter().enumerate() {
                let Some(start) = best[from].filter(|_| capacity > 0) else { continue };
                let end = (start.0 + cost.0, start.1 + cost.1);
                if best[to].is_none_or(|best| end < best) {
                    (best[to], via[to], changed) = (Some(end), arc, true);
                }
            }
        }
        if best[sink].is_none_or(|cost| cost >= (0, 0)) {
            break;
        }
        let before = |&arc: &usize| (arcs[arc].0 != source).then(|| via[arcs[arc].0]);
        let path: Vec<_> = std::iter::successors(Some(via[sink]), before).collect();
        let amount = path.iter().map(|&arc| arcs[arc].2).min().unwrap();
        for arc in path {
            arcs[arc].2 -= amount;
            arcs[arc ^ 1].2 += amount;
        }
    }
    let is_legal = arcs.chunks(2).all(|pair| pair[0].3.0 == 0 || pair[0].2 == 0);
    let paid = arcs.chunks(2).map(|pair| pair[1].2 as f64 * pair[0].3.1 as f64 * TICK);
    is_legal.then(|| paid.sum::<f64>() * unit)
}
