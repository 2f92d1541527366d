//! TRANSITIONAL: goes when coverage/mod.rs calls `run`.

use super::answer::{Answer, AnswerFlags, Question, flags::ListFiles};
use crate::cli::{
    coverage::{flags::Flags, places::Placed, problem::Problem},
    failure::Failure,
    output::{Extent, Label, Output, PictureFlags},
};

impl<'a> Answer<(&'a Flags, &'a Problem, &'a Output)> {
    pub(in crate::cli::coverage) fn open(
        flags: &'a Flags,
        problem: &'a Problem,
        output: &'a Output,
    ) -> anyhow::Result<Self> {
        Ok(Self((flags, problem, output)))
    }

    pub(in crate::cli::coverage) async fn receive(
        &mut self,
        _: &(),
    ) -> Result<Option<()>, Failure> {
        let Self((flags, problem, output)) = *self;
        let old = &flags.answer;
        let mut pictures = PictureFlags::default();
        (pictures.picture_title, pictures.picture_size) =
            (old.picture_title.clone(), old.picture_size);
        let new = AnswerFlags {
            json: old.json,
            output: old.output.clone(),
            distance_type: old.distance_type.and_then(|it| {
                use clap::ValueEnum;
                ValueEnum::from_str(it.to_possible_value()?.get_name(), true).ok()
            }),
            omit_distances: old.omit_distances,
            nearest: old.nearest,
            nearest_file: old.nearest_file.clone(),
            backup: old.backup,
            backup_file: old.backup_file.clone(),
            station_loads: old.station_loads,
            lists: ListFiles {
                station_loads_file: old.station_loads_file.clone(),
                zones_file: old.zones_file.clone(),
                sites_file: old.sites_file.clone(),
                trips_file: old.trips_file.clone(),
                ..Default::default()
            },
            picture: old.picture.clone(),
            nearest_picture: old.nearest_picture.clone(),
            pictures,
            ..Default::default()
        };
        let labels = |all: &[Placed]| {
            let label = |it: &Placed| Label {
                name: it.name.clone(),
                id: it.id.clone(),
                line: it.line,
                counted_in: it.counted_in,
            };
            all.iter().map(label).collect()
        };
        let (city, length_unit) =
            (&problem.ground.city, problem.ground.scale.and_then(|it| it.unit));
        let question = Question {
            request: problem.request(flags),
            extent: Extent {
                shape: city.shape(),
                georeference: city.georeference.clone(),
                nodata: city.nodata,
                length_unit,
            },
            unit: if flags.is_timed() {
                Some("min")
            } else {
                length_unit.filter(|_| !flags.has_costs())
            },
            stations: labels(&problem.stations),
            candidates: labels(&problem.candidates),
            destinations: labels(&problem.destinations),
            change_names: Vec::new(),
            has_station_table: flags.listed.stations.is_some(),
            toward_stations: false,
            weight_unit: problem.weight_unit.clone(),
            zone_names: Default::default(),
            study_area: None,
            surface: problem.ground.surface.clone(),
        };
        super::answer::run(&new, question, &flags.service, output).await.map(|()| None)
    }

    pub(in crate::cli::coverage) fn finish(self, (): ()) -> anyhow::Result<()> {
        Ok(())
    }
}
