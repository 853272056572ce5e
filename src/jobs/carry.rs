//! The input columns that an output begins with: their names, and what pandas has noted about them.

use serde_json::Value;

use crate::base::{Error, Result, quoted};
use crate::batch::{Field, Format, Kind, Table};
use crate::input::Dataset;
use crate::output::Destination;

/// The slots of the carried columns, and the table of those and the results. No column may be
/// selected after it.
pub(super) fn table(
    dataset: &mut Dataset,
    keep: Option<&[String]>,
    results: Vec<Field>,
    output: &Destination,
) -> Result<(Vec<usize>, Table)> {
    let mut slots = dataset.select_kept(keep)?;
    let mut fields: Vec<_> = slots.iter().map(|&slot| dataset.field(slot)).collect();
    if fields.is_empty() && results.is_empty() {
        return Err(Error::usage("the output would have no columns")
            .help("ask for one with `keep` or `columns`"));
    }
    let unrenamed: Vec<_> = fields.iter().map(|field| field.name.clone()).collect();
    rename_clashes(&mut fields, &results, output.is_typed(), &mut dataset.notices);
    let is_carried = |name: &str| {
        unrenamed.iter().zip(&fields).any(|(old, new)| **old == *name && *new.name == *name)
    };
    let metadata = pandas_notes(dataset, is_carried)
        .filter(|_| output.format == Format::Parquet)
        .map(|notes| ("pandas".into(), notes));
    if output.format == Format::Jsonl && !output.is_typed() {
        let late = dataset.pass_late_keys(
            fields.iter().chain(&results).map(|field| field.name.to_string()).collect(),
        );
        fields.extend(late.map(|_| Field::new("", Kind::Members)));
        slots.extend(late);
    }
    fields.extend(results);
    Ok((slots, Table { fields, metadata: metadata.into_iter().collect() }))
}

/// Renames each carried column whose name a result needs. Spark and SQL engines, which read typed
/// output, take names that differ in case alone for the same.
pub(super) fn rename_clashes(
    carried: &mut [Field],
    results: &[Field],
    ignores_case: bool,
    notices: &mut Vec<String>,
) {
    let has = |fields: &[Field], name: &str| {
        fields.iter().any(|field| {
            *field.name == *name || (ignores_case && field.name.eq_ignore_ascii_case(name))
        })
    };
    for index in 0..carried.len() {
        let old = &carried[index].name;
        if has(results, old) {
            let mut name = format!("input_{old}");
            while has(carried, &name) {
                name.insert_str(0, "input_");
            }
            notices.push(format!(
                "the input column {} is kept as {}",
                quoted(&**old),
                quoted(&name)
            ));
            carried[index].name = name.into();
        }
    }
}

/// What all inputs say alike about the columns that are carried under their names.
///
/// pandas keeps its index and its nullable types there. A range of row numbers holds for one input.
fn pandas_notes(dataset: &Dataset, is_carried: impl Fn(&str) -> bool) -> Option<String> {
    let all: Vec<Value> =
        dataset.metadata("pandas").filter_map(|notes| serde_json::from_str(notes).ok()).collect();
    let mut notes = all.first().filter(|_| all.len() == dataset.input_count())?.clone();
    for list in ["columns", "index_columns"] {
        notes.get_mut(list)?.as_array_mut()?.retain(|entry| {
            let is_shared = all
                .iter()
                .all(|other| other[list].as_array().is_some_and(|entries| entries.contains(entry)));
            is_shared
                && entry
                    .as_str()
                    .or(entry["field_name"].as_str())
                    .map_or(all.len() == 1, &is_carried)
        });
    }
    Some(notes.to_string())
}
