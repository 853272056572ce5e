//! A player's score, beside what chance would give on the same boards.

use super::answer::Task;
use super::judge::Verdict;
use crate::base::{counted, grouped};
use crate::batch::{Kind, Values};
use crate::jobs::drive::Tally;
use crate::jobs::groups::Cell;
use crate::output::html::{Lines, Page, Point, percent};

pub(super) const FIELDS: [(&str, Kind); 8] = [
    ("answers", Kind::Int),
    ("unreadable", Kind::Int),
    ("judged", Kind::Int),
    ("correct", Kind::Int),
    ("accuracy", Kind::Float),
    ("low", Kind::Float),
    ("high", Kind::Float),
    ("chance", Kind::Float),
];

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

    /// The share, the ends of its interval, and the random player's share.
    fn rates(self) -> [Option<f64>; 4] {
        let (trials, (low, high)) = (self.trials as f64, self.interval());
        [self.successes as f64 / trials, low, high, self.by_chance / trials]
            .map(|rate| (self.trials > 0).then_some(rate))
    }

    fn describe(self, what: &str, random_player: Option<&str>) -> String {
        if self.trials == 0 {
            return format!("{what}: none to judge");
        }
        let [share, low, high, chance] = self.rates().map(percent);
        let beside = random_player.map_or(String::new(), |player| format!("; {player}: {chance}"));
        format!(
            "{what}: {share} ({} of {}; 95% interval {low} to {high}){beside}",
            grouped(self.successes),
            grouped(self.trials)
        )
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Score {
    pub(super) verdicts: [u64; Verdict::NAMES.len()],
    /// Answers that are legal; in the other tasks, readable.
    pub(super) legal: Share,
    /// Winnable boards that were won; in the other tasks, correct answers.
    pub(super) right: Share,
}

impl Tally for Score {
    fn absorb(&mut self, part: Self) {
        self.verdicts.iter_mut().zip(part.verdicts).for_each(|(count, more)| *count += more);
        self.legal.absorb(part.legal);
        self.right.absorb(part.right);
    }
}

impl Score {
    pub(super) fn sum<'a>(groups: impl IntoIterator<Item = &'a (Vec<Cell>, Self)>) -> Self {
        let mut sum = Self::default();
        groups.into_iter().for_each(|group| sum.absorb(group.1));
        sum
    }

    fn counts(&self) -> [u64; 4] {
        [
            self.legal.trials,
            self.verdicts[Verdict::Unreadable as usize],
            self.right.trials,
            self.right.successes,
        ]
    }

    fn shown(&self) -> impl Iterator<Item = String> {
        self.counts().map(grouped).into_iter().chain(self.right.rates().map(percent))
    }

    pub(super) fn describe(&self, task: Task) -> [String; 3] {
        let (legal, right) = match task {
            Task::Move => (
                ("legal answers", Some("a random start")),
                ("winnable boards won", "a random legal move"),
            ),
            Task::Outcome => (("readable answers", None), ("correct answers", "a random guess")),
            Task::Moves => {
                (("readable answers", None), ("correct answers", "a random subset of the moves"))
            }
        };
        let counts = Verdict::NAMES.iter().zip(self.verdicts).filter(|(_, count)| *count > 0);
        let counts: Vec<_> =
            counts.map(|(verdict, count)| format!("{} {verdict}", grouped(count))).collect();
        let verdicts = format!(
            "verdicts: {}",
            if counts.is_empty() { "none".into() } else { counts.join(", ") }
        );
        [
            self.legal.describe(legal.0, legal.1),
            self.right.describe(right.0, Some(right.1)),
            verdicts,
        ]
    }
}

pub(super) fn columns(groups: &[(Vec<Cell>, Score)]) -> Vec<Values<'static>> {
    let counts =
        (0..4).map(|index| Values::ints(groups.iter().map(|group| group.1.counts()[index])));
    counts
        .chain(
            (0..4).map(|index| {
                Values::floats(groups.iter().map(|group| group.1.right.rates()[index]))
            }),
        )
        .collect()
}

/// Charts the first of `by` along the bottom, with a line for each value of the others.
pub(super) fn page(introduction: String, by: &[&str], groups: &[(Vec<Cell>, Score)]) -> Page {
    let (mut places, mut chance, mut series) =
        (Vec::new(), Vec::new(), std::collections::BTreeMap::<_, Vec<_>>::new());
    for (place, same) in groups.chunk_by(|a, b| a.0.first() == b.0.first()).enumerate() {
        places.push(same[0].0.first().map_or("all".into(), |cell| cell.0.clone()));
        chance.extend(Score::sum(same).right.rates()[3].map(|share| Point {
            place,
            share,
            interval: None,
        }));
        for (cells, score) in same {
            let name: Vec<_> = cells
                .iter()
                .skip(1)
                .map(|cell| if cell.0.is_empty() { "(empty)" } else { &cell.0 })
                .collect();
            let [share, low, high, _] = score.right.rates();
            let points = series
                .entry(if name.is_empty() { "accuracy".into() } else { name.join(", ") })
                .or_default();
            points.extend(share.map(|share| Point { place, share, interval: low.zip(high) }));
        }
    }
    let (names, series) = (FIELDS.map(|field| field.0), series.into_iter().collect::<Vec<_>>());
    let note = "Upright bars are 95% Wilson intervals. Chance is what a random player gets on the same boards.";
    let total = Score::sum(groups);
    let cards =
        names.into_iter().zip(total.shown()).filter(|card| !matches!(card.0, "low" | "high"));
    let row = |(cells, score): &(Vec<Cell>, Score)| {
        cells.iter().map(|cell| cell.0.clone()).chain(score.shown()).collect()
    };
    Page {
        title: "flipgame scores",
        introduction,
        cards: cards.collect(),
        lines: vec![Lines::new(
            ("accuracy", by.first().unwrap_or(&"group")),
            &places,
            &series,
            &chance,
            note,
        )],
        table_title: counted(groups.len() as u64, "group"),
        heads: by.iter().chain(&names).map(|&name| name.into()).collect(),
        rows: groups.iter().take(Page::MAX_ROWS).map(row).collect(),
        ..Page::default()
    }
}
