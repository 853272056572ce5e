//! The compiled part of the Python package. It uses the library's public API alone.

mod arrays;
mod errors;
mod game;
mod jobs;
mod keywords;
mod matches;
mod settings;
mod tables;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Results are written once into fresh memory, where page faults are most of the cost. This
/// allocator asks for huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyfunction]
fn run_command(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| flipgame::cli::run(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::game::{SharedGame, after_fork, can_win, next_states};
    #[pymodule_export]
    use super::jobs::run;
    #[pymodule_export]
    use super::keywords::keywords;
    #[pymodule_export]
    use super::matches::Matches;
    #[pymodule_export]
    use super::run_command;
    #[pymodule_export]
    use super::tables::Results;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
