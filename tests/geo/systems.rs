//! Coordinate systems as requests state them. tests/geo/sweep.py tries every one that PROJ knows.

use serde_json::{Value, json};

use crate::{assert_near, assert_refused, blank, cover, placement, with};

/// A map of 5 by 5 cells of 50 units, about a point.
fn about(crs: &str, [x, y]: [f64; 2]) -> Value {
    json!({"city": blank(5, 5), "placement": placement(crs, [x - 125.0, y + 125.0], 50.0)})
}

#[tokio::test]
async fn every_spelling_of_a_system_puts_a_place_where_proj_does() {
    let words = "+proj=tmerc +lat_0=49 +lon_0=-2 +k=0.9996012717 +x_0=400000 +y_0=-100000";
    let shift = "+ellps=airy +towgs84=446.448,-125.157,542.06,0.15,0.247,0.842,-20.489";
    let spellings = [
        "EPSG:27700",
        "urn:ogc:def:crs:EPSG::27700",
        "+init=epsg:27700",
        "EPSG:27700+5701",
        &format!("{words} +datum=OSGB36 +units=m +no_defs +type=crs"),
        &format!("{words} {shift}"),
        include_str!("bound.wkt"),
    ];
    for crs in spellings {
        let place =
            json!({"stations": [{"lat": 51.5, "lon": -0.12}], "include_station_loads": true});
        let answer = cover(with(about(crs, [530_591.0, 179_571.0]), place)).await.unwrap();
        let position = &answer["station_loads"][0]["position"];
        assert_eq!([&position["row"], &position["col"]], [2, 2], "{crs}");
    }
}

#[tokio::test]
async fn an_unknown_shift_gives_lengths_and_refuses_places() {
    let by_grid = "+proj=utm +zone=33 +ellps=GRS80 +nadgrids=shift.gsb";
    let unshifted = "+proj=utm +zone=33 +ellps=bessel";
    for crs in ["EPSG:3303", include_str!("gusterberg.prj"), unshifted, by_grid] {
        let map = about(crs, [2e5, 1e5]);
        let answer = cover(with(map.clone(), json!({"stations": [{}]}))).await.unwrap();
        assert_near(&answer["distances"][0][4], 200.0, 0.01);
        assert_eq!(answer["summary"]["cells"]["farthest"], json!({"row": 4, "col": 4}));
        let point = r#"{"type":"Point","coordinates":[0,0]}"#;
        for (field, value) in [
            ("stations", json!([{"lat": -18, "lon": -150}])),
            ("changes", json!([{"geojson": point, "close": true}])),
            ("features", json!({"service_areas": true})),
        ] {
            assert_refused(cover(with(map.clone(), json!({field: value}))).await, field, "datum");
        }
    }
}

#[tokio::test]
async fn a_system_that_cannot_be_converted_is_refused() {
    let nested = "PROJCS[".repeat(5000);
    for (crs, words) in [
        ("EPSG:27200", "EPSG:27200 is not supported"),
        ("EPSG:4978", "is not supported"),
        ("Lambert", "\"Lambert\" is not known"),
        ("+proj=utm +zone=33 +o_lat_p=40", "because of \"+o_lat_p=40\""),
        ("+proj=tmerc +k=nan", "because of"),
        ("+proj=eqc +R=3396190", "is not supported"),
        ("LOCAL_CS[\"site\",UNIT[\"metre\",1]]", "is not tied to the Earth"),
        (&nested, "nests more than 16 deep"),
        (&" ".repeat(65_537), "past the limit of 64 KiB"),
    ] {
        assert_refused(cover(about(crs, [0.0; 2])).await, "placement.crs", words);
    }
}
