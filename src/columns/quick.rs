//! The Flip Game's columns that need no search, from the masks of a whole batch. `Column::write`
//! is its twin.

use std::sync::Arc;

use super::keyed::{Keyed, Remembered};
use super::{Column, Sink};
use crate::game::mask::{self, MAX_CELLS, RunValues};
use crate::game::{Cells, Engine, Needs, Outcome, Step};
use crate::record::{Batch, Boards, PerRow};

/// One column of a batch.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Values<'a> {
    /// Numbers up to 64.
    Small(&'a PerRow<u8>),
    /// Grundy values, to be written as outcomes.
    Outcomes(&'a PerRow<u8>),
    /// Moves, as the bits where they start: to be written as next boards, as starts or as widths.
    Flips(&'a PerRow<u64>),
    Starts(&'a PerRow<u64>),
    Widths(&'a PerRow<u64>),
    /// How many numbers each row has, and those numbers.
    Lists(&'a PerRow<u8>, &'a PerRow<[u8; MAX_CELLS]>),
    /// Each row's place among some values.
    Keyed(&'a PerRow<u16>, &'a [Remembered]),
}

impl Values<'_> {
    pub(crate) fn write(self, row: usize, cells: Cells, sink: &mut impl Sink) {
        let steps = |starts: &PerRow<u64>| mask::bits(starts[row]).map(Step::of_pair);
        match self {
            Self::Small(numbers) => sink.int(numbers[row].into()),
            Self::Outcomes(values) => sink.outcome(Outcome::from_win(values[row] != 0)),
            Self::Flips(starts) => sink.boards(cells, steps(starts)),
            Self::Starts(starts) => sink.ints(steps(starts).map(|step| step.start as u64)),
            Self::Widths(starts) => sink.ints(steps(starts).map(|step| step.width as u64)),
            Self::Lists(counts, lists) => {
                sink.ints(lists[row][..counts[row].into()].iter().map(|&number| number.into()))
            }
            Self::Keyed(places, values) => values[usize::from(places[row])].write(sink),
        }
    }
}

#[derive(Debug)]
pub(crate) struct Quick {
    columns: Vec<Column>,
    run_values: RunValues,
    solves: bool,
    judges_moves: bool,
    keyed: Option<Keyed>,
    /// For each column that is a count.
    numbers: Vec<PerRow<u8>>,
    moves: PerRow<u64>,
    winning: PerRow<u64>,
    next_values: Box<PerRow<[u8; MAX_CELLS]>>,
    pub(crate) move_counts: PerRow<u8>,
    /// All 0 unless a column needs them.
    pub(crate) values: PerRow<u8>,
}

impl Quick {
    /// `None` if the game or one of the columns is beyond masks.
    pub(crate) fn new(columns: &[Column], engine: &Arc<Engine>) -> Option<Self> {
        use Column::*;
        let judging = [WinningMoveCount, WinningMoves, WinningStarts, WinningWidths, MoveGrundies];
        let quick = [
            Column::DEFAULT,
            &[Outcome, Grundy, MoveStarts, MoveWidths],
            &judging,
            super::keyed::COLUMNS,
        ]
        .concat();
        Some(Self {
            run_values: columns
                .iter()
                .all(|column| quick.contains(column))
                .then(|| engine.run_values())??,
            columns: columns.into(),
            solves: Column::needs_of(columns).has(Needs::VERDICT),
            judges_moves: columns.iter().any(|column| judging.contains(column)),
            keyed: Keyed::new(columns, engine),
            numbers: vec![[0; _]; columns.len()],
            moves: [0; _],
            winning: [0; _],
            next_values: Box::new([[0; _]; _]),
            move_counts: [0; _],
            values: [0; _],
        })
    }

    #[inline(always)]
    pub(crate) fn compute(&mut self, batch: &Batch) {
        let masks = &batch.boards.masks[..batch.len()];
        for ((moves, count), &board) in self.moves.iter_mut().zip(&mut self.move_counts).zip(masks)
        {
            *moves = mask::moves(board);
            *count = moves.count_ones() as u8;
        }
        if self.solves {
            self.run_values.grundy_values(masks, &mut self.values);
        }
        if self.judges_moves {
            for (row, &board) in masks.iter().enumerate() {
                self.winning[row] = self.run_values.judge_moves(
                    board,
                    self.values[row],
                    &mut self.next_values[row],
                );
            }
        }
        if let Some(keyed) = &mut self.keyed {
            keyed.look_up(batch);
        }
        for (column, numbers) in self.columns.iter().zip(&mut self.numbers) {
            match column {
                Column::PlusCount => count_bits(masks, numbers, |board| board),
                Column::RunCount => count_bits(masks, numbers, mask::run_starts),
                Column::WinningMoveCount => {
                    count_bits(&self.winning[..masks.len()], numbers, |starts| starts)
                }
                Column::LongestRun => mask::longest_runs(masks, numbers),
                _ => {}
            }
        }
    }

    /// What `compute` found for `boards`.
    #[inline(always)]
    pub(crate) fn columns<'a>(
        &'a self,
        boards: &'a Boards,
    ) -> impl Iterator<Item = Values<'a>> + Clone {
        self.columns.iter().zip(&self.numbers).map(|(&column, numbers)| match column {
            Column::Length => Values::Small(&boards.lens),
            Column::MoveCount => Values::Small(&self.move_counts),
            Column::Grundy => Values::Small(&self.values),
            Column::Outcome => Values::Outcomes(&self.values),
            Column::Moves => Values::Flips(&self.moves),
            Column::WinningMoves => Values::Flips(&self.winning),
            Column::MoveStarts => Values::Starts(&self.moves),
            Column::WinningStarts => Values::Starts(&self.winning),
            Column::MoveWidths => Values::Widths(&self.moves),
            Column::WinningWidths => Values::Widths(&self.winning),
            Column::MoveGrundies => Values::Lists(&self.move_counts, &self.next_values),
            _ => {
                let keyed = self
                    .keyed
                    .as_ref()
                    .and_then(|keyed| Some(Values::Keyed(&keyed.rows, keyed.memory(column)?)));
                keyed.unwrap_or(Values::Small(numbers))
            }
        })
    }
}

#[inline(always)]
fn count_bits(masks: &[u64], counts: &mut [u8], select: impl Fn(u64) -> u64) {
    for (count, &mask) in counts.iter_mut().zip(masks) {
        *count = select(mask).count_ones() as u8;
    }
}
