//! The ways in which two rows can count as the same.

use crate::batch::{Batch, Boards, ColumnRef, Rows};
use crate::game::KeyEntry;
use crate::pipeline::plan::compared::ComparedColumn;

/// What two boards must share to count as the same. These are compared as bytes, without parsing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UniqueKey {
    Board,
    Key,
    Game,
}

impl UniqueKey {
    pub(crate) fn of_column(column: &ComparedColumn) -> Option<Self> {
        match column.named.column {
            ColumnRef::Input(Batch::BOARD) => Some(Self::Board),
            ColumnRef::Board(column) if column.name() == "key" => Some(Self::Key),
            ColumnRef::Board(column) if column.name() == "game_key" => Some(Self::Game),
            _ => None,
        }
    }

    pub(crate) fn text_of(self, key: &KeyEntry) -> &[u8] {
        if self == Self::Game { key.game_text.as_bytes() } else { key.text.as_bytes() }
    }
}

/// Calls `work` with a text for each board, which only the rows with the same value in `column`
/// share.
pub(crate) fn with_identities<T>(
    column: &ComparedColumn,
    boards: Boards,
    work: impl FnOnce(&[&[u8]]) -> T,
) -> T {
    let fields = match UniqueKey::of_column(column) {
        Some(UniqueKey::Board) => boards.batch.fields(Batch::BOARD),
        Some(by_key) => {
            return work(
                &boards.evaluator.keys().map(|key| by_key.text_of(key)).collect::<Vec<_>>(),
            );
        }
        None => column.fields(&Rows::of_boards(boards)).identities(),
    };
    work(&(0..boards.batch.rows).map(|row| fields.field(row)).collect::<Vec<_>>())
}
