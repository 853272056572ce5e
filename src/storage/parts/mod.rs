//! An output folder: parts that appear whole, and that no later job loses.

mod changes;
mod commit;
mod content;
mod directory;
pub(super) mod folder;
pub(super) mod origin;
pub(super) mod reading;
pub(super) mod receipt;
mod rules;
mod table;

pub(crate) use changes::InputChanges;
pub(crate) use content::modification_time;
pub(crate) use folder::PartsFolder;
pub(crate) use origin::{Origin, PartSource};
pub(crate) use rules::{FolderRules, WriteMode};
pub(crate) use table::{TableSignature, stored_column_names};
