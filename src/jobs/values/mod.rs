//! Research on one game: the values of single runs, their period, and the misère quotient.

mod checkpoint;
mod list;
mod page;
mod periods;
mod quotients;
mod sequence;

use std::path::PathBuf;

use crate::base::option_values::{not_offered, number};
use crate::base::{Error, Result};
use crate::formats::format::Format;
use crate::game::quotient::Effort;
use crate::game::{Rules, RunGames};
use crate::game_options::{GameOptions, SolverKind};
use crate::pipeline::job::Job;
use crate::pipeline::job::options::RunOptions;
use crate::pipeline::job::setup::JobSetup;
use crate::pipeline::job::summary::{Subject, Summary};
use crate::pipeline::output::destination::Destination;
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use periods::PeriodSearch;

/// The options of [`values`].
#[derive(Clone, Debug, Default, clap::Args)]
#[command(mut_args(not_offered(&["resume", "replace", "partition_by"])))]
#[command(mut_arg("rules", takes_several_games))]
#[non_exhaustive]
pub struct Values {
    /// The longest run, or ring.
    #[arg(long, value_name = "N", value_parser = number::<u64>)]
    pub up_to: u64,
    /// Write only the period that these lengths prove, and where it starts.
    #[arg(long)]
    pub period: bool,
    /// Write only the runs whose value is larger than all before it.
    #[arg(long)]
    pub records: bool,
    /// Write only the rare runs. A notice says what makes a run rare.
    #[arg(long)]
    pub rare: bool,
    /// Write "length grundy" on each line, without a header, as the OEIS takes it.
    #[arg(long)]
    pub b_file: bool,
    /// Save the values here as they are found, and go on from what the file holds.
    #[arg(long, value_name = "FILE")]
    pub checkpoint: Option<PathBuf>,
    /// In misère play: add the column genus.
    #[arg(long)]
    pub genus: bool,
    /// In misère play: write the size of the quotient up to each length.
    #[arg(long)]
    pub quotient: bool,
    /// In misère play: write the quotient's generators and relations as JSON.
    #[arg(long)]
    pub presentation: bool,
    /// The most elements that a quotient may have on the way: 8,192 by default, and up to 65,535.
    #[arg(long, value_name = "N", value_parser = number::<u64>, hide_short_help = true)]
    pub max_order: Option<u64>,
    /// Takes the place of the game's own rules. It may name games that split a run without
    /// flipping, and with `period` several games.
    #[arg(skip)]
    pub games: Option<RunGames>,
    /// How to write.
    #[command(flatten)]
    pub output: OutputOptions,
    /// The game.
    #[command(flatten)]
    pub game: GameOptions,
    /// Threads, progress and cancelling.
    #[command(flatten)]
    pub run: RunOptions,
}

/// `Command` reads all the games of this option into `games`.
fn takes_several_games(rules: clap::Arg) -> clap::Arg {
    let first_game = |text: &str| text.parse().map(|games: RunGames| games.codes()[0].clone());
    rules
        .value_parser(first_game)
        .help("An octal code or a name, also grundy and 4.x; for a period also A,B or A..B")
}

/// What the job writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ValuesOutput {
    List,
    Period,
    Records,
    Rare,
    BFile,
    Genus,
    Quotient,
    Presentation,
}

impl Values {
    /// The game, and the codes to scan in its place.
    fn games(&self) -> (GameOptions, &[Rules]) {
        let Some(games) = &self.games else { return (self.game.clone(), &[]) };
        let game = GameOptions { rules: games.codes()[0].clone(), ..self.game.clone() };
        (game, if games.is_list() { games.codes() } else { &[] })
    }

    /// The one kind of output that the options ask for.
    fn wanted_output(&self) -> Result<ValuesOutput> {
        let flags = [
            (self.quotient, "quotient", ValuesOutput::Quotient),
            (self.presentation, "presentation", ValuesOutput::Presentation),
            (self.genus, "genus", ValuesOutput::Genus),
            (self.period, "period", ValuesOutput::Period),
            (self.records, "records", ValuesOutput::Records),
            (self.rare, "rare", ValuesOutput::Rare),
            (self.b_file, "b_file", ValuesOutput::BFile),
        ];
        let mut given = flags.into_iter().filter(|flag| flag.0);
        let Some((_, name, wanted)) = given.next() else { return Ok(ValuesOutput::List) };
        let GameOptions { misere, circular, solver, .. } = self.game;
        let is_plain = !misere && !circular && solver == SolverKind::Auto;
        Err(match (wanted, given.next()) {
            (_, Some((_, other, _))) => {
                Error::usage(format!("`{name}` and `{other}` ask for different outputs"))
                    .help("pass one of them")
            }
            (ValuesOutput::Quotient | ValuesOutput::Presentation | ValuesOutput::Genus, _)
                if !misere =>
            {
                Error::usage(format!("`{name}` describes misère play")).help("pass `misere`")
            }
            (ValuesOutput::Presentation, _) if circular => {
                Error::usage("a `presentation` is that of runs, not of rings")
                    .help("leave `circular` out")
            }
            (ValuesOutput::Records | ValuesOutput::Rare | ValuesOutput::BFile, _) if !is_plain => {
                Error::usage(format!("`{name}` is for the values of runs in normal play"))
                    .help("leave out `misere`, `circular` and `solver`")
            }
            _ => return Ok(wanted),
        })
    }

    /// Refuses the options that `wanted` would leave without effect.
    fn check(&self, wanted: ValuesOutput, output: &Destination) -> Result<()> {
        let (game, codes) = self.games();
        let uses_values = !game.misere && game.solver == SolverKind::Auto;
        let builds_quotient = matches!(wanted, ValuesOutput::Quotient | ValuesOutput::Presentation);
        let splits = codes.iter().chain([&game.rules]).any(Rules::splits_without_flipping);
        let (cause, help) = if !codes.is_empty() && wanted != ValuesOutput::Period {
            ("several `rules` are scanned for their periods alone", "pass `period`, or one code")
        } else if splits && (game.circular || game.solver != SolverKind::Auto) {
            (
                "a game that splits without flipping has no rings and no boards to search",
                "leave out `circular` and `solver`",
            )
        } else if self.checkpoint.is_some() && !(uses_values && codes.is_empty()) {
            (
                "a `checkpoint` holds the values of one game in normal play",
                "leave out `misere` and `solver`, and give one code",
            )
        } else if self.max_order.is_some() && !builds_quotient {
            ("`max_order` limits a quotient", "pass `quotient` or `presentation`")
        } else if self.max_order.is_some_and(|order| !(1..=u16::MAX.into()).contains(&order)) {
            ("`max_order` is out of range", "give a number from 1 to 65,535")
        } else if output.format == Format::Html
            && (wanted != ValuesOutput::List || !uses_values || game.circular)
        {
            (
                "the page shows all values of runs in normal play",
                "write csv, tsv, jsonl or parquet, or give only `rules` and `up_to`",
            )
        } else if output.is_typed
            && matches!(wanted, ValuesOutput::BFile | ValuesOutput::Presentation)
        {
            (
                "a `b_file` or a `presentation` is text, not a table",
                "give `output` a .txt or .json file",
            )
        } else {
            return Ok(());
        };
        Err(Error::usage(cause).help(help))
    }
}

/// Writes `length`, `outcome` and `grundy` for one run, or one full ring, of each length from 0 on.
///
/// ```
/// use flipgame::jobs::{self, Output, Values};
///
/// let mut options = Values::default();
/// options.up_to = 1000;
/// options.period = true;
/// let mut csv = Vec::new();
/// jobs::values(Output::Writer(&mut csv), &options)?;
/// assert_eq!(csv, b"rules,period,preperiod,searched_to,max_value\n0.07,34,53,175,9\n");
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn values(output: Output, options: &Values) -> Result<Summary, Error> {
    let (game, _) = options.games();
    // A quotient's rows reach a file only at the end, so a signal has to wait for that.
    let keeps_rows = options.quotient && matches!(output, Output::Path(_) | Output::Folder(_));
    let _unsaved = keeps_rows.then(|| options.run.progress.hold_unsaved_work());
    let mut setup = JobSetup::new(output, &game, &options.output, &options.run);
    setup.other_file = options.checkpoint.as_deref().zip(Some("the checkpoint"));
    setup.allows_html = true;
    setup.recipe = Some(format!("values {}", options.up_to));
    let (job, _, mut outputs) = setup.open()?;
    let result = write_output(options, &job, &mut outputs);
    outputs.finish(result)
}

fn write_output(options: &Values, job: &Job, outputs: &mut Outputs) -> Result<()> {
    let (game, codes) = options.games();
    let wanted = options.wanted_output()?;
    options.check(wanted, &outputs.main)?;
    let up_to = options.up_to.min(i64::MAX as u64 / 4) as usize;
    outputs.summary.subject = Subject::Lengths;
    if !codes.is_empty() {
        periods::scan(job, outputs, &game, codes, up_to)
    } else if game.misere {
        misere_play(job, outputs, options, wanted, up_to)
    } else {
        normal_play(job, outputs, options, wanted, up_to)
    }
}

fn normal_play(
    job: &Job,
    outputs: &mut Outputs,
    options: &Values,
    wanted: ValuesOutput,
    up_to: usize,
) -> Result<()> {
    let by_search = wanted == ValuesOutput::List && !job.engine.uses_theory;
    if by_search {
        list::check_search_limit(job, up_to)?;
    }
    let sequence = sequence::compute(job, options.checkpoint.as_deref(), up_to)?;
    let period = PeriodSearch::of_values(&job.engine.variant, &sequence, up_to);
    outputs.summary.findings.push(period.sentence(&job.engine.variant));
    match wanted {
        _ if by_search => list::write_searched(job, outputs, up_to),
        ValuesOutput::Period => period.write(job, outputs, up_to),
        ValuesOutput::Records => list::write_records(job, outputs, &sequence, up_to),
        ValuesOutput::Rare => list::write_rare(job, outputs, &sequence, up_to),
        ValuesOutput::BFile => list::write_b_file(job, outputs, &sequence, up_to),
        _ if outputs.main.format == Format::Html => page::write(job, outputs, &sequence, up_to),
        _ => list::write_values(job, outputs, &sequence, up_to),
    }
}

fn misere_play(
    job: &Job,
    outputs: &mut Outputs,
    options: &Values,
    wanted: ValuesOutput,
    up_to: usize,
) -> Result<()> {
    let engine = &job.engine;
    if let Some(order) = options.max_order {
        engine.quotient_builder(false).max_order = order as usize;
    }
    match wanted {
        ValuesOutput::Period => {}
        ValuesOutput::Quotient => quotients::write_sizes(job, outputs, up_to)?,
        ValuesOutput::Presentation => quotients::write_presentation(job, outputs, up_to)?,
        ValuesOutput::Genus => list::write_genera(job, outputs, options.game.search_limit, up_to)?,
        _ => {
            list::check_search_limit(job, up_to)?;
            list::write_searched(job, outputs, up_to)?;
        }
    }
    let effort = if wanted == ValuesOutput::Period { Effort::FULL } else { Effort::QUICK };
    let period = PeriodSearch::of_quotient(engine, up_to, effort)?;
    outputs.summary.findings.push(period.sentence(&engine.variant));
    if wanted == ValuesOutput::Period { period.write(job, outputs, up_to) } else { Ok(()) }
}
