//! An output folder: parts that appear whole, and that no later job loses.

mod earlier;
mod folder;
mod origin;
mod receipt;
mod shelf;

pub(crate) use earlier::EarlierParts;
pub(crate) use folder::{FolderRules, PartSource, PartsFolder, TableForm};
pub(crate) use origin::Origin;
pub(crate) use receipt::{RECEIPTS, SUCCESS, id_of_part};
