//! A job that reads rows, in its two phases: `plan` decides everything, and `run` reads everything.

use std::sync::Mutex;
use std::time::UNIX_EPOCH;

use super::input::reader::{Block, Reader};
use super::input::survey::Inputs;
use super::job::Job;
use super::ledger::Ledger;
use super::output::encoding::Encoding;
use super::output::outputs::Outputs;
use super::plan::report::PlanReport;
use super::plan::request::PlanRequest;
use super::plan::resolved::Plan;
use super::relay::Relay;
use super::road::Road;
use super::row_size::boards_per_pair;
use super::row_writer::on_all_threads;
use super::step::Step;
use super::summary::InputSummary;
use crate::base::{Result, counted, lock};
use crate::batch::Settings;
use crate::formats::binding::{Binding, HeaderCheck};
use crate::formats::input_options::{BadFiles, InputOptions};
use crate::formats::reading::BlockSize;
use crate::game::Needs;
use crate::storage::{Origin, PartSource, Source};

pub(crate) struct Reading<'a> {
    pub(crate) plan: Plan,
    inputs: Inputs<'a>,
    options: InputOptions,
    stamps: Vec<Stamp>,
}

/// What a folder of parts remembers about an input.
struct Stamp {
    origin: Origin,
    /// The size of a regular file, and its modification time in nanoseconds.
    size_and_time: Option<(u64, u64)>,
}

impl<'a> Reading<'a> {
    pub(crate) fn plan(
        job: &Job,
        outputs: &mut Outputs,
        sources: Vec<Source<'a>>,
        mut request: PlanRequest,
    ) -> Result<Self> {
        let summary_of =
            |source: &Source| InputSummary { file: source.name.clone(), ..InputSummary::default() };
        outputs.summary.inputs = sources.iter().map(summary_of).collect();
        let stamps = sources.iter().map(stamp).collect();
        let mut inputs = Inputs::open(sources, request.input.clone(), &job.progress)?;
        let has_typed_output =
            outputs.side_table.iter().chain([&outputs.main]).any(|output| output.is_typed);
        let has_typed_filter = !request.filters.is_empty()
            && inputs.survey.leading_layout().is_some_and(|layout| layout.is_table());
        if request.input.union || has_typed_output || has_typed_filter || job.is_dry_run {
            inputs.look_at_all(&job.progress)?;
        }
        request.game = job.game.clone();
        request.keeps_rejects = outputs.rejects.is_some();
        let plan = Plan::resolve(&request, &inputs.survey)?;
        // An input that does not fit is refused now, if it has been seen, and else when it is reached.
        let mut headers = HeaderCheck::default();
        for (file, layout) in inputs.survey.layouts() {
            let checked = headers.check(file, layout);
            let bound = checked.and_then(|()| Binding::new(&plan.selection, file, layout));
            bound.map_err(|error| error.in_file(&file.name))?;
        }
        Ok(Self { plan, inputs, options: request.input.clone(), stamps })
    }

    /// Puts the plan into the summary in place of a run, and returns it for the job to add to.
    pub(crate) fn report<'o>(&self, outputs: &'o mut Outputs) -> &'o mut PlanReport {
        outputs.summary.notices.extend(self.plan.notices.iter().cloned());
        outputs.summary.plan.insert(self.plan.report(&self.inputs.survey))
    }

    /// Reads every input to its end, and writes the plan's rows. Returns what `step` has counted.
    pub(crate) fn run<S: Step>(
        self,
        job: &Job,
        outputs: &mut Outputs,
        step: S,
    ) -> Result<S::Tally> {
        let (plan, options) = (&self.plan, &self.options);
        outputs.summary.wins = plan.needs.intersects(Needs::VERDICT).then_some(0);
        let writes_parts = !plan.output.is_empty() && outputs.main.folder().is_some();
        let encoding = match plan.output.is_empty() {
            true => Encoding::Nothing,
            false => {
                let sources = if writes_parts { self.part_sources(job) } else { Vec::new() };
                outputs.main.start_with_sources(&job.described(plan.schema.clone()), &sources)?
            }
        };
        let kept: Vec<Option<Vec<u64>>> = match outputs.main.folder().filter(|_| writes_parts) {
            Some(folder) => (0..self.stamps.len())
                .map(|input| folder.kept_counts(input).map(Vec::from))
                .collect(),
            None => vec![None; self.stamps.len()],
        };
        let keeps_rejects = outputs.rejects.is_some();
        let mut ledger = Ledger::new(job, outputs, options.bad_files == BadFiles::Skip);
        ledger.writes_parts = writes_parts;
        for (input, counts) in kept.iter().enumerate() {
            if let (Some(counts), Some((size, _))) = (counts, self.stamps[input].size_and_time) {
                ledger.keep(input, counts, size);
            }
        }
        let mut reader = Reader::new(self.inputs, plan.selection.clone(), writes_parts);
        reader.leave_out(|input| kept[input].is_some());
        let size = BlockSize {
            output_bytes: encoding.block_bytes(),
            boards_per_pair: boards_per_pair(plan),
            reads_ahead: job.threads > 1,
        };
        let blocks = Relay::new(move |block: &mut Block| Ok(reader.fill(block, size)));
        let road = Road { job, plan, blocks, keeps_rejects, step, tallies: Mutex::default() };

        let ledger = Mutex::new(ledger);
        let ran = on_all_threads(job, &ledger, &encoding, &road.blocks, |out| road.travel(out));
        lock(&ledger).close();

        let summary = &mut outputs.summary;
        summary.notices.extend(plan.notices.iter().cloned());
        ran?;
        let tally = std::mem::take(&mut *lock(&road.tallies)).total();
        let has_no_row =
            if plan.output.is_empty() { summary.boards == 0 } else { summary.written_rows == 0 };
        let has_filters = !(plan.board_filters.is_empty() && plan.row_filters.is_empty());
        if has_filters && has_no_row && summary.boards + summary.filtered_rows > 0 {
            summary.notices.push("no row passes `where`".into());
        }
        if let kept @ 1.. = kept.iter().flatten().count() {
            summary.notices.push(format!(
                "kept the parts of {} from an earlier run",
                counted(kept as u64, "input")
            ));
        }
        outputs.check_reject_share()?;
        Ok(tally)
    }

    /// A part may be kept only if its table and all of this are unchanged. Threads and side files
    /// do not matter.
    fn part_sources(&self, job: &Job) -> Vec<PartSource> {
        let options = &self.options;
        let mut of_job = Settings::default();
        of_job.add("version", env!("CARGO_PKG_VERSION"));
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
        let job_hash = of_job.hash();

        let mut sources = Vec::new();
        for (file, stamp) in self.inputs.survey.files.iter().zip(&self.stamps) {
            let mut of_input = Settings::default();
            of_input.add("job", job_hash);
            of_input.add("size_and_time", stamp.size_and_time);
            of_input.add("constants", &file.constants);
            let fingerprint = stamp.size_and_time.map(|_| of_input.hash());
            sources.push(PartSource { origin: stamp.origin.clone(), fingerprint });
        }
        sources
    }
}

fn stamp(source: &Source) -> Stamp {
    let size_and_time = || {
        let metadata = source.metadata.as_ref().filter(|_| source.path().is_some())?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some((metadata.len(), modified.as_nanos() as u64))
    };
    Stamp { origin: source.origin(), size_and_time: size_and_time() }
}
