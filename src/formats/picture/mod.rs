//! Pictures of answers, as PNG. A grid of any size is reduced to the picture's as it arrives.
//!
//! A picture holds at most a value, a colour and a pixel of the sheet for each pixel of its map.

mod backdrop;
mod canvas;
pub(crate) mod coverage;
mod figure;
mod font;
mod frame;
mod key;
mod labels;
mod memory;
mod reduce;
pub(crate) mod scene;
mod side;
pub(crate) mod stones;
mod zones;

pub(crate) use backdrop::Cover;
pub(crate) use figure::Heading;
pub(crate) use frame::Frame;
pub(crate) use key::Orientation;
pub(crate) use memory::NoMemory;
pub(crate) use reduce::Reduced;
pub(crate) use zones::Zones;
