//! A layer of features in a GeoPackage.

use anyhow::{Context, Result, ensure};
use geozero::wkb::GpkgWkb;
use rusqlite::{Connection, MAIN_DB, config::DbConfig, limits::Limit, types::ValueRef};

use super::{
    places::Places,
    reading::{Reading, conversion},
    shapes::{Location, gather},
};
use crate::formats::{crs::Crs, quoted, source::Sidecars, text::headings::Axes};

const LAYERS: &str = "
    SELECT table_name, column_name, srs_id, organization, organization_coordsys_id, definition
    FROM gpkg_geometry_columns LEFT JOIN gpkg_spatial_ref_sys USING (srs_id)
    ORDER BY table_name LIMIT 1000";

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"SQLite format 3\0")
}

struct Layer {
    name: String,
    geometry: String,
    /// `None` if it is one that is not understood.
    crs: Option<Crs>,
}

pub(super) fn read(bytes: Vec<u8>, sidecars: Sidecars, reading: &Reading) -> Result<Places> {
    let name = sidecars.path.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        sidecars.named(&format!("{name}-wal"))?.is_none_or(|log| log.is_empty()),
        "its latest edits are still in {name}-wal; close it in the program that has it open"
    );
    let to_geojson = || conversion(sidecars.path);
    let database = open(bytes).context("the GeoPackage is damaged or cut short")?;
    let layers = layers(&database).ok().filter(|layers| !layers.is_empty());
    let layers = layers.with_context(|| {
        format!("it is damaged, or is no GeoPackage with features; {}", to_geojson())
    })?;
    let names: Vec<_> = layers.iter().map(|layer| &layer.name).collect();
    let layer = &layers[reading.choose("layer", &names)?];
    let crs = layer.crs.clone().with_context(|| {
        format!("the coordinate system of {} cannot be read; {}", quoted(&layer.name), to_geojson())
    })?;
    let mut places = Places::new("feature", crs);
    add_rows(&database, layer, &mut places)
        .with_context(|| format!("its layer {} cannot be read", quoted(&layer.name)))?;
    Ok(places.with_axes(Axes::Degrees))
}

fn open(mut bytes: Vec<u8>) -> rusqlite::Result<Connection> {
    // These two ask for a write-ahead log, which a database in memory cannot have.
    bytes.iter_mut().skip(18).take(2).for_each(|version| *version = 1);
    let mut database = Connection::open_in_memory()?;
    // A view is a program, which might never end.
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    database.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    database.deserialize_read_exact(MAIN_DB, &bytes[..], bytes.len(), true)?;
    database.set_limit(Limit::SQLITE_LIMIT_LENGTH, bytes.len().try_into().unwrap_or(i32::MAX))?;
    Ok(database)
}

fn layers(database: &Connection) -> rusqlite::Result<Vec<Layer>> {
    let layer = |row: &rusqlite::Row| {
        let text = |index| row.get::<_, String>(index).unwrap_or_default();
        let code = format!("{}:{}", text(3), row.get(4).unwrap_or(0_i64));
        let crs = match row.get::<_, i64>(2)? <= 0 || text(5).contains("Undefined SRS") {
            true => Some(Crs::Unknown),
            false => Crs::named(&code).or_else(|| Crs::from_prj(&text(5))),
        };
        Ok(Layer { name: row.get(0)?, geometry: row.get(1)?, crs })
    };
    database.prepare(LAYERS)?.query_map([], layer)?.collect()
}

fn add_rows(database: &Connection, layer: &Layer, places: &mut Places) -> Result<()> {
    let name = layer.name.replace('"', "\"\"");
    let mut query = database.prepare(&format!("SELECT * FROM \"{name}\""))?;
    let (geometry, count) = (query.column_index(&layer.geometry)?, query.column_count());
    let others: Vec<_> = (0..count).filter(|&index| index != geometry).collect();
    for &index in &others {
        places.add_column(query.column_name(index)?)?;
    }
    let mut rows = query.query([])?;
    while let Some(row) = rows.next()? {
        let location = match row.get_ref(geometry)? {
            ValueRef::Blob(blob) => gather(&GpkgWkb(blob))
                .unwrap_or_else(|| Location::missing("has arcs, or a damaged geometry")),
            _ => Location::blank(),
        };
        places.add_row(places.len() + 1, location);
        for (column, &index) in others.iter().enumerate() {
            match row.get_ref(index)? {
                ValueRef::Integer(number) => places.add_field(column, &number.to_string())?,
                ValueRef::Real(number) => places.add_field(column, &number.to_string())?,
                ValueRef::Text(text) => places.add_field(column, &String::from_utf8_lossy(text))?,
                ValueRef::Null | ValueRef::Blob(_) => {}
            }
        }
    }
    Ok(())
}
