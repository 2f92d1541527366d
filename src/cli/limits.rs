//! The flags of `serve` that also limit a problem that is solved in this process.

use clap::{ArgMatches, Args, Command, FromArgMatches};

use crate::server::Settings;

/// The settings of the service in this process. Its refusals name flags of `serve`, so those are
/// flags here too.
pub(super) struct LocalSettings(pub(super) Settings);

impl LocalSettings {
    const FLAGS: [&str; 5] = [
        "max_coverage_cells",
        "max_stations",
        "max_stones_cells",
        "max_game_steps",
        "memory_budget",
    ];
}

impl Args for LocalSettings {
    fn augment_args(command: Command) -> Command {
        let serve = Settings::augment_args(Command::new("serve"));
        let flags =
            serve.get_arguments().filter(|flag| Self::FLAGS.contains(&flag.get_id().as_str()));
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
        let [coverage, stations, stones, game, memory] =
            Self::FLAGS.map(|flag| matches.get_one::<u64>(flag).copied());
        let settings = &mut self.0;
        settings.max_coverage_cells = coverage.unwrap_or(settings.max_coverage_cells);
        settings.max_stations = stations.unwrap_or(settings.max_stations);
        settings.max_stones_cells = stones.unwrap_or(settings.max_stones_cells);
        settings.max_game_steps = game.unwrap_or(settings.max_game_steps);
        settings.memory_budget = memory.or(settings.memory_budget);
        Ok(())
    }
}
