//! The names of input columns: making them distinct, and finding the one that a user means.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::{Error, quoted, quoted_list};

/// An input column, or a value inside one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ColumnPath {
    pub(crate) column: String,
    /// The keys and list positions that lead from the column to the value.
    pub(crate) steps: Vec<String>,
}

impl ColumnPath {
    pub(crate) fn whole(column: &str) -> Self {
        Self { column: column.into(), steps: Vec::new() }
    }
}

impl fmt::Display for ColumnPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.column)?;
        self.steps.iter().try_for_each(|step| write!(f, ".{step}"))
    }
}

/// Distinct names with an index, since a table may have tens of thousands.
#[derive(Debug)]
pub(crate) struct ColumnNames<'a> {
    names: &'a [String],
    indices: FxHashMap<&'a str, usize>,
}

impl<'a> ColumnNames<'a> {
    pub(crate) fn new(names: &'a [String]) -> Self {
        Self { names, indices: names.iter().map(String::as_str).zip(0..).collect() }
    }

    pub(crate) fn exact(&self, name: &str) -> Option<usize> {
        self.indices.get(name).copied()
    }

    /// The column that a user means, and the steps into it.
    ///
    /// In order, `wanted` is tried as a name, as a name in another letter case, as a number from 1,
    /// and as a name followed by a path.
    pub(crate) fn find(&self, wanted: &str) -> Option<(usize, Vec<String>)> {
        let by_name = |name: &str| {
            let in_any_case =
                || self.names.iter().position(|other| other.eq_ignore_ascii_case(name));
            self.exact(name).or_else(in_any_case)
        };
        let by_number =
            || wanted.parse::<usize>().ok()?.checked_sub(1).filter(|&at| at < self.names.len());
        if let Some(column) = by_name(wanted).or_else(by_number) {
            return Some((column, Vec::new()));
        }
        wanted.rmatch_indices('.').find_map(|(dot, _)| {
            let steps = wanted[dot + 1..].split('.').map(String::from).collect();
            Some((by_name(&wanted[..dot])?, steps))
        })
    }

    pub(crate) fn not_found(&self, wanted: &str, option: &str) -> Error {
        Error::usage(format!("`{option}` names {}, but there is no such column", quoted(wanted)))
            .help(format!("the columns are {}", quoted_list(self.names)))
    }
}

pub(crate) fn numbered_name(index: usize) -> String {
    format!("column_{}", index + 1)
}

/// Renames repeated and empty names. The first may stay empty, as pandas and R write their index.
pub(crate) fn distinct_names(written: &[String], notices: &mut Vec<String>) -> Vec<String> {
    let mut names = written.to_vec();
    let mut taken: FxHashSet<String> = written.iter().cloned().collect();
    let mut seen = FxHashSet::default();
    let mut renamed = Vec::new();
    for (index, name) in names.iter_mut().enumerate() {
        if (index == 0 || !name.is_empty()) && seen.insert(name.clone()) {
            continue;
        }
        let stem = if name.is_empty() { numbered_name(index) } else { name.clone() };
        let numbered = (2..=9).chain(index + 1..).map(|number| format!("{stem}_{number}"));
        let mut candidates = [stem.clone()].into_iter().chain(numbered);
        *name = candidates.find(|new| !taken.contains(new)).unwrap_or_default();
        taken.insert(name.clone());
        renamed.push(name.clone());
    }
    if !renamed.is_empty() {
        let renamed = quoted_list(renamed);
        notices.push(format!("columns with a repeated or empty name are now {renamed}"));
    }
    names
}
