//! Requests of any size that use the options of release 0.2, with answers that follow from their
//! construction.

use gridsolve::api::v1::{ComputeCoverageRequest, SpreadStonesRequest};
use serde_json::{Value, json};
use tonic::Status;

use crate::{
    json::{Client, assert_has, message},
    support::{COVERAGE, STONES, framed},
};

/// The name and the side of each square of twos that the server must have.
pub(super) const NAMED_GRIDS: [(&str, usize); 2] = [("land", 400), ("yard", 24)];

/// Each takes a size from 0 to 1.
pub(super) const CASES: [fn(f64) -> Case; 13] = [
    routes_in_a_named_grid,
    slope,
    backup_and_delays,
    demand_and_zones,
    most_covered,
    least_distance,
    squared_amounts,
    |size| shares(size, "METRIC_EUCLIDEAN", f64::hypot),
    |size| shares(size, "METRIC_CHESSBOARD", f64::max),
    |size| shares(size, "METRIC_OCTILE", |a, b| a.max(b) + (2_f64.sqrt() - 1.0) * a.min(b)),
    named_costs,
    prices,
    batch,
];

pub(super) struct Case {
    outcome: &'static str,
    request: Value,
    expected: Expected,
}

enum Expected {
    /// Values by their paths in the merged stream.
    Coverage(Value),
    /// The total cost, or those of a batch.
    Stones(Vec<f64>),
}

impl Case {
    /// Makes the call, checks its answer, and says what kind it was.
    pub(super) async fn check(&self, client: &mut Client) -> Result<&'static str, Status> {
        match &self.expected {
            Expected::Coverage(values) => {
                assert_has(&client.coverage(&self.request).await?, values, self.outcome)
            }
            Expected::Stones(costs) => {
                let answer = client.stones(&self.request).await?;
                let found = match answer["total_costs"]["values"].as_array() {
                    Some(of_batch) => of_batch.clone(),
                    None => vec![answer["total_cost"].clone()],
                };
                let bound = answer["error_bound"].as_f64().unwrap();
                let is_near = |(found, cost): (&Value, &f64)| {
                    (found.as_f64().unwrap() - cost).abs() <= bound + 1e-12 * cost
                };
                let agree = found.len() == costs.len() && found.iter().zip(costs).all(is_near);
                assert!(agree, "{}: {found:?} is not {costs:?}", self.outcome);
            }
        }
        Ok(self.outcome)
    }

    /// The method's path, and the request's bytes.
    pub(super) fn framed(&self) -> (&'static str, Vec<u8>) {
        match self.expected {
            Expected::Coverage(_) => {
                let request: ComputeCoverageRequest =
                    message("ComputeCoverageRequest", &self.request);
                (COVERAGE, framed(&request))
            }
            Expected::Stones(_) => {
                let request: SpreadStonesRequest = message("SpreadStonesRequest", &self.request);
                (STONES, framed(&request))
            }
        }
    }
}

/// From 5 to about `most`.
fn side(size: f64, most: usize) -> usize {
    4 + (most as f64).powf(size) as usize
}

/// A square that holds `corner` in its first cell, and `fill` in the rest.
fn square(side: usize, corner: f64, fill: f64) -> Value {
    let cells = json!({"row_indices": [0], "col_indices": [0], "values": [corner], "fill": fill});
    json!({"rows": side, "cols": side, "sparse": cells})
}

/// The sum of `each` of the row and the column, over a square.
fn sum_over(side: usize, each: impl Fn(f64, f64) -> f64) -> f64 {
    (0..side * side).map(|cell| each((cell / side) as f64, (cell % side) as f64)).sum()
}

fn routes_in_a_named_grid(size: f64) -> Case {
    let far = side(size, 390);
    Case {
        outcome: "right: routes in a named grid",
        request: json!({
            "costs": {"name": "land"}, "stations": [{}], "distance_limit": 2 * far,
            "window": {"rows": 1, "cols": 3}, "include_routes": true,
            "destinations": [{"col": far}, {"row": far, "col": 1}],
        }),
        expected: Expected::Coverage(json!({
            "distances": [[0, 2, 4]], "trips.0.distance": 2 * far, "trips.0.route_cols": [0, far],
            "trips.1.station": -1,
        })),
    }
}

/// The ground rises to the east, so a step that way costs 4 and a level one 3.
fn slope(size: f64) -> Case {
    let side = side(size, 100);
    let heights: Vec<_> = (0..side * side).map(|cell| cell % side).collect();
    let factors = json!([{"gradient": -2, "factor": 1}, {"gradient": 2, "factor": 5}]);
    Case {
        outcome: "right: slope, with a size for each row",
        request: json!({
            "slope": {"elevations": {"rows": side, "cols": side, "values": heights}, "factors": factors},
            "row_sizes": vec![json!({"width": 1, "height": 1}); side],
            "stations": [{}], "omit_distances": true,
        }),
        expected: Expected::Coverage(json!({"summary.cells.max_distance": 7 * (side - 1)})),
    }
}

fn backup_and_delays(size: f64) -> Case {
    let side = side(size, 600);
    Case {
        outcome: "right: backup and delays",
        request: json!({
            "city": square(side, 0.0, 0.0), "stations": [{"delay": 3}, {"delay": 1}],
            "include_backup": true, "include_station_loads": true, "omit_distances": true,
        }),
        expected: Expected::Coverage(json!({
            "station_loads.1.demand.mean_distance": side,
            "station_loads.1.if_closed.mean_distance": side + 2,
        })),
    }
}

fn demand_and_zones(size: f64) -> Case {
    let side = side(size, 2000);
    Case {
        outcome: "right: demand and zones",
        request: json!({
            "weights": square(side, 5.0, 2.0), "zones": square(side, 1.0, 7.0), "stations": [{}],
            "thresholds": [1, 1.5], "metric": "METRIC_EUCLIDEAN", "omit_distances": true,
        }),
        expected: Expected::Coverage(json!({
            "summary.demand.within": [9, 11], "zones.0.demand.total": 5,
            "zones.1.demand.total": 2 * (side * side - 1),
        })),
    }
}

/// The station is snapped off the first cell. The better candidate covers five cells, and the other
/// three.
fn most_covered(size: f64) -> Case {
    let last = side(size, 300) + 2;
    let candidates = json!([{"row": last, "col": last}, {"row": last - 1, "col": last - 1}]);
    Case {
        outcome: "right: siting among candidates, and snapping",
        request: json!({
            "city": square(last + 1, 3.0, 0.0), "stations": [{}], "snap_distance": 1,
            "siting": {"count": 1, "radius": 1, "candidates": candidates}, "omit_distances": true,
        }),
        expected: Expected::Coverage(json!({
            "sites.candidate_indices": [1], "sites.before": 3, "sites.after": 8,
        })),
    }
}

/// Everyone lives in three of the cells to choose from, and the fewest go without.
fn least_distance(size: f64) -> Case {
    let far = 2 * side(size, 60);
    let people =
        json!({"row_indices": [0, 0, far], "col_indices": [0, far, far], "values": [5, 1, 4]});
    Case {
        outcome: "right: siting for the least distance",
        request: json!({
            "weights": {"rows": far + 1, "cols": far + 1, "sparse": people}, "omit_distances": true,
            "siting": {"count": 2, "radius": 6, "spacing": 2, "goal": "GOAL_LEAST_DISTANCE"},
        }),
        expected: Expected::Coverage(
            json!({"sites.before": 60, "sites.after": 6, "sites.optimal": true}),
        ),
    }
}

fn squared_amounts(size: f64) -> Case {
    let side = side(size, 40);
    Case {
        outcome: "right: amounts under squared distances",
        request: json!({
            "stones": square(side, (side * side) as f64 / 2.0, 0.0), "target": square(side, 0.5, 0.5),
            "masses": "MASSES_AMOUNTS", "metric": "METRIC_EUCLIDEAN", "squared": true,
        }),
        expected: Expected::Stones(vec![sum_over(side, |a, b| (a * a + b * b) / 2.0)]),
    }
}

fn shares(size: f64, metric: &str, length: fn(f64, f64) -> f64) -> Case {
    let side = side(size, 40);
    Case {
        outcome: "right: shares under another metric",
        request: json!({
            "stones": square(side, 0.3, 0.0), "target": square(side, 7.0, 7.0),
            "masses": "MASSES_SHARES", "metric": metric, "include_potentials": true,
        }),
        expected: Expected::Stones(vec![sum_over(side, length) / (side * side) as f64]),
    }
}

fn named_costs(size: f64) -> Case {
    let ((name, side), width) = (NAMED_GRIDS[1], 1.0 + size);
    Case {
        outcome: "right: stones over named costs",
        request: json!({
            "stones": square(side, (side * side) as f64, 0.0), "costs": {"name": name},
            "cell_size": {"width": width, "height": 1}, "include_transfers": true,
        }),
        expected: Expected::Stones(vec![sum_over(side, |row, col| 2.0 * (row + width * col))]),
    }
}

/// A stone that would have to go more than three steps is discarded, and another bought.
fn prices(size: f64) -> Case {
    let side = side(size, 60);
    Case {
        outcome: "right: prices",
        request: json!({
            "stones": square(side, (side * side) as f64, 0.0),
            "add_prices": square(side, 2.0, 2.0), "remove_prices": square(side, 1.5, 1.5),
            "include_transfers": true, "transfers_as_columns": true,
        }),
        expected: Expected::Stones(vec![sum_over(side, |row, col| (row + col).min(3.5))]),
    }
}

/// Each grid has its stones in another cell of the first row.
fn batch(size: f64) -> Case {
    let count = side(size, 20);
    let grid = |col: usize| {
        let values: Vec<_> = (0..4 * count).map(|cell| 3 * u8::from(cell == col)).collect();
        json!({"rows": 4, "cols": count, "values": values})
    };
    let costs = (0..count * count).map(|pair| 3.0 * (pair / count).abs_diff(pair % count) as f64);
    Case {
        outcome: "right: a batch",
        request: json!({"batch": {"stones": (0..count).map(grid).collect::<Vec<_>>()}}),
        expected: Expected::Stones(costs.collect()),
    }
}
