//! Finds room for names on a map, where they hide no marker and no other name.

use super::{
    canvas::{INK, Point},
    figure::Figure,
    font::Font,
};

/// With more of one kind than this, none is named.
pub(super) const MOST_NAMES: usize = 40;

#[derive(Clone, Copy, Debug)]
struct Rectangle {
    corner: Point,
    size: Point,
}

impl Rectangle {
    fn around(centre: Point, size: Point) -> Self {
        Self { corner: [0, 1].map(|axis| centre[axis] - size[axis] / 2.0), size }
    }

    fn end(&self, axis: usize) -> f64 {
        self.corner[axis] + self.size[axis]
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        (0..2).any(|axis| {
            self.end(axis) <= other.corner[axis] || other.end(axis) <= self.corner[axis]
        })
    }
}

/// What is taken of a frame. Points are the frame's.
pub(super) struct Labels {
    frame: Point,
    markers: Vec<Rectangle>,
    names: Vec<Rectangle>,
}

impl Labels {
    pub(super) fn new(frame: Point) -> Self {
        Self { frame, markers: Vec::new(), names: Vec::new() }
    }

    pub(super) fn keep_clear(&mut self, centre: Point, radius: f64) {
        self.markers.push(Rectangle::around(centre, [2.0 * radius; 2]));
    }

    /// Takes the first of the rectangles of `size` around `centres` that is free of names, and of
    /// markers too unless it `may_cover` them.
    fn take(
        &mut self,
        centres: impl Iterator<Item = Point>,
        size: Point,
        may_cover: bool,
    ) -> Option<Rectangle> {
        let markers = if may_cover { &[][..] } else { &self.markers };
        let label = centres.map(|centre| Rectangle::around(centre, size)).find(|label| {
            (0..2).all(|axis| label.corner[axis] >= 0.0 && label.end(axis) <= self.frame[axis])
                && self.names.iter().chain(markers).all(|other| label.is_apart_from(other))
        })?;
        self.names.push(label);
        Some(label)
    }

    /// Writes `name` beside a marker that reaches `gap` from `at`, if there is room.
    pub(super) fn write(&mut self, figure: &mut Figure, at: Point, gap: f64, name: &str) {
        let size = size_of_label(name, Font::LABEL);
        set(figure, self.take(beside(at, gap, size), size, false), name, Font::LABEL);
    }

    /// Writes an area's `name` over the first of its `points` where there is room. If markers leave
    /// none, it goes over them.
    pub(super) fn write_area(&mut self, figure: &mut Figure, points: &[Point], name: &str) {
        let size = size_of_label(name, Font::AREA);
        let label = [false, true]
            .into_iter()
            .find_map(|may_cover| self.take(points.iter().copied(), size, may_cover));
        set(figure, label, name, Font::AREA);
    }
}

fn set(figure: &mut Figure, label: Option<Rectangle>, name: &str, font: Font) {
    if let Some(label) = label.filter(|_| font.can_set(name)) {
        let [left, top] = figure.on_sheet(label.corner);
        figure.canvas.haloed_text([left + 2.0, top + label.size[1] / 2.0], name, font, INK);
    }
}

fn size_of_label(name: &str, font: Font) -> Point {
    let [width, height] = font.size(name);
    [width + 4.0, height + 1.0]
}

/// The centres for a label of `size` that is `gap` from `at`: at each side, and then toward the
/// corners.
fn beside(at: Point, gap: f64, size: Point) -> impl Iterator<Item = Point> {
    let sides = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]];
    let slid = [0.4, -0.4, 1.0, -1.0].into_iter().flat_map(|down| [[1.0, down], [-1.0, down]]);
    let centre =
        move |side: Point| [0, 1].map(|axis| at[axis] + side[axis] * (gap + size[axis] / 2.0));
    sides.into_iter().chain(slid).map(centre)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn in_a_crowd_no_label_covers_a_marker_or_another_label() {
        let markers: Vec<Point> =
            (0..60).map(|i| [f64::from(i * 37 % 290 + 5), f64::from(i * 53 % 190 + 5)]).collect();
        let (mut labels, size) = (Labels::new([300.0, 200.0]), [30.0, 10.0]);
        markers.iter().for_each(|&at| labels.keep_clear(at, 3.0));
        let placed: Vec<_> = markers
            .iter()
            .filter_map(|&at| labels.take(beside(at, 5.0, size), size, false))
            .collect();
        assert!((10..60).contains(&placed.len()), "{}", placed.len());
        let covers = |label: &Rectangle, at: Point| {
            (0..2).all(|axis| label.corner[axis] < at[axis] && at[axis] < label.end(axis))
        };
        for pixel in (0..300 * 200).map(|i| [f64::from(i % 300) + 0.5, f64::from(i / 300) + 0.5]) {
            let is_marker =
                markers.iter().any(|at| (at[0] - pixel[0]).hypot(at[1] - pixel[1]) < 3.0);
            let layers = placed.iter().filter(|label| covers(label, pixel)).count();
            assert!(layers + usize::from(is_marker) <= 1, "{pixel:?}");
        }
    }
}
