//! All that a job writes. Its files get their names together, or not at all.

use super::destination::Destination;
use super::options::OutputOptions;
use super::rejects::Rejects;
use super::summary_file::{SummaryFile, report_failure};
use crate::base::{Error, ErrorKind, OptionStyle, Result, counted, grouped, spelled};
use crate::pipeline::job::options::MaxRejects;
use crate::pipeline::job::summary::{FolderSummary, Summary};
use crate::pipeline::plan::request::OutputKind;
use crate::storage::OutputFile;

/// The job's open outputs and its summary. Only the worker whose turn it is to write has them.
pub(crate) struct Outputs<'a> {
    pub(crate) main: Destination<'a>,
    pub(crate) side_table: Option<Destination<'a>>,
    pub(crate) rejects: Option<Rejects<'a>>,
    max_rejects: Option<MaxRejects>,
    /// Whether the rows so far get the output's name when the job is interrupted or meets a limit.
    pub(crate) keeps_rows_if_stopped: bool,
    pub(crate) summary: Summary,
    pub(crate) summary_file: Option<SummaryFile>,
    option_style: OptionStyle,
}

impl<'a> Outputs<'a> {
    pub(crate) fn new(
        main: Destination<'a>,
        summary: Summary,
        max_rejects: Option<MaxRejects>,
        option_style: OptionStyle,
    ) -> Self {
        Self {
            main,
            side_table: None,
            rejects: None,
            max_rejects,
            keeps_rows_if_stopped: false,
            summary,
            summary_file: None,
            option_style,
        }
    }

    /// What a plan has to know about the main output.
    pub(crate) fn kind<'o>(&self, options: &'o OutputOptions) -> OutputKind<'o> {
        OutputKind {
            format: self.main.format,
            is_typed: self.main.is_typed,
            replaces: options.replace,
            partition_by: &options.partition_by,
        }
    }

    /// Ends the job. If it has succeeded, its files get their names together.
    pub(crate) fn finish(mut self, worked: Result<()>) -> Result<Summary> {
        let style = self.option_style;
        let Summary { notices, findings, warnings, .. } = &mut self.summary;
        for line in notices.iter_mut().chain(findings).chain(warnings) {
            *line = spelled(line, style);
        }
        let mut summary_file = self.summary_file.take();
        let committed = self.commit(worked, summary_file.as_mut());
        let summary = std::mem::take(&mut self.summary);
        // The unfinished files are removed before the summary reports a failure.
        drop(self);
        match committed {
            Ok(()) => Ok(summary),
            Err(error) => {
                Err(report_failure(summary_file, &summary, error.with_option_style(style)))
            }
        }
    }

    /// Fails as soon as more rows are bad than `max_rejects` allows.
    pub(crate) fn check_reject_count(&self, rejected: u64) -> Result<()> {
        match self.max_rejects {
            Some(MaxRejects::Rows(most)) if rejected > most => {
                let verb = if most == 1 { "is" } else { "are" };
                Err(Error::too_many_rejects(format!(
                    "more than {} {verb} bad",
                    counted(most, "row")
                )))
            }
            _ => Ok(()),
        }
    }

    /// A share of bad rows can be judged only once all rows are read.
    pub(crate) fn check_reject_share(&self) -> Result<()> {
        let Summary { boards, filtered_rows, duplicate_rows, rejected_rows, .. } = self.summary;
        let rows = boards + filtered_rows + duplicate_rows + rejected_rows;
        match self.max_rejects {
            Some(MaxRejects::Percent(most))
                if 100.0 * rejected_rows as f64 > most * rows as f64 =>
            {
                let (rejected, rows) = (grouped(rejected_rows), counted(rows, "row"));
                Err(Error::too_many_rejects(format!(
                    "{rejected} of {rows} are bad, which is more than {most}%"
                )))
            }
            _ => Ok(()),
        }
    }

    /// The rejects are kept even if the job fails, when they are why it failed or when the reader
    /// of a pipe has had some of the rows.
    fn commit(&mut self, worked: Result<()>, summary_file: Option<&mut SummaryFile>) -> Result<()> {
        let is_stop =
            |error: &Error| matches!(error.kind(), ErrorKind::Limit | ErrorKind::Interrupted);
        if self.keeps_rows_if_stopped && worked.as_ref().is_err_and(is_stop) {
            let tables = self.finish_tables()?;
            return self.publish(tables).and(worked);
        }
        let tables = worked.and_then(|()| self.finish_tables());
        self.summary.guarded_cells = self.main.guarded_fields();
        let keeps_rejects = match &tables {
            Ok(_) => true,
            Err(error) => error.is_closed_pipe() || error.is_too_many_rejects(),
        };
        let rejects =
            self.rejects.take().filter(|_| keeps_rejects).map(Rejects::finish).transpose()?;
        let mut rejects = Vec::from_iter(rejects.flatten());
        let mut files = match tables {
            Ok(tables) => tables,
            Err(error) => return OutputFile::commit_all(rejects).and(Err(error)),
        };
        let changes = self.main.folder().and_then(|folder| folder.list_changes());
        self.summary.folder = changes.as_ref().map(FolderSummary::of);
        // The summary is written before any file is replaced, and gets its name last.
        files.extend(summary_file.map(|file| file.report_success(&self.summary)).transpose()?);
        // The rejects get their name first. Once a folder has an input, no later `append` reads its
        // bad rows again, so a kill in between would lose them.
        rejects.iter_mut().chain(&mut files).try_for_each(OutputFile::complete)?;
        OutputFile::commit_all(rejects)?;
        self.publish(files)
    }

    /// Nothing gets its name before every file is known to be whole.
    fn publish(&mut self, mut files: Vec<OutputFile>) -> Result<()> {
        files.iter_mut().try_for_each(OutputFile::complete)?;
        self.side_table.as_mut().map(Destination::publish).transpose()?;
        self.main.publish()?;
        OutputFile::commit_all(files)
    }

    fn finish_tables(&mut self) -> Result<Vec<OutputFile>> {
        let main = self.main.finish()?;
        let side_table = self.side_table.as_mut().map(Destination::finish).transpose()?;
        Ok(side_table.flatten().into_iter().chain(main).collect())
    }
}
