//! The `flipgame` command.

fn main() -> std::process::ExitCode {
    flipgame::cli::run(std::env::args_os().collect()).into()
}
