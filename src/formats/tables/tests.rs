//! Tables of places in each format, and their refusals.

use std::{fs, io::Write, path::Path};

use geo::Area;
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{lookup::Column, *};

const DOCKS: [(&str, f64, f64); 3] =
    [("Café & Bar", 53.8008, -1.5491), ("Total", 53.7951, -1.5312), ("Cedar Way", 53.8102, -1.562)];

fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files/tables").join(name)).unwrap()
}

/// Reads the first of the `files`, with the others beside it.
fn read_among(files: &[(&str, &[u8])], layer: Option<&str>) -> Result<Places> {
    let beside = |path: &Path| {
        Ok(files.iter().find(|(name, _)| Path::new(name) == path).map(|file| file.1.to_vec()))
    };
    let sidecars = Sidecars { path: files[0].0.as_ref(), read: &beside };
    let (reading, source) =
        (Reading { layer, ..Reading::default() }, Source::Bytes(files[0].1.into()));
    read(source, sidecars, &reading, &ReadOptions::new(1), &mut Notes::default())
}

fn read_bytes(bytes: impl AsRef<[u8]>) -> Result<Places> {
    read_among(&[("places", bytes.as_ref())], None)
}

fn refusal(places: Result<Places>) -> String {
    format!("{:#}", places.unwrap_err())
}

fn table(header: &str, row: impl Fn(&str, f64, f64) -> String) -> String {
    format!("{header}\r\n{}\r\n", DOCKS.map(|(name, lat, lon)| row(name, lat, lon)).join("\r\n"))
}

fn list(item: impl Fn(&str, f64, f64) -> Value) -> Value {
    DOCKS.iter().map(|&(name, lat, lon)| item(name, lat, lon)).collect()
}

#[track_caller]
fn assert_are_the_docks(places: &Places, file: &str) {
    assert_eq!((places.len(), places.axes), (3, Axes::Degrees), "{file}");
    for (index, (name, lat, lon)) in DOCKS.into_iter().enumerate() {
        let Ok(&[[x, y]]) = places.points(index) else { panic!("{file}: {places:?}") };
        assert!((x - lon).hypot(y - lat) < 1e-7, "{file}: {x}, {y}");
        assert_eq!(places.text(index, places.name_column().unwrap()), name, "{file}");
    }
}

#[track_caller]
fn assert_holds_the_docks(text: &str) {
    let source = Source::Bytes(text.into());
    assert!(recognises(&source, &ReadOptions::new(1)).unwrap(), "{text}");
    assert_are_the_docks(&read_bytes(text).unwrap_or_else(|error| panic!("{text}: {error}")), text);
}

#[test]
fn what_gdal_and_a_spreadsheet_write_gives_the_same_places_and_numbers() {
    for file in ["both.gpkg", "docks.zip", "docks.kmz", "docks.gpx", "docks.xlsx"] {
        let layer = Some("docks").filter(|_| file == "both.gpkg");
        let places = read_among(&[(file, &fixture(file))], layer).unwrap();
        assert_are_the_docks(&places, file);
        let bikes = places.numbers(places.column("Bikes").unwrap()).unwrap();
        assert_eq!(bikes, [4.0, 0.0, 2.5].map(Some), "{file}");
    }
    assert_eq!(read_bytes(fixture("docks.xlsx")).unwrap().cite(0), "row 4");
}

#[test]
fn polygons_keep_their_holes_and_parts_and_have_a_point_inside() {
    for file in ["both.gpkg", "districts.zip", "districts.kmz"] {
        let places = read_among(&[(file, &fixture(file))], Some("districts")).unwrap();
        assert_eq!(
            [0, 1].map(|it| places.shape(it).unwrap().unsigned_area()),
            [46.0, 9.0],
            "{file}"
        );
        // The ring's centroid is in its hole.
        assert_eq!([0, 1].map(|it| places.points(it).unwrap()[0]), [[7.5, 4.5], [14.0, 1.0]]);
        assert_eq!(places.text(1, places.name_column().unwrap()), "Pair", "{file}");
    }
}

#[test]
fn one_of_several_layers_must_be_named() {
    let layer = |layer| refusal(read_among(&[("both.gpkg", &fixture("both.gpkg"))], layer));
    assert!(layer(None).contains("2 layers: districts, docks; pick one"));
    assert!(layer(Some("roads")).contains("no layer \"roads\", only: districts, docks"));
    let open = [("a.gpkg", &fixture("both.gpkg")[..]), ("a.gpkg-wal", b"edits")];
    assert!(refusal(read_among(&open, Some("docks"))).contains("close it"));
}

#[test]
fn degrees_may_have_minutes_and_letters() {
    let dms = |degrees: f64| {
        let seconds = (degrees.abs() * 360_000.0).round() / 100.0;
        format!(
            "{}°{}'{:.2}\"",
            (seconds / 3600.0) as u8,
            (seconds / 60.0) as u32 % 60,
            seconds % 60.0
        )
    };
    for text in [
        table("name;lat;lon", |name, lat, lon| format!("{name};{}N;{}W", dms(lat), dms(lon))),
        table("name,x,y", |name, lat, lon| format!("{name},{}W,{lat}N", -lon)),
        table("name,lon,lat", |name, lat, lon| format!("{name},N{lat},W{}", -lon)),
        table("name,lat,ns,lon,ew", |name, lat, lon| format!("{name},{lat},N,{},W", -lon)),
        table("name\twhere", |name, lat, lon| format!("{name}\t{} N {} W", dms(lat), dms(lon))),
    ] {
        assert_holds_the_docks(&text);
    }
}

#[test]
fn one_column_may_hold_a_survey_point_or_a_geometry() {
    let hex = |head: &str, numbers: &[f64], bytes: fn(f64) -> [u8; 8]| {
        let digits = numbers.iter().flat_map(|&it| bytes(it)).map(|byte| format!("{byte:02X}"));
        head.to_owned() + &digits.collect::<String>()
    };
    let binary = |head: &str, height: &[f64], bytes| {
        table("name,geom", |name, lat, lon| {
            format!("{name},{}", hex(head, &[&[lon, lat], height].concat(), bytes))
        })
    };
    for text in [
        table("name,gps", |name, lat, lon| format!("{name},{lat} {lon} 512.3 4")),
        table("name,geom", |name, lat, lon| format!("{name},SRID=4326;POINT({lon} {lat} 9)")),
        table("WKT,name", |name, lat, lon| {
            let [west, east, south, north] = [lon - 0.1, lon + 0.1, lat - 0.1, lat + 0.1];
            let ring = format!("{west} {south},{east} {south},{east} {north},{west} {north}");
            format!("\"POLYGON (({ring},{west} {south}))\",{name}")
        }),
        binary("0101000020E6100000", &[], f64::to_le_bytes),
        binary("\\x01010000A0E6100000", &[9.0], f64::to_le_bytes),
        binary("00000003E9", &[9.0], f64::to_be_bytes),
    ] {
        assert_holds_the_docks(&text);
    }
    let trips = "name,from,to\nA,\"53.8, -1.5\",\"53.9, -1.4\"";
    assert!(refusal(read_bytes(trips)).contains("both \"from\" and \"to\" hold places"));
}

#[test]
fn a_row_of_tags_is_skipped_or_is_the_header() {
    for header in
        ["no,name,lon,lat\n,#loc+name,#geo+lon,#geo+lat", "a,b,c,d\n#n,#loc+name,#geo+lon,#geo+lat"]
    {
        assert_holds_the_docks(&table(header, |name, lat, lon| format!("1,{name},{lon},{lat}")));
    }
}

#[test]
fn the_name_is_the_places_own() {
    for header in ["district_name,facility_name", "ADM2NAME,clinic", "owner_name,hf", "Region,Nom"]
    {
        let row = |name: &str, lat, lon| format!("Vale {lat},{name},{lat},{lon}");
        assert_holds_the_docks(&table(&format!("{header},lat,lon"), row));
    }
}

#[test]
fn only_columns_of_numbers_that_say_so_count_people() {
    let places =
        read_bytes("lat,lon,pop2020,popular,Total Population,people\n1,2,3,4,5,many").unwrap();
    assert_eq!((places.people_columns(), places.number_columns()), (vec![2, 4], vec![2, 3, 4]));
}

#[test]
fn json_may_nest_its_list_and_its_coordinates() {
    let flat = list(|name, lat, lon| json!({"name": name, "lat": lat, "lng": lon.to_string()}));
    let deep = list(|name, lat, lng| {
        let viewport = json!({"northeast": {"lat": 0.5, "lng": 0.5}});
        json!({"name": name, "geometry": {"location": {"lat": lat, "lng": lng}, "viewport": viewport}})
    });
    let esri =
        list(|name, y, x| json!({"attributes": {"NAME": name}, "geometry": {"x": x, "y": y}}));
    let overpass = list(|name, lat, lon| match name {
        "Total" => {
            json!({"type": "way", "center": {"lat": lat, "lon": lon}, "tags": {"name": name}})
        }
        _ => json!({"type": "node", "lat": lat, "lon": lon, "tags": {"name": name}}),
    });
    let point = |lat, lon| json!({"type": "Point", "coordinates": [lon, lat]});
    for document in [
        json!({"network": {"links": [{"href": "x"}], "location": {"lat": 1, "lon": 2}, "stations": flat}}),
        json!({"results": deep}),
        json!({"spatialReference": {"wkid": 4326}, "features": esri}),
        json!({"elements": overpass}),
        json!({"cities": [{"places": [flat[0], flat[1]]}, {"places": [flat[2]]}]}),
        json!({"a": flat[0], "b": flat[1], "c": flat[2]}),
        list(|name, lat, lon| json!({"name": name, "location": point(lat, lon)})),
        list(|name, lat, lon| json!({"name": name, "coordinates": [lon, lat]})),
        list(|name, lat, lon| json!({"name": name, "latlng": [lat, lon]})),
    ] {
        assert_holds_the_docks(&document.to_string());
    }

    let two = json!({"docks": flat, "depots": flat}).to_string();
    assert!(refusal(read_bytes(&two)).contains("2 lists: depots, docks"));
    assert_are_the_docks(&read_among(&[("a", two.as_bytes())], Some("docks")).unwrap(), &two);
    let unordered = list(|name, lat, lon| json!({"name": name, "location": [lat, lon]}));
    assert!(refusal(read_bytes(unordered.to_string())).contains("comes first"));
    let trips = json!([{"from": {"lat": 1, "lon": 2}, "to": {"lat": 3, "lon": 4}}]);
    assert!(refusal(read_bytes(trips.to_string())).contains("feature 1 has two places"));
}

#[test]
fn either_half_of_a_feed_brings_the_other() {
    let feed = |stations| json!({"data": {"stations": stations}}).to_string().into_bytes();
    let information = feed(list(
        |name, lat, lon| json!({"station_id": lat, "name": name, "lat": lat, "lon": lon}),
    ));
    let status = feed(list(|name, lat, _| json!({"station_id": lat, "bikes": name.len()})));
    let mut files =
        [("station_status.json", &status[..]), ("station_information.json", &information)];
    assert!(refusal(read_among(&files[..1], None)).contains("station_information.json beside it"));
    for _ in 0..2 {
        let places = read_among(&files, None).unwrap();
        assert_are_the_docks(&places, files[0].0);
        let bikes = places.numbers(places.column("bikes").unwrap()).unwrap();
        assert_eq!(bikes, [11.0, 5.0, 9.0].map(Some));
        files.reverse();
    }
}

#[test]
fn a_placeholder_is_no_place() {
    let docks = table("name,lat,lon", |name, lat, lon| format!("{name},{lat},{lon}"));
    for (row, cause) in [
        ("Shed,999,999", "latitude 999, longitude 999, which is not on the globe"),
        ("Shed,TBD,1", "has \"TBD\" for \"lat\""),
        ("Shed,14N,15S", "hemisphere"),
    ] {
        let places = read_bytes(format!("{docks}{row}")).unwrap();
        assert!(places.points(3).unwrap_err().contains(cause), "{row}");
    }
}

#[test]
fn a_small_table_may_be_a_sheet_and_keeps_its_units() {
    let columns =
        [Column::number(&["class"]), Column::number(&["speed"]), Column::text(&["label"])];
    let (source, notes) = (Source::Bytes(fixture("docks.xlsx")), &mut Notes::default());
    let table = lookup::read(source, &columns, &Reading::default(), &ReadOptions::new(1), notes);
    let lookup::Lookup { headings, records } = table.unwrap();
    assert_eq!(headings[1].as_deref(), Some("speed (mph)"));
    assert_eq!((records[0].number(1), records[0].text(2)), (Some(2.5), "A \"road\""));
}

#[test]
fn an_archive_may_not_unpack_past_its_limit_or_past_what_it_says() {
    let mut zip = ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("places.csv", SimpleFileOptions::default()).unwrap();
    zip.write_all(format!("lat,lon\n{}", "1.5,2.5\n".repeat(100)).as_bytes()).unwrap();
    let bytes = zip.finish().unwrap().into_inner();
    assert_eq!(read_bytes(&bytes).unwrap().len(), 100);
    for (size, cause) in [(2_u32 << 30, "past the limit of 1.0 GiB"), (100, "damaged")] {
        let mut bytes = bytes.clone();
        let entry = bytes.windows(4).position(|window| window == b"PK\x01\x02").unwrap();
        bytes[entry + 24..entry + 28].copy_from_slice(&size.to_le_bytes());
        assert!(refusal(read_bytes(bytes)).contains(cause), "{size}");
    }
}

#[test]
fn a_geometry_that_claims_too_much_is_no_place() {
    let nested =
        format!("{}POINT(1 2){}", "GEOMETRYCOLLECTION(".repeat(100_000), ")".repeat(100_000));
    let vast = format!("0102000000FFFFFFFF{}", "00".repeat(16));
    for field in [nested, vast, "010700000001000000".repeat(100_000)] {
        let places = read_bytes(format!("geom;n\nPOINT(1 2);1\n{field};2")).unwrap();
        assert!(places.points(1).unwrap_err().contains("has no coordinates"));
    }
}

#[test]
fn a_vertex_with_one_number_is_a_damaged_geometry() {
    let places = json!([{"type": "Point", "coordinates": [1, 2]}, {"type": "Polygon", "coordinates": [[[1], [2, 3]]]}]);
    assert_eq!(read_bytes(places.to_string()).unwrap().points(1), Err("has a damaged geometry"));
}

#[test]
fn another_format_is_refused_with_the_command_that_converts_it() {
    let refusal = refusal(read_among(&[("it's.parquet", b"PAR1\0")], None));
    assert!(refusal.ends_with(r"ogr2ogr -t_srs EPSG:4326 places.geojson 'it'\''s.parquet'"));
}

#[test]
fn reading_takes_under_five_times_the_file() {
    let rows = || (0..4097).map(|it| (format!("Dock {it}"), 53.0 + f64::from(it) / 9e3, it % 9));
    let lines: Vec<_> =
        rows().map(|(name, lat, n)| format!("{name},{lat:.6},-1.549100,{n}")).collect();
    let feature = |(name, lat, n)| {
        let geometry = json!({"type": "Point", "coordinates": [-1.5491, lat]});
        json!({"type": "Feature", "properties": {"name": name, "n": n}, "geometry": geometry})
    };
    let geojson =
        json!({"type": "FeatureCollection", "features": rows().map(feature).collect::<Value>()});
    for text in [format!("name,lat,lon,n\n{}", lines.join("\n")), geojson.to_string()] {
        let (reading, options) = (Reading::default(), ReadOptions::new(1));
        let read = || {
            let (bytes, notes) = (text.clone().into(), &mut Notes::default());
            let places = read_file(bytes, Sidecars::none(), &reading, &options, notes);
            assert_eq!(places.unwrap().len(), 4097);
        };
        let times = allocation_counter::measure(read).bytes_max as f64 / text.len() as f64;
        assert!(times < HELD_BYTES as f64, "{times} times {}", &text[..20]);
    }
}
