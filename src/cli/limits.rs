//! The flags of `serve` that also limit a problem that is solved in this process.

use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::server::Settings;

/// The settings of the service in this process. Its refusals name flags of `serve`, so those are
/// flags here too.
pub(super) struct LocalSettings(pub(super) Settings);

/// Each flag's id, and where its value goes.
const FLAGS: &[(&str, Setter)] = &[
    ("max_coverage_cells", |settings, value| settings.max_coverage_cells = value),
    ("max_stations", |settings, value| settings.max_stations = value),
    ("max_places", |settings, value| settings.max_places = value),
    ("max_siting_steps", |settings, value| settings.max_siting_steps = value),
    ("max_matrix_pairs", |settings, value| settings.max_matrix_pairs = value),
    ("max_assignment_pairs", |settings, value| settings.max_assignment_pairs = value),
    ("max_stones_cells", |settings, value| settings.max_stones_cells = value),
    ("max_batch_cells", |settings, value| settings.max_batch_cells = value),
    ("max_game_steps", |settings, value| settings.max_game_steps = value),
    ("memory_budget", |settings, value| settings.memory_budget = Some(value)),
];

type Setter = fn(&mut Settings, u64);

impl Args for LocalSettings {
    fn augment_args(command: Command) -> Command {
        let serve = Settings::augment_args(Command::new("serve"));
        let flags =
            serve.get_arguments().filter(|flag| FLAGS.iter().any(|(id, _)| flag.get_id() == id));
        command.args(flags.map(|flag| {
            flag.clone()
                .help_heading("Limits, without --server")
                .hide_short_help(true)
                .display_order(usize::MAX)
        }))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for LocalSettings {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        // Messages that stay in this process may be as long as gRPC can frame.
        let largest = u32::MAX.into();
        let mut local = Self(Settings {
            max_request_size: largest,
            max_response_size: largest,
            ..Settings::default()
        });
        local.update_from_arg_matches(matches).map(|()| local)
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        for (id, set) in FLAGS {
            matches.get_one(id).into_iter().for_each(|&value| set(&mut self.0, value));
        }
        Ok(())
    }
}
