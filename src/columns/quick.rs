//! The commonest columns of the Flip Game, straight from a board's mask. `Column::write` is its twin.

use super::{Column, Sink};
use crate::game::mask::{self, RunValues};
use crate::game::{Cells, Engine, Grundy, Needs};

#[derive(Clone, Debug)]
pub(crate) struct Quick {
    columns: Vec<Column>,
    values: RunValues,
    solves: bool,
}

impl Quick {
    /// `None` if the game or one of the columns is beyond masks.
    pub(crate) fn new(columns: &[Column], engine: &Engine) -> Option<Self> {
        let is_quick = |column| {
            [Column::DEFAULT, Column::SOLVE, &[Column::MoveStarts, Column::WinningStarts]]
                .concat()
                .contains(column)
        };
        let solves = Column::needs_of(columns).has(Needs::VERDICT);
        let values = columns.iter().all(is_quick).then(|| engine.run_values())??;
        Some(Self { columns: columns.into(), values, solves })
    }

    /// Writes the columns of a board of up to 64 cells. Returns its value if they needed it, else 0.
    #[inline(always)]
    pub(crate) fn write(&self, cells: Cells, sink: &mut impl Sink) -> Grundy {
        let (board, moves) = (cells.mask, mask::moves(cells.mask));
        let value = if self.solves { self.values.grundy(board) } else { Grundy::default() };
        let mut known_winning = None;
        for column in &self.columns {
            match column {
                Column::Length => sink.int(cells.len as u64),
                Column::PlusCount => sink.int(board.count_ones().into()),
                Column::RunCount => sink.int(mask::run_starts(board).count_ones().into()),
                Column::LongestRun => sink.int(mask::longest_run(board) as u64),
                Column::MoveCount => sink.int(moves.count_ones().into()),
                Column::Moves => sink.pair_flips(cells, moves),
                Column::Outcome => sink.outcome(value.outcome()),
                Column::Grundy => sink.int(value.get().into()),
                Column::MoveStarts => sink.ints(mask::bits(moves).map(|start| start as u64)),
                _ => {
                    let winning = match known_winning {
                        Some(winning) => winning,
                        None => *known_winning.insert(self.values.winning_moves(board, value)),
                    };
                    match column {
                        Column::WinningMoveCount => sink.int(winning.count_ones().into()),
                        Column::WinningMoves => sink.pair_flips(cells, winning),
                        _ => sink.ints(mask::bits(winning).map(|start| start as u64)),
                    }
                }
            }
        }
        value
    }
}
