//! Changes and land cover.

use serde_json::{Value, json};
use tonic::Code;

use crate::{assert_near, assert_refused, blank, cover, placement, square};

fn closing(geojson: impl ToString) -> Value {
    square(json!({"changes": [{"geojson": geojson.to_string(), "close": true}]}))
}

/// The rows and columns that a shape takes on [`square`].
async fn cells(geojson: Value) -> Vec<[usize; 2]> {
    let mut request = closing(geojson);
    request["stations"] = (0..100).map(|at| json!({"row": at / 10, "col": at % 10})).collect();
    request["skip_misplaced"] = true.into();
    let distances = &cover(request).await.unwrap()["distances"];
    (0..100)
        .map(|at| [at / 10, at % 10])
        .filter(|&[row, col]| distances[row][col].is_null())
        .collect()
}

#[tokio::test]
async fn a_shape_takes_the_cells_that_it_has_a_point_inside() {
    let polygon = |rings: Value| json!({"type": "Polygon", "coordinates": rings});
    let along_lines =
        polygon(json!([[[0.1, 0.9], [0.3, 0.9], [0.3, 0.8], [0.1, 0.8], [0.1, 0.9]]]));
    assert_eq!(cells(along_lines.clone()).await, [[1, 1], [1, 2]]);
    let sliver = polygon(json!([[[0.01, 0.99], [0.21, 0.99], [0.21, 0.98], [0.01, 0.99]]]));
    assert_eq!(cells(sliver).await, [[0, 0], [0, 1], [0, 2]]);
    let outer = json!([[-9, -9], [9, -9], [9, 9], [-9, 9], [-9, -9]]);
    let hole = json!([[0.05, 0.05], [0.95, 0.05], [0.95, 0.95], [0.05, 0.95], [0.05, 0.05]]);
    assert_eq!(cells(polygon(json!([outer, hole]))).await.len(), 36);

    let line = json!({"type": "LineString", "coordinates": [[0.05, 0.95, 7], [0.25, 0.75, 7]]});
    assert_eq!(cells(line).await, [[0, 0], [0, 1], [1, 1], [1, 2], [2, 2]]);
    let point = json!({"type": "Point", "coordinates": [0.55, 0.55]});
    let both = json!({"type": "GeometryCollection", "geometries": [point, along_lines]});
    let features = [both, Value::Null].map(|it| json!({"type": "Feature", "geometry": it}));
    let collection = json!({"type": "FeatureCollection", "features": features});
    assert_eq!(cells(collection).await, [[1, 1], [1, 2], [4, 5]]);
}

#[tokio::test]
async fn a_thin_barrier_does_not_leak_and_a_later_change_bridges_it() {
    let mut request = closing(json!({"type": "LineString", "coordinates": [[-1, -1], [2, 2]]}));
    request["stations"] = json!([{}]);
    request["cut_corners"] = true.into();
    assert!(cover(request.clone()).await.unwrap()["distances"][9][9].is_null());
    let bridge = json!({"type": "LineString", "coordinates": [[0.25, 0.75], [0.75, 0.25]]});
    request["changes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"geojson": bridge.to_string(), "cost": 1}));
    assert_near(&cover(request).await.unwrap()["distances"][9][9], 141_200.0, 0.01);
}

#[tokio::test]
async fn land_cover_gives_minutes_and_a_change_gives_a_class() {
    let request = |speeds: Value| {
        let road = r#"{"type":"LineString","coordinates":[[15,0.0005],[15.1,0.0005]]}"#;
        json!({
            "land_cover": {"classes": blank(2, 11), "speeds": speeds},
            "placement": placement("EPSG:32633", [5e5, 200.0], 100.0),
            "changes": [{"geojson": road, "land_class": 7}],
            "stations": [{"row": 1}],
        })
    };
    let speeds = json!([{"value": 0, "km_per_hour": 0}, {"value": 7, "km_per_hour": 30}]);
    let distances = &cover(request(speeds)).await.unwrap()["distances"];
    assert_near(&distances[1][10], 2.0, 1e-12);
    assert!(distances[0][0].is_null());
    let field = "land_cover.speeds[0].km_per_hour";
    assert_refused(cover(request(json!([{"value": 0}]))).await, field, "is required");
}

#[tokio::test]
async fn bad_geojson_is_refused_with_its_fault() {
    let collections = r#"{"type":"GeometryCollection","geometries":["#.repeat(9) + &"]}".repeat(9);
    let brackets = format!(r#"{{"type":"Polygon","coordinates":{}"#, "[".repeat(100_000));
    for (geojson, words) in [
        ("", "not well-formed"),
        (r#"{"type":"Point","coordinates":[5,5]}"#, "takes no cell"),
        (r#"{"type":"Point","coordinates":[0.5]}"#, "a Point is not well-formed"),
        (r#"{"type":"Point","coordinates":[500000,4000000]}"#, "no longitude and latitude"),
        (r#"{"type":"LineString","coordinates":[[0.5,0.5]]}"#, "only one position"),
        (r#"{"type":"Circle","coordinates":[0.5,0.5]}"#, "no type of GeoJSON"),
        (r#"{"type":"Feature","crs":{"properties":{"name":"EPSG:4267"}}}"#, "its crs is not"),
        (&collections, "limit of 8 deep"),
        (&brackets, "not well-formed"),
    ] {
        assert_refused(cover(closing(geojson)).await, "changes[0].geojson", words);
    }
    let no_effect = square(json!({"changes": [{"geojson": "{}"}]}));
    assert_refused(cover(no_effect).await, "changes[0]", "needs close");
}

#[tokio::test]
async fn a_shape_of_too_many_cells_is_refused_at_once() {
    let mut request = closing(json!({"type": "LineString", "coordinates": [[0, 0], [1, 1]]}));
    request["city"] = blank(1 << 30, 1 << 30);
    request["placement"] = placement("EPSG:4326", [0.0, 1.0], 1e-9);
    let status = cover(request).await.unwrap_err();
    assert_eq!(status.code(), Code::ResourceExhausted);
    assert!(status.message().contains("edges of shapes"), "{status}");
}
