//! The `gridsolve` command.

fn main() -> std::process::ExitCode {
    gridsolve::cli::main()
}
