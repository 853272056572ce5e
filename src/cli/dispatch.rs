//! From each command's flags to its job.

use std::io::Write;

use clap::CommandFactory;

use super::commands::{
    AnalyzeFlags, CensusFlags, Cli, Command, GenerateFlags, GradeFlags, ShowFlags, SummarizeFlags,
    ValuesFlags,
};
use super::flags::{as_input, as_output};
use super::launch::{Launch, say};
use crate::jobs::{
    self, Analyze, Census, Generate, Grade, Judge, OutputOptions, Summarize, Values,
};
use crate::{Board, Error, Rules};

pub(super) fn dispatch(command: Command) -> Result<(), Error> {
    match command {
        Command::Analyze(flags) => analyze(flags),
        Command::Show(flags) => show(flags),
        Command::Generate(flags) => generate(flags),
        Command::Summarize(flags) => summarize(flags),
        Command::Grade(flags) => grade(flags),
        Command::Values(flags) => values(flags),
        Command::Census(flags) => census(flags),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "flipgame", &mut script);
            let mut stdout = std::io::stdout();
            stdout.write_all(&script).and_then(|()| stdout.flush()).map_err(Error::output)
        }
    }
}

fn analyze(flags: AnalyzeFlags) -> Result<(), Error> {
    let launch = Launch { run: &flags.run, output: &flags.output, input: Some(&flags.input) };
    launch.start(|output, run| {
        let options = Analyze {
            solve: flags.solve,
            columns: flags.columns,
            per_move: flags.per_move,
            keep: flags.carry.names(),
            split: flags.split.splits(),
            task: flags.task,
            dry_run: flags.input.dry_run,
            game: flags.game.options()?,
            input: flags.input.options(),
            rows: flags.input.rows(),
            output: flags.carry.output_options(&flags.output),
            run,
        };
        jobs::analyze(flags.input.inputs(), output, &options)
    })
}

fn grade(flags: GradeFlags) -> Result<(), Error> {
    let launch = Launch { run: &flags.run, output: &flags.output, input: Some(&flags.input) };
    launch.start(|output, run| {
        let GradeFlags { task, answer_kind, index_base, extract, .. } = flags;
        let options = Grade {
            answer_column: flags.answer_column,
            judge: Judge { task, answer_kind, index_base, extract },
            show_answer: flags.show_answer,
            show_method: flags.show_method,
            samples: flags.samples,
            by: flags.by,
            cluster: flags.cluster,
            baseline: flags.baseline,
            pass_at: flags.pass_at,
            keep: flags.carry.names(),
            dry_run: flags.input.dry_run,
            game: flags.game.options()?,
            input: flags.input.options(),
            rows: flags.input.rows(),
            output: flags.carry.output_options(&flags.output),
            run,
        };
        jobs::grade(flags.input.inputs(), output, flags.scores.as_deref().map(as_output), &options)
    })
}

fn summarize(flags: SummarizeFlags) -> Result<(), Error> {
    let launch = Launch { run: &flags.run, output: &flags.output, input: Some(&flags.input) };
    launch.start(|output, run| {
        let options = Summarize {
            by: Some(flags.by),
            dry_run: flags.input.dry_run,
            game: flags.game.options()?,
            input: flags.input.options(),
            rows: flags.input.rows(),
            output: flags.output.options(),
            run,
        };
        jobs::summarize(flags.input.inputs(), output, &options)
    })
}

fn generate(flags: GenerateFlags) -> Result<(), Error> {
    let GenerateFlags { length, count, density, balance, unique, .. } = flags;
    let seed = count.map(|_| flags.seed.unwrap_or_else(pick_seed));
    let launch = Launch { run: &flags.run, output: &flags.output, input: None };
    launch.start(|output, run| {
        let options = Generate {
            length,
            count,
            seed,
            density,
            balance,
            unique,
            split: flags.split.splits(),
            symbols: flags.symbols.symbols,
            game: flags.game.options()?,
            output: OutputOptions {
                partition_by: flags.partitions.partition_by,
                ..flags.output.options()
            },
            run,
        };
        jobs::generate(flags.exclude.iter().map(|path| as_input(path)).collect(), output, &options)
    })
}

/// The seed is printed even under `--quiet`, since without it the boards cannot be made again.
fn pick_seed() -> u64 {
    let seed = Generate::random_seed();
    say(format_args!("seed {seed} (--seed {seed} gives these boards again)"));
    seed
}

fn values(flags: ValuesFlags) -> Result<(), Error> {
    let launch = Launch { run: &flags.run, output: &flags.output, input: None };
    launch.start(|output, run| {
        super::wait_for_unsaved_work(&run.progress);
        let options = Values {
            up_to: flags.up_to,
            period: flags.period,
            records: flags.records,
            rare: flags.rare,
            b_file: flags.b_file,
            checkpoint: flags.checkpoint,
            genus: flags.genus,
            quotient: flags.quotient,
            presentation: flags.presentation,
            max_order: flags.max_order,
            codes: Vec::new(),
            games: Some(flags.game.rules().parse()?),
            game: flags.game.with_rules(Rules::default()),
            output: flags.output.options(),
            run,
        };
        jobs::values(output, &options)
    })
}

fn census(flags: CensusFlags) -> Result<(), Error> {
    let launch = Launch { run: &flags.run, output: &flags.output, input: None };
    launch.start(|output, run| {
        let CensusFlags { length, by, density, example, .. } = flags;
        let options = Census {
            length,
            by,
            density,
            example,
            symbols: flags.symbols.symbols,
            game: flags.game.options()?,
            output: flags.output.options(),
            run,
        };
        jobs::census(output, &options)
    })
}

fn show(flags: ShowFlags) -> Result<(), Error> {
    let (board, symbols) = (&flags.board, flags.symbols.symbols);
    // A board may begin with dashes, so the parser takes a mistyped flag for the board.
    let looks_like_flag =
        board.starts_with('-') && board.trim_start_matches('-').starts_with(char::is_alphabetic);
    if looks_like_flag && Board::parse_with(board, symbols).is_err() {
        let cause =
            format!("{board:?} is neither a flag of show nor a board; see flipgame show --help");
        return Err(Error::usage(cause));
    }
    let show = if flags.all { jobs::show_in_full } else { jobs::show };
    let text = show(board, symbols, &flags.game.options()?)?;
    anstream::stdout().write_all(text.as_bytes()).map_err(Error::output)
}
