//! The lengths of a grid that lies on the Earth.
//!
//! No projection is known by name. A map is measured by where its cells are, and is one of three:
//! flat, if its own cell size is true; a `cylinder`, with a size for each row; or a `mesh`.

mod cylinder;
mod earth;
mod edge;
mod mesh;

use std::{fmt, ops::Range, sync::Arc};

use self::{
    cylinder::{Cylinder, Graticule, samples},
    earth::Locate,
    mesh::Mesh,
};
pub(crate) use self::{
    earth::{Point, Tensor, geodesic},
    edge::Crossings,
};
use crate::{
    Result,
    grid::{Position, Shape},
    solver::{CellSize, Control},
};

/// A cell size is true if no length is off by more than this share.
const TOLERANCE: f64 = 0.01;
/// The metres over which that is judged.
const REACH: f64 = 100.0;
const OFF_EARTH: Point = [f64::NAN; 3];

/// How large a grid's cells are on the Earth, in metres. Clones share it, so measure a map once.
///
/// ```
/// use gridsolve::grid::Grid;
/// use gridsolve::solver::{Control, ground::Map};
///
/// let world = Grid::sparse(180, 360, 0.0, [])?;
/// let locate = |row: f64, col: f64| Some([89.5 - row, col - 179.5]);
/// let map = Map::measure(world.shape(), None, locate, &Control::new())?;
/// assert!(map.wraps() && map.cell_size().is_none());
/// # Ok::<(), gridsolve::Error>(())
/// ```
#[derive(Clone)]
pub struct Map {
    shape: Shape,
    surface: Arc<Surface>,
    off_earth: Arc<[Range<usize>]>,
    crossings: Crossings,
    least_side: f64,
}

enum Surface {
    Flat(CellSize),
    Cylinder(Cylinder),
    Mesh(Mesh),
}

impl Map {
    /// `locate` gives the latitude and longitude, in degrees, at a row and a column, or `None` off
    /// the Earth. Cells' centres are at whole numbers. A projected map's `own_size`, in metres, is
    /// kept if it is true to 1% everywhere.
    pub fn measure(
        shape: Shape,
        own_size: Option<CellSize>,
        locate: impl Fn(f64, f64) -> Option<[f64; 2]> + Send + Sync + 'static,
        control: &Control,
    ) -> Result<Self> {
        let is_place =
            |[latitude, longitude]: &[f64; 2]| latitude.abs() <= 90.0 && longitude.is_finite();
        let locate: Box<Locate> = Box::new(move |row, col| locate(row, col).filter(is_place));
        let graticule = Graticule::find(shape, &locate);
        let wraps = graticule.as_ref().is_some_and(|graticule| graticule.wraps(shape.cols()));
        let own_size = own_size.filter(|&size| !wraps && is_true(size, shape, &locate));
        let mut crossings = Crossings::default();
        // Sides are only sampled, so the least may be a little less than the least that was seen.
        let (least_side, off_earth, surface) = match (own_size, graticule) {
            (Some(size), _) => (size.shorter_side(), Vec::new(), Surface::Flat(size)),
            (None, Some(graticule)) => {
                let Range { start, end } = graticule.rows;
                let beyond = [0..start * shape.cols(), end * shape.cols()..shape.cells()];
                let off_earth = beyond.into_iter().filter(|run| !run.is_empty()).collect();
                let cylinder = Cylinder::new(graticule, locate);
                (0.9 * cylinder.least_side(), off_earth, Surface::Cylinder(cylinder))
            }
            (None, None) => {
                let mesh = Mesh::fit(shape, &locate, control)?;
                let off_earth;
                (crossings, off_earth) = Crossings::find(&mesh, shape, control)?;
                (0.9 * mesh.least_side, off_earth, Surface::Mesh(mesh))
            }
        };
        Ok(Self {
            shape,
            surface: Arc::new(surface),
            off_earth: off_earth.into(),
            crossings,
            least_side,
        })
    }

    /// The one size of all its cells, if it is flat.
    pub fn cell_size(&self) -> Option<CellSize> {
        if let Surface::Flat(size) = *self.surface { Some(size) } else { None }
    }

    /// Whether its left and right edges are one meridian, so that paths cross from one to the other.
    pub fn wraps(&self) -> bool {
        self.cylinder().is_some_and(|cylinder| cylinder.graticule.wraps(self.shape.cols()))
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let surface = match &*self.surface {
            Surface::Flat(_) => 0,
            Surface::Cylinder(cylinder) => cylinder.bytes(),
            Surface::Mesh(mesh) => mesh.bytes(),
        };
        surface + size_of_val(&*self.off_earth) + self.crossings.bytes()
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    /// The runs of cells that are off the Earth, by index, in order.
    pub(super) fn off_earth(&self) -> Arc<[Range<usize>]> {
        self.off_earth.clone()
    }

    pub(super) fn crossings(&self) -> Crossings {
        self.crossings.clone()
    }

    /// No move of one cell is shorter.
    pub(super) fn least_side(&self) -> f64 {
        self.least_side
    }

    fn cylinder(&self) -> Option<&Cylinder> {
        if let Surface::Cylinder(cylinder) = &*self.surface { Some(cylinder) } else { None }
    }

    /// Whether a cell's centre is where its row's parallel crosses its column's meridian.
    pub(crate) fn is_cylindrical(&self) -> bool {
        self.cylinder().is_some()
    }

    /// On a cylindrical map, a row's distance from the Earth's axis and from the equator's plane.
    pub(crate) fn parallel(&self, row: usize) -> [f64; 2] {
        self.cylinder().and_then(|cylinder| cylinder.parallel(row as f64)).unwrap_or([f64::NAN; 2])
    }

    /// On a cylindrical map, the cosine and sine of a column's longitude.
    pub(crate) fn meridian(&self, col: usize) -> [f64; 2] {
        self.cylinder().map_or([f64::NAN; 2], |cylinder| cylinder.meridian(col))
    }

    /// NaN off the Earth, and on a flat map.
    pub(crate) fn centre(&self, at: Position) -> Point {
        let mut centre = [OFF_EARTH];
        self.centres(at.row, at.col..at.col + 1, &mut centre);
        centre[0]
    }

    /// The same for each of `cols`.
    pub(crate) fn centres(&self, row: usize, cols: Range<usize>, out: &mut [Point]) {
        let Surface::Mesh(mesh) = &*self.surface else {
            let parallel = self.parallel(row);
            let centres = cols.map(|col| earth::crossing(parallel, self.meridian(col)));
            return out.iter_mut().zip(centres).for_each(|(slot, centre)| *slot = centre);
        };
        mesh.visit(row, cols.clone(), &mut |part, strip| {
            for col in part {
                out[col - cols.start] =
                    strip.as_ref().map_or(OFF_EARTH, |strip| strip.centre(col as f64));
            }
        });
    }

    /// On a map whose lengths vary both ways, the tensor of each of `cols` that is on the Earth.
    pub(super) fn tensors(&self, row: usize, cols: Range<usize>, out: &mut [Option<Tensor>]) {
        let Surface::Mesh(mesh) = &*self.surface else { return };
        mesh.visit(row, cols.clone(), &mut |part, strip| {
            for col in part {
                out[col - cols.start] = strip.as_ref().map(|strip| strip.tensor(col as f64));
            }
        });
    }

    /// The size of a cell, or off the Earth that of some cell that is on it.
    pub(super) fn size_at(&self, at: Position) -> CellSize {
        match &*self.surface {
            Surface::Flat(size) => *size,
            Surface::Cylinder(cylinder) => cylinder.size(at.row),
            Surface::Mesh(mesh) => {
                let mut tensor = [None];
                self.tensors(at.row, at.col..at.col + 1, &mut tensor);
                tensor[0].unwrap_or(mesh.typical).size()
            }
        }
    }
}

impl fmt::Debug for Map {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut map = f.debug_struct("Map");
        map.field("shape", &self.shape)
            .field("cell_size", &self.cell_size())
            .finish_non_exhaustive()
    }
}

/// Whether cells of this `size` give every length, in any direction, to within the tolerance.
fn is_true(size: CellSize, shape: Shape, locate: &Locate) -> bool {
    let CellSize { width, height } = size;
    let is_true_at = |at: [f64; 2]| {
        mesh::tensor_at(locate, at, [REACH / height, REACH / width]).is_some_and(|tensor| {
            let stretch = Tensor {
                across: tensor.across / (width * width),
                down: tensor.down / (height * height),
                mixed: tensor.mixed / (width * height),
            };
            stretch.semi_axes().iter().all(|axis| (1.0 / axis - 1.0).abs() <= TOLERANCE)
        })
    };
    let cols = samples(shape.cols());
    samples(shape.rows()).iter().all(|&row| cols.iter().all(|&col| is_true_at([row, col])))
}
