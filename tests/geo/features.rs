//! The GeoJSON of an answer.

use gridsolve::api::v1::{self, compute_coverage_response::Event};
use serde_json::{Value, json};
use tonic::Code;

use crate::{assert_refused, blank, common, cover, json::Client, placement, square};

/// The features, and the number of pieces that they came in.
async fn features(request: &Value) -> (Vec<Value>, usize) {
    let request: v1::ComputeCoverageRequest = common::request("ComputeCoverage", request);
    let events = common::cover(&mut common::client().await, request).await.unwrap().events;
    let text = |event| if let Event::Geojson(piece) = event { Some(piece) } else { None };
    let pieces: Vec<_> = events.into_iter().filter_map(text).collect();
    let collection: Value = serde_json::from_str(&pieces.concat()).unwrap();
    assert_eq!(collection["type"], "FeatureCollection");
    (collection["features"].as_array().unwrap().clone(), pieces.len())
}

#[tokio::test]
async fn each_kind_has_its_properties_and_one_with_no_cells_is_left_out() {
    let request = square(json!({
        "stations": [{"row": 9, "col": 9, "delay": 1e9}, {"delay": 1}],
        "destinations": [{"col": 2}], "thresholds": [0.5, 1], "omit_distances": true,
        "window": {"rows": 2, "cols": 3},
        "features": {"isochrones": true, "service_areas": true, "routes": true},
    }));
    let (features, _) = features(&request).await;
    let rectangle = |east: f64, south: f64| {
        let ring = json!([[0, south], [east, south], [east, 1], [0, 1], [0, south]]);
        json!({"type": "MultiPolygon", "coordinates": [[ring]]})
    };
    assert_eq!(features.len(), 3);
    assert_eq!(features[0]["properties"], json!({"kind": "isochrone", "threshold": 1.0}));
    assert_eq!(features[0]["geometry"], rectangle(0.1, 0.9));
    assert_eq!(features[1]["properties"], json!({"kind": "service_area", "station": 1}));
    assert_eq!(features[1]["geometry"], rectangle(0.3, 0.8));
    let (route, line) = (&features[2]["properties"], &features[2]["geometry"]["coordinates"]);
    assert_eq!([&route["destination"], &route["station"]], [0, 1]);
    crate::assert_near(&route["distance"], 22_262.0, 0.001);
    let ends = json!([line[0], line.as_array().unwrap().last()]);
    assert_eq!(ends, json!([[0.05, 0.95], [0.25, 0.95]]));
}

#[tokio::test]
async fn a_route_runs_in_the_direction_of_travel() {
    let request = square(json!({
        "stations": [{}], "destinations": [{"col": 2}], "features": {"routes": true},
        "slope": {"elevations": blank(10, 10), "toward_stations": true},
    }));
    let line = &features(&request).await.0[0]["geometry"];
    assert_eq!(*line, json!({"type": "LineString", "coordinates": [[0.25, 0.95], [0.05, 0.95]]}));
}

/// Every other cell is a station, and so a polygon of the isochrone.
fn chessboard(side: usize) -> Value {
    let cells: Vec<_> = (0..side * side).map(|at| (at / side + at % side) % 2).collect();
    json!({
        "city": {"rows": side, "cols": side, "values": cells}, "omit_distances": true,
        "placement": placement("EPSG:32633", [5e5, 5e6], 100.0),
        "thresholds": [0], "features": {"isochrones": true},
    })
}

#[tokio::test]
async fn a_long_text_comes_in_pieces() {
    let (features, pieces) = features(&chessboard(180)).await;
    assert!(pieces > 1);
    assert_eq!(features[0]["geometry"]["coordinates"].as_array().unwrap().len(), 180 * 90);
}

#[tokio::test]
async fn outlines_are_charged_to_the_budget() {
    let mut client = Client::start(Vec::new(), |it| it.memory_budget = Some(24 << 20)).await;
    let mut request = chessboard(400);
    assert_eq!(client.coverage(&request).await.unwrap_err().code(), Code::ResourceExhausted);
    request["features"] = Value::Null;
    client.coverage(&request).await.unwrap();
}

#[tokio::test]
async fn features_need_a_map_and_isochrones_need_thresholds() {
    let mut request = square(json!({"features": {"isochrones": true}}));
    assert_refused(cover(request.clone()).await, "features.isochrones", "needs thresholds");
    request["placement"]["crs"] = "".into();
    assert_refused(cover(request).await, "features", "needs a map");
}
