//! Costs by class of land cover. They are looked up where a path goes, and never tabulated.

use std::sync::Arc;

use super::{
    slope::Mode,
    survey::{MAX_VALUES, Survey},
};
use crate::{
    Error, Result,
    grid::{Grid, cell_set::CellSet},
};

/// Minutes to the metre, at 1 km/h.
const PACE: f64 = 60.0 / 1000.0;
/// Classes are read as doubles, which tell whole numbers apart below this.
const MAX_CLASS: u64 = 1 << 53;
/// Classes that span no more are found by a table, and others by bisection.
const MAX_SPAN: u64 = 1 << 16;
/// The most classes that a refusal lists.
const MAX_LISTED: usize = 64;
const CLASSES: &str = "land_cover.classes";

/// The cost of each cell, from its class. Lengths must be metres, and distances are then minutes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LandCover {
    /// Whole numbers.
    pub classes: Grid,
    /// Each class that the grid holds, once; up to 4,096.
    pub speeds: Vec<ClassSpeed>,
}

impl LandCover {
    /// Each cell is crossed at the speed of its class.
    pub fn new(classes: Grid, speeds: Vec<ClassSpeed>) -> Self {
        Self { classes, speeds }
    }
}

/// How fast one class of land cover is crossed.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClassSpeed {
    /// As in [`LandCover::classes`].
    pub value: i64,
    /// On the flat: finite, from 0 up. 0 makes the class an obstacle.
    pub km_per_hour: f64,
    /// Required with a slope, unless the class is an obstacle.
    pub mode: Option<TravelMode>,
}

impl ClassSpeed {
    /// One line of the table in [`LandCover::speeds`].
    pub fn new(value: i64, km_per_hour: f64, mode: Option<TravelMode>) -> Self {
        Self { value, km_per_hour, mode }
    }
}

/// How slope changes a class's speed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TravelMode {
    /// By the slope's factors.
    Walking,
    /// The rider keeps up the power that the flat takes, at up to twice the flat's speed.
    Bicycling,
    /// Not at all.
    Motorized,
}

/// What crossing a cell takes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Class {
    /// Infinite for an obstacle.
    pub(super) cost: f64,
    pub(super) mode: Mode,
}

impl Class {
    const CLOSED: Self = Self { cost: f64::INFINITY, mode: Mode::Walking };
}

/// A table of speeds, checked.
#[derive(Debug)]
pub(super) struct Speeds {
    /// Rising.
    values: Vec<i64>,
    classes: Vec<Class>,
    /// For each number from the least value to the greatest, its index in `values` or one past
    /// them. It is empty if they are far apart.
    indices: Vec<u16>,
}

impl Speeds {
    fn check(speeds: &[ClassSpeed], has_slope: bool) -> Result<Self> {
        if speeds.len() > MAX_VALUES {
            let message =
                format!("land_cover.speeds has {} classes; the most is {MAX_VALUES}", speeds.len());
            return Err(Error::invalid("land_cover.speeds", message));
        }
        let mut sorted: Vec<_> = speeds.iter().enumerate().collect();
        sorted.sort_by_key(|(_, speed)| speed.value);
        let (mut values, mut classes) = (Vec::new(), Vec::new());
        for (index, &ClassSpeed { value, km_per_hour, mode }) in sorted {
            let fault = match mode {
                _ if value.unsigned_abs() >= MAX_CLASS => "is past 2^53".to_owned(),
                _ if values.last() == Some(&value) => "is listed twice".to_owned(),
                _ if !(0.0..=f64::MAX).contains(&km_per_hour) => {
                    format!("has km_per_hour {km_per_hour:?}; speeds are finite, from 0 up")
                }
                None if has_slope && km_per_hour > 0.0 => {
                    "has no mode, which slope needs: walking, bicycling or motorized".to_owned()
                }
                _ => {
                    let mode = match mode {
                        Some(TravelMode::Bicycling) => Mode::bicycling(km_per_hour),
                        Some(TravelMode::Motorized) => Mode::Exempt,
                        Some(TravelMode::Walking) | None => Mode::Walking,
                    };
                    let open = Class { cost: (PACE / km_per_hour).min(f64::MAX), mode };
                    classes.push(if km_per_hour > 0.0 { open } else { Class::CLOSED });
                    values.push(value);
                    continue;
                }
            };
            let field = format!("land_cover.speeds[{index}]");
            let message = format!("class {value} in land_cover.speeds {fault}");
            return Err(Error::invalid(field, message));
        }
        let mut indices = Vec::new();
        if let (Some(&first), Some(&last)) = (values.first(), values.last())
            && last.abs_diff(first) < MAX_SPAN
        {
            indices = vec![u16::MAX; (last - first) as usize + 1];
            (0..).zip(&values).for_each(|(index, value)| indices[(value - first) as usize] = index);
        }
        Ok(Self { values, classes, indices })
    }

    #[inline(always)]
    pub(super) fn get(&self, value: i64) -> Option<Class> {
        let index = match self.indices.is_empty() {
            true => self.values.binary_search(&value).ok()?,
            false => usize::from(*self.indices.get(value.wrapping_sub(self.values[0]) as usize)?),
        };
        self.classes.get(index).copied()
    }

    /// The class of a cell that has been checked. One with no data is closed.
    #[inline(always)]
    pub(super) fn of_cell(&self, cell: f64) -> Class {
        self.get(cell as i64).filter(|_| !cell.is_nan()).unwrap_or(Class::CLOSED)
    }
}

/// Land cover, checked.
#[derive(Clone, Debug)]
pub(super) struct Cover {
    pub(super) classes: Grid,
    pub(super) speeds: Arc<Speeds>,
    /// Of the classes that the grid holds.
    pub(super) least_cost: f64,
}

impl Cover {
    /// Also gives the cells that have no speed, or no data.
    pub(super) fn check(
        LandCover { classes, speeds }: LandCover,
        has_slope: bool,
        survey: Survey,
    ) -> Result<(Self, CellSet)> {
        let speeds = Speeds::check(&speeds, has_slope)?;
        let held = survey.values(&classes)?;
        let is_gap = |cell: f64| cell.is_nan() && classes.has_gaps();
        let is_unknown =
            |cell: f64| !is_gap(cell) && (cell.fract() != 0.0 || speeds.get(cell as i64).is_none());
        let unknown: Vec<_> = held.iter().copied().filter(|&cell| is_unknown(cell)).collect();
        if let Some(&value) = unknown.iter().find(|value| value.fract() != 0.0) {
            let is_same = |cell: f64| cell == value || cell.is_nan() && value.is_nan();
            let cell = survey.cells_where(&classes, is_same)?.next(0, true).unwrap_or(0);
            return Err(classes.bad_cell(CLASSES, cell, "classes are whole numbers"));
        }
        if !unknown.is_empty() {
            let listed: Vec<_> = unknown.iter().take(MAX_LISTED).map(f64::to_string).collect();
            let message = format!(
                "land_cover.speeds has no speed for the {} {}{}; a speed of 0 makes a class an \
                 obstacle",
                if unknown.len() == 1 { "class" } else { "classes" },
                listed.join(", "),
                if unknown.len() > MAX_LISTED { " and more" } else { "" },
            );
            return Err(Error::invalid("land_cover.speeds", message));
        }
        let cost = |cell: f64| speeds.of_cell(cell).cost;
        let is_closed = |cell: f64| cost(cell) == f64::INFINITY;
        let closed: Vec<_> = held.iter().copied().filter(|&cell| is_closed(cell)).collect();
        let closed = survey.cells_among(&classes, &closed, is_closed)?;
        let least_cost = held.iter().map(|&cell| cost(cell)).fold(f64::MAX, f64::min);
        Ok((Self { classes, speeds: Arc::new(speeds), least_cost }, closed))
    }
}
