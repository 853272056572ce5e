//! Listing and opening inputs, and writing files and folders of parts that appear whole. This layer
//! handles bytes, and knows nothing about rows.

mod compress;
mod extensions;
mod file;
mod identity;
mod parts;
mod sources;
mod summary_mark;
mod temporary;

pub(crate) use compress::Compressor;
pub(crate) use extensions::{Compression, Extensions, NULL_PARTITION, names_in_other_forms};
pub(crate) use file::OutputFile;
pub(crate) use identity::{Identity, real_path};
pub(crate) use parts::{
    FolderRules, InputChanges, Origin, PartSource, PartsFolder, TableSignature, WriteMode,
    modification_time, stored_column_names,
};
pub use sources::input::Input;
pub(crate) use sources::listing::{ListingRules, Source, list_sources};
pub(crate) use sources::opening::{
    Bytes, BytesRead, OpenedInput, failing, open_bytes, read_error, refuse_foreign,
};
pub(crate) use sources::shared_file::{FileCursor, SharedFile, Skipper};
pub(crate) use summary_mark::is_summary_file;
pub(crate) use temporary::remove_temporary_files;
