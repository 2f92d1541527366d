//! Heights, and what a gradient does to a step.

use std::path::Path;

use anyhow::{Result, ensure};

use super::flags::SlopeFlags;
use crate::{
    api::v1,
    cli::{
        console,
        input::Reader,
        map::{
            Base, Ground, Layer,
            units::{Gradient, Height, Unit},
        },
    },
    formats::tables::lookup::Column,
};

/// The `heights` of the file `path` in the unit of the ground's lengths.
pub(super) fn in_unit_of_length(
    (path, heights): (&Path, Layer),
    base: &Base,
    ground: &Ground,
    flags: &SlopeFlags,
) -> Result<Layer> {
    console::about(path, |notes| {
        let unit = match Height::of(flags.height_unit.as_deref(), heights.unit(), "--height-unit")?
        {
            Some(Height(metres)) => Some(metres),
            None if flags.height_unit.is_some() => None,
            None => match heights.read().and_then(|heights| heights.georeference.as_ref()) {
                Some(place) => place.crs.metres_per_height_unit()?,
                None => None,
            },
        };
        let has_size = base.georeference.is_some() || ground.lengths.cell_size.is_some();
        let Some(metres) = unit else {
            let is_in_feet =
                base.georeference.as_ref().is_some_and(|it| it.crs.unit() == Some("ft"));
            ensure!(
                !is_in_feet || flags.height_unit.is_some(),
                "its map is in feet, and it does not say what its heights are in; \
                 give --height-unit ft or --height-unit m"
            );
            if !has_size {
                notes.add("heights are taken to be in cells; see --cell-size");
            }
            return Ok(heights);
        };
        ensure!(
            has_size,
            "its heights have a unit, but its cells have no size; give --cell-size in metres"
        );
        heights.scaled(metres / ground.lengths.metres.unwrap_or(1.0))
    })
}

pub(super) fn message(heights: &Layer, flags: &SlopeFlags, reader: &Reader) -> Result<v1::Slope> {
    let factors = flags.slope_factors.as_ref().map(|path| read_factors(path, flags, reader));
    Ok(v1::Slope {
        // The city has an obstacle on each gap; if it is the server's, the server checks that.
        elevations: Some(heights.message(|heights| heights.filled_compactly(f32::NAN))?),
        factors: factors.transpose()?.unwrap_or_default(),
        exempt: None,
        toward_stations: flags.toward_stations,
    })
}

/// The table's factors, by rising gradient.
fn read_factors(path: &Path, flags: &SlopeFlags, reader: &Reader) -> Result<Vec<v1::SlopeFactor>> {
    /// As rise over length, this is 87 degrees.
    const UNLIKELY: f64 = 20.0;
    let columns = [Column::number(&["gradient", "slope", "grade"]), Column::number(&["factor"])];
    let table = reader.lookup(path, &columns)?;
    console::about(path, |_| {
        let heading = table.headings[0].as_deref().unwrap_or_default();
        let unit = Gradient::of_column(flags.gradient_unit.as_deref(), heading, "--gradient-unit")?;
        let mut rows = Vec::new();
        for record in &table.records {
            let (line, [gradient, factor]) =
                (record.line, [0, 1].map(|column| record.number(column).unwrap_or(f64::NAN)));
            ensure!(gradient.is_finite(), "line {line}: the gradient is {gradient}");
            ensure!(
                unit.is_some() || gradient.abs() < UNLIKELY,
                "line {line}: a gradient of {gradient} is unlikely to be rise over length; \
                 give --gradient-unit percent, degrees or ratio"
            );
            ensure!(
                (0.0..f64::INFINITY).contains(&factor),
                "line {line}: the factor is {factor}, but factors are finite, from 0 up; \
                 end the table where slopes become too steep to take"
            );
            let gradient = unit.map_or(gradient, |unit| unit.rise_over_length(gradient));
            rows.push((line, v1::SlopeFactor { gradient, factor }));
        }
        ensure!(rows.len() >= 2, "it needs two gradients or more");
        rows.sort_by(|a, b| a.1.gradient.total_cmp(&b.1.gradient));
        for [(first, a), (second, b)] in rows.array_windows() {
            ensure!(a.gradient != b.gradient, "lines {first} and {second} have the same gradient");
        }
        let [least, most] = [rows[0].1.gradient, rows[rows.len() - 1].1.gradient];
        ensure!(
            least < 0.0 && most > 0.0,
            "its gradients run from {least} to {most}, so no step {} could be taken; \
             give some on each side of 0, where those below it are downhill",
            if least >= 0.0 { "downhill" } else { "uphill" }
        );
        Ok(rows.into_iter().map(|(_, factor)| factor).collect())
    })
}
