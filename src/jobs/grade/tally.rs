//! Adds graded rows to the scores of their groups.

use super::score::{Samples, Score, Shares};
use crate::base::{Buffer, fnv_hash, mix};
use crate::batch::Batch;
use crate::columns::grading::{Judge, Task, Verdict};
use crate::columns::{Boards, ColumnRef, Rows};
use crate::jobs::groups::Groups;
use crate::jobs::key_counts::KeyCounts;
use crate::jobs::runner::Tally;

#[derive(Default)]
pub(super) struct GradeTally {
    pub(super) groups: Groups<Score>,
    pub(super) keys: KeyCounts,
    pub(super) has_answers: bool,
}

impl Tally for GradeTally {
    fn merge(&mut self, part: Self) {
        self.groups.merge(part.groups);
        self.keys.merge(part.keys);
        self.has_answers |= part.has_answers;
    }
}

/// What the scores need from each row.
pub(super) struct Scoring<'a> {
    pub(super) judge: &'a Judge,
    pub(super) by: Vec<ColumnRef>,
    pub(super) cluster: Option<ColumnRef>,
    /// Whether the replies about each board are kept apart, and whether their answers are.
    pub(super) keeps_boards: bool,
    pub(super) keeps_votes: bool,
}

impl Scoring<'_> {
    pub(super) fn add(&self, rows: &Rows, keeps: Option<&[bool]>, tally: &mut GradeTally) {
        let Some(graded) = rows.graded else { return };
        tally.has_answers |= graded.has_answers;
        let kept = (0..rows.len()).filter(|&row| keeps.is_none_or(|keeps| keeps[row]));
        let by: Vec<_> = self.by.iter().map(|&column| rows.printable(column)).collect();
        let clusters = self.cluster.map(|column| rows.printable(column));
        let (boards, mut scratch) = (rows.boards.batch.cells(Batch::BOARD), Buffer::default());
        let hash = |text: &[u8]| mix(fnv_hash(text.iter().copied()));
        tally.groups.add(&by, kept.clone(), |row, score| {
            let (reply, board) = (&graded.replies[row], rows.board(row));
            let (legal_chance, right_chance) = chances(rows.boards, board);
            let add_to = |shares: &mut Shares| {
                shares.legal.add(
                    !matches!(reply.verdict, Verdict::Illegal | Verdict::Unreadable),
                    legal_chance,
                );
                reply
                    .is_correct
                    .into_iter()
                    .for_each(|is_correct| shares.right.add(is_correct, right_chance));
            };
            score.verdicts[reply.verdict as usize] += 1;
            add_to(&mut score.all);
            let cluster = clusters.as_ref().map(|values| hash(values.printed(row, &mut scratch)));
            cluster
                .into_iter()
                .for_each(|cluster| add_to(score.clusters.entry(cluster).or_default()));
            let Some(is_correct) = reply.is_correct.filter(|_| self.keeps_boards) else { return };
            let board = hash(boards.cell(board));
            let samples = score.boards.entry(board).or_insert_with(|| Samples {
                cluster: cluster.unwrap_or(board),
                ..Samples::default()
            });
            samples.right.add(is_correct, 0.0);
            if let Some(answer) =
                self.keeps_votes.then(|| graded.vote(row, self.judge, rows.boards)).flatten()
            {
                samples.votes.entry(answer).or_insert((0, is_correct)).0 += 1;
            }
        });
        let keys: Vec<_> = rows.boards.found.keys().collect();
        for key in kept.map(|row| keys[rows.board(row)]) {
            tally.keys.add(key.hash, 0);
        }
    }
}

/// The chances that a random player's answer is legal, and that it is right.
///
/// For a move, that player names any cell, or makes any legal move. Without a move it says so.
fn chances(Boards { batch, found, task }: Boards, board: usize) -> (f64, f64) {
    let moves = found.moves.counts[board];
    match task {
        Task::Move if moves == 0 => (1.0, 1.0),
        Task::Move => (
            f64::from(found.moves.start_count(board)) / batch.masks.lens[board] as f64,
            found.winning_moves.counts[board] as f64 / moves as f64,
        ),
        Task::Outcome => (1.0, 0.5),
        Task::Moves => (1.0, 0.5f64.powi(moves.min(1000) as i32)),
    }
}
