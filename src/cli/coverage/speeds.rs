//! From classes of land cover, and a table of their speeds, to minutes of travel.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, bail, ensure};

use crate::{
    cli::{console, input::Reader},
    formats::{
        Notes,
        lookup::{Column, Record},
        quoted,
        raster::Raster,
    },
    grid::Grid,
};

/// Minutes to the metre, at 1 km/h.
const PACE: f64 = 60.0 / 1000.0;
/// A raster with more classes than this that have no speed is no land cover.
const MOST_LISTED: usize = 1000;

struct Class {
    value: f64,
    speed: f64,
    mode: String,
    line: usize,
}

impl Class {
    fn is_motorized(&self) -> bool {
        ["motorized", "motorised"].iter().any(|mode| self.mode.eq_ignore_ascii_case(mode))
    }
}

pub(super) struct Speeds<'a> {
    path: &'a Path,
    pub(super) cover: Raster,
    /// By rising value.
    classes: Vec<Class>,
}

impl<'a> Speeds<'a> {
    /// Reads the table `path`, for the classes of `cover`.
    pub(super) fn read(path: &'a Path, cover: Raster, reader: &Reader) -> Result<Self> {
        let columns = [
            Column::number(&["class", "value", "code"]),
            Column::number(&["speed", "kmh"]),
            Column::text(&["mode"]).optional(),
        ];
        let class = |record: &Record| Class {
            // Adding 0 makes -0 the same class as 0.
            value: cover.as_stored(record.number(0).unwrap_or(f64::NAN)) + 0.0,
            speed: record.number(1).unwrap_or(f64::NAN),
            mode: record.text(2).to_owned(),
            line: record.line,
        };
        let mut classes: Vec<_> = reader.lookup(path, &columns)?.iter().map(class).collect();
        classes.sort_by(|a, b| a.value.total_cmp(&b.value));
        let speeds = Self { path, cover, classes };
        console::about(path, |_| speeds.check()).map(|()| speeds)
    }

    fn check(&self) -> Result<()> {
        for &Class { speed, line, .. } in &self.classes {
            ensure!(
                (0.0..f64::INFINITY).contains(&speed),
                "line {line}: the speed is {speed}, but speeds are in km/h, from 0 up"
            );
        }
        for [a, b] in self.classes.array_windows() {
            let are_alike = a.speed == b.speed && a.is_motorized() == b.is_motorized();
            ensure!(
                a.value != b.value || are_alike,
                "lines {} and {} disagree about class {}",
                a.line,
                b.line,
                a.value
            );
        }
        let is_missing = |value: &f64| self.class(*value).is_none();
        if self.cover.position(|value| value.as_ref().is_some_and(is_missing)).is_none() {
            return Ok(());
        }
        let mut missing = BTreeSet::new();
        let mut values = self.cover.values().flatten().filter(is_missing);
        let is_cut =
            values.any(|value| missing.insert(value.to_bits()) && missing.len() > MOST_LISTED);
        let mut missing: Vec<_> = missing.into_iter().map(f64::from_bits).collect();
        missing.sort_by(f64::total_cmp);
        bail!(
            "it has no speed for the land cover's {} {}{}; a speed of 0 makes a class an obstacle",
            if missing.len() == 1 { "class" } else { "classes" },
            missing.iter().map(f64::to_string).collect::<Vec<_>>().join(", "),
            if is_cut { " and more" } else { "" }
        )
    }

    fn class(&self, value: f64) -> Option<&Class> {
        let found = self.classes.binary_search_by(|class| class.value.total_cmp(&(value + 0.0)));
        found.ok().map(|index| &self.classes[index])
    }

    /// The minutes that each cell takes for a unit of length, which is so many `metres`.
    pub(super) fn costs(&self, metres: f64) -> Result<Grid> {
        let costs = self.cover.map(|value| match value.and_then(|value| self.class(value)) {
            Some(class) if class.speed > 0.0 => PACE * metres / class.speed,
            _ => f64::INFINITY,
        });
        Ok(Raster::new(self.cover.shape(), costs)?.grid)
    }

    /// 1 in the cells that slope does not slow, if any class is such.
    pub(super) fn exempt(&self) -> Result<Option<Grid>> {
        console::about(self.path, |notes| {
            self.note_other_mode(notes);
            if !self.classes.iter().any(Class::is_motorized) {
                return Ok(None);
            }
            let class = |value: Option<f64>| self.class(value?);
            let cells =
                self.cover.map(|value| u8::from(class(value).is_some_and(Class::is_motorized)));
            Ok(Some(Raster::new(self.cover.shape(), cells)?.grid))
        })
    }

    fn note_other_mode(&self, notes: &mut Notes) {
        let is_known = |class: &Class| {
            class.is_motorized()
                || class.mode.is_empty()
                || class.mode.eq_ignore_ascii_case("walking")
        };
        if let Some(Class { line, mode, .. }) = self.classes.iter().find(|class| !is_known(class)) {
            notes.add(format!(
                "line {line}: slopes slow {} as they do walking; only MOTORIZED is exempt",
                quoted(mode)
            ));
        }
    }
}
