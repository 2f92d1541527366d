//! Land cover, from its message.

use tonic::Status;

use super::context::{Context, missing, unknown};
use crate::{
    Result,
    api::v1,
    solver::ground::{ClassSpeed, LandCover, TravelMode},
};

impl Context {
    pub(super) fn land_cover(
        &self,
        message: Option<v1::LandCover>,
    ) -> Result<Option<LandCover>, Status> {
        const FIELD: &str = "land_cover.classes";
        let Some(message) = message else { return Ok(None) };
        let classes = self.with_gaps(FIELD, message.classes, f64::NAN)?;
        let speeds = message.speeds.iter().enumerate().map(class_speed).collect::<Result<_>>()?;
        Ok(Some(LandCover::new(classes.ok_or_else(|| missing(FIELD))?, speeds)))
    }
}

fn class_speed((index, speed): (usize, &v1::ClassSpeed)) -> Result<ClassSpeed> {
    let field = |name: &str| format!("land_cover.speeds[{index}].{name}");
    let mode =
        v1::TravelMode::try_from(speed.mode).map_err(|_| unknown(&field("mode"), speed.mode));
    let mode = match mode? {
        v1::TravelMode::Unspecified => None,
        v1::TravelMode::Walking => Some(TravelMode::Walking),
        v1::TravelMode::Bicycling => Some(TravelMode::Bicycling),
        v1::TravelMode::Motorized => Some(TravelMode::Motorized),
    };
    let km_per_hour = speed.km_per_hour.ok_or_else(|| missing(&field("km_per_hour")))?;
    Ok(ClassSpeed::new(speed.value, km_per_hour, mode))
}
