//! The maps of ROS: a YAML file that names an image. They are read as a city of open cells and
//! obstacles, by the rule of the `map_server` package.

use anyhow::{Context, Result, bail, ensure};

use super::{pgm, png};
use crate::formats::{
    Notes, counted,
    crs::Crs,
    georeference::Georeference,
    legend::{EMPTY, OBSTACLE},
    options::ReadOptions,
    quoted,
    raster::Raster,
    source::Sidecars,
};

/// What `map_saver` writes where nothing was seen, though its own `free_thresh` of 0.25 would make
/// that free.
const UNKNOWN_GREY: f64 = 205.0;

/// The value of a `key` in YAML that nests nothing but a list, with any lines that go on with it.
fn value(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines().map(|line| line.split(" #").next().unwrap_or_default().trim());
    let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?;
    let rest = lines
        .filter(|line| !line.starts_with('#'))
        .take_while(|line| !line.contains(':') && *line != "...");
    let parts: Vec<_> = [first].into_iter().chain(rest).collect();
    Some(parts.join(" ").trim().trim_matches(['"', '\'']).to_owned())
}

pub(super) fn recognises(text: &str) -> bool {
    let has = |key: &&str| value(text, key).is_some();
    has(&"image") && ["free_thresh", "occupied_thresh", "negate"].iter().any(has)
}

pub(super) fn read(
    text: &str,
    sidecars: Sidecars,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Raster> {
    let number = |key: &str| {
        let number = value(text, key).and_then(|value| value.parse().ok());
        number
            .filter(|it: &f64| it.is_finite())
            .with_context(|| format!("it needs {key}, a number"))
    };
    let (size, free, occupied) =
        (number("resolution")?, number("free_thresh")?, number("occupied_thresh")?);
    ensure!(size > 0.0, "its resolution must be above 0");
    let origin = value(text, "origin").unwrap_or_default();
    let origin = origin.split(['[', ']', ',', ' ']).filter(|word| !["", "-"].contains(word));
    let Ok(&[west, south, yaw]) =
        origin.map(str::parse).collect::<Result<Vec<f64>, _>>().as_deref()
    else {
        bail!("it needs an origin of three numbers: x, y and yaw");
    };
    // Some programs write NaN for no yaw.
    ensure!(
        yaw.is_nan() || yaw.abs() < 1e-6,
        "the map is rotated by a yaw of {yaw}; make that 0, and give places along the image's axes"
    );
    let is_negated = match value(text, "negate").unwrap_or_default().to_lowercase().as_str() {
        "" | "0" | "false" => false,
        "1" | "true" => true,
        other => bail!("its negate, {}, is not 0 or 1", quoted(other)),
    };
    let mode = value(text, "mode").unwrap_or_default().to_lowercase();
    let (is_raw, is_trinary) = (mode == "raw", mode.is_empty() || mode == "trinary");

    let name = value(text, "image").unwrap_or_default();
    let image = shades(&name, sidecars, options);
    let (shades, white) = image.with_context(|| format!("its image, {}", quoted(&name)))?;
    // `None` where the map says that it is not known.
    let occupancy = |shade: Option<f64>| match shade? / white {
        light if is_raw => Some(light * 2.55).filter(|&occupancy| occupancy < 1.001),
        light if is_trinary && (light * 255.0).round() == UNKNOWN_GREY => None,
        light => Some(if is_negated { light } else { 1.0 - light }),
    };
    let unknown =
        shades.count(|shade| occupancy(shade).is_none_or(|it| (free..=occupied).contains(&it)));
    if unknown > 0 {
        let cells = counted(unknown, "cell");
        notes.add(format!("{cells} neither free nor occupied taken as obstacles"));
    }
    let is_free = |shade| occupancy(shade).is_some_and(|it| it < free && it <= occupied);
    let cells = shades.map(|shade| if is_free(shade) { EMPTY } else { OBSTACLE })?;
    let shape = shades.shape();
    let crs = Crs::Wkt("LOCAL_CS[\"ROS map\",UNIT[\"metre\",1]]".into());
    let place = Georeference::new([west, south + size * shape.rows() as f64], [size, -size], crs)?;
    Ok(Raster { georeference: Some(place), ..Raster::new(shape, cells)? })
}

/// The image with this `name`, and the value that is white in it.
fn shades(name: &str, sidecars: Sidecars, options: &ReadOptions) -> Result<(Raster, f64)> {
    // A map is often moved from the machine that saved its image's whole path.
    let base = name.rsplit(['/', '\\']).next().unwrap_or(name);
    let bytes = match sidecars.named(name)? {
        Some(bytes) => bytes,
        None => sidecars.named(base)?.context("there is no such file")?,
    };
    if png::recognises(&bytes) {
        return Ok((png::shades(&bytes, options)?, 255.0));
    }
    ensure!(pgm::recognises(&bytes), "it is not a PGM or PNG file");
    Ok((pgm::read(&bytes, options)?, pgm::white(&bytes)? as f64))
}
