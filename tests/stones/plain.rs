//! Slow solvers, written from the definition.

use crate::case::Case;

/// The puzzle: the best of every pairing of spare stones with empty cells.
pub(crate) fn best_pairing(case: &Case) -> i64 {
    fn best(spare: &[usize], empty: &mut [usize], cols: usize) -> usize {
        let Some((from, spare)) = spare.split_first() else { return 0 };
        let pair = |choice| {
            empty.swap(0, choice);
            let to = empty[0];
            let rest = best(spare, &mut empty[1..], cols);
            empty.swap(0, choice);
            rest + (from / cols).abs_diff(to / cols) + (from % cols).abs_diff(to % cols)
        };
        (0..=spare.len()).map(pair).min().unwrap()
    }
    let cells = 0..case.stones.len();
    let spare: Vec<_> =
        cells.clone().flat_map(|cell| (1..case.stones[cell]).map(move |_| cell)).collect();
    let mut empty: Vec<_> = cells.filter(|&cell| case.stones[cell] == 0).collect();
    best(&spare, &mut empty, case.cols) as i64
}

/// Minimum-cost flow by Bellman and Ford's shortest paths, or `None` if there is no plan. A reward
/// for each stone that goes toward a cell's lower bound fills those first.
pub(crate) fn min_cost_flow(case: &Case) -> Option<i64> {
    const REWARD: i64 = 1 << 20;
    let cells = case.stones.len();
    let (source, sink) = (cells, cells + 1);
    // From, to, capacity and cost. Each arc lies beside its reverse.
    let mut arcs = Vec::new();
    let mut link = |from, to, capacity: i64, cost: i64| {
        arcs.extend([(from, to, capacity, cost), (to, from, 0, -cost)])
    };
    for cell in 0..cells {
        let (fewest, most) = case.bounds(cell);
        link(source, cell, case.stones[cell], 0);
        link(cell, sink, fewest, -REWARD);
        link(cell, sink, most - fewest, 0);
        case.neighbours(cell).into_iter().for_each(|next| link(cell, next, i64::MAX, 1));
    }
    loop {
        let (mut costs, mut via) = (vec![i64::MAX; cells + 2], vec![0; cells + 2]);
        costs[source] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (arc, &(from, to, capacity, cost)) in arcs.iter().enumerate() {
                if capacity > 0 && costs[from] < i64::MAX && costs[from] + cost < costs[to] {
                    (costs[to], via[to], changed) = (costs[from] + cost, arc, true);
                }
            }
        }
        if costs[sink] == i64::MAX {
            break;
        }
        let before = |&arc: &usize| (arcs[arc].0 != source).then(|| via[arcs[arc].0]);
        let path: Vec<_> = std::iter::successors(Some(via[sink]), before).collect();
        let stones = path.iter().map(|&arc| arcs[arc].2).min().unwrap();
        for arc in path {
            arcs[arc].2 -= stones;
            arcs[arc ^ 1].2 += stones;
        }
    }
    let mut forward = arcs.iter().step_by(2);
    let is_legal =
        forward.all(|&(from, _, unused, cost)| unused == 0 || (from != source && cost != -REWARD));
    is_legal.then(|| arcs.iter().filter(|arc| arc.3 == -1).map(|arc| arc.2).sum())
}
