//! One job's use of an output folder.
//!
//! A new part that would change a finished table waits in `_flipgame/waiting/` until the job has
//! succeeded. So a job that fails leaves that table as it was. Any other part gets its name as soon
//! as its input is read.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::earlier::EarlierParts;
use super::origin::{InputName, Origin};
use super::receipt::{PartForm, RECEIPTS, Receipt, SUCCESS, part_name, pattern_of};
use super::shelf::{Shelf, StoredInput, names_in};
use crate::base::{Error, Result, quoted};
use crate::storage::file::OutputFile;
use crate::storage::identity::Identity;
use crate::storage::temporary::{self, TemporaryFolder};

/// The empty files that name the versions of the receipts in a folder.
const VERSIONS: [&str; 2] = ["version-1", "version-2"];

/// What a job may do with what the folder holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct FolderRules {
    pub(crate) resumes: bool,
    pub(crate) earlier_parts: EarlierParts,
    /// The job's own summary file, which may lie in the folder.
    pub(crate) summary: Option<PathBuf>,
}

/// What all parts of a job have in common.
pub(crate) struct TableForm {
    /// A hash of the settings in which two parts of one table must agree.
    pub(crate) settings: u64,
    pub(crate) extension: &'static str,
    /// The folders above each part without their values, such as `day=/outcome=/`.
    pub(crate) partitions: String,
}

/// An input that gets parts of its own.
pub(crate) struct PartSource {
    pub(crate) origin: Origin,
    /// Changes whenever its parts would. `None` if they can never be kept.
    pub(crate) fingerprint: Option<u64>,
}

struct FolderInput {
    id: u64,
    part_name: String,
    form: PartForm,
    fingerprint: u64,
    /// What the folder held of it when the job began. After a kill that may be two receipts.
    earlier: Vec<StoredInput>,
    fate: Fate,
}

enum Fate {
    Unread,
    /// Its earlier parts stay, because the job resumes or skips it.
    Kept,
    /// Its new parts have their names.
    Published,
    /// Its new parts wait for the end of the job.
    Waiting(StoredInput),
}

pub(crate) struct PartsFolder {
    rules: FolderRules,
    visible: Shelf,
    waiting: Shelf,
    /// Removes the waiting parts if the job fails. Under `resume` they stay for the next run.
    _waiting_parts: Option<TemporaryFolder>,
    /// Locked for as long as the job runs, which keeps a second job out.
    _lock: File,
    is_finished: bool,
    inputs: Vec<FolderInput>,
    /// The inputs whose parts go once the job has succeeded.
    dropped: Vec<StoredInput>,
    /// The name under which each partition's folder was first met.
    partition_names: FxHashMap<Identity, String>,
}

fn failed(action: &str, path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::io(action, error).in_file(&path.display().to_string())
}

/// The folders between the root and a part, each ending in `/`.
fn partition_of(part: &str) -> &str {
    &part[..part.rfind('/').map_or(0, |slash| slash + 1)]
}

impl PartsFolder {
    /// Checks that a folder is new, empty or ours, and changes nothing.
    pub(crate) fn check_owner(root: &Path, rules: &FolderRules) -> Result<()> {
        let names = names_in(root).map_err(failed("open the folder", root))?;
        let summary = rules.summary.as_deref().and_then(Identity::of);
        let is_content = |name: &String| {
            let is_summary = summary.is_some() && Identity::of(&root.join(name)) == summary;
            let is_placeholder = name == ".gitkeep" || name == "lost+found";
            !is_summary && !is_placeholder && !temporary::is_temporary(name)
        };
        let is_newer =
            |name: &String| name.starts_with("version-") && !VERSIONS.contains(&&name[..]);
        let cause = if !names.iter().any(|name| name == RECEIPTS) && names.iter().any(is_content) {
            "the folder holds files that flipgame did not write"
        } else if names_in(&root.join(RECEIPTS)).unwrap_or_default().iter().any(is_newer) {
            "the folder was written by a newer flipgame"
        } else {
            return Ok(());
        };
        Err(Error::usage(cause)
            .in_file(&root.display().to_string())
            .help("name a new or an empty folder"))
    }

    /// Takes the folder over, unless the job would lose or mix up what it holds.
    pub(crate) fn open(
        root: &Path,
        rules: FolderRules,
        table: &TableForm,
        sources: &[PartSource],
    ) -> Result<Self> {
        let (visible, waiting) = (Shelf::visible(root), Shelf::waiting(root));
        let mut folder = Self {
            _lock: lock(&visible)?,
            _waiting_parts: None,
            is_finished: root.join(SUCCESS).exists(),
            rules,
            visible,
            waiting,
            inputs: Vec::new(),
            dropped: Vec::new(),
            partition_names: FxHashMap::default(),
        };
        folder.take_stock(table, sources).map_err(|error| error.in_file(&folder.name()))?;
        folder.take_up_earlier_work().map_err(failed("prepare the folder", root))?;
        Ok(folder)
    }

    fn name(&self) -> String {
        self.visible.parts.display().to_string()
    }

    /// Matches the folder's receipts with the job's inputs, and checks those that are left.
    fn take_stock(&mut self, table: &TableForm, sources: &[PartSource]) -> Result<()> {
        let unreadable = |error| Error::io("read the folder", error);
        let contents = self.visible.contents().map_err(unreadable)?;
        let names = self.name_inputs(sources, &contents.inputs).map_err(unreadable)?;
        let mut places = FxHashMap::default();
        for (place, (name, source)) in names.into_iter().zip(sources).enumerate() {
            places.insert((2, name.id), place);
            places.extend(name.ids_of_version_1.iter().map(|&id| ((1, id), place)));
            let part_name = part_name(&name.label, name.id, table.extension);
            let pattern = pattern_of(&format!("{}{part_name}", table.partitions));
            self.inputs.push(FolderInput {
                id: name.id,
                part_name,
                form: PartForm { table: table.settings, pattern },
                fingerprint: source.fingerprint.unwrap_or(0),
                earlier: Vec::new(),
                fate: Fate::Unread,
            });
        }
        self.refuse_to_replace(&contents.strays)?;

        let mut others = Vec::new();
        for stored in contents.inputs {
            for part in &stored.parts {
                self.claim_partition(partition_of(part))?;
            }
            let version = if stored.receipt.form.is_some() { 2 } else { 1 };
            match places.get(&(version, stored.receipt.id)) {
                Some(&place) => self.inputs[place].earlier.push(stored),
                None if stored.parts.is_empty() => self.dropped.push(stored),
                None => others.push(stored),
            }
        }
        let are_finished = self.is_finished || self.survived_a_swap(&others);
        self.rules.earlier_parts.check(&others, table.settings, are_finished)?;
        if self.rules.earlier_parts == EarlierParts::Remove {
            self.dropped.extend(others);
        }
        Ok(())
    }

    fn name_inputs(
        &self,
        sources: &[PartSource],
        stored: &[StoredInput],
    ) -> io::Result<Vec<InputName>> {
        let root = self.visible.parts.canonicalize()?;
        let mut taken = FxHashSet::default();
        if self.rules.earlier_parts != EarlierParts::Remove {
            taken.extend(stored.iter().map(|stored| stored.receipt.id));
        }
        let mut streams = (1..).map(InputName::of_stream).filter(|name| !taken.contains(&name.id));
        let mut names = Vec::new();
        for source in sources {
            names.push(match &source.origin {
                Origin::File(path) => InputName::of_file(path, &root)?,
                Origin::Recipe(recipe) => InputName::of_recipe(recipe),
                Origin::Stream => streams.next().expect("the numbers never run out"),
            });
        }
        Ok(names)
    }

    /// Fails if a new part could get the name of one of the user's own files.
    fn refuse_to_replace(&self, strays: &[String]) -> Result<()> {
        let patterns: FxHashSet<_> = self.inputs.iter().map(|input| input.form.pattern).collect();
        let Some(stray) = strays.iter().find(|stray| patterns.contains(&pattern_of(stray))) else {
            return Ok(());
        };
        Err(Error::usage(format!("flipgame did not write {}, and would replace it", quoted(stray)))
            .help("move it out of the folder"))
    }

    /// Whether a finished table lost `_SUCCESS` only to a kill in `publish`, which spared `others`.
    fn survived_a_swap(&self, others: &[StoredInput]) -> bool {
        let mut ids = FxHashSet::default();
        self.visible.receipts.join(SUCCESS).exists()
            && others.iter().all(|other| other.is_whole && ids.insert(other.receipt.id))
    }

    /// Finds the parts that can be kept, and clears away what a killed job has left unfinished.
    fn take_up_earlier_work(&mut self) -> io::Result<()> {
        File::create(self.visible.receipts.join(VERSIONS[1]))?;
        for name in names_in(&self.visible.receipts)? {
            if temporary::is_temporary(&name) {
                fs::remove_file(self.visible.receipts.join(name))?;
            }
        }
        if !self.rules.resumes {
            self._waiting_parts = Some(TemporaryFolder::cleared(self.waiting.parts.clone())?);
            return Ok(());
        }
        for input in &mut self.inputs {
            if matches!(&input.earlier[..], [only] if input.is_up_to_date(only)) {
                input.fate = Fate::Kept;
            }
        }
        let places: FxHashMap<_, _> = self.inputs.iter().map(|input| input.id).zip(0..).collect();
        for stored in self.waiting.contents()?.inputs {
            match places.get(&stored.receipt.id).map(|&place: &usize| &mut self.inputs[place]) {
                Some(input) if input.is_up_to_date(&stored) => input.fate = Fate::Waiting(stored),
                _ => {
                    stored.parts.iter().try_for_each(|part| self.waiting.remove_part(part))?;
                    self.waiting.remove_receipt(&stored.receipt)?;
                }
            }
        }
        Ok(())
    }

    /// What an earlier run counted for an input, if its parts need not be written again.
    pub(crate) fn kept_counts(&self, input: usize) -> Option<&[u64]> {
        let input = &self.inputs[input];
        match &input.fate {
            Fate::Kept => Some(&input.earlier[0].receipt.counts),
            Fate::Waiting(stored) => Some(&stored.receipt.counts),
            Fate::Unread | Fate::Published => None,
        }
    }

    fn must_wait(&self, input: usize) -> bool {
        self.is_finished || !self.dropped.is_empty() || !self.inputs[input].earlier.is_empty()
    }

    /// A new part. `partition` is empty, or else folders such as `day=1/outcome=win/`.
    pub(crate) fn create_part(&self, input: usize, partition: &str) -> Result<OutputFile> {
        let part = format!("{partition}{}", self.inputs[input].part_name);
        let shelf = if self.must_wait(input) { &self.waiting } else { &self.visible };
        let name = self.visible.path_of(&part).display().to_string();
        let replaces = !self.dropped.is_empty() || !self.inputs[input].earlier.is_empty();
        OutputFile::create_in(&self.visible.receipts, shelf.path_of(&part), name, replaces)
    }

    /// Takes an input's finished parts, each with its partition. Without `counts` a later run will
    /// redo them.
    pub(crate) fn finish_input(
        &mut self,
        input: usize,
        files: Vec<(String, OutputFile)>,
        counts: Option<Vec<u64>>,
    ) -> Result<()> {
        let must_wait = self.must_wait(input);
        let shelf = if must_wait { self.waiting.clone() } else { self.visible.clone() };
        for (partition, _) in &files {
            if must_wait {
                let folder = shelf.parts.join(partition);
                fs::create_dir_all(&folder).map_err(failed("create it", &folder))?;
            } else {
                self.claim_partition(partition)?;
            }
        }
        let input = &mut self.inputs[input];
        let receipt = Receipt {
            id: input.id,
            form: Some(input.form),
            fingerprint: if counts.is_some() { input.fingerprint } else { 0 },
            parts: files.len() as u64,
            bytes: files.iter().map(|(_, file)| file.len()).sum(),
            counts: counts.unwrap_or_default(),
        };
        // The receipt comes first, since it is the proof that the parts are ours.
        let added = fs::create_dir_all(&shelf.receipts).and_then(|()| shelf.add_receipt(&receipt));
        added.map_err(failed("write a receipt in it", &shelf.receipts))?;
        let (partitions, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        OutputFile::commit_all(files)?;
        let parts = partitions.into_iter().map(|partition| partition + &input.part_name).collect();
        input.fate = match must_wait {
            true => Fate::Waiting(StoredInput { receipt, parts, is_whole: true }),
            false => Fate::Published,
        };
        Ok(())
    }

    /// Passes over an input that turned out to be damaged. Returns whether earlier parts of it stay.
    pub(crate) fn skip_input(&mut self, input: usize) -> Result<bool> {
        let name = self.name();
        let input = &mut self.inputs[input];
        let has_parts = input.earlier.iter().any(|stored| !stored.parts.is_empty());
        if !has_parts || self.rules.earlier_parts == EarlierParts::Remove {
            self.dropped.append(&mut input.earlier);
            return Ok(false);
        }
        match &input.earlier[..] {
            [only] if only.is_whole && only.receipt.form == Some(input.form) => {
                input.fate = Fate::Kept;
                Ok(true)
            }
            _ => Err(Error::data(format!(
                "the input of {} is damaged, and its earlier parts do not fit the new ones",
                quoted(&input.part_name)
            ))
            .in_file(&name)
            .help("mend the input, or pass `overwrite` to remove its parts")),
        }
    }

    /// Puts the waiting parts in the place of the earlier ones, and writes `_SUCCESS`.
    pub(crate) fn publish(&mut self) -> Result<()> {
        let mut waiting = Vec::new();
        for input in std::mem::take(&mut self.inputs) {
            if let Fate::Waiting(stored) = input.fate {
                for part in &stored.parts {
                    self.claim_partition(partition_of(part))?;
                }
                waiting.push(stored);
                self.dropped.extend(input.earlier);
            }
        }
        let _no_signal_cuts_in = temporary::hold_signals();
        self.swap(&waiting).map_err(failed("put the new parts in place", &self.visible.parts))
    }

    /// No earlier part goes before all new ones are in place, and `_SUCCESS` is away meanwhile.
    fn swap(&self, waiting: &[StoredInput]) -> io::Result<()> {
        let success = self.visible.parts.join(SUCCESS);
        let set_aside = self.visible.receipts.join(SUCCESS);
        if self.is_finished {
            fs::rename(&success, &set_aside)?;
        }
        let (mut new_parts, mut new_receipts) = (FxHashSet::default(), FxHashSet::default());
        for stored in waiting {
            self.visible.add_receipt(&stored.receipt)?;
            new_receipts.insert(stored.receipt.file_name());
            for part in &stored.parts {
                fs::rename(self.waiting.path_of(part), self.visible.path_of(part))?;
                new_parts.insert(part);
            }
        }
        for stored in &self.dropped {
            for part in stored.parts.iter().filter(|part| !new_parts.contains(part)) {
                self.visible.remove_part(part)?;
            }
            if !new_receipts.contains(&stored.receipt.file_name()) {
                self.visible.remove_receipt(&stored.receipt)?;
            }
        }
        temporary::remove_folder(&self.waiting.parts)?;
        File::create(&set_aside)?;
        fs::rename(set_aside, success)
    }

    /// Creates a partition's folder if need be, and fails if another partition has it already. On
    /// macOS and Windows `k=a` and `k=A` are one folder, in which one part would replace the other.
    fn claim_partition(&mut self, name: &str) -> Result<()> {
        if name.is_empty() {
            return Ok(());
        }
        let path = self.visible.parts.join(name);
        let identity = fs::create_dir_all(&path).and_then(|()| Identity::of_folder(&path));
        let identity = identity.map_err(failed("create it", &path))?;
        let first = self.partition_names.entry(identity).or_insert_with(|| name.into());
        if first == name {
            return Ok(());
        }
        let (first, second) = (quoted(&*first), quoted(name));
        Err(Error::limit(format!("this file system takes {first} and {second} for one folder"))
            .in_file(&self.name())
            .help("give `partition_by` values that differ in more than letter case"))
    }
}

impl FolderInput {
    /// Whether some stored parts are what this job would write.
    fn is_up_to_date(&self, stored: &StoredInput) -> bool {
        stored.is_whole
            && self.fingerprint != 0
            && stored.receipt.fingerprint == self.fingerprint
            && stored.receipt.form == Some(self.form)
    }
}

/// Locks the folder's oldest version file, so that jobs of different releases keep each other out.
fn lock(shelf: &Shelf) -> Result<File> {
    let [first, current] = VERSIONS.map(|name| shelf.receipts.join(name));
    let path = if first.exists() { first } else { current };
    let file = fs::create_dir_all(&shelf.receipts).and_then(|()| File::create(path));
    let file = file.map_err(failed("create the folder", &shelf.parts))?;
    // A file system without locks is no reason to refuse the job.
    if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        return Err(Error::limit("another job is writing to this folder")
            .in_file(&shelf.parts.display().to_string())
            .help("wait for it to end, or name another folder"));
    }
    Ok(file)
}
