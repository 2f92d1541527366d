//! A table with a speed, and perhaps a mode of travel, for each class of land cover.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Context, Result, bail, ensure};

use super::{
    layers::Layer,
    units::{Speed, Unit},
};
use crate::{
    api::v1::{self, TravelMode},
    cli::{console, input::Reader},
    formats::{quoted, raster::Raster, tables::lookup::Column},
};

const MODES: [(TravelMode, &str); 3] = [
    (
        TravelMode::Walking,
        "walking walk walker foot onfoot byfoot pedestrian hiking hike marche àpied apied apie",
    ),
    (
        TravelMode::Bicycling,
        "bicycling bicycle bike biking cycling cycle cyclist bybike vélo velo bicicleta fahrrad",
    ),
    (
        TravelMode::Motorized,
        "motorized motorised motorisé motorizado motor motorvehicle driving drive car bycar auto \
         automobile vehicle truck lorry bus taxi ambulance motorbike motorcycle moto 4x4 4wd boat \
         ferry train rail voiture",
    ),
];

pub(in crate::cli) fn parse_mode(text: &str) -> Result<TravelMode, &'static str> {
    let word = text.to_lowercase().replace([' ', '_', '-'], "");
    let mode = MODES.iter().find(|(_, words)| words.split(' ').any(|known| known == word));
    mode.map(|&(mode, _)| mode).ok_or("the modes are walking, bicycling and motorized")
}

struct Class {
    value: i64,
    km_per_hour: f64,
    mode: String,
    line: usize,
}

pub(super) struct Speeds<'a> {
    path: &'a Path,
    /// By rising value, each once.
    classes: Vec<Class>,
}

impl<'a> Speeds<'a> {
    pub(super) fn read(path: &'a Path, unit: Option<&str>, reader: &Reader) -> Result<Self> {
        let columns = [
            Column::number(&["class", "value", "code"]),
            Column::number(&["speed", "kmh", "kph", "mph", "velocity", "vitesse"]),
            Column::text(&["mode", "transport"]).optional(),
        ];
        let table = reader.lookup(path, &columns)?;
        console::about(path, |_| {
            let heading = table.headings[1].as_deref().unwrap_or_default();
            let Speed(unit) =
                Speed::of_column(unit, heading, "--speed-unit")?.unwrap_or(Speed(1.0));
            let mut classes = Vec::new();
            for record in &table.records {
                let [value, speed] = [0, 1].map(|column| record.number(column).unwrap_or(f64::NAN));
                let (line, mode) = (record.line, record.text(2).to_owned());
                ensure!(value.fract() == 0.0, "line {line}: the class {value} is no whole number");
                ensure!(
                    (0.0..f64::INFINITY).contains(&speed),
                    "line {line}: the speed is {speed}, but speeds are from 0 up"
                );
                classes.push(Class { value: value as i64, km_per_hour: speed * unit, mode, line });
            }
            classes.sort_by_key(|class| class.value);
            for [a, b] in classes.array_windows() {
                let are_alike =
                    a.km_per_hour == b.km_per_hour && parse_mode(&a.mode) == parse_mode(&b.mode);
                let (first, second, class) = (a.line, b.line, a.value);
                ensure!(
                    class != b.value || are_alike,
                    "lines {first} and {second} disagree about class {class}"
                );
            }
            classes.dedup_by_key(|class| class.value);
            Ok(Self { path, classes })
        })
    }

    pub(super) fn speed(&self, value: f64) -> Option<f64> {
        let found =
            self.classes.binary_search_by(|class| (class.value as f64).total_cmp(&(value + 0.0)));
        found.ok().map(|index| self.classes[index].km_per_hour)
    }

    /// Whether a class, or no data, is an obstacle.
    pub(super) fn blocks(&self, class: Option<f64>) -> bool {
        class.is_none_or(|class| self.speed(class) == Some(0.0))
    }

    /// With `slope`, each class needs a mode: its own, or else the one inside.
    pub(super) fn message(
        &self,
        cover: &Layer,
        slope: Option<Option<TravelMode>>,
    ) -> Result<v1::LandCover> {
        console::about(self.path, |_| {
            let speed = |value, km_per_hour, mode: TravelMode| v1::ClassSpeed {
                value,
                km_per_hour: Some(km_per_hour),
                mode: mode.into(),
            };
            let of_class =
                |class: &Class| Ok(speed(class.value, class.km_per_hour, class.mode(slope)?));
            let mut speeds: Vec<_> = self.classes.iter().map(of_class).collect::<Result<_>>()?;
            let classes = cover.message(|cover| {
                self.check_has_all(cover)?;
                let Some(gap) = cover.first_gap() else { return Ok(cover.grid.clone()) };
                // No data is one more class. The file's own mark will do if all gaps hold that.
                let is_marked = !cover.cell_type().is_real();
                let unused = self.classes[0].value.min(0) as f64 - 1.0;
                let mark = cover.grid.get(gap).filter(|_| is_marked).unwrap_or(unused);
                speeds.retain(|class| class.value != mark as i64);
                speeds.push(speed(mark as i64, 0.0, TravelMode::Walking));
                if is_marked { Ok(cover.grid.clone()) } else { cover.filled_compactly(mark as f32) }
            })?;
            Ok(v1::LandCover { classes: Some(classes), speeds })
        })
    }

    fn check_has_all(&self, cover: &Raster) -> Result<()> {
        /// A raster with more classes than this that have no speed is no land cover.
        const MOST_LISTED: usize = 1000;
        let is_missing = |value: &f64| self.speed(*value).is_none();
        if cover.position(|value| value.as_ref().is_some_and(is_missing)).is_none() {
            return Ok(());
        }
        let mut missing = BTreeSet::new();
        let mut values = cover.values().flatten().filter(is_missing);
        let is_cut =
            values.any(|value| missing.insert(value.to_bits()) && missing.len() > MOST_LISTED);
        let mut missing: Vec<_> = missing.into_iter().map(f64::from_bits).collect();
        missing.sort_by(f64::total_cmp);
        bail!(
            "it has no speed for the land cover's {} {}{}; a speed of 0 makes a class an obstacle, \
             and so does --nodata",
            if missing.len() == 1 { "class" } else { "classes" },
            missing.iter().map(f64::to_string).collect::<Vec<_>>().join(", "),
            if is_cut { " and more" } else { "" }
        )
    }
}

impl Class {
    fn mode(&self, slope: Option<Option<TravelMode>>) -> Result<TravelMode> {
        let Self { line, mode, km_per_hour, .. } = self;
        match slope {
            None => Ok(TravelMode::Unspecified),
            _ if *km_per_hour == 0.0 => Ok(TravelMode::Walking),
            Some(default) if mode.is_empty() => default.with_context(|| {
                format!(
                    "line {line} has no mode, which heights need: walking, bicycling or motorized; \
                     give it a column, or give --travel-mode"
                )
            }),
            Some(_) => parse_mode(mode).or_else(|known| {
                bail!("line {line}: the mode {} is not known; {known}", quoted(mode))
            }),
        }
    }
}
