//! The answer to `list_grids`.

use super::{
    context::Context,
    coverage::{Reply, reply},
};
use crate::{
    Error, Result,
    api::v1::{self, compute_coverage_response::Event},
};

/// A coordinate system takes at most 64 KiB, so these fit the contract's 2 MiB.
const GRIDS_PER_MESSAGE: usize = 16;

impl Context {
    /// The whole stream, if the request is for the catalog.
    pub(crate) fn catalog(
        &self,
        request: &v1::ComputeCoverageRequest,
    ) -> Result<Option<impl Iterator<Item = Reply> + Send + use<>>> {
        if !request.list_grids {
            return Ok(None);
        }
        if *request != (v1::ComputeCoverageRequest { list_grids: true, ..Default::default() }) {
            return Err(Error::invalid("list_grids", "with list_grids, no other field may be set"));
        }
        let all = self.grids.clone();
        let catalogs = (0..).step_by(GRIDS_PER_MESSAGE).map_while(move |sent| {
            let grids: Vec<_> = all.entries(sent).take(GRIDS_PER_MESSAGE).collect();
            (sent == 0 || !grids.is_empty()).then_some(Event::Catalog(v1::Catalog { grids }))
        });
        let events = catalogs.chain([Event::Summary(v1::CoverageSummary::default())]);
        Ok(Some(events.map(reply)))
    }
}
