//! Placements, and all that is given by latitude and longitude. Lengths are from PROJ's geodesics.

use serde_json::json;

use crate::{
    assert_near, assert_refused, blank, cover,
    json::{Client, assert_has},
    placement, square, with,
};

#[tokio::test]
async fn a_place_picks_its_cell_and_an_answer_gives_the_centre() {
    // On a line between cells, on the map's far corner, and a turn round the Earth.
    let stations = json!([
        {"lat": 0.77, "lon": 0.12, "row": 9}, {"lat": 0.7, "lon": 0.3},
        {"lat": 0, "lon": 1}, {"lat": 1, "lon": 360}
    ]);
    let answer = cover(square(json!({"stations": stations, "include_station_loads": true}))).await;
    let expected = json!({
        "station_loads.0.position": {"row": 2, "col": 1, "lat": 0.75, "lon": 0.15},
        "station_loads.1.position": {"row": 3, "col": 3, "lat": 0.65, "lon": 0.35},
        "station_loads.2.position": {"row": 9, "col": 9, "lat": 0.05, "lon": 0.95},
        "station_loads.3.position": {"row": 0, "col": 0, "lat": 0.95, "lon": 0.05},
        "summary.cells.farthest": {"row": 0, "col": 9, "lat": 0.95, "lon": 0.95},
    });
    assert_has(&answer.unwrap(), &expected, "places");
}

#[tokio::test]
async fn a_place_that_has_no_cell_is_refused_by_its_number() {
    for (place, words) in [
        (json!({"lat": 2, "lon": 0.5}), "station 1 at lat 2.0, lon 0.5 is off the map, which is"),
        (json!({"lat": 91, "lon": 0.5}), "is no place"),
        (json!({"lat": 0.5, "lon": "NaN"}), "is no place"),
        (json!({"lat": 0.5}), "only one of lat and lon"),
    ] {
        assert_refused(cover(square(json!({"stations": [{}, place]}))).await, "stations[1]", words);
    }
    let unplaced = json!({"city": blank(2, 2), "destinations": [{"lat": 0, "lon": 0}]});
    assert_refused(cover(unplaced).await, "destinations", "needs a map");
}

#[tokio::test]
async fn misplaced_places_can_be_skipped_and_keep_their_numbers() {
    let weights =
        json!({"sparse": {"lats": [0.51, 0.52, 5], "lons": [0.51, 0.52, 5], "values": [2, 3, 7]}});
    let request = square(json!({
        "stations": [{"lat": 5, "lon": 5}, {"row": -1}, {"lat": 0.55, "lon": 0.55}],
        "destinations": [{"lat": -1, "lon": 0}, {}],
        "weights": weights, "thresholds": [0], "include_station_loads": true, "skip_misplaced": true,
    }));
    let expected = json!({
        "summary.misplaced": 4, "summary.demand.total": 5, "summary.demand.within": [5],
        "station_loads.0.position": null, "station_loads.2.cells": 100,
        "trips.0.position": null, "trips.0.station": -1, "trips.1.station": 2,
    });
    assert_has(&cover(request).await.unwrap(), &expected, "skipping");
    assert_refused(
        cover(square(json!({"weights": weights}))).await,
        "weights",
        "place 2 at lat 5.0",
    );
}

#[tokio::test]
async fn only_amounts_come_by_latitude_and_longitude() {
    let twice = |values| {
        let cells =
            json!({"lats": [0.51, 0.52], "lons": [0.51, 0.52], "values": values, "fill": 0});
        json!({"rows": 10, "cols": 10, "sparse": cells})
    };
    let answer = cover(square(json!({"city": twice([1, 1])}))).await.unwrap();
    assert_has(&answer, &json!({"summary.stations": 1, "summary.buildings.count": 0}), "city");
    for (field, values, words) in [
        ("city", [1, 2], "different values at row 4, column 5"),
        ("weights", [-1, 2], "values start at 0"),
        ("costs", [1, 1], "has lats or lons"),
        ("zones", [1, 1], "has lats or lons"),
    ] {
        assert_refused(cover(square(json!({field: twice(values)}))).await, field, words);
    }
}

#[tokio::test]
async fn a_placement_that_places_nothing_is_refused() {
    for (placement, field, words) in [
        (placement("EPSG:4326", [0.0, 1.0], -0.1), "placement.cell_width", "above 0"),
        (with(placement("", [0.0; 2], 1.0), json!({"top": "NaN"})), "placement.top", "finite"),
        (placement("EPSG:4326", [5e5, 4e6], 30.0), "placement", "off the Earth"),
        (placement("EPSG:4326", [0.0, 90.0], 100.0), "placement", "1000.0 degrees wide"),
    ] {
        assert_refused(cover(square(json!({"placement": placement}))).await, field, words);
    }
}

#[tokio::test]
async fn lengths_are_the_placements_unless_the_request_has_its_own() {
    let request =
        |placement| json!({"city": blank(4, 5), "stations": [{}], "placement": placement});
    for (crs, far) in [("", 500.0), ("EPSG:32633", 500.0), ("+proj=utm +zone=33 +units=ft", 152.4)]
    {
        let answer = cover(request(placement(crs, [8e5, 1e5], 100.0))).await.unwrap();
        assert_near(&answer["distances"][3][4], far, 1e-12);
        assert_eq!(answer["summary"]["cells"]["farthest"]["lat"].is_null(), crs.is_empty());
    }
    // At 60 degrees north, 100 m of Web Mercator are 50.13 m to the east.
    let mercator = request(placement("EPSG:3857", [0.0, 8_399_837.9], 100.0));
    assert_near(&cover(mercator.clone()).await.unwrap()["distances"][0][1], 50.13, 0.005);
    let own = with(mercator, json!({"cell_size": {"width": 4, "height": 4}}));
    let answer = cover(own).await.unwrap();
    assert_near(&answer["distances"][3][4], 20.0, 1e-12);
    assert_near(&answer["summary"]["cells"]["farthest"]["lat"], 60.0, 1e-4);
}

#[tokio::test]
async fn a_map_of_the_world_joins_at_its_seam() {
    for metric in ["METRIC_MANHATTAN", "METRIC_OCTILE", "METRIC_EUCLIDEAN"] {
        let request = json!({
            "city": blank(1, 360), "placement": placement("EPSG:4326", [-180.0, 0.5], 1.0),
            "stations": [{"lat": 0, "lon": 179.5}], "metric": metric,
        });
        assert_near(&cover(request).await.unwrap()["distances"][0][0], 111_319.5, 0.005);
    }
}

#[tokio::test]
async fn stones_with_only_places_lie_on_the_whole_earth() {
    let at = |lat: f64, lon: f64| json!({"sparse": {"lats": [lat], "lons": [lon], "values": [2]}});
    let (london, new_york) = (at(51.507_351, -0.127_758), at(40.712_776, -74.005_974));
    let request = json!({"stones": london, "target": new_york, "include_transfers": true});
    let answer = Client::new().await.stones(&request).await.unwrap();
    assert_near(&answer["total_cost"], 2.0 * 5_585_240.0, 0.005);
    let expected =
        json!({"transfers.0.source.lat": 51.507_351, "transfers.0.destination.lon": -74.005_974});
    assert_has(&answer, &expected, "the whole Earth");
}
