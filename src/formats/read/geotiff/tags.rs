//! Reading a TIFF's tags.

use std::io::Cursor;

use anyhow::{Context, Result};
use tiff::{decoder::Decoder, tags::Tag};

pub(super) type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

pub(super) const DAMAGED: &str =
    "the TIFF is damaged, cut short or of a kind that is not supported";

pub(super) fn text_tag(tiff: &mut Tiff, tag: Tag) -> Result<Option<String>> {
    tiff.find_tag(tag)
        .and_then(|value| value.map(|value| value.into_string()).transpose())
        .context(DAMAGED)
}

pub(super) fn doubles_tag(tiff: &mut Tiff, tag: Tag) -> Result<Vec<f64>> {
    tiff.find_tag(tag)
        .and_then(|value| value.map_or(Ok(Vec::new()), |value| value.into_f64_vec()))
        .context(DAMAGED)
}

/// Empty if the tag is not there, or holds something else.
pub(super) fn shorts_tag(tiff: &mut Tiff, tag: Tag) -> Vec<u16> {
    tiff.find_tag_unsigned_vec(tag).ok().flatten().unwrap_or_default()
}
