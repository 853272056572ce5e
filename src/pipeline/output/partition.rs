//! Sorts rows into `name=value` folders, as Hive, Spark, DuckDB and pyarrow read them.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::{Buffer, Error, Result, grouped, quoted};
use crate::batch::{ColumnValues, OutputSchema};
use crate::formats::writing::{RowEncoder, TableWriter};
use crate::storage::NULL_PARTITION;

/// The most partitions that one input may fill. Each costs some memory until the input ends.
pub(crate) const MAX_PARTITIONS: usize = 2000;
/// The longest name that common file systems allow.
const MAX_FOLDER_NAME: usize = 255;
/// The punctuation that Hive escapes, and that Windows forbids in a name. Separators are among it,
/// so no value can lead outside the folder.
const SPECIAL: &str = "\"#%'*/:=?\\{[]^<>|";

/// Percent-encodes the characters that `is_special` picks, which must be ASCII. Spark takes each
/// `%XX` for a whole character, and would garble encoded UTF-8.
fn escaped(text: &str, is_special: impl Fn(usize, char) -> bool) -> String {
    let spelt = |(index, character): (usize, char)| {
        if is_special(index, character) {
            format!("%{:02X}", u32::from(character))
        } else {
            character.to_string()
        }
    };
    text.chars().enumerate().map(spelt).collect()
}

/// DuckDB and Polars do not decode names, so these are escaped only where they have to be. Readers
/// skip a folder whose name begins with a dot or an underscore.
fn escaped_name(name: &str) -> String {
    escaped(name, |index, character| {
        character.is_ascii_control()
            || SPECIAL.contains(character)
            || (index == 0 && "._".contains(character))
    })
}

/// DuckDB 1.4 takes the word NULL for a null, unless a letter of it is escaped. Windows drops a dot
/// at the end of a name.
fn escaped_value(value: &str) -> String {
    let length = value.chars().count();
    escaped(value, |index, character| {
        let is_inner_dot = character == '.' && index + 1 < length;
        let is_plain =
            character.is_ascii_alphanumeric() || "-_".contains(character) || is_inner_dot;
        (character.is_ascii() && !is_plain) || (index == 0 && value.eq_ignore_ascii_case("null"))
    })
}

/// The folders above each part without their values, such as `day=/outcome=/`.
pub(crate) fn partitions_without_values(schema: &OutputSchema) -> String {
    let folder = |&column: &usize| escaped_name(&schema.fields[column].name) + "=/";
    schema.partitions.iter().map(folder).collect()
}

pub(crate) fn too_many_partitions() -> Error {
    Error::limit(format!("one input fills more than {} partitions", grouped(MAX_PARTITIONS)))
        .help("give `partition_by` columns with fewer distinct values")
}

pub(crate) struct Partitioning {
    /// Each partition column's position among all columns, and its escaped name.
    keys: Vec<(usize, String)>,
    /// The writer of the other columns.
    pub(crate) of_parts: Arc<dyn TableWriter>,
}

impl Partitioning {
    pub(crate) fn new(schema: &OutputSchema, of_parts: Arc<dyn TableWriter>) -> Self {
        let key = |&column: &usize| (column, escaped_name(&schema.fields[column].name));
        Self { keys: schema.partitions.iter().map(key).collect(), of_parts }
    }

    fn folder_of(&self, columns: &[ColumnValues], row: usize) -> Result<String> {
        let (mut folder, mut scratch) = (String::new(), Buffer::default());
        for (column, name) in &self.keys {
            let value = columns[*column].printed(row, &mut scratch);
            let escaped = match value {
                b"" => NULL_PARTITION.into(),
                _ => escaped_value(&String::from_utf8_lossy(value)),
            };
            // Polars and pyarrow would read a field that holds this very text as null, even
            // escaped.
            let is_reserved = value == NULL_PARTITION.as_bytes();
            if is_reserved || name.is_empty() || name.len() + 1 + escaped.len() > MAX_FOLDER_NAME {
                let cause = format!(
                    "the value {} of the column {} cannot name a folder",
                    quoted(value),
                    quoted(name)
                );
                return Err(Error::limit(cause)
                    .help("give `partition_by` a named column with short, ordinary values"));
            }
            folder += &format!("{name}={escaped}/");
        }
        Ok(folder)
    }

    /// The rows of each partition, in order of first appearance.
    fn group_rows(&self, columns: &[ColumnValues]) -> Vec<Vec<usize>> {
        let mut groups: Vec<Vec<usize>> = Vec::new();
        let mut add = |group: usize, row: usize| {
            groups.resize_with(groups.len().max(group + 1), Vec::new);
            groups[group].push(row);
        };
        if let [(column, _)] = self.keys[..]
            && let ColumnValues::Ints(numbers) | ColumnValues::Choices(_, numbers) =
                &columns[column]
        {
            let mut known = FxHashMap::default();
            for (row, &number) in numbers.iter().enumerate() {
                let next = known.len();
                add(*known.entry(number).or_insert(next), row);
            }
            return groups;
        }
        let (mut known, mut key) = (FxHashMap::<Vec<u8>, usize>::default(), Buffer::default());
        for row in 0..columns[0].rows() {
            key.truncate(0);
            for (column, _) in &self.keys {
                columns[*column].print(row, &mut key);
                // UTF-8 never holds this byte, so it keeps the fields apart.
                key.push(0xff);
            }
            let next = known.len();
            add(
                known
                    .get(&key[..])
                    .copied()
                    .unwrap_or_else(|| *known.entry(key.to_vec()).or_insert(next)),
                row,
            );
        }
        groups
    }
}

/// One encoder for each partition that the current block has rows for.
pub(crate) struct Partitioner {
    partitioning: Arc<Partitioning>,
    /// An encoder for each partition, by its folder's name, which ends in `/`.
    encoders: BTreeMap<String, Box<dyn RowEncoder>>,
    pub(crate) size: usize,
}

impl Partitioner {
    pub(crate) fn new(partitioning: Arc<Partitioning>) -> Self {
        Self { partitioning, encoders: BTreeMap::new(), size: 0 }
    }

    pub(crate) fn encode(&mut self, columns: &[ColumnValues]) -> Result<()> {
        let partitioning = &self.partitioning;
        let is_stored = |index: usize| partitioning.keys.iter().all(|key| key.0 != index);
        for rows in partitioning.group_rows(columns) {
            let folder = partitioning.folder_of(columns, rows[0])?;
            let encoder = self
                .encoders
                .entry(folder)
                .or_insert_with(|| partitioning.of_parts.clone().encoder());
            let stored = columns.iter().enumerate().filter(|&(index, _)| is_stored(index));
            let stored: Vec<_> = stored.map(|(_, values)| values.take(&rows)).collect();
            self.size -= encoder.size();
            encoder.encode(&stored)?;
            self.size += encoder.size();
        }
        if self.encoders.len() > MAX_PARTITIONS { Err(too_many_partitions()) } else { Ok(()) }
    }

    pub(crate) fn seal(&mut self) -> Result<()> {
        self.encoders.values_mut().try_for_each(|encoder| encoder.seal())
    }

    pub(crate) fn take(&mut self) -> BTreeMap<String, Box<dyn RowEncoder>> {
        self.size = 0;
        std::mem::take(&mut self.encoders)
    }
}
