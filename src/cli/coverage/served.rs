//! Grids that the server holds, which `name:NAME` stands for.

use std::path::Path;

use anyhow::anyhow;

use super::flags::Flags;
use crate::{
    api::v1,
    cli::{failure::Failure, input::named_grid, service::named},
    grid::{Grid, Shape},
};

/// One of a request's grids.
#[derive(Clone)]
pub(super) enum Input<T = Grid> {
    Read(T),
    Served(String),
}

impl<T> Input<T> {
    /// The served grid that `path` names, or else what `read` makes of the file.
    pub(super) fn of(
        path: &Path,
        read: impl FnOnce(&Path) -> anyhow::Result<T>,
    ) -> anyhow::Result<Self> {
        match named_grid(path) {
            Some(name) => Ok(Self::Served(name.into())),
            None => read(path).map(Self::Read),
        }
    }

    pub(super) fn read(&self) -> Option<&T> {
        match self {
            Self::Read(cells) => Some(cells),
            Self::Served(_) => None,
        }
    }

    pub(super) fn try_map<U>(
        self,
        convert: impl FnOnce(T) -> anyhow::Result<U>,
    ) -> anyhow::Result<Input<U>> {
        match self {
            Self::Read(cells) => convert(cells).map(Input::Read),
            Self::Served(name) => Ok(Input::Served(name)),
        }
    }
}

impl Input {
    pub(super) fn message(&self) -> v1::Grid {
        match self {
            Self::Read(grid) => grid.clone().into(),
            Self::Served(name) => named(name),
        }
    }
}

/// The name of one of the request's grids that is the server's.
fn first_name(flags: &Flags) -> Option<&str> {
    let Flags { file, costs, travel, demand, .. } = flags;
    let paths = [file, costs, &travel.elevations, &demand.weights, &demand.zones];
    paths.into_iter().flatten().find_map(|path| named_grid(path))
}

pub(super) fn any(flags: &Flags) -> bool {
    first_name(flags).is_some()
}

/// The shape of the served grids, if there are any.
pub(super) async fn shape(flags: &Flags) -> Result<Option<Shape>, Failure> {
    let Some(name) = first_name(flags) else { return Ok(None) };
    if !flags.service.is_remote() {
        return Err(Failure::bad_input(anyhow!(
            "name:{name} is a served grid, and needs --server"
        )));
    }
    flags.service.shape_of(name).await.map(Some)
}
