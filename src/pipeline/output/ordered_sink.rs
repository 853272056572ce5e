//! Receives the blocks of a job in order, one thread at a time. It writes their rows, adds up their
//! counts, and handles bad rows and damaged files.

use super::encoding::Encoder;
use super::outputs::Outputs;
use super::row_counts::RowCounts;
use crate::base::{Buffer, Error, ErrorKind, Location, Result, literal};
use crate::batch::Severity;
use crate::formats::reading::InputStart;
use crate::pipeline::job::Job;
use crate::pipeline::job::summary::{InputStatus, InputSummary};

const MAX_NOTICES: usize = 50;

/// What a worker reports about an input, besides its rows.
pub(crate) enum InputEvent {
    Started(InputStart),
    /// These rows took `lines` lines of a text, or rows of a table.
    Counted {
        counts: RowCounts,
        lines: u64,
    },
    /// `offset` counts lines from the start of the worker's segment.
    BadRow {
        offset: u64,
        error: Error,
        text: String,
        severity: Severity,
    },
    Ended,
    /// The rest of the input cannot be read.
    Failed(Error),
}

/// What became of a block's rows.
#[derive(Clone, Copy)]
pub(crate) enum WriteStatus {
    Written,
    /// Its input was found damaged before.
    BlockDropped,
    /// It showed that its input is damaged, and the parts of that input are gone.
    InputDropped,
}

pub(crate) struct OrderedSink<'o, 'a> {
    outputs: &'o mut Outputs<'a>,
    job: &'o Job,
    skips_bad_files: bool,
    /// Whether each input gets parts of its own in an output folder.
    pub(crate) writes_parts: bool,
    /// One for each input, or one in all for a job that reads none.
    counts: Vec<RowCounts>,
    rejected: u64,
    /// The location of the first row in the current segment.
    location: Location,
    /// The buffer for rows so large that only one is written at a time.
    pub(super) large_row: Buffer,
}

impl<'o, 'a> OrderedSink<'o, 'a> {
    pub(crate) fn new(job: &'o Job, outputs: &'o mut Outputs<'a>, skips_bad_files: bool) -> Self {
        Self {
            counts: vec![RowCounts::default(); outputs.summary.inputs.len().max(1)],
            outputs,
            job,
            skips_bad_files,
            writes_parts: false,
            rejected: 0,
            location: Location::Line(1),
            large_row: Buffer::default(),
        }
    }

    pub(super) fn write(&mut self, encoder: &mut Encoder, input: usize) -> Result<()> {
        self.outputs.main.write(encoder, input)
    }

    pub(super) fn is_skipped(&self, input: usize) -> bool {
        self.outputs
            .summary
            .inputs
            .get(input)
            .is_some_and(|input| input.status == InputStatus::Skipped)
    }

    pub(super) fn record(&mut self, input: usize, event: InputEvent) -> Result<()> {
        match event {
            _ if self.is_skipped(input) => {}
            InputEvent::Started(start) => self.start(input, start),
            InputEvent::Counted { counts, lines } => {
                self.counts[input].merge(counts);
                self.location = self.location.after(lines);
            }
            InputEvent::BadRow { offset, error, text, severity } => {
                let error = error.at(self.location.after(offset));
                self.reject(input, error, text, severity)?;
            }
            InputEvent::Ended => self.end(input)?,
            InputEvent::Failed(error) => self.skip_or_fail(input, error)?,
        }
        Ok(())
    }

    /// The status of a block that has just been written.
    pub(super) fn write_status(&self, input: usize) -> WriteStatus {
        if self.writes_parts && self.is_skipped(input) {
            WriteStatus::InputDropped
        } else {
            WriteStatus::Written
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
        if let Some(folder) = self.outputs.main.folder().filter(|_| self.writes_parts) {
            folder.start_input(input);
        }
        self.location = start.first_location;
        self.counts[input].skipped += start.top.skipped;
        self.counts[input].headers += u64::from(start.top.header_line.is_some());
        self.outputs.summary.inputs[input].status = InputStatus::Incomplete;
        let Some(layout) = start.layout else { return self.note(input, "the input is empty") };
        layout.notices.iter().for_each(|notice| self.note(input, notice));
    }

    fn end(&mut self, input: usize) -> Result<()> {
        if let Some(folder) = self.outputs.main.folder().filter(|_| self.writes_parts) {
            folder.finish_input(input, self.counts[input].numbers().into())?;
        }
        self.outputs.summary.inputs[input].status = InputStatus::Ok;
        Ok(())
    }

    fn reject(
        &mut self,
        input: usize,
        error: Error,
        text: String,
        severity: Severity,
    ) -> Result<()> {
        let file = self.file(input).to_string();
        let error = error.with_option_style(self.job.option_style).in_file(&file);
        match (severity, &mut self.outputs.rejects) {
            (Severity::RowOnly, Some(rejects)) => rejects.add(&file, &error, text)?,
            (Severity::RowOnly, None) => {
                return Err(error.and_help("`rejects=FILE` sets such rows aside and goes on"));
            }
            (Severity::EndsInput, Some(_)) if !self.skips_bad_files => {
                return Err(error.and_help(
                    "`rejects` cannot set it aside, as the rows after it cannot be read",
                ));
            }
            (Severity::EndsInput, _) => return self.skip_or_fail(input, error),
            (Severity::EndsJob, _) => return Err(error),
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
            *counts = RowCounts { rejected: counts.rejected, ..RowCounts::default() };
        }
        let error = error.with_option_style(self.job.option_style);
        let line = error.line().map_or(String::new(), |line| format!("line {line}: "));
        let reason = line + &error.reason();
        let action = if keeps_parts { "skipped, and its earlier parts stay" } else { "skipped" };
        let notice = format!("{}: {action}: {}", literal(self.file(input)), literal(&reason));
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
        let mut total = RowCounts::default();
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
