//! The flags that all of a command's pictures share.

use clap::Args;

use crate::{
    formats::{
        picture::{Frame, Heading},
        shortened,
    },
    grid::Shape,
};

#[derive(Args, Clone)]
#[command(next_help_heading = "Pictures")]
pub(in crate::cli) struct PictureFlags {
    /// The pictures' title
    #[arg(long, value_name = "TEXT")]
    picture_title: Option<String>,
    /// A line under the title; with no TEXT, the grid and the metric
    #[arg(long, value_name = "TEXT", num_args = 0..=1)]
    picture_subtitle: Option<Option<String>>,
    /// The most pixels that a picture's map takes: a side, or WIDTHxHEIGHT [default: 900x760]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    picture_size: Option<[usize; 2]>,
}

impl PictureFlags {
    /// How a grid fits a picture. `aspect` is a cell's height over its width.
    pub(in crate::cli) fn frame(&self, shape: Shape, aspect: f64) -> Frame {
        match self.picture_size {
            Some(room) => Frame::within(room, shape, aspect),
            None => Frame::new(shape, aspect),
        }
    }

    /// What stands above a picture whose usual title is `title`. `internals` are shown on request.
    pub(in crate::cli) fn heading(&self, title: &str, internals: &str) -> Heading {
        let subtitle =
            self.picture_subtitle.as_ref().map(|text| text.as_deref().unwrap_or(internals));
        Heading {
            title: shortened(self.picture_title.as_deref().unwrap_or(title), 100),
            subtitle: subtitle.map(|text| shortened(text, 160)),
        }
    }
}

fn parse_size(text: &str) -> Result<[usize; 2], &'static str> {
    let (width, height) = text.split_once('x').unwrap_or((text, text));
    let side = |text: &str| text.trim().parse().ok().filter(|side| (100..=4000).contains(side));
    let size = side(width).zip(side(height)).map(<[usize; 2]>::from);
    size.ok_or("expected pixels from 100 to 4000, such as 1600 or 1600x1200")
}
