//! The commonest columns of the Flip Game, from the masks of a whole batch. `Column::write` is its twin.

use super::{Column, Sink};
use crate::game::mask::{self, RunValues};
use crate::game::{Cells, Engine, Needs, Outcome};
use crate::record::{BATCH_ROWS, Boards, PerRow};

/// One column of a batch.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Values<'a> {
    /// Numbers up to 64.
    Small(&'a PerRow<u8>),
    /// Grundy values, to be written as outcomes.
    Outcomes(&'a PerRow<u8>),
    /// Moves, as the bits where they start: to be written as next boards, or as numbers.
    Flips(&'a PerRow<u64>),
    Starts(&'a PerRow<u64>),
}

impl Values<'_> {
    pub(crate) fn write(self, row: usize, cells: Cells, sink: &mut impl Sink) {
        match self {
            Self::Small(numbers) => sink.int(numbers[row].into()),
            Self::Outcomes(values) => sink.outcome(Outcome::from_win(values[row] != 0)),
            Self::Flips(starts) => {
                sink.boards(cells, mask::bits(starts[row]).map(crate::game::Step::of_pair))
            }
            Self::Starts(starts) => sink.ints(mask::bits(starts[row]).map(|start| start as u64)),
        }
    }
}

/// The default and the `--solve` columns, and the two lists of starts.
pub(crate) const MAX_COLUMNS: usize = 12;

#[derive(Clone, Debug)]
pub(crate) struct Quick {
    columns: Vec<Column>,
    run_values: RunValues,
    solves: bool,
    finds_winning: bool,
    /// For each column that is a count.
    numbers: Vec<PerRow<u8>>,
    moves: PerRow<u64>,
    winning: PerRow<u64>,
    pub(crate) move_counts: PerRow<u8>,
    /// All 0 unless a column needs them.
    pub(crate) values: PerRow<u8>,
}

impl Quick {
    /// `None` if the game or one of the columns is beyond masks.
    pub(crate) fn new(columns: &[Column], engine: &Engine) -> Option<Self> {
        let winning = [Column::WinningMoveCount, Column::WinningMoves, Column::WinningStarts];
        let quick =
            [Column::DEFAULT, Column::SOLVE, &[Column::MoveStarts, Column::WinningStarts]].concat();
        Some(Self {
            run_values: columns
                .iter()
                .all(|column| quick.contains(column))
                .then(|| engine.run_values())??,
            columns: columns.into(),
            solves: Column::needs_of(columns).has(Needs::VERDICT),
            finds_winning: columns.iter().any(|column| winning.contains(column)),
            numbers: vec![[0; _]; columns.len()],
            moves: [0; _],
            winning: [0; _],
            move_counts: [0; _],
            values: [0; _],
        })
    }

    #[inline(always)]
    pub(crate) fn compute(&mut self, boards: &Boards) {
        let masks = &boards.masks[..boards.count.min(BATCH_ROWS)];
        for ((moves, count), &board) in self.moves.iter_mut().zip(&mut self.move_counts).zip(masks)
        {
            *moves = mask::moves(board);
            *count = moves.count_ones() as u8;
        }
        if self.solves {
            self.run_values.grundy_values(masks, &mut self.values);
        }
        if self.finds_winning {
            for (row, &board) in masks.iter().enumerate() {
                self.winning[row] = self.run_values.winning_moves(board, self.values[row]);
            }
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
        self.columns.iter().zip(&self.numbers).map(|(column, numbers)| match column {
            Column::Length => Values::Small(&boards.lens),
            Column::MoveCount => Values::Small(&self.move_counts),
            Column::Grundy => Values::Small(&self.values),
            Column::Outcome => Values::Outcomes(&self.values),
            Column::Moves => Values::Flips(&self.moves),
            Column::WinningMoves => Values::Flips(&self.winning),
            Column::MoveStarts => Values::Starts(&self.moves),
            Column::WinningStarts => Values::Starts(&self.winning),
            _ => Values::Small(numbers),
        })
    }
}

#[inline(always)]
fn count_bits(masks: &[u64], counts: &mut [u8], select: impl Fn(u64) -> u64) {
    for (count, &mask) in counts.iter_mut().zip(masks) {
        *count = select(mask).count_ones() as u8;
    }
}
