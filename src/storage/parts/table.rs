//! What all parts of a folder have in common, and how a folder remembers it.
//!
//! A folder may hold no file with content other than its parts. So the settings of a table are
//! stored in the names of empty files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::directory::{PartDirectory, names_in};
use super::receipt::RECEIPTS;
use crate::base::{Error, fnv_hash, literal, quoted};
use crate::storage::temporary;

const FOLDER_PREFIX: &str = "table-";
/// The bytes of the settings in one name. Each takes two hexadecimal digits.
const BYTES_PER_NAME: usize = 64;

/// What all parts of a job have in common.
pub(crate) struct TableSignature {
    /// The settings in which two parts of one table must agree, as lines `NAME=JSON`.
    pub(crate) settings: String,
    pub(crate) extension: &'static str,
    /// The folders above each part without their values, such as `day=/outcome=/`.
    pub(crate) partitions: String,
    /// It is false if the job's inputs seem to be empty, so that they say nothing about its
    /// columns.
    pub(crate) expects_rows: bool,
}

/// A column's name, and its type if the format stores one.
type StoredColumn = (String, Option<String>);

fn settings_folder(root: &Path, hash: u64) -> PathBuf {
    root.join(RECEIPTS).join(format!("{FOLDER_PREFIX}{hash:x}"))
}

/// The settings with this hash. A folder from flipgame 0.2 has only the hash.
fn load_settings(root: &Path, hash: u64) -> Option<String> {
    let mut bytes = Vec::new();
    for name in names_in(&settings_folder(root, hash)).ok()? {
        let Some((_, digits)) = name.split_once('-') else { continue };
        for pair in digits.as_bytes().chunks(2) {
            bytes.push(u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok()?);
        }
    }
    String::from_utf8(bytes).ok().filter(|settings| fnv_hash(settings.bytes()) == hash)
}

/// Removes the settings to which no receipt refers.
pub(super) fn remove_unused_settings(root: &Path) -> io::Result<()> {
    let visible = PartDirectory::visible(root);
    let signatures = visible.receipts()?.into_iter().filter_map(|receipt| receipt.signature);
    let used: FxHashSet<_> =
        signatures.map(|signature| settings_folder(root, signature.table)).collect();
    for name in names_in(&visible.receipts)? {
        let folder = visible.receipts.join(&name);
        if name.starts_with(FOLDER_PREFIX) && !used.contains(&folder) {
            temporary::remove_folder(&folder)?;
        }
    }
    Ok(())
}

/// The names of the columns of the rows in a folder, in their order, if the folder has noted them.
pub(crate) fn stored_column_names(root: &Path) -> Option<Vec<String>> {
    let receipts = PartDirectory::visible(root).receipts().ok()?;
    let signature = receipts.iter().find(|receipt| !receipt.has_no_rows())?.signature?;
    let columns = columns_in(&load_settings(root, signature.table)?);
    Some(columns.into_iter().map(|(name, _)| name).collect())
}

fn lines_of(settings: &str) -> impl Iterator<Item = (&str, &str)> {
    settings.lines().filter_map(|line| line.split_once('='))
}

fn setting<'s>(settings: &'s str, name: &str) -> Option<&'s str> {
    lines_of(settings).find(|line| line.0 == name).map(|line| line.1)
}

fn columns_in(settings: &str) -> Vec<StoredColumn> {
    setting(settings, "columns")
        .and_then(|json| serde_json::from_str(json).ok())
        .unwrap_or_default()
}

impl TableSignature {
    pub(super) fn hash(&self) -> u64 {
        fnv_hash(self.settings.bytes())
    }

    pub(super) fn store(&self, root: &Path) -> io::Result<()> {
        let folder = settings_folder(root, self.hash());
        fs::create_dir_all(&folder)?;
        for (number, bytes) in self.settings.as_bytes().chunks(BYTES_PER_NAME).enumerate() {
            let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            File::create(folder.join(format!("{number:06}-{digits}")))?;
        }
        Ok(())
    }

    /// Why parts of this table cannot join `part`, whose settings have the hash `stored`.
    pub(super) fn mismatch(&self, root: &Path, stored: u64, part: &str) -> Option<Error> {
        if stored == self.hash() {
            return None;
        }
        let (part, repeat) = (literal(part), "repeat the options of the job that wrote it");
        let Some(stored) = load_settings(root, stored) else {
            let cause =
                format!("{part} has other columns or options, and flipgame 0.2 did not note which");
            return Some(Error::usage(cause).help(repeat).or_help("order the columns with `keep`"));
        };
        if let Some(difference) = self.other_option(&stored) {
            return Some(Error::usage(format!("{difference} in {part}")).help(repeat));
        }
        let (difference, help) = self.other_column(&stored)?;
        Some(Error::usage(format!("{difference} {part}")).help(help).or_help(repeat))
    }

    fn other_option(&self, stored: &str) -> Option<String> {
        // In Parquet, all that `types` decides is in the types of the columns.
        let is_parquet = self.extension == "parquet";
        let matters = |name: &str| name != "columns" && !(name == "types" && is_parquet);
        let mut names = lines_of(&self.settings).chain(lines_of(stored)).map(|line| line.0);
        let name = names
            .find(|name| matters(name) && setting(&self.settings, name) != setting(stored, name))?;
        let [here, there] = [&self.settings[..], stored].map(|settings| {
            let value = setting(settings, name).and_then(|json| serde_json::from_str(json).ok());
            shown(&value.unwrap_or_default())
        });
        Some(format!("`{name}` is {here} in this job, but {there}"))
    }

    /// The start of a sentence about a part, and the advice.
    fn other_column(&self, stored: &str) -> Option<(String, &'static str)> {
        let (here, there) = (columns_in(&self.settings), columns_in(stored));
        let types_here: FxHashMap<_, _> = here.iter().map(|(name, kind)| (name, kind)).collect();
        let types_there: FxHashMap<_, _> = there.iter().map(|(name, kind)| (name, kind)).collect();
        if let Some((name, _)) = here.iter().find(|(name, _)| !types_there.contains_key(name)) {
            let difference = format!("this job has the column {}, which is not in", quoted(name));
            return Some((difference, "leave it out with `keep`"));
        }
        if let Some((name, _)) = there.iter().find(|(name, _)| !types_here.contains_key(name)) {
            let difference = format!("this job lacks the column {}, which is in", quoted(name));
            return Some((difference, "add it to the input"));
        }
        if let Some((name, kind)) = here.iter().find(|(name, kind)| types_there[name] != kind) {
            let [kind, stored_kind] =
                [kind, types_there[name]].map(|kind| literal(kind.as_deref().unwrap_or("text")));
            let difference =
                format!("the column {} is {kind} in this job, but {stored_kind} in", quoted(name));
            return Some((difference, "give it that type with `types`"));
        }
        (here != there)
            .then(|| ("the columns have another order in".into(), "order them with `keep`"))
    }
}

/// A setting's value as a message shows it.
fn shown(value: &Value) -> String {
    match value {
        Value::Null | Value::Bool(false) => "not set".into(),
        Value::Bool(true) => "set".into(),
        Value::String(text) if text.is_empty() => "not set".into(),
        Value::Array(items) if items.is_empty() => "not set".into(),
        Value::String(text) => literal(text),
        Value::Array(items) => items.iter().map(shown).collect::<Vec<_>>().join(", "),
        other => literal(other),
    }
}
