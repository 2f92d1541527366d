//! `gridsolve coverage` on real files. Expected figures are from rasterio and SciPy.

use serde_json::{Value, json};

use crate::{
    data_folder,
    folder::{Folder, Run},
};

/// The answer of `gridsolve coverage`, run in the folder of data.
fn coverage(arguments: &str) -> Value {
    let mut command =
        Folder::new().command(&format!("coverage --json --omit-distances {arguments}"));
    Run::from(command.current_dir(data_folder()).output().unwrap()).json()
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn engine_158_serves_the_most_cells_of_new_york() {
    let arguments = "--stations points/nyc_fdny_firehouses.csv --cell-size 100 --metric manhattan";
    let answer = coverage(arguments);
    let loads = answer["station_loads"].as_array().unwrap();
    let busiest = loads.iter().max_by_key(|load| load["cells"].as_i64()).unwrap();
    assert_eq!(
        json!([loads.len(), busiest["name"], busiest["cells"]]),
        json!([219, "Engine 158", 11311])
    );
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn distances_over_real_rasters_match_scipy() {
    let friction = "rasters/resistance_TestArea1";
    let travel = format!("--costs {friction}.asc --stations {friction}_points.txt --metric octile");
    for (arguments, mean, most) in [
        (travel.as_str(), 10_273.868_900_587, 46_636.437_200_505),
        ("rasters/depot.pgm --station-values 0 --metric euclidean", 22.148_571_093, 89.643_739_324),
        (
            "rasters/zion_nlcd2011.tif --station-values 11 --metric euclidean",
            8_044.887_935_162,
            20_348.671_565_5,
        ),
    ] {
        let answer = coverage(arguments);
        for (key, expected) in [("mean_distance", mean), ("max_distance", most)] {
            let actual = answer["summary"]["cells"][key].as_f64().unwrap();
            assert!((actual - expected).abs() < 1e-6, "{arguments}: {key} is {actual}");
        }
    }
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn every_raster_has_as_many_high_cells_as_rasterio_reads() {
    for (name, least, cells) in [
        ("all-nodata.tif", 0, 0),
        ("dem_f32_lzw.tif", 556, 5577),
        ("depot.pgm", 244, 170_587),
        ("float_nan.tif", 1, 2),
        ("lonlat_uppercase_header.asc", 1314, 358),
        ("maunga_whau_elevation.csv", 131, 2305),
        ("resistance_TestArea1.asc", 19, 102_715),
        ("tb3_sandbox.pgm", 207, 7903),
        ("world.byte.tif", 1, 1_033_658),
        ("zion_nlcd2011.tif", 46, 565_874),
        ("zion_srtm_u16.tif", 1843, 105_234),
    ] {
        let arguments =
            format!("rasters/{name} --station-values {least}.. --window 0,0,1,1 --cell-size 1");
        let answer = coverage(&arguments);
        assert_eq!(answer["summary"]["stations"], cells, "{name}");
    }
}

const MALAWI: &str = "--land-cover malawi/land_cover.tif --speeds malawi/speeds.csv \
    --elevations malawi/elevation.tif --toward-stations --stations malawi/facilities.csv \
    --weights malawi/population.tif --thresholds 30,60,120 --metric octile";

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn as_many_in_malawi_are_near_a_clinic_as_scipy_finds() {
    let summary = &coverage(MALAWI)["summary"];
    let (demand, within) = (&summary["demand"], &summary["demand"]["within"]);
    let actual = [&demand["total"], &demand["on_obstacles"], &within[0], &within[1], &within[2]];
    assert_eq!(
        actual.map(|people| format!("{:.1}", people.as_f64().unwrap())),
        ["4140429.4", "41.3", "843659.7", "1274247.5", "2112437.8"]
    );
    assert_eq!(summary["unit"], "min");
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn three_new_clinics_in_malawi_gain_what_the_report_then_counts() {
    let answer = coverage(&format!("{MALAWI} --new-stations 3 --radius 60"));
    let [before, after, bound] =
        ["before", "after", "bound"].map(|key| answer["sites"][key].as_f64().unwrap());
    let within_an_hour = answer["summary"]["demand"]["within"][1].as_f64().unwrap();
    assert!((before - 1_274_247.5).abs() < 0.05 && (after - within_an_hour).abs() < 1e-3);
    assert!(before < after && after <= bound, "{before}, {after}, {bound}");
    assert_eq!(answer["summary"]["stations"], 13);
}

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn malawis_clinics_serve_what_a_linear_programme_finds_in_each_named_district() {
    let more = "--zones malawi/districts.gpkg --capacity-column capacity --assign-within 60";
    let answer = coverage(&format!("{MALAWI} {more}"));
    assert_eq!(answer["summary"]["served"]["weight"].as_f64().unwrap().round(), 1_224_711.0);
    let names: Value =
        answer["zones"].as_array().unwrap().iter().map(|zone| zone["name"].clone()).collect();
    assert_eq!(names, json!(["South West", "North East", "South East", "North West"]));
}
