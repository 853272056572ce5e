//! The serial end of a job. It counts every record, and deals with bad rows and damaged files.

use super::job::Job;
use super::output::encoding::Encoder;
use super::output::outputs::Outputs;
use super::plan::request::RowKind;
use super::plan::resolved::Plan;
use super::summary::{InputStatus, InputSummary};
use crate::base::{Buffer, Error, ErrorKind, Place, Result, literal};
use crate::batch::{Boards, Consequence};
use crate::formats::reading::InputStart;
use crate::game::Needs;

const MAX_NOTICES: usize = 50;

/// What became of some records. Each is in exactly one of the first seven counts.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) boards: u64,
    pub(crate) filtered: u64,
    pub(crate) duplicates: u64,
    pub(crate) rejected: u64,
    pub(crate) empty: u64,
    pub(crate) skipped: u64,
    pub(crate) headers: u64,
    pub(crate) padded: u64,
    pub(crate) moves: u64,
    pub(crate) wins: u64,
    /// The output rows, of which a board has several under `per_move`, for one.
    pub(crate) written: u64,
}

impl Counts {
    /// The order is that of an output folder's receipts, so it never changes. A job that has
    /// duplicates cannot be resumed, so no receipt holds those.
    fn fields(&mut self) -> [&mut u64; 10] {
        let Self {
            boards,
            filtered,
            rejected,
            empty,
            skipped,
            headers,
            padded,
            moves,
            wins,
            written,
            duplicates: _,
        } = self;
        [boards, filtered, rejected, empty, skipped, headers, padded, moves, wins, written]
    }

    /// Counts the boards of a batch, and returns their number. `keeps` tells which of the last
    /// output rows passed the filters, which matters only if each board has one row.
    pub(crate) fn add_boards(
        &mut self,
        plan: &Plan,
        boards: Boards,
        keeps: Option<&[bool]>,
    ) -> u64 {
        let Boards { batch, found, .. } = boards;
        let keeps = keeps.filter(|_| plan.row_kind == RowKind::Board);
        let sum_of_kept = |numbers: &[u64], most: u64| -> u64 {
            let numbers = numbers.iter().map(|&number| number.min(most));
            match keeps {
                None => numbers.sum(),
                Some(keeps) => {
                    numbers.zip(keeps).map(|(number, &keeps)| number * u64::from(keeps)).sum()
                }
            }
        };
        let kept = keeps.map_or(batch.rows, |keeps| keeps.iter().filter(|&&keeps| keeps).count());
        self.boards += kept as u64;
        self.filtered += (batch.rows - kept) as u64;
        self.moves += sum_of_kept(found.moves.counts(), u64::MAX);
        if plan.needs.intersects(Needs::VERDICT) {
            self.wins += sum_of_kept(&found.values, 1);
        }
        kept as u64
    }

    fn add(&mut self, more: &[u64]) {
        self.fields().into_iter().zip(more).for_each(|(count, more)| *count += more);
    }

    fn merge(&mut self, more: Self) {
        self.add(&more.numbers());
        self.duplicates += more.duplicates;
    }

    fn numbers(mut self) -> [u64; 10] {
        self.fields().map(|count| *count)
    }
}

/// What a worker has to tell about an input, besides its rows.
pub(crate) enum Event {
    Started(InputStart),
    /// These rows took `lines` lines of a text, or rows of a table.
    Counted {
        counts: Counts,
        lines: u64,
    },
    /// `offset` counts lines from the start of the worker's part.
    BadRow {
        offset: u64,
        error: Error,
        text: String,
        consequence: Consequence,
    },
    Ended,
    /// The rest of the input cannot be read.
    Failed(Error),
}

/// What became of a block's rows.
#[derive(Clone, Copy)]
pub(crate) enum BlockFate {
    Written,
    /// Its input was found damaged before.
    BlockDropped,
    /// It showed that its input is damaged, and the parts of that input are gone.
    InputDropped,
}

/// The ledger as a thread sees it, without the lifetimes of the outputs.
pub(crate) trait Journal: Send {
    fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()>;
    fn record(&mut self, input: usize, event: Event) -> Result<()>;
    fn is_skipped(&self, input: usize) -> bool;
    /// The fate of a block that has just been written.
    fn fate_of(&self, input: usize) -> BlockFate;
    /// The memory for rows so large that only one is written at a time.
    fn large_row(&mut self) -> &mut Buffer;
}

pub(crate) struct Ledger<'o, 'a> {
    outputs: &'o mut Outputs<'a>,
    job: &'o Job,
    skips_bad_files: bool,
    /// Whether each input gets parts of its own in an output folder.
    pub(crate) writes_parts: bool,
    /// One for each input, or one in all for a job that reads none.
    counts: Vec<Counts>,
    rejected: u64,
    /// The place of the first row in the part at hand.
    place: Place,
    large_row: Buffer,
}

impl Journal for Ledger<'_, '_> {
    fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        self.outputs.main.write(encoder, input)
    }

    fn is_skipped(&self, input: usize) -> bool {
        self.outputs
            .summary
            .inputs
            .get(input)
            .is_some_and(|input| input.status == InputStatus::Skipped)
    }

    fn record(&mut self, input: usize, event: Event) -> Result<()> {
        match event {
            _ if self.is_skipped(input) => {}
            Event::Started(start) => self.start(input, start),
            Event::Counted { counts, lines } => {
                self.counts[input].merge(counts);
                self.place = self.place.after(lines);
            }
            Event::BadRow { offset, error, text, consequence } => {
                let error = error.at(self.place.after(offset));
                self.reject(input, error, text, consequence)?;
            }
            Event::Ended => self.end(input)?,
            Event::Failed(error) => self.skip_or_fail(input, error)?,
        }
        Ok(())
    }

    fn fate_of(&self, input: usize) -> BlockFate {
        if self.writes_parts && self.is_skipped(input) {
            BlockFate::InputDropped
        } else {
            BlockFate::Written
        }
    }

    fn large_row(&mut self) -> &mut Buffer {
        &mut self.large_row
    }
}

impl<'o, 'a> Ledger<'o, 'a> {
    pub(crate) fn new(job: &'o Job, outputs: &'o mut Outputs<'a>, skips_bad_files: bool) -> Self {
        Self {
            counts: vec![Counts::default(); outputs.summary.inputs.len().max(1)],
            outputs,
            job,
            skips_bad_files,
            writes_parts: false,
            rejected: 0,
            place: Place::Line(1),
            large_row: Buffer::default(),
        }
    }

    /// Counts an input whose parts an earlier run has written.
    pub(crate) fn keep(&mut self, input: usize, counts: &[u64], stored_bytes: u64) {
        self.counts[input].add(counts);
        self.job.progress.keep(stored_bytes, self.counts[input].boards);
        self.outputs.summary.inputs[input].status = InputStatus::Kept;
    }

    fn file(&self, input: usize) -> &str {
        &self.outputs.summary.inputs[input].file
    }

    fn note(&mut self, input: usize, notice: &str) {
        let line = match self.file(input) {
            "" => notice.into(),
            file => format!("{}: {notice}", literal(file)),
        };
        let notices = &mut self.outputs.summary.notices;
        if notices.len() <= MAX_NOTICES {
            notices.push(if notices.len() < MAX_NOTICES {
                line
            } else {
                "further notices are left out".into()
            });
        }
    }

    fn start(&mut self, input: usize, start: InputStart) {
        self.place = start.first_place;
        self.counts[input].skipped += start.top.skipped;
        self.counts[input].headers += u64::from(start.top.header_line.is_some());
        self.outputs.summary.inputs[input].status = InputStatus::Incomplete;
        let Some(layout) = start.layout else { return self.note(input, "the input is empty") };
        layout.notices.iter().for_each(|notice| self.note(input, notice));
    }

    fn end(&mut self, input: usize) -> Result<()> {
        if let Some(folder) = self.outputs.main.folder().filter(|_| self.writes_parts) {
            // An input with bad rows is redone by a later run, so that its rejects file is whole.
            let counts = self.counts[input];
            folder.finish_input(input, (counts.rejected == 0).then(|| counts.numbers().into()))?;
        }
        self.outputs.summary.inputs[input].status = InputStatus::Ok;
        Ok(())
    }

    fn reject(
        &mut self,
        input: usize,
        error: Error,
        text: String,
        consequence: Consequence,
    ) -> Result<()> {
        let file = self.file(input).to_string();
        let error = error.with_option_style(self.job.option_style).in_file(&file);
        match (consequence, &mut self.outputs.rejects) {
            (Consequence::RowOnly, Some(rejects)) => rejects.add(&file, &error, text)?,
            (Consequence::RowOnly, None) => {
                return Err(error.and_help("`rejects=FILE` sets such rows aside and goes on"));
            }
            (Consequence::EndsInput, Some(_)) if !self.skips_bad_files => {
                return Err(
                    error.and_help("`rejects` cannot set it aside, as the row's end is unknown")
                );
            }
            (Consequence::EndsInput, _) => return self.skip_or_fail(input, error),
            (Consequence::EndsJob, _) => return Err(error),
        }
        self.counts[input].rejected += 1;
        self.rejected += 1;
        self.outputs.check_reject_count(self.rejected)
    }

    fn skip_or_fail(&mut self, input: usize, error: Error) -> Result<()> {
        if !self.skips_bad_files
            || matches!(error.kind(), ErrorKind::Usage | ErrorKind::Interrupted)
        {
            return Err(error.in_file(self.file(input)));
        }
        let mut keeps_parts = false;
        if let Some(folder) = self.outputs.main.folder().filter(|_| self.writes_parts) {
            keeps_parts = folder.skip_input(input)?;
            let counts = &mut self.counts[input];
            *counts = Counts { rejected: counts.rejected, ..Counts::default() };
        }
        let error = error.with_option_style(self.job.option_style);
        let line = error.line().map_or(String::new(), |line| format!("line {line}: "));
        let reason = line + &error.reason();
        let fate = if keeps_parts { "skipped, and its earlier parts stay" } else { "skipped" };
        let notice = format!("{}: {fate}: {}", literal(self.file(input)), literal(&reason));
        let summary = &mut self.outputs.summary;
        // A skipped file is always named, however many notices there are.
        summary.notices.push(notice);
        summary.inputs[input].status = InputStatus::Skipped;
        summary.inputs[input].error = Some(reason);
        Ok(())
    }

    /// Adds the counts to the summary.
    pub(crate) fn close(&mut self) {
        let summary = &mut self.outputs.summary;
        let mut total = Counts::default();
        self.counts.iter().for_each(|&counts| total.merge(counts));
        for (input, counts) in summary.inputs.iter_mut().zip(&self.counts) {
            *input = InputSummary {
                boards: counts.boards,
                rejected_rows: counts.rejected,
                filtered_rows: counts.filtered,
                duplicate_rows: counts.duplicates,
                empty_rows: counts.empty,
                skipped_rows: counts.skipped,
                header_rows: counts.headers,
                ..std::mem::take(input)
            };
        }
        summary.boards += total.boards;
        summary.moves += total.moves;
        summary.wins = summary.wins.map(|wins| wins + total.wins);
        summary.filtered_rows += total.filtered;
        summary.rejected_rows += total.rejected;
        summary.duplicate_rows += total.duplicates;
        summary.empty_rows += total.empty;
        summary.skipped_rows += total.skipped;
        summary.header_rows += total.headers;
        summary.padded_rows += total.padded;
        summary.written_rows += total.written;
        self.job.progress.set_boards(summary.boards);
    }
}
