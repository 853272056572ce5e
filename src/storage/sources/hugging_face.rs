//! The folder of a Hugging Face dataset, in which only some files hold the dataset's rows.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::{Error, Result, quoted};

const INFO: &str = "dataset_info.json";
const STATE: &str = "state.json";

/// What `save_to_disk` writes to `state.json`.
#[derive(Deserialize)]
struct SavedState {
    #[serde(rename = "_data_files")]
    shards: Vec<Shard>,
}

#[derive(Deserialize)]
struct Shard {
    filename: String,
}

pub(crate) fn is_metadata(path: &Path) -> bool {
    match path.file_name().and_then(OsStr::to_str) {
        Some(INFO | "dataset_infos.json" | "dataset_dict.json") => true,
        // Any program might call its rows state.json, so that name counts only beside the other.
        Some(STATE) => path.with_file_name(INFO).exists(),
        _ => false,
    }
}

/// The files in a dataset's folder that would repeat its rows: the caches that `map` and `filter`
/// write, and the shards of an earlier save. Fails if one of the dataset's own shards is missing.
pub(crate) fn leftovers(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.join(INFO).exists() {
        return Ok(Vec::new());
    }
    // A dataset in the library's download cache has no state.
    let state = fs::read(folder.join(STATE)).ok();
    let state: Option<SavedState> = state.and_then(|json| serde_json::from_slice(&json).ok());
    let mut shards = state.iter().flat_map(|state| &state.shards);
    if let Some(missing) = shards.find(|shard| !folder.join(&shard.filename).exists()) {
        return Err(Error::data(format!(
            "it lists {}, which is missing",
            quoted(&missing.filename)
        ))
        .in_file(&folder.join(STATE).display().to_string())
        .help("copy the dataset again, or name the remaining files one by one"));
    }
    let is_leftover = |name: &str| match &state {
        Some(state) => state.shards.iter().all(|shard| shard.filename != name),
        None => name.starts_with("cache-") && name.ends_with(".arrow"),
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let leftovers = entries.filter(|entry| is_leftover(&entry.file_name().to_string_lossy()));
    Ok(leftovers.map(|entry| entry.path()).collect())
}
