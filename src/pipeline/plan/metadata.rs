//! What pandas and Hugging Face have noted about the carried columns, for Parquet output.

use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use crate::pipeline::input::sample::InputSample;

/// The notes on which all inputs agree, about the columns that keep their name and their type.
/// `keeps_row_order` says that rows are neither repeated nor sorted into partitions.
pub(crate) fn carried_metadata(
    sample: &InputSample,
    unchanged: &FxHashSet<&str>,
    keeps_row_order: bool,
) -> Vec<(String, String)> {
    let pandas = notes_of_all(sample, "pandas")
        .and_then(|all| pandas_notes(&all, unchanged, keeps_row_order));
    let hub =
        notes_of_all(sample, "huggingface").and_then(|all| huggingface_notes(&all, unchanged));
    let notes = [("pandas", pandas), ("huggingface", hub)].into_iter();
    notes.filter_map(|(key, notes)| Some((key.into(), notes?.to_string()))).collect()
}

fn notes_of_all(sample: &InputSample, key: &str) -> Option<Vec<Value>> {
    sample.layouts().map(|(_, layout)| serde_json::from_str(layout.metadata(key)?).ok()).collect()
}

/// pandas keeps its index and its nullable types here. An index that is a mere range of numbers
/// holds only for the rows of one input, in their order.
fn pandas_notes(
    all: &[Value],
    unchanged: &FxHashSet<&str>,
    keeps_row_order: bool,
) -> Option<Value> {
    let mut notes = all.first()?.clone();
    for list in ["columns", "index_columns"] {
        let entries = notes.get_mut(list)?.as_array_mut()?;
        for other in &all[1..] {
            let others: FxHashSet<_> = other[list].as_array()?.iter().collect();
            entries.retain(|entry| others.contains(entry));
        }
        entries.retain(|entry| match entry.as_str().or(entry["field_name"].as_str()) {
            Some(name) => unchanged.contains(name),
            None => all.len() == 1 && keeps_row_order,
        });
    }
    Some(notes)
}

/// The `datasets` library keeps the names of class labels here, among its other features.
fn huggingface_notes(all: &[Value], unchanged: &FxHashSet<&str>) -> Option<Value> {
    let mut features = all.first()?["info"]["features"].as_object()?.clone();
    features.retain(|name, feature| {
        unchanged.contains(&name[..])
            && all.iter().all(|other| other["info"]["features"][name] == *feature)
    });
    Some(json!({"info": {"features": features}}))
}
