//! A folder as output: a table writer for each part of the input at hand.

mod partition;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(super) use partition::{Partitioner, Partitioning, partitions_without_values};

use super::encoder::{Encoder, Encoding, State};
use super::table_writer::{Sink, TableWriter};
use crate::base::Result;
use crate::storage::{FolderRules, PartSource, PartsFolder, TableForm};
use partition::{MAX_PARTITIONS, too_many_partitions};

/// With more parts than this under way, each is opened only while it is written to.
const MAX_OPEN_FILES: usize = 32;

pub(crate) struct Folder {
    root: PathBuf,
    rules: FolderRules,
    /// `None` until the job's columns are known.
    stored: Option<PartsFolder>,
    encoding: Encoding,
    is_partitioned: bool,
    /// The unfinished parts of the input at hand, by their partition's folder.
    parts: BTreeMap<String, TableWriter<'static>>,
    pub(super) guarded: u64,
}

impl Folder {
    /// Checks that the folder may be written to, and changes nothing yet.
    pub(super) fn new(root: PathBuf, rules: FolderRules) -> Result<Self> {
        PartsFolder::check_owner(&root, &rules)?;
        Ok(Self {
            root,
            rules,
            stored: None,
            encoding: Encoding::Nothing,
            is_partitioned: false,
            parts: BTreeMap::new(),
            guarded: 0,
        })
    }

    pub(super) fn start(
        &mut self,
        encoding: Encoding,
        table: &TableForm,
        sources: &[PartSource],
    ) -> Result<()> {
        self.encoding = encoding;
        self.is_partitioned = !table.partitions.is_empty();
        self.stored = Some(PartsFolder::open(&self.root, self.rules.clone(), table, sources)?);
        Ok(())
    }

    fn stored(&mut self) -> &mut PartsFolder {
        self.stored.as_mut().expect("a folder is started before it is written to")
    }

    /// What an earlier run counted for an input, if its parts are kept.
    pub(crate) fn kept_counts(&self, input: usize) -> Option<&[u64]> {
        self.stored.as_ref()?.kept_counts(input)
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
        for (partition, mut encoder) in partitioner.take() {
            let is_crowded = self.parts.len() >= MAX_OPEN_FILES;
            let part = self.part(partition, input)?;
            part.write(&mut encoder)?;
            if let (Sink::File(file), true) = (&mut part.sink, is_crowded) {
                file.close_for_now()?;
            }
        }
        Ok(())
    }

    fn part(&mut self, partition: String, input: usize) -> Result<&mut TableWriter<'static>> {
        if !self.parts.contains_key(&partition) {
            if self.parts.len() == MAX_PARTITIONS {
                return Err(too_many_partitions());
            }
            let file = self.stored().create_part(input, &partition)?;
            let mut part = TableWriter::new(Sink::File(file));
            part.write_header(&self.encoding)?;
            self.parts.insert(partition.clone(), part);
        }
        Ok(self.parts.get_mut(&partition).expect("the part is there by now"))
    }

    /// Ends an input's parts. Without `counts` a later run will redo them.
    pub(crate) fn finish_input(&mut self, input: usize, counts: Option<Vec<u64>>) -> Result<()> {
        if !self.is_partitioned {
            // An input without rows still gets a part, so that the folder always has its columns.
            self.part(String::new(), input)?;
        }
        let mut files = Vec::new();
        for (partition, mut part) in std::mem::take(&mut self.parts) {
            part.finish()?;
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

    pub(super) fn publish(&mut self) -> Result<()> {
        self.stored().publish()
    }
}
