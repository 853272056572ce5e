//! The groups of flags that several commands share.

use std::path::PathBuf;

use clap::Args;

use super::parse::{self, choice};
use crate::error::{Error, Result};
use crate::format::Endings;
use crate::game::{DEFAULT_SEARCH_LIMIT, Symbols};
use crate::input::InputOptions;
use crate::jobs::MAX_THREADS;
use crate::jobs::split::Splits;
use crate::output::OutputOptions;
use crate::{Format, FormulaGuard, GameOptions, Rules, SolverKind};

const FORMATS: [(&str, Format); 4] = [
    ("csv", Format::Csv),
    ("tsv", Format::Tsv),
    ("jsonl", Format::Jsonl),
    ("parquet", Format::Parquet),
];

#[derive(Args)]
#[command(next_help_heading = "Game")]
pub(super) struct GameFlags {
    /// An octal code, or flip, dawsons-kayles, dawsons-chess or kayles
    #[arg(long, value_name = "CODE", default_value = "0.07")]
    rules: Rules,
    /// The last cell touches the first
    #[arg(long)]
    circular: bool,
    /// Whoever cannot move wins
    #[arg(long)]
    misere: bool,
    /// auto uses Sprague-Grundy values where they apply; search never does
    #[arg(long, default_value = "auto", value_parser = choice(&[("auto", SolverKind::Auto), ("search", SolverKind::Search)]))]
    solver: SolverKind,
    /// Refuse a board whose search may need more positions
    #[arg(long, value_name = "POSITIONS", default_value_t = DEFAULT_SEARCH_LIMIT, value_parser = parse::number)]
    search_limit: u64,
}

impl GameFlags {
    pub(super) fn options(&self) -> GameOptions {
        let Self { circular, misere, solver, search_limit, .. } = *self;
        GameOptions { rules: self.rules.clone(), circular, misere, solver, search_limit }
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
    /// Files of boards; none, or -, is standard input
    #[arg(value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,
    /// The column of the boards, by name or from 1 [default: detected]
    #[arg(long, value_name = "NAME|NUMBER")]
    board_column: Option<String>,
    /// The separator: one character, or tab [default: detected]
    #[arg(long, value_name = "C", value_parser = parse::delimiter)]
    delimiter: Option<u8>,
    /// The first row is data
    #[arg(long)]
    no_header: bool,
    /// Pass over this many lines at the top of each input
    #[arg(long, value_name = "N", default_value_t = 0)]
    skip_rows: u64,
    /// The text encoding, such as windows-1251 [default: detected]
    #[arg(long, value_name = "NAME", value_parser = parse::encoding)]
    encoding: Option<&'static encoding_rs::Encoding>,
    /// The format [default: by name and first bytes]
    #[arg(long, value_name = "F", value_parser = choice(&FORMATS))]
    input_format: Option<Format>,
    #[command(flatten)]
    symbols: SymbolFlags,
    /// Set bad rows aside in this CSV file, and go on
    #[arg(long, value_name = "FILE")]
    pub(super) rejects: Option<PathBuf>,
}

impl InputFlags {
    pub(super) fn options(&self) -> Result<InputOptions> {
        let Self { delimiter, no_header, skip_rows, encoding, input_format: format, .. } = *self;
        let (board_column, symbols) = (self.board_column.clone(), self.symbols.symbols);
        if delimiter.is_some_and(|delimiter| symbols.has(delimiter)) {
            return Err(Error::usage("the delimiter is also a symbol of the boards")
                .help("check --delimiter and --symbols"));
        }
        Ok(InputOptions {
            board_column,
            delimiter,
            no_header,
            skip_rows,
            encoding,
            format,
            symbols,
            ..Default::default()
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct OutputFlags {
    /// The file to write, compressed if it ends in .gz or .zst [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    pub(super) output: Option<PathBuf>,
    /// The format; html is for summarize [default: by name, else csv]
    #[arg(long, value_parser = ["csv", "tsv", "jsonl", "parquet", "html"])]
    format: Option<String>,
    /// Which cells get a ' so that spreadsheets show them as text
    #[arg(long, value_name = "WHICH", default_value = "auto")]
    #[arg(value_parser = choice(&[("auto", FormulaGuard::Auto), ("all", FormulaGuard::All), ("off", FormulaGuard::Off)]))]
    formula_guard: FormulaGuard,
    /// Refuse a board whose output row would be larger
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = parse::size)]
    max_row_bytes: u64,
}

impl OutputFlags {
    fn endings(&self) -> Endings {
        self.output.as_deref().map(Endings::of).unwrap_or_default()
    }

    pub(super) fn is_html(&self) -> bool {
        matches!(self.format.as_ref().unwrap_or(&self.endings().extension).as_str(), "html" | "htm")
    }

    pub(super) fn options(&self, allows_html: bool) -> Result<OutputOptions> {
        let endings = self.endings();
        let named = FORMATS.iter().find(|format| Some(format.0) == self.format.as_deref());
        let format = named
            .map(|format| format.1)
            .or(endings.format().filter(|_| !self.is_html()))
            .unwrap_or_default();
        if self.is_html() && !allows_html {
            return Err(Error::usage("only summarize writes html")
                .help("pass --format csv, tsv, jsonl or parquet"));
        }
        if self.format.is_none()
            && ["xlsx", "xls", "ods", "zip", "bz2", "xz", "feather", "arrow"]
                .contains(&&endings.extension[..])
        {
            return Err(Error::usage(format!(
                "flipgame does not write .{} files",
                endings.extension
            ))
            .help("end the name in .csv, .tsv, .jsonl or .parquet, and perhaps in .gz or .zst"));
        }
        if format == Format::Parquet && endings.compression.is_some() {
            return Err(Error::usage(
                "Parquet is compressed inside, and nothing reads it compressed again",
            )
            .help("end the name in .parquet"));
        }
        Ok(OutputOptions {
            format,
            compression: endings.compression,
            guard: self.formula_guard,
            keep: None,
            max_row_bytes: self.max_row_bytes,
        })
    }
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
pub(super) struct CarryFlags {
    /// The input columns to carry, in this order; '' for none [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    keep: Option<Vec<String>>,
}

impl CarryFlags {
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
    /// What decides the split; key keeps all copies of a game together
    #[arg(long, value_name = "WHAT", default_value = "key", value_parser = ["key", "board"], requires = "split")]
    split_by: String,
    /// Another seed draws the line elsewhere
    #[arg(long, value_name = "S", default_value_t = 0, requires = "split")]
    split_seed: u64,
}

impl SplitFlags {
    pub(super) fn splits(&self) -> Option<Splits> {
        let mut splits = self.split.clone()?;
        (splits.by_board, splits.seed) = (self.split_by == "board", self.split_seed);
        Some(splits)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum When {
    Auto,
    Always,
    Never,
}

#[derive(Args)]
#[command(next_help_heading = "Run")]
pub(super) struct RunFlags {
    /// The number of threads; 0 is one for each core
    #[arg(short = 'j', long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u16).range(..=MAX_THREADS as i64))]
    pub(super) threads: u16,
    /// When to draw the bar; auto is on a terminal
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    #[arg(value_parser = choice(&[("auto", When::Auto), ("always", When::Always), ("never", When::Never)]))]
    pub(super) progress: When,
    /// No bar, notices or summary
    #[arg(short, long)]
    pub(super) quiet: bool,
}
