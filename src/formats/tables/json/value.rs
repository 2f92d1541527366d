//! JSON's values as slices of the text, parsed only as far as they are wanted.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

/// An object's members, in the file's order. Any other value has none.
#[derive(Default)]
pub(super) struct Object<'a>(pub(super) Vec<(String, &'a RawValue)>);

impl<'a> Object<'a> {
    pub(super) fn of(value: &'a RawValue) -> Self {
        let text = Some(value.get()).filter(|text| text.starts_with('{'));
        text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub(super) fn get(&self, name: &str) -> Option<&'a RawValue> {
        let value = self.0.iter().find(|(key, _)| key == name).map(|&(_, value)| value);
        value.filter(|value| value.get() != "null")
    }

    pub(super) fn text(&self, name: &str) -> Option<Cow<'a, str>> {
        self.get(name).map(spelled)
    }

    pub(super) fn parsed<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.get(name)?.get()).ok()
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut members: M) -> Result<Self, M::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}

/// A list's items, if the first is an object.
pub(super) fn objects(value: &RawValue) -> Option<Vec<&RawValue>> {
    let has_objects = value.get().strip_prefix('[')?.trim_start().starts_with('{');
    has_objects.then(|| serde_json::from_str(value.get()).ok())?
}

/// A value as a field of a table.
pub(super) fn spelled(value: &RawValue) -> Cow<'_, str> {
    let text = value.get();
    match objects(value) {
        // GBFS gives a name in each of several languages.
        Some(items) => Object::of(items[0]).parsed::<String>("text").unwrap_or_default().into(),
        None if text.starts_with('"') => {
            serde_json::from_str::<String>(text).unwrap_or_default().into()
        }
        None if text == "null" || text.starts_with('{') => "".into(),
        None => text.into(),
    }
}
