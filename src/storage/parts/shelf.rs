//! A place for parts and their receipts: the output folder itself, or the one where parts wait.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::receipt::{RECEIPTS, Receipt, id_of_part, pattern_of};

#[derive(Clone)]
pub(super) struct Shelf {
    pub(super) parts: PathBuf,
    pub(super) receipts: PathBuf,
    /// Added to each part's name, so that no other tool takes a waiting part for rows.
    suffix: &'static str,
}

/// A receipt, and the files that it accounts for.
#[derive(Clone, Debug)]
pub(super) struct StoredInput {
    pub(super) receipt: Receipt,
    /// Paths from the shelf, such as `day=1/part-a-1f.csv`.
    pub(super) parts: Vec<String>,
    /// Whether the files are as many and as large as the receipt says.
    pub(super) is_whole: bool,
}

/// The files whose names differ only in the values of their partitions.
#[derive(Default)]
struct LikeFiles {
    paths: Vec<String>,
    bytes: u64,
}

pub(super) struct ShelfContents {
    pub(super) inputs: Vec<StoredInput>,
    /// The files that are named like parts, but that no receipt accounts for.
    pub(super) strays: Vec<String>,
}

/// The names in a folder. A folder that does not exist has none.
pub(super) fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

impl Shelf {
    pub(super) fn visible(root: &Path) -> Self {
        Self { parts: root.into(), receipts: root.join(RECEIPTS), suffix: "" }
    }

    pub(super) fn waiting(root: &Path) -> Self {
        let folder = root.join(RECEIPTS).join("waiting");
        Self { parts: folder.clone(), receipts: folder, suffix: ".tmp" }
    }

    pub(super) fn path_of(&self, part: &str) -> PathBuf {
        self.parts.join(format!("{part}{}", self.suffix))
    }

    pub(super) fn contents(&self) -> io::Result<ShelfContents> {
        let names = names_in(&self.receipts)?;
        let receipts: Vec<_> = names.iter().filter_map(|name| Receipt::parse(name)).collect();
        let files = self.files_by_id_and_pattern()?;
        let mut unclaimed: BTreeMap<_, _> = files.iter().collect();
        let mut inputs = Vec::new();
        for receipt in receipts {
            let mut of_id = files.range((receipt.id, 0)..=(receipt.id, u64::MAX));
            let own = match receipt.form {
                Some(form) => of_id.find(|(key, _)| key.1 == form.pattern),
                // Version 1 tells its files only by their number and size. A kill may have left fewer.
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
        let strays = unclaimed.into_values().flat_map(|files| files.paths.clone()).collect();
        Ok(ShelfContents { inputs, strays })
    }

    fn files_by_id_and_pattern(&self) -> io::Result<BTreeMap<(u64, u64), LikeFiles>> {
        let mut files = BTreeMap::<_, LikeFiles>::new();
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
                    let like = files.entry((id, pattern_of(&path))).or_default();
                    like.paths.push(path);
                    like.bytes += metadata.len();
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
        match fs::remove_file(&path) {
            // After a kill, two receipts may account for one part.
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            removed => removed?,
        }
        for folder in path.ancestors().skip(1).take_while(|folder| *folder != self.parts) {
            if fs::remove_dir(folder).is_err() {
                break;
            }
        }
        Ok(())
    }
}

impl LikeFiles {
    fn are_all_of(&self, receipt: &Receipt) -> bool {
        (self.paths.len() as u64, self.bytes) == (receipt.parts, receipt.bytes)
    }

    fn are_some_of(&self, receipt: &Receipt) -> bool {
        (self.paths.len() as u64) < receipt.parts && self.bytes < receipt.bytes
    }
}
