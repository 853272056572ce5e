//! Makes boards: all of some lengths, or random ones under quotas.

mod dealer;
mod quota;
mod sieve;
mod stock;
mod sweep;
mod unique;

use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::Relaxed;

use super::drive::{Out, drive};
use super::split::{SplitTally, Splits};
use super::{Job, Summary};
use crate::buffer::Buffer;
use crate::columns::{Kind, Sink};
use crate::error::{Error, Result, grouped};
use crate::game::{Cells, Needs, Solver};
use crate::output::{Plan, Rejects, RowSink, Target, with_sink};
use crate::simd;
use dealer::{Dealer, Density, Purpose, Speller};
use stock::{Chunk, Stock};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unique {
    Board,
    Key,
}

/// What `--count` asks for.
#[derive(Clone, Debug)]
pub(crate) struct Random {
    count: u64,
    seed: u64,
    density: Density,
    balance: bool,
    unique: Option<Unique>,
}

impl Random {
    pub(crate) fn new(
        count: u64,
        seed: u64,
        density: f64,
        balance: bool,
        unique: Option<Unique>,
    ) -> Self {
        Self { count, seed, density: Density::new(density), balance, unique }
    }

    /// The boards in a unit of a quota: one, or a win and a loss.
    fn unit(&self) -> usize {
        1 + usize::from(self.balance)
    }

    fn dealer(&self, purpose: Purpose, length: usize, number: u64) -> Dealer {
        Dealer::new(self.seed, self.density, purpose, length, number)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) lengths: RangeInclusive<usize>,
    /// `None` asks for every board.
    pub(crate) random: Option<Random>,
    pub(crate) splits: Option<Splits>,
}

/// What every part of the job needs to know.
struct Setting<'a> {
    job: &'a Job,
    lengths: RangeInclusive<usize>,
    splits: Option<&'a Splits>,
    needs: Needs,
    speller: Speller,
}

impl Setting<'_> {
    fn solver(&self) -> Solver {
        Solver::new(&self.job.engine, self.needs)
    }

    #[inline(always)]
    fn board<'c>(&self, cells: &'c [u8], length: usize) -> Cells<'c> {
        Cells::new(cells, length, self.job.input.symbols)
    }

    /// Whether some random boards have to be turned down.
    fn sieves(&self, random: &Random) -> bool {
        random.balance || self.splits.is_some()
    }
}

pub(crate) fn run(job: &Job, request: &Request, target: Target) -> Result<Summary> {
    let (splits, random) = (request.splits.as_ref(), request.random.as_ref());
    let needs = if random.is_some_and(|random| random.balance) {
        Needs::KEY | Needs::OUTCOME
    } else {
        Needs::KEY
    };
    let setting = Setting {
        job,
        lengths: request.lengths.clone(),
        splits,
        needs,
        speller: Speller::new(job.input.symbols),
    };
    if *request.lengths.end() as u64 + 3 > job.output.max_row_bytes {
        let cause = format!(
            "a board of {} cells is past the limit for an output row",
            grouped(request.lengths.end())
        );
        return Err(Error::limit(cause).help("raise --max-row-bytes"));
    }
    let mut notices = Vec::new();
    let stock = Stock::prepare(&setting, random, &mut notices)?;
    job.engine.watch.total.store(stock.boards(), Relaxed);

    let mut chunks = stock.chunks(&setting);
    let read = |block: &mut Vec<Chunk>, output_bytes| {
        block.clear();
        let mut bytes = 0;
        while let Some(chunk) = if 2 * bytes < output_bytes { chunks.next() } else { None } {
            bytes += chunk.bytes();
            block.push(chunk);
        }
        Ok((bytes > 0).then_some(0))
    };
    let work = |(solver, cells): &mut (Solver, Buffer),
                block: &mut Vec<Chunk>,
                out: &mut Out<SplitTally>| {
        block.iter().try_for_each(|chunk| {
            out.admit(chunk.bytes())?;
            stock.make(&setting, chunk, cells)?;
            job.engine.watch.done.fetch_add(chunk.boards, Relaxed);
            write_chunk(&setting, chunk, cells.padded(), solver, out).map(|()| cells.clear())
        })
    };
    let fields = [("id", Kind::Int), ("board", Kind::Board)]
        .into_iter()
        .chain(splits.map(|_| Splits::FIELD));
    let plan = Plan::new(&job.output, Vec::new(), fields.collect())?;
    let mut done = drive(
        job,
        &plan,
        (target, Rejects::Fatal),
        read,
        || (setting.solver(), Buffer::default()),
        work,
    )?;
    (done.summary.wins, done.summary.notices) = (None, notices);
    splits.iter().for_each(|splits| splits.report(&done.tally, &mut done.summary));
    Ok(done.summary)
}

/// `cells` holds the chunk's boards back to back.
fn write_chunk(
    setting: &Setting,
    chunk: &Chunk,
    cells: &[u8],
    solver: &mut Solver,
    out: &mut Out<SplitTally>,
) -> Result<()> {
    let Chunk { length, first_id, boards, .. } = *chunk;
    let boards = (0..boards)
        .map(|index| (first_id + index, setting.board(&cells[index as usize * length..], length)));
    out.account.counts.boards += chunk.boards;
    let Some(splits) = setting.splits else {
        with_sink!(out.sink(), |sink| simd::tuned(
            #[inline(always)]
            move |_| for (id, board) in boards {
                sink.int(id);
                sink.board(board, None);
                sink.end_row();
            }
        ));
        return out.pass_on_if_full();
    };
    for (id, board) in boards {
        solver.load(board)?;
        let name = splits.label(solver, board, &mut out.account.tally);
        out.sink().int(id);
        out.sink().board(board, None);
        out.sink().word(name.as_bytes());
        out.end_row()?;
    }
    Ok(())
}
