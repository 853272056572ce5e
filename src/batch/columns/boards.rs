//! What every result column is computed from.

use serde::{Deserialize, Serialize};

use crate::batch::rows::Batch;
use crate::game::{Evaluator, Needs};

/// A batch whose boards have been evaluated.
#[derive(Clone, Copy)]
pub(crate) struct Boards<'a> {
    pub(crate) batch: &'a Batch,
    pub(crate) evaluator: &'a Evaluator,
    /// What `prompt` asks, and `explanation` answers.
    pub(crate) task: Task,
}

/// A question about a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Task {
    /// A good move.
    #[default]
    Move,
    /// Who wins.
    Outcome,
    /// All next boards.
    Moves,
}

impl Task {
    /// What it takes to answer it.
    pub(crate) fn needs(self) -> Needs {
        match self {
            Self::Move => Needs::WINNING_MOVES,
            Self::Outcome => Needs::OUTCOME,
            Self::Moves => Needs::MOVES,
        }
    }
}
