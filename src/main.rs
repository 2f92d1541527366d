//! The `gridsolve` command.

/// The server's memory budget needs an allocator that gives freed memory back.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    gridsolve::cli::main()
}
