//! Runs a job's blocks through the pipeline into its output, and adds up what they report.

use std::sync::Arc;

use super::job::{Job, Outputs};
use crate::base::{Buffer, Error, Place, Result, literal};
use crate::batch::{Table, Values};
use crate::game::Variant;
use crate::input::Binding;
use crate::output::{Encoder, Encoders};
use crate::run::{Extent, Turn, in_order};

/// The most output that is encoded at once, unless one row has more.
pub(super) const SLICE_BYTES: u64 = 1 << 20;

/// What a job counts beyond the common figures.
pub(super) trait Tally: Default + Send {
    fn absorb(&mut self, part: Self);
}

impl Tally for () {
    fn absorb(&mut self, (): Self) {}
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Counts {
    pub(super) boards: u64,
    pub(super) moves: u64,
    pub(super) wins: u64,
    pub(super) filtered: u64,
    pub(super) empty: u64,
    pub(super) padded: u64,
    /// Lines, or a table's rows.
    pub(super) passed: u64,
}

/// What a worker has to tell besides its rows. It counts lines from the start of a part.
pub(super) enum Event {
    InputBegins(Arc<Binding>, Place),
    /// Without its text if the job cannot go on past it.
    BadRow(u64, Error, Option<String>),
    Counted(Counts),
}

/// The serial end of a job.
struct Collector<'o, 'a, T> {
    outputs: &'o mut Outputs<'a>,
    tally: T,
    /// The input at hand, and the place of its current part.
    place: Option<(Arc<Binding>, Place)>,
    /// The memory for rows so large that only one is written at a time.
    large_row: Buffer,
}

/// A worker's way to the output.
pub(super) struct BlockWriter<'w, 't, 'o, 'a, T> {
    job: &'w Job,
    encoder: &'w mut Encoder,
    turn: &'w mut Turn<'t, Collector<'o, 'a, T>>,
    events: Vec<Event>,
    pub(super) counts: Counts,
    pub(super) tally: T,
}

impl<T: Tally> BlockWriter<'_, '_, '_, '_, T> {
    /// Writes rows of any size, a bounded slice at a time.
    pub(super) fn write(&mut self, columns: &[Values]) -> Result<()> {
        if columns.iter().map(Values::size_bound).sum::<u64>() <= SLICE_BYTES {
            return self.write_slice(columns);
        }
        let (mut rows, mut bytes, all) = (Vec::new(), 0, columns[0].rows());
        for row in 0..all {
            let size: u64 = columns.iter().map(|values| values.printed_len(row) + 1).sum();
            rows.push(row);
            bytes += size;
            if 2 * bytes >= SLICE_BYTES || row + 1 == all {
                let slice: Vec<_> = columns.iter().map(|values| values.take(&rows)).collect();
                if size > SLICE_BYTES {
                    self.write_large(&slice)
                } else {
                    self.write_slice(&slice)
                }?;
                (rows, bytes) = (Vec::new(), 0);
            }
        }
        Ok(())
    }

    pub(super) fn write_some(&mut self, columns: &[Values], keeps: Option<&[bool]>) -> Result<()> {
        let Some(keeps) = keeps else { return self.write(columns) };
        let rows: Vec<_> = (0..keeps.len()).filter(|&row| keeps[row]).collect();
        self.write(&columns.iter().map(|values| values.take(&rows)).collect::<Vec<_>>())
    }

    /// For rows that are known to be small.
    pub(super) fn write_slice(&mut self, columns: &[Values]) -> Result<()> {
        self.encoder.encode(columns)?;
        if self.encoder.is_full() { self.flush() } else { Ok(()) }
    }

    /// Waits for this block's turn first, so that only one such row is in memory.
    fn write_large(&mut self, columns: &[Values]) -> Result<()> {
        if !self.encoder.is_text() {
            return self.turn.writer().map(drop).and_then(|()| self.write_slice(columns));
        }
        self.flush()?;
        self.encoder.swap_memory(&mut self.turn.writer()?.large_row);
        self.encoder.encode(columns).and_then(|()| self.flush())?;
        self.turn.writer().map(|collector| self.encoder.swap_memory(&mut collector.large_row))
    }

    pub(super) fn tell(&mut self, event: Event) -> Result<()> {
        self.events.push(Event::Counted(std::mem::take(&mut self.counts)));
        self.events.push(event);
        if self.events.len() < 4096 { Ok(()) } else { self.report() }
    }

    fn report(&mut self) -> Result<()> {
        let collector = self.turn.writer()?;
        collector.tally.absorb(std::mem::take(&mut self.tally));
        let counted = Event::Counted(std::mem::take(&mut self.counts));
        self.events
            .drain(..)
            .chain([counted])
            .try_for_each(|event| collector.enter(self.job, event))
    }

    /// Shows the rows so far, unless that would make small row groups.
    pub(super) fn flush_text(&mut self) -> Result<()> {
        if self.encoder.is_text() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.encoder.seal()?;
        let collector = self.turn.writer()?;
        self.job.progress.check()?;
        let written = collector.outputs.main.write(self.encoder);
        // The reader of a pipe may have had these rows, so their rejects are due either way.
        self.report().and(written)
    }
}

impl<T> Collector<'_, '_, T> {
    fn enter(&mut self, job: &Job, event: Event) -> Result<()> {
        let Outputs { summary, rejects, .. } = &mut *self.outputs;
        match (event, &mut self.place) {
            (Event::InputBegins(binding, place), _) => {
                let warning = other_game(&binding, &job.engine.variant);
                summary.warnings.extend(warning.filter(|_| summary.warnings.len() < 10));
                self.place = Some((binding, place));
            }
            (Event::Counted(counts), place) => {
                summary.boards += counts.boards;
                summary.moves += counts.moves;
                summary.wins = summary.wins.map(|wins| wins + counts.wins);
                summary.filtered_rows += counts.filtered;
                summary.empty_rows += counts.empty;
                summary.padded_rows += counts.padded;
                job.progress.set_boards(summary.boards);
                if let Some((binding, place)) = place {
                    *place = place.after(counts.passed);
                    let input = &mut summary.inputs[binding.number];
                    input.boards += counts.boards;
                    input.filtered_rows += counts.filtered;
                    input.empty_rows += counts.empty;
                }
            }
            (Event::BadRow(offset, error, text), Some((binding, place))) => {
                let error = error
                    .at(place.after(offset))
                    .with_option_style(job.option_style)
                    .in_file(&binding.file);
                match (rejects, text) {
                    (Some(rejects), Some(text)) => rejects.add(&binding.file, &error, text)?,
                    (Some(_), None) => {
                        return Err(error.and_help(
                            "`rejects` cannot set it aside, as the row's end is unknown",
                        ));
                    }
                    (None, Some(_)) => {
                        return Err(
                            error.and_help("`rejects=FILE` sets such rows aside and goes on")
                        );
                    }
                    (None, None) => return Err(error),
                }
                summary.rejected_rows += 1;
                summary.inputs[binding.number].rejected_rows += 1;
                self.outputs.check_rejects(false)?;
            }
            (Event::BadRow(_, error, _), None) => return Err(error),
        }
        Ok(())
    }
}

/// A warning, if an input says that it was made under another game.
fn other_game(binding: &Binding, played: &Variant) -> Option<String> {
    let is_set = |key| binding.metadata(key) == Some("true");
    let stored = Variant {
        rules: binding.metadata("flipgame.rules")?.parse().ok()?,
        circular: is_set("flipgame.circular"),
        misere: is_set("flipgame.misere"),
    };
    let switches = [(stored.circular, " `circular`"), (stored.misere, " `misere`")]
        .map(|(is_on, option)| if is_on { option } else { "" });
    let file = if binding.file.is_empty() { "the table".into() } else { literal(&binding.file) };
    (stored != *played).then(|| format!("{file} was made under {stored}, but is read under {played}; `rules={}`{} would match it", stored.rules, switches.concat()))
}

/// Each thread makes a state with `worker`. `read` fills it with the next block, given the output
/// that one should make, and `work` turns that into rows of `table`, if there is one.
pub(super) fn drive<W, T: Tally>(
    (job, outputs): (&Job, &mut Outputs),
    table: Option<Table>,
    worker: impl Fn() -> W + Sync,
    mut read: impl FnMut(&mut W, usize) -> Result<Extent> + Send,
    work: impl Fn(&mut W, &mut BlockWriter<T>) -> Result<()> + Sync,
) -> Result<T> {
    let encoders =
        table.map_or(Ok(Encoders::Nothing), |table| outputs.main.start(&job.described(table)))?;
    let mut collector =
        Collector { outputs, tally: T::default(), place: None, large_row: Buffer::default() };
    in_order(
        job.threads,
        &mut collector,
        || (worker(), encoders.make()),
        |(state, _)| read(state, encoders.block_bytes()),
        |(state, encoder), turn| {
            let mut writer = BlockWriter {
                job,
                encoder,
                turn,
                events: Vec::new(),
                counts: Counts::default(),
                tally: T::default(),
            };
            let worked = work(state, &mut writer);
            // The rows before a failure go out too, and a bad one among them is the earlier error.
            writer.flush().and(worked)
        },
        || job.stop(),
    )?;
    Ok(collector.tally)
}
