//! Times coverage in this process, from the request to the answer, checking included.

use std::{fs, path::PathBuf, time::Instant};

use anyhow::{Result, bail};
use gridsolve::{
    grid::{Cell, Position},
    solver::{
        Control,
        coverage::{self, CellSize, Goal, Metric, Request, Slope, SlopeFactor, Solution},
    },
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Run,
    array::{Array, read_any},
};

#[derive(Deserialize)]
pub(crate) struct Coverage {
    city: Array,
    costs: Option<Array>,
    elevations: Option<Array>,
    /// Gradients and their factors. With none, Tobler's rule applies.
    #[serde(default)]
    slope_factors: Vec<(f64, f64)>,
    weights: Option<Array>,
    zones: Option<Array>,
    #[serde(default)]
    thresholds: Vec<f64>,
    #[serde(default)]
    stations: Vec<(usize, usize)>,
    #[serde(default)]
    delays: Vec<f64>,
    siting: Option<Siting>,
    metric: String,
    /// The width and the height.
    cell_size: Option<(f64, f64)>,
    /// Of the distances. With none, they are left out.
    dtype: Option<String>,
    #[serde(default)]
    nearest: bool,
    #[serde(default)]
    backup: bool,
    #[serde(default)]
    loads: bool,
    /// Where the first run's distances are written, followed by its numbers.
    output: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Siting {
    count: usize,
    radius: f64,
    goal: String,
    candidates: Vec<(usize, usize)>,
    max_gap: f64,
}

fn positions(cells: &[(usize, usize)]) -> Vec<Position> {
    cells.iter().map(|&(row, col)| Position::new(row, col)).collect()
}

impl Siting {
    fn read(&self) -> Result<coverage::Siting> {
        let mut siting = coverage::Siting::new(self.count, self.radius);
        (siting.candidates, siting.max_gap) = (positions(&self.candidates), self.max_gap);
        siting.goal = match self.goal.as_str() {
            "most_covered" => Goal::MostCovered,
            "least_distance" => Goal::LeastDistance,
            other => bail!("no goal is called {other}"),
        };
        Ok(siting)
    }
}

impl Coverage {
    pub(crate) fn prepare(self) -> Result<Run> {
        let mut request = Request::new(self.city.read()?);
        request.cell_size = self.cell_size.map(|(width, height)| CellSize { width, height });
        request.costs = read_any(&self.costs)?;
        request.slope = read_any(&self.elevations)?.map(Slope::new);
        if let Some(slope) = &mut request.slope {
            let factors = self.slope_factors.iter();
            slope.factors = factors.map(|&(at, factor)| SlopeFactor::new(at, factor)).collect();
        }
        request.weights = read_any(&self.weights)?;
        request.zones = read_any(&self.zones)?;
        request.thresholds = self.thresholds.clone();
        request.stations = positions(&self.stations);
        request.delays = self.delays.clone();
        request.siting = self.siting.as_ref().map(Siting::read).transpose()?;
        request.include_backup = self.backup;
        // With the distances left out, only the loads would report the second stations.
        request.include_station_loads = self.loads || self.backup;
        request.metric = match self.metric.as_str() {
            "manhattan" => Metric::Manhattan,
            "chessboard" => Metric::Chessboard,
            "octile" => Metric::Octile,
            "euclidean" => Metric::Euclidean,
            other => bail!("no metric is called {other}"),
        };
        Ok(match self.dtype.as_deref() {
            Some("uint16") => self.with_buffers::<u16>(request),
            Some("float32") => self.with_buffers::<f32>(request),
            Some("float64") | None => self.with_buffers::<f64>(request),
            Some(other) => bail!("no task uses {other}"),
        })
    }

    fn with_buffers<T: Cell>(mut self, request: Request) -> Run {
        let cells = |wanted: bool| usize::from(wanted) * request.city.shape().cells();
        let mut distances = vec![T::zeroed(); cells(self.dtype.is_some())];
        let mut nearest = vec![0; cells(self.nearest)];
        Box::new(move || {
            let start = Instant::now();
            let solution = coverage::solve_into(
                request.clone(),
                &mut distances,
                &mut nearest,
                &Control::new(),
            )?;
            let figures = figures(start.elapsed().as_secs_f64(), &solution);
            if let Some(path) = self.output.take() {
                let parts: [&[u8]; 2] =
                    [bytemuck::cast_slice(&distances), bytemuck::cast_slice(&nearest)];
                fs::write(path, parts.concat())?;
            }
            Ok(figures)
        })
    }
}

fn figures(seconds: f64, solution: &Solution) -> Value {
    let within: Vec<_> = solution.zones.iter().map(|zone| &zone.demand.within).collect();
    let means: Vec<_> = solution.zones.iter().map(|zone| zone.demand.mean_distance).collect();
    json!({
        "seconds": seconds,
        "mean_distance": solution.summary.cells.mean_distance,
        "max_distance": solution.summary.cells.max_distance,
        "zones_within": within,
        "zones_mean_distance": means,
        "gap": solution.sites.as_ref().map(|sites| sites.gap),
    })
}
