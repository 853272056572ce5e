//! The one error type.

use std::fmt;
use std::io;

use super::wording::{OptionStyle, as_field, literal, printable, quoted, spelled};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A board, a row or a file that cannot be read without guessing.
    Data,
    /// Input past a stated limit, or a request that cannot be met.
    Limit,
    /// Reading or writing failed.
    Io,
    /// An option is malformed, or does not fit the others.
    Usage,
    /// The job was stopped from outside.
    Interrupted,
}

/// An error with its location, its cause and advice on how to fix it.
///
/// ```
/// let error = "++x".parse::<flipgame::Board>().unwrap_err();
/// assert_eq!(error.kind(), flipgame::ErrorKind::Data);
/// assert!(error.to_string().starts_with("character 3 is \"x\""));
/// ```
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    cause: String,
    help: Option<String>,
    more_help: Option<&'static str>,
    file: Option<String>,
    location: Option<Location>,
    column: Option<String>,
    source: Option<io::Error>,
    style: OptionStyle,
    /// Whether the job failed because of `max_rejects`, in which case the rejects are kept.
    is_too_many_rejects: bool,
}

/// The location of a row: text has lines, and tables have rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Line(u64),
    Row(u64),
}

impl Location {
    pub(crate) fn number(self) -> u64 {
        let (Self::Line(number) | Self::Row(number)) = self;
        number
    }

    pub(crate) fn after(self, count: u64) -> Self {
        match self {
            Self::Line(number) => Self::Line(number + count),
            Self::Row(number) => Self::Row(number + count),
        }
    }
}

impl Error {
    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The line of the input (or the row of a table) at fault, counted from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.location.map(Location::number)
    }

    /// What went wrong, without the location or the advice.
    pub fn reason(&self) -> String {
        spelled(&self.0.cause, self.0.style)
    }

    /// Whether the reader of a pipe left before the output was whole.
    pub fn is_closed_pipe(&self) -> bool {
        self.0.source.as_ref().is_some_and(|source| source.kind() == io::ErrorKind::BrokenPipe)
    }

    /// Makes the message spell options as a front end does.
    pub fn with_option_style(mut self, style: OptionStyle) -> Self {
        self.0.style = style;
        self
    }

    #[cold]
    fn new(kind: ErrorKind, cause: String) -> Self {
        Self(Box::new(Details {
            kind,
            cause,
            help: None,
            more_help: None,
            file: None,
            location: None,
            column: None,
            source: None,
            style: as_field,
            is_too_many_rejects: false,
        }))
    }

    pub(crate) fn too_many_rejects(cause: String) -> Self {
        let mut error =
            Self::data(cause).help("the rejects show them; fix them, or raise `max_rejects`");
        error.0.is_too_many_rejects = true;
        error
    }

    pub(crate) fn is_too_many_rejects(&self) -> bool {
        self.0.is_too_many_rejects
    }

    pub(crate) fn data(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, cause.into())
    }

    pub(crate) fn limit(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, cause.into())
    }

    /// An error of the kind [`ErrorKind::Usage`], for a front end's own checks.
    pub fn usage(cause: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, cause.into())
    }

    pub(crate) fn interrupted() -> Self {
        Self::new(ErrorKind::Interrupted, "interrupted".into())
    }

    /// `action` completes "cannot …".
    pub(crate) fn io(action: &str, source: io::Error) -> Self {
        use io::ErrorKind::*;
        let mut error = Self::new(ErrorKind::Io, format!("cannot {action}: {}", literal(&source)));
        error.0.help = match source.kind() {
            NotFound => Some("check the path"),
            PermissionDenied => Some("check the permissions of the file and its folder"),
            IsADirectory => Some("name a file, not a folder"),
            StorageFull | QuotaExceeded | FileTooLarge => {
                Some("free some space, write fewer `columns`, or compress with a name in .zst")
            }
            _ => None,
        }
        .map(String::from);
        error.0.source = Some(source);
        error
    }

    /// A failed write of the output.
    pub fn output(source: io::Error) -> Self {
        Self::io("write the output", source)
    }

    pub(crate) fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// Replaces all the advice in the error.
    pub(crate) fn with_only_help(mut self, help: &str) -> Self {
        self.0.more_help = None;
        self.help(help)
    }

    /// Adds an alternative to the error's advice.
    pub(crate) fn or_help(mut self, other: &str) -> Self {
        self.0.help = Some(match self.0.help.take() {
            Some(help) => format!("{help}, or {other}"),
            None => other.into(),
        });
        self
    }

    /// Adds a line of help.
    pub(crate) fn and_help(mut self, more: &'static str) -> Self {
        self.0.more_help = Some(more);
        self
    }

    /// Names the file, unless the error has one already.
    pub(crate) fn in_file(mut self, file: &str) -> Self {
        if !file.is_empty() {
            self.0.file.get_or_insert_with(|| literal(file));
        }
        self
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn in_column(mut self, column: &str) -> Self {
        self.0.column = Some(column.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let location = self.0.location.map(|location| match location {
            Location::Line(number) => format!("line {number}"),
            Location::Row(number) => format!("row {number}"),
        });
        let column = self.0.column.as_ref().map(|name| format!("column {}", quoted(name)));
        let parts: Vec<_> = [self.0.file.clone(), location, column].into_iter().flatten().collect();
        let shown = |text: &str| printable(&spelled(text, self.0.style));
        if !parts.is_empty() {
            write!(f, "{}: ", shown(&parts.join(", ")))?;
        }
        f.write_str(&shown(&self.0.cause))?;
        let mut helps = self.0.help.as_deref().into_iter().chain(self.0.more_help);
        helps.try_for_each(|help| write!(f, "\nhelp: {}", shown(help)))
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.0.source.as_ref().map(|source| source as _)
    }
}
