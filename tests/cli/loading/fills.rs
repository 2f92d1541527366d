//! Values that stand for no data, in rasters that do not say so.

use serde_json::json;

use crate::Folder;

#[test]
fn what_can_only_be_a_fill_is_no_data() {
    for fill in
        ["3.4028235e38", "-3.4e38", "1.7976931348623157e308", "9.96921e36", "-9999", "-32768"]
    {
        let folder = Folder::new().with("g.csv", format!("1,{fill},1\n"));
        for flag in ["--costs", "--elevations"] {
            let answer = folder.json(&format!("coverage {flag} g.csv --station 0,0"));
            assert_eq!(answer["distances"], json!([[0, null, null]]), "{flag}: {fill}");
        }
        let answer = folder.json("coverage --weights g.csv --station 0,0");
        assert_eq!(answer["summary"]["demand"]["total"], 2.0, "{fill}");
        assert_eq!(folder.json("coverage g.csv --station-values ..")["summary"]["stations"], 2);
    }
    let vast =
        Folder::new().with("g.csv", "1,1e20,9999\n").json("coverage --costs g.csv --station 0,0");
    assert_eq!(vast["summary"]["cells"]["reached"], 3);
}

#[test]
fn what_may_be_a_fill_is_asked_about() {
    let folder =
        Folder::new().with("g.pgm", "P2 3 1 65535 7 65535 9").with("g.wld", "30 0 0 -30 1000 1000");
    let command = "coverage --costs g.pgm --station 0,0";
    folder.run(command).refuses("give --nodata g.pgm=65535 if that marks no data");
    for (nodata, reached) in [("g.pgm=65535", 1), ("1000..", 1), ("g.pgm=none", 3)] {
        let answer = folder.json(&format!("{command} --nodata {nodata}"));
        assert_eq!(answer["summary"]["cells"]["reached"], reached, "{nodata}");
    }
    for row in ["1 -1 1", "1 32767 1"] {
        Folder::new()
            .with_map("c", row)
            .run("coverage --costs c.asc --station 0,0")
            .refuses("--nodata");
    }
    folder.run(&format!("{command} --nodata other.pgm=1")).refuses("there is no such file");
}

#[test]
fn a_border_of_zeros_is_not_a_free_road() {
    let folder = Folder::new()
        .with_map("c", "0 1 1\n0 1 1\n0 1 1")
        .with("t.csv", "row,col,n\n0,1,2\n2,1,0\n");
    let command = "coverage --costs c.asc --station 0,1";
    folder.run(command).refuses("give --nodata c.asc=0");
    folder.run("stones t.csv --count n --costs c.asc").refuses("give --nodata c.asc=0");
    assert_eq!(folder.json(&format!("{command} --nodata 0"))["distances"][2][1], 200);
    assert_eq!(folder.json(&format!("{command} --nodata none"))["distances"][2][1], 100);
    Folder::new().with_map("c", "0 1 1\n1 0 1\n1 1 1").run(command).succeeds();
}

#[test]
fn a_raster_that_only_gdal_reads_is_refused_with_the_command() {
    for (name, content, command) in [
        ("a.nc", &b"CDF\x01\0\0"[..], "gdal_translate a.nc a.tif"),
        ("a.flt", b"1234", "gdal_translate a.flt a.tif"),
        ("it's.zip", b"PK\x03\x04", r"gdal_translate /vsizip/'it'\''s.zip' 'it'\''s.tif'"),
        ("a.dat", b"\x07\0\0\0\x09", "gdal_translate a.dat a.tif"),
    ] {
        Folder::new().with(name, content).run(&format!("coverage --costs {name}")).refuses(command);
    }
    let folder = Folder::new().with_fixture("rotated.tif");
    folder.run("coverage rotated.tif").refuses("gdalwarp rotated.tif rotated.converted.tif");
}
