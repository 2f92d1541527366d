//! Places in JSON: GeoJSON, Esri's, a GBFS feed, or any list of objects with coordinates.
//!
//! Values stay as slices of the text until they are wanted, so no tree of the whole file is built.

mod geometry;
mod value;

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, value::RawValue};

use self::value::{Object, objects, spelled};
use super::{
    coordinates::{TwoColumns, find_column, from_one_column},
    places::{NONE_LISTED, Places},
    reading::{Reading, conversion},
    shapes::Location,
};
use crate::formats::{
    Notes,
    crs::Crs,
    options::ReadOptions,
    quoted,
    source::Sidecars,
    text::{
        decode,
        headings::{Axes, Headings},
    },
};

/// How far down a list of places is looked for, and an item's fields.
const MAX_DEPTH: usize = 6;
const MAX_LISTS: usize = 1000;
/// The members of these are an item's own fields.
const WRAPPERS: [&str; 4] = ["properties", "attributes", "tags", "fields"];
/// These describe an item's geometry, and are not fields.
const NOT_FIELDS: [&str; 3] = ["crs", "spatialReference", "bbox"];
const GBFS_HALVES: [&str; 2] = ["station_information", "station_status"];

/// Whether `text` starts as an object does, or as a list of them.
pub(super) fn recognises(text: &str) -> bool {
    // JSON has no comments, and its parser says so best.
    let text =
        text.strip_prefix("//").and_then(|rest| rest.split_once('\n')).map_or(text, |it| it.1);
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '[' || c == '\u{1e}');
    text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(
    text: &str,
    sidecars: Sidecars,
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    let values = parse(text)?;
    let root = if let [root] = values[..] { Object::of(root) } else { Object::default() };
    let to_geojson = || conversion(sidecars.path);
    ensure!(root.text("type").as_deref() != Some("Topology"), "it is TopoJSON; {}", to_geojson());
    let other_half = other_half_of_feed(sidecars, notes)?;
    let other_half = other_half.as_deref().map(stations_by_id).transpose()?.unwrap_or_default();
    let table = |items: &[&RawValue]| {
        let mut table = Table { places: Places::new("feature", Crs::Unknown), systems: Vec::new() };
        table.places.decimal = options.decimal;
        table.places.reserve(items.len(), 0, 0)?;
        table.note_system(&root);
        items.iter().try_for_each(|&item| table.add(item, &other_half))?;
        table.finish(reading, &to_geojson)
    };

    let mut lists = Lists::default();
    match values[..] {
        [_] if root.get("geometry").or(root.get("coordinates")).is_some() => lists.add("", values),
        [value] => lists.search("", value, 0),
        _ => lists.add("", values),
    }
    // A list that cannot be read is kept, so that its own refusal is given.
    let has_places = |items: &[_]| !matches!(table(&items[..items.len().min(50)]), Ok(None));
    lists.0.retain(|(path, items)| path == "features" || has_places(items));
    if lists.0.is_empty() {
        // Places may be an object's members, or the object may be the one place.
        let members = root.0.iter().map(|&(_, value)| value).collect();
        let whole = parse(text)?.into_iter().filter(|value| value.get().starts_with('{')).collect();
        let found = [members, whole].into_iter().find(|items: &Vec<_>| has_places(items));
        lists.0.extend(found.map(|items| (String::new(), items)));
    }
    let no_places = if text.contains("\"station_id\"") && other_half.is_empty() {
        "its stations have no coordinates; put the feed's station_information.json beside it"
    } else if text.matches('{').nth(1).is_none() && text.contains("[]") {
        NONE_LISTED
    } else {
        "its objects have no geometry, lat and lon, x and y or row and col"
    };
    ensure!(!lists.0.is_empty(), no_places);
    let paths: Vec<_> = lists.0.iter().map(|(path, _)| path).collect();
    table(&lists.0[reading.choose("list", &paths)?].1)?.context(no_places)
}

/// There may be a value on each line, with or without a record separator before it.
fn parse(text: &str) -> Result<Vec<&RawValue>> {
    let values = |part| serde_json::Deserializer::from_str(part).into_iter();
    text.split('\u{1e}').flat_map(values).collect::<Result<_, _>>().context("its JSON is damaged")
}

fn joined(path: &str, name: &str) -> String {
    if path.is_empty() { name.into() } else { format!("{path}.{name}") }
}

/// The lists of objects in a document. Those that have one path are joined.
#[derive(Default)]
struct Lists<'a>(Vec<(String, Vec<&'a RawValue>)>);

impl<'a> Lists<'a> {
    fn add(&mut self, path: &str, items: Vec<&'a RawValue>) {
        match self.0.iter().position(|(known, _)| known == path) {
            Some(index) => self.0[index].1.extend(items),
            None if self.0.len() < MAX_LISTS => self.0.push((path.into(), items)),
            None => {}
        }
    }

    fn search(&mut self, path: &str, value: &'a RawValue, depth: usize) {
        let items = objects(value);
        let within = items.clone().unwrap_or_else(|| vec![value]);
        if let Some(items) = items {
            self.add(path, items);
        }
        if depth < MAX_DEPTH && !path.ends_with("features") {
            for (name, member) in within.into_iter().flat_map(|item| Object::of(item).0) {
                if name != "geometry" && member.get().contains('{') {
                    self.search(&joined(path, &name), member, depth + 1);
                }
            }
        }
    }
}

/// A table as its items are added.
struct Table {
    places: Places,
    /// The first two names of coordinate systems that differ.
    systems: Vec<String>,
}

impl Table {
    fn add(&mut self, item: &RawValue, other_half: &HashMap<String, &RawValue>) -> Result<()> {
        let (index, object) = (self.places.len(), Object::of(item));
        self.places.add_row(index + 1, Location::blank());
        let mut location = self.geometry(&object);
        // A feature's own id gives way to a property of that name.
        let (wrapped, own): (Vec<_>, _) =
            object.0.iter().partition(|(name, _)| WRAPPERS.contains(&name.as_str()));
        let is_feature = object.text("type").as_deref() == Some("Feature");
        let is_field = |name: &str| !(NOT_FIELDS.contains(&name) || is_feature && name == "type");
        let own = own.into_iter().filter(|(name, _)| is_field(name));
        let other = object.text("station_id").and_then(|id| other_half.get(&*id));
        let inner = wrapped.into_iter().flat_map(|&(_, value)| Object::of(value).0);
        let other = other.into_iter().flat_map(|&other| Object::of(other).0);
        for (name, value) in inner.chain(own.cloned()).chain(other) {
            self.add_member(&name, value, 0, &mut location)?;
        }
        if let Some(location) = location {
            self.places.set_location(index, location);
        }
        Ok(())
    }

    /// Adds a field, or those of an object under dotted headings, or takes it as the location.
    fn add_member(
        &mut self,
        path: &str,
        value: &RawValue,
        depth: usize,
        location: &mut Option<Location>,
    ) -> Result<()> {
        let object = Object::of(value);
        if let Some(found) = self.geometry(&object).or_else(|| geometry::way(path, value)) {
            if path == "geometry" || location.is_none() {
                *location = Some(found);
            }
        } else if !value.get().starts_with('{') {
            self.places.add_named(path, &spelled(value))?;
        } else if depth < MAX_DEPTH {
            for (name, member) in object.0 {
                self.add_member(&joined(path, &name), member, depth + 1, location)?;
            }
        }
        Ok(())
    }

    /// The location that an `object` is, if it is a geometry of GeoJSON's or of Esri's.
    fn geometry(&mut self, object: &Object) -> Option<Location> {
        self.note_system(object);
        geometry::location(object)
    }

    /// Notes Esri's `spatialReference`, or the `crs` of GeoJSON from before RFC 7946.
    fn note_system(&mut self, object: &Object) {
        let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let esri = object.parsed("spatialReference").map(|it: Value| {
            match it.get("latestWkid").or(it.get("wkid")) {
                Some(code) => format!("EPSG:{code}"),
                None => word(&it["wkt"]),
            }
        });
        let geojson = object.parsed("crs").map(|crs: Value| match &crs["properties"] {
            _ if crs.is_string() => word(&crs),
            it if !it["code"].is_null() => format!("{}:{}", word(&crs["type"]), word(&it["code"])),
            it => word(it.get("name").or(it.get("urn")).unwrap_or(&it["href"])),
        });
        let is_new = |name: &String| self.systems.len() < 2 && !self.systems.contains(name);
        self.systems.extend(esri.or(geojson).filter(is_new));
    }

    /// The places, unless no item has a geometry or coordinates.
    fn finish(self, reading: &Reading, to_geojson: &dyn Fn() -> String) -> Result<Option<Places>> {
        let Self { mut places, systems } = self;
        if let Some(name) = systems.first() {
            let crs =
                Crs::named(name).or_else(|| Crs::from_prj(name)).filter(|_| systems.len() == 1);
            places.crs = crs.with_context(|| {
                let name = quoted(name);
                format!("its crs, {name}, is not known or is not its only one; {}", to_geojson())
            })?;
        }
        if (0..places.len()).any(|index| !matches!(places.location(index), Location::Missing(_))) {
            return Ok(Some(places.with_axes(Axes::Degrees)));
        }
        if from_members(&mut places, reading)? {
            let is_bare = places.crs == Crs::Unknown;
            return Ok(Some(if is_bare { places } else { places.with_axes(Axes::Map) }));
        }
        let Some(column) = find_column(&places, "a filter such as jq")? else { return Ok(None) };
        let is_longitude_first = is_longitude_first(&places, column)?;
        from_one_column(places, column, is_longitude_first).map(Some)
    }
}

/// Locates each item by the shallowest of its objects that has two coordinates, if any has.
fn from_members(places: &mut Places, reading: &Reading) -> Result<bool> {
    let mut by_parent = HashMap::<&str, (Vec<usize>, Vec<String>)>::new();
    for (column, heading) in places.headings().iter().enumerate() {
        let (parent, name) = heading.rsplit_once('.').unwrap_or(("", heading));
        let (columns, names) = by_parent.entry(parent).or_default();
        columns.push(column);
        names.push(name.into());
    }
    let pair = |(parent, (columns, names)): (&str, (Vec<usize>, Vec<String>))| {
        let Headings { axes, coordinates, .. } = Headings::find(&names, reading.preference)?;
        let depth = parent.split_terminator('.').count();
        Some((depth, coordinates.map(|at| columns[at]), axes))
    };
    let mut pairs: Vec<_> = by_parent.into_iter().filter_map(pair).collect();
    pairs.sort_by_key(|&(depth, columns, _)| (depth, columns));
    let Some(&(.., axes)) = pairs.first() else { return Ok(false) };
    pairs.retain(|pair| pair.2 == axes);
    let readers = pairs.iter().map(|&(_, columns, _)| TwoColumns::find(places, axes, columns));
    let readers = readers.collect::<Result<Vec<_>>>()?;
    for index in 0..places.len() {
        let mut filled =
            (0..pairs.len()).filter(|&at| !places.text(index, pairs[at].1[0]).is_empty());
        let first = filled.next().unwrap_or(0);
        if let Some(second) = filled.next().filter(|&second| pairs[second].0 == pairs[first].0) {
            let [first, second] =
                [first, second].map(|at| quoted(&places.headings()[pairs[at].1[0]]));
            bail!("{} has two places, in {first} and {second}; keep one", places.cite(index));
        }
        let location = readers[first].locate(places, index)?;
        places.set_location(index, location);
    }
    Ok(true)
}

/// Whether a bare list of two numbers starts with the longitude, as GeoJSON's `coordinates` do. APIs
/// differ in this, so otherwise its name or a number past 90 must tell.
fn is_longitude_first(places: &Places, column: usize) -> Result<bool> {
    let heading = places.headings()[column].to_lowercase();
    let lists = places.fields(column).filter_map(|(_, it)| serde_json::from_str(it).ok());
    let is_named = ["lat", "lon", "lng", "xy"].iter().any(|word| heading.contains(word));
    if lists.clone().next().is_none() || is_named {
        return Ok(false);
    }
    let is_past_90 = |axis: usize| lists.clone().any(|at: [f64; 2]| at[axis].abs() > 90.0);
    match [is_past_90(0), is_past_90(1)] {
        [first, second] if first != second => Ok(first),
        _ if heading.ends_with("coordinates") => Ok(true),
        _ => bail!(
            "{} does not say whether latitude or longitude comes first; \
             rename it to \"lat_lon\" or \"lon_lat\"",
            quoted(&heading)
        ),
    }
}

/// The text of the other half of a GBFS feed, if the file is named as one and it lies beside it.
fn other_half_of_feed(sidecars: Sidecars, notes: &mut Notes) -> Result<Option<String>> {
    let name = sidecars.path.file_name().unwrap_or_default().to_string_lossy();
    let Some(half) = GBFS_HALVES.iter().position(|half| name.contains(half)) else {
        return Ok(None);
    };
    let other = name.replace(GBFS_HALVES[half], GBFS_HALVES[1 - half]);
    let text = sidecars.named(&other)?.map(|bytes| decode(&bytes, notes));
    text.transpose().with_context(|| format!("{other}, beside it"))
}

fn stations_by_id(text: &str) -> Result<HashMap<String, &RawValue>> {
    let mut lists = Lists::default();
    for value in parse(text).context("the other half of its feed")? {
        lists.search("", value, 0);
    }
    let stations = lists.0.into_iter().filter(|(path, _)| path.ends_with("stations"));
    let with_id = |item| Some((Object::of(item).text("station_id")?.into_owned(), item));
    Ok(stations.flat_map(|(_, items)| items).filter_map(with_id).collect())
}
