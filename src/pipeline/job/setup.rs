//! The start of every job: its files are listed, checked against each other, and opened.

use std::path::{Path, PathBuf};

use super::options::{RowOptions, RunOptions};
use super::state::Job;
use super::summary::Summary;
use crate::base::{Error, Result, literal};
use crate::formats::input_options::InputOptions;
use crate::game_options::GameOptions;
use crate::pipeline::output::destination::{Destination, OutputContext};
use crate::pipeline::output::options::{Output, OutputOptions};
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::output::rejects::Rejects;
use crate::pipeline::output::summary_file::{SummaryFile, report_failure};
use crate::storage::{Identity, Input, ListingRules, Origin, Source, list_sources, real_path};

/// The inputs, the outputs and the options that all jobs have.
pub(crate) struct JobSetup<'o, 'i, 'a> {
    pub(crate) game: &'o GameOptions,
    pub(crate) output_options: &'o OutputOptions,
    pub(crate) run: &'o RunOptions,
    pub(crate) output: Output<'a>,
    /// A second table, and what messages call it.
    pub(crate) side_table: Option<(Output<'a>, &'static str)>,
    pub(crate) inputs: Vec<Input<'i>>,
    /// `None` unless the job reads rows under the user's options.
    pub(crate) rows: Option<&'o RowOptions>,
    /// A further file that the job writes by itself, and what messages call it.
    pub(crate) other_file: Option<(&'o Path, &'static str)>,
    listing: ListingRules,
    /// Describes the table that the job makes from its inputs. `None` if each run gives another.
    pub(crate) recipe: Option<String>,
    pub(crate) allows_html: bool,
    pub(crate) allows_partitions: bool,
    /// Whether the input's rows are carried into the output.
    pub(crate) carries_rows: bool,
    pub(crate) is_dry_run: bool,
}

impl<'o, 'i, 'a> JobSetup<'o, 'i, 'a> {
    /// The setup of a job that reads nothing and writes one table.
    pub(crate) fn new(
        output: Output<'a>,
        game: &'o GameOptions,
        output_options: &'o OutputOptions,
        run: &'o RunOptions,
    ) -> Self {
        Self {
            game,
            output_options,
            run,
            output,
            side_table: None,
            inputs: Vec::new(),
            rows: None,
            other_file: None,
            listing: ListingRules::default(),
            recipe: None,
            allows_html: false,
            allows_partitions: false,
            carries_rows: false,
            is_dry_run: false,
        }
    }

    /// Makes it a job that reads rows under the user's options.
    pub(crate) fn with_inputs(
        self,
        inputs: Vec<Input<'i>>,
        input: &InputOptions,
        rows: &'o RowOptions,
        is_dry_run: bool,
    ) -> Self {
        let listing = ListingRules {
            reads_raw_files: input.raw_files,
            knows_format: input.format.is_some(),
            is_dry_run,
        };
        Self { inputs, rows: Some(rows), listing, is_dry_run, ..self }
    }

    /// Makes it a job that writes the input's rows again, with columns of its own.
    pub(crate) fn carrying_rows(self) -> Self {
        Self { carries_rows: true, allows_partitions: true, ..self }
    }

    /// Lists the inputs and opens the outputs. `Outputs::finish` ends the job.
    pub(crate) fn open(mut self) -> Result<(Job, Vec<Source<'i>>, Outputs<'a>)> {
        let style = self.run.option_style;
        let job = Job::new(self.game, self.output_options, self.run, self.is_dry_run);
        let mut named = Vec::new();
        for input in &self.inputs {
            if let Input::Path(path) = input {
                named.push(path.clone());
            }
        }
        let mut summary = Summary::default();
        let inputs = std::mem::take(&mut self.inputs);
        let sources = list_sources(inputs, self.listing, &mut summary.notices);
        let checked = self
            .check_distinct(&named, sources.as_deref().ok())
            .and_then(|()| self.check_folders(&named, sources.as_deref().unwrap_or_default()))
            .and_then(|()| self.create_summary_file());
        let summary_file = checked.map_err(|error| error.with_option_style(style))?;

        let opened =
            sources.and_then(|sources| Ok((self.open_outputs(&sources, &summary)?, sources)));
        let (mut outputs, sources) = match opened {
            Ok(opened) => opened,
            Err(error) => {
                return Err(report_failure(summary_file, &summary, error.with_option_style(style)));
            }
        };
        outputs.summary_file = summary_file;
        let sizes = sources.iter().map(|source| Some(source.metadata.as_ref()?.len()));
        job.progress.start(sizes.sum::<Option<_>>().unwrap_or(0));
        Ok((job, sources, outputs))
    }

    fn create_summary_file(&self) -> Result<Option<SummaryFile>> {
        let Some(path) = self.run.summary.as_deref().filter(|_| !self.is_dry_run) else {
            return Ok(None);
        };
        if let Output::Folder(folder) = &self.output
            && path.parent().and_then(real_path) == real_path(folder)
        {
            // If this fails, so does creating the summary.
            let _ = std::fs::create_dir_all(folder);
        }
        SummaryFile::create(path, self.game, &self.run.progress).map(Some)
    }

    /// Refuses the shared options that would have no effect on this job.
    fn check_options(&self) -> Result<()> {
        let options = self.output_options;
        let unused = [
            ("partition_by", !self.allows_partitions && !options.partition_by.is_empty()),
            ("resume", !self.carries_rows && options.resume),
            ("replace", !self.carries_rows && options.replace),
        ];
        if let Some((option, _)) = unused.iter().find(|(_, is_given)| *is_given) {
            return Err(
                Error::usage(format!("this command takes no `{option}`")).help("leave it out")
            );
        }
        if self.rows.is_some_and(|rows| rows.max_rejects.is_some() && rows.rejects.is_none()) {
            return Err(Error::usage("`max_rejects` limits the rows that are set aside")
                .help("name a file for them with `rejects`"));
        }
        Ok(())
    }

    fn open_outputs(self, sources: &[Source], summary: &Summary) -> Result<Outputs<'a>> {
        self.check_options()?;
        let (options, origin) = (self.output_options, self.origin(sources));
        let context = OutputContext {
            allows_html: self.allows_html,
            is_dry_run: self.is_dry_run,
            reads_raw_files: self.listing.reads_raw_files,
            origin: &origin,
            summary: self.run.summary.as_deref(),
        };
        let mut main = Destination::open(self.output, options, context)?;
        if options.bom && !main.format.is_delimited() {
            return Err(Error::usage("`bom` is for CSV and TSV").help("leave it out"));
        }
        let max_rejects = self.rows.and_then(|rows| rows.max_rejects);
        main.outlives_reader = self.side_table.is_some();
        let mut outputs = Outputs::new(main, summary.clone(), max_rejects, self.run.option_style);

        // The name of a side file alone tells its format.
        let by_name = OutputOptions {
            formula_guard: options.formula_guard,
            bom: options.bom,
            ..OutputOptions::default()
        };
        if let Some((output, _)) = self.side_table {
            outputs.side_table = Some(Destination::open(
                output,
                &by_name,
                OutputContext { allows_html: true, ..context },
            )?);
        }
        if let Some(path) = self.rows.and_then(|rows| rows.rejects.clone()) {
            outputs.summary.rejects_file = Some(path.to_string_lossy().into());
            let file = Destination::open(
                Output::Path(path.clone()),
                &by_name,
                OutputContext { allows_html: false, ..context },
            )?;
            outputs.rejects = Some(Rejects::start(file, path)?);
        }
        Ok(outputs)
    }

    /// What the job's table is made from, for a job that writes one part in all.
    fn origin(&self, sources: &[Source]) -> Origin {
        let Some(mut recipe) = self.recipe.clone() else { return Origin::Stream };
        for source in sources {
            let Origin::File(path, _) = source.origin() else { return Origin::Stream };
            recipe += &format!("\n{}", real_path(&path).unwrap_or(path).display());
        }
        Origin::Recipe(recipe)
    }

    /// Refuses outputs that would overwrite an input or each other. `sources` is `None` if the
    /// inputs could not be listed.
    fn check_distinct(&self, named: &[PathBuf], sources: Option<&[Source]>) -> Result<()> {
        let read: Vec<Identity> = match sources {
            Some(sources) => sources
                .iter()
                .filter_map(|source| Identity::of_open(source.metadata.as_ref()?))
                .collect(),
            None => named.iter().filter_map(|path| Identity::of(path)).collect(),
        };
        let side_file = |path: Option<&Path>| path.map(|path| Output::Path(path.into()));
        let rejects = side_file(self.rows.and_then(|rows| rows.rejects.as_deref()));
        let summary = side_file(self.run.summary.as_deref());
        let other = side_file(self.other_file.map(|(path, _)| path));
        let outputs = [
            Some((&self.output, "the output")),
            self.side_table.as_ref().map(|(output, role)| (output, *role)),
            rejects.as_ref().zip(Some("the rejects")),
            summary.as_ref().zip(Some("the summary")),
            other.as_ref().zip(self.other_file.map(|(_, role)| role)),
        ];
        let mut earlier: Vec<(&Output, Option<Identity>, &str)> = Vec::new();
        for (output, role) in outputs.into_iter().flatten() {
            let identity = output.identity();
            let same_output = earlier.iter().find(|(other, other_identity, _)| {
                (output.is_stdout() && other.is_stdout())
                    || (identity.is_some() && identity == *other_identity)
            });
            let as_input =
                identity.as_ref().filter(|identity| read.contains(identity)).map(|_| "an input");
            if let Some(role) = as_input.or(same_output.map(|other| other.2)) {
                return Err(Error::usage(format!("it is also {role}, which would be overwritten"))
                    .in_file(&output.name())
                    .help("write to another file"));
            }
            earlier.push((output, identity, role));
        }
        Ok(())
    }

    /// Refuses an output folder that holds an input, or that an input folder holds. Links are
    /// followed.
    fn check_folders(&self, named: &[PathBuf], sources: &[Source]) -> Result<()> {
        for output in self.side_table.iter().map(|(output, _)| output).chain([&self.output]) {
            let Output::Folder(folder) = output else { continue };
            let Some(folder) = real_path(folder) else { continue };
            let listed = sources.iter().filter_map(Source::path);
            for input in named.iter().map(PathBuf::as_path).chain(listed) {
                let Some(real) = real_path(input) else { continue };
                if real.starts_with(&folder) || folder.starts_with(&real) {
                    let input = literal(input.display());
                    let cause = format!("this folder and the input {input} are inside each other");
                    return Err(Error::usage(cause)
                        .in_file(&output.name())
                        .help("write to a folder beside the inputs"));
                }
            }
        }
        Ok(())
    }
}
