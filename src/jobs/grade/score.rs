//! A player's score, beside what chance would give on the same boards.

use super::{Task, Verdict};
use crate::error::grouped;
use crate::jobs::drive::Tally;
use crate::jobs::keys::KeyCounts;

/// Successes among some trials, and the successes that a random player expects on them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    trials: u64,
    successes: u64,
    by_chance: f64,
}

impl Share {
    pub(super) fn add(&mut self, succeeds: bool, chance: f64) {
        self.trials += 1;
        self.successes += u64::from(succeeds);
        self.by_chance += chance;
    }

    fn absorb(&mut self, part: Self) {
        self.trials += part.trials;
        self.successes += part.successes;
        self.by_chance += part.by_chance;
    }

    /// The 95% Wilson score interval.
    fn interval(self) -> (f64, f64) {
        const Z: f64 = 1.959_963_984_540_054;
        let (trials, successes) = (self.trials as f64, self.successes as f64);
        let centre = successes + Z * Z / 2.0;
        let spread = Z * (successes * (trials - successes) / trials + Z * Z / 4.0).sqrt();
        (
            ((centre - spread) / (trials + Z * Z)).max(0.0),
            ((centre + spread) / (trials + Z * Z)).min(1.0),
        )
    }

    fn describe(self, what: &str, random_player: &str) -> String {
        if self.trials == 0 {
            return format!("{what}: none to judge");
        }
        let percent = |share: f64| format!("{:.1}%", 100.0 * share);
        let (trials, (low, high)) = (self.trials as f64, self.interval());
        format!(
            "{what}: {} ({} of {}; 95% interval {} to {}); {random_player}: {}",
            percent(self.successes as f64 / trials),
            grouped(self.successes),
            grouped(self.trials),
            percent(low),
            percent(high),
            percent(self.by_chance / trials),
        )
    }
}

#[derive(Debug, Default)]
pub(super) struct Score {
    pub(super) verdicts: [u64; Verdict::ALL.len()],
    /// Answers that are legal; in the other tasks, readable.
    pub(super) legal: Share,
    /// Winnable boards that were won; in the other tasks, correct answers.
    pub(super) right: Share,
    pub(super) keys: KeyCounts,
}

impl Tally for Score {
    fn absorb(&mut self, part: Self) {
        self.verdicts.iter_mut().zip(part.verdicts).for_each(|(count, more)| *count += more);
        self.legal.absorb(part.legal);
        self.right.absorb(part.right);
        self.keys.absorb(part.keys);
    }
}

impl Score {
    pub(super) fn describe(&self, task: Task) -> Vec<String> {
        let [legal, right] = match task {
            Task::Move => [
                ("legal answers", "a random start"),
                ("winnable boards won", "a random legal move"),
            ],
            Task::Outcome => {
                [("readable answers", "a random guess"), ("correct answers", "a random guess")]
            }
            Task::Moves => [
                ("readable answers", "a random list"),
                ("correct answers", "a random subset of the moves"),
            ],
        };
        let counts = Verdict::ALL.iter().zip(self.verdicts).filter(|(_, count)| *count > 0);
        let counts: Vec<_> = counts
            .map(|(verdict, count)| format!("{} {}", grouped(count), verdict.name()))
            .collect();
        vec![
            self.legal.describe(legal.0, legal.1),
            self.right.describe(right.0, right.1),
            format!(
                "verdicts: {}",
                if counts.is_empty() { "none".into() } else { counts.join(", ") }
            ),
            self.keys.describe(0),
        ]
    }
}
