//! The same three docks, in every format of places.

use serde_json::{Value, json};

use crate::{copy_of, folder::Folder, zeros};

const DOCKS: [(&str, f64, f64); 3] =
    [("Café & Bar", 53.8008, -1.5491), ("Total", 53.7951, -1.5312), ("Cedar Way", 53.8102, -1.562)];

/// The docks, each spelt by `row`.
fn each(row: impl Fn(&str, f64, f64) -> String, between: &str) -> String {
    DOCKS.map(|(name, lat, lon)| row(name, lat, lon)).join(between)
}

fn table(header: &str, row: impl Fn(&str, f64, f64) -> String) -> String {
    format!("{header}\r\n{}\r\n", each(row, "\r\n"))
}

/// The name, row and column of each station.
#[track_caller]
fn placed(folder: &Folder, arguments: &str) -> Value {
    let answer = folder.json(&format!("coverage --omit-distances {arguments}"));
    let loads = answer["station_loads"].as_array().unwrap().iter();
    loads.map(|it| json!([it["name"], it["position"]["row"], it["position"]["col"]])).collect()
}

#[track_caller]
fn assert_are_the_docks(folder: &Folder, file: &str) {
    let cells = json!([[DOCKS[0].0, 10, 9], [DOCKS[1].0, 16, 21], [DOCKS[2].0, 0, 0]]);
    assert_eq!(placed(folder, &format!("--cell-size 100 --stations {file}")), cells, "{file}");
}

#[test]
fn what_gdal_writes_gives_the_same_places() {
    let folder = copy_of("fixtures");
    for file in ["docks.csv", "docks.shp", "docks.kml", "docks.geojson"] {
        assert_are_the_docks(&folder, file);
    }
}

#[test]
fn numbers_are_read_from_every_format() {
    let folder = copy_of("fixtures");
    for file in ["docks.csv", "docks.shp", "docks.kml", "docks.geojson"] {
        let command = format!("coverage --cell-size 100 --stations {file} --delay-column");
        let answer = folder.json(&format!("{command} bikes"));
        let delays = [(10, 9), (16, 21), (0, 0)].map(|(row, col)| &answer["distances"][row][col]);
        assert_eq!(json!(delays), json!([4, 0, 2.5]), "{file}");
        folder.run(&format!("{command} docks")).refuses("no column \"docks\"");
    }
}

#[test]
fn headings_may_be_in_other_languages_and_have_affixes() {
    for headings in [
        "nom,Latitude_DD,Longitude_DD",
        "Bezeichnung,Breitengrad,Längengrad",
        "Ort,geographische Breite,geographische Länge",
        "nome,LATITUDINE,LONGITUDINE",
        "naam,breedtegraad,lengtegraad",
        "nazwa,Szerokość geograficzna,Długość geograficzna",
        "navn,breddegrad,længdegrad",
        "название,Широта,Долгота",
        "name,lat_wgs84,lon_wgs84",
        "name,DecLatDeg,DecLongDeg",
        "name,site_lat_dd,site_long_dd",
    ] {
        let text = table(headings, |name, lat, lon| format!("{name},{lat},{lon}"));
        assert_are_the_docks(&Folder::new().with("s.csv", text), "s.csv");
    }
}

#[test]
fn a_width_and_a_length_are_not_taken_for_degrees_beside_x_and_y() {
    let folder = Folder::new().with("s.csv", "Breite,Länge,x,y\n3,4,1005,2005\n");
    let answer = folder.json("coverage --stations s.csv --cell-size 10");
    assert_eq!(answer["station_loads"][0]["position"]["x"].as_f64(), Some(1005.0));
}

#[test]
fn one_column_may_hold_both_coordinates() {
    for text in [
        table("name,where", |name, lat, lon| format!("{name},\"{lat}, {lon}\"")),
        table("Docks\n\nname;where", |name, lat, lon| format!("{name};[{lat},{lon}]")),
        table("name\tlon_lat", |name, lat, lon| format!("{name}\t({lon}, {lat})")),
        table("name,at", |name, lat, lon| format!("{name},\"1 Road\nLeeds, UK\n({lat}, {lon})\"")),
        table("WKT,name", |name, lat, lon| format!("Point Z ({lon} {lat} 9),{name}")),
        table("name,geom", |name, lat, lon| format!("{name},SRID=4326;MULTIPOINT(({lon} {lat}))")),
    ] {
        assert_are_the_docks(&Folder::new().with("s.csv", &text), "s.csv");
    }
}

#[test]
fn json_may_be_a_feed_a_list_or_a_feature_to_a_line() {
    let feature = |name: &str, lat, lon| {
        let geometry = json!({"type": "Point", "coordinates": [lon, lat, 5]});
        json!({"type": "Feature", "properties": {"name": name}, "geometry": geometry}).to_string()
    };
    let station = |name: &str, lat, lon| {
        json!({"name": [{"text": name, "language": "en"}], "lat": lat, "lon": lon}).to_string()
    };
    let record = |name: &str, lat: f64, lon: f64| {
        json!({"name": name, "latitude": lat.to_string(), "longitude": lon}).to_string()
    };
    for text in [
        each(feature, "\n"),
        format!("\u{feff}{{\"data\": {{\"stations\": [{}]}}}}", each(station, ",\r\n")),
        format!("[{}]", each(record, ",")),
    ] {
        assert_are_the_docks(&Folder::new().with("s.json", text), "s.json");
    }
}

#[test]
fn a_crs_member_is_obeyed_or_refused() {
    let folder = |crs: &str| {
        let point = json!({"type": "Point", "coordinates": [500_449.8, 3_999_809.4]});
        let crs = json!({"type": "name", "properties": {"name": crs}});
        let file = json!({"type": "Feature", "crs": crs, "properties": null, "geometry": point});
        Folder::new()
            .with("s.json", file.to_string())
            .with("m.asc", zeros([3, 3], [-111.0, 36.14], 0.002))
            .with("m.prj", "EPSG:4326")
    };
    let arguments = "m.asc --stations s.json";
    assert_eq!(placed(&folder("urn:ogc:def:crs:EPSG::32612"), arguments), json!([[null, 1, 2]]));
    for crs in ["EPSG:27200", "my own"] {
        folder(crs).run(&format!("coverage {arguments}")).says(crs).refuses("ogr2ogr");
    }
}

#[test]
fn a_row_with_no_place_is_named_and_may_be_skipped() {
    let docks = table("name,lat,lon", |name, lat, lon| format!("{name},{lat},{lon}"));
    for (row, cause) in [
        ("Shed,,", "line 5 has no \"lon\""),
        ("Shed,#N/A,-1.5", "line 5 has no \"lat\""),
        ("Shed,0.0,0.0", "line 5 is at 0, 0"),
        ("Total,161.4061,-4.6423", "line 5 holds totals"),
    ] {
        let folder = Folder::new().with("s.csv", format!("{docks}{row}"));
        folder.run("coverage --cell-size 100 --stations s.csv").refuses(cause);
        assert_are_the_docks(&folder, "s.csv --skip-misplaced");
    }
    let line = "<Placemark><LineString><coordinates>0,1 1,1</coordinates></LineString></Placemark>";
    let folder = copy_of("fixtures");
    let kml = folder.read("docks.kml").replace("</Folder>", &format!("{line}</Folder>"));
    let folder = folder.with("s.kml", kml);
    folder.run("coverage --cell-size 100 --stations s.kml").refuses("feature 4 is a line");
    assert_are_the_docks(&folder, "s.kml --skip-misplaced");
}

#[test]
fn a_file_that_is_cut_short_is_refused() {
    for (cut, file) in [("shp", "shp"), ("dbf", "shp"), ("kml", "kml"), ("geojson", "geojson")] {
        let (folder, cut) = (copy_of("fixtures"), format!("docks.{cut}"));
        let bytes = std::fs::read(folder.path(&cut)).unwrap();
        let folder = folder.with(&cut, &bytes[..bytes.len() - 30]);
        let run = folder.run(&format!("coverage --cell-size 100 --stations docks.{file}"));
        run.refuses(if run.stderr.contains("damaged") { "damaged" } else { "cut short" });
    }
}

#[test]
fn a_shapefiles_other_files_point_to_it_and_its_prj_may_be_empty() {
    let folder = copy_of("reports/station-formats-shp").with("stations.prj", "\r\n");
    let run = |ending| {
        folder.run(&format!("coverage --cell-size 100 --stations stations.{ending} --json"))
    };
    assert_eq!(run("shp").says("no .prj file beside it").json()["summary"]["stations"], 3);
    for ending in ["shx", "dbf"] {
        run(ending).refuses("give the .shp file");
    }
}
