//! Stones on maps, as calls.

use gridsolve::api::v1;
use serde_json::{Value, json};
use tonic::{Code, Status};

use crate::common::{self, cells};

/// In metres, by GeographicLib.
const LONDON_TO_PARIS: f64 = 343_923.1;

async fn call(request: Value) -> Result<v1::SpreadStonesResponse, Status> {
    let request: v1::SpreadStonesRequest = common::request("SpreadStones", &request);
    Ok(common::client().await.spread_stones(request).await?.into_inner())
}

fn at(lat: f64, lon: f64, stones: f64) -> Value {
    json!({"sparse": {"lats": [lat], "lons": [lon], "values": [stones]}})
}

fn london(stones: f64) -> Value {
    at(51.5074, -0.1278, stones)
}

fn paris(stones: f64) -> Value {
    at(48.8566, 2.3522, stones)
}

#[track_caller]
fn assert_near(found: Option<f64>, expected: f64, share: f64) {
    assert!(
        (found.unwrap() - expected).abs() <= share * expected.abs(),
        "{found:?} for {expected}"
    );
}

#[tokio::test]
async fn places_with_no_map_lie_on_the_whole_earth() {
    let request = json!({"stones": london(3.0), "target": paris(2.0), "include_transfers": true,
        "remove_prices": {"sparse": {"fill": 5}}});
    let answer = call(request).await.unwrap();
    assert_near(answer.total_cost, 2.0 * LONDON_TO_PARIS + 5.0, 1e-5);
    let arrival = answer.transfers[1].destination.unwrap();
    assert_near(arrival.lat, 48.8566, 1e-12);
    assert_near(arrival.lon, 2.3522, 1e-12);

    let batch = json!({"batch": {"stones": [london(1.0), paris(1.0)]}, "squared": true});
    let costs = cells(&call(batch).await.unwrap().total_costs.unwrap());
    assert_near(Some(costs[1].sqrt()), LONDON_TO_PARIS, 1e-5);

    let seam = json!({"stones": at(0.0, 179.5, 1.0), "target": at(0.0, -179.5, 1.0)});
    assert_near(call(seam).await.unwrap().total_cost, 111_319.5, 1e-5);
}

#[tokio::test]
async fn a_refusal_names_the_place_of_its_cell() {
    let status = call(json!({"stones": london(1.5), "target": paris(1.0)})).await.unwrap_err();
    assert_eq!(
        status.message(),
        "stones at row 38492600, column 179872200 (lat 51.507400, lon -0.127800) is 1.5; \
         counts are whole numbers"
    );
}

#[tokio::test]
async fn land_cover_and_changes_apply_on_a_placement() {
    // Three cells of a kilometre, east of 3 degrees east on the equator.
    let mut request = json!({
        "placement": {"crs": "EPSG:32631", "left": 500000, "top": 1000, "cell_width": 1000, "cell_height": 1000},
        "stones": at(0.004, 3.004, 2.0),
        "target": at(0.004, 3.022, 2.0),
        "land_cover": {
            "classes": {"rows": 1, "cols": 3, "values": [1, 2, 1]},
            "speeds": [{"value": 1, "km_per_hour": 60}, {"value": 2, "km_per_hour": 6}]
        },
    });
    assert_near(call(request.clone()).await.unwrap().total_cost, 22.0, 1e-9);

    let middle = r#"{"type": "Point", "coordinates": [3.013, 0.004]}"#;
    request["changes"] = json!([{"geojson": middle, "land_class": 1}]);
    assert_near(call(request.clone()).await.unwrap().total_cost, 4.0, 1e-9);
    request["changes"] = json!([{"geojson": middle, "close": true}]);
    let status = call(request).await.unwrap_err();
    assert_eq!(status.code(), Code::InvalidArgument);
    assert!(status.message().starts_with("in the region around row 0, column 0 (lat 0.0045"));
}

#[tokio::test]
async fn a_dense_grid_counts_steps_even_with_a_placement() {
    let answer = call(json!({
        "placement": {"cell_width": 3, "cell_height": 4},
        "stones": {"rows": 2, "cols": 2, "values": [1, 0, 0, 0]},
        "target": {"rows": 2, "cols": 2, "values": [0, 0, 0, 1]},
    }));
    let answer = answer.await.unwrap();
    assert_eq!((answer.total_moves, answer.total_cost), (None, Some(7.0)));
}
