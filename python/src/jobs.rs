//! The commands, run without the GIL.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use flipgame::jobs::{
    self, Analyze, Census, Generate, Grade, Input, Output, OutputOptions, Progress, RunOptions,
    Summarize, Values,
};
use flipgame::{Error, Summary};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::keywords::{Keywords, raise};
use crate::tables::{Feeds, Request, Results};

type Job = Box<dyn FnOnce(Vec<Input>, Output) -> Result<Summary, Error> + Send>;

/// How often Python's signal handlers get to run during a job.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs a job. Returns its table, unless that went to `output`, and its summary as JSON.
#[pyfunction]
pub(crate) fn run(
    py: Python,
    command: &str,
    inputs: Vec<Bound<PyAny>>,
    output: Option<PathBuf>,
    options: &Bound<PyDict>,
) -> PyResult<(Option<Results>, String)> {
    let given = Keywords::new(py, Some(options))?;
    let (writing, run) = (given.output()?, given.run()?);
    // pathlib drops a trailing slash, so the options of a folder also ask for one.
    let wants_folder = writing.needs_folder();
    let progress = run.progress.clone();
    let job = match command {
        "analyze" => analyze(&given, writing, run)?,
        "grade" | "scores" => grade(&given, writing, run, command == "scores")?,
        "summarize" => summarize(&given, writing, run)?,
        "generate" => generate(&given, writing, run)?,
        "values" => values(&given, writing, run)?,
        _ => census(&given, writing, run)?,
    };
    given.finish()?;

    let (sender, requests) = mpsc::channel();
    let mut feeds = Feeds::new(sender.clone());
    let inputs = inputs.iter().map(|given| feeds.input(given)).collect::<PyResult<_>>()?;
    let mut batches = Vec::new();
    let output = match output {
        None => Output::Arrow(&mut batches),
        Some(path) if wants_folder => Output::Folder(path),
        Some(path) => Output::at(path),
    };
    let caller = Caller { feeds, requests, progress };
    let summary = py.detach(|| caller.serve(sender, || job(inputs, output)))?.map_err(raise)?;
    let summary = serde_json::to_string(&summary)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(((!batches.is_empty()).then_some(Results(batches)), summary))
}

/// The calling thread while a job runs on another. It feeds streams, and lets signals cancel the job.
struct Caller {
    feeds: Feeds,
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

    /// It consumes the feeds, so that a job which waits for a batch wakes up once this returns.
    fn wait(mut self) -> PyResult<()> {
        let mut last_check = Instant::now();
        loop {
            match self.requests.recv_timeout(SIGNAL_INTERVAL) {
                Ok(Request::NextBatch(stream)) => self.feeds.feed(stream),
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

fn analyze(given: &Keywords, output: OutputOptions, run: RunOptions) -> PyResult<Job> {
    let mut options = Analyze::default();
    options.output = output;
    options.run = run;
    options.game = given.game()?;
    options.input = given.input()?;
    options.rows = given.rows()?;
    options.dry_run = given.flag("dry_run")?;
    options.keep = given.list("keep")?;
    options.solve = given.flag("solve")?;
    options.per_move = given.flag("per_move")?;
    options.columns = given.list("columns")?;
    options.split = given.split()?;
    options.task = given.choice("task")?.unwrap_or_default();
    Ok(Box::new(move |inputs, output| jobs::analyze(inputs, output, &options)))
}

fn grade(
    given: &Keywords,
    output: OutputOptions,
    run: RunOptions,
    wants_scores: bool,
) -> PyResult<Job> {
    let mut options = Grade::default();
    options.output = output;
    options.run = run;
    options.game = given.game()?;
    options.input = given.input()?;
    options.rows = given.rows()?;
    options.dry_run = given.flag("dry_run")?;
    options.keep = given.list("keep")?;
    options.answer_column = given.text("answer_column")?.unwrap_or_default();
    options.judge = given.judge()?;
    options.show_answer = given.flag("show_answer")?;
    options.show_method = given.flag("show_method")?;
    options.samples = given.flag("samples")?;
    options.by = given.list("by")?.unwrap_or_default();
    options.cluster = given.text("cluster")?;
    options.baseline = given.pairs("baseline")?.pop();
    options.pass_at = given.numbers("pass_at")?;
    let scores: Option<PathBuf> = given.take("scores")?;
    Ok(Box::new(move |inputs, output| match wants_scores {
        true => jobs::grade(inputs, Output::Discard, Some(output), &options),
        false => jobs::grade(inputs, output, scores.map(Output::Path), &options),
    }))
}

fn summarize(given: &Keywords, output: OutputOptions, run: RunOptions) -> PyResult<Job> {
    let mut options = Summarize::default();
    options.output = output;
    options.run = run;
    options.game = given.game()?;
    options.input = given.input()?;
    options.rows = given.rows()?;
    options.dry_run = given.flag("dry_run")?;
    options.by = given.text("by")?;
    Ok(Box::new(move |inputs, output| jobs::summarize(inputs, output, &options)))
}

fn generate(given: &Keywords, output: OutputOptions, run: RunOptions) -> PyResult<Job> {
    let mut options = Generate::default();
    options.output = output;
    options.run = run;
    options.game = given.game()?;
    options.length = given.length()?;
    options.count = given.count("count")?;
    options.seed = given.count("seed")?;
    if given.flag("all")? == options.count.is_some() {
        return Err(PyValueError::new_err("give either count= or all=True"));
    }
    options.density = given.take("density")?.unwrap_or(options.density);
    options.balance = given.flag("balance")?;
    options.unique = given.choice("unique")?;
    options.split = given.split()?;
    options.symbols = given.parsed("symbols")?.unwrap_or_default();
    Ok(Box::new(move |exclude, output| jobs::generate(exclude, output, &options)))
}

fn values(given: &Keywords, output: OutputOptions, run: RunOptions) -> PyResult<Job> {
    let mut options = Values::default();
    options.output = output;
    options.run = run;
    let codes = given.list("rules")?;
    options.game = given.game()?;
    options.games = codes.map(|codes| codes.join(",").parse()).transpose().map_err(raise)?;
    options.up_to = given.count("up_to")?.unwrap_or(0);
    options.period = given.flag("period")?;
    options.records = given.flag("records")?;
    options.rare = given.flag("rare")?;
    options.b_file = given.flag("b_file")?;
    options.checkpoint = given.take("checkpoint")?;
    options.genus = given.flag("genus")?;
    options.quotient = given.flag("quotient")?;
    options.presentation = given.flag("presentation")?;
    options.max_order = given.count("max_order")?;
    Ok(Box::new(move |_, output| jobs::values(output, &options)))
}

fn census(given: &Keywords, output: OutputOptions, run: RunOptions) -> PyResult<Job> {
    let mut options = Census::default();
    options.output = output;
    options.run = run;
    options.game = given.game()?;
    options.length = given.length()?;
    options.by = given.choice("by")?.unwrap_or_default();
    options.density = given.take("density")?;
    options.example = given.flag("example")?;
    options.symbols = given.parsed("symbols")?.unwrap_or_default();
    Ok(Box::new(move |_, output| jobs::census(output, &options)))
}
