//! Flags and variables.

use std::{collections::BTreeSet, net::TcpListener, process::Command, time::Duration};

use clap::Args;
use gridsolve::server::Settings;

use crate::support::{problems::*, *};

#[test]
fn every_flag_has_a_variable_and_is_in_the_manual() {
    let manual = include_str!("../../docs/operating.md");
    let command = Settings::augment_args(clap::Command::new("serve"));
    let mut flags = BTreeSet::new();
    for flag in command.get_arguments() {
        let name = flag.get_long().unwrap();
        let variable = format!("GRIDSOLVE_{}", name.to_uppercase().replace('-', "_"));
        assert_eq!(flag.get_env().unwrap(), variable.as_str());
        flags.insert(name);
    }
    // This one is the command's, and no setting of the service.
    flags.insert("grid-unit");
    let named = manual.split("`--").skip(1).filter_map(|rest| rest.split(['`', ' ']).next());
    assert_eq!(named.collect::<BTreeSet<_>>(), flags);
}

#[test]
fn the_manuals_commands_have_valid_flags() {
    let manual = include_str!("../../docs/operating.md").replace("\\\n", "");
    let commands: Vec<_> =
        manual.lines().filter_map(|line| line.strip_prefix("gridsolve serve ")).collect();
    assert_eq!(commands.len(), 3);
    // Flags are parsed in order, up to `--help`, which then stops the command before it binds.
    let parses =
        |flags: &str| serve_command(flags).arg("--help").output().unwrap().status.success();
    assert!(!parses("--threads many"));
    for flags in commands {
        assert!(parses(flags), "{flags}");
    }
}

#[test]
fn the_defaults_are_the_documented_ones() {
    let settings = Settings::default();
    assert_eq!(settings.listen, ["127.0.0.1:50051".parse().unwrap()]);
    assert_eq!((settings.max_request_size, settings.max_response_size), (512 * MIB, 512 * MIB));
    assert_eq!((settings.max_coverage_cells, settings.max_stones_cells), (1 << 36, 1 << 22));
    assert_eq!(settings.max_call_time, Duration::from_secs(15 * 60));
}

#[tokio::test]
async fn the_budget_comes_from_the_flag_or_the_variable_or_the_machine() {
    let budget = async |flags, variable: Option<&str>| {
        let mut command = serve_command(flags);
        command.envs(variable.map(|size| ("GRIDSOLVE_MEMORY_BUDGET", size)));
        Process::spawn(&mut command).await.metric("gridsolve_memory_budget_bytes").await.unwrap()
    };
    assert_eq!(budget("--memory-budget 1.5GiB", Some("2GB")).await, 1536 * MIB);
    assert_eq!(budget("", Some("2GB")).await, 2_000_000_000);

    let machine = std::fs::read_to_string("/proc/meminfo").unwrap();
    let machine = machine.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() << 10;
    assert!((16 * MIB..=machine / 2).contains(&budget("", None).await));
}

#[test]
fn a_bad_setting_is_named_before_anything_binds() {
    // Had it tried to bind, it would have complained of this port instead.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    for (flags, words) in [
        ("--memory-budget lots", "512MiB"),
        ("--memory-budget 512", "--memory-budget must be at least 1MiB"),
        ("--max-request-size 4GiB", "--max-request-size is 4294967296"),
        ("--max-stations 2^64", "--max-stations"),
        ("--stall-timeout 5", "--stall-timeout"),
        ("--max-call-time 0s", "--max-call-time must be above 0"),
        ("--drain-timeout 999999999999years", "--drain-timeout"),
        ("--idle-timeout 99years", "--idle-timeout must be under"),
        ("--max-streams 0", "--max-streams is 0"),
        ("--threads 0", "--threads"),
        ("--listen 50051", "HOST:PORT"),
        ("--tls-cert cert.pem", "--tls-cert needs --tls-key"),
        ("--tls-client-ca ca.pem", "--tls-client-ca needs"),
        ("--token-file /no/such/file", "--token-file /no/such/file"),
        ("", &format!("cannot listen on {address}")),
    ] {
        let error = refusal(serve_command(flags).env("GRIDSOLVE_LISTEN", address.to_string()));
        assert!(error.contains(words), "{flags}: {error}");
    }
}

#[test]
fn a_bad_value_exits_with_2_and_a_missing_file_with_1() {
    let code = |flags| serve_command(flags).output().unwrap().status.code();
    assert_eq!(code("--memory-budget lots"), Some(2));
    assert_eq!(code("--memory-budget 512"), Some(2));
    assert_eq!(code("--token-file /no/such/file"), Some(1));
}

#[tokio::test]
async fn commands_run_under_any_limit_on_addresses_that_leaves_room() {
    let city = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&city, "[[2,0,1],[0,2,0],[1,0,2]]").unwrap();
    let serve = serve_command("");
    for mib in (1024..=1300).step_by(4) {
        let limited = |subcommand| {
            let mut shell = Command::new("/bin/sh");
            shell.env_clear().envs(serve.get_envs().map(|(name, value)| (name, value.unwrap())));
            shell.args(["-c", &format!("ulimit -v {} && exec \"$@\"", mib << 10), "sh"]);
            shell.env("TOKIO_WORKER_THREADS", "2").env("RAYON_NUM_THREADS", "2");
            shell.arg(serve.get_program()).arg(subcommand);
            shell
        };
        let output = limited("coverage").arg(city.path()).output().unwrap();
        assert!(output.status.success(), "at {mib} MiB: {output:?}");

        let server = Process::spawn(&mut limited("serve")).await;
        let (game, points) = wide_game(64 << 10);
        assert_eq!(play(&server.client().await, game).await.unwrap(), points);
        assert!(server.metric("gridsolve_memory_budget_bytes").await.unwrap() <= mib * MIB / 2);
    }
}
