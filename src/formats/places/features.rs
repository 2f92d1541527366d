//! Rows with attributes and a geometry, as every format gives them, and from those to places.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};

use super::list::{Columns, Place, Places, Unplaced};
use crate::formats::{
    Notes,
    crs::Crs,
    options::Decimal,
    quoted, shortened,
    text::{
        headings::{Axes, simplified, words},
        number::is_number,
        table::Row,
    },
};

pub(super) const NO_PLACES: &str = "it lists no stations or other places";
pub(super) const NO_GEOMETRY: &str = "has no coordinates";
pub(super) const NOT_A_POINT: &str =
    "is a line or an area, which only gridsolve.gis in Python takes, and not a point";

/// A row's points, or what follows "line 5" to say why it has none.
pub(super) type Geometry = Result<Vec<[f64; 2]>, String>;

/// A row's fields, which are empty where it has none.
pub(super) enum Fields {
    Row(Row),
    /// Each with its column.
    Listed(Vec<(usize, String)>),
}

pub(super) struct Feature {
    pub(super) line: usize,
    pub(super) geometry: Geometry,
    pub(super) fields: Fields,
}

impl Feature {
    fn get(&self, column: usize) -> &str {
        match &self.fields {
            Fields::Row(row) => row.get(column),
            Fields::Listed(fields) => {
                fields.iter().find(|field| field.0 == column).map_or("", |field| field.1.trim())
            }
        }
    }
}

/// The headings of a format in which each feature names its own attributes.
#[derive(Default)]
pub(super) struct Attributes(HashMap<String, usize>);

impl Attributes {
    pub(super) fn fields<'a>(&mut self, named: impl Iterator<Item = (&'a str, String)>) -> Fields {
        let mut column = |name: &str| match self.0.get(name) {
            Some(&column) => column,
            None => {
                self.0.insert(name.to_owned(), self.0.len());
                self.0.len() - 1
            }
        };
        Fields::Listed(named.map(|(name, value)| (column(name), value)).collect())
    }

    pub(super) fn into_headings(self) -> Vec<String> {
        let mut headings: Vec<_> = self.0.into_iter().collect();
        headings.sort_by_key(|&(_, column)| column);
        headings.into_iter().map(|(heading, _)| heading).collect()
    }
}

pub(super) struct Features {
    pub(super) headings: Vec<String>,
    /// The columns that the geometry was read from.
    pub(super) coordinates: Vec<usize>,
    pub(super) list: Vec<Feature>,
    pub(super) axes: Axes,
    /// The system that the file names. It overrides `axes`.
    pub(super) crs: Crs,
    pub(super) counted_in: &'static str,
    /// The decimal mark, if the user or the coordinates have told it.
    pub(super) decimal: Option<Decimal>,
    /// Whether 1.234 could be over a thousand.
    pub(super) points_may_group: bool,
}

impl Features {
    /// For a format that is not a table in text. Without a `crs`, see [`Self::guess_axes`].
    pub(super) fn new(headings: Vec<String>, list: Vec<Feature>, crs: Crs) -> Self {
        Self {
            headings,
            coordinates: Vec::new(),
            list,
            axes: Axes::Degrees,
            crs,
            counted_in: "feature",
            decimal: Some(Decimal::Point),
            points_may_group: false,
        }
    }

    fn points(&self) -> impl Iterator<Item = &[f64; 2]> {
        self.list.iter().flat_map(|feature| feature.geometry.iter().flatten())
    }

    /// Points that name no system are in degrees if they can be, and the grid can take that.
    pub(super) fn guess_axes(mut self, columns: &Columns) -> Self {
        let takes_degrees = columns.preference()[2] != Axes::Degrees;
        let are_degrees = takes_degrees && self.points().all(is_on_globe);
        self.axes = if are_degrees { Axes::Degrees } else { Axes::Map };
        self
    }

    /// Brings points in a system of their own to the grid's, or else to degrees on WGS 84.
    fn convert(&mut self, columns: &Columns, notes: &mut Notes) -> Result<()> {
        let crs = &self.crs;
        if *crs == Crs::Unknown {
            return Ok(());
        }
        let grid = columns.grid.and_then(|grid| Some((grid.georeference.as_ref()?, grid.shape())));
        let is_projected = crs.is_geographic() != Some(true);
        let is_grids = grid.is_some_and(|(place, _)| {
            place.crs == *crs || (crs.epsg().is_some() && place.crs.epsg() == crs.epsg())
        });
        let must_be_grids =
            grid.is_some_and(|(place, shape)| !place.crs.is_on_globe() && !place.in_degrees(shape));
        if is_projected && (is_grids || must_be_grids || !crs.is_on_globe()) {
            if !is_grids && crs.is_on_globe() {
                notes.add(format!("took the raster to be in the places' system, {}", crs.name()));
            }
            self.axes = Axes::Map;
            return Ok(());
        }
        self.axes = Axes::Degrees;
        let transform = crs.checked_transform(notes).context(
            "its places cannot be put on the globe; \
             convert it with ogr2ogr -t_srs EPSG:4326, or use gridsolve.gis in Python",
        )?;
        if transform.moves_points() {
            let points = self.list.iter_mut().flat_map(|it| it.geometry.iter_mut().flatten());
            points.for_each(|point| *point = transform.to_degrees(*point));
        }
        Ok(())
    }

    pub(super) fn into_places(mut self, columns: &Columns, notes: &mut Notes) -> Result<Places> {
        ensure!(!self.list.is_empty(), NO_PLACES);
        self.convert(columns, notes)?;
        let asked = |heading: Option<&str>| heading.map(|heading| self.column(heading)).transpose();
        let name = asked(columns.name)?.or_else(|| self.likeliest_names());
        let id = asked(columns.id)?.or_else(|| self.likeliest_ids());
        let required = columns.numbers.iter().map(|heading| self.column(heading).map(Some));
        let optional = columns.optional_numbers.iter().map(|heading| Ok(self.column(heading).ok()));
        let numbers: Vec<_> = required.chain(optional).collect::<Result<_>>()?;
        let decimal = self.find_decimal(&numbers)?;

        let heading = |column: &Option<usize>| column.map(|column| self.headings[column].clone());
        let mut places = Places {
            axes: self.axes,
            list: Vec::with_capacity(self.list.len()),
            unplaced: Vec::new(),
            id_heading: heading(&id),
            counted_in: self.counted_in,
            headings_flag: columns.headings_flag,
            number_headings: numbers.iter().map(heading).collect(),
        };
        for feature in &self.list {
            let (line, cite) = (feature.line, || format!("{} {}", self.counted_in, feature.line));
            let points = match &feature.geometry {
                Ok(points) if !points.is_empty() => points,
                other => {
                    let cause = other.as_ref().err().map_or(NO_GEOMETRY, String::as_str).into();
                    places.unplaced.push(Unplaced { line, cause });
                    continue;
                }
            };
            ensure!(
                points.len() == 1 || columns.numbers.is_empty(),
                "{} has several points to share its numbers; split it with ogr2ogr \
                 -explodecollections, and give each its own",
                cite()
            );
            let read = |column: &Option<usize>| {
                let number = column.map(|column| self.number(feature, column, decimal));
                number.transpose().map(Option::flatten)
            };
            let values: Vec<_> =
                numbers.iter().map(read).collect::<Result<_>>().with_context(cite)?;
            for &at in points {
                check_range(at, self.axes).with_context(cite)?;
                let [name, id] =
                    [name, id].map(|it| it.map_or("", |it| feature.get(it)).to_owned());
                places.list.push(Place { line, at, name, id, numbers: values.clone() });
            }
        }
        let holds_origin = columns.grid.is_some_and(|grid| {
            let map = grid.georeference.as_ref();
            map.is_none_or(|map| map.locate([0.0; 2], grid.shape()).is_some())
        });
        if self.axes == Axes::Degrees || !holds_origin {
            places.set_aside_null_island();
        }
        Ok(places)
    }

    fn number(&self, feature: &Feature, column: usize, decimal: Decimal) -> Result<Option<f64>> {
        let field = feature.get(column);
        if field.is_empty() {
            return Ok(None);
        }
        let Some(number) = decimal.parse(field) else {
            let like = if is_number(field) { " with this file's decimal mark" } else { "" };
            bail!("{} is {}, not a number{like}", quoted(&self.headings[column]), quoted(field));
        };
        Ok(Some(number.real()).filter(|number| !number.is_nan()))
    }

    fn find_decimal(&self, numbers: &[Option<usize>]) -> Result<Decimal> {
        let fields = self.list.iter().flat_map(|feature| {
            numbers.iter().flatten().map(move |&column| (feature.line, feature.get(column)))
        });
        self.decimal.map_or_else(|| Decimal::detect(fields, self.points_may_group), Ok)
    }

    /// The first column, other than the coordinates, whose heading passes the `test`.
    fn find(&self, test: impl Fn(&str) -> bool) -> Option<usize> {
        (0..self.headings.len())
            .find(|at| !self.coordinates.contains(at) && test(&self.headings[*at]))
    }

    fn column(&self, asked: &str) -> Result<usize> {
        let simple = simplified(asked);
        let alike = || self.find(|heading| simplified(heading) == simple);
        self.find(|heading| heading == asked).or_else(alike).with_context(|| {
            let all = shortened(&self.headings.join(", "), 200);
            format!("it has no column {}, only: {all}", quoted(asked))
        })
    }

    fn likeliest_names(&self) -> Option<usize> {
        let called = |names: &[&str]| self.find(|it| names.contains(&simplified(it).as_str()));
        let is_text = |&column: &usize| {
            let field = self.list[0].get(column);
            !self.coordinates.contains(&column) && !field.is_empty() && !is_number(field)
        };
        let holds_name = |it: &str| it.contains("name") && !it.starts_with("unnamed");
        called(&["name"])
            .or_else(|| self.find(|heading| holds_name(&simplified(heading))))
            .or_else(|| called(&["station", "label", "title", "site"]))
            .or_else(|| called(&["nom", "nombre", "nome", "naam", "navn", "namn", "nazwa", "nimi"]))
            .or_else(|| called(&["id", "stationid"]))
            .or_else(|| (0..self.headings.len().min(1000)).find(is_text))
    }

    fn likeliest_ids(&self) -> Option<usize> {
        let called = |names: &[&str]| self.find(|it| names.contains(&simplified(it).as_str()));
        called(&["id"])
            .or_else(|| called(&["stationid", "stopid", "siteid", "facilityid"]))
            .or_else(|| self.find(|heading| words(heading).iter().any(|word| word == "id")))
            .or_else(|| called(&["fid", "objectid", "gid", "uid", "uuid", "cat", "code", "ref"]))
    }
}

fn is_on_globe([longitude, latitude]: &[f64; 2]) -> bool {
    latitude.abs() <= 90.0 && (-180.0..=360.0).contains(longitude)
}

fn check_range(at @ [across, down]: [f64; 2], axes: Axes) -> Result<()> {
    ensure!(across.is_finite() && down.is_finite(), "its coordinates are no place on the map");
    match axes {
        Axes::Cells => ensure!(
            at.iter().all(|at| *at >= 0.0 && at.fract() == 0.0),
            "row {down}, column {across} is no cell; both are whole numbers from 0 up"
        ),
        Axes::Degrees => {
            ensure!(is_on_globe(&at), "latitude {down}, longitude {across} is not on the globe");
        }
        Axes::Map => {}
    }
    Ok(())
}
