//! The grid as a graph: its edges, their costs, and the regions that they join.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::geometry::Geometry;
use crate::{
    Result,
    grid::Grid,
    solver::{
        Control, Metric,
        blocks::{blocks, tabulate, zeroed},
        stones::{request::Request, sites::read_open},
    },
};

/// The region of an obstacle.
const NONE: u32 = u32::MAX;

/// Open cells that paths join.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub(super) first_cell: usize,
    /// Whether it has a finite price of adding, and of removing.
    pub(super) has_prices: [bool; 2],
}

pub(super) struct Terrain {
    pub(super) geometry: Geometry,
    /// The height, width and diagonal of a cell.
    lengths: [f64; 3],
    /// Half of each cell's cost; empty if they are all 1.
    half_costs: Vec<f64>,
    /// Each cell's region; empty on open ground, which is one.
    labels: Vec<u32>,
    pub(super) regions: Vec<Region>,
    /// Each cell's price of adding, and of removing; empty where the request sets none.
    pub(super) prices: [Vec<f64>; 2],
}

impl Terrain {
    pub(super) fn read(request: &Request, control: &Control) -> Result<Self> {
        let geometry = Geometry::new(request);
        let (size, cells) = (geometry.size, geometry.shape.cells());
        let read = |grid: &Option<Grid>| -> Result<Vec<f64>> {
            let Some(grid) = grid else { return Ok(Vec::new()) };
            let mut values = zeroed(cells)?;
            for block in blocks(cells) {
                control.check()?;
                grid.read(block.start, &mut values[block]);
            }
            Ok(values)
        };
        let mut terrain = Self {
            geometry,
            lengths: [size.height, size.width, size.diagonal(geometry.metric)],
            half_costs: read(&request.costs)?,
            labels: Vec::new(),
            regions: vec![Region { first_cell: 0, has_prices: [false; 2] }],
            prices: [read(&request.add_prices)?, read(&request.remove_prices)?],
        };
        terrain.half_costs.iter_mut().for_each(|cost| *cost /= 2.0);
        if !request.is_open_ground() {
            terrain.label(request, control)?;
        }
        for kind in 0..2 {
            for cell in 0..terrain.prices[kind].len() {
                control.check()?;
                if !terrain.is_open(cell) {
                    terrain.prices[kind][cell] = f64::INFINITY;
                } else if terrain.prices[kind][cell].is_finite() {
                    let region = terrain.region(cell);
                    terrain.regions[region].has_prices[kind] = true;
                }
            }
        }
        Ok(terrain)
    }

    /// Finds the regions. No diagonal step cuts a corner, so straight ones join the same cells.
    fn label(&mut self, request: &Request, control: &Control) -> Result<()> {
        let (cols, cells) = (self.geometry.shape.cols(), self.cells());
        let mut is_unseen = vec![false; cells];
        for block in blocks(cells) {
            control.check()?;
            read_open(request, block.clone(), &mut is_unseen[block]);
        }
        self.labels = tabulate(cells, control, |_| NONE)?;
        self.regions.clear();
        let mut stack = Vec::with_capacity(cells);
        for first_cell in 0..cells {
            control.check()?;
            if !std::mem::take(&mut is_unseen[first_cell]) {
                continue;
            }
            stack.push(first_cell as u32);
            while let Some(cell) = stack.pop() {
                control.check()?;
                let (cell, col) = (cell as usize, cell as usize % cols);
                self.labels[cell] = self.regions.len() as u32;
                let sideways = [cell - usize::from(col > 0), cell + usize::from(col + 1 < cols)];
                for next in [cell.wrapping_sub(cols), cell + cols].into_iter().chain(sideways) {
                    if is_unseen.get_mut(next).is_some_and(std::mem::take) {
                        stack.push(next as u32);
                    }
                }
            }
            self.regions.push(Region { first_cell, has_prices: [false; 2] });
        }
        Ok(())
    }

    pub(super) fn cells(&self) -> usize {
        self.geometry.shape.cells()
    }

    pub(super) fn is_open_ground(&self) -> bool {
        self.labels.is_empty()
    }

    #[inline(always)]
    pub(super) fn is_open(&self, cell: usize) -> bool {
        self.labels.get(cell) != Some(&NONE)
    }

    /// For an obstacle, a number past every region.
    #[inline(always)]
    pub(super) fn region(&self, cell: usize) -> usize {
        self.labels.get(cell).map_or(0, |&label| label as usize)
    }

    /// The most edges that a cell has to later ones.
    pub(super) fn edges_per_cell(metric: Metric) -> usize {
        if metric == Metric::Manhattan { 2 } else { 4 }
    }

    /// The cost of the step between two cells that an edge joins.
    #[inline(always)]
    pub(super) fn step_cost(&self, one: usize, other: usize) -> f64 {
        let cols = self.geometry.shape.cols();
        let kind = match one.abs_diff(other) {
            apart if apart == cols => 0,
            // In two columns, a diagonal step may lead to the next cell too.
            1 if cols > 2 || one / 2 == other / 2 => 1,
            _ => 2,
        };
        self.cost(one, other, kind)
    }

    #[inline(always)]
    fn cost(&self, one: usize, other: usize, kind: usize) -> f64 {
        match &self.half_costs[..] {
            [] => self.lengths[kind],
            halves => self.lengths[kind] * (halves[one] + halves[other]),
        }
    }

    /// Gives `visit` each neighbour of an open `cell`, or only the `later` ones, with the step's cost.
    #[inline(always)]
    pub(super) fn visit_edges(&self, cell: usize, later: bool, mut visit: impl FnMut(usize, f64)) {
        let (cols, cells) = (self.geometry.shape.cols(), self.cells());
        let col = (cell as u32 % cols as u32) as usize;
        let open = |is_inside: bool, next: usize| (is_inside && self.is_open(next)).then_some(next);
        let sideways = [open(col > 0, cell.wrapping_sub(1)), open(col + 1 < cols, cell + 1)];
        let above = open(cell >= cols && !later, cell.wrapping_sub(cols));
        for &next in sideways[usize::from(later)..].iter().flatten() {
            visit(next, self.cost(cell, next, 1));
        }
        for next in [above, open(cell + cols < cells, cell + cols)].into_iter().flatten() {
            visit(next, self.cost(cell, next, 0));
            for beside in
                sideways.iter().flatten().filter(|_| self.geometry.metric != Metric::Manhattan)
            {
                let corner = next + beside - cell;
                if self.is_open(corner) {
                    visit(corner, self.cost(cell, corner, 2));
                }
            }
        }
    }

    /// Lowers each of `distances` to the least sum of any of them and a path, by Dijkstra's method.
    pub(super) fn spread(&self, distances: &mut [f64], control: &Control) -> Result<()> {
        // Distances are from 0 up, so their bits are in their order.
        let entry = |cell: usize, distance: f64| Reverse((distance.abs().to_bits(), cell as u32));
        let mut heap = BinaryHeap::with_capacity(2 * distances.len());
        for (cell, &distance) in distances.iter().enumerate() {
            control.check()?;
            heap.extend(distance.is_finite().then(|| entry(cell, distance)));
        }
        while let Some(Reverse((bits, cell))) = heap.pop() {
            control.check()?;
            let distance = f64::from_bits(bits);
            if distance > distances[cell as usize] {
                continue;
            }
            self.visit_edges(cell as usize, false, |next, cost| {
                if distance + cost < distances[next] {
                    distances[next] = distance + cost;
                    heap.push(entry(next, distance + cost));
                }
            });
            // Entries that have been bettered are dropped before the heap would have to grow.
            if heap.len() + 8 > heap.capacity() {
                heap.retain(|&Reverse((bits, cell))| {
                    f64::from_bits(bits) <= distances[cell as usize]
                });
            }
        }
        Ok(())
    }
}
