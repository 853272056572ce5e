//! A folder as output: parts that appear whole, one input at a time, and resuming after a kill.

mod partition;
mod receipts;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use partition::{Partitioner, Partitioning};

use super::encoder::{Encoder, Encoding, State};
use super::file::{Identity, OutputFile};
use super::table_writer::{Sink, TableWriter};
use crate::base::{Error, Result, mix, quoted};
use crate::batch::Format;
use crate::game::fnv_hash;
use partition::{MAX_PARTITIONS, too_many_partitions};
use receipts::Receipt;

const SUCCESS: &str = "_SUCCESS";
/// With more parts than this under way, each is opened only while it is written to.
const MAX_OPEN_FILES: usize = 32;

/// An input that gets parts of its own.
pub(crate) struct PartSource {
    pub(crate) name: String,
    /// Changes whenever its parts would. `None` for an input that can be read only once.
    pub(crate) fingerprint: Option<u64>,
}

struct Input {
    id: u64,
    stem: String,
    fingerprint: u64,
    /// What an earlier run counted, if that run's parts are kept.
    kept_counts: Option<Vec<u64>>,
}

pub(crate) struct Folder {
    root: PathBuf,
    extension: &'static str,
    resumes: bool,
    /// Locked for as long as the job runs, which keeps a second job out.
    lock: Option<File>,
    encoding: Encoding,
    is_partitioned: bool,
    inputs: Vec<Input>,
    /// Whether the job reads no rows, so that its one part ends with the job.
    has_one_source: bool,
    /// The unfinished parts of the input at hand, by their partition's folder.
    parts: BTreeMap<String, TableWriter<'static>>,
    /// The name under which each partition's folder was first written to.
    partition_names: FxHashMap<Identity, String>,
    pub(super) guarded: u64,
}

fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::io(action, error).in_file(&path.display().to_string())
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

impl Folder {
    /// Checks that the folder may be written to, and changes nothing yet.
    pub(super) fn new(root: PathBuf, format: Format, resumes: bool) -> Result<Self> {
        let names = match names_in(&root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            names => names.map_err(failed("open the folder", &root))?,
        };
        let refuse = |cause: &str| {
            Err(Error::usage(cause)
                .in_file(&root.display().to_string())
                .help("name a new or an empty folder"))
        };
        if !names.is_empty() && !names.iter().any(|name| name == receipts::FOLDER) {
            return refuse("the folder holds files that flipgame did not write");
        }
        let kept = names_in(&root.join(receipts::FOLDER)).unwrap_or_default();
        if kept.iter().any(|name| name.starts_with("version-") && name != receipts::VERSION_FILE) {
            return refuse("the folder was written by a newer flipgame");
        }
        let extension = match format {
            Format::Tsv => "tsv",
            Format::Jsonl => "jsonl",
            Format::Parquet => "parquet",
            Format::Csv | Format::Html => "csv",
        };
        Ok(Self {
            root,
            extension,
            resumes,
            lock: None,
            encoding: Encoding::Nothing,
            is_partitioned: false,
            inputs: Vec::new(),
            has_one_source: false,
            parts: BTreeMap::new(),
            partition_names: FxHashMap::default(),
            guarded: 0,
        })
    }

    /// Takes the folder over, and removes every part of an earlier run that cannot be kept.
    pub(super) fn start(
        &mut self,
        encoding: Encoding,
        sources: &[PartSource],
        is_partitioned: bool,
    ) -> Result<()> {
        self.encoding = encoding;
        self.is_partitioned = is_partitioned;
        self.has_one_source = sources.is_empty();
        let only = [PartSource { name: String::new(), fingerprint: None }];
        let mut ids = FxHashSet::default();
        for source in if sources.is_empty() { &only } else { sources } {
            // One file may be named twice.
            let mut id = fnv_hash(source.name.bytes());
            while !ids.insert(id) {
                id = mix(id);
            }
            let (stem, fingerprint) =
                (receipts::part_stem(&source.name, id), source.fingerprint.unwrap_or(0));
            self.inputs.push(Input { id, stem, fingerprint, kept_counts: None });
        }
        self.take_lock()?;
        let kept = self.remove_outdated().map_err(failed("clear the folder", &self.root))?;
        kept.into_iter().try_for_each(|name| self.claim_partition(name))
    }

    fn receipts(&self) -> PathBuf {
        self.root.join(receipts::FOLDER)
    }

    fn take_lock(&mut self) -> Result<()> {
        let version = self.receipts().join(receipts::VERSION_FILE);
        let file = fs::create_dir_all(self.receipts()).and_then(|()| File::create(version));
        let file = self.lock.insert(file.map_err(failed("create the folder", &self.root))?);
        // A file system without locks is no reason to refuse the job.
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(Error::limit("another job is writing to this folder")
                .in_file(&self.root.display().to_string())
                .help("wait for it to end, or name another folder"));
        }
        Ok(())
    }

    /// Returns the folders of the partitions that stay.
    fn remove_outdated(&mut self) -> io::Result<FxHashSet<String>> {
        match fs::remove_file(self.root.join(SUCCESS)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let (mut parts, mut kept) = (self.existing_parts()?, FxHashSet::default());
        let places: FxHashMap<u64, usize> =
            self.inputs.iter().map(|input| input.id).zip(0..).collect();
        for name in names_in(&self.receipts())? {
            let Some(receipt) = Receipt::parse(&name) else {
                if name.ends_with(".tmp") {
                    fs::remove_file(self.receipts().join(name))?;
                }
                continue;
            };
            let files = parts.remove(&receipt.id).unwrap_or_default();
            let bytes: u64 = files.iter().map(|(_, bytes)| bytes).sum();
            let is_whole = (files.len() as u64, bytes) == (receipt.parts, receipt.bytes);
            match places.get(&receipt.id).map(|&place| &mut self.inputs[place]) {
                Some(input)
                    if self.resumes
                        && is_whole
                        && input.fingerprint == receipt.fingerprint
                        && input.fingerprint != 0 =>
                {
                    input.kept_counts = Some(receipt.counts);
                    kept.extend(files.iter().map(|(path, _)| self.partition_of(path)));
                }
                _ => {
                    // The receipt goes last, since it is the proof that these files are ours.
                    files.iter().try_for_each(|(path, _)| self.remove_part(path))?;
                    fs::remove_file(self.receipts().join(name))?;
                }
            }
        }
        Ok(kept)
    }

    /// The folders between the root and a part, each ending in `/`.
    fn partition_of(&self, part: &Path) -> String {
        let folders = part.parent().and_then(|folder| folder.strip_prefix(&self.root).ok());
        folders.into_iter().flatten().map(|name| format!("{}/", name.display())).collect()
    }

    /// The files that are named like parts, with their sizes, by the id in their names.
    fn existing_parts(&self) -> io::Result<FxHashMap<u64, Vec<(PathBuf, u64)>>> {
        let may_hold_parts = |entry: &walkdir::DirEntry| {
            !entry.file_type().is_dir() || entry.file_name().to_string_lossy().contains('=')
        };
        let mut parts: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for entry in
            walkdir::WalkDir::new(&self.root).min_depth(1).into_iter().filter_entry(may_hold_parts)
        {
            let entry = entry?;
            if let Some(id) = receipts::id_of_part(&entry.file_name().to_string_lossy()) {
                parts.entry(id).or_default().push((entry.path().into(), entry.metadata()?.len()));
            }
        }
        Ok(parts)
    }

    fn remove_part(&self, path: &Path) -> io::Result<()> {
        fs::remove_file(path)?;
        // Removing a partition's folder fails, as it should, while anything is left in it.
        let folders = path.ancestors().skip(1).take_while(|folder| *folder != self.root);
        folders.into_iter().all(|folder| fs::remove_dir(folder).is_ok());
        Ok(())
    }

    /// What an earlier run counted for an input, if its parts are kept.
    pub(crate) fn kept_counts(&self, input: usize) -> Option<&[u64]> {
        self.inputs[input].kept_counts.as_deref()
    }

    pub(super) fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        let State::Partitioned(partitioner) = &mut encoder.0 else {
            let is_empty = match &encoder.0 {
                #[cfg(feature = "parquet")]
                State::Parquet { sealed, .. } => sealed.is_empty(),
                _ => encoder.size() == 0,
            };
            return if is_empty { Ok(()) } else { self.part(String::new(), input)?.write(encoder) };
        };
        for (folder, mut encoder) in partitioner.take() {
            let is_crowded = self.parts.len() >= MAX_OPEN_FILES;
            let part = self.part(folder, input)?;
            part.write(&mut encoder)?;
            if let (Sink::File(file), true) = (&mut part.sink, is_crowded) {
                file.close_for_now().map_err(|error| Error::output(error).in_file(file.name()))?;
            }
        }
        Ok(())
    }

    fn part(&mut self, folder: String, input: usize) -> Result<&mut TableWriter<'static>> {
        if !self.parts.contains_key(&folder) {
            if self.parts.len() == MAX_PARTITIONS {
                return Err(too_many_partitions());
            }
            let target =
                self.root.join(format!("{folder}{}.{}", self.inputs[input].stem, self.extension));
            let mut part =
                TableWriter::new(Sink::File(OutputFile::create_in(&self.receipts(), target)?));
            part.write_header(&self.encoding)?;
            self.parts.insert(folder.clone(), part);
        }
        Ok(self.parts.get_mut(&folder).expect("the part is there by now"))
    }

    /// Gives an input's parts their names. Without `counts` a later run will redo them.
    pub(crate) fn finish_input(&mut self, input: usize, counts: Option<Vec<u64>>) -> Result<()> {
        if !self.is_partitioned {
            // An input without rows still gets a part, so that the folder always has its columns.
            self.part(String::new(), input)?;
        }
        let mut files = Vec::new();
        for (folder, mut part) in std::mem::take(&mut self.parts) {
            part.finish()?;
            self.guarded += part.guarded;
            let Some(mut file) = part.take_file() else { continue };
            if self.is_partitioned {
                file.close_for_now().map_err(|error| Error::output(error).in_file(file.name()))?;
                self.claim_partition(folder)?;
            }
            files.push(file);
        }
        let Input { id, fingerprint, .. } = self.inputs[input];
        let receipt = Receipt {
            id,
            fingerprint: if counts.is_some() { fingerprint } else { 0 },
            parts: files.len() as u64,
            bytes: files.iter().map(OutputFile::len).sum(),
            counts: counts.unwrap_or_default(),
        };
        let path = self.receipts().join(receipt.file_name());
        File::create(&path).map_err(failed("create it", &path))?;
        OutputFile::commit_all(files)
    }

    /// Creates a partition's folder if need be, and fails if another partition has it already. On
    /// macOS and Windows `k=a` and `k=A` are one folder, in which one part would replace the other.
    fn claim_partition(&mut self, name: String) -> Result<()> {
        let path = self.root.join(&name);
        let identity = fs::create_dir_all(&path).and_then(|()| Identity::of_folder(&path));
        let identity = identity.map_err(failed("create it", &path))?;
        let first = self.partition_names.entry(identity).or_insert_with(|| name.clone());
        if *first == name {
            return Ok(());
        }
        let (first, second) = (quoted(&*first), quoted(name));
        Err(Error::limit(format!("this file system takes {first} and {second} for one folder"))
            .in_file(&self.root.display().to_string())
            .help("give `partition_by` values that differ in more than letter case"))
    }

    /// Drops the unfinished parts of an input that turned out to be damaged.
    pub(crate) fn abandon_input(&mut self) {
        self.parts.clear();
    }

    /// Returns `_SUCCESS`, for the job to commit last.
    pub(super) fn finish(&mut self) -> Result<OutputFile> {
        if self.has_one_source {
            self.finish_input(0, None)?;
        }
        OutputFile::create_in(&self.receipts(), self.root.join(SUCCESS))
    }
}
