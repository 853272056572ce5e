//! A job that reads rows, in its two phases: `plan` decides everything, and `run` reads everything.

use std::sync::Mutex;

use super::evaluate::duplicates::SeenValues;
use super::evaluate::row_size::boards_per_pair;
use super::input::blocks::{Block, MultiInputSource};
use super::input::sample::SampledInputs;
use super::job::Job;
use super::job::summary::{InputSummary, Subject, Summary};
use super::output::encoding::Encoding;
use super::output::ordered_sink::OrderedSink;
use super::output::outputs::Outputs;
use super::output::row_writer::on_all_threads;
use super::parallel::aggregate::{SharedAggregate, merge_all};
use super::parallel::block_queue::BlockQueue;
use super::plan::compared::ComparedColumn;
use super::plan::report::{PlanReport, PlannedChange};
use super::plan::request::PlanRequest;
use super::plan::resolved::Plan;
use super::step::Step;
use super::worker::Worker;
use crate::base::{Error, Result, counted, lock};
use crate::batch::Settings;
use crate::formats::binding::{Binding, HeaderCheck};
use crate::formats::input_options::BadFiles;
use crate::formats::reading::BlockSize;
use crate::game::Needs;
use crate::storage::{Origin, PartSource, Source, modification_time};

pub(crate) struct Scan<'a> {
    pub(crate) plan: Plan,
    /// If this is set, only the first row with each value in this column is kept.
    pub(crate) unique: Option<ComparedColumn>,
    inputs: SampledInputs<'a>,
    input_versions: Vec<InputVersion>,
}

/// What a folder of parts remembers about an input.
struct InputVersion {
    origin: Origin,
    /// The size of a regular file, and its modification time in nanoseconds.
    size_and_time: Option<(u64, u64)>,
}

impl<'a> Scan<'a> {
    pub(crate) fn plan(
        job: &Job,
        outputs: &mut Outputs,
        sources: Vec<Source<'a>>,
        mut request: PlanRequest,
    ) -> Result<Self> {
        let summary_of =
            |source: &Source| InputSummary { file: source.name.clone(), ..InputSummary::default() };
        outputs.summary.inputs = sources.iter().map(summary_of).collect();
        let input_versions = sources.iter().map(input_version).collect();
        let mut inputs = SampledInputs::open(sources, request.input.clone(), &job.progress)?;
        let has_typed_output =
            outputs.side_table.iter().chain([&outputs.main]).any(|output| output.is_typed);
        let compares_typed_input = request.may_compare_input()
            && inputs.sample.reference_layout().is_some_and(|layout| layout.is_table());
        if request.input.union || has_typed_output || compares_typed_input || job.is_dry_run {
            inputs.sample_all(&job.progress)?;
        }
        request.game = job.game.clone();
        request.keeps_rejects = outputs.rejects.is_some();
        let added_to = outputs.main.folder().filter(|folder| folder.is_added_to());
        if added_to.is_some() && inputs.sample.layouts().next().is_none() {
            // An empty input has no columns that a filter could be checked against.
            request.filters = &[];
        }
        let mut plan = Plan::resolve(&request, &inputs.sample)?;
        if let Some(names) = added_to.and_then(|folder| folder.column_names()) {
            plan.order_columns(&names);
        }
        if outputs.main.folder().is_some() {
            outputs.summary.warnings.append(&mut plan.lost_types);
        }
        // An input that does not fit is refused now, if it has been seen, and else when it is
        // reached.
        let mut headers = HeaderCheck::default();
        for (file, layout) in inputs.sample.layouts() {
            let in_file = |error: Error| error.in_file(&file.name);
            headers.check(file, layout).map_err(in_file)?;
            Binding::new(&plan.selection, file, layout).map_err(in_file)?;
        }
        Ok(Self { plan, unique: None, inputs, input_versions })
    }

    /// Puts the plan into the summary in place of a run, and returns it for the job to add to.
    pub(crate) fn report<'o>(
        &self,
        job: &Job,
        outputs: &'o mut Outputs,
    ) -> Result<&'o mut PlanReport> {
        let mut report = self.plan.report(&self.inputs.sample);
        if !self.plan.output.is_empty() {
            let (schema, sources) =
                (job.described(self.plan.schema.clone()), self.part_sources(job));
            let changes = outputs.main.preview(&schema, &sources, self.inputs.sample.has_rows())?;
            report.changes = changes.map(PlannedChange::list).unwrap_or_default();
        }
        outputs.summary.notices.extend(self.plan.notices.iter().cloned());
        Ok(outputs.summary.plan.insert(report))
    }

    /// Reads every input to its end, and writes the plan's rows. Returns what `step` has counted.
    pub(crate) fn run<S: Step>(
        self,
        job: &Job,
        outputs: &mut Outputs,
        step: S,
    ) -> Result<S::Aggregate> {
        self.run_with_buckets(job, outputs, step).map(merge_all)
    }

    /// As `run`, but the buckets of the aggregate stay separate.
    pub(crate) fn run_with_buckets<S: Step>(
        self,
        job: &Job,
        outputs: &mut Outputs,
        step: S,
    ) -> Result<Vec<S::Aggregate>> {
        let plan = &self.plan;
        let counts_wins =
            plan.needs.intersects(Needs::VERDICT) && outputs.summary.subject != Subject::Games;
        outputs.summary.wins = counts_wins.then_some(0);
        let writes_parts = !plan.output.is_empty() && outputs.main.folder().is_some();
        let encoding = self.start_output(job, outputs, writes_parts)?;
        let kept = self.kept_counts(outputs, writes_parts);
        self.keep_earlier_rejects(outputs, &kept)?;

        let keeps_rejects = outputs.rejects.is_some();
        let skips_bad_files = self.inputs.options.bad_files == BadFiles::Skip;
        let mut sink = OrderedSink::new(job, outputs, skips_bad_files);
        sink.writes_parts = writes_parts;
        for (input, version) in self.input_versions.iter().enumerate() {
            if let (Some(counts), Some((size, _))) = (&kept[input], version.size_and_time) {
                sink.keep(input, counts, size);
            }
        }

        let mut source = MultiInputSource::new(self.inputs, plan.selection.clone(), writes_parts);
        source.skip_inputs(|input| kept[input].is_some());
        let size = BlockSize {
            output_bytes: encoding.block_bytes(),
            boards_per_pair: boards_per_pair(plan),
            threads: job.threads,
        };
        let blocks = BlockQueue::new(move |block: &mut Block| Ok(source.fill(block, size)));
        let seen = self.unique.map(SeenValues::new);
        let totals = SharedAggregate::new(writes_parts && skips_bad_files);
        let worker = Worker { job, plan, blocks, keeps_rejects, seen, step, totals };

        let sink = Mutex::new(sink);
        let ran = on_all_threads(job, &sink, &encoding, &worker.blocks, |out| worker.run(out));
        lock(&sink).close();

        outputs.summary.notices.extend(plan.notices.iter().cloned());
        ran?;
        add_closing_notices(plan, kept.iter().flatten().count(), &mut outputs.summary);
        outputs.check_reject_share()?;
        Ok(worker.totals.into_totals())
    }

    /// Writes the header, or prepares the folder.
    fn start_output(
        &self,
        job: &Job,
        outputs: &mut Outputs,
        writes_parts: bool,
    ) -> Result<Encoding> {
        if self.plan.output.is_empty() {
            return Ok(Encoding::Nothing);
        }
        let sources = if writes_parts { self.part_sources(job) } else { Vec::new() };
        let schema = job.described(self.plan.schema.clone());
        outputs.main.start_with_sources(&schema, &sources, self.inputs.sample.has_rows())
    }

    /// For each input: what it adds to the summary if its parts are kept, or `None` if it is read.
    fn kept_counts(&self, outputs: &mut Outputs, writes_parts: bool) -> Vec<Option<Vec<u64>>> {
        let inputs = self.input_versions.len();
        match outputs.main.folder().filter(|_| writes_parts) {
            Some(folder) => {
                (0..inputs).map(|input| folder.kept_counts(input).map(Vec::from)).collect()
            }
            None => vec![None; inputs],
        }
    }

    /// A job that adds to a folder also adds to its rejects.
    fn keep_earlier_rejects(&self, outputs: &mut Outputs, kept: &[Option<Vec<u64>>]) -> Result<()> {
        let adds = outputs.main.folder().is_some_and(|folder| folder.is_added_to());
        let Some(rejects) = outputs.rejects.as_mut().filter(|_| adds) else { return Ok(()) };
        let read = (0..kept.len()).filter(|&input| kept[input].is_none());
        rejects.keep_earlier(read.map(|input| &self.input_versions[input].origin))
    }

    /// A hash of what the parts depend on beside their table and their input. Threads and side
    /// files do not matter.
    fn job_hash(&self, job: &Job, version: &str) -> u64 {
        let options = &self.inputs.options;
        let mut of_job = Settings::default();
        of_job.add("version", version);
        of_job.add("board_column", self.plan.board_name());
        of_job.add("delimiter", options.delimiter);
        of_job.add("quote", options.quote);
        of_job.add("no_header", options.no_header);
        of_job.add("skip_rows", options.skip_rows);
        of_job.add("encoding", &options.encoding);
        of_job.add("input_format", options.format);
        of_job.add("union", options.union);
        of_job.add("solver", job.game.solver);
        of_job.add("search_limit", job.game.search_limit);
        of_job.add("max_row_bytes", job.output_options.max_row_bytes);
        of_job.add("metadata", &self.plan.schema.metadata);
        of_job.hash()
    }

    fn part_sources(&self, job: &Job) -> Vec<PartSource> {
        // Receipts of version 2 were written by flipgame 0.2.0, and hold the hash that it made.
        let job_hashes =
            [env!("CARGO_PKG_VERSION"), "0.2.0"].map(|version| self.job_hash(job, version));
        let mut sources = Vec::new();
        for (file, input_version) in self.inputs.sample.files.iter().zip(&self.input_versions) {
            let [fingerprint, fingerprint_of_version_2] = job_hashes.map(|job_hash| {
                let mut of_input = Settings::default();
                of_input.add("job", job_hash);
                of_input.add("size_and_time", input_version.size_and_time);
                of_input.add("constants", &file.constants);
                input_version.size_and_time.map(|_| of_input.hash())
            });
            let origin = input_version.origin.clone();
            sources.push(PartSource { origin, fingerprint, fingerprint_of_version_2 });
        }
        sources
    }
}

fn add_closing_notices(plan: &Plan, kept_inputs: usize, summary: &mut Summary) {
    let rows = if plan.output.is_empty() { summary.boards } else { summary.written_rows };
    let has_filters = !plan.board_filters.is_empty() || !plan.row_filters.is_empty();
    if has_filters && rows == 0 && summary.boards + summary.filtered_rows > 0 {
        summary.notices.push("no row passes `where`".into());
    }
    if kept_inputs > 0 {
        let inputs = counted(kept_inputs as u64, "input");
        summary.notices.push(format!("kept the parts of {inputs} from an earlier run"));
    }
}

fn input_version(source: &Source) -> InputVersion {
    let size_and_time = || {
        let metadata = source.metadata.as_ref().filter(|_| source.path().is_some())?;
        Some((metadata.len(), modification_time(metadata)?))
    };
    InputVersion { origin: source.origin(), size_and_time: size_and_time() }
}
