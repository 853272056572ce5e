//! What to read, and how.

use std::io::Read;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::batch::Format;
use crate::game::Symbols;

/// Where rows come from.
#[non_exhaustive]
pub enum Input<'a> {
    /// A file, or a folder: every file under it whose name does not begin with `.` or `_`.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// The bytes of a file.
    Reader(Box<dyn Read + Send + 'a>),
    /// A table in memory.
    #[cfg(feature = "arrow")]
    Arrow(Box<dyn arrow_array::RecordBatchReader + Send>),
}

/// What a `"` means in CSV and TSV.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Quote {
    /// It may enclose a cell, and is doubled inside one.
    Double,
    /// It is an ordinary character.
    None,
}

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

/// How to read the inputs. Whatever is `None` is detected.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct InputOptions {
    /// The column of the boards: a name, a number from 1, or a path such as `doc.board`.
    pub board_column: Option<String>,
    /// The separator.
    pub delimiter: Option<u8>,
    /// What a quote means.
    pub quote: Option<Quote>,
    /// Whether the first row is data.
    pub no_header: bool,
    /// The lines to pass over at the top of each input.
    pub skip_rows: u64,
    /// The name of the text encoding, such as `windows-1251`.
    pub encoding: Option<String>,
    /// The format.
    pub format: Option<Format>,
    /// The characters for `+` and `-`.
    pub symbols: Symbols,
    /// Whether inputs may differ in their columns. A missing cell is null.
    pub union: bool,
    /// The name of a column to add, with each row's file.
    pub source_column: Option<String>,
    /// Types for carried columns. A cell that does not fit its type makes a bad row.
    pub types: super::ColumnTypes,
    /// What to do with a file that cannot be read.
    pub bad_files: BadFiles,
    /// Whether to read the files of an unfinished folder, or of a table with a log, as they lie.
    pub raw_files: bool,
    /// A column that may look like boards but is known to be something else.
    pub(crate) answer_column: Option<String>,
}

impl InputOptions {
    pub(super) fn check(&self) -> crate::base::Result<()> {
        use crate::base::Error;
        self.encoding.as_deref().map(super::text::charset::encoding_named).transpose()?;
        match self.delimiter {
            _ if self.format == Some(Format::Html) => {
                Err(Error::usage("html cannot be read").help("check `input_format`"))
            }
            Some(b'"' | b'\n' | b'\r' | 0 | 0x80..) => {
                Err(Error::usage("a quote, a line end or a byte past ASCII cannot separate cells")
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
