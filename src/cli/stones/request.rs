//! The part of a question that is the same for grids and for places: what the stones move over.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Result, ensure};

use super::{answer::Question, flags::Flags};
use crate::{
    api::v1,
    cli::{
        console,
        input::Reader,
        map::{Base, Ground, Layer, Layers, Surface, units::Distance},
        measure::Metric,
        service::named,
    },
    formats::{counted, options::Holds, raster::Raster},
};

/// The rasters that stones move over, as they were read.
pub(super) struct GroundFiles<'a> {
    flags: &'a Flags,
    surface: Surface<'a>,
    /// 1 in each cell that is one.
    obstacles: Option<Layer<Vec<u8>>>,
}

impl<'a> GroundFiles<'a> {
    pub(super) fn read(flags: &'a Flags, layers: &mut Layers) -> Result<Self> {
        let surface = flags.ground.read(layers, flags.obstacles == flags.ground.costs)?;
        let picks = flags.obstacle_values.as_ref();
        let holds = picks.map_or(Holds::Numbers, |values| Holds::Picks(values.greatest()));
        let mask = flags.obstacles.as_ref().map(|path| layers.classes(path, holds)).transpose()?;
        let obstacles = match mask {
            Some(Layer::Served(grid)) => {
                ensure!(
                    picks.is_none(),
                    "--obstacle-values needs a file, not a grid that the server holds"
                );
                Some(Layer::Served(grid))
            }
            Some(Layer::Read(mask)) => {
                let picks = picks.map(|values| values.in_raster(&mask));
                let blocks = |value: Option<f64>| match &picks {
                    Some(picks) => picks.contains(value),
                    None => value.is_some_and(|value| value != 0.0),
                };
                Some(Layer::Read(mask.map(|value| u8::from(blocks(value)))?))
            }
            None => None,
        };
        Ok(Self { flags, surface, obstacles })
    }

    /// A question that lacks only the stones, what is wanted, and the prices. Cells where a raster
    /// of `stones` has no data are closed.
    pub(super) fn question(
        self,
        base: &Base,
        stones: Option<&Raster>,
        metric: Metric,
        reader: &Reader,
    ) -> Result<Question> {
        let flags = self.flags;
        ensure!(
            !flags.cost.squared || metric == Metric::Euclidean,
            "--squared needs --metric euclidean"
        );
        let ground = Ground::new(&flags.ground, self.surface, base, !flags.measures(), reader)?;
        let is_straight =
            metric == Metric::Euclidean && flags.obstacles.is_none() && !flags.ground.has_costs();
        let (mut closed, mut obstacles) = match self.obstacles {
            Some(Layer::Read(cells)) if cells.contains(&1) => (cells, None),
            Some(Layer::Served(grid)) => (Vec::new(), Some(named(&grid.name))),
            _ => (Vec::new(), None),
        };
        if let Some((stones, first)) = stones.and_then(|stones| Some((stones, stones.first_gap()?)))
        {
            let name = console::name(flags.main_file());
            ensure!(
                obstacles.is_none(),
                "{name}: its cells with no data cannot be added to obstacles that the server holds"
            );
            let mut gaps = stones.map(|value| u8::from(value.is_none()))?;
            let count = counted(gaps.iter().filter(|&&gap| gap == 1).count(), "cell");
            let role = if is_straight {
                "left empty, though straight lines may cross them"
            } else {
                "taken as obstacles"
            };
            console::tell(&format!("{name}: {count} with no data {role}, the first at {first}"));
            gaps.iter_mut().zip(closed).for_each(|(gap, closed)| *gap |= closed);
            closed = gaps;
        }
        if !closed.is_empty() && !is_straight {
            obstacles = Some(Raster::new(base.shape, closed.clone())?.grid.into());
        }
        let request = v1::SpreadStonesRequest {
            masses: flags.masses.map_or(v1::Masses::Unspecified, Into::into).into(),
            metric: v1::Metric::from(metric).into(),
            squared: flags.cost.squared,
            obstacles,
            costs: ground.costs()?,
            land_cover: ground.land_cover(None)?,
            cell_size: ground.cell_size(),
            // Only costs and classes bring their own from the server.
            placement: match base.is_served()
                && base.is_on_globe()
                && flags.measures()
                && flags.ground.raster().is_none()
            {
                true => base.placement()?.map(Into::into),
                false => ground.placement(),
            },
            changes: ground.changes.clone(),
            ..Default::default()
        };
        let names = |files: &[PathBuf]| files.iter().map(|file| console::name(file)).collect();
        Ok(Question {
            request,
            extent: ground.extent(base),
            unit: ground.unit().and_then(Distance::symbol),
            is_closed: ground
                .closed_cells(base, closed)?
                .into_iter()
                .map(|cell| cell == 1)
                .collect(),
            places: BTreeMap::new(),
            batch_names: [names(&flags.batch), names(flags.targets_of_batch())],
            change_names: ground.change_names,
        })
    }
}

/// Whether stones may be in the cell with this `index`.
pub(super) fn is_open(question: &Question, index: usize) -> bool {
    question.is_closed.get(index) != Some(&true)
}
