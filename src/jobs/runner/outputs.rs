//! All that a job writes. Its files get their names together, or not at all.

use super::job::Frame;
use super::report::Summary;
use super::summary_file::SummaryFile;
use crate::base::{Error, ErrorKind, Result, counted, grouped};
use crate::batch::Format;
use crate::jobs::MaxRejects;
use crate::output::{Destination, Opening, Output, OutputOptions, Rejects};
use crate::storage::{Origin, OutputFile};

/// The job's open outputs and its summary. Only the worker whose turn it is to write has them.
pub(in crate::jobs) struct Outputs<'a> {
    pub(in crate::jobs) main: Destination<'a>,
    pub(in crate::jobs) scores: Option<Destination<'a>>,
    pub(in crate::jobs) rejects: Option<Rejects<'a>>,
    max_rejects: Option<MaxRejects>,
    /// Whether the rows so far get the output's name when the job is interrupted or meets a limit.
    pub(in crate::jobs) keeps_rows_if_stopped: bool,
    pub(in crate::jobs) summary: Summary,
}

impl<'a> Outputs<'a> {
    pub(super) fn open(
        frame: Frame<'_, '_, 'a>,
        origin: &Origin,
        mut summary: Summary,
    ) -> Result<Self> {
        let rejects = frame.rows.and_then(|rows| rows.rejects.clone());
        let max_rejects = frame.rows.and_then(|rows| rows.max_rejects);
        if max_rejects.is_some() && rejects.is_none() {
            return Err(Error::usage("`max_rejects` limits the rows that are set aside")
                .help("name a file for them with `rejects`"));
        } else if !frame.may_be_partitioned && !frame.output_options.partition_by.is_empty() {
            return Err(Error::usage("`partition_by` is for analyze, grade and generate")
                .help("leave it out"));
        } else if frame.output_options.resume && frame.scores.is_some() {
            return Err(Error::usage(
                "`scores` needs every row, but `resume` passes over finished inputs",
            )
            .help("leave one of the two out"));
        }
        summary.rejects_file = rejects.as_ref().map(|path| path.to_string_lossy().into());
        // The name of a side file alone tells its format.
        let by_name = OutputOptions {
            formula_guard: frame.output_options.formula_guard,
            bom: frame.output_options.bom,
            ..OutputOptions::default()
        };
        let opening = Opening {
            may_be_page: frame.may_be_page,
            is_dry_run: frame.is_dry_run,
            origin,
            summary: frame.run.summary.as_deref(),
        };
        let open_side = |output, may_be_page| {
            Destination::open(output, &by_name, Opening { may_be_page, ..opening })
        };
        let mut main = Destination::open(frame.output, frame.output_options, opening)?;
        if frame.output_options.bom && !matches!(main.format, Format::Csv | Format::Tsv) {
            return Err(Error::usage("`bom` is for CSV and TSV").help("leave it out"));
        }
        main.outlives_reader = frame.scores.is_some();
        Ok(Self {
            main,
            scores: frame.scores.map(|scores| open_side(scores, true)).transpose()?,
            rejects: rejects
                .map(|path| Rejects::start(open_side(Output::Path(path), false)?))
                .transpose()?,
            max_rejects,
            keeps_rows_if_stopped: false,
            summary,
        })
    }

    /// Fails as soon as more rows are bad than `max_rejects` allows.
    pub(super) fn check_reject_count(&self, rejected: u64) -> Result<()> {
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
    pub(super) fn check_reject_share(&self) -> Result<()> {
        let Summary { boards, filtered_rows, rejected_rows, .. } = self.summary;
        let rows = boards + filtered_rows + rejected_rows;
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
    pub(super) fn commit(
        &mut self,
        worked: Result<()>,
        summary_file: Option<&mut SummaryFile>,
    ) -> Result<()> {
        let is_stop =
            |error: &Error| matches!(error.kind(), ErrorKind::Limit | ErrorKind::Interrupted);
        if self.keeps_rows_if_stopped && worked.as_ref().is_err_and(is_stop) {
            let tables = self.finish_tables()?;
            return self.publish(tables).and(worked);
        }
        let tables = worked.and_then(|()| self.finish_tables());
        self.summary.guarded_cells = self.main.guarded_cells();
        let keeps_rejects = match &tables {
            Ok(_) => true,
            Err(error) => error.is_closed_pipe() || error.is_too_many_rejects(),
        };
        let rejects =
            self.rejects.take().filter(|_| keeps_rejects).map(Rejects::finish).transpose()?;
        let mut files = Vec::from_iter(rejects.flatten());
        match tables {
            Ok(tables) => files.extend(tables),
            Err(error) => return OutputFile::commit_all(files).and(Err(error)),
        }
        // The summary is written before any file is replaced, and gets its name last.
        files.extend(summary_file.map(|file| file.report_success(&self.summary)).transpose()?);
        self.publish(files)
    }

    /// Nothing gets its name before every file is known to be whole.
    fn publish(&mut self, mut files: Vec<OutputFile>) -> Result<()> {
        files.iter_mut().try_for_each(OutputFile::complete)?;
        self.scores.as_mut().map(Destination::publish).transpose()?;
        self.main.publish()?;
        OutputFile::commit_all(files)
    }

    fn finish_tables(&mut self) -> Result<Vec<OutputFile>> {
        let main = self.main.finish()?;
        let scores = self.scores.as_mut().map(Destination::finish).transpose()?;
        Ok(scores.flatten().into_iter().chain(main).collect())
    }
}
