//! What the files beside a raster say of it, in GDAL's order: an `.aux.xml` file overrides the
//! raster's own word, and a world file, a `.prj` file and a `.msk` file fill in for it.

use anyhow::{Context, Result};

use super::{
    geotiff,
    image::{Image, names_unit, place_by_affine},
};
use crate::formats::{
    Notes,
    crs::Crs,
    georeference::Georeference,
    options::{ReadOptions, Setting},
    quoted,
    raster::Raster,
    source::{Sidecar, Sidecars},
    text::decode,
    xml::Element,
};

pub(super) fn apply(mut image: Image, sidecars: Sidecars, options: &ReadOptions) -> Result<Raster> {
    if let Some(place) = &image.raster.georeference {
        image.crs = place.crs.clone();
    }
    read(sidecars.appending("aux.xml")?, |bytes| apply_aux(&mut image, &text(bytes)?, options))?;
    if image.raster.georeference.is_none() {
        image.raster.georeference = read(find_world_file(sidecars)?, world_file)?;
    }
    if let Some(place) = &mut image.raster.georeference {
        if image.crs == Crs::Unknown {
            let crs = read(sidecars.replacing("prj")?, |bytes| system(&text(bytes)?, options))?;
            image.crs = crs.unwrap_or(Crs::Unknown);
        }
        place.crs = image.crs;
    }
    let Image { raster, band, mask, alpha, .. } = image;
    let mask = match mask {
        Some(mask) => Some(mask),
        None => read(sidecars.appending("msk")?, |bytes| {
            geotiff::read_mask(&bytes.into(), band, raster.shape())
        })?,
    };
    match mask.or(alpha.filter(|_| raster.nodata.is_none())) {
        Some(mask) => raster.masked(mask),
        None => Ok(raster),
    }
}

/// Reads a sidecar if it is there. An empty one says nothing.
fn read<T>(
    sidecar: Option<Sidecar>,
    parse: impl FnOnce(Vec<u8>) -> Result<T>,
) -> Result<Option<T>> {
    let sidecar = sidecar.filter(|(_, bytes)| !bytes.trim_ascii().is_empty());
    let parse = |(name, bytes)| parse(bytes).with_context(|| format!("{name} cannot be used"));
    sidecar.map(parse).transpose()
}

fn system(text: &str, options: &ReadOptions) -> Result<Crs> {
    Crs::from_prj(text).or(options.has_crs.then_some(Crs::Unknown)).with_context(|| {
        format!("its coordinate system is in a form that is not known; give {}", Setting::Crs)
    })
}

fn text(bytes: Vec<u8>) -> Result<String> {
    decode(&bytes, &mut Notes::default())
}

fn number(text: &str) -> Result<f64> {
    let number = text.trim().replace(',', ".").parse().ok();
    number.with_context(|| format!("{} is not a number", quoted(text)))
}

fn six_numbers<'a>(words: impl Iterator<Item = &'a str>) -> Result<[f64; 6]> {
    let numbers: Vec<_> = words.take(6).map(number).collect::<Result<_>>()?;
    numbers.try_into().ok().context("it must give six numbers")
}

fn apply_aux(image: &mut Image, text: &str, options: &ReadOptions) -> Result<()> {
    let (dataset, wanted) = (Element::parse(text)?, (image.band + 1).to_string());
    let bands = dataset.descendants("PAMRasterBand");
    let band = bands.into_iter().find(|band| band.attribute("band") == Some(&wanted));
    let of_band =
        |name| band.and_then(|band| band.child(name)).map(|it| number(it.text())).transpose();
    let (nodata, scale, offset) = (of_band("NoDataValue")?, of_band("Scale")?, of_band("Offset")?);
    let crs = dataset.child("SRS").map(Element::text).filter(|text| !text.is_empty());
    let crs = crs.map(|text| system(text, options)).transpose()?;
    let place = (dataset.child("GeoTransform"))
        .map(|affine| place_by_affine(six_numbers(affine.text().split(','))?));
    let items =
        band.into_iter().chain(dataset.child("Metadata")).flat_map(|it| it.descendants("MDI"));
    let units = items.filter(|item| item.attribute("key").is_some_and(names_unit));
    let unit = band.and_then(|band| band.child("UnitType")).into_iter().chain(units).next();

    let raster = &mut image.raster;
    raster.unit = unit.map(|unit| unit.text().to_owned()).or(raster.unit.take());
    raster.georeference = place.transpose()?.or(raster.georeference.take());
    if scale.or(offset).is_some() {
        let rescale = [scale.unwrap_or(1.0), offset.unwrap_or(0.0)];
        raster.rescale = Some(rescale).filter(|&rescale| rescale != [1.0, 0.0]);
    }
    *raster = raster.clone().with_nodata(nodata.or(raster.nodata));
    image.crs = crs.unwrap_or(image.crs.clone());
    Ok(())
}

/// For `map.tif`: `map.tfw`, `map.tifw` or `map.wld`.
fn find_world_file(sidecars: Sidecars) -> Result<Option<Sidecar>> {
    let extension = sidecars.extension();
    // Tables of numbers are no images, and have none.
    if !["tif", "tiff", "png", "pgm"].contains(&extension.as_str()) {
        return Ok(None);
    }
    let short = format!("{}{}w", &extension[..1], &extension[extension.len() - 1..]);
    let names = [short, extension + "w", "wld".into()];
    names.iter().find_map(|name| sidecars.replacing(name).transpose()).transpose()
}

/// Its coordinates are those of the first cell's centre.
fn world_file(bytes: Vec<u8>) -> Result<Georeference> {
    let [dx, skew_y, skew_x, dy, x, y] = six_numbers(text(bytes)?.split_whitespace())?;
    place_by_affine([x - dx / 2.0, dx, skew_x, y - dy / 2.0, skew_y, dy])
}
