//! Named grids keep their placements, and the catalog lists them.

use gridsolve::{geo::Placement, grid::Grid, server::NamedGrid};
use serde_json::json;

use crate::{
    assert_near, assert_refused,
    json::{Client, assert_has},
    placement,
};

async fn client() -> Client {
    let ones = |name| NamedGrid::new(name, Grid::new(4, 5, vec![1_u8; 20]).unwrap());
    let at = |crs, left| Placement::new(crs, [left, 1000.0], [100.0; 2]);
    let grids = vec![
        ones("costs").with_placement(at("EPSG:32633", 5e5)).with_unit("min/m"),
        ones("same").with_placement(at("+proj=utm +zone=33 +datum=WGS84", 500_000.1)),
        ones("beside").with_placement(at("EPSG:32633", 500_100.0)),
        ones("other-zone").with_placement(at("EPSG:32634", 5e5)),
        ones("bare"),
        ones("fiji").with_placement(Placement::new("EPSG:4326", [178.0, -16.0], [1.0; 2])),
    ];
    Client::start(grids, |_| {}).await
}

#[tokio::test]
async fn a_named_grid_brings_its_placement_unless_the_request_has_lengths() {
    let mut client = client().await;
    let mut request =
        json!({"costs": {"name": "costs"}, "stations": [{"lat": 0.009, "lon": 15.0001}]});
    let answer = client.coverage(&request).await.unwrap();
    assert_near(&answer["distances"][0][4], 400.0, 1e-12);
    assert_near(&answer["distances"][3][4], 500.0, 0.03);

    request["cell_size"] = json!({"width": 1, "height": 1});
    assert_refused(client.coverage(&request).await, "stations", "beside cell_size");
    request["stations"] = json!([{}]);
    assert_near(&client.coverage(&request).await.unwrap()["distances"][3][4], 7.0, 0.0);
}

#[tokio::test]
async fn named_grids_must_agree_unless_the_request_places_them() {
    let mut client = client().await;
    let request =
        |name| json!({"costs": {"name": "costs"}, "weights": {"name": name}, "stations": [{}]});
    for name in ["same", "bare"] {
        assert_near(
            &client.coverage(&request(name)).await.unwrap()["distances"][0][1],
            100.0,
            1e-12,
        );
    }
    for name in ["beside", "other-zone"] {
        let mut request = request(name);
        assert_refused(client.coverage(&request).await, "weights", "placements differ");
        request["placement"] = placement("", [0.0; 2], 7.0);
        assert_near(&client.coverage(&request).await.unwrap()["distances"][0][1], 7.0, 1e-12);
    }
}

#[tokio::test]
async fn of_stones_grids_only_the_ground_brings_a_placement() {
    let mut client = client().await;
    let mut request = json!({"stones": {"name": "costs"}});
    assert_eq!(client.stones(&request).await.unwrap()["total_moves"], 0);
    request["costs"] = json!({"name": "costs"});
    request["target"] = json!({"sparse": {"lats": [0.009], "lons": [15.0001], "values": [20]}});
    request["metric"] = "METRIC_MANHATTAN".into();
    assert_near(&client.stones(&request).await.unwrap()["total_cost"], 7000.0, 1e-9);
}

#[tokio::test]
async fn the_catalog_lists_the_grids_by_name() {
    let mut client = client().await;
    let expected = json!({
        "order": ["catalog", "summary"], "summary": {},
        "catalog.grids.0": {"name": "bare", "rows": 4, "cols": 5},
        "catalog.grids.2.placement": placement("EPSG:32633", [5e5, 1000.0], 100.0),
        "catalog.grids.2.unit": "min/m",
        "catalog.grids.3.bbox": [178, -20, -177, -16],
    });
    assert_has(&client.coverage(&json!({"list_grids": true})).await.unwrap(), &expected, "catalog");
    let more = json!({"list_grids": true, "omit_distances": true});
    assert_refused(client.coverage(&more).await, "list_grids", "no other field");
}
