//! The service's statuses as failures, in the words of the command line.

use std::error::Error;

use anyhow::anyhow;
use tonic::{Code, Status};
use tonic_types::StatusExt;

use crate::cli::failure::{Exit, Failure};

/// The contract's fields, and what a user typed to set them.
const FLAGS: &[(&str, &str)] = &[
    ("access", "--access-within"),
    ("access.bands", "--access-within"),
    ("add_prices", "--add-prices"),
    ("assignment", "--assign-within"),
    ("assignment.radius", "--assign-within"),
    ("at_least", "--at-least"),
    ("at_most", "--at-most"),
    ("cell_size", "--cell-size"),
    ("costs", "--costs"),
    ("cut_corners", "--cut-corners"),
    ("destinations", "--destinations"),
    ("destinations_only", "--destinations-only"),
    ("distance_limit", "--distance-limit"),
    ("distance_type", "--distance-type"),
    ("features", "GeoJSON"),
    ("features.isochrones", "--isochrones-file"),
    ("features.routes", "--trips-file"),
    ("features.service_areas", "--service-areas-file"),
    ("include_backup", "--backup"),
    ("include_nearest", "--nearest"),
    ("include_potentials", "--potentials"),
    ("include_station_loads", "--station-loads"),
    ("land_cover", "--land-cover"),
    ("land_cover.classes", "--land-cover"),
    ("land_cover.speeds", "--speeds"),
    ("matrix", "--matrix-file"),
    ("matrix.nearest", "--matrix-nearest"),
    ("max_gap", "--max-gap"),
    ("obstacles", "--obstacles"),
    ("remove_prices", "--remove-prices"),
    ("row_sizes", "cells that differ in size"),
    ("siting.candidates", "--candidates"),
    ("siting.count", "--new-stations"),
    ("siting.goal", "--goal"),
    ("siting.max_gap", "--max-gap"),
    ("siting.radius", "--radius"),
    ("siting.share", "--share"),
    ("siting.spacing", "--spacing"),
    ("skip_misplaced", "--skip-misplaced"),
    ("slope", "--elevations"),
    ("slope.elevations", "--elevations"),
    ("slope.factors", "--slope-factors"),
    ("snap_distance", "--snap-distance"),
    ("squared", "--squared"),
    ("target", "--target"),
    ("thresholds", "--thresholds"),
    ("weights", "--weights"),
    ("window", "--window"),
    ("zones", "--zones"),
];

/// What the contract's values start with, and what stands for that.
const VALUES: [(&str, &str); 4] = [
    ("METRIC_", "--metric "),
    ("GOAL_", "--goal "),
    ("MASSES_", "--masses "),
    ("TRAVEL_MODE_", ""),
];

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        // A status with a source was made on this side, from a broken connection.
        if let Some(cause) = std::iter::successors(status.source(), |&cause| cause.source()).last()
        {
            return Exit::Unreachable
                .because(anyhow!("the connection to the server failed: {cause}"));
        }
        let (exit, lead) = match status.code() {
            Code::InvalidArgument | Code::OutOfRange => (Exit::BadInput, ""),
            Code::ResourceExhausted => (Exit::PastLimit, ""),
            Code::Unauthenticated | Code::PermissionDenied => {
                (Exit::Unreachable, "the server refused the caller (see --token-file): ")
            }
            Code::Unavailable => (Exit::Unreachable, "the server is unavailable: "),
            Code::DeadlineExceeded | Code::Cancelled => {
                (Exit::Unreachable, "the call was cut short: ")
            }
            Code::Unimplemented => (Exit::Unreachable, "the server is not gridsolve: "),
            _ => (Exit::Other, "the call failed: "),
        };
        let violations = status.get_details_bad_request().map(|details| details.field_violations);
        let field = violations.iter().flatten().next().map_or("", |violation| &violation.field);
        let message = match status.message() {
            "" => status.code().description().into(),
            message => in_flags(message, field),
        };
        exit.because(anyhow!("{lead}{message}"))
    }
}

/// `message` with flags for the contract's names. What it quotes is the user's, and stays. A name
/// that is also a plain word counts only where the message opens with the `field` at fault.
fn in_flags(message: &str, field: &str) -> String {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
    let (mut words, mut is_quoted) = (String::new(), false);
    for piece in message.split_inclusive(|c| !is_in_name(c)) {
        let name = piece.trim_end_matches(|c| !is_in_name(c)).trim_end_matches('.');
        let rest = &piece[name.len()..];
        let is_name = name.contains(['_', '.']) || (words.is_empty() && name == field);
        // An item of a list is left for the command, which knows its line.
        let flag = flag_for(name).filter(|_| is_name && !is_quoted && rest != "[");
        words += flag.as_deref().unwrap_or(name);
        words += rest;
        is_quoted ^= rest.ends_with('"');
    }
    words
}

fn flag_for(name: &str) -> Option<String> {
    let value = |(start, flag): &(&str, &str)| {
        Some(format!("{flag}{}", name.strip_prefix(start)?.to_lowercase().replace('_', "-")))
    };
    let field = FLAGS.iter().find(|(field, _)| *field == name);
    field.map(|&(_, flag)| flag.into()).or_else(|| VALUES.iter().find_map(value))
}

#[cfg(test)]
mod tests {
    use super::in_flags;

    #[test]
    fn names_become_flags_but_plain_words_and_quotations_stay() {
        assert_eq!(
            in_flags("METRIC_EUCLIDEAN cannot heed include_backup; use GOAL_FEWEST_SITES.", ""),
            "--metric euclidean cannot heed --backup; use --goal fewest-sites."
        );
        assert_eq!(
            in_flags("costs names \"land_cover\", whose costs are 1.5 é", "costs"),
            "--costs names \"land_cover\", whose costs are 1.5 é"
        );
    }
}
