//! The parsers of flags that name a file to write.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};

use crate::formats::write::Format::{self, *};

/// For a format that is `allowed`, which `expected` lists.
fn file_in(
    allowed: fn(Format) -> bool,
    expected: &'static str,
) -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(move |path| match Format::of(&path) {
        Some(format) if allowed(format) => Ok(path),
        _ => Err(format!("the name must end in {expected}")),
    })
}

pub(in crate::cli) fn grid_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| !matches!(format, Png | GeoJson), ".csv, .tsv, .json, .npy, .asc or .tif")
}

pub(in crate::cli) fn table_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| matches!(format, Delimited(_) | Json), ".csv, .tsv or .json")
}

pub(in crate::cli) fn map_table_file() -> impl TypedValueParser<Value = PathBuf> {
    let is_table = |format| matches!(format, Delimited(_) | Json | GeoJson);
    file_in(is_table, ".csv, .tsv, .json or .geojson")
}

pub(in crate::cli) fn matrix_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| matches!(format, Delimited(_) | Json | Npy), ".csv, .tsv, .json or .npy")
}

pub(in crate::cli) fn shapes_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| matches!(format, GeoJson | Json), ".geojson or .json")
}

pub(in crate::cli) fn picture_file() -> impl TypedValueParser<Value = PathBuf> {
    file_in(|format| format == Png, ".png")
}
