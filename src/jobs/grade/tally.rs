//! What `grade` adds to the road: it judges each reply, and adds it to the score of its group.

use super::columns::{GradeColumn, Graded};
use super::replies::judge::Judge;
use super::score::{Samples, Score, Shares};
use crate::base::{Buffer, Result, fnv_hash, mix};
use crate::batch::{Batch, Boards, ColumnRef, ColumnValues, OwnColumns, Rows, Task};
use crate::jobs::groups::Groups;
use crate::jobs::key_counts::KeyCounts;
use crate::jobs::verdict::Verdict;
use crate::pipeline::step::{RowSlice, Step, Tally};

#[derive(Default)]
pub(crate) struct GradeTally {
    pub(crate) groups: Groups<Score>,
    pub(crate) keys: KeyCounts,
    pub(crate) has_answers: bool,
}

impl Tally for GradeTally {
    fn merge(&mut self, part: Self) {
        self.groups.merge(part.groups);
        self.keys.merge(part.keys);
        self.has_answers |= part.has_answers;
    }
}

/// What the scores need from each row.
pub(crate) struct Scoring<'a> {
    pub(crate) judge: &'a Judge,
    pub(crate) answer_slot: usize,
    pub(crate) has_samples: bool,
    pub(crate) by: Vec<ColumnRef>,
    pub(crate) cluster: Option<ColumnRef>,
    /// Whether the replies about each board are kept apart, and whether their answers are.
    pub(crate) keeps_boards: bool,
    pub(crate) keeps_votes: bool,
}

pub(crate) struct GradeStep<'a> {
    scoring: &'a Scoring<'a>,
    graded: Graded,
}

impl<'a> GradeStep<'a> {
    pub(crate) fn new(scoring: &'a Scoring) -> Self {
        Self { scoring, graded: Graded::default() }
    }
}

impl Clone for GradeStep<'_> {
    fn clone(&self) -> Self {
        Self::new(self.scoring)
    }
}

impl OwnColumns for GradeStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        self.scoring.has_samples.then_some(&self.graded.boards[..])
    }

    fn values<'a>(&'a self, number: usize, _: Boards<'a>) -> ColumnValues<'a> {
        self.graded.values(GradeColumn::ALL[number])
    }
}

impl Step for GradeStep<'_> {
    type Tally = GradeTally;

    fn begin(&mut self, boards: Boards) -> Result<()> {
        let Scoring { judge, answer_slot, has_samples, .. } = *self.scoring;
        self.graded = Graded::new(judge, boards, answer_slot, has_samples);
        Ok(())
    }

    fn count(&self, slice: &RowSlice, tally: &mut GradeTally) {
        self.scoring.add(&self.graded, slice, tally);
    }
}

impl Scoring<'_> {
    fn add(&self, graded: &Graded, slice: &RowSlice, tally: &mut GradeTally) {
        let rows = &slice.rows;
        tally.has_answers |= graded.has_answers;
        let kept = (0..rows.len()).filter(|&row| slice.is_kept(row));
        let by: Vec<_> = self.by.iter().map(|&column| rows.printable(column)).collect();
        let clusters = self.cluster.map(|column| cluster_hashes(rows, column));
        let boards = rows.boards.batch.fields(Batch::BOARD);
        tally.groups.add(&by, kept.clone(), |row, score| {
            let (reply, board) = (&graded.replies[row], rows.board(row));
            let (legal_chance, right_chance) = chances(rows.boards, board);
            let add_to = |shares: &mut Shares| {
                shares.legal.add(
                    !matches!(reply.verdict, Verdict::Illegal | Verdict::Unreadable),
                    legal_chance,
                );
                if let Some(is_correct) = reply.is_correct {
                    shares.right.add(is_correct, right_chance);
                }
            };
            score.verdicts[reply.verdict as usize] += 1;
            add_to(&mut score.all);
            let cluster = clusters.as_ref().map(|hashes| hashes[row]);
            if let Some(cluster) = cluster {
                add_to(score.clusters.entry(cluster).or_default());
            }
            let Some(is_correct) = reply.is_correct.filter(|_| self.keeps_boards) else { return };
            let board = hash(boards.field(board));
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

fn hash(text: &[u8]) -> u64 {
    mix(fnv_hash(text.iter().copied()))
}

/// The hash of each row's text in a column. That of the usual one, `game_key`, is known already.
fn cluster_hashes(rows: &Rows, column: ColumnRef) -> Vec<u64> {
    if matches!(column, ColumnRef::Board(column) if column.name() == "game_key") {
        let of_boards: Vec<_> = rows.boards.found.keys().map(|key| mix(key.game_hash)).collect();
        return (0..rows.len()).map(|row| of_boards[rows.board(row)]).collect();
    }
    let (values, mut scratch) = (rows.printable(column), Buffer::default());
    (0..rows.len()).map(|row| hash(values.printed(row, &mut scratch))).collect()
}

/// The chances that a random player's answer is legal, and that it is right.
///
/// For a move, that player names any cell, or makes any legal move. Without a move it says so.
fn chances(Boards { batch, found, task }: Boards, board: usize) -> (f64, f64) {
    let moves = found.moves.counts()[board];
    match task {
        Task::Move if moves == 0 => (1.0, 1.0),
        Task::Move => (
            f64::from(found.moves.start_count(board)) / batch.masks.lens[board] as f64,
            found.winning_moves.counts()[board] as f64 / moves as f64,
        ),
        Task::Outcome => (1.0, 0.5),
        Task::Moves => (1.0, 0.5f64.powi(moves.min(1000) as i32)),
    }
}
