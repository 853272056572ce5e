//! Files and folders of parts that appear whole. It knows bytes, and no rows.

mod file;
mod identity;
mod parts;
mod summary_mark;
mod temporary;

pub(crate) use file::OutputFile;
pub(crate) use identity::{Identity, real_path};
pub(crate) use parts::{
    EarlierParts, FolderRules, Origin, PartSource, PartsFolder, RECEIPTS, SUCCESS, TableForm,
    id_of_part,
};
pub(crate) use summary_mark::is_summary_file;
pub(crate) use temporary::remove_temporary_files;
