//! Sparse grids whose cells are given by latitude and longitude.

use tonic::Status;

use super::{Locator, Miss};
use crate::{
    Error, Result,
    api::{jobs::context::Context, v1},
    geo::LatLon,
    grid::{Grid, Position},
    solver::Control,
};

impl Locator {
    /// As [`Context::optional`], for a `field` that may have `lats` and `lons`.
    pub(in crate::api::jobs) fn amounts(
        &mut self,
        context: &Context,
        field: &str,
        grid: Option<v1::Grid>,
        control: &Control,
    ) -> Result<Option<Grid>, Status> {
        let Some(v1::Grid { values, packed: None, sparse: Some(cells), name, rows, cols }) = &grid
        else {
            return context.optional(field, grid);
        };
        // With no cell listed, the shape may be left out as well.
        let is_blank = cells.values.is_empty() && [*rows, *cols] == [0; 2] && self.is_placed();
        if !(cells.has_places() || is_blank) || !values.is_empty() || !name.is_empty() {
            return context.optional(field, grid);
        }
        let shape = self.map(field)?.shape();
        let listed = self.listed(field, cells, control)?;
        let grid = Grid::sparse(shape.rows(), shape.cols(), cells.fill(), listed);
        Ok(Some(grid.map_err(|error| error.in_field(field))?))
    }

    /// How many weights were left out under `skip_misplaced`.
    pub(in crate::api::jobs) fn skipped(&self) -> u64 {
        self.skipped
    }

    /// Each cell that has values, with their sum.
    fn listed(
        &mut self,
        field: &str,
        cells: &v1::SparseCells,
        control: &Control,
    ) -> Result<Vec<(Position, f64)>> {
        let refuse = |fault: String| Err(Error::invalid(field, format!("{field} {fault}")));
        let v1::SparseCells { lats, lons, values, row_indices, col_indices, .. } = cells;
        if !row_indices.is_empty() || !col_indices.is_empty() {
            return refuse("has both indices and lats or lons; set one pair of lists".into());
        }
        let [with_lat, with_lon, count] = [lats, lons, values].map(Vec::len);
        if with_lat != count || with_lon != count {
            return refuse(format!(
                "has {with_lat} lats, {with_lon} lons and {count} values; the lists must be equally long"
            ));
        }
        let mut listed = Vec::with_capacity(count);
        for (index, ((&lat, &lon), &value)) in lats.iter().zip(lons).zip(values).enumerate() {
            control.check()?;
            // A sum would hide it.
            if value < 0.0 {
                return refuse(format!(
                    "has the value {value:?} at place {index}; values start at 0"
                ));
            }
            match self.find(field, LatLon { lat, lon })? {
                Ok(at) => listed.push((at, value)),
                Err(Miss::OffTheMap(_)) if self.skip_misplaced && field == "weights" => {
                    self.skipped += 1;
                }
                Err(miss) => return refuse(format!("place {index} {miss}")),
            }
        }
        listed.sort_by_key(|&(at, _)| at);
        // Two stations in one cell do not make a building.
        if field == "city" {
            listed.dedup();
            if let Some(pair) = listed.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                return refuse(format!("has places with different values at {}", pair[0].0));
            }
        }
        listed.dedup_by(|(at, value), (kept, sum)| {
            if at == kept {
                *sum += *value;
            }
            at == kept
        });
        Ok(listed)
    }
}
