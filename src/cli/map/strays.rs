//! Finds the rows of a table whose coordinates are a slip, by how far they are from the rest.

/// In kilometres.
const SURELY_FAR: f64 = 1500.0;

/// The index of each stray among `points`, with what follows "line 5" to say why it is one. They
/// are `unbounded` if they stand on no raster, so that a grid would stretch to wherever one is.
pub(super) fn find(
    points: &[[f64; 2]],
    in_degrees: bool,
    is_unbounded: bool,
) -> Vec<(usize, &'static str)> {
    let others = || points.iter().copied().filter(|&point| point != [0.0; 2]);
    let Some(middle) = middle_of(others(), in_degrees) else { return Vec::new() };
    let distance = |point| distance(middle, point, in_degrees);
    let spread = median(others().map(distance));
    // In kilometres, or in the unit of x and y.
    let usual = if in_degrees { (5.0 * spread).max(50.0) } else { (20.0 * spread).max(1e4) };
    let reach = others().map(distance).filter(|&it| it <= usual).fold(0.0, f64::max);
    let count = others().count();
    // Whole degrees are an exercise, in which the origin is as good a place as any.
    let is_exercise = in_degrees && others().flatten().all(|at| at.fract() == 0.0);
    let nearest = others().map(|[x, y]| x.hypot(y)).fold(f64::INFINITY, f64::min);
    let is_origin_far = match in_degrees {
        true => nearest > 3.0 && !is_exercise,
        false => is_unbounded && count > 1 && nearest > usual.max(1e5),
    };

    let slip = |point @ [x, y]: [f64; 2]| {
        let away = distance(point);
        if count < 3 || away <= usual || is_exercise || !(in_degrees || is_unbounded) {
            return None;
        }
        let fits = |mended| distance(mended) <= (2.0 * reach).max(away / 50.0).min(away / 3.0);
        if [[-x, y], [x, -y], [-x, -y]].into_iter().any(fits) {
            return Some("is far from the rest, and would be among them with another sign");
        }
        if [[y, x], [-y, x], [y, -x]].into_iter().any(fits) {
            return Some(
                "is far from the rest, and would be among them with its coordinates swapped",
            );
        }
        let is_placeholder = x.abs() == y.abs() && x.fract() == 0.0;
        (is_placeholder || (is_unbounded && count >= 5 && away > 40.0 * usual))
            .then_some("is very far from all the rest")
    };
    // Near the equator or the prime meridian a real place may mirror a town, but then others are
    // as far out as it is.
    let outmost = others().filter(|&it| slip(it).is_none()).map(distance).fold(0.0, f64::max);
    let fault = |point: [f64; 2]| match point {
        [0.0, 0.0] => is_origin_far
            .then_some("is at 0, 0, far from the rest, which stands for a missing place"),
        _ => slip(point).filter(|_| distance(point) > (1.5 * outmost).min(SURELY_FAR)),
    };
    points.iter().enumerate().filter_map(|(index, &point)| Some((index, fault(point)?))).collect()
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    let middle = (values.len() - 1) / 2;
    *values.select_nth_unstable_by(middle, f64::total_cmp).1
}

/// The median in each direction, which strays do not move.
fn middle_of(points: impl Iterator<Item = [f64; 2]> + Clone, in_degrees: bool) -> Option<[f64; 2]> {
    points.clone().next()?;
    let mean = mean_longitude(points.clone());
    let across = |[x, _]: [f64; 2]| if in_degrees { nearest_turn(x, mean) } else { x };
    Some([median(points.clone().map(across)), median(points.map(|[_, y]| y))])
}

/// Averaging directions works across the 180th meridian too.
pub(super) fn mean_longitude(points: impl Iterator<Item = [f64; 2]>) -> f64 {
    let directions = points.map(|[longitude, _]| longitude.to_radians().sin_cos());
    let (sines, cosines) = directions.fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
    f64::atan2(sines, cosines).to_degrees()
}

/// The same longitude, within half a turn of `near`.
pub(super) fn nearest_turn(longitude: f64, near: f64) -> f64 {
    longitude - 360.0 * ((longitude - near) / 360.0).round()
}

/// Roughly: on a sphere in kilometres, or else in the plane.
fn distance(from: [f64; 2], to: [f64; 2], in_degrees: bool) -> f64 {
    if !in_degrees {
        return (from[0] - to[0]).hypot(from[1] - to[1]);
    }
    geo::Distance::distance(&geo::Haversine, geo::Point::from(from), geo::Point::from(to)) / 1000.0
}
