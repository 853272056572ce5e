//! What surrounds every job: its files, which are checked against each other and committed together.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use super::options::{MAX_THREADS, MaxRejects, RowOptions, RunOptions};
use super::summary::Summary;
use crate::base::{Error, OptionStyle, Result, counted, grouped, spelled};
use crate::batch::Table;
use crate::game::values::MAX_RUN_WITHOUT_PERIOD;
use crate::game::{Engine, GameOptions, Interrupt};
use crate::input::{self, Input, Source};
use crate::output::file::{Identity, OutputFile};
use crate::output::{Destination, Output, OutputOptions, Rejects};
use crate::run::Progress;

/// The options that all jobs have.
pub(super) struct Common<'o> {
    pub(super) game: &'o GameOptions,
    pub(super) output: &'o OutputOptions,
    pub(super) run: &'o RunOptions,
    /// If the job reads rows.
    pub(super) rows: Option<&'o RowOptions>,
    pub(super) may_be_page: bool,
}

/// What all threads of a job share.
pub(super) struct Job {
    pub(super) engine: Arc<Engine>,
    pub(super) threads: usize,
    pub(super) progress: Progress,
    pub(super) max_row_bytes: u64,
    pub(super) option_style: OptionStyle,
    has_failed: Arc<AtomicBool>,
}

/// What a job writes to. Only the thread whose turn it is has them.
pub(super) struct Outputs<'a> {
    pub(super) main: Destination<'a>,
    pub(super) scores: Option<Destination<'a>>,
    pub(super) rejects: Option<Rejects<'a>>,
    pub(super) max_rejects: Option<MaxRejects>,
    pub(super) summary: Summary,
}

impl Job {
    /// Other workers may be deep in a search whose answer nobody needs now.
    pub(super) fn stop(&self) {
        self.has_failed.store(true, Relaxed);
    }

    /// A table whose metadata tells the game and the version.
    pub(super) fn described(&self, mut table: Table) -> Table {
        let variant = &self.engine.variant;
        let notes = [
            ("version", env!("CARGO_PKG_VERSION").to_string()),
            ("rules", variant.rules.to_string()),
            ("circular", variant.circular.to_string()),
            ("misere", variant.misere.to_string()),
        ];
        table.metadata.extend(notes.map(|(key, value)| (format!("flipgame.{key}"), value)));
        table
    }

    /// Finds the values of long runs step by step, so that the progress shows.
    pub(super) fn prepare_values(&self, run: usize) -> Result<()> {
        let mut sequence = self.engine.sequence();
        let stepped = if run <= sequence.limit { run } else { 0 };
        let steps = (0..stepped).step_by(MAX_RUN_WITHOUT_PERIOD >> 9).skip(1);
        let reached = steps.chain([run]).try_for_each(|step| {
            sequence
                .reach(step, &self.engine.interrupt)
                .map(|()| self.progress.set_values(step, run))
        });
        self.progress.set_values(0, 0);
        reached
    }
}

impl Outputs<'_> {
    /// A share can be judged only once all rows are read.
    pub(super) fn check_rejects(&self, is_complete: bool) -> Result<()> {
        let Summary { boards, filtered_rows, rejected_rows, .. } = self.summary;
        let rows = boards + filtered_rows + rejected_rows;
        let cause = match self.max_rejects {
            Some(MaxRejects::Rows(most)) if rejected_rows > most => format!(
                "more than {} {} bad",
                counted(most, "row"),
                if most == 1 { "is" } else { "are" }
            ),
            Some(MaxRejects::Percent(most))
                if is_complete && 100.0 * rejected_rows as f64 > most * rows as f64 =>
            {
                format!(
                    "{} of {} are bad, which is more than {most}%",
                    grouped(rejected_rows),
                    counted(rows, "row")
                )
            }
            _ => return Ok(()),
        };
        Err(Error::data(cause).help("the rejects show them; mend them, or raise `max_rejects`"))
    }

    /// The rejects are kept if they are why the job failed, or if a pipe's reader has left.
    fn commit(&mut self, worked: Result<()>) -> Result<()> {
        let worked =
            worked.and_then(|()| self.check_rejects(true)).and_then(|()| self.main.finish());
        let worked = worked.and_then(|()| self.scores.iter_mut().try_for_each(Destination::finish));
        self.summary.guarded_cells = self.main.guarded;
        let keeps_rejects = worked.as_ref().err().is_none_or(|error| {
            error.is_closed_pipe()
                || self.check_rejects(true).is_err_and(|excess| excess.reason() == error.reason())
        });
        let rejects = self
            .rejects
            .take()
            .filter(|_| keeps_rejects)
            .map(Rejects::finish)
            .transpose()?
            .flatten();
        let tables = self
            .scores
            .iter_mut()
            .chain([&mut self.main])
            .filter_map(|table| table.file.take())
            .filter(|_| worked.is_ok());
        OutputFile::commit_all(rejects.into_iter().chain(tables).collect()).and(worked)
    }
}

/// Opens a job's files, lets `work` fill them, and gives them their names.
pub(super) fn run<'i, 'a>(
    common: Common,
    inputs: Vec<Input<'i>>,
    (main, scores): (Output<'a>, Option<Output<'a>>),
    work: impl FnOnce(&Job, Vec<Source<'i>>, &mut Outputs<'a>) -> Result<()>,
) -> Result<Summary> {
    let Common { game, output, run, rows, may_be_page } = common;
    let style = |error: Error| error.with_option_style(run.option_style);
    let rejects = rows.and_then(|rows| rows.rejects.clone()).map(Output::Path);
    let paths = inputs
        .iter()
        .filter_map(|input| if let Input::Path(path) = input { Identity::of(path) } else { None });
    let mut read: Vec<_> = paths.collect();
    let sources = input::list(inputs);
    read.extend(
        sources.iter().flatten().filter_map(|source| Identity::of_open(source.metadata.as_ref()?)),
    );
    let summary_output = run.summary.clone().map(Output::Path);
    check_distinct(
        &read,
        [Some(&main), scores.as_ref(), rejects.as_ref(), summary_output.as_ref()],
    )
    .map_err(style)?;
    let summary_file = run.summary.as_deref().map(OutputFile::create).transpose().map_err(style)?;

    let mut summary = Summary::default();
    let done = sources.and_then(|sources| {
        let max_rejects = rows.and_then(|rows| rows.max_rejects);
        if max_rejects.is_some() && rejects.is_none() {
            return Err(Error::usage("`max_rejects` limits the rows that are set aside")
                .help("name a file for them with `rejects`"));
        }
        let by_name = OutputOptions { format: None, ..output.clone() };
        let mut outputs = Outputs {
            main: Destination::open(main, output, may_be_page)?,
            scores: scores.map(|scores| Destination::open(scores, &by_name, true)).transpose()?,
            rejects: rejects
                .map(|rejects| Destination::open(rejects, &by_name, false).and_then(Rejects::start))
                .transpose()?,
            max_rejects,
            summary: Summary {
                rejects_file: rows
                    .and_then(|rows| rows.rejects.as_deref())
                    .map(Path::to_string_lossy)
                    .map(String::from),
                ..Summary::default()
            },
        };
        let worked = work(&start(game, output, run, &sources), sources, &mut outputs);
        let committed = outputs.commit(worked);
        summary = outputs.summary;
        committed
    });
    for line in summary.notices.iter_mut().chain(&mut summary.findings).chain(&mut summary.warnings)
    {
        *line = spelled(line, run.option_style);
    }
    let done = done.map_err(style);
    let reported =
        summary_file.map_or(Ok(()), |file| write_summary(file, &summary, done.as_ref().err()));
    match done {
        Err(error) if !error.is_closed_pipe() => Err(error),
        done => reported.map_err(style).and(done).map(|()| summary),
    }
}

/// Asking reads several files, which is much of a job on one board.
pub(super) static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

fn start(game: &GameOptions, output: &OutputOptions, run: &RunOptions, sources: &[Source]) -> Job {
    let threads = match run.threads {
        0 => *CORES,
        threads => threads.min(MAX_THREADS),
    };
    let (progress, has_failed) = (run.progress.clone(), Arc::<AtomicBool>::default());
    progress.start(
        sources
            .iter()
            .map(|source| Some(source.metadata.as_ref()?.len()))
            .sum::<Option<_>>()
            .unwrap_or(0),
    );
    let watched = (progress.clone(), has_failed.clone());
    let engine = Engine::new(
        game,
        threads,
        Interrupt::when(move || watched.0.is_cancelled() || watched.1.load(Relaxed)),
    );
    Job {
        engine,
        threads,
        progress,
        max_row_bytes: output.max_row_bytes,
        option_style: run.option_style,
        has_failed,
    }
}

fn check_distinct(inputs: &[Identity], outputs: [Option<&Output>; 4]) -> Result<()> {
    let roles = ["the output", "the scores", "the rejects", "the summary"];
    let outputs: Vec<_> = outputs
        .into_iter()
        .zip(roles)
        .filter_map(|(output, role)| Some((output?.identity(), output?.is_stdout(), role)))
        .collect();
    for (index, ((name, identity), is_stdout, _)) in outputs.iter().enumerate() {
        let earlier = outputs[..index].iter().find(|other| {
            (*is_stdout && other.1) || (identity.is_some() && *identity == other.0.1)
        });
        let as_input =
            identity.as_ref().filter(|identity| inputs.contains(identity)).map(|_| "an input");
        if let Some(role) = as_input.or(earlier.map(|other| other.2)) {
            return Err(Error::usage(format!("it is also {role}, which would be overwritten"))
                .in_file(name)
                .help("write to another file"));
        }
    }
    Ok(())
}

fn write_summary(mut file: OutputFile, summary: &Summary, error: Option<&Error>) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Run<'a> {
        status: &'a str,
        error: Option<String>,
        #[serde(flatten)]
        summary: &'a Summary,
    }
    let error = error.filter(|error| !error.is_closed_pipe()).map(Error::to_string);
    let run = Run { status: if error.is_some() { "failed" } else { "ok" }, error, summary };
    let text = serde_json::to_string_pretty(&run).map_err(std::io::Error::from);
    text.and_then(|text| writeln!(file, "{text}"))
        .map_err(|error| Error::io("write the summary", error).in_file(file.name()))?;
    OutputFile::commit_all(vec![file])
}
