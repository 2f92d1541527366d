//! The order, sizes and forms of a coverage stream's messages.

use gridsolve::api::v1::{self, compute_coverage_response::Event};
use serde_json::{Value, json};

use crate::common::{Covered, client, cover, request};

/// Three stations on an open city, with `options` added.
fn coverage(rows: i32, cols: i32, mut options: Value) -> v1::ComputeCoverageRequest {
    if options["city"].is_null() {
        options["city"] = json!({"rows": rows, "cols": cols, "sparse": {}});
    }
    options["stations"] =
        json!([{"row": rows - 1, "col": 7}, {"row": 1, "col": cols / 2}, {"col": cols - 1}]);
    request("ComputeCoverage", &options)
}

fn tiles(covered: &Covered) -> impl Iterator<Item = &v1::Tile> {
    covered
        .events
        .iter()
        .filter_map(|event| if let Event::Tile(tile) = event { Some(tile) } else { None })
}

#[tokio::test]
async fn tiles_cover_the_window_once_and_long_rows_come_in_pieces() {
    let mut client = client().await;
    for (rows, cols, in_pieces) in [(300, 500, false), (2, 140_000, true)] {
        let window = json!({"row": 5, "col": 9, "rows": rows, "cols": cols});
        let options = json!({"window": window, "includeNearest": true});
        let covered = cover(&mut client, coverage(400, 150_000, options)).await.unwrap();
        let mut done = 0;
        for tile in tiles(&covered) {
            let (origin, grid) = (tile.origin.unwrap(), tile.distances.as_ref().unwrap());
            assert_eq!((origin.row, origin.col), (Some(5 + done / cols), Some(9 + done % cols)));
            assert!(if in_pieces { grid.rows == 1 && grid.cols < cols } else { grid.cols == cols });
            done += grid.rows * grid.cols;
        }
        assert!(done == rows * cols && tiles(&covered).count() > 1);
        for (cell, &distance) in (0..).zip(&covered.distances) {
            let (row, col): (i32, i32) = (5 + cell / cols, 9 + cell % cols);
            let from = [(399, 7), (1, 75_000), (0, 149_999)]
                .map(|at| row.abs_diff(at.0) + col.abs_diff(at.1));
            assert_eq!(distance, f64::from(*from.iter().min().unwrap()));
        }
    }
}

#[tokio::test]
async fn distance_type_decides_the_form_of_both_grids() {
    let mut client = client().await;
    let marks = [
        255.0,
        65_535.0,
        4_294_967_295.0,
        32_767.0,
        2_147_483_647.0,
        i64::MAX as f64,
        f64::INFINITY,
        f64::INFINITY,
    ];
    for (distance_type, mark) in (2..).zip(marks).chain([(0, f64::INFINITY)]) {
        let city = json!({"rows": 1, "cols": 4, "values": [0, 1, 3, 0]});
        let options = json!({"city": city, "distanceType": distance_type, "includeNearest": true});
        let covered = cover(&mut client, request("ComputeCoverage", &options)).await.unwrap();
        assert_eq!(
            (&covered.distances[..], &covered.nearest[..]),
            (&[1.0, 0.0, mark, mark][..], &[0.0, 0.0, -1.0, -1.0][..])
        );
        let tile = tiles(&covered).next().unwrap();
        let types = [&tile.distances, &tile.nearest]
            .map(|grid| grid.clone().unwrap().packed.map(|packed| packed.cell_type));
        let packed = [Some(distance_type), Some(v1::CellType::Int32.into())];
        assert_eq!(types, if distance_type == 0 { [None, None] } else { packed });
    }
}

#[tokio::test]
async fn narrow_tiles_keep_every_distance_in_the_narrowest_type_that_holds_it() {
    use v1::CellType::*;
    let mut client = client().await;
    let mut sent_as = async |farthest: i32, distance_type: v1::CellType, mut options: Value| {
        options["city"] = json!({"rows": 1, "cols": farthest + 1, "sparse": {}});
        options["stations"] = json!([{}]);
        options["window"] = json!({"col": farthest - 99});
        options["distanceType"] = json!(distance_type as i32);
        let wide = cover(&mut client, request("ComputeCoverage", &options)).await.unwrap();
        options["narrowTiles"] = json!(true);
        let narrow = cover(&mut client, request("ComputeCoverage", &options)).await.unwrap();
        assert_eq!(narrow.distances, wide.distances);
        assert_eq!((&narrow.nearest, narrow.events.last()), (&wide.nearest, wide.events.last()));
        let packed = tiles(&narrow).next().unwrap().distances.clone().unwrap().packed;
        packed.unwrap_or_default().cell_type()
    };
    for wide in [Uint32, Int32, Int64, Float32, Float64] {
        for (farthest, narrow) in [(254, Uint8), (255, Uint16), (65_534, Uint16), (65_535, wide)] {
            assert_eq!(sent_as(farthest, wide, json!({"includeNearest": true})).await, narrow);
        }
    }
    for (farthest, asked, options, expected) in [
        (254, Int16, json!({}), Uint8),
        (255, Int16, json!({}), Int16),
        (254, Uint16, json!({"metric": "METRIC_CHESSBOARD"}), Uint8),
        (254, Uint16, json!({"distanceLimit": 253}), Uint16),
        (254, Float64, json!({"cellSize": {"width": 0.5, "height": 0.5}}), Float64),
        (254, Float64, json!({"metric": "METRIC_OCTILE"}), Float64),
        (254, Unspecified, json!({}), Unspecified),
    ] {
        assert_eq!(sent_as(farthest, asked, options).await, expected);
    }
}

#[tokio::test]
async fn a_tile_with_an_obstacle_is_not_narrowed() {
    let city = json!({"rows": 1, "cols": 3, "values": [1, 0, 3]});
    let options = json!({"city": city, "distanceType": "CELL_TYPE_UINT16", "narrowTiles": true});
    let covered = cover(&mut client().await, request("ComputeCoverage", &options)).await.unwrap();
    assert_eq!(covered.distances, [0.0, 1.0, 65_535.0]);
}

#[tokio::test]
async fn omitted_distances_leave_only_what_was_asked_for() {
    let mut client = client().await;
    let whole =
        cover(&mut client, coverage(600, 600, json!({"includeNearest": true}))).await.unwrap();
    let bare =
        cover(&mut client, coverage(600, 600, json!({"omitDistances": true}))).await.unwrap();
    assert_eq!((tiles(&bare).count(), bare.events.last()), (0, whole.events.last()));
    let options = json!({"omitDistances": true, "includeNearest": true});
    let areas = cover(&mut client, coverage(600, 600, options)).await.unwrap();
    assert!(areas.distances.is_empty() && areas.nearest == whole.nearest);
}

#[tokio::test]
async fn many_station_loads_come_in_several_messages_after_the_tiles() {
    let city = json!({"rows": 250, "cols": 250, "sparse": {"fill": 1}});
    let options =
        json!({"city": city, "stations": [{"row": 249, "col": 249}], "includeStationLoads": true});
    let covered = cover(&mut client().await, request("ComputeCoverage", &options)).await.unwrap();
    let events = covered.events.iter().filter(|event| !matches!(event, Event::Progress(_)));
    let after_tiles: Vec<_> = events.skip_while(|event| matches!(event, Event::Tile(_))).collect();
    let batches = &after_tiles[..after_tiles.len() - 1];
    let loads = batches.iter().flat_map(|event| {
        if let Event::StationLoads(loads) = event { &loads.stations } else { panic!() }
    });
    // The listed station has the lower number, so it takes the cell that it shares.
    let expected = (0..=62_500).map(|number| {
        let cell = (number + 62_499) % 62_500;
        let position = Some(v1::Position {
            row: Some(cell / 250),
            col: Some(cell % 250),
            ..Default::default()
        });
        v1::StationLoad {
            number: Some(number),
            position,
            cells: Some((number < 62_500).into()),
            buildings: Some(0),
            ..Default::default()
        }
    });
    assert!(batches.len() > 1 && loads.cloned().eq(expected));
}

#[tokio::test]
async fn a_resumed_stream_joins_the_broken_one_into_the_same_answer() {
    let mut client = client().await;
    let (rows, cols) = (500, 400);
    let walled = json!({"rows": rows, "cols": cols, "sparse": {"rowIndices": [250], "colIndices": [9], "values": [3]}});
    for mut options in [
        json!({"metric": "METRIC_EUCLIDEAN", "cellSize": {"width": 0.1, "height": 0.3}}),
        json!({"metric": "METRIC_OCTILE", "city": walled}),
    ] {
        options["includeNearest"] = json!(true);
        let whole = cover(&mut client, coverage(rows, cols, options.clone())).await.unwrap();

        let mut stream = client
            .compute_coverage(coverage(rows, cols, options.clone()))
            .await
            .unwrap()
            .into_inner();
        let mut broken = Covered::default();
        while broken.distances.is_empty() {
            broken.add(stream.message().await.unwrap().unwrap());
        }
        drop(stream);
        options["window"] = json!({"row": broken.distances.len() / cols as usize});
        let rest = cover(&mut client, coverage(rows, cols, options)).await.unwrap();
        assert!([broken.distances, rest.distances].concat() == whole.distances);
        assert!([broken.nearest, rest.nearest].concat() == whole.nearest);
    }
}

#[tokio::test]
async fn a_matrix_row_too_long_for_a_message_continues_in_the_next() {
    let cols = 150_000;
    let options = json!({
        "city": {"rows": 1, "cols": cols, "sparse": {"fill": 1}}, "matrix": {},
        "destinations": [{"col": -1}, {}], "destinationsOnly": true, "skipMisplaced": true,
    });
    let covered = cover(&mut client().await, request("ComputeCoverage", &options)).await.unwrap();
    let rows = covered.events.iter().flat_map(|event| match event {
        Event::MatrixRows(matrix) => &matrix.rows[..],
        _ => &[],
    });
    let rows: Vec<_> = rows.collect();
    let parts = rows.iter().map(|row| (row.destination(), row.continues));
    assert!(parts.eq([(0, false), (1, true), (1, true), (1, false)]));
    assert!(rows.iter().flat_map(|row| row.stations.clone()).eq(0..cols));
    assert!(rows.iter().flat_map(|row| row.distances.clone()).eq((0..cols).map(f64::from)));

    let (stations, misplaced) = (Some(cols.into()), Some(1));
    let summary = v1::CoverageSummary { stations, misplaced, ..Default::default() };
    assert_eq!(
        (tiles(&covered).count(), covered.events.last()),
        (0, Some(&Event::Summary(summary)))
    );
}
