//! Where a table goes, and how it is written.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::base::option_values::{list, size};
use crate::base::os;
use crate::formats::csv::guard::FormulaGuard;
use crate::formats::format::Format;
use crate::storage::Identity;

/// Where a table goes.
#[non_exhaustive]
pub enum Output<'a> {
    /// A file, which appears whole or not at all. Its name tells the format and the compression.
    Path(PathBuf),
    /// A folder, with one part for each input. It must be new, empty, or written by flipgame.
    Folder(PathBuf),
    /// Standard output.
    Stdout,
    /// Takes the bytes of a file.
    Writer(&'a mut (dyn Write + Send)),
    /// Takes record batches. The first is empty, so that the schema is known even without rows.
    #[cfg(feature = "arrow")]
    Arrow(&'a mut Vec<arrow_array::RecordBatch>),
    /// Nowhere, for a job that is run for its summary or its scores.
    Discard,
}

impl Output<'_> {
    /// A folder if the path ends in a separator, as in `results/`, and else a file.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let is_folder = path.to_string_lossy().ends_with(std::path::is_separator);
        if is_folder { Self::Folder(path) } else { Self::Path(path) }
    }

    /// As [`at`](Self::at), but `-` is standard output.
    pub(crate) fn named(path: &Path) -> Self {
        if path == Path::new("-") { Self::Stdout } else { Self::at(path) }
    }

    /// The output's name in a message.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Path(path) | Self::Folder(path) => path.display().to_string(),
            Self::Stdout => "standard output".into(),
            _ => String::new(),
        }
    }

    /// The regular file that it would overwrite.
    pub(crate) fn identity(&self) -> Option<Identity> {
        match self {
            Self::Path(path) => Identity::of(path),
            Self::Stdout => Identity::of_open(&os::duplicate(&io::stdout()).ok()?.metadata().ok()?),
            _ => None,
        }
    }

    pub(crate) fn is_stdout(&self) -> bool {
        matches!(self, Self::Stdout)
            || matches!(self, Self::Path(path) if path == Path::new("/dev/stdout"))
    }
}

/// How to write.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Output")]
#[non_exhaustive]
pub struct OutputOptions {
    /// The format, if the file's name does not tell it. The default is csv.
    #[arg(long)]
    pub format: Option<Format>,
    /// Which fields get a ' so that spreadsheets show them as text.
    #[arg(long, value_name = "WHICH", default_value = "auto", hide_short_help = true)]
    pub formula_guard: FormulaGuard,
    /// Begin CSV and TSV with a byte-order mark, which Excel needs to show accents.
    #[arg(long, hide_short_help = true)]
    pub bom: bool,
    /// Refuse a board whose output row would be larger, counted as CSV without quotes.
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = size, hide_short_help = true)]
    pub max_row_bytes: u64,
    /// In a folder: put the parts into name=value folders by these columns.
    #[arg(long, value_name = "LIST", default_value = "", hide_default_value = true, value_parser = list, hide_short_help = true)]
    pub partition_by: std::vec::Vec<String>,
    /// In a folder: keep each finished part whose input and options are unchanged.
    #[arg(long, hide_short_help = true)]
    pub resume: bool,
    /// In a folder: add the new inputs, and keep every part. A changed input stops the job.
    #[arg(long, hide_short_help = true)]
    pub append: bool,
    /// In a folder: append, but let a changed input replace its earlier parts.
    #[arg(long, hide_short_help = true)]
    pub update: bool,
    /// In a folder: remove the parts of inputs that this job does not name.
    #[arg(long, hide_short_help = true)]
    pub overwrite: bool,
    /// A result replaces the input column of its name, which would otherwise become input_NAME.
    #[arg(long, hide_short_help = true)]
    pub replace: bool,
}

impl OutputOptions {
    /// Whether they hold one that only [`Output::Folder`] can take.
    pub fn needs_folder(&self) -> bool {
        self.resume || self.append || self.update || self.overwrite || !self.partition_by.is_empty()
    }
}

impl Default for OutputOptions {
    fn default() -> Self {
        Self {
            format: None,
            formula_guard: FormulaGuard::Auto,
            bom: false,
            max_row_bytes: 64 << 20,
            partition_by: Vec::new(),
            resume: false,
            append: false,
            update: false,
            overwrite: false,
            replace: false,
        }
    }
}
