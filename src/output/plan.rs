//! The columns of an output, and their names.

use super::FormulaGuard;
use crate::Format;
use crate::columns::Kind;
use crate::error::{Error, Result, quoted};
use crate::format::Compression;
use crate::input::Layout;

pub(crate) const DEFAULT_MAX_ROW_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug)]
pub(crate) struct OutputOptions {
    pub(crate) format: Format,
    pub(crate) compression: Option<Compression>,
    pub(crate) guard: FormulaGuard,
    /// The input columns to carry; all if `None`.
    pub(crate) keep: Option<Vec<String>>,
    pub(crate) max_row_bytes: u64,
}

impl Default for OutputOptions {
    fn default() -> Self {
        Self {
            format: Format::Csv,
            compression: None,
            guard: FormulaGuard::Auto,
            keep: None,
            max_row_bytes: DEFAULT_MAX_ROW_BYTES,
        }
    }
}

/// An input column in the output.
#[derive(Clone, Debug)]
pub(crate) struct Carried {
    /// Its place among a row's cells.
    pub(crate) column: usize,
    pub(crate) name: String,
    pub(crate) is_board: bool,
    /// Its type, where the input has types.
    #[cfg(feature = "arrow")]
    pub(crate) field: Option<arrow_schema::FieldRef>,
}

impl Carried {
    /// The first cell of rows that a job makes up: a result, held as its text.
    #[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
    pub(crate) fn from_text(name: &str, kind: Kind) -> Self {
        #[cfg(feature = "arrow")]
        let field =
            matches!(kind, Kind::Int | Kind::Float).then(|| super::arrow::field(name, kind).into());
        Self {
            column: 0,
            name: name.into(),
            is_board: false,
            #[cfg(feature = "arrow")]
            field,
        }
    }

    /// As `from_text`, for an input column. It keeps its type if its text is sure to give that back.
    pub(crate) fn into_first_cell(self) -> Self {
        Self {
            column: 0,
            is_board: false,
            #[cfg(feature = "arrow")]
            field: self.field.filter(|field| {
                use arrow_schema::DataType::{Boolean, Date32, Timestamp};
                field.data_type().is_numeric()
                    || matches!(field.data_type(), Boolean | Date32 | Timestamp(_, None))
            }),
            ..self
        }
    }

    pub(crate) fn is_typed(&self) -> bool {
        #[cfg(feature = "arrow")]
        return self.field.is_some();
        #[cfg(not(feature = "arrow"))]
        false
    }

    pub(crate) fn of(layout: &Layout, column: usize) -> Self {
        Self {
            column,
            name: layout.names[column].clone(),
            is_board: column == layout.board,
            #[cfg(feature = "arrow")]
            field: layout.schema().map(|schema| schema.fields()[column].clone()),
        }
    }

    /// The columns that `--keep` asks for.
    pub(crate) fn kept(layout: &Layout, options: &OutputOptions) -> Result<Vec<Self>> {
        let mut columns = Vec::new();
        for name in options.keep.iter().flatten() {
            let column = layout.column(name, "--keep")?;
            if columns.contains(&column) {
                return Err(Error::usage(format!("--keep names {} twice", quoted(name)))
                    .help("name it once"));
            }
            columns.push(column);
        }
        if options.keep.is_none() {
            columns.extend(0..layout.names.len());
        }
        Ok(columns.into_iter().map(|column| Self::of(layout, column)).collect())
    }
}

/// An output row is the carried cells, then the results.
#[derive(Clone, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) options: OutputOptions,
    pub(crate) carried: Vec<Carried>,
    pub(crate) results: Vec<(&'static str, Kind)>,
}

impl Plan {
    pub(crate) fn new(
        options: &OutputOptions,
        carried: Vec<Carried>,
        results: Vec<(&'static str, Kind)>,
    ) -> Result<Self> {
        if carried.is_empty() && results.is_empty() {
            return Err(Error::usage("the output would have no columns")
                .help("ask for one with --keep or --columns"));
        }
        Ok(Self { options: options.clone(), carried, results })
    }

    /// Renames each carried column whose name a result needs. Spark and SQL engines, which read
    /// typed output, take names that differ in case alone for the same.
    pub(crate) fn rename_clashes(&mut self, ignores_case: bool, notices: &mut Vec<String>) {
        let is_same = |a: &str, b: &str| a == b || (ignores_case && a.eq_ignore_ascii_case(b));
        for index in 0..self.carried.len() {
            let old = &self.carried[index].name;
            if self.results.iter().any(|result| is_same(result.0, old)) {
                let mut name = format!("input_{old}");
                while self.carried.iter().any(|other| is_same(&other.name, &name)) {
                    name.insert_str(0, "input_");
                }
                notices.push(format!(
                    "the input column {} is kept as {}",
                    quoted(old),
                    quoted(&name)
                ));
                self.carried[index].name = name;
            }
        }
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.carried
            .iter()
            .map(|carried| &carried.name[..])
            .chain(self.results.iter().map(|result| result.0))
    }
}
