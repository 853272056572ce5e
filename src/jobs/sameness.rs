//! The ways in which two boards can count as the same.

use serde::{Deserialize, Serialize};

use crate::batch::{Batch, Boards};
use crate::game::KeyEntry;
use crate::game::Needs;

/// What two boards must share to count as the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unique {
    /// Their cells.
    Board,
    /// Their `key`.
    Key,
    /// Their `game_key`.
    Game,
}

impl Unique {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Board => "board",
            Self::Key => "key",
            Self::Game => "game",
        }
    }

    pub(crate) fn needs(self) -> Needs {
        match self {
            Self::Board => Needs::NOTHING,
            Self::Key => Needs::KEY,
            Self::Game => Needs::GAME_KEY,
        }
    }

    /// For each board, a text that just those boards share which count as the same.
    pub(crate) fn texts<'a>(self, Boards { batch, found, .. }: Boards<'a>) -> Vec<&'a [u8]> {
        match self {
            Self::Board => {
                batch.fields(Batch::BOARD).spans.iter().map(|span| span.of(&batch.text)).collect()
            }
            Self::Key | Self::Game => found.keys().map(|key| self.text_of(key)).collect(),
        }
    }

    pub(crate) fn text_of(self, key: &KeyEntry) -> &[u8] {
        if self == Self::Game { key.game_text.as_bytes() } else { key.text.as_bytes() }
    }
}
