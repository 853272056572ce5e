//! One job's use of an output folder.
//!
//! A new part that adds to a table or changes one is staged until the job has succeeded, and then
//! joins the table in one [commit](super::commit). So a job that fails leaves that table as it was.
//! Any other part gets its name as soon as its input is read.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::changes::{Changes, InputChanges, PartState};
use super::commit::{self, VERSIONS};
use super::content::{ContentHashes, RunningChecksum, checksum_of};
use super::directory::{PartDirectory, StoredInput, names_in};
use super::origin::{Origin, PartSource};
use super::receipt::{RECEIPTS, Receipt};
use super::rules::{FolderRules, WriteMode};
use super::table::TableSignature;
use crate::base::{Error, Result, literal, quoted};
use crate::storage::file::OutputFile;
use crate::storage::identity::Identity;
use crate::storage::temporary::{self, TemporaryFolder};

pub(crate) struct PartsFolder {
    rules: FolderRules,
    visible: PartDirectory,
    staged: PartDirectory,
    /// Removes the staged parts if the job fails. Under `resume` they stay for the next run.
    _staged_parts: Option<TemporaryFolder>,
    /// Locked for as long as the job runs, which keeps a second job out.
    _lock: File,
    changes: Changes,
    /// The checksum of the input that is being read.
    checksum: Option<RunningChecksum>,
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

    /// What `open` would decide. It changes nothing.
    pub(crate) fn preview(
        root: &Path,
        rules: &FolderRules,
        table: &TableSignature,
        sources: &[PartSource],
    ) -> Result<InputChanges> {
        commit::check_none_is_recorded(root)?;
        let changes = Changes::decide(root, rules, table, sources);
        Ok(changes.map_err(|error| error.in_file(&root.display().to_string()))?.list())
    }

    /// Opens and locks the folder, unless the job would lose or mix up what it holds.
    pub(crate) fn open(
        root: &Path,
        rules: FolderRules,
        table: &TableSignature,
        sources: &[PartSource],
    ) -> Result<Self> {
        let lock = commit::lock(root)?;
        commit::finish(root)?;
        let changes = Changes::decide(root, &rules, table, sources);
        let mut folder = Self {
            changes: changes.map_err(|error| error.in_file(&root.display().to_string()))?,
            rules,
            visible: PartDirectory::visible(root),
            staged: PartDirectory::staged(root),
            _staged_parts: None,
            _lock: lock,
            checksum: None,
            partition_names: FxHashMap::default(),
        };
        let Changes { inputs, staying, dropped, .. } = &folder.changes;
        let stored = inputs.iter().flat_map(|input| &input.earlier).chain(staying).chain(dropped);
        let parts: Vec<_> = stored.flat_map(|stored| stored.parts.clone()).collect();
        parts.iter().try_for_each(|part| folder.claim_partition(partition_of(part)))?;
        folder.prepare(table).map_err(failed("prepare the folder", root))?;
        Ok(folder)
    }

    fn name(&self) -> String {
        self.visible.parts.display().to_string()
    }

    /// Stores the table's settings, and removes what a killed job has left unfinished.
    fn prepare(&mut self, table: &TableSignature) -> io::Result<()> {
        File::create(self.visible.receipts.join(VERSIONS[VERSIONS.len() - 1]))?;
        table.store(&self.visible.parts)?;
        for name in names_in(&self.visible.receipts)? {
            if temporary::is_temporary(&name) {
                fs::remove_file(self.visible.receipts.join(name))?;
            }
        }
        if self.rules.resumes {
            return self.resume_staged_parts();
        }
        self._staged_parts = Some(TemporaryFolder::cleared(self.staged.parts.clone())?);
        Ok(())
    }

    /// Keeps the staged parts of an earlier run that this job would write too.
    fn resume_staged_parts(&mut self) -> io::Result<()> {
        // The earlier run may have been killed while it recorded its commit.
        commit::remove_drop_marks(&self.staged)?;
        let inputs = &mut self.changes.inputs;
        let indices: FxHashMap<_, _> = inputs.iter().map(|input| input.name.id).zip(0..).collect();
        for stored in self.staged.contents()?.inputs {
            match indices.get(&stored.receipt.id).map(|&index: &usize| &mut inputs[index]) {
                Some(input)
                    if matches!(input.state, PartState::Unread) && input.is_up_to_date(&stored) =>
                {
                    input.state = PartState::Staged(stored);
                }
                _ => {
                    stored.parts.iter().try_for_each(|part| self.staged.remove_part(part))?;
                    self.staged.remove_receipt(&stored.receipt)?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn list_changes(&self) -> InputChanges {
        self.changes.list()
    }

    /// What an input adds to the summary, if it need not be read. One that a job leaves alone under
    /// `append` adds nothing, so that the summary describes the new rows.
    pub(crate) fn kept_counts(&self, input: usize) -> Option<&[u64]> {
        let input = &self.changes.inputs[input];
        match &input.state {
            PartState::Kept if self.rules.mode.adds() => Some(&[]),
            PartState::Kept => Some(&input.earlier[0].receipt.counts),
            PartState::Staged(stored) => Some(&stored.receipt.counts),
            PartState::Unread | PartState::Skipped | PartState::Published => None,
        }
    }

    /// Whether the job's columns fit the folder. Only a job without rows gets this far if they do
    /// not.
    pub(crate) fn fits(&self) -> bool {
        self.changes.mismatch.is_none()
    }

    fn must_stage(&self, input: usize) -> bool {
        let Changes { is_finished, dropped, inputs, .. } = &self.changes;
        let replaces = !dropped.is_empty() || !inputs[input].earlier.is_empty();
        *is_finished || replaces || self.rules.mode.adds()
    }

    pub(crate) fn start_input(&mut self, input: usize) {
        self.checksum = match &self.changes.inputs[input].source.origin {
            Origin::File(path, _) => RunningChecksum::start(path),
            Origin::Recipe(_) | Origin::Stream => None,
        };
    }

    /// A new part. `partition` is empty, or else folders such as `day=1/outcome=win/`.
    pub(crate) fn create_part(&mut self, input: usize, partition: &str) -> Result<OutputFile> {
        if let Some(mismatch) = self.changes.mismatch.take() {
            return Err(mismatch.in_file(&self.name()));
        }
        let part = format!("{partition}{}", self.changes.inputs[input].part_name);
        let must_stage = self.must_stage(input);
        let directory = if must_stage { &self.staged } else { &self.visible };
        let name = self.visible.path_of(&part).display().to_string();
        OutputFile::create_in(&self.visible.receipts, directory.path_of(&part), name, must_stage)
    }

    /// Takes an input's finished parts, each with its partition.
    pub(crate) fn finish_input(
        &mut self,
        index: usize,
        files: Vec<(String, OutputFile)>,
        counts: Vec<u64>,
    ) -> Result<()> {
        let must_stage = self.must_stage(index);
        let directory = if must_stage { self.staged.clone() } else { self.visible.clone() };
        for (partition, _) in &files {
            if must_stage {
                let folder = directory.parts.join(partition);
                fs::create_dir_all(&folder).map_err(failed("create it", &folder))?;
            } else {
                self.claim_partition(partition)?;
            }
        }
        let input = &self.changes.inputs[index];
        let content = match &input.source.origin {
            Origin::File(path, stamp) => {
                ContentHashes::after_reading(path, *stamp, self.checksum.take())
            }
            Origin::Recipe(_) | Origin::Stream => ContentHashes::default(),
        };
        let receipt = Receipt {
            id: input.name.id,
            signature: Some(input.signature),
            fingerprint: input.source.fingerprint.unwrap_or(0),
            content: Some(content),
            parts: files.len() as u64,
            bytes: files.iter().map(|(_, file)| file.len()).sum(),
            counts,
        };
        // The receipt comes first, since it is the proof that the parts are ours.
        let added =
            fs::create_dir_all(&directory.receipts).and_then(|()| directory.add_receipt(&receipt));
        added.map_err(failed("write a receipt in it", &directory.receipts))?;
        let (partitions, files): (Vec<_>, Vec<_>) = files.into_iter().unzip();
        OutputFile::commit_all(files)?;

        let parts = partitions.into_iter().map(|partition| partition + &input.part_name).collect();
        let stored = StoredInput { receipt, parts, is_whole: true };
        let may_not_replace = self.rules.mode == WriteMode::Append && self.changes.is_finished;
        self.changes.inputs[index].state = if may_not_replace && !input.earlier.is_empty() {
            self.state_of_repeat(index, stored)?
        } else if must_stage {
            PartState::Staged(stored)
        } else {
            PartState::Published
        };
        Ok(())
    }

    /// Under `append`, the new parts of a recipe that the folder has must equal the earlier ones.
    fn state_of_repeat(&self, index: usize, new: StoredInput) -> Result<PartState> {
        let input = &self.changes.inputs[index];
        if input.earlier.iter().all(|earlier| earlier.receipt.has_no_rows()) {
            return Ok(PartState::Staged(new));
        }
        let checksums = |directory: &PartDirectory, stored: &StoredInput| {
            let mut checksums = FxHashMap::default();
            for part in &stored.parts {
                checksums.insert(part.clone(), checksum_of(&directory.path_of(part))?);
            }
            io::Result::Ok(checksums)
        };
        let compare_and_remove = || {
            let is_same =
                checksums(&self.staged, &new)? == checksums(&self.visible, &input.earlier[0])?;
            new.parts.iter().try_for_each(|part| self.staged.remove_part(part))?;
            self.staged.remove_receipt(&new.receipt).map(|()| is_same)
        };
        if compare_and_remove().map_err(failed("compare the parts", &self.visible.parts))? {
            Ok(PartState::Kept)
        } else {
            Err(input.changed("has changed since it was added").in_file(&self.name()))
        }
    }

    /// Skips an input that turned out to be damaged. Returns whether earlier parts of it stay.
    pub(crate) fn skip_input(&mut self, input: usize) -> Result<bool> {
        let name = self.name();
        let input = &mut self.changes.inputs[input];
        let has_parts = input.earlier.iter().any(|stored| !stored.parts.is_empty());
        if !has_parts || self.rules.mode == WriteMode::Overwrite {
            self.changes.dropped.append(&mut input.earlier);
            input.state = PartState::Skipped;
            return Ok(false);
        }
        let fits = |stored: &StoredInput| {
            stored.is_whole
                && stored
                    .receipt
                    .signature
                    .is_some_and(|signature| signature.table == input.signature.table)
        };
        if matches!(&input.earlier[..], [only] if fits(only)) {
            input.state = PartState::Kept;
            return Ok(true);
        }
        let help = if self.rules.mode.adds() {
            "fix the input, or delete its parts to withdraw it"
        } else {
            "fix the input, or pass `overwrite` to remove its parts"
        };
        let part = literal(input.earlier[0].part_name());
        let cause = format!(
            "the input of {part} is damaged, and its earlier parts do not fit the new ones"
        );
        Err(Error::data(cause).in_file(&name).help(help))
    }

    /// Puts the staged parts in the place of the earlier ones, and writes `_SUCCESS`.
    pub(crate) fn publish(&mut self) -> Result<()> {
        let mut dropped = std::mem::take(&mut self.changes.dropped);
        let mut has_staged_parts = false;
        for input in std::mem::take(&mut self.changes.inputs) {
            if let PartState::Staged(stored) = input.state {
                for part in &stored.parts {
                    self.claim_partition(partition_of(part))?;
                }
                dropped.extend(input.earlier);
                has_staged_parts = true;
            }
        }
        let root = &self.visible.parts;
        let _no_signal_cuts_in = temporary::hold_signals();
        if !has_staged_parts && dropped.is_empty() {
            return commit::mark_finished(root).map_err(failed("finish the folder", root));
        }
        commit::record(root, &dropped).map_err(failed("commit the new parts", root))?;
        commit::finish(root)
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
