//! The summary as a JSON file. A job that starts never leaves that of an earlier run in place.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use serde::Serialize;

use crate::base::{Error, ErrorKind, Result, lock};
use crate::game_options::GameOptions;
use crate::pipeline::job::progress::Progress;
use crate::pipeline::job::summary::Summary;
use crate::storage::{OutputFile, is_summary_file, remove_temporary_files};

/// The runs whose summary is still to be written.
static RUNNING: Mutex<Vec<Weak<RunInfo>>> = Mutex::new(Vec::new());

/// For a program that is about to die of a signal: writes `interrupted` to the summary file of
/// every running job, and removes the temporary file of every output that is not yet whole.
///
/// No other file can appear or be renamed while the result is held.
pub fn remove_unfinished_files() -> impl Sized {
    let running = lock(&RUNNING);
    for run in running.iter().filter_map(Weak::upgrade) {
        let summary = Summary { boards: run.progress.boards(), ..Summary::default() };
        // The program is ending, so there is nobody to report a failure to.
        let _ = run.write_now(&summary, &Error::interrupted());
    }
    remove_temporary_files()
}

struct RunInfo {
    path: PathBuf,
    started: Instant,
    game: GameOptions,
    progress: Progress,
}

#[derive(Serialize)]
struct SummaryJson<'a> {
    status: &'a str,
    error: Option<String>,
    #[serde(flatten)]
    summary: &'a Summary,
    seconds: f64,
    version: &'a str,
    game: &'a GameOptions,
}

impl RunInfo {
    fn write(
        &self,
        mut file: OutputFile,
        summary: &Summary,
        error: Option<&Error>,
    ) -> Result<OutputFile> {
        let status = match error {
            None => "ok",
            Some(error) if error.kind() == ErrorKind::Interrupted || error.is_closed_pipe() => {
                "interrupted"
            }
            Some(_) => "failed",
        };
        let contents = SummaryJson {
            status,
            error: error.map(Error::to_string),
            summary,
            seconds: self.started.elapsed().as_millis() as f64 / 1000.0,
            version: env!("CARGO_PKG_VERSION"),
            game: &self.game,
        };
        let text = serde_json::to_string_pretty(&contents).map_err(std::io::Error::from);
        let written = text.and_then(|text| file.write_all((text + "\n").as_bytes()));
        // The new error hides a closed pipe, which would count as success.
        let failed = |error: std::io::Error| {
            Error::io("write the summary", std::io::Error::other(error.to_string()))
        };
        written.map_err(|error| failed(error).in_file(file.name()))?;
        Ok(file)
    }

    fn write_now(&self, summary: &Summary, error: &Error) -> Result<()> {
        OutputFile::commit_all(vec![self.write(
            OutputFile::create(&self.path)?,
            summary,
            Some(error),
        )?])
    }
}

pub(crate) struct SummaryFile {
    run: Arc<RunInfo>,
    /// Created at the start, so that a path that cannot be written fails before any work is done.
    file: Option<OutputFile>,
    /// The last run's summary, which must not be taken for this run's if this one is killed.
    earlier: Option<OutputFile>,
}

impl SummaryFile {
    pub(crate) fn create(path: &Path, game: &GameOptions, progress: &Progress) -> Result<Self> {
        let file = Some(OutputFile::create(path)?);
        // If it cannot be moved it cannot be replaced either, and the job reports that.
        let earlier = is_summary_file(path).then(|| OutputFile::set_aside(path).ok()).flatten();
        let run = Arc::new(RunInfo {
            path: path.into(),
            started: Instant::now(),
            game: game.clone(),
            progress: progress.clone(),
        });
        let mut running = lock(&RUNNING);
        running.retain(|run| run.strong_count() > 0);
        running.push(Arc::downgrade(&run));
        Ok(Self { run, file, earlier })
    }

    fn take_file(&mut self) -> Result<OutputFile> {
        self.file.take().map_or_else(|| OutputFile::create(&self.run.path), Ok)
    }

    /// Returns the file, for the job to commit with its others.
    pub(crate) fn report_success(&mut self, summary: &Summary) -> Result<OutputFile> {
        let file = self.take_file()?;
        self.run.write(file, summary, None)
    }

    fn write_failure(mut self, summary: &Summary, error: &Error) -> Result<()> {
        // Wrong usage is no run, so the last run's summary still describes the output.
        if error.kind() == ErrorKind::Usage {
            return OutputFile::commit_all(Vec::from_iter(self.earlier));
        }
        let file = self.take_file()?;
        OutputFile::commit_all(vec![self.run.write(file, summary, Some(error))?])
    }
}

/// Writes a job's failure to its summary file, if it has one. Returns the error to end the job
/// with.
pub(crate) fn report_failure(file: Option<SummaryFile>, summary: &Summary, error: Error) -> Error {
    match file.map(|file| file.write_failure(summary, &error)) {
        // A closed pipe counts as success, so it must not hide that the summary is missing.
        Some(Err(unwritten)) if error.is_closed_pipe() => unwritten,
        _ => error,
    }
}
