//! What is counted for one group of replies, beside what chance would give on the same boards.

use std::collections::BTreeMap;

use super::statistics::{Cluster, ClusteredMean, Interval, pass_at, wilson};
use crate::base::grouped;
use crate::batch::Task;
use crate::formats::html::percent;
use crate::jobs::verdict::Verdict;
use crate::pipeline::parallel::aggregate::Aggregate;

/// Successes among some trials, and the successes that a random player expects on them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Share {
    pub(crate) trials: u64,
    pub(crate) successes: u64,
    by_chance: f64,
}

impl Share {
    pub(crate) fn add(&mut self, succeeds: bool, chance: f64) {
        self.merge(Self { trials: 1, successes: succeeds.into(), by_chance: chance });
    }

    fn merge(&mut self, part: Self) {
        self.trials += part.trials;
        self.successes += part.successes;
        self.by_chance += part.by_chance;
    }

    pub(crate) fn rate(self) -> Option<f64> {
        (self.trials > 0).then(|| self.successes as f64 / self.trials as f64)
    }

    pub(crate) fn chance(self) -> Option<f64> {
        (self.trials > 0).then(|| self.by_chance / self.trials as f64)
    }

    fn describe(
        self,
        what: &str,
        interval: Option<Interval>,
        random_player: Option<&str>,
    ) -> String {
        let Some(Interval { low, high }) = interval else {
            return format!("{what}: none to judge");
        };
        let [rate, low, high, chance] =
            [self.rate(), Some(low), Some(high), self.chance()].map(percent);
        let beside = random_player.map_or(String::new(), |player| format!("; {player}: {chance}"));
        let (successes, trials) = (grouped(self.successes), grouped(self.trials));
        format!("{what}: {rate} ({successes} of {trials}; 95% interval {low} to {high}){beside}")
    }
}

/// The answers that are legal, and those that are right.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shares {
    /// For the tasks other than `move`, the answers that are readable.
    pub(crate) legal: Share,
    /// For the task `move`, only boards that can be won count.
    pub(crate) right: Share,
}

/// The judged replies about one board.
#[derive(Clone, Debug, Default)]
pub(crate) struct Samples {
    pub(crate) cluster: u64,
    pub(crate) right: Share,
    /// For each distinct answer: how often it was given, and whether it is correct.
    pub(crate) votes: BTreeMap<u64, (u64, bool)>,
}

impl Samples {
    /// Whether the most frequent answer is correct. A tie counts as a draw among its answers.
    fn majority(&self) -> f64 {
        let most = self.votes.values().map(|vote| vote.0).max();
        let winners: Vec<_> = self.votes.values().filter(|vote| Some(vote.0) == most).collect();
        winners.iter().filter(|vote| vote.1).count() as f64 / winners.len().max(1) as f64
    }
}

/// The maps are ordered, so that sums of floats over them do not depend on the threads.
#[derive(Clone, Debug, Default)]
pub(crate) struct Score {
    pub(crate) verdicts: [u64; Verdict::NAMES.len()],
    pub(crate) all: Shares,
    /// The counts of each cluster, by the hash of its value. Empty without a cluster column.
    pub(crate) clusters: BTreeMap<u64, Shares>,
    /// By the hash of the board. Empty unless a baseline or pass@k needs it.
    pub(crate) boards: BTreeMap<u64, Samples>,
}

impl Aggregate for Score {
    fn merge(&mut self, part: Self) {
        self.verdicts.iter_mut().zip(part.verdicts).for_each(|(count, more)| *count += more);
        let merge_shares = |shares: &mut Shares, more: Shares| {
            shares.legal.merge(more.legal);
            shares.right.merge(more.right);
        };
        merge_shares(&mut self.all, part.all);
        for (cluster, more) in part.clusters {
            merge_shares(self.clusters.entry(cluster).or_default(), more);
        }
        for (board, more) in part.boards {
            let samples = self
                .boards
                .entry(board)
                .or_insert_with(|| Samples { cluster: more.cluster, ..Samples::default() });
            samples.right.merge(more.right);
            for (answer, (votes, is_correct)) in more.votes {
                samples.votes.entry(answer).or_insert((0, is_correct)).0 += votes;
            }
        }
    }
}

impl Score {
    /// The total of some groups, without what is kept for each board.
    pub(crate) fn sum<'a>(scores: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut sum = Self::default();
        for score in scores {
            sum.merge(Self { clusters: score.clusters.clone(), boards: BTreeMap::new(), ..*score });
        }
        sum
    }

    fn interval_of(&self, share: fn(&Shares) -> Share) -> Option<Interval> {
        let all = Some(share(&self.all)).filter(|all| all.trials > 0)?;
        if self.clusters.is_empty() {
            return Some(wilson(all.successes as f64, all.trials as f64));
        }
        let shares = self.clusters.values().map(share).filter(|share| share.trials > 0);
        let clusters: Vec<_> = shares
            .map(|share| Cluster { rows: share.trials as f64, sum: share.successes as f64 })
            .collect();
        Some(ClusteredMean::of(&clusters)?.share_interval())
    }

    pub(crate) fn interval(&self) -> Option<Interval> {
        self.interval_of(|shares| shares.right)
    }

    pub(crate) fn judged_clusters(&self) -> u64 {
        self.clusters.values().filter(|shares| shares.right.trials > 0).count() as u64
    }

    /// This group's accuracy minus the baseline's, on the boards that both have answered.
    pub(crate) fn difference(&self, baseline: &Self) -> Option<(f64, Interval)> {
        if std::ptr::eq(self, baseline) {
            return self.all.right.rate().map(|_| (0.0, Interval { low: 0.0, high: 0.0 }));
        }
        let mut clusters = BTreeMap::<u64, Cluster>::new();
        for (board, own) in &self.boards {
            let Some(other) = baseline.boards.get(board) else { continue };
            // Each board counts once, however many replies either group gave. The two may have put
            // it into different clusters, and the choice must not depend on which is the baseline.
            let cluster = clusters.entry(own.cluster.min(other.cluster)).or_default();
            cluster.rows += 1.0;
            cluster.sum += own.right.rate()? - other.right.rate()?;
        }
        let mean = ClusteredMean::of(&clusters.into_values().collect::<Vec<_>>())?;
        Some((mean.mean, mean.difference_interval()))
    }

    fn mean_over_boards(&self, figure: impl Fn(&Samples) -> Option<f64>) -> Option<f64> {
        let sum: f64 = self.boards.values().map(figure).sum::<Option<_>>()?;
        (!self.boards.is_empty()).then(|| sum / self.boards.len() as f64)
    }

    /// `None` if some board has fewer than `k` samples.
    pub(crate) fn pass_at(&self, k: u64) -> Option<f64> {
        self.mean_over_boards(|samples| pass_at(k, samples.right.trials, samples.right.successes))
    }

    pub(crate) fn majority(&self) -> Option<f64> {
        self.mean_over_boards(|samples| Some(samples.majority()))
    }

    /// Lines for the summary.
    pub(crate) fn describe(&self, task: Task) -> [String; 3] {
        let (legal, random_legal) = match task {
            Task::Move => ("legal answers", Some("a random start")),
            Task::Outcome | Task::Moves => ("readable answers", None),
        };
        let (right, random_right) = match task {
            Task::Move => ("winnable boards won", "a random legal move"),
            Task::Outcome => ("correct answers", "a random guess"),
            Task::Moves => ("correct answers", "a random subset of the moves"),
        };
        let counts = Verdict::NAMES.iter().zip(self.verdicts).filter(|(_, count)| *count > 0);
        let counts: Vec<_> =
            counts.map(|(verdict, count)| format!("{} {verdict}", grouped(count))).collect();
        [
            self.all.legal.describe(legal, self.interval_of(|shares| shares.legal), random_legal),
            self.all.right.describe(right, self.interval(), Some(random_right)),
            format!(
                "verdicts: {}",
                if counts.is_empty() { "none".into() } else { counts.join(", ") }
            ),
        ]
    }
}
