//! Bad input gets the contract's status, the field's name and a message that says how to mend it.

use serde_json::{Value, json};
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::common::{Client, check_answer, client};

async fn refusal(client: &mut Client, rpc: &str, request: &Value) -> Status {
    check_answer(client, &json!({"name": request, "rpc": rpc, "request": request}))
        .await
        .unwrap_err()
}

async fn assert_invalid(rpc: &str, cases: &[(Value, &str, &str)]) {
    let mut client = client().await;
    for (request, field, message) in cases {
        let status = refusal(&mut client, rpc, request).await;
        assert_eq!((status.code(), status.message()), (Code::InvalidArgument, *message));
        let violations = status.get_details_bad_request().unwrap().field_violations;
        assert_eq!(
            violations.iter().map(|violation| &violation.field).collect::<Vec<_>>(),
            [field]
        );
    }
}

fn row(values: Value) -> Value {
    json!({"rows": 1, "cols": values.as_array().unwrap().len(), "values": values})
}

#[tokio::test]
async fn a_malformed_grid_is_described() {
    let sparse = |rows: Value, cols: Value| json!({"rows": 2, "cols": 2, "sparse": {"rowIndices": rows, "colIndices": cols, "values": [1, 1]}});
    let packed = |cell_type: i32| json!({"rows": 3, "cols": 3, "packed": {"cellType": cell_type, "data": "AAAA"}});
    let legend = |found: &str| {
        format!(
            "city at row 0, column {found}; a cell is 0 (empty land), 1 (station), 2 (building) or 3 (obstacle)"
        )
    };
    let legends = ["1 is 4", "1 is 0.5", "0 is NaN", "1 is -1"].map(legend);
    let cases = [
        (Value::Null, "city is required"),
        (
            json!({"rows": 3, "cols": 3, "values": [0,0,0, 0,1,0, 0,0]}),
            "city has 8 values, but 3 x 3 needs 9",
        ),
        (
            json!({"rows": 3, "cols": 3}),
            "city has 0 values, but 3 x 3 needs 9; set values, packed or sparse",
        ),
        (
            json!({"rows": -1, "cols": 3, "sparse": {}}),
            "city has -1 rows; rows must be from 1 to 2^30",
        ),
        (
            json!({"rows": 1, "cols": (1 << 30) + 1, "sparse": {}}),
            "city has 1073741825 cols; cols must be from 1 to 2^30",
        ),
        (
            json!({"rows": 1, "cols": 1, "values": [1], "sparse": {}}),
            "city sets more than one of values, packed and sparse",
        ),
        (packed(0), "city is packed, but has no cell_type"),
        (packed(77), "city has the unknown cell_type 77"),
        (packed(3), "city has 3 bytes, but 3 x 3 of UINT16 needs 18"),
        (
            sparse(json!([0]), json!([0, 1])),
            "city has 1 row_indices, 2 col_indices and 2 values; the lists must be equally long",
        ),
        (sparse(json!([1, 1]), json!([0, 0])), "city lists row 1, column 0 twice"),
        (
            sparse(json!([0, 2]), json!([0, 0])),
            "city lists row 2, column 0, which is outside 2 x 2",
        ),
        (
            sparse(json!([0, 0]), json!([0, -1])),
            "city lists row 0, column -1, which is outside 2 x 2",
        ),
        (row(json!([1, 4, 5])), &legends[0]),
        (row(json!([1, 0.5])), &legends[1]),
        (row(json!(["NaN"])), &legends[2]),
        (
            json!({"rows": 1, "cols": 9, "sparse": {"rowIndices": [0], "colIndices": [0], "values": [1], "fill": -1}}),
            &legends[3],
        ),
    ];
    assert_invalid(
        "ComputeCoverage",
        &cases.map(|(city, message)| (json!({"city": city}), "city", message)),
    )
    .await;
}

#[tokio::test]
async fn bad_coverage_options_name_the_way_out() {
    let with = |mut options: Value| {
        options["city"] = row(json!([1, 3, 0]));
        options
    };
    let cases = [
        (json!({"metric": 9}), "metric", "metric has the unknown value 9"),
        (
            json!({"stations": [{}, {"col": 1}]}),
            "stations[1]",
            "station 1 at row 0, column 1 stands on an obstacle; move it to an open cell",
        ),
        (
            json!({"stations": [{"col": 3}]}),
            "stations[0]",
            "station 0 at row 0, column 3 is outside the 1 x 3 city",
        ),
        (
            json!({"stations": [{"row": -2}]}),
            "stations[0]",
            "station 0 at row -2, column 0 is outside the 1 x 3 city",
        ),
        (
            json!({"stations": [{"col": 2}], "costs": row(json!(["Infinity", 1, 1]))}),
            "city",
            "station 1 at row 0, column 0 stands on an obstacle, since its cost is infinite; move it to an open cell",
        ),
        (json!({"costs": row(json!([1, 1]))}), "costs", "costs is 1 x 2, but city is 1 x 3"),
        (
            json!({"costs": row(json!([1, "NaN", -2]))}),
            "costs",
            "costs at row 0, column 2 is -2; costs start at 0, and +Infinity makes an obstacle",
        ),
        (
            json!({"costs": {"rows": 1, "cols": 3, "sparse": {"fill": "NaN"}}}),
            "costs",
            "costs at row 0, column 0 is NaN; costs start at 0, and +Infinity makes an obstacle",
        ),
        (
            json!({"costs": {"rows": 1, "cols": 3, "sparse": {}}}),
            "costs",
            "costs is sparse, so it must set fill: the cost of the cells not listed",
        ),
        (
            json!({"cellSize": {"width": 2}}),
            "cell_size",
            "cell_size has width 2.0 and height 0.0; both must be finite and above 0",
        ),
        (
            json!({"cellSize": {"width": 2, "height": 3}, "metric": "METRIC_CHESSBOARD"}),
            "cell_size",
            "cell_size has width 2.0 and height 3.0; METRIC_CHESSBOARD needs square cells, so use METRIC_OCTILE",
        ),
        (
            json!({"distanceLimit": -1}),
            "distance_limit",
            "distance_limit is -1.0; limits start at 0",
        ),
        (
            json!({"distanceLimit": "NaN"}),
            "distance_limit",
            "distance_limit is NaN; limits start at 0",
        ),
        (
            json!({"window": {"row": 1}}),
            "window",
            "window.row is 1, which is outside the 1 x 3 city",
        ),
        (json!({"window": {"cols": 0}}), "window", "window.cols is 0; it must be at least 1"),
        (
            json!({"window": {"col": 2, "cols": i32::MAX}}),
            "window",
            "window reaches column 2147483648, which is outside the 1 x 3 city",
        ),
        (json!({"distanceType": 12}), "distance_type", "distance_type has the unknown value 12"),
        (
            json!({"distanceType": "CELL_TYPE_BIT"}),
            "distance_type",
            "distance_type is BIT; a bit cannot hold a distance",
        ),
        (
            json!({"distanceType": "CELL_TYPE_INT32", "metric": "METRIC_OCTILE"}),
            "distance_type",
            "distance_type is INT32; distances are not whole under this metric, so use FLOAT32 or FLOAT64",
        ),
    ];
    assert_invalid(
        "ComputeCoverage",
        &cases.map(|(options, field, message)| (with(options), field, message)),
    )
    .await;
}

#[tokio::test]
async fn bad_counts_name_their_cell() {
    let square = |values: Value| json!({"stones": {"rows": 3, "cols": 3, "values": values}});
    let stones = [
        (
            square(json!([1, 1, 1, 1, 1, -4, 1, 1, 6])),
            "stones",
            "stones at row 1, column 2 is -4; counts start at 0",
        ),
        (
            square(json!([1, 1, 1, 1, 1, 1, 1, 1, 2])),
            "stones",
            "there are 10 stones for 9 cells; set target, at_least or at_most",
        ),
        (
            json!({"stones": row(json!([1])), "atMost": row(json!([2.5]))}),
            "at_most",
            "at_most at row 0, column 0 is 2.5; counts are whole numbers",
        ),
    ];
    assert_invalid("SpreadStones", &stones).await;
    let inexact = "points at row 0, column 1 is 1e16; that is too large for a real number to hold exactly, so send it packed as INT64";
    assert_invalid(
        "PlayGridGame",
        &[(json!({"points": row(json!([1, 1e16]))}), "points", inexact)],
    )
    .await;
}

#[tokio::test]
async fn numbering_a_vast_city_of_stations_is_past_a_limit() {
    let city = json!({"rows": 100_000, "cols": 100_000, "sparse": {"fill": 1}});
    let request = json!({"city": city, "window": {"rows": 1, "cols": 1}, "includeNearest": true});
    let status = refusal(&mut client().await, "ComputeCoverage", &request).await;
    let message = "10000000000 numbered stations is past the limit of 16777216 (--max-stations)";
    assert_eq!((status.code(), status.message()), (Code::ResourceExhausted, message));
}
