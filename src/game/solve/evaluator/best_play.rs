//! Perfect play, in which the winner hurries and the loser delays.

use super::{Evaluator, Refusals};
use crate::base::{Error, Result};
use crate::game::search::SearchQuestion;
use crate::game::{Masks, Needs, Symbols};

const MAX_LINE_BYTES: u64 = 64 << 20;

impl Evaluator {
    /// Picks each board's first move to a remoteness that is one lower. Such a move also changes
    /// the outcome, so no outcome is needed.
    pub(super) fn find_best_moves(&mut self, masks: &Masks) -> Result<()> {
        let plies = self.remoteness();
        let Self { engine, moves, best_moves, key_ids, key_caches, .. } = self;
        let key_caches = key_caches.as_mut().expect("the keys are looked up");
        let mut failure = Ok(());
        let mut finished_row = None;
        let is_best = |row: usize, cut| {
            if finished_row == Some(row) {
                return false;
            }
            let question = SearchQuestion::Remoteness;
            let next_plies = key_caches.after(engine, question, key_ids[row], cut, &mut failure);
            let is_best = u64::from(next_plies) + 1 == plies[row];
            if is_best {
                finished_row = Some(row);
            }
            is_best
        };
        best_moves.pick((moves, masks, &engine.variant.rules), |_| true, is_best);
        failure
    }

    /// Plays the perfect games of all boards together, a ply at a time.
    pub(super) fn find_best_lines(&mut self, masks: &Masks) -> Result<Refusals> {
        let plies = self.remoteness();
        let too_long =
            (0..masks.rows()).filter(|&row| plies[row] * masks.lens[row] > MAX_LINE_BYTES);
        let refusal = || {
            Error::limit("its best_line would take more than 64 MiB")
                .help("leave best_line out of `columns`")
        };
        let refusals: Refusals = too_long.map(|row| (row, refusal())).collect();
        if !refusals.is_empty() {
            return Ok(refusals);
        }
        let (mut cells, mut ranges) = (Vec::new(), Vec::new());
        for row in 0..masks.rows() {
            ranges.push(cells.len()..cells.len() + masks.lens[row] as usize);
            cells.extend(masks.cells(row));
        }
        let evaluator = self
            .line_evaluator
            .get_or_insert_with(|| Self::without_search_limit(&self.engine).into());
        let mut later = Masks::default();
        self.best_lines = vec![Vec::new(); masks.rows()];
        for _ in 0..plies.into_iter().max().unwrap_or(0) {
            later.load(
                &cells,
                ranges.iter().cloned(),
                Symbols::default(),
                self.engine.variant.circular,
            );
            evaluator.evaluate_one(&later, Needs::BEST_MOVE)?;
            for (row, range) in ranges.iter().enumerate() {
                if let Some(step) = evaluator.best_moves.first(row) {
                    step.flip(&mut cells[range.clone()], range.len(), b'-');
                    self.best_lines[row].push(step);
                }
            }
        }
        Ok(Refusals::new())
    }
}
