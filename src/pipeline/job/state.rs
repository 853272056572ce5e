//! What all threads of a job share.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::options::{MAX_THREADS, RunOptions};
use super::progress::Progress;
use crate::base::{OptionStyle, Result};
use crate::batch::OutputSchema;
use crate::game::values::MAX_RUN_WITHOUT_PERIOD;
use crate::game::{Engine, Interrupt};
use crate::game_options::GameOptions;
use crate::pipeline::output::options::OutputOptions;

pub(crate) struct Job {
    pub(crate) engine: Arc<Engine>,
    pub(crate) threads: usize,
    pub(crate) progress: Progress,
    pub(crate) output_options: OutputOptions,
    pub(crate) option_style: OptionStyle,
    pub(crate) is_dry_run: bool,
    pub(crate) game: GameOptions,
    has_failed: Arc<AtomicBool>,
}

pub(crate) fn core_count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Job {
    pub(crate) fn new(
        game: &GameOptions,
        output_options: &OutputOptions,
        run: &RunOptions,
        is_dry_run: bool,
    ) -> Self {
        let threads = match run.threads {
            0 => core_count(),
            threads => threads.min(MAX_THREADS),
        };
        let (progress, has_failed) = (run.progress.clone(), Arc::<AtomicBool>::default());
        let interrupt = {
            let (progress, has_failed) = (progress.clone(), has_failed.clone());
            Interrupt::when(move || progress.is_cancelled() || has_failed.load(Relaxed))
        };
        Self {
            engine: game.engine(threads, interrupt),
            threads,
            progress,
            output_options: output_options.clone(),
            option_style: run.option_style,
            is_dry_run,
            game: game.clone(),
            has_failed,
        }
    }

    /// Interrupts the other workers, which may be deep in a search whose answer nobody needs now.
    pub(crate) fn stop(&self) {
        self.has_failed.store(true, Relaxed);
    }

    /// Adds the game and the version to a schema's metadata.
    pub(crate) fn described(&self, mut schema: OutputSchema) -> OutputSchema {
        let variant = &self.engine.variant;
        let notes = [
            ("version", env!("CARGO_PKG_VERSION").to_string()),
            ("rules", variant.rules.to_string()),
            ("circular", variant.circular.to_string()),
            ("misere", variant.misere.to_string()),
        ];
        schema.metadata.extend(notes.map(|(key, value)| (format!("flipgame.{key}"), value)));
        schema.settings.add("rules", variant.rules.to_string());
        schema.settings.add("circular", variant.circular);
        schema.settings.add("misere", variant.misere);
        schema
    }

    /// Finds the values of long runs step by step, so that the progress shows.
    pub(crate) fn prepare_values(&self, run: usize) -> Result<()> {
        let stepped = if run <= MAX_RUN_WITHOUT_PERIOD { run } else { 0 };
        let steps = (0..stepped).step_by(MAX_RUN_WITHOUT_PERIOD >> 6).skip(1);
        let reached = steps.chain([run]).try_for_each(|step| {
            self.engine.values(step)?;
            self.progress.set_values(step, run);
            Ok(())
        });
        self.progress.set_values(0, 0);
        reached
    }
}
