//! What to read, and how.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::{Deserialize, Serialize};

use super::csv::dialect::Quote;
use super::field_types::ColumnTypes;
use super::format::Format;
use crate::base::option_values::{delimiter, number};
use crate::base::{Error, Result};
use crate::game::Symbols;

/// What to do with an input file that cannot be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum BadFiles {
    /// Stop the job.
    #[default]
    Fail,
    /// Name the file in the summary, and go on with the next.
    Skip,
}

/// The sign between the whole part of a number and its fraction. The other sign separates
/// thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[non_exhaustive]
pub enum DecimalMark {
    /// As in 1,250.75.
    #[value(name = ".")]
    #[serde(rename = ".")]
    Point,
    /// As in 1.250,75.
    #[value(name = ",")]
    #[serde(rename = ",")]
    Comma,
}

/// How to read the inputs. Whatever is `None` is detected.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
#[non_exhaustive]
pub struct InputOptions {
    /// The column of the boards: a name, a number from 1, or a path.
    #[arg(long, value_name = "NAME")]
    pub board_column: Option<String>,
    /// The separator: one character, tab or space.
    #[arg(long, value_name = "C", value_parser = delimiter, hide_short_help = true)]
    pub delimiter: Option<u8>,
    /// What a quote means. By default it may enclose a field; in TSV, one that cannot is text.
    #[arg(long, value_name = "HOW", hide_short_help = true)]
    pub quote: Option<Quote>,
    /// The first row is data.
    #[arg(long, hide_short_help = true)]
    pub no_header: bool,
    /// Skip this many lines at the top of each input.
    #[arg(long, value_name = "N", default_value = "0", value_parser = number::<u64>, hide_short_help = true)]
    pub skip_rows: u64,
    /// The encoding of text that is not UTF-8 and has no byte-order mark, such as windows-1252.
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub encoding: Option<String>,
    /// The format, if the name and the first bytes do not tell it.
    #[arg(id = "input_format", long = "input-format", value_name = "FORMAT", value_parser = readable_format(), hide_short_help = true)]
    pub format: Option<Format>,
    /// The characters for + and -, such as 10.
    #[arg(
        long,
        value_name = "AB",
        default_value = "+-",
        allow_hyphen_values = true,
        hide_short_help = true
    )]
    pub symbols: Symbols,
    /// The inputs may differ in their columns. A missing field is null.
    #[arg(long, hide_short_help = true)]
    pub union: bool,
    /// Add a column of this name, with each row's file.
    #[arg(long, value_name = "NAME", hide_short_help = true)]
    pub source_column: Option<String>,
    /// Give carried columns a type: int, float, bool, date, timestamp or text.
    #[arg(
        long,
        value_name = "NAME=TYPE,…",
        default_value = "",
        hide_default_value = true,
        hide_short_help = true
    )]
    pub types: ColumnTypes,
    /// The decimal mark of numbers in text. The other sign then separates thousands.
    #[arg(long, value_name = "MARK", hide_short_help = true)]
    pub decimal_mark: Option<DecimalMark>,
    /// What to do with a file that cannot be read.
    #[arg(long, value_name = "WHAT", default_value = "fail", hide_short_help = true)]
    pub bad_files: BadFiles,
    /// Read the files of an unfinished folder, or of a table with a log, anyway.
    #[arg(long, hide_short_help = true)]
    pub raw_files: bool,
    /// A column that the command reads as text. It is never the board column, even if it looks like
    /// one.
    #[arg(skip)]
    pub(crate) text_column: Option<String>,
}

fn readable_format() -> impl TypedValueParser<Value = Format> {
    let readable = Format::value_variants().iter().filter(|&&format| format != Format::Html);
    PossibleValuesParser::new(readable.filter_map(Format::to_possible_value))
        .try_map(|name| Format::from_str(&name, false))
}

impl InputOptions {
    pub(crate) fn check(&self) -> Result<()> {
        self.encoding.as_deref().map(super::text::charset::encoding_named).transpose()?;
        match self.delimiter {
            _ if self.format == Some(Format::Html) => {
                Err(Error::usage("html cannot be read").help("check `input_format`"))
            }
            Some(b'"' | b'\n' | b'\r' | 0 | 0x80..) => {
                Err(Error::usage("a quote, a line end or a byte past ASCII cannot separate fields")
                    .help("check `delimiter`"))
            }
            Some(byte) if self.symbols.has(byte) => {
                Err(Error::usage("the delimiter is also a symbol of the boards")
                    .help("check `delimiter` and `symbols`"))
            }
            _ => Ok(()),
        }
    }
}
