//! The value of the options `unique` and `distinct`.

use std::convert::Infallible;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::pipeline::evaluate::unique_key::UniqueKey;

/// What two rows must share to count as the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unique {
    /// Their cells.
    Board,
    /// Their `key`.
    Key,
    /// Their `game_key`.
    Game,
    /// Their value in a column of the input or a result. `generate` does not take this.
    #[value(skip)]
    #[serde(untagged)]
    Column(String),
}

impl FromStr for Unique {
    type Err = Infallible;

    fn from_str(name: &str) -> Result<Self, Infallible> {
        Ok(match name {
            "board" => Self::Board,
            "key" => Self::Key,
            "game" => Self::Game,
            column => Self::Column(column.into()),
        })
    }
}

impl Unique {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Board => "board",
            Self::Key => "key",
            Self::Game => "game",
            Self::Column(name) => name,
        }
    }

    pub(crate) fn of_boards(&self) -> Option<UniqueKey> {
        match self {
            Self::Board => Some(UniqueKey::Board),
            Self::Key => Some(UniqueKey::Key),
            Self::Game => Some(UniqueKey::Game),
            Self::Column(_) => None,
        }
    }
}
