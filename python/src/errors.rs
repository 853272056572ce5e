//! The library's errors as exceptions.

use flipgame::{Error, ErrorKind};
use pyo3::PyErr;
use pyo3::exceptions::{PyOSError, PyValueError};

/// An option as a keyword: `keep=`, `search_limit=5` or `solver="search"`.
pub(crate) fn as_keyword(option: &str) -> String {
    match option.split_once('=') {
        Some((name, value)) if value.parse::<u64>().is_ok() => format!("{name}={value}"),
        Some((name, value)) => format!("{name}={value:?}"),
        None => format!("{option}="),
    }
}

pub(crate) fn raise(error: Error) -> PyErr {
    let (kind, row) = (error.kind(), error.line());
    let mut message = error.with_option_style(as_keyword).to_string();
    // The command counts rows from 1, and Python from 0.
    if let Some(row) = row {
        message =
            message.replacen(&format!("row {row}"), &format!("row {row} (index {})", row - 1), 1);
    }
    if kind == ErrorKind::Io { PyOSError::new_err(message) } else { PyValueError::new_err(message) }
}
