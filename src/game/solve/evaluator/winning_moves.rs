//! Finds the value after each move, and so the moves that win.

use super::Evaluator;
use crate::base::Result;
use crate::game::Masks;
use crate::game::position::moves::Cut;
use crate::game::search::SearchQuestion;

impl Evaluator {
    /// Fills `winning_moves`, and with `keeps_values` also `next_values`. Without it, the moves of
    /// lost boards are not examined, since none of them wins.
    pub(super) fn judge_moves(
        &mut self,
        masks: &Masks,
        question: SearchQuestion,
        keeps_values: bool,
    ) -> Result<()> {
        self.next_values.clear();
        if self.engine.uses_values() {
            self.judge_by_values(masks, keeps_values);
            return Ok(());
        }
        self.judge_by_quotient_or_search(masks, question, keeps_values)
    }

    /// A move replaces its run's value in the xor by those of the two pieces.
    fn judge_by_values(&mut self, masks: &Masks, keeps_values: bool) {
        let Self { engine, moves, values, winning_moves, next_values, run_values, .. } = self;
        let Some((runs, fold)) = run_values else { return };
        let (rules, values) = (&engine.variant.rules, &values[..]);
        if let Some(pairs) = moves.pairs().filter(|_| !keeps_values && masks.rows() > 16) {
            winning_moves.pick_pairs((pairs, masks, rules), &fold.of_run, values);
            return;
        }
        winning_moves.pick(
            (moves, masks, rules),
            |row| keeps_values || values[row] != 0,
            #[inline(always)]
            |row, Cut { run, left, right }| {
                let is_ring = masks.is_full_ring(row);
                let others = if is_ring { 0 } else { values[row] as u32 ^ runs.of_run(run).0 };
                let value = others ^ runs.of_run(left).0 ^ runs.of_run(right).0;
                if keeps_values {
                    next_values.push(value);
                }
                value == 0
            },
        );
    }

    fn judge_by_quotient_or_search(
        &mut self,
        masks: &Masks,
        question: SearchQuestion,
        keeps_values: bool,
    ) -> Result<()> {
        let mut failure = Ok(());
        // The quotient's cofactors, which all moves of one row share.
        let (mut cofactors, mut cofactors_row) = (Vec::new(), None);
        let is_winning = |row: usize, cut: Cut| {
            let value = if self.is_searched.get(row) == Some(&true) {
                let key_caches = self.key_caches.as_mut().expect("the keys are looked up");
                key_caches.after(&self.engine, question, self.key_ids[row], cut, &mut failure)
            } else {
                let (quotient, _) = self.quotients[question as usize]
                    .as_ref()
                    .expect("a row is covered or searched");
                if cofactors_row != Some(row) {
                    quotient.cofactors(masks.runs(row), &mut cofactors);
                    cofactors_row = Some(row);
                }
                quotient.value_after(&cofactors, cut.run, [cut.left, cut.right])
            };
            if keeps_values {
                self.next_values.push(value);
            }
            value == 0
        };
        let boards = (&self.moves, masks, &self.engine.variant.rules);
        self.winning_moves.pick(boards, |row| keeps_values || self.values[row] != 0, is_winning);
        failure
    }
}
