//! Maps, over a real connection. clients/tests/test_map_peers.py has them beside pyproj and Shapely.

mod changes;
#[path = "../common/mod.rs"]
mod common;
mod features;
#[path = "../common/json.rs"]
mod json;
mod named;
mod places;
mod systems;

use json::Client;
use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

fn placement(crs: &str, [left, top]: [f64; 2], size: f64) -> Value {
    json!({"crs": crs, "left": left, "top": top, "cell_width": size, "cell_height": size})
}

fn blank(rows: usize, cols: usize) -> Value {
    json!({"rows": rows, "cols": cols, "sparse": {}})
}

/// Ten rows and columns of a tenth of a degree, from 0 to 1 north and east, with `more` fields.
fn square(more: Value) -> Value {
    with(json!({"city": blank(10, 10), "placement": placement("EPSG:4326", [0.0, 1.0], 0.1)}), more)
}

fn with(mut request: Value, more: Value) -> Value {
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

#[track_caller]
fn assert_refused(answer: Result<Value, Status>, field: &str, words: &str) {
    let status = answer.expect_err(words);
    assert!(status.code() == Code::InvalidArgument && status.message().contains(words), "{status}");
    assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field);
}

#[track_caller]
fn assert_near(found: &Value, expected: f64, share: f64) {
    assert!((found.as_f64().unwrap() / expected - 1.0).abs() <= share, "{found} is not {expected}");
}

async fn cover(request: Value) -> Result<Value, Status> {
    Client::new().await.coverage(&request).await
}
