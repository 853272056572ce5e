//! A folder as output: a table writer for each part of the current input.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::encoding::Encoder;
use super::partition::{MAX_PARTITIONS, too_many_partitions};
use crate::base::Result;
use crate::formats::writing::{Sink, SinkTarget, TableWriter};
use crate::storage::{
    FolderRules, InputChanges, PartSource, PartsFolder, TableSignature, stored_column_names,
};

/// With more parts than this unfinished, each is opened only while it is written to.
const MAX_OPEN_FILES: usize = 32;

const IS_STARTED: &str = "a folder is started before it is written to";

pub(crate) struct Folder {
    root: PathBuf,
    rules: FolderRules,
    /// `None` until the job's columns are known.
    stored: Option<PartsFolder>,
    writer: Option<Arc<dyn TableWriter>>,
    is_partitioned: bool,
    /// The unfinished parts of the current input, by their partition's folder.
    parts: BTreeMap<String, Sink<'static>>,
    pub(crate) guarded: u64,
}

impl Folder {
    /// Checks that the folder may be written to, and changes nothing yet.
    pub(crate) fn new(root: PathBuf, rules: FolderRules) -> Result<Self> {
        PartsFolder::check_owner(&root, &rules)?;
        Ok(Self {
            root,
            rules,
            stored: None,
            writer: None,
            is_partitioned: false,
            parts: BTreeMap::new(),
            guarded: 0,
        })
    }

    /// Whether the job adds to the table that the folder holds.
    pub(crate) fn is_added_to(&self) -> bool {
        self.rules.mode.adds()
    }

    /// The columns of the table that the job adds to, in their order.
    pub(crate) fn column_names(&self) -> Option<Vec<String>> {
        self.is_added_to().then(|| stored_column_names(&self.root))?
    }

    pub(crate) fn preview(
        &self,
        table: &TableSignature,
        sources: &[PartSource],
    ) -> Result<InputChanges> {
        PartsFolder::preview(&self.root, &self.rules, table, sources)
    }

    /// What the job does with the folder's inputs. `None` before it has started.
    pub(crate) fn list_changes(&self) -> Option<InputChanges> {
        self.stored.as_ref().map(PartsFolder::list_changes)
    }

    pub(crate) fn start(
        &mut self,
        writer: Arc<dyn TableWriter>,
        table: &TableSignature,
        sources: &[PartSource],
    ) -> Result<()> {
        self.writer = Some(writer);
        self.is_partitioned = !table.partitions.is_empty();
        self.stored = Some(PartsFolder::open(&self.root, self.rules.clone(), table, sources)?);
        Ok(())
    }

    fn stored(&mut self) -> &mut PartsFolder {
        self.stored.as_mut().expect(IS_STARTED)
    }

    /// What an input adds to the summary, if its parts are kept.
    pub(crate) fn kept_counts(&self, input: usize) -> Option<&[u64]> {
        self.stored.as_ref()?.kept_counts(input)
    }

    pub(crate) fn start_input(&mut self, input: usize) {
        self.stored().start_input(input);
    }

    pub(crate) fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        let partitioner = match encoder {
            Encoder::Partitioned(partitioner) => partitioner,
            Encoder::Whole { has_rows: true, .. } => {
                return encoder.write_to(self.part(String::new(), input)?);
            }
            Encoder::Whole { .. } | Encoder::Nothing => return Ok(()),
        };
        for (partition, mut encoder) in partitioner.take() {
            let is_crowded = self.parts.len() >= MAX_OPEN_FILES;
            let part = self.part(partition, input)?;
            encoder.write_to(part)?;
            if let Some(file) = part.file().filter(|_| is_crowded) {
                file.close_for_now()?;
            }
        }
        Ok(())
    }

    fn part(&mut self, partition: String, input: usize) -> Result<&mut Sink<'static>> {
        if !self.parts.contains_key(&partition) {
            if self.parts.len() == MAX_PARTITIONS {
                return Err(too_many_partitions());
            }
            let file = self.stored().create_part(input, &partition)?;
            let mut part = Sink::new(SinkTarget::File(file));
            self.writer.as_ref().expect(IS_STARTED).write_header(&mut part)?;
            self.parts.insert(partition.clone(), part);
        }
        Ok(self.parts.get_mut(&partition).expect("the part is there by now"))
    }

    /// Ends an input's parts. `counts` go into its receipt.
    pub(crate) fn finish_input(&mut self, input: usize, counts: Vec<u64>) -> Result<()> {
        if !self.is_partitioned && self.stored().fits() {
            // An input without rows still gets a part, so that the folder always has its columns.
            self.part(String::new(), input)?;
        }
        let mut files = Vec::new();
        for (partition, mut part) in std::mem::take(&mut self.parts) {
            self.writer.as_ref().expect(IS_STARTED).write_footer(&mut part)?;
            part.flush()?;
            self.guarded += part.guarded;
            let mut file = part.take_file().expect("a part is a file");
            file.complete()?;
            files.push((partition, file));
        }
        self.stored().finish_input(input, files, counts)
    }

    /// Drops the unfinished parts of a damaged input. Returns whether earlier parts of it stay.
    pub(crate) fn skip_input(&mut self, input: usize) -> Result<bool> {
        self.parts.clear();
        self.stored().skip_input(input)
    }

    /// A dry run never starts its folder, and so publishes nothing.
    pub(crate) fn publish(&mut self) -> Result<()> {
        self.stored.as_mut().map_or(Ok(()), PartsFolder::publish)
    }
}
