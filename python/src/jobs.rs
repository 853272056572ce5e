//! The commands, run without the GIL.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use flipgame::jobs::{self, Command, Output, Progress};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{as_keyword, raise};
use crate::keywords::command_of;
use crate::tables::{InputStreams, Request, Results};

/// How often Python's signal handlers get to run during a job.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs a job. Returns its table, unless that went to `output`, and its summary as JSON.
///
/// The command `scores` is `grade` with its scores as the table.
#[pyfunction]
pub(crate) fn run(
    py: Python,
    command: &str,
    inputs: Vec<Bound<PyAny>>,
    output: Option<PathBuf>,
    options: &Bound<PyDict>,
) -> PyResult<(Option<Results>, String)> {
    let wants_scores = command == "scores";
    let mut command = command_of(if wants_scores { "grade" } else { command }, options)?;
    command.run_options().option_style = as_keyword;
    let progress = command.run_options().progress.clone();
    // pathlib drops a trailing slash, so the options of a folder also ask for one.
    let wants_folder = command.output_options().needs_folder();

    let (sender, requests) = mpsc::channel();
    let mut input_streams = InputStreams::new(sender.clone());
    let inputs = inputs.iter().map(|given| input_streams.input(given)).collect::<PyResult<_>>()?;
    let mut batches = Vec::new();
    let output = match output {
        None => Output::Arrow(&mut batches),
        Some(path) if wants_folder => Output::Folder(path),
        Some(path) => Output::at(path),
    };
    let caller = Caller { input_streams, requests, progress };
    let job = || match &command {
        Command::Grade { options, .. } if wants_scores => {
            jobs::grade(inputs, Output::Discard, Some(output), options)
        }
        _ => command.run(inputs, output),
    };
    let summary = py.detach(|| caller.serve(sender, job))?.map_err(raise)?;
    let summary = serde_json::to_string(&summary)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(((!batches.is_empty()).then_some(Results(batches)), summary))
}

/// The calling thread while a job runs on another. It feeds streams, and lets signals cancel the
/// job.
struct Caller {
    input_streams: InputStreams,
    requests: Receiver<Request>,
    progress: Progress,
}

impl Caller {
    fn serve<T: Send>(
        self,
        sender: Sender<Request>,
        work: impl FnOnce() -> T + Send,
    ) -> PyResult<T> {
        std::thread::scope(|scope| {
            let work = move || {
                let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                let _ = sender.send(Request::Done);
                result
            };
            let worker = std::thread::Builder::new().spawn_scoped(scope, work)?;
            self.wait()?;
            Ok(worker.join().flatten().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// It consumes the input streams, so that a job which waits for a batch wakes up once this
    /// returns.
    fn wait(mut self) -> PyResult<()> {
        let mut last_check = Instant::now();
        loop {
            match self.requests.recv_timeout(SIGNAL_INTERVAL) {
                Ok(Request::NextBatch(stream)) => self.input_streams.feed(stream),
                Ok(Request::Done) | Err(RecvTimeoutError::Disconnected) => return Ok(()),
                Err(RecvTimeoutError::Timeout) => {}
            }
            if last_check.elapsed() >= SIGNAL_INTERVAL {
                Python::attach(|py| py.check_signals()).inspect_err(|_| self.progress.cancel())?;
                last_check = Instant::now();
            }
        }
    }
}
