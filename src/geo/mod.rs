//! Where a cell lies on the Earth.
//!
//! A [`Placement`] puts a grid in a coordinate system, a [`Crs`], and so makes it a [`Map`]. A map
//! finds the cell at a latitude and longitude, the cells of a shape, and the outline of some cells.
//!
//! To ask a solver by latitude and longitude, give its request the map's cells and lengths:
//!
//! ```
//! use gridsolve::geo::{LatLon, Map, Placement};
//! use gridsolve::grid::Grid;
//! use gridsolve::solver::{Control, Metric, coverage};
//!
//! let control = Control::new();
//! let minutes_per_metre = Grid::new(100, 100, vec![0.012; 10_000])?;
//! let placement = Placement::new("EPSG:32628", [380_000.0, 1_570_000.0], [100.0, 100.0]);
//! let map = Map::new(&placement, minutes_per_metre.shape())?;
//! let clinic = map.cell_at(LatLon { lat: 14.15, lon: -16.07 })?.expect("on the map");
//! let village = map.cell_at(LatLon { lat: 14.15, lon: -16.05 })?.expect("on the map");
//!
//! let mut request = coverage::Request::shaped_like(&minutes_per_metre);
//! request.costs = Some(minutes_per_metre);
//! request.map = Some(map.measure(&control)?);
//! request.metric = Metric::Euclidean;
//! request.stations = vec![clinic];
//! request.destinations = vec![village];
//! let minutes = coverage::solve(request, &control)?.trips[0].distance.unwrap();
//! assert!((25.0..27.0).contains(&minutes));
//! # Ok::<(), gridsolve::Error>(())
//! ```

// Only the server and the command line use all of it.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod antimeridian;
pub(crate) mod crs;
mod geojson;
mod map;
mod meter;
mod outline;
mod path;
mod placement;
mod rasterize;
mod rings;
mod runs;
mod scan;

pub use crs::Crs;
pub use map::{LatLon, Map};
pub use placement::Placement;
pub use runs::Run;
pub(crate) use {meter::Meter, rasterize::Rasterizer, scan::centres_in};
