//! An output folder: parts that appear whole, and that no later job loses.

pub(super) mod earlier;
pub(super) mod folder;
pub(super) mod origin;
pub(super) mod receipt;
pub(super) mod shelf;

pub(crate) use earlier::EarlierParts;
pub(crate) use folder::{FolderRules, PartSource, PartsFolder, TableForm};
pub(crate) use origin::Origin;
