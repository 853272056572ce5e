//! Keyword arguments to the library's options, and its errors to exceptions.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::str::FromStr;

use flipgame::jobs::{
    ColumnTypes, InputOptions, Judge, OutputOptions, RowOptions, RunOptions, SplitBy, Splits,
};
use flipgame::{Error, ErrorKind, GameOptions};
use pyo3::exceptions::{PyOSError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::de::value::{self, StringDeserializer};

/// An option as a keyword: `keep=`, `search_limit=5` or `solver="search"`.
fn as_keyword(option: &str) -> String {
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

/// The keywords that have not been taken yet. `None` stands for the default.
pub(crate) struct Keywords<'py>(Bound<'py, PyDict>);

impl<'py> Keywords<'py> {
    pub(crate) fn new(py: Python<'py>, given: Option<&Bound<'py, PyDict>>) -> PyResult<Self> {
        given.map_or(Ok(PyDict::new(py)), |given| given.copy()).map(Self)
    }

    fn raw(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let value = self.0.get_item(name)?;
        if value.is_some() {
            self.0.del_item(name)?;
        }
        Ok(value.filter(|value| !value.is_none()))
    }

    pub(crate) fn take<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let convert = |value: Bound<'py, PyAny>| {
            value
                .extract()
                .map_err(|_| PyTypeError::new_err(format!("{name}= cannot be {value:?}")))
        };
        self.raw(name)?.map(convert).transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> PyResult<bool> {
        self.take(name).map(Option::unwrap_or_default)
    }

    /// Whatever is given, as its `str`.
    pub(crate) fn text(&self, name: &str) -> PyResult<Option<String>> {
        self.raw(name)?.map(|value| value.str().map(|text| text.to_string())).transpose()
    }

    pub(crate) fn parsed<T: FromStr<Err = Error>>(&self, name: &str) -> PyResult<Option<T>> {
        self.text(name)?.map(|text| text.parse().map_err(raise)).transpose()
    }

    pub(crate) fn choice<T: serde::de::DeserializeOwned>(&self, name: &str) -> PyResult<Option<T>> {
        let choose = |word| T::deserialize(StringDeserializer::<value::Error>::new(word));
        self.text(name)?
            .map(choose)
            .transpose()
            .map_err(|error| PyValueError::new_err(format!("{name}=: {error}")))
    }

    /// A whole number, also as `1e9`.
    pub(crate) fn count(&self, name: &str) -> PyResult<Option<u64>> {
        let whole = |value: Bound<'py, PyAny>| {
            let as_float = || {
                value.extract::<f64>().ok().filter(|number| {
                    number.fract() == 0.0 && (0.0..=u64::MAX as f64).contains(number)
                })
            };
            let number = value.extract().ok().or_else(|| as_float().map(|number| number as u64));
            number.ok_or_else(|| {
                PyValueError::new_err(format!(
                    "{name}= takes a whole number of 0 or more, not {value:?}"
                ))
            })
        };
        self.raw(name)?.map(whole).transpose()
    }

    /// Any sequence, or one string with commas.
    pub(crate) fn list(&self, name: &str) -> PyResult<Option<Vec<String>>> {
        let items = |value: Bound<'py, PyAny>| match value.extract::<String>() {
            Ok(text) => {
                Ok(text.split(',').filter(|item| !item.is_empty()).map(String::from).collect())
            }
            Err(_) => value.try_iter()?.map(|item| Ok(item?.str()?.to_string())).collect(),
        };
        self.raw(name)?.map(items).transpose()
    }

    /// One whole number, or any sequence of them.
    pub(crate) fn numbers(&self, name: &str) -> PyResult<Vec<u64>> {
        let Some(value) = self.raw(name)? else { return Ok(Vec::new()) };
        let numbers = value.extract().map(|number| vec![number]).or_else(|_| value.extract());
        numbers.map_err(|_: PyErr| PyTypeError::new_err(format!("{name}= takes whole numbers")))
    }

    /// A dict from each column to its type's name, or one string as the flag takes it.
    fn column_types(&self) -> PyResult<ColumnTypes> {
        let mut types = ColumnTypes::default();
        let Some(value) = self.raw("types")? else { return Ok(types) };
        let Ok(entries) = value.cast::<PyDict>() else {
            return value.extract::<String>()?.parse().map_err(raise);
        };
        for (column, type_name) in entries {
            types.push(&column.to_string(), &type_name.to_string()).map_err(raise)?;
        }
        Ok(types)
    }

    /// One number, or the two ends.
    pub(crate) fn length(&self) -> PyResult<RangeInclusive<usize>> {
        let value = self.raw("length")?.unwrap_or(self.0.py().None().into_bound(self.0.py()));
        let ends =
            value.extract().map(|cells| [cells; 2]).or_else(|_| value.extract::<[usize; 2]>());
        let ends = ends.ok().filter(|_| !value.is_instance_of::<pyo3::types::PyRange>());
        ends.map(|[first, last]| first..=last).ok_or_else(|| {
            PyTypeError::new_err("length= takes a number, or a pair that includes both ends")
        })
    }

    /// The entries of a dict as `KEY=VALUE`, the items of a list, or one string.
    pub(crate) fn pairs(&self, name: &str) -> PyResult<Vec<String>> {
        let Some(value) = self.raw(name)? else { return Ok(Vec::new()) };
        let Ok(entries) = value.cast::<PyDict>() else {
            return value.extract().map(|text| vec![text]).or_else(|_| value.extract());
        };
        let spell = |value: Bound<PyAny>| {
            value
                .cast::<pyo3::types::PyBool>()
                .map_or(value.to_string(), |flag| flag.is_true().to_string())
        };
        Ok(entries.iter().map(|(key, value)| format!("{key}={}", spell(value))).collect())
    }

    pub(crate) fn finish(self) -> PyResult<()> {
        match self.0.keys().iter().next() {
            Some(name) => {
                Err(PyTypeError::new_err(format!("unexpected keyword argument {name:?}")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn game(&self) -> PyResult<GameOptions> {
        let mut game = GameOptions::default();
        let rules = self.parsed("rules")?;
        game.rules_are_named = rules.is_some();
        game.rules = rules.unwrap_or_default();
        (game.circular, game.misere) = (self.flag("circular")?, self.flag("misere")?);
        game.solver = self.choice("solver")?.unwrap_or_default();
        game.search_limit = self.count("search_limit")?.unwrap_or(game.search_limit);
        Ok(game)
    }

    pub(crate) fn input(&self) -> PyResult<InputOptions> {
        let mut input = InputOptions::default();
        (input.board_column, input.source_column) =
            (self.text("board_column")?, self.text("source_column")?);
        input.delimiter = match self.text("delimiter")?.as_deref().map(str::as_bytes) {
            None => None,
            Some(b"tab") => Some(b'\t'),
            Some(&[byte]) => Some(byte),
            Some(_) => return Err(PyValueError::new_err("delimiter= takes one ASCII character")),
        };
        (input.quote, input.format, input.encoding) =
            (self.choice("quote")?, self.choice("input_format")?, self.text("encoding")?);
        (input.no_header, input.union) = (self.flag("no_header")?, self.flag("union")?);
        input.skip_rows = self.count("skip_rows")?.unwrap_or(0);
        input.symbols = self.parsed("symbols")?.unwrap_or_default();
        input.types = self.column_types()?;
        input.bad_files = self.choice("bad_files")?.unwrap_or_default();
        input.raw_files = self.flag("raw_files")?;
        Ok(input)
    }

    pub(crate) fn rows(&self) -> PyResult<RowOptions> {
        let mut rows = RowOptions::default();
        rows.filters = self
            .pairs("where")?
            .iter()
            .map(|filter| filter.parse())
            .collect::<Result<_, _>>()
            .map_err(raise)?;
        (rows.rejects, rows.max_rejects) = (self.take("rejects")?, self.parsed("max_rejects")?);
        Ok(rows)
    }

    pub(crate) fn output(&self) -> PyResult<OutputOptions> {
        let mut output = OutputOptions::default();
        (output.format, output.formula_guard) =
            (self.choice("format")?, self.choice("formula_guard")?.unwrap_or_default());
        output.max_row_bytes = self.count("max_row_bytes")?.unwrap_or(output.max_row_bytes);
        output.partition_by = self.list("partition_by")?.unwrap_or_default();
        output.resume = self.flag("resume")?;
        output.bom = self.flag("bom")?;
        output.append = self.flag("append")?;
        output.overwrite = self.flag("overwrite")?;
        output.replace = self.flag("replace")?;
        Ok(output)
    }

    pub(crate) fn run(&self) -> PyResult<RunOptions> {
        let mut run = RunOptions::default();
        (run.threads, run.option_style) =
            (self.count("threads")?.unwrap_or(0) as usize, as_keyword);
        run.summary = self.take::<PathBuf>("summary")?;
        Ok(run)
    }

    pub(crate) fn split(&self) -> PyResult<Option<Splits>> {
        let (shares, by, seed): (_, Option<SplitBy>, _) =
            (self.pairs("split")?, self.choice("split_by")?, self.count("split_seed")?);
        if shares.is_empty()
            && by.unwrap_or_default() == SplitBy::default()
            && seed.unwrap_or(0) == 0
        {
            return Ok(None);
        }
        let mut splits: Splits = shares.join(",").parse().map_err(raise)?;
        (splits.by, splits.seed) = (by.unwrap_or_default(), seed.unwrap_or(0));
        Ok(Some(splits))
    }

    pub(crate) fn judge(&self) -> PyResult<Judge> {
        let mut judge = Judge::default();
        (judge.task, judge.answer_kind) = (
            self.choice("task")?.unwrap_or_default(),
            self.choice("answer_kind")?.unwrap_or_default(),
        );
        (judge.index_base, judge.extract) =
            (self.take("index_base")?.unwrap_or(0), self.parsed("extract")?.unwrap_or_default());
        Ok(judge)
    }
}
