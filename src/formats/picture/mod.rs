//! Pictures of answers, as PNG. A grid of any size is reduced to the picture's as it arrives.

mod canvas;
pub(crate) mod coverage;
mod figure;
mod labels;
mod reduce;
pub(crate) mod scene;
pub(crate) mod stones;

pub(crate) use reduce::{Frame, Reduced};
