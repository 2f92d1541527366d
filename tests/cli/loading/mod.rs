//! What the loader makes of files: the right request, or a refusal that names the way out.

mod areas;
mod changes;
mod coordinates;
mod fills;
mod held;
#[cfg(target_os = "linux")]
mod memory;
mod questions;
mod units;

use crate::{Folder, esri_at};

/// Where the maps of these tests have their south-west corner, in UTM zone 33N.
const CORNER: [f64; 2] = [500_000.0, 5_000_000.0];

impl Folder {
    /// With `NAME.asc` in cells of 100 m at the [`CORNER`], and its `.prj` file.
    fn with_map(self, name: &str, rows: &str) -> Self {
        self.with(&format!("{name}.asc"), esri_at(CORNER, [100.0; 2], rows))
            .with(&format!("{name}.prj"), "EPSG:32633")
    }

    /// Has `NAME.asc` state a unit.
    fn with_unit(self, name: &str, unit: &str) -> Self {
        let band = format!("<PAMRasterBand band=\"1\"><UnitType>{unit}</UnitType></PAMRasterBand>");
        self.with(&format!("{name}.asc.aux.xml"), format!("<PAMDataset>{band}</PAMDataset>"))
    }
}

/// A rectangle in metres east and north of the [`CORNER`], as quoted well-known text.
fn rectangle([west, south, east, north]: [f64; 4]) -> String {
    let corners = [[west, south], [east, south], [east, north], [west, north], [west, south]];
    let corners = corners.map(|[x, y]| format!("{} {}", CORNER[0] + x, CORNER[1] + y));
    format!("\"POLYGON (({}))\"", corners.join(", "))
}

#[test]
fn no_output_replaces_a_side_file_or_a_file_of_shapes() {
    let shape = format!("wkt,name\n{},A\n", rectangle([110.0, 10.0, 190.0, 90.0]));
    let folder =
        Folder::new().with_map("c", "1 1").with("s.csv", &shape).with("m.pgm", "P2 2 1 9 1 1");
    let folder = folder.with("m.wld", "100 0 0 -100 500050 5000050").with("m.prj", "EPSG:32633");
    for flags in ["--weights m.pgm -o m.asc", "--close s.csv -o s.csv", "--zones s.csv -o s.csv"] {
        folder
            .run(&format!("coverage --costs c.asc --station 0,0 {flags}"))
            .refuses("would replace");
    }
    assert_eq!([folder.read("m.prj"), folder.read("s.csv")], ["EPSG:32633".into(), shape]);
}
