//! Lays an empty grid over places that have none to stand on.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use geo::CoordsIter;

use super::{
    base::{Base, Origin},
    coordinates::{bounds, fits_globe, stated_system},
    strays::{mean_longitude, nearest_turn},
};
use crate::{
    cli::console,
    formats::{
        crs::Crs,
        georeference::Georeference,
        tables::{Axes, Places},
    },
    geo::LatLon,
    grid::Shape,
};

/// A share of a cell that is above rounding, and below any difference that is meant.
const NUDGE: f64 = 1e-6;
const METRES_PER_DEGREE: f64 = 111_195.0;

/// What a grid is to be laid over.
pub(in crate::cli) struct Spread<'a> {
    /// The grid has the coordinates of the first, and passes over tables that have others.
    pub(in crate::cli) tables: Vec<(&'a Path, &'a Places)>,
    pub(in crate::cli) points: Vec<LatLon>,
    /// A cell's width and height. The default is fine enough to keep the places' distances.
    pub(in crate::cli) size: Option<[f64; 2]>,
    pub(in crate::cli) margin: f64,
}

impl Spread<'_> {
    pub(in crate::cli) fn lay(&self) -> Result<Base> {
        let kind = |places: &Places| stated_system(places).map_or(places.axes, |_| Axes::Degrees);
        let (path, axes) = (self.tables.first())
            .map_or((Path::new("--station"), Axes::Degrees), |&(path, places)| {
                (path, kind(places))
            });
        let given = self.points.iter().filter(|_| axes == Axes::Degrees);
        let mut points: Vec<_> = given.map(|it| [it.lon, it.lat]).collect();
        for &(path, places) in self.tables.iter().filter(|(_, places)| kind(places) == axes) {
            console::about(path, |_| add_corners(places, &mut points))?;
        }
        console::about(path, |notes| {
            ensure!(!points.is_empty(), "it lists no places to lay a grid over");
            let base = match axes {
                Axes::Cells => return self.over_cells(&points, path),
                Axes::Map => self.over_plane(&points, &self.tables[0].1.crs, path)?,
                Axes::Degrees => self.over_globe(points, path)?,
            };
            let code = base.georeference.as_ref().and_then(|place| place.crs.epsg());
            let system = code.map(|code| format!(", in EPSG:{code}")).unwrap_or_default();
            notes.add(format!("laid a grid of {} cells over the places{system}", base.shape));
            Ok(base)
        })
    }

    fn over_cells(&self, points: &[[f64; 2]], path: &Path) -> Result<Base> {
        ensure!(
            self.margin == 0.0,
            "--margin needs coordinates; for rows and columns, give --shape"
        );
        let [_, [col, row]] = bounds(points.iter().copied());
        Ok(Base::new(Shape::from_signed((row + 1.0) as i128, (col + 1.0) as i128)?, None, path))
    }

    fn over_plane(&self, points: &[[f64; 2]], crs: &Crs, path: &Path) -> Result<Base> {
        let size = self.size.unwrap_or_else(|| [exact_size(points); 2]);
        if *crs == Crs::Unknown {
            check_are_lengths(points, size)?;
        }
        let base = grid_over(bounds(points.iter().copied()), size, self.margin, crs.clone(), path)?;
        // Round coordinates lie on cells' edges. All must fall the same way, or distances between
        // them would be off by a cell. That is east and south, as on any raster, unless a point is
        // on the grid's south edge.
        let [east, north] = size.map(|side| NUDGE * side);
        let south = base.georeference.as_ref().map_or(0.0, |it| it.far_corner(base.shape)[1]);
        let north = if points.iter().any(|[_, y]| y - north < south) { north } else { -north };
        Ok(Base { origin: Origin::Laid([east, north]), ..base })
    }

    /// In the UTM zone of their middle while that is true to 1%, and otherwise in degrees.
    fn over_globe(&self, mut points: Vec<[f64; 2]>, path: &Path) -> Result<Base> {
        /// In degrees of arc from a zone's meridian, which may be 3 from the middle.
        const REACH: f64 = 5.0;
        let longitude = mean_longitude(points.iter().copied());
        let latitude = points.iter().map(|[_, lat]| lat).sum::<f64>() / points.len() as f64;
        points.iter_mut().for_each(|[lon, _]| *lon = nearest_turn(*lon, longitude));
        let is_near = |&[lon, lat]: &[f64; 2]| {
            let east = (lon - longitude).abs();
            east < 45.0 && east * lat.to_radians().cos() + self.margin / METRES_PER_DEGREE < REACH
        };
        if points.iter().all(is_near) {
            let crs = Crs::utm([longitude, latitude]);
            let system = crs.system()?;
            let [low, high] = bounds(points.iter().filter_map(|&point| system.from_degrees(point)));
            // A thousand cells or more keep distances to a part in as many.
            let width = (high[0] - low[0]).max(high[1] - low[1]).max(1.0);
            let fine = 10_f64.powf((width / 1000.0).log10().floor()).min(1.0);
            return grid_over([low, high], self.size.unwrap_or([fine; 2]), self.margin, crs, path);
        }
        let [width, height] = self.size.unwrap_or([1.0; 2]).map(|side| side / METRES_PER_DEGREE);
        let narrowing = |latitude: f64| latitude.to_radians().cos().max(0.01);
        // Whole numbers of cells go from the equator to a pole, and round the Earth.
        let size = [width / narrowing(latitude), height].map(|side| 90.0 / (90.0 / side).ceil());
        let ([west, south], [east, north]) = bounds(points.into_iter()).into();
        let reach = self.margin / METRES_PER_DEGREE;
        let across =
            (reach / narrowing(south.abs().max(north.abs()))).min(180.0 - (east - west) / 2.0);
        let [west, east] = [west - across, (east + across).min(west - across + 360.0 - size[0])];
        let [south, north] =
            [(south - reach).max(-90.0), (north + reach).min(90.0 - size[1] / 2.0)];
        grid_over([[west, south], [east, north]], size, 0.0, Crs::wgs_84(), path)
    }
}

/// Adds the points that bound each of the `places`, in degrees if they are on the globe.
fn add_corners(places: &Places, points: &mut Vec<[f64; 2]>) -> Result<()> {
    let system = stated_system(places).map(|crs| crs.system()).transpose()?;
    system.iter().try_for_each(|system| system.check_datum())?;
    points.reserve_exact(places.len());
    for shape in (0..places.len()).filter_map(|index| places.shape(index)) {
        let corners = shape.exterior_coords_iter().map(<[f64; 2]>::from);
        points.extend(
            corners.filter_map(|it| system.as_ref().map_or(Some(it), |crs| crs.to_degrees(it))),
        );
    }
    Ok(())
}

/// Cells' edges are at multiples of their `size`.
fn grid_over(
    [low, high]: [[f64; 2]; 2],
    size: [f64; 2],
    margin: f64,
    crs: Crs,
    path: &Path,
) -> Result<Base> {
    // Places on the globe are not nudged, so the grid must hold them as they are.
    let nudge = if crs.is_on_globe() { 0.0 } else { NUDGE };
    let cell_of = |at: f64, axis: usize| (at / size[axis] + nudge).floor();
    let [west, south] = [0, 1].map(|axis| cell_of(low[axis] - margin, axis));
    let [east, north] = [0, 1].map(|axis| cell_of(high[axis] + margin, axis) + 1.0);
    let shape = Shape::from_signed((north - south) as i128, (east - west) as i128)
        .context("--cell-size is too small")?;
    let place = Georeference::new([west * size[0], north * size[1]], [size[0], -size[1]], crs)?;
    Ok(Base { origin: Origin::Laid([0.0; 2]), ..Base::new(shape, Some(place), path) })
}

/// The greatest power of ten up to 1 that all coordinates are multiples of, unless that would take
/// over ten million cells from side to side.
fn exact_size(points: &[[f64; 2]]) -> f64 {
    let [low, high] = bounds(points.iter().copied());
    let width = (high[0] - low[0]).max(high[1] - low[1]);
    let largest = low.iter().chain(&high).fold(0.0, |largest, at| at.abs().max(largest));
    let finest = (width / 1e7).max(largest / 1e9).log10().ceil().max(-300.0) as i32;
    let mut powers = (finest..=0).rev();
    let exact = powers.find(|&power| are_multiples(points, power));
    10_f64.powi(exact.unwrap_or(if width > 1e9 { finest } else { finest.min(0) }))
}

fn are_multiples(points: &[[f64; 2]], power: i32) -> bool {
    let is_multiple = |at: &f64| {
        let count = at / 10_f64.powi(power);
        (count - count.round()).abs() <= count.abs() * 1e-14
    };
    points.as_flattened().iter().all(is_multiple)
}

/// Refuses an x and y that are likely not to be lengths.
fn check_are_lengths(points: &[[f64; 2]], size: [f64; 2]) -> Result<()> {
    let [low, high] = bounds(points.iter().copied());
    let spans = [0, 1].map(|axis| high[axis] - low[axis]);
    let gaps = [0, 1].map(|axis| low[axis].max(-high[axis]).max(0.0));
    let away = gaps[0].hypot(gaps[1]);
    // A drawing lies about its origin, and is not often precise.
    let is_cluster = away > spans[0].max(spans[1]);
    let is_negative = low[0].min(low[1]) < 0.0;
    let like_degrees = (is_cluster && !are_multiples(points, -3))
        || (is_cluster && away > 5.0 && !are_multiples(points, if is_negative { 0 } else { -1 }))
        || (0..2).all(|axis| spans[axis] < (1.0 - NUDGE) * size[axis] && points.len() > 1);
    if fits_globe(low) && fits_globe(high) && like_degrees {
        bail!("its x and y could be degrees; give --crs degrees or --crs metres");
    }
    // Where UTM, the continents' projections and the national grids put places.
    let like_local = |[x, y]: [f64; 2]| match x.abs() {
        ..1.2e6 if x >= 0.0 => true,
        ..2.4e6 => (if x > 0.0 { 0.0 } else { -1.5e6 }..4e6).contains(&y),
        _ => (0.0..7e6).contains(&x) && (0.0..6.2e6).contains(&y),
    };
    let fits_web_map = low.iter().chain(&high).all(|at| at.abs() <= 20_037_509.0);
    ensure!(
        !fits_web_map || !is_cluster || like_local(low) || like_local(high),
        "its x and y could be Web Mercator's, which stretches lengths; \
         give --crs EPSG:3857, their own coordinate system, or --crs metres"
    );
    Ok(())
}
