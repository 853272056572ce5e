//! The commands, run without the GIL.

use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use flipgame::jobs::{
    self, Analyze, Census, Generate, Grade, Input, Output, Progress, Summarize, Values,
};
use flipgame::{Error, Rules, Summary};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::keywords::{Keywords, raise};
use crate::tables::{Results, input};

type Job = Box<dyn FnOnce(Vec<Input>, Output) -> Result<Summary, Error> + Send>;

/// Runs a job. Returns its table, unless that went to `output`, and its summary as JSON.
#[pyfunction]
pub(crate) fn run(
    py: Python,
    command: &str,
    inputs: Vec<Bound<PyAny>>,
    output: Option<PathBuf>,
    options: &Bound<PyDict>,
) -> PyResult<(Option<Results>, String)> {
    let keywords = Keywords::new(py, Some(options))?;
    let (job, progress) = prepare(command, &keywords)?;
    keywords.finish()?;
    let (inputs, mut batches) = (inputs.iter().map(input).collect::<PyResult<_>>()?, Vec::new());
    let output = output.map_or(Output::Arrow(&mut batches), Output::Path);
    let summary = interruptibly(py, &progress, || job(inputs, output))?.map_err(raise)?;
    let summary = serde_json::to_string(&summary)
        .map_err(|error| PyValueError::new_err(error.to_string()))?;
    Ok(((!batches.is_empty()).then_some(Results(batches)), summary))
}

fn prepare(command: &str, given: &Keywords) -> PyResult<(Job, Progress)> {
    let codes = if command == "values" { given.list("rules")? } else { None };
    let (mut game, output, run) = (given.game()?, given.output()?, given.run()?);
    let progress = run.progress.clone();
    let job: Job = match command {
        "analyze" => {
            let mut options = Analyze::default();
            (options.game, options.output, options.run) = (game, output, run);
            (options.input, options.rows, options.keep) =
                (given.input()?, given.rows()?, given.list("keep")?);
            (options.solve, options.per_move) = (given.flag("solve")?, given.flag("per_move")?);
            (options.columns, options.split) = (given.list("columns")?, given.split()?);
            Box::new(move |inputs, output| jobs::analyze(inputs, output, &options))
        }
        "grade" | "scores" => {
            let (mut options, wants_scores) = (Grade::default(), command == "scores");
            (options.game, options.output, options.run) = (game, output, run);
            (options.input, options.rows, options.keep) =
                (given.input()?, given.rows()?, given.list("keep")?);
            (options.answer_column, options.judge) =
                (given.text("answer_column")?.unwrap_or_default(), given.judge()?);
            (options.show_answer, options.by) =
                (given.flag("show_answer")?, given.list("by")?.unwrap_or_default());
            let scores = given.take("scores")?;
            Box::new(move |inputs, output| match wants_scores {
                true => jobs::grade(inputs, Output::Discard, Some(output), &options),
                false => jobs::grade(inputs, output, scores.map(Output::Path), &options),
            })
        }
        "summarize" => {
            let mut options = Summarize::default();
            (options.game, options.output, options.run) = (game, output, run);
            (options.input, options.rows, options.by) =
                (given.input()?, given.rows()?, given.text("by")?);
            Box::new(move |inputs, output| jobs::summarize(inputs, output, &options))
        }
        "generate" => {
            let mut options = Generate::default();
            (options.game, options.output, options.run) = (game, output, run);
            (options.length, options.count, options.seed) =
                (given.length()?, given.count("count")?, given.count("seed")?);
            if given.flag("all")? == options.count.is_some() {
                return Err(PyValueError::new_err("give either count= or all=True"));
            }
            (options.density, options.balance) =
                (given.take("density")?.unwrap_or(options.density), given.flag("balance")?);
            (options.unique, options.split, options.symbols) = (
                given.choice("unique")?,
                given.split()?,
                given.parsed("symbols")?.unwrap_or_default(),
            );
            Box::new(move |exclude, output| jobs::generate(exclude, output, &options))
        }
        "values" => {
            let mut options = Values::default();
            if let Some(codes) = codes.map(|codes| codes.join(",")) {
                match codes.parse() {
                    Ok(rules) => game.rules = rules,
                    Err(_) => options.codes = Rules::list(&codes).map_err(raise)?,
                }
            }
            (options.game, options.output, options.run) = (game, output, run);
            (options.up_to, options.period, options.quotient) = (
                given.count("up_to")?.unwrap_or(0),
                given.flag("period")?,
                given.flag("quotient")?,
            );
            Box::new(move |_, output| jobs::values(output, &options))
        }
        _ => {
            let mut options = Census::default();
            (options.game, options.output, options.run) = (game, output, run);
            (options.length, options.by, options.density) =
                (given.length()?, given.choice("by")?.unwrap_or_default(), given.take("density")?);
            (options.example, options.symbols) =
                (given.flag("example")?, given.parsed("symbols")?.unwrap_or_default());
            Box::new(move |_, output| jobs::census(output, &options))
        }
    };
    Ok((job, progress))
}

/// Runs `work` on another thread, and cancels it when a signal handler raises.
fn interruptibly<T: Send>(
    py: Python,
    progress: &Progress,
    work: impl FnOnce() -> T + Send,
) -> PyResult<T> {
    py.detach(|| {
        std::thread::scope(|scope| {
            let (done, result) = mpsc::channel();
            let worker =
                std::thread::Builder::new().spawn_scoped(scope, move || _ = done.send(work()))?;
            loop {
                match result.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return Ok(result),
                    Err(mpsc::RecvTimeoutError::Timeout) => Python::attach(|py| py.check_signals())
                        .inspect_err(|_| progress.cancel())?,
                    Err(mpsc::RecvTimeoutError::Disconnected) => {
                        std::panic::resume_unwind(worker.join().expect_err("it sent nothing"))
                    }
                }
            }
        })
    })
}

/// The name or the path of the boards in a table, judged by its first rows.
#[pyfunction]
pub(crate) fn find_board_column(
    py: Python,
    table: &Bound<PyAny>,
    options: &Bound<PyDict>,
) -> PyResult<String> {
    let (table, keywords) = (input(table)?, Keywords::new(py, Some(options))?);
    jobs::find_board_column(table, &keywords.input()?, keywords.text("answer_column")?.as_deref())
        .map_err(raise)
}
