//! Decides who wins a batch of boards, by whichever method applies: values, a quotient or search.

mod engine;
mod equal_games;
mod evaluator;
mod interrupt;
mod key_cache;
mod needs;
mod proofs;

pub(crate) use engine::Engine;
pub(crate) use equal_games::EqualGames;
pub(crate) use evaluator::Evaluator;
pub(crate) use interrupt::Interrupt;
pub(crate) use key_cache::KeyEntry;
pub(crate) use needs::Needs;
