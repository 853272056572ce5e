//! Runs a proof past the quotient for a board that is too large to search whole.

use std::sync::Arc;

use super::key_cache::KeyEntry;
use crate::base::{Error, Result, grouped};
use crate::game::quotient::Quotient;
use crate::game::search::{MAX_PROVED_RUN, Proof, Prover, SearchQuestion};
use crate::game::{Engine, Needs};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProofGoal {
    Outcome,
    WinningMoves,
}

impl ProofGoal {
    /// `None` if no proof can meet these needs.
    pub(super) fn of(engine: &Engine, question: SearchQuestion, needs: Needs) -> Option<Self> {
        if !engine.uses_theory
            || question != SearchQuestion::Outcome
            || needs.contains(Needs::ALL_LATER_BOARDS)
        {
            None
        } else if needs.contains(Needs::WINNING_MOVES) {
            Some(Self::WinningMoves)
        } else {
            Some(Self::Outcome)
        }
    }
}

/// Keeps the proof in the entry, also if it gave up. Returns whether it has reached its goal.
pub(super) fn prove(
    engine: &Engine,
    quotient: &Arc<Quotient>,
    prover: &mut Prover,
    entry: &mut KeyEntry,
    goal: ProofGoal,
) -> Result<bool> {
    if entry.key.longest() > MAX_PROVED_RUN {
        return Ok(false);
    }
    let wants_moves = goal == ProofGoal::WinningMoves;
    let proof = match entry.proof.take() {
        Some(proof) if proof.has_tried_moves || !wants_moves => proof,
        _ => {
            let (shared, limit) = (engine.past_quotient(quotient), engine.search_limit);
            Box::new(prover.prove(shared, &entry.key, wants_moves, limit, &engine.interrupt)?)
        }
    };
    if let Some(is_win) = proof.is_win {
        entry.answers[SearchQuestion::Outcome as usize] = Some(is_win.into());
    }
    let has_ended = if wants_moves { proof.has_winning_moves() } else { proof.is_win.is_some() };
    entry.proof = Some(proof);
    Ok(has_ended)
}

/// The error for a proof that has not reached its goal.
pub(super) fn refusal(proof: &Proof, limit: u64) -> Error {
    let (unknown, other_way) = match proof.is_win {
        None => ("who wins", "shorten the board's longest runs"),
        Some(_) => ("all the winning moves", "ask only for the outcome"),
    };
    let cause = format!(
        "the search has not found {unknown} within its limit of {} positions",
        grouped(limit)
    );
    Error::limit(cause)
        .help(format!("try `search_limit={}`", limit.max(1).saturating_mul(10)))
        .or_help(other_way)
}
