//! Decides what becomes of each input that a folder holds or a job names. It changes no file.

use std::io;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::directory::{PartDirectory, StoredInput};
use super::origin::{InputName, Origin, PartSource};
use super::reading::is_finished;
use super::receipt::{PartSignature, part_name, pattern_of};
use super::rules::{FolderRules, WriteMode};
use super::table::TableSignature;
use crate::base::{Error, Result, counted, literal};
use crate::storage::identity::real_path;

/// The inputs of a folder by what a job does with them. One that the job does not name is given by
/// the path of its first part.
#[derive(Clone, Debug, Default)]
pub(crate) struct InputChanges {
    pub(crate) added: Vec<String>,
    pub(crate) kept: Vec<String>,
    pub(crate) replaced: Vec<String>,
    pub(crate) removed: Vec<String>,
}

/// An input that the job names.
pub(super) struct JobInput {
    pub(super) source: PartSource,
    pub(super) name: InputName,
    pub(super) part_name: String,
    pub(super) signature: PartSignature,
    /// What the folder held of it when the job began.
    pub(super) earlier: Vec<StoredInput>,
    pub(super) state: PartState,
}

pub(super) enum PartState {
    Unread,
    /// Its earlier parts stay.
    Kept,
    /// It is damaged, and gets no parts.
    Skipped,
    /// Its new parts have their names.
    Published,
    /// Its new parts are staged until the end of the job.
    Staged(StoredInput),
}

pub(super) struct Changes {
    /// Whether the folder held a whole table when the job began.
    pub(super) is_finished: bool,
    pub(super) inputs: Vec<JobInput>,
    /// The inputs that the job does not name, and that stay.
    pub(super) staying: Vec<StoredInput>,
    /// The inputs whose parts and receipts go once the job has succeeded.
    pub(super) dropped: Vec<StoredInput>,
    /// Why the job's rows would not fit the folder. It matters only if there is a row.
    pub(super) mismatch: Option<Error>,
}

fn unreadable(error: io::Error) -> Error {
    Error::io("read the folder", error)
}

impl Changes {
    /// Fails if the job would lose, double or mix up what the folder holds.
    pub(super) fn decide(
        root: &Path,
        rules: &FolderRules,
        table: &TableSignature,
        sources: &[PartSource],
    ) -> Result<Self> {
        let contents = PartDirectory::visible(root).contents().map_err(unreadable)?;
        let inputs = job_inputs(root, rules.mode, table, sources, &contents.inputs);
        let mut changes = Self {
            is_finished: is_finished(root),
            inputs: inputs.map_err(unreadable)?,
            staying: Vec::new(),
            dropped: Vec::new(),
            mismatch: None,
        };
        changes.refuse_to_replace(&contents.orphans)?;
        changes.match_receipts(contents.inputs);

        if rules.mode.adds() {
            changes.match_other_forms()?;
            for input in &mut changes.inputs {
                input.keep_if_unchanged(root, rules, changes.is_finished)?;
            }
        } else if rules.resumes {
            for input in &mut changes.inputs {
                if matches!(&input.earlier[..], [only] if input.is_up_to_date(only)) {
                    input.state = PartState::Kept;
                }
            }
        }
        changes.decide_other_inputs(root, rules)?;
        if rules.mode.adds() {
            changes.compare_tables(root, table)?;
        }
        Ok(changes)
    }

    /// Fails if a new part could get the name of one of the user's own files.
    fn refuse_to_replace(&self, orphans: &[String]) -> Result<()> {
        let patterns: FxHashSet<_> =
            self.inputs.iter().map(|input| input.signature.pattern).collect();
        let Some(orphan) = orphans.iter().find(|orphan| patterns.contains(&pattern_of(orphan)))
        else {
            return Ok(());
        };
        Err(Error::usage(format!(
            "flipgame did not write {}, and would replace it",
            literal(orphan)
        ))
        .help("move it out of the folder"))
    }

    /// Gives each of the job's inputs what the folder holds of it. The other inputs stay for now.
    fn match_receipts(&mut self, stored: Vec<StoredInput>) {
        let mut indices = FxHashMap::default();
        for (index, input) in self.inputs.iter().enumerate() {
            indices.insert((false, input.name.id), index);
            indices.extend(input.name.ids_of_version_1.iter().map(|&id| ((true, id), index)));
        }
        for stored in stored {
            let is_of_version_1 = stored.receipt.signature.is_none();
            match indices.get(&(is_of_version_1, stored.receipt.id)) {
                _ if stored.is_withdrawn() => self.dropped.push(stored),
                Some(&index) => self.inputs[index].earlier.push(stored),
                None => self.staying.push(stored),
            }
        }
    }

    /// Takes a new file such as `a.csv.gz` for the `a.csv` that the folder holds.
    fn match_other_forms(&mut self) -> Result<()> {
        let known = self.inputs.iter().filter(|input| !input.earlier.is_empty());
        let mut claimed: FxHashMap<_, _> =
            known.map(|input| (input.name.id, input.shown())).collect();
        let staying: FxHashSet<_> = self.staying.iter().map(|stored| stored.receipt.id).collect();
        for input in &mut self.inputs {
            if !input.earlier.is_empty() || !matches!(input.source.origin, Origin::File(..)) {
                continue;
            }
            let ids: FxHashSet<_> = input.name.ids_in_other_forms().collect();
            if let Some(other) = ids.iter().find_map(|id| claimed.get(id)) {
                let (name, other) = (literal(input.shown()), literal(other));
                let cause = format!("{name} seems to be {other} in another format or compression");
                return Err(Error::usage(cause)
                    .help("name only one of the two, with `update` if it is the new one")
                    .or_help("give the file a new name if it holds new rows"));
            }
            if !ids.is_disjoint(&staying) {
                let is_it = |stored: &mut StoredInput| ids.contains(&stored.receipt.id);
                input.earlier.extend(self.staying.extract_if(.., is_it));
                claimed
                    .extend(input.earlier.iter().map(|stored| (stored.receipt.id, input.shown())));
            }
        }
        Ok(())
    }

    /// Keeps, drops or refuses the inputs that the job does not name.
    fn decide_other_inputs(&mut self, root: &Path, rules: &FolderRules) -> Result<()> {
        let with_parts: Vec<_> =
            self.staying.iter().filter(|stored| !stored.parts.is_empty()).collect();
        match (rules.mode, with_parts.first()) {
            (WriteMode::Plain, Some(first)) => Err(Error::usage(format!(
                "the folder holds the parts of {} that this job does not name, such as {}",
                counted(with_parts.len() as u64, "input"),
                literal(first.part_name())
            ))
            .help("pass `append` to keep them, or `overwrite` to remove them")),
            (WriteMode::Append | WriteMode::Update, Some(first)) if !self.is_finished => {
                let part = literal(first.part_name());
                Err(Error::usage(format!("the job that wrote {part} did not finish"))
                    .help("run that job again before you add to its folder"))
            }
            (WriteMode::Append | WriteMode::Update, _) if self.is_finished => {
                if rules.skips_check {
                    return Ok(());
                }
                self.staying.iter().try_for_each(|stored| stored.check(root))
            }
            _ => {
                self.dropped.append(&mut self.staying);
                Ok(())
            }
        }
    }

    /// Checks that the parts which stay and the new ones make one table. Parts without rows are not
    /// compared, and are dropped if they differ.
    fn compare_tables(&mut self, root: &Path, table: &TableSignature) -> Result<()> {
        let table_hash = table.hash();
        let gives_way = |stored: &StoredInput| {
            let is_other =
                stored.receipt.signature.is_none_or(|signature| signature.table != table_hash);
            is_other && stored.receipt.has_no_rows() && table.expects_rows
        };
        self.dropped.extend(
            self.staying.extract_if(.., |stored| !stored.parts.is_empty() && gives_way(stored)),
        );
        for input in &mut self.inputs {
            if matches!(input.state, PartState::Kept) && gives_way(&input.earlier[0]) {
                input.state = PartState::Unread;
            }
        }

        let kept = self.inputs.iter().filter(|input| matches!(input.state, PartState::Kept));
        let with_parts = kept.flat_map(|input| &input.earlier).chain(&self.staying);
        let mut compared = FxHashSet::default();
        for stored in with_parts.filter(|stored| !stored.parts.is_empty()) {
            let Some(signature) = stored.receipt.signature else {
                return Err(written_by_version_1(stored));
            };
            if compared.insert(signature.table) && self.mismatch.is_none() {
                self.mismatch = table.mismatch(root, signature.table, stored.part_name());
            }
        }
        self.mismatch.take_if(|_| table.expects_rows).map_or(Ok(()), Err)
    }

    /// What becomes of each input, if all that are still unread get their parts.
    pub(super) fn list(&self) -> InputChanges {
        let mut list = InputChanges::default();
        list.kept.extend(self.staying.iter().map(|stored| stored.part_name().into()));
        let removed = self.dropped.iter().filter(|stored| !stored.parts.is_empty());
        list.removed.extend(removed.map(|stored| stored.part_name().into()));
        for input in &self.inputs {
            match input.state {
                PartState::Skipped => {}
                PartState::Kept => list.kept.push(input.shown()),
                _ if input.earlier.is_empty() => list.added.push(input.shown()),
                _ => list.replaced.push(input.shown()),
            }
        }
        list
    }
}

fn job_inputs(
    root: &Path,
    mode: WriteMode,
    table: &TableSignature,
    sources: &[PartSource],
    stored: &[StoredInput],
) -> io::Result<Vec<JobInput>> {
    let root = real_path(root).ok_or(io::ErrorKind::NotFound)?;
    let mut taken = FxHashSet::default();
    if mode != WriteMode::Overwrite {
        taken.extend(stored.iter().map(|stored| stored.receipt.id));
    }
    let mut streams = (1..).map(InputName::of_stream).filter(|name| !taken.contains(&name.id));
    let (mut inputs, table_hash) = (Vec::new(), table.hash());
    for source in sources {
        let name = match &source.origin {
            Origin::File(path, _) => InputName::of_file(path, &root)?,
            Origin::Recipe(recipe) => InputName::of_recipe(recipe),
            Origin::Stream => streams.next().expect("the numbers never run out"),
        };
        let part_name = part_name(&name.label, name.id, table.extension);
        let pattern = pattern_of(&format!("{}{part_name}", table.partitions));
        inputs.push(JobInput {
            source: source.clone(),
            name,
            part_name,
            signature: PartSignature { table: table_hash, pattern },
            earlier: Vec::new(),
            state: PartState::Unread,
        });
    }
    Ok(inputs)
}

fn written_by_version_1(stored: &StoredInput) -> Error {
    let part = literal(stored.part_name());
    Error::usage(format!("flipgame 0.1 wrote {part}, and did not note its columns and its game"))
        .help(
            "name all inputs of the folder once more with `update`, so that they are written again",
        )
}

impl JobInput {
    /// Its name in a message.
    pub(super) fn shown(&self) -> String {
        match &self.source.origin {
            Origin::File(path, _) => path.display().to_string(),
            Origin::Recipe(_) | Origin::Stream => self.part_name.clone(),
        }
    }

    /// Whether some stored parts are what this job would write. An input that had bad rows is
    /// redone, so that the rejects file is whole.
    pub(super) fn is_up_to_date(&self, stored: &StoredInput) -> bool {
        stored.is_whole
            && !stored.receipt.had_bad_rows()
            && Some(stored.receipt.fingerprint) == self.source.fingerprint
            && stored.receipt.signature == Some(self.signature)
    }

    /// Under `append` and `update`: leaves the input alone if the folder has it as it is now.
    fn keep_if_unchanged(
        &mut self,
        root: &Path,
        rules: &FolderRules,
        is_finished: bool,
    ) -> Result<()> {
        // Whether a recipe still gives the same rows shows only once they are written.
        let (Some(stored), Origin::File(path, stamp)) = (self.earlier.first(), &self.source.origin)
        else {
            return Ok(());
        };
        let receipt = &stored.receipt;
        let is_same_file = self.earlier.len() == 1 && receipt.id == self.name.id;
        let is_unchanged = is_same_file
            && match receipt.content {
                Some(content) => content
                    .is_that_of(path, *stamp)
                    .map_err(|error| Error::io("read it", error).in_file(&self.shown()))?,
                None => Some(receipt.fingerprint) == self.source.fingerprint_of_version_2,
            };
        if is_unchanged && !is_finished {
            // The job that wrote these parts failed, and so has not saved their bad rows.
            return Ok(());
        }
        let is_sound = rules.skips_check || !stored.is_damaged();
        if is_unchanged && is_sound && receipt.signature.is_some() {
            self.state = PartState::Kept;
            return Ok(());
        }
        if rules.mode == WriteMode::Update {
            return Ok(());
        }
        if !is_sound {
            stored.check(root)?;
        }
        Err(match (receipt.signature, receipt.content) {
            (None, _) => written_by_version_1(stored),
            _ if !is_same_file => self.changed("is in the folder in another format or compression"),
            (_, None) => self.changed("may have changed since flipgame 0.2 added it"),
            _ => self.changed("has changed since it was added"),
        })
    }

    /// The error for an input that `append` would have to replace.
    pub(super) fn changed(&self, how: &str) -> Error {
        let (name, part) = (literal(self.shown()), literal(self.earlier[0].part_name()));
        Error::usage(format!("the input {name} {how}, as {part}"))
            .help("if it is a correction, pass `update` to replace the earlier rows")
            .and_help("if it holds new rows, give it a new name, or pass it on standard input")
    }
}
