//! What the printed tables of zones and of stations have in common.

use crate::{
    api::v1::Demand,
    cli::coverage::answer::report::{Report, share},
};

/// The rows of a ranking.
pub(super) const MOST_ROWS: usize = 5;
/// The thresholds that get a column.
pub(super) const MOST_COLUMNS: usize = 5;

pub(super) fn mean(report: &Report, demand: &Demand) -> String {
    demand.mean_distance.map_or_else(|| "-".into(), |mean| report.distance(mean))
}

/// A heading for each threshold that gets a column.
pub(super) fn threshold_headings(report: &Report, lead: &str) -> Vec<String> {
    let thresholds = report.request().thresholds.iter().take(MOST_COLUMNS);
    thresholds.map(|&limit| format!("{lead} {}", report.distance(limit))).collect()
}

pub(super) fn shares_within(demand: &Demand) -> impl Iterator<Item = String> {
    demand.within.iter().take(MOST_COLUMNS).map(|&within| share(within, demand.total()))
}

/// The items with the greatest keys, greatest first. Keys are compared number by number.
pub(super) fn greatest<T>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> Vec<f64>) -> Vec<T> {
    let mut keyed: Vec<_> = items.map(|item| (key(&item), item)).collect();
    keyed.sort_by(|(a, _), (b, _)| {
        let mut orders = b.iter().zip(a).map(|(b, a)| b.total_cmp(a));
        orders.find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
    });
    keyed.into_iter().take(MOST_ROWS).map(|(_, item)| item).collect()
}

/// `part` of `whole` to nine places, so that the rounding of sums does not decide a ranking.
pub(super) fn coarse_share(part: f64, whole: f64) -> f64 {
    (part / whole * 1e9).round() + 0.0
}
