//! Listing and opening inputs, and writing files and folders of parts that appear whole.
//! It knows bytes, and no rows.

mod compress;
mod endings;
mod file;
mod identity;
mod parts;
mod sources;
mod summary_mark;
mod temporary;

pub(crate) use compress::Compressor;
pub(crate) use endings::{Compression, Endings, NULL_PARTITION};
pub(crate) use file::OutputFile;
pub(crate) use identity::{Identity, real_path};
pub(crate) use parts::{EarlierParts, FolderRules, Origin, PartSource, PartsFolder, TableForm};
pub use sources::input::Input;
pub(crate) use sources::listing::{Source, list_sources};
pub(crate) use sources::opening::{
    Bytes, BytesRead, Opened, failing, open_bytes, read_error, refuse_foreign,
};
pub(crate) use summary_mark::is_summary_file;
pub(crate) use temporary::remove_temporary_files;
