//! What `grade` adds to the worker loop: it judges each reply, and adds it to the score of its
//! group.

use super::columns::{GradeColumn, GradedBatch};
use super::prompts::{PROMPT_COLUMN, PromptCheck};
use super::replies::judge::Judge;
use super::score::{Samples, Score, Shares};
use crate::base::text_set::BUCKETS;
use crate::base::{Error, Result, fnv_hash, mix};
use crate::batch::{Batch, Boards, ColumnValues, CommandColumns, Rows, Task};
use crate::jobs::groups::{BucketedGroups, GroupFields, Groups};
use crate::jobs::key_counts::{KeyCounts, LabelledKey};
use crate::jobs::verdict::Verdict;
use crate::pipeline::evaluate::unique_key::UniqueKey;
use crate::pipeline::parallel::aggregate::{Aggregate, BucketVisits};
use crate::pipeline::plan::compared::ComparedColumn;
use crate::pipeline::step::{Rejections, RowSlice, Step};

#[derive(Default)]
pub(crate) struct GradeAggregate {
    pub(crate) groups: Groups<Score>,
    pub(crate) keys: KeyCounts,
    pub(crate) has_answers: bool,
}

impl Aggregate for GradeAggregate {
    fn merge(&mut self, part: Self) {
        self.groups.merge(part.groups);
        self.keys.merge(part.keys);
        self.has_answers |= part.has_answers;
    }

    /// The first bucket takes all the keys.
    fn merge_into(mut self, buckets: &mut BucketVisits<Self>) -> Result<()> {
        let mut groups =
            BucketedGroups::new(std::mem::take(&mut self.groups), buckets.block_number());
        for bucket in 0..BUCKETS {
            buckets.visit_next(|total| {
                groups.merge_bucket(bucket, &mut total.groups);
                total.keys.merge(std::mem::take(&mut self.keys));
                total.has_answers |= self.has_answers;
            })?;
        }
        Ok(())
    }
}

/// What the scores need from each row.
pub(crate) struct GradeSettings<'a> {
    pub(crate) judge: &'a Judge,
    pub(crate) answer_slot: usize,
    /// The slot of the prompts, unless they go unchecked.
    pub(super) prompts: Option<(usize, PromptCheck)>,
    pub(crate) has_samples: bool,
    pub(crate) by: &'a [ComparedColumn],
    pub(crate) cluster: Option<ComparedColumn>,
    /// Whether the replies about each board are kept apart, and whether their answers are.
    pub(crate) keeps_boards: bool,
    pub(crate) keeps_votes: bool,
}

pub(crate) struct GradeStep<'a> {
    settings: &'a GradeSettings<'a>,
    graded: GradedBatch,
}

impl<'a> GradeStep<'a> {
    pub(crate) fn new(settings: &'a GradeSettings) -> Self {
        Self { settings, graded: GradedBatch::default() }
    }
}

impl Clone for GradeStep<'_> {
    fn clone(&self) -> Self {
        Self::new(self.settings)
    }
}

impl CommandColumns for GradeStep<'_> {
    fn board_of_row(&self) -> Option<&[usize]> {
        self.settings.has_samples.then_some(&self.graded.boards[..])
    }

    fn values<'a>(&'a self, number: usize, _: Boards<'a>) -> ColumnValues<'a> {
        self.graded.values(GradeColumn::ALL[number])
    }
}

impl Step for GradeStep<'_> {
    type Aggregate = GradeAggregate;

    /// Grades each reply, up to the first row whose prompt is for another game.
    fn process(&mut self, boards: Boards) -> Result<Rejections> {
        let GradeSettings { judge, answer_slot, has_samples, .. } = *self.settings;
        let fatal = self.settings.first_wrong_prompt(boards.batch);
        let rows = fatal.as_ref().map_or(boards.batch.rows, |&(row, _)| row);
        self.graded = GradedBatch::new(judge, boards, rows, answer_slot, has_samples);
        Ok(Rejections { fatal, ..Rejections::default() })
    }

    fn aggregate(&self, slice: &RowSlice, aggregate: &mut GradeAggregate) {
        self.settings.add(&self.graded, slice, aggregate);
    }
}

impl GradeSettings<'_> {
    fn first_wrong_prompt(&self, batch: &Batch) -> Option<(usize, Error)> {
        let (slot, check) = self.prompts.as_ref()?;
        let prompts = batch.fields(*slot);
        for row in 0..batch.rows {
            if let Err(error) = check.check(prompts.field(row)) {
                return Some((row, error.in_column(PROMPT_COLUMN)));
            }
        }
        None
    }

    fn add(&self, graded: &GradedBatch, slice: &RowSlice, aggregate: &mut GradeAggregate) {
        let rows = &slice.rows;
        aggregate.has_answers |= graded.has_answers;
        let kept = (0..rows.len()).filter(|&row| slice.is_kept(row));
        let by = GroupFields::new(self.by, rows);
        let clusters = self.cluster.as_ref().map(|column| cluster_hashes(rows, column));
        let boards = rows.boards.batch.fields(Batch::BOARD);
        aggregate.groups.add(&by, kept.clone(), |row, score| {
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
        let keys: Vec<_> = rows.boards.evaluator.keys().collect();
        let numbers = rows.boards.evaluator.key_numbers();
        let key_of =
            |board: usize| LabelledKey { number: numbers[board], hash: keys[board].hash, label: 0 };
        aggregate.keys.add(kept.map(|row| key_of(rows.board(row))));
    }
}

fn hash(text: &[u8]) -> u64 {
    mix(fnv_hash(text.iter().copied()))
}

/// The hash of each row's value in a column. That of the usual one, `game_key`, is known already.
fn cluster_hashes(rows: &Rows, column: &ComparedColumn) -> Vec<u64> {
    if UniqueKey::of_column(column) == Some(UniqueKey::Game) {
        let of_boards: Vec<_> =
            rows.boards.evaluator.keys().map(|key| mix(key.game_hash)).collect();
        return (0..rows.len()).map(|row| of_boards[rows.board(row)]).collect();
    }
    let identities = column.fields(rows).identities();
    (0..rows.len()).map(|row| hash(identities.field(row))).collect()
}

/// The chances that a random player's answer is legal, and that it is right.
///
/// For a move, that player names any cell, or makes any legal move. Without a move it says so.
fn chances(Boards { batch, evaluator, task }: Boards, board: usize) -> (f64, f64) {
    let moves = evaluator.moves.counts()[board];
    match task {
        Task::Move if moves == 0 => (1.0, 1.0),
        Task::Move => (
            f64::from(evaluator.moves.start_count(board)) / batch.masks.lens[board] as f64,
            evaluator.winning_moves.counts()[board] as f64 / moves as f64,
        ),
        Task::Outcome => (1.0, 0.5),
        Task::Moves => (1.0, 0.5f64.powi(moves.min(1000) as i32)),
    }
}
