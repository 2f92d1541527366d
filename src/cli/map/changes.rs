//! Shapes that close, slow or add to the ground.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use geo::{Coord, Densify, Euclidean, Geometry, GeometryCollection, MapCoords};

use super::{
    areas::piece_length, base::Base, coordinates::Coordinates, filter::Filter, table::TableFlags,
};
use crate::cli::{console, input::Reader};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Close,
    Slow(f64),
    /// A class of land cover, or a cost.
    Add(f64),
}

#[derive(Clone)]
pub(super) struct Change {
    pub(super) path: PathBuf,
    pub(super) effect: Effect,
    /// The tests that its shapes must pass.
    pub(super) filters: Vec<Filter>,
}

/// The changes in the order of their flags, which is the order in which they are made.
pub(in crate::cli) struct ChangeFlags(pub(super) Vec<Change>);

const WHERE: &str = "changes_where";
const IDS: [&str; 3] = ["close", "slow", "add"];

fn with_number(text: &str, effect: fn(f64) -> Option<Effect>) -> Option<Change> {
    let (path, number) = text.rsplit_once('=')?;
    let number = number.parse().ok().filter(|number: &f64| number.is_finite())?;
    Some(Change { path: path.into(), effect: effect(number)?, filters: Vec::new() })
}

impl Args for ChangeFlags {
    fn augment_args(command: Command) -> Command {
        let [close, slow, add] =
            IDS.map(|id| Arg::new(id).long(id).action(ArgAction::Append).help_heading("Ground"));
        let closing = |path: &str| {
            Ok::<_, String>(Change {
                path: path.into(),
                effect: Effect::Close,
                filters: Vec::new(),
            })
        };
        let slowing = |text: &str| {
            with_number(text, |factor| (factor > 0.0).then_some(Effect::Slow(factor)))
                .ok_or("expected a file and a factor above 0, such as flood.geojson=3")
        };
        let adding = |text: &str| {
            with_number(text, |value| Some(Effect::Add(value)))
                .ok_or("expected a file and a class or a cost, such as road.geojson=1001")
        };
        command.args([
            (close.value_name("FILE").value_parser(closing))
                .help("Make obstacles of the shapes in FILE. Changes are made in the order given"),
            (slow.value_name("FILE=FACTOR").value_parser(slowing))
                .help("Make the shapes in FILE take so many times as long to cross"),
            (add.value_name("FILE=VALUE").value_parser(adding)).help(
                "Open the shapes in FILE, as this class of --land-cover or else at this cost",
            ),
            (Arg::new(WHERE).long("changes-where").action(ArgAction::Append).value_name("TEST"))
                .value_parser(str::parse::<Filter>)
                .help_heading("Ground")
                .help("Keep only the shapes that pass this test, in the change just before it"),
        ])
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ChangeFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |id| Some(matches.indices_of(id)?.zip(matches.get_many::<Change>(id)?));
        let given = IDS.into_iter().filter_map(given).flatten();
        let mut changes: Vec<_> = given.map(|(index, change)| (index, change.clone())).collect();
        changes.sort_by_key(|&(index, _)| index);
        let filters = matches.get_many::<Filter>(WHERE).into_iter().flatten();
        for (index, filter) in matches.indices_of(WHERE).into_iter().flatten().zip(filters) {
            let Some((_, change)) = changes.iter_mut().rfind(|change| change.0 < index) else {
                let rule =
                    "--changes-where must follow the --close, --slow or --add that it is for";
                return Err(clap::Error::raw(
                    clap::error::ErrorKind::MissingRequiredArgument,
                    rule,
                ));
            };
            change.filters.push(filter.clone());
        }
        Ok(Self(changes.into_iter().map(|(_, change)| change).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|changes| *self = changes)
    }
}

impl Change {
    /// As the user gave it.
    pub(super) fn name(&self) -> String {
        let flag = match self.effect {
            Effect::Close => IDS[0],
            Effect::Slow(_) => IDS[1],
            Effect::Add(_) => IDS[2],
        };
        format!("--{flag} {}", console::name(&self.path))
    }
}

/// The shapes in a file, as GeoJSON.
pub(super) fn geojson(
    path: &Path,
    filters: &[Filter],
    base: &Base,
    reader: &Reader,
) -> Result<String> {
    let places = TableFlags::new(path, "shape", filters).places(reader, Some(base))?;
    console::about(path, |notes| {
        let system = Coordinates::of(&places, base, notes)?.system()?;
        let mut shapes = Vec::new();
        for index in 0..places.len() {
            let row = || places.cite(index);
            let mut shape =
                places.shape(index).with_context(|| format!("{} has no shape", row()))?;
            if !system.is_geographic() {
                shape = densified(shape, piece_length(&system));
            }
            let shape =
                shape.try_map_coords(|at| system.to_degrees(at.into()).map(Coord::from).ok_or(()));
            ensure!(shape.is_ok(), "{} is not on the globe", row());
            shapes.extend(shape);
        }
        Ok(geojson::Geometry::from(&GeometryCollection::new_from(shapes)).to_string())
    })
}

fn densified(shape: Geometry, length: f64) -> Geometry {
    match shape {
        Geometry::LineString(line) => Euclidean.densify(&line, length).into(),
        Geometry::MultiLineString(lines) => Euclidean.densify(&lines, length).into(),
        Geometry::Polygon(polygon) => Euclidean.densify(&polygon, length).into(),
        Geometry::MultiPolygon(polygons) => Euclidean.densify(&polygons, length).into(),
        Geometry::GeometryCollection(all) => {
            Geometry::GeometryCollection(all.into_iter().map(|it| densified(it, length)).collect())
        }
        other => other,
    }
}
