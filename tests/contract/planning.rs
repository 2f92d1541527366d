//! Coverage's options over a socket: travel, demand, misplaced places and named grids.

use gridsolve::{api::v1, grid::Grid, server::NamedGrid};
use serde_json::{Value, json};
use tonic::Code;
use tonic_types::StatusExt;

use crate::json::{Client, assert_has};

fn row(values: Value) -> Value {
    json!({"rows": 1, "cols": values.as_array().unwrap().len(), "values": values})
}

#[tokio::test]
async fn the_cases_of_slope_routes_demand_siting_masses_and_prices_hold() {
    let mut client = Client::new().await;
    let cases: Vec<Value> =
        include_str!("release-0.2.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(cases.len(), 24);
    for case in cases {
        let answer = match case["rpc"].as_str().unwrap() {
            "SpreadStones" => client.stones(&case["request"]).await,
            _ => client.coverage(&case["request"]).await,
        };
        let name = case["name"].as_str().unwrap();
        match answer {
            Ok(answer) if case["expect"].is_object() => assert_has(&answer, &case["expect"], name),
            Err(status) if case["status"] == "INVALID_ARGUMENT" => {
                assert_eq!(status.code(), Code::InvalidArgument, "{name}")
            }
            answer => panic!("{name}: {answer:?}"),
        }
    }
}

#[tokio::test]
async fn events_come_in_the_order_of_the_contract() {
    let request = json!({
        "city": row(json!([1, 0, 0, 0, 0])), "zones": row(json!([0, 0, 4, 4, -1])),
        "siting": {"count": 1, "radius": 1, "candidates": [{"col": 4}]},
        "destinations": [{"col": 3}], "include_backup": true, "include_nearest": true,
        "include_station_loads": true, "distance_type": "CELL_TYPE_UINT16", "narrow_tiles": true,
        "matrix": {},
    });
    let expected = json!({
        "order": ["sites", "tile", "trips", "matrix_rows", "station_loads", "zone_reports", "summary"],
        "distances": [[0, 1, 2, 1, 0]], "nearest": [[1, 1, 0, 0, 0]],
        "backup_distances": [[4, 3, 2, 3, 4]], "backup": [[0, 0, 1, 1, 1]],
        "trips.0.station": 0, "station_loads.0.if_closed.mean_distance": 3, "zones.1.zone": 4,
        "station_loads.0.if_closed.farthest.col": 4, "zones.1.demand.max_distance": 2,
    });
    assert_has(&Client::new().await.coverage(&request).await.unwrap(), &expected, "all events");
}

/// Three rows of whole degrees along the equator, all round the Earth.
fn equator(mut options: Value) -> Value {
    options["placement"] =
        json!({"crs": "EPSG:4326", "left": -180, "top": 1.5, "cell_width": 1, "cell_height": 1});
    if options["costs"].is_null() {
        options["city"] = json!({"rows": 3, "cols": 360, "sparse": {}});
    }
    options["stations"] = json!([{"lat": 0, "lon": -179.5}]);
    options["destinations"] = json!([{"lat": 0, "lon": 178.5}]);
    options
}

#[tokio::test]
async fn a_map_is_euclidean_and_its_routes_cross_the_seam() {
    let mut client = Client::new().await;
    let request = equator(json!({"include_routes": true, "thresholds": [1]}));
    let answer = client.coverage(&request).await.unwrap();
    let expected = json!({
        "trips.0.position": {"row": 1, "col": 358, "lat": 0.0, "lon": 178.5},
        "trips.0.route_cols": [0, -2], "trips.0.leg_cols": null,
        "summary.cells.farthest.lon": 0.5, "summary.demand.farthest.lon": 0.5,
    });
    assert_has(&answer, &expected, "open ground");
    let metres = answer["trips"][0]["distance"].as_f64().unwrap();
    assert!((metres / 222_639.0 - 1.0).abs() < 0.002, "{metres}");

    let costs = json!({"rows": 3, "cols": 360, "sparse": {"fill": 2}});
    let request = equator(json!({"costs": costs, "include_routes": true}));
    let expected = json!({"trips.0.leg_cols": [0, -2], "trips.0.route_cols": null});
    assert_has(&client.coverage(&request).await.unwrap(), &expected, "with costs");
}

#[tokio::test]
async fn geojson_comes_last_and_adds_nothing_else_to_the_answer() {
    let features = json!({"isochrones": true, "service_areas": true, "routes": true});
    let request = equator(json!({
        "features": features, "thresholds": [120e3], "omit_distances": true,
        "include_station_loads": true,
    }));
    let answer = Client::new().await.coverage(&request).await.unwrap();
    let expected = json!({"order": ["trips", "station_loads", "geojson", "summary"], "trips.0.route_cols": null});
    assert_has(&answer, &expected, "the stream");
    let collection: Value = answer["geojson"].as_str().unwrap().parse().unwrap();
    let kinds = collection["features"].as_array().unwrap().iter();
    assert!(kinds.map(|it| &it["properties"]["kind"]).eq(["isochrone", "service_area", "route"]));
}

#[tokio::test]
async fn misplaced_places_keep_their_numbers_and_have_no_position() {
    let request = json!({
        "city": row(json!([0, 0, 3])), "skip_misplaced": true,
        "stations": [{"col": 2, "capacity": 9}, {"row": -1}, {"col": 1, "capacity": 1}],
        "destinations": [{"col": 3}, {"col": 0}, {"col": 2}], "matrix": {},
        "include_nearest": true, "include_station_loads": true, "assignment": {"radius": 5},
    });
    let expected = json!({
        "nearest": [[2, 2, -1]], "summary.stations": 3, "summary.misplaced": 3,
        "trips.0.position": null, "trips.0.station": -1, "trips.1.station": 2,
        "trips.2.position.col": 2, "station_loads.0.position": null,
        "station_loads.0.served.weight": 0, "station_loads.2.served.weight": 1,
    });
    assert_has(&Client::new().await.coverage(&request).await.unwrap(), &expected, "misplaced");
}

#[tokio::test]
async fn the_assignment_and_the_access_scores_are_summed_over_the_window() {
    let request = json!({
        "weights": row(json!([4, 4, 2, 6])), "zones": row(json!([0, 0, 1, 1])),
        "stations": [{"col": 0, "capacity": 5}, {"col": 3, "capacity": 16}], "window": {"col": 1},
        "assignment": {"radius": 1}, "access": {"bands": [{"radius": 1}]},
        "include_station_loads": true,
    });
    let expected = json!({
        "served": [[1, 2, 6]], "access": [[0.625, 2, 2]],
        "summary.served.weight": 9, "summary.served.mean_distance": 1.0 / 3.0,
        "summary.mean_access": 18.5 / 12.0,
        "zones.0.served.weight": 1, "zones.0.mean_access": 0.625, "zones.1.mean_access": 2,
        "station_loads.0.served.weight": 1, "station_loads.0.ratio": 0.625,
        "station_loads.1.served.mean_distance": 0.25,
    });
    assert_has(&Client::new().await.coverage(&request).await.unwrap(), &expected, "the window");
}

#[tokio::test]
async fn distinct_zones_count_against_the_memory_budget() {
    let zones = Grid::new(1024, 2048, (0..1 << 21).collect::<Vec<i32>>()).unwrap();
    let grids = vec![NamedGrid::new("zones", zones)];
    let mut client = Client::start(grids, |settings| settings.memory_budget = Some(24 << 20)).await;
    let status = client.coverage(&json!({"zones": {"name": "zones"}})).await.unwrap_err();
    assert_eq!(status.code(), Code::ResourceExhausted, "{status}");
    // It is refused while they are listed. Their sums alone would take over 100 MiB.
    let needed = status.message().split(' ').find_map(|word| word.parse::<f64>().ok());
    assert!(needed.is_some_and(|mebibytes| mebibytes < 48.0), "{status}");
}

#[tokio::test]
async fn an_answer_has_only_what_was_asked_for() {
    let request = json!({"city": row(json!([1, 3, 0])), "include_nearest": true, "include_station_loads": true});
    let answer = Client::new().await.coverage(&request).await.unwrap();
    let absent = json!({"summary.demand": null, "station_loads.0.demand": null, "backup": null, "backup_distances": null});
    assert_has(&answer, &absent, "nothing more");
}

#[tokio::test]
async fn a_route_too_long_for_a_message_continues_in_the_next() {
    // Two rows whose obstacles alternate, so that the route turns in every other cell.
    let cols = 200_001;
    let cell = |cell: usize| if cell % cols % 4 == 1 + 2 * (cell / cols) { 3_u8 } else { 0 };
    let city = Some(Grid::new(2, cols, (0..2 * cols).map(cell).collect()).unwrap().into());
    let mut request = v1::ComputeCoverageRequest { city, ..Default::default() };
    request.stations = vec![v1::Station::default()];
    request.destinations =
        [cols - 1, 0].map(|col| gridsolve::grid::Position::new(0, col).into()).into();
    (request.include_routes, request.omit_distances) = (true, true);
    let answer = Client::new().await.cover(request).await.unwrap();

    let trips = answer["trips"].as_array().unwrap();
    let (last, parts) = trips.split_last().unwrap();
    assert_has(
        last,
        &json!({"number": 1, "route_cols": [0], "continues": null}),
        "the second trip",
    );
    assert!(parts.len() > 1);
    let mut turns = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        let continues = (index + 1 < parts.len()).then_some(true);
        assert_has(
            part,
            &json!({"number": 0, "station": 0, "distance": 300_000, "continues": continues}),
            "a part",
        );
        turns
            .extend(part["route_cols"].as_array().unwrap().iter().map(|col| col.as_u64().unwrap()));
    }
    assert!(turns.iter().copied().eq((0..=100_000).flat_map(|pair| [2 * pair; 2]).take(200_001)));
}

#[tokio::test]
async fn many_zones_with_many_thresholds_come_in_several_messages() {
    let zones: Vec<_> = (0..1500).rev().collect();
    let request = json!({
        "weights": {"rows": 1, "cols": 1500, "sparse": {"fill": 2}}, "zones": row(json!(zones)),
        "stations": [{}], "thresholds": (1..=256).collect::<Vec<_>>(), "omit_distances": true,
    });
    let answer = Client::new().await.coverage(&request).await.unwrap();
    assert!(answer["order"].as_array().unwrap().len() > 2);
    assert!(
        answer["zones"]
            .as_array()
            .unwrap()
            .iter()
            .map(|zone| zone["zone"].as_u64().unwrap())
            .eq(0..1500)
    );
    assert_has(
        &answer,
        &json!({"zones.1400.demand.within.97": 0, "zones.1400.demand.within.98": 2}),
        "zones",
    );
}

#[tokio::test]
async fn a_named_grids_gaps_mean_what_their_field_says() {
    let land = Grid::new(1, 5, vec![1_i16, 2, 1, -9, 2]).unwrap();
    let bad = Grid::new(1, 5, vec![1.0_f32, f32::NAN, -4.0, 0.5, 1.0]).unwrap();
    let grids = vec![NamedGrid::new("land", land).with_nodata(-9.0), NamedGrid::new("bad", bad)];
    let mut client = Client::start(grids, |_| {}).await;
    let land = json!({"name": "land"});

    let request = json!({"costs": land, "weights": land, "zones": land, "stations": [{}],
        "slope": {"elevations": land, "exempt": land}});
    let expected = json!({"distances": [[0, 1.5, 3, null, null]], "summary.cells.count": 4,
        "summary.demand.total": 6, "zones.0.demand.total": 2, "zones.1.zone": 2, "zones.2": null});
    assert_has(&client.coverage(&request).await.unwrap(), &expected, "every field");
    let expected = json!({"distances": [[0, 1, 0, 1, 2]], "summary.buildings.count": 2});
    assert_has(&client.coverage(&json!({"city": land})).await.unwrap(), &expected, "the city");

    let request = json!({"slope": {"elevations": land}, "stations": [{}]});
    let expected = json!({"distances.0.3": null, "summary.cells.count": 4});
    assert_has(&client.coverage(&request).await.unwrap(), &expected, "the heights");

    let status = client.coverage(&json!({"city": {"name": "land", "cols": 4}})).await.unwrap_err();
    assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, "city");
    let sides = status.get_details_error_info().unwrap().metadata;
    assert_eq!([&sides["rows"], &sides["cols"]], ["1", "5"]);

    let bad = json!({"name": "bad"});
    for (request, cause) in [
        (json!({"costs": bad}), "costs at row 0, column 2 is -4"),
        (json!({"weights": bad}), "weights at row 0, column 2 is -4"),
        (json!({"city": bad}), "city at row 0, column 2 is -4"),
        (json!({"city": land, "zones": bad}), "zones at row 0, column 3 is 0.5"),
    ] {
        let status = client.coverage(&request).await.unwrap_err();
        assert!(status.message().starts_with(cause), "{status}");
    }
}

#[tokio::test]
async fn bad_options_are_refused_by_name() {
    let (three, size) = (row(json!([0, 0, 0])), json!({"width": 1, "height": 1}));
    let slope = |factors: Value| json!({"slope": {"elevations": three, "factors": factors}});
    let siting = |more: Value| {
        let mut siting = json!({"count": 1, "radius": 1});
        siting.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        json!({"siting": siting})
    };
    let cases = [
        (json!({"city": null}), "city", "city is required"),
        (
            json!({"city": null, "costs": three, "weights": row(json!([1]))}),
            "weights",
            "but costs is 1 x 3",
        ),
        (json!({"stations": [{"delay": -1}]}), "stations[0]", "has the delay -1.0"),
        (json!({"stations": [{"delay": "NaN"}]}), "stations[0]", "has the delay NaN"),
        (
            json!({"stations": [{"delay": 1}], "distance_type": "CELL_TYPE_UINT8"}),
            "distance_type",
            "delays",
        ),
        (
            json!({"stations": [{"col": 2}], "snap_distance": 0.5}),
            "stations[0]",
            "snap_distance of 0.5",
        ),
        (json!({"snap_distance": -1}), "snap_distance", "is -1.0"),
        (json!({"destinations": [{}, {"row": -1}]}), "destinations[1]", "outside the 1 x 3 city"),
        (json!({"destinations": [{"col": 3}]}), "destinations[0]", "outside the 1 x 3 city"),
        (json!({"stations": [{"capacity": -1}]}), "stations[0]", "has the capacity -1.0"),
        (json!({"stations": [{"capacity": "Infinity"}]}), "stations[0]", "leave it unset"),
        (json!({"matrix": {"nearest": -1}}), "matrix.nearest", "at least 1"),
        (json!({"assignment": {}}), "assignment.radius", "is required"),
        (json!({"assignment": {"radius": "NaN"}}), "assignment.radius", "finite"),
        (json!({"access": {}}), "access.bands", "from 1 to 256"),
        (json!({"access": {"bands": [{}, {}]}}), "access.bands[1].radius", "rise strictly"),
        (json!({"access": {"bands": [{"factor": 0}]}}), "access.bands[0].factor", "above 0"),
        (json!({"access": {"bands": [{}]}, "stations": [{}]}), "stations[0]", "no capacity"),
        (json!({"access": {"bands": [{}]}, "city": row(json!([1]))}), "city", "no capacity"),
        (json!({"destinations_only": true, "thresholds": [1]}), "thresholds", "destinations_only"),
        (json!({"destinations_only": true, "window": {}}), "window", "destinations_only"),
        (json!({"row_sizes": [size, size]}), "row_sizes", "has 2 sizes"),
        (json!({"row_sizes": [size], "cell_size": size}), "row_sizes", "only one"),
        (json!({"row_sizes": [size], "metric": "METRIC_CHESSBOARD"}), "row_sizes", "CHESSBOARD"),
        (json!({"row_sizes": [{"width": 1}]}), "row_sizes[0]", "height 0.0"),
        (json!({"slope": {}}), "slope.elevations", "is required"),
        (
            json!({"slope": {"elevations": three, "exempt": row(json!(["NaN", 0, 0]))}}),
            "slope.exempt",
            "column 0",
        ),
        (slope(json!([{}])), "slope.factors", "has 1"),
        (slope(json!([{}, {}])), "slope.factors[1]", "rise strictly"),
        (slope(json!([{"factor": -1}, {"gradient": 1}])), "slope.factors[0]", "start at 0"),
        (json!({"weights": row(json!([0, "Infinity", 0]))}), "weights", "column 1"),
        (json!({"thresholds": [2, 2]}), "thresholds", "thresholds[1] is 2.0"),
        (json!({"thresholds": (0..257).collect::<Vec<_>>()}), "thresholds", "the most is 256"),
        (json!({"zones": row(json!([0, 1.5, 0]))}), "zones", "column 1 is 1.5"),
        (json!({"zones": {"rows": 1, "cols": 3, "sparse": {}}}), "zones", "set fill: the zone of"),
        (siting(json!({"radius": null})), "siting.radius", "is required"),
        (siting(json!({"count": 0})), "siting.count", "from 1 to 10000"),
        (siting(json!({"count": 3})), "siting.count", "there are 2 candidates"),
        (siting(json!({"goal": 9})), "siting.goal", "unknown value 9"),
        (siting(json!({"max_gap": "NaN"})), "siting.max_gap", "finite"),
        (siting(json!({"spacing": -2})), "siting.spacing", "at least 1"),
        (siting(json!({"spacing": 2, "candidates": [{}]})), "siting.spacing", "only one"),
        (siting(json!({"candidates": [{"col": 2}]})), "siting.candidates[0]", "on an obstacle"),
    ];
    let mut client = Client::new().await;
    for (options, field, cause) in cases {
        let mut request = json!({"city": row(json!([0, 0, 3]))});
        request.as_object_mut().unwrap().extend(options.as_object().unwrap().clone());
        let status = client.coverage(&request).await.unwrap_err();
        assert!(
            status.code() == Code::InvalidArgument && status.message().contains(cause),
            "{options}: {status}"
        );
        assert_eq!(status.get_details_bad_request().unwrap().field_violations[0].field, field);
    }
}

#[tokio::test]
async fn too_many_places_are_past_a_limit() {
    let mut client = Client::start(Vec::new(), |settings| settings.max_places = 2).await;
    for (field, value, noun) in [
        ("destinations", json!([{}, {}, {}]), "3 destinations"),
        ("zones", row(json!([1, 2, 3])), "3 zones"),
        ("siting", json!({"count": 1, "radius": 1}), "3 candidates"),
    ] {
        let status = client
            .coverage(&json!({"city": row(json!([1, 0, 0])), field: value}))
            .await
            .unwrap_err();
        assert_eq!(status.code(), Code::ResourceExhausted);
        assert_eq!(status.message(), format!("{noun} is past the limit of 2 (--max-places)"));
    }
}

#[tokio::test]
async fn a_wide_packed_city_fits_the_budget_of_a_square_one() {
    let mut client =
        Client::start(Vec::new(), |settings| settings.memory_budget = Some(96 << 20)).await;
    let (rows, cols) = (48, 200_001);
    let cells = (0..rows * cols).map(|cell| u8::from(cell % cols % 10 == 0)).collect();
    let city = Some(Grid::new(rows, cols, cells).unwrap().into());
    let window = Some(v1::Window { rows: Some(1), ..Default::default() });
    let request = v1::ComputeCoverageRequest { city, window, ..Default::default() };
    let expected = json!({"summary.cells.max_distance": 5, "summary.stations": 48 * 20_001});
    assert_has(&client.cover(request).await.unwrap(), &expected, "48 x 200,001");
}
