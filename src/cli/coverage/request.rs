//! Makes the question from the flags and the files that they name.

use anyhow::{Context, Result, bail, ensure};

use super::{
    answer::Question,
    city,
    demand::DemandFiles,
    flags::{CapacityFlags, Flags, SitingFlags, Spot},
    places::{Placer, Tables},
    slope,
};
use crate::{
    api::v1,
    cli::{
        console,
        map::{self, Base, Ground, Layer, Layers, Spread, units::Distance},
        measure::Metric,
        service::named,
    },
    formats::{options::Holds, raster::Raster},
    grid::Grid,
};

pub(super) fn load(flags: &Flags, mut layers: Layers) -> Result<Question> {
    let reader = layers.reader;
    layers.base = flags.shape.map(|shape| Base::new(shape, None, "the grid".as_ref()));
    let kinds = flags.file.as_ref().map(|path| city::read(path, flags, &mut layers)).transpose()?;
    let surface = flags.ground.read(&mut layers, flags.file == flags.ground.costs)?;
    let heights = flags.slope.elevations.as_ref().map(|path| layers.amounts(path, Holds::Numbers));
    let heights = flags.slope.elevations.as_deref().zip(heights.transpose()?);
    let demand = DemandFiles::read(flags, &mut layers)?;
    let tables = Tables::read(flags, reader, layers.base.as_ref())?;
    let base = match layers.base {
        Some(_) if flags.listed.margin.is_some() => {
            bail!("--margin is for a grid laid over places")
        }
        Some(base) => base,
        None => lay(flags, &tables, &demand)?,
    };

    let ground = Ground::new(&flags.ground, surface, &base, false, reader)?;
    let heights =
        heights.map(|it| slope::in_unit_of_length(it, &base, &ground, &flags.slope)).transpose()?;
    let settle = |kinds| {
        city::settle(kinds, base.shape, (&ground, heights.as_ref().and_then(Layer::read)), flags)
    };
    let (city, served_city) = match kinds {
        Some(Layer::Served(grid)) => (Grid::zeros(base.shape), Some(named(&grid.name))),
        Some(Layer::Read(kinds)) => (settle(Some(kinds))?, None),
        None => (settle(None)?, None),
    };
    let demand = demand.place(&base)?;
    let placer = Placer {
        flags,
        base: &base,
        ground: &ground,
        city: &city,
        inside: demand.inside.as_deref(),
    };
    let (stations, candidates) =
        (placer.stations(tables.stations)?, placer.candidates(tables.candidates)?);
    let destinations = placer.destinations(tables.destinations, &stations)?;
    if flags.siting.radius.is_some()
        && flags.siting.candidates.is_none()
        && flags.listed.delay_column.is_some()
    {
        console::tell("the new stations have no delay; --candidates can give them one");
    }

    // Leaving out a size of 1 keeps distances whole, where nothing else would give another.
    let is_bare = ground.lengths.cell_size == Some([1.0; 2])
        && !(base.is_on_globe() || base.is_served() || flags.ground.land_cover.is_some());
    let request = v1::ComputeCoverageRequest {
        city: Some(served_city.unwrap_or_else(|| city::compact(&city).into())),
        metric: v1::Metric::from(metric(flags, &base)).into(),
        costs: ground.costs()?,
        land_cover: ground.land_cover(heights.as_ref().map(|_| flags.slope.travel_mode))?,
        slope: heights.map(|heights| slope::message(&heights, &flags.slope, reader)).transpose()?,
        cell_size: ground.cell_size().filter(|_| !is_bare),
        placement: ground.placement(),
        changes: ground.changes.clone(),
        cut_corners: flags.cut_corners,
        distance_limit: flags.distance_limit,
        window: flags.window,
        stations: stations.list,
        destinations: destinations.list,
        snap_distance: flags.listed.snap_distance,
        skip_misplaced: flags.listed.skip_misplaced,
        weights: demand.weights,
        thresholds: flags.demand.thresholds.clone(),
        zones: demand.zones,
        assignment: flags
            .capacity
            .assign_within
            .map(|radius| v1::Assignment { radius: Some(radius) }),
        access: access(&flags.capacity),
        siting: siting(&flags.siting, candidates.list),
        ..Default::default()
    };
    map::check_memory(&request)?;
    Ok(Question {
        request,
        extent: ground.extent(&base),
        unit: ground
            .unit()
            .and_then(Distance::symbol)
            .filter(|_| flags.ground.raster().is_some() || flags.slope.elevations.is_none()),
        stations: stations.labels,
        candidates: candidates.labels,
        destinations: destinations.labels,
        has_station_table: flags.listed.stations.is_some(),
        toward_stations: flags.slope.toward_stations,
        weight_unit: demand.weight_unit,
        zone_names: demand.zone_names,
        study_area: demand
            .inside
            .map(|it| Raster::new(base.shape, it))
            .transpose()?
            .map(|it| it.grid),
        surface: ground.raster().cloned(),
        change_names: ground.change_names,
    })
}

/// An empty grid over all the places.
fn lay(flags: &Flags, tables: &Tables, demand: &DemandFiles) -> Result<Base> {
    let size = flags.ground.cell_size.context(
        "places need a city, --costs or --shape to stand on, \
         or --cell-size to lay a grid over them",
    )?;
    let place = |spot: &Spot| if let Spot::Place(place) = *spot { Some(place) } else { None };
    let spread = Spread {
        tables: tables.all().map(|it| (it.flags.path, &it.places)).chain(demand.tables()).collect(),
        points: flags.listed.station.iter().filter_map(place).collect(),
        size: Some(size),
        margin: flags.listed.margin.unwrap_or(0.0),
    };
    ensure!(
        spread.tables.len() + spread.points.len() > 0,
        "a --station by its row and column needs a city, --costs or --shape to stand on"
    );
    spread.lay()
}

/// Travel is in any direction wherever the input is a piece of ground, and not a bare puzzle.
fn metric(flags: &Flags, base: &Base) -> Metric {
    let has_size = base.georeference.is_some() || flags.ground.cell_size.is_some();
    let is_ground = has_size || flags.ground.has_costs() || flags.slope.elevations.is_some();
    flags.metric.unwrap_or(if is_ground { Metric::Euclidean } else { Metric::Manhattan })
}

fn access(flags: &CapacityFlags) -> Option<v1::Access> {
    let band = |(index, &radius)| v1::AccessBand {
        radius,
        factor: flags.access_factors.get::<usize>(index).copied(),
    };
    let bands: Vec<_> = flags.access_within.iter().enumerate().map(band).collect();
    (!bands.is_empty()).then_some(v1::Access { bands })
}

fn siting(flags: &SitingFlags, candidates: Vec<v1::Station>) -> Option<v1::Siting> {
    Some(v1::Siting {
        radius: Some(flags.radius?),
        count: flags.new_stations.unwrap_or_default(),
        goal: flags.goal.map_or(v1::Goal::MostCovered, Into::into).into(),
        spacing: flags.spacing.filter(|_| candidates.is_empty()).unwrap_or_default(),
        candidates,
        max_gap: flags.max_gap.unwrap_or_default(),
        share: flags.share,
    })
}
