//! A directory of parts and their receipts: the output folder itself, or the one where parts are
//! staged.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::receipt::{RECEIPTS, Receipt, id_of_part, pattern_of};
use crate::base::{Error, Result, counted, literal};

#[derive(Clone)]
pub(super) struct PartDirectory {
    pub(super) parts: PathBuf,
    pub(super) receipts: PathBuf,
    /// Added to each part's name, so that no other tool takes a staged part for rows.
    suffix: &'static str,
}

/// A receipt, and the files that it accounts for.
#[derive(Clone, Debug)]
pub(super) struct StoredInput {
    pub(super) receipt: Receipt,
    /// Paths relative to the directory, such as `day=1/part-a-1f.csv`.
    pub(super) parts: Vec<String>,
    /// Whether the files are as many and as large as the receipt says.
    pub(super) is_whole: bool,
}

impl StoredInput {
    /// Whether the user has deleted all of its parts, and so taken its rows out of the table.
    pub(super) fn is_withdrawn(&self) -> bool {
        self.parts.is_empty() && self.receipt.parts > 0
    }

    pub(super) fn is_damaged(&self) -> bool {
        !self.is_whole && !self.is_withdrawn()
    }

    /// The path of its first part, for a message.
    pub(super) fn part_name(&self) -> &str {
        self.parts.first().map_or("an input without rows", String::as_str)
    }

    /// Fails if some of its parts are missing, or have another size than they were written with.
    pub(super) fn check(&self, root: &Path) -> Result<()> {
        if !self.is_damaged() {
            return Ok(());
        }
        let size = |part: &String| fs::metadata(root.join(part)).map_or(0, |file| file.len());
        let (parts, bytes) = (self.parts.len() as u64, self.parts.iter().map(size).sum());
        let suspect = self.parts.iter().min_by_key(|part| size(part) > 0);
        let cause = format!(
            "the input of the part {} has {} with {}, but was written as {} with {}",
            literal(suspect.map_or("", String::as_str)),
            counted(parts, "part"),
            counted(bytes, "byte"),
            counted(self.receipt.parts, "part"),
            counted(self.receipt.bytes, "byte"),
        );
        Err(Error::data(cause)
            .in_file(&root.display().to_string())
            .help("write that input again with `update`, or delete all of its parts to withdraw it")
            .and_help("`raw_files` skips this check"))
    }
}

/// The files whose names differ only in the values of their partitions.
#[derive(Default)]
struct PatternFiles {
    paths: Vec<String>,
    bytes: u64,
}

pub(super) struct DirectoryContents {
    pub(super) inputs: Vec<StoredInput>,
    /// The files that are named like parts, but that no receipt accounts for.
    pub(super) orphans: Vec<String>,
}

/// The names in a folder, in order. A folder that does not exist has none.
pub(super) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut names = Vec::new();
    for entry in entries {
        names.push(entry?.file_name().to_string_lossy().into());
    }
    names.sort_unstable();
    Ok(names)
}

/// Removes a file, if there is one.
pub(super) fn remove_file(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}

impl PartDirectory {
    pub(super) fn visible(root: &Path) -> Self {
        Self { parts: root.into(), receipts: root.join(RECEIPTS), suffix: "" }
    }

    /// Where the new parts of a running job are staged. The name on disk is part of the stored
    /// format.
    pub(super) fn staged(root: &Path) -> Self {
        Self::hidden(root, "waiting")
    }

    /// What `staged` is renamed to once all new parts are complete.
    pub(super) fn committed(root: &Path) -> Self {
        Self::hidden(root, "commit")
    }

    fn hidden(root: &Path, name: &str) -> Self {
        let folder = root.join(RECEIPTS).join(name);
        Self { parts: folder.clone(), receipts: folder, suffix: ".tmp" }
    }

    pub(super) fn path_of(&self, part: &str) -> PathBuf {
        self.parts.join(format!("{part}{}", self.suffix))
    }

    pub(super) fn receipts(&self) -> io::Result<Vec<Receipt>> {
        Ok(names_in(&self.receipts)?.iter().filter_map(|name| Receipt::parse(name)).collect())
    }

    pub(super) fn contents(&self) -> io::Result<DirectoryContents> {
        let receipts = self.receipts()?;
        let files = self.files_by_id_and_pattern()?;
        let mut unclaimed: BTreeMap<_, _> = files.iter().collect();
        let mut inputs = Vec::new();
        for receipt in receipts {
            let mut of_id = files.range((receipt.id, 0)..=(receipt.id, u64::MAX));
            let own = match receipt.signature {
                Some(signature) => of_id.find(|(key, _)| key.1 == signature.pattern),
                // Version 1 identifies its files only by their number and size. A kill may have
                // left fewer.
                None => of_id
                    .clone()
                    .find(|(_, files)| files.are_all_of(&receipt))
                    .or_else(|| of_id.find(|(_, files)| files.are_some_of(&receipt))),
            };
            let (mut parts, mut is_whole) = (Vec::new(), receipt.parts == 0);
            if let Some((key, files)) = own {
                unclaimed.remove(key);
                parts = files.paths.clone();
                is_whole = files.are_all_of(&receipt);
            }
            inputs.push(StoredInput { receipt, parts, is_whole });
        }
        let orphans = unclaimed.into_values().flat_map(|files| files.paths.clone()).collect();
        Ok(DirectoryContents { inputs, orphans })
    }

    fn files_by_id_and_pattern(&self) -> io::Result<BTreeMap<(u64, u64), PatternFiles>> {
        let mut files = BTreeMap::<_, PatternFiles>::new();
        let mut partitions = vec![String::new()];
        while let Some(partition) = partitions.pop() {
            for name in names_in(&self.parts.join(&partition))? {
                let id = name.strip_suffix(self.suffix).and_then(id_of_part);
                if id.is_none() && !name.contains('=') {
                    continue;
                }
                let metadata = fs::symlink_metadata(self.parts.join(&partition).join(&name))?;
                if metadata.is_dir() {
                    partitions.push(format!("{partition}{name}/"));
                } else if let Some(id) = id {
                    let path = format!("{partition}{}", &name[..name.len() - self.suffix.len()]);
                    let of_pattern = files.entry((id, pattern_of(&path))).or_default();
                    of_pattern.paths.push(path);
                    of_pattern.bytes += metadata.len();
                }
            }
        }
        Ok(files)
    }

    pub(super) fn add_receipt(&self, receipt: &Receipt) -> io::Result<()> {
        File::create(self.receipts.join(receipt.file_name())).map(drop)
    }

    pub(super) fn remove_receipt(&self, receipt: &Receipt) -> io::Result<()> {
        fs::remove_file(self.receipts.join(receipt.file_name()))
    }

    /// Also removes the folders of the part's partition, if that leaves them empty.
    pub(super) fn remove_part(&self, part: &str) -> io::Result<()> {
        let path = self.path_of(part);
        remove_file(&path)?;
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.parts) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

impl PatternFiles {
    fn are_all_of(&self, receipt: &Receipt) -> bool {
        (self.paths.len() as u64, self.bytes) == (receipt.parts, receipt.bytes)
    }

    fn are_some_of(&self, receipt: &Receipt) -> bool {
        self.paths.len() as u64 <= receipt.parts && self.bytes < receipt.bytes
    }
}
