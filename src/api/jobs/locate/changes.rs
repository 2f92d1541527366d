//! Changes to the ground, from their shapes to their cells.

use super::Locator;
use crate::{
    Error, Result,
    api::v1::{self, change},
    geo::Rasterizer,
    solver::{
        Control,
        ground::{Change, Effect},
    },
};

impl Locator {
    /// Each change with the cells of its shape.
    pub(in crate::api::jobs) fn changes(
        &self,
        changes: Vec<v1::Change>,
        control: &Control,
    ) -> Result<Vec<Change>> {
        if changes.is_empty() {
            return Ok(Vec::new());
        }
        let mut rasterizer = Rasterizer::new(self.map("changes")?, control)?;
        let change = |(index, message): (usize, v1::Change)| {
            let refuse = |name: &str, fault: &str| {
                let field = format!("changes[{index}]{name}");
                Error::invalid(&field, format!("{field} {fault}"))
            };
            let effect = match message.effect {
                Some(change::Effect::Close(true)) => Effect::Close,
                Some(change::Effect::Close(false)) => return Err(refuse(".close", "must be true")),
                Some(change::Effect::CostFactor(factor)) => Effect::CostFactor(factor),
                Some(change::Effect::Cost(cost)) => Effect::Cost(cost),
                Some(change::Effect::LandClass(class)) => Effect::LandClass(class),
                None => return Err(refuse("", "needs close, cost_factor, cost or land_class")),
            };
            let runs = rasterizer.geojson(&message.geojson).map_err(|error| match error {
                Error::Invalid { message, .. } => {
                    refuse(".geojson", &format!("is refused: {message}"))
                }
                other => other,
            })?;
            if runs.is_empty() {
                let fault = "takes no cell of the map; a position is [longitude, latitude]";
                return Err(refuse(".geojson", fault));
            }
            Ok(Change::new(runs.into_iter().map(|run| (run.row, run.cols)).collect(), effect))
        };
        changes.into_iter().enumerate().map(change).collect()
    }
}
