//! The `flipgame` command.

fn main() -> std::process::ExitCode {
    flipgame::internal::run_command(std::env::args_os().collect()).into()
}
