//! The groups of flags that several commands share.

use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::parse;
use crate::jobs::{
    BadFiles, ColumnTypes, Filter, Input, InputOptions, MAX_THREADS, MaxRejects, Output,
    OutputOptions, Quote, RowOptions, RunOptions, SplitBy, Splits,
};
use crate::{Error, Format, FormulaGuard, GameOptions, Rules, SolverKind, Symbols};

/// An option as a flag: `search_limit=5` is `--search-limit 5`.
pub(super) fn as_flag(option: &str) -> String {
    let (name, value) = option
        .split_once('=')
        .map_or((option, String::new()), |(name, value)| (name, format!(" {value}")));
    format!("--{}{value}", name.replace('_', "-"))
}

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) fn as_input(path: &Path) -> Input<'static> {
    if is_dash(path) { Input::Stdin } else { Input::Path(path.into()) }
}

pub(super) fn as_output(path: &Path) -> Output<'static> {
    if is_dash(path) { Output::Stdout } else { Output::at(path) }
}

fn as_path(path: &Option<PathBuf>) -> Option<PathBuf> {
    path.as_deref().map(|path| if is_dash(path) { "/dev/stdout".into() } else { path.into() })
}

#[derive(Args)]
#[command(next_help_heading = "Game")]
pub(super) struct GameFlags {
    /// The moves that are allowed: an octal code, or flip, dawsons-kayles, dawsons-chess or kayles
    /// (values also takes grundy, and codes that begin with "4.") [default: flip]
    #[arg(long, value_name = "CODE")]
    rules: Option<String>,
    /// The last cell touches the first
    #[arg(long)]
    circular: bool,
    /// Whoever cannot move wins
    #[arg(long)]
    misere: bool,
    /// auto uses Grundy values and misère quotients where it can; search tries the moves out
    #[arg(long, default_value = "auto")]
    solver: SolverKind,
    /// Refuse a board whose search may need more positions
    #[arg(long, value_name = "POSITIONS", default_value_t = GameOptions::default().search_limit, value_parser = parse::number)]
    search_limit: u64,
}

impl GameFlags {
    pub(super) fn rules(&self) -> &str {
        self.rules.as_deref().unwrap_or("flip")
    }

    pub(super) fn options(&self) -> Result<GameOptions, Error> {
        Ok(self.with_rules(self.rules().parse()?))
    }

    pub(super) fn with_rules(&self, rules: Rules) -> GameOptions {
        let Self { circular, misere, solver, search_limit, .. } = *self;
        GameOptions {
            rules,
            circular,
            misere,
            solver,
            search_limit,
            rules_are_named: self.rules.is_some(),
        }
    }
}

#[derive(Args)]
pub(super) struct SymbolFlags {
    /// The characters for + and -, such as 10
    #[arg(long, value_name = "AB", default_value = "+-", allow_hyphen_values = true)]
    pub(super) symbols: Symbols,
}

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub(super) struct InputFlags {
    /// Files or folders of boards; none, or -, is standard input
    #[arg(value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,
    /// The column of the boards, by name, from 1, or as a path such as doc.board [default: detected]
    #[arg(long, value_name = "NAME|NUMBER")]
    board_column: Option<String>,
    /// The separator: one character, or tab [default: detected]
    #[arg(long, value_name = "C", value_parser = parse::delimiter)]
    delimiter: Option<u8>,
    /// Whether " encloses cells [default: double; in TSV, a quote that cannot enclose a cell is text]
    #[arg(long, value_name = "HOW")]
    quote: Option<Quote>,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Pass over this many lines at the top of each input
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_rows: u64,
    /// The text encoding, such as windows-1252 [default: UTF-8, or by byte-order mark]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The format [default: by name and first bytes]
    #[arg(long, value_name = "F")]
    input_format: Option<Format>,
    #[command(flatten)]
    symbols: SymbolFlags,
    /// The inputs may differ in their columns; a missing cell is null
    #[arg(long)]
    union: bool,
    /// Add a column of this name, with each row's file
    #[arg(long, value_name = "NAME")]
    source_column: Option<String>,
    /// Give carried columns a type: int, float, bool, date, timestamp or text
    #[arg(long, value_name = "NAME=TYPE,…")]
    types: Option<ColumnTypes>,
    /// Whether a file that cannot be read stops the job, or is named and skipped
    #[arg(long, value_name = "WHAT", default_value = "fail")]
    bad_files: BadFiles,
    /// Read the files of an unfinished folder, or of a table with a log, as they lie
    #[arg(long)]
    raw_files: bool,
    /// Print how each input would be read and what would be written, and write nothing
    #[arg(long)]
    pub(super) dry_run: bool,
    /// Keep only rows that pass; also !=, <, <=, > and >=. Repeat the flag for "and"
    #[arg(long = "where", value_name = "COLUMN=VALUE")]
    filters: Vec<Filter>,
    /// Past this many bad rows, fail and write only the rejects
    #[arg(long, value_name = "N|P%")]
    max_rejects: Option<MaxRejects>,
    /// Set bad rows aside in this file, and go on
    #[arg(long, value_name = "FILE")]
    pub(super) rejects: Option<PathBuf>,
}

impl InputFlags {
    pub(super) fn inputs(&self) -> Vec<Input<'static>> {
        if self.inputs.is_empty() {
            vec![Input::Stdin]
        } else {
            self.inputs.iter().map(|path| as_input(path)).collect()
        }
    }

    pub(super) fn options(&self) -> InputOptions {
        InputOptions {
            board_column: self.board_column.clone(),
            delimiter: self.delimiter,
            quote: self.quote,
            no_header: self.no_header,
            skip_rows: self.skip_rows,
            encoding: self.encoding.clone(),
            format: self.input_format,
            symbols: self.symbols.symbols,
            union: self.union,
            source_column: self.source_column.clone(),
            types: self.types.clone().unwrap_or_default(),
            bad_files: self.bad_files,
            raw_files: self.raw_files,
            ..InputOptions::default()
        }
    }

    pub(super) fn rows(&self) -> RowOptions {
        RowOptions {
            filters: self.filters.clone(),
            rejects: as_path(&self.rejects),
            max_rejects: self.max_rejects,
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputFlags {
    /// The file to write, compressed if it ends in .gz or .zst; FOLDER/ gets a part for each input
    /// [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: Option<PathBuf>,
    /// The format; html is for summarize, census and values [default: by name, else csv]
    #[arg(long)]
    format: Option<Format>,
    /// Which cells get a ' so that spreadsheets show them as text
    #[arg(long, value_name = "WHICH", default_value = "auto")]
    formula_guard: FormulaGuard,
    /// Begin CSV and TSV with a byte-order mark, which Excel needs to show accents
    #[arg(long)]
    bom: bool,
    /// Refuse a board whose output row would be larger
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = parse::size)]
    max_row_bytes: u64,
    /// With -o FOLDER/: keep the parts of inputs that this job does not name
    #[arg(long)]
    append: bool,
    /// With -o FOLDER/: remove the parts of inputs that this job does not name
    #[arg(long)]
    overwrite: bool,
}

impl OutputFlags {
    pub(super) fn output(&self) -> Output<'static> {
        self.output.as_deref().map_or(Output::Stdout, as_output)
    }

    pub(super) fn options(&self) -> OutputOptions {
        let Self { format, formula_guard, max_row_bytes, append, overwrite, bom, .. } = *self;
        OutputOptions {
            format,
            formula_guard,
            max_row_bytes,
            append,
            overwrite,
            bom,
            ..OutputOptions::default()
        }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct CarryFlags {
    /// The input columns to carry, in this order; '' for none [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    keep: Option<Vec<String>>,
    /// A result replaces the input column of its name, instead of renaming it to input_NAME
    #[arg(long)]
    replace: bool,
    /// With -o FOLDER/: keep each finished part whose input and options are unchanged
    #[arg(long)]
    resume: bool,
    #[command(flatten)]
    partitions: PartitionFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct PartitionFlags {
    /// With -o FOLDER/: put the parts into name=value folders by these columns
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(super) partition_by: Vec<String>,
}

impl CarryFlags {
    pub(super) fn output_options(&self, output: &OutputFlags) -> OutputOptions {
        let partition_by = self.partitions.partition_by.clone();
        OutputOptions {
            partition_by,
            resume: self.resume,
            replace: self.replace,
            ..output.options()
        }
    }

    pub(super) fn names(&self) -> Option<Vec<String>> {
        self.keep.as_ref().map(|names| {
            names
                .iter()
                .map(|name| name.trim().to_string())
                .filter(|name| !name.is_empty())
                .collect()
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Split")]
pub(super) struct SplitFlags {
    /// Add a split column, such as train=0.8,test=0.2
    #[arg(long, value_name = "NAME=SHARE,…")]
    split: Option<Splits>,
    /// What decides the split; game keeps all boards together that play alike
    #[arg(long, value_name = "WHAT", default_value = "game", requires = "split")]
    split_by: SplitBy,
    /// A different seed assigns the boards to different splits
    #[arg(long, value_name = "S", default_value_t = 0, requires = "split")]
    split_seed: u64,
}

impl SplitFlags {
    pub(super) fn splits(&self) -> Option<Splits> {
        let mut splits = self.split.clone()?;
        (splits.by, splits.seed) = (self.split_by, self.split_seed);
        Some(splits)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum When {
    Auto,
    Always,
    Never,
    /// One JSON object a line, about once a second and at the end
    Json,
}

#[derive(Args)]
#[command(next_help_heading = "Run")]
pub(super) struct RunFlags {
    /// The number of threads; 0 is one for each core
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=MAX_THREADS as i64))]
    pub(super) threads: u16,
    /// When to draw the progress bar on standard error; auto draws it on a terminal
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub(super) progress: When,
    /// No bar, notes or closing counts; warnings stay
    #[arg(short, long)]
    pub(super) quiet: bool,
    /// Write the run's counts to this file as JSON, also when it fails
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl RunFlags {
    pub(super) fn options(&self) -> RunOptions {
        RunOptions {
            threads: self.threads.into(),
            summary: as_path(&self.summary),
            option_style: as_flag,
            ..RunOptions::default()
        }
    }
}
