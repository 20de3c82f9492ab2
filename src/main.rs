//! The `teamstack` command.

fn main() -> std::process::ExitCode {
    teamstack::cli::main()
}
