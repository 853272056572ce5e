//! Which legal move an answer names. `grade` and `replay` both ask here.

use super::answer::{Answer, flipped};
use super::verdict::Verdict;
use crate::game::{Move, Rules, Symbols};

/// A board that can tell its legal moves.
pub(crate) trait LegalMoves {
    fn cells(&self) -> &[u8];
    fn symbols(&self) -> Symbols;
    fn rules(&self) -> &Rules;
    fn allows(&self, step: Move) -> bool;
    fn has_move(&mut self) -> bool;

    /// The legal move that an answer names, or the verdict on an answer that names none.
    fn move_named(&mut self, answer: &Answer, index_base: u8) -> Result<Move, Verdict> {
        match *answer {
            Answer::Board(ref next) => self.move_to(next).ok_or(Verdict::Illegal),
            Answer::Start(start, width) => self.move_at(start, width, index_base),
            Answer::NoMove if !self.has_move() => Err(Verdict::NoMove),
            _ => Err(Verdict::Illegal),
        }
    }

    fn move_to(&self, next: &[u8]) -> Option<Move> {
        flipped(self.cells(), next, self.symbols()).filter(|&step| self.allows(step))
    }

    /// As `move_named`, for a start. Without a width it is unreadable if several moves start there.
    #[inline(always)]
    fn move_at(&self, start: i64, width: Option<i64>, index_base: u8) -> Result<Move, Verdict> {
        let start = usize::try_from(start.saturating_sub(index_base.into()))
            .map_err(|_| Verdict::Illegal)?;
        let mut found = None;
        for flip in self.rules().flips() {
            let step = Move::new(start, flip.width);
            let is_named = width.is_none_or(|width| width == flip.width as i64);
            if is_named && self.allows(step) {
                if found.is_some() {
                    return Err(Verdict::Unreadable);
                }
                found = Some(step);
            }
        }
        found.ok_or(Verdict::Illegal)
    }
}
