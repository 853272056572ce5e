//! Runs a job's blocks through the pipeline into its output, and keeps the accounts.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::{Job, Summary};
use crate::columns::quick::Quick;
use crate::error::{Error, Place, Result};
use crate::input::{Layout, RowCounts};
use crate::output::{AnySink, Encoded, Encoder, Plan, Rejects, RowSink, Target, Writer};
use crate::pipeline::{self, Outlet};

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
}

impl Counts {
    #[inline(always)]
    pub(super) fn add(&mut self, moves: usize, wins: bool) {
        self.boards += 1;
        self.moves += moves as u64;
        self.wins += u64::from(wins);
    }

    #[inline(always)]
    pub(super) fn add_batch(&mut self, quick: &Quick, rows: usize) {
        self.boards += rows as u64;
        self.moves +=
            u64::from(quick.move_counts[..rows].iter().map(|&moves| u32::from(moves)).sum::<u32>());
        self.wins +=
            u64::from(quick.values[..rows].iter().map(|&value| u32::from(value != 0)).sum::<u32>());
    }
}

pub(super) struct BadRow {
    /// Lines or rows from the start of its block.
    pub(super) offset: u64,
    pub(super) error: Error,
    /// `None` if the job cannot go on past it.
    pub(super) text: Option<String>,
}

/// All that is known about some rows, besides their output.
#[derive(Default)]
pub(super) struct Account<T> {
    pub(super) counts: Counts,
    pub(super) tally: T,
    /// Set where an input begins. Workers count lines from their block's start; the writer adds up.
    pub(super) start: Option<(Arc<Layout>, Place)>,
    pub(super) bad_rows: Vec<BadRow>,
    /// Set where a block ends: its lines or rows, and those of them that were unusual.
    pub(super) end: (u64, RowCounts),
}

#[derive(Default)]
struct Piece<T> {
    encoded: Encoded,
    account: Account<T>,
}

/// Where a worker puts its rows.
pub(super) struct Out<'a, T> {
    pub(super) encoder: &'a mut Encoder,
    pub(super) account: Account<T>,
    piece: &'a mut Piece<T>,
    outlet: &'a mut dyn Outlet<Piece<T>>,
}

impl<T: Tally> Out<'_, T> {
    pub(super) fn sink(&mut self) -> &mut AnySink {
        &mut self.encoder.sink
    }

    pub(super) fn end_row(&mut self) -> Result<()> {
        self.sink().end_row();
        self.pass_on_if_full()
    }

    pub(super) fn pass_on_if_full(&mut self) -> Result<()> {
        let is_full =
            self.encoder.sink.size() >= self.encoder.full_at || self.account.bad_rows.len() >= 1024;
        if is_full { self.pass_on(false) } else { Ok(()) }
    }

    /// To be called before writing a row of about `bytes`.
    pub(super) fn admit(&mut self, bytes: usize) -> Result<()> {
        if self.outlet.admit(bytes) { Ok(()) } else { Err(Error::interrupted()) }
    }

    fn pass_on(&mut self, ends_block: bool) -> Result<()> {
        let rejected =
            self.account.bad_rows.iter().map(|row| 512 + row.text.as_ref().map_or(0, String::len));
        let bytes =
            rejected.sum::<usize>() + self.encoder.take(&mut self.piece.encoded, ends_block)?;
        self.piece.account = std::mem::take(&mut self.account);
        if self.outlet.emit(self.piece, bytes, ends_block) {
            Ok(())
        } else {
            Err(Error::interrupted())
        }
    }
}

/// The outcome of `drive`. `summary.wins` is filled in whether or not the job counted any.
pub(super) struct Done<T> {
    pub(super) summary: Summary,
    pub(super) tally: T,
}

/// The serial end: takes each piece in order.
struct Books<'a, T> {
    done: Done<T>,
    rejects: Rejects<'a>,
    /// The input at hand, and the place of its current block.
    place: Option<(Arc<Layout>, Place)>,
}

impl<T: Tally> Books<'_, T> {
    fn enter(&mut self, account: Account<T>) -> Result<()> {
        let Account { counts, tally, start, bad_rows, end: (passed, row_counts) } = account;
        let summary = &mut self.done.summary;
        summary.boards += counts.boards;
        summary.moves += counts.moves;
        *summary.wins.get_or_insert(0) += counts.wins;
        summary.empty_rows += row_counts.empty;
        summary.padded_rows += row_counts.padded;
        self.done.tally.absorb(tally);
        self.place = start.or(self.place.take());
        let Some((layout, place)) = &mut self.place else { return Ok(()) };
        for BadRow { offset, error, text } in bad_rows {
            self.rejects.add(error.at(place.after(offset)), &layout.file, text)?;
            summary.rejected_rows += 1;
        }
        *place = place.after(passed);
        Ok(())
    }
}

/// `read` fills in the next block, given the output that one should make, and returns its size.
/// Each thread makes a state with `worker`, and `work` turns a block into rows.
pub(super) fn drive<B: Default, W, T: Tally>(
    job: &Job,
    plan: &Plan,
    (target, rejects): (Target, Rejects),
    mut read: impl FnMut(&mut B, usize) -> Result<Option<usize>> + Send,
    worker: impl Fn() -> W + Sync,
    work: impl Fn(&mut W, &mut B, &mut Out<T>) -> Result<()> + Sync,
) -> Result<Done<T>> {
    let watch = &job.engine.watch;
    let (mut writer, encoders, guarded_cells) = Writer::open(target, plan, &job.engine.variant)?;
    let summary = Summary { wins: Some(0), guarded_cells, ..Summary::default() };
    let mut books = Books { done: Done { summary, tally: T::default() }, rejects, place: None };
    let write = |piece: &mut Piece<T>| {
        if watch.is_stopped() {
            return Err(Error::interrupted());
        }
        books.done.summary.guarded_cells += std::mem::take(&mut piece.encoded.guarded);
        let written = writer
            .write(&mut piece.encoded)
            .and_then(|()| books.enter(std::mem::take(&mut piece.account)));
        watch.boards.fetch_max(books.done.summary.boards, Relaxed);
        // Other workers may be deep in a search whose answer nobody needs now.
        written.inspect_err(|_| watch.stop())
    };
    let run_lane = |lane: &mut pipeline::Lane<B, Piece<T>, Error>| {
        let (mut state, mut encoder) = (worker(), encoders.make());
        let (mut block, mut piece) = (B::default(), Piece::default());
        while lane.take(&mut block) {
            let mut out = Out {
                encoder: &mut encoder,
                account: Account::default(),
                piece: &mut piece,
                outlet: lane,
            };
            if let Err(error) =
                work(&mut state, &mut block, &mut out).and_then(|()| out.pass_on(true))
            {
                return lane.fail(error);
            }
        }
    };
    let ran =
        pipeline::run(job.threads(), |block| read(block, encoders.block_bytes), run_lane, write);
    crate::buffer::drop_spare();
    ran.map_err(|error| {
        Error::io("start the threads", std::io::Error::other(error))
            .help("pass a smaller --threads")
    })??;
    writer.finish()?;
    books.rejects.flush()?;
    Ok(books.done)
}

/// Writes a table that is already in memory.
pub(super) fn write_table(
    job: &Job,
    plan: &Plan,
    target: Target,
    rows: impl Fn(&mut Out<()>) -> Result<()> + Sync,
) -> Result<Summary> {
    let mut only_block = Some(0);
    let read = |(): &mut (), _| Ok(only_block.take());
    Ok(drive(job, plan, (target, Rejects::Fatal), read, || (), |(), (), out| rows(out))?.summary)
}
