//! The output's columns: the carried input columns, and then the results.

use rustc_hash::FxHashSet;

use super::metadata::carried_metadata;
use super::request::{OutputKind, PlanRequest, RowKind};
use super::resolver::Resolver;
use crate::base::{Error, Result, quoted};
use crate::batch::{Batch, ColumnRef, ColumnSchema, Kind, NamedColumn, OutputSchema};
use crate::formats::binding::{LateKeys, Purpose};
use crate::formats::column_names::ColumnPath;
use crate::formats::format::Format;

/// The source of each output column, and their schema.
pub(crate) fn output_columns(
    request: &PlanRequest,
    target: OutputKind,
    resolver: &mut Resolver,
) -> Result<(Vec<ColumnRef>, OutputSchema)> {
    let mut columns = carried(request, resolver)?;
    let mut results = request.results.clone();
    let mut partitions = Vec::new();
    for name in target.partition_by {
        partitions.push(resolver.find(name, "partition_by", Purpose::Label)?.named);
    }
    let partitions = add_partitions(partitions, &mut columns, &mut results, resolver)?;
    if columns.len() + results.len() == partitions.len() {
        return Err(Error::usage("the output would have no columns")
            .help("ask for one with `keep` or `columns`"));
    }
    if target.replaces {
        replace_inputs(&mut columns, &mut results, target.is_typed);
    }
    let fields_of = |columns: &[NamedColumn]| -> Vec<ColumnSchema> {
        columns.iter().map(|named| named.field.clone()).collect()
    };
    let (mut fields, result_fields) = (fields_of(&columns), fields_of(&results));
    rename_clashes(&mut fields, &result_fields, target.is_typed, &mut resolver.notices);
    let mut output: Vec<_> = columns.iter().map(|named| named.column).collect();

    let mut metadata = Vec::new();
    if target.format == Format::Parquet {
        let is_unchanged = |(named, field): &(&NamedColumn, &ColumnSchema)| {
            named.field.name == field.name && keeps_its_type(named.column, resolver)
        };
        let unchanged =
            columns.iter().zip(&fields).filter(is_unchanged).map(|(_, field)| &*field.name);
        let keeps_row_order = request.row_kind == RowKind::Board && partitions.is_empty();
        metadata = carried_metadata(resolver.sample, &unchanged.collect(), keeps_row_order);
    }
    let may_have_json = resolver.sample.files.len() > 1
        || resolver.sample.layouts().any(|(_, layout)| layout.is_json());
    if target.format == Format::Jsonl && !target.is_typed && resolver.carries_all && may_have_json {
        let taken_names =
            fields.iter().chain(&result_fields).map(|field| field.name.to_string()).collect();
        resolver.late_keys = LateKeys::Passed { taken_names };
        output.push(ColumnRef::Input(resolver.slots.len()));
        fields.push(ColumnSchema::new("", Kind::Members));
    }
    output.extend(results.iter().map(|named| named.column));
    fields.extend(result_fields);
    let partitions = partitions
        .iter()
        .filter_map(|partition| output.iter().position(|column| column == partition))
        .collect();
    Ok((output, OutputSchema { fields, metadata, partitions, ..OutputSchema::default() }))
}

fn carried(request: &PlanRequest, resolver: &mut Resolver) -> Result<Vec<NamedColumn>> {
    let Some(keep) = request.keep else {
        resolver.carries_all = true;
        resolver.late_keys = LateKeys::Refused;
        let table = resolver.table;
        return Ok(table
            .iter()
            .map(|name| resolver.input(ColumnPath::whole(name), Purpose::Carry))
            .collect());
    };
    let mut seen = FxHashSet::default();
    let mut columns = Vec::new();
    for name in keep {
        let path = resolver.input_path(name, "keep")?;
        if !seen.insert(path.clone()) {
            return Err(
                Error::usage(format!("`keep` names {} twice", quoted(name))).help("name it once")
            );
        }
        columns.push(resolver.input(path, Purpose::Carry));
    }
    let source = request.input.source_column.as_deref().map(ColumnPath::whole);
    if let Some(path) = source.filter(|path| !seen.contains(path)) {
        columns.push(resolver.input(path, Purpose::Carry));
    }
    Ok(columns)
}

#[cfg_attr(not(feature = "arrow"), allow(unused_variables))]
fn keeps_its_type(column: ColumnRef, resolver: &Resolver) -> bool {
    #[cfg(feature = "arrow")]
    return matches!(column, ColumnRef::Input(slot) if resolver.slots[slot].stays_typed());
    #[cfg(not(feature = "arrow"))]
    false
}

/// Makes each partition column an output column, whether or not it was asked for as one.
fn add_partitions(
    partitions: Vec<NamedColumn>,
    carried: &mut Vec<NamedColumn>,
    results: &mut Vec<NamedColumn>,
    resolver: &Resolver,
) -> Result<Vec<ColumnRef>> {
    let mut columns = Vec::new();
    for partition in partitions {
        let is_list = partition.field.kind.is_list();
        if is_list
            || partition.column == ColumnRef::Input(Batch::BOARD)
            || columns.contains(&partition.column)
        {
            return Err(Error::usage(format!(
                "the column {} cannot name a partition",
                quoted(&*partition.field.name)
            ))
            .help("give `partition_by` each column once, and neither a list nor the boards"));
        }
        columns.push(partition.column);
        let path_of = |column| {
            if let ColumnRef::Input(slot) = column {
                Some(&resolver.slots[slot].path)
            } else {
                None
            }
        };
        if path_of(partition.column).is_some() {
            carried.retain(|named| path_of(named.column) != path_of(partition.column));
            carried.push(partition);
        } else if results.iter().all(|named| named.column != partition.column) {
            results.push(partition);
        }
    }
    Ok(columns)
}

/// Spark and SQL engines, which read typed output, ignore the letter case of names.
fn comparable(name: &str, ignores_case: bool) -> String {
    if ignores_case { name.to_ascii_lowercase() } else { name.into() }
}

/// Moves each result to the position of the input column that has its name.
fn replace_inputs(carried: &mut [NamedColumn], results: &mut Vec<NamedColumn>, ignores_case: bool) {
    for column in carried {
        let name = comparable(&column.field.name, ignores_case);
        if let Some(index) = results.iter().position(|result| *result.field.name == name) {
            *column = results.remove(index);
        }
    }
}

/// Renames each carried column whose name a result needs, to `input_NAME`.
pub(crate) fn rename_clashes(
    carried: &mut [ColumnSchema],
    results: &[ColumnSchema],
    ignores_case: bool,
    notices: &mut Vec<String>,
) {
    let names_of = |fields: &[ColumnSchema]| -> FxHashSet<_> {
        fields.iter().map(|field| comparable(&field.name, ignores_case)).collect()
    };
    let (needed, mut taken) = (names_of(results), names_of(carried));
    for field in
        carried.iter_mut().filter(|field| needed.contains(&comparable(&field.name, ignores_case)))
    {
        let mut name = format!("input_{}", field.name);
        while !taken.insert(comparable(&name, ignores_case)) {
            name.insert_str(0, "input_");
        }
        notices.push(format!(
            "the input column {} is kept as {}",
            quoted(&*field.name),
            quoted(&name)
        ));
        field.name = name.into();
    }
}
