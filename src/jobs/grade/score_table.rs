//! The scores as a table, and as a page with a chart.

use std::collections::BTreeMap;

use super::options::Grade;
use super::score::Score;
use super::score_groups::ScoreGroup;
use crate::base::{Error, Result, counted, grouped, quoted};
use crate::batch::{ColumnSchema, ColumnValues, Kind, NumberStyle};
use crate::formats::html::{Axes, Lines, Point};
use crate::formats::html::{Page, percent};
use crate::jobs::verdict::Verdict;
use crate::pipeline::plan::compared::{Field, WrittenValue};
use crate::pipeline::plan::value_type::ValueType;

enum ScoreCell {
    Count(u64),
    Share(Option<f64>),
}

/// The group that the others are compared with: its index among the `by` columns, and its value.
pub(crate) struct Baseline {
    /// The index of its column in `by`.
    pub(crate) column: usize,
    pub(crate) value: WrittenValue,
    /// The type by which the labels are compared with the value, and the style of a number in it.
    pub(crate) value_type: ValueType,
    pub(crate) style: NumberStyle,
}

impl Baseline {
    fn has(&self, group: &ScoreGroup) -> bool {
        let label = &group.labels[self.column];
        let field = Field::read(label.text.as_bytes(), label.style, &self.value_type);
        self.value.read(&self.value_type, self.style).equals(field)
    }
}

pub(crate) struct ScoreTable<'a> {
    options: &'a Grade,
    groups: &'a [ScoreGroup],
    /// For each group, its columns with their names.
    rows: Vec<Vec<(String, ScoreCell)>>,
}

fn figures(options: &Grade, score: &Score, baseline: Option<&Score>) -> Vec<(String, ScoreCell)> {
    let interval = score.interval();
    let mut figures = vec![
        ("answers", ScoreCell::Count(score.all.legal.trials)),
        ("unreadable", ScoreCell::Count(score.verdicts[Verdict::Unreadable as usize])),
        ("illegal", ScoreCell::Count(score.verdicts[Verdict::Illegal as usize])),
        ("judged", ScoreCell::Count(score.all.right.trials)),
        ("correct", ScoreCell::Count(score.all.right.successes)),
        ("accuracy", ScoreCell::Share(score.all.right.rate())),
        ("low", ScoreCell::Share(interval.map(|interval| interval.low))),
        ("high", ScoreCell::Share(interval.map(|interval| interval.high))),
        ("chance", ScoreCell::Share(score.all.right.chance())),
    ];
    if options.cluster_column().is_some() {
        figures.push(("clusters", ScoreCell::Count(score.judged_clusters())));
    }
    if options.baseline.is_some() {
        let difference = baseline.and_then(|baseline| score.difference(baseline));
        figures.extend([
            ("difference", ScoreCell::Share(difference.map(|(mean, _)| mean))),
            ("difference_low", ScoreCell::Share(difference.map(|(_, interval)| interval.low))),
            ("difference_high", ScoreCell::Share(difference.map(|(_, interval)| interval.high))),
        ]);
    }
    let mut figures: Vec<_> =
        figures.into_iter().map(|(name, figure)| (name.to_string(), figure)).collect();
    figures.extend(
        options
            .pass_at
            .iter()
            .map(|&k| (format!("pass_at_{k}"), ScoreCell::Share(score.pass_at(k)))),
    );
    if !options.pass_at.is_empty() {
        figures.push(("majority".into(), ScoreCell::Share(score.majority())));
    }
    figures
}

impl ScoreCell {
    fn shown(&self) -> String {
        match *self {
            Self::Count(count) => grouped(count),
            Self::Share(share) => percent(share),
        }
    }
}

impl<'a> ScoreTable<'a> {
    pub(crate) fn new(
        options: &'a Grade,
        groups: &'a [ScoreGroup],
        baseline: Option<Baseline>,
    ) -> Result<Self> {
        let other_labels = |group: &'a ScoreGroup| -> Vec<&'a [u8]> {
            let labels = group.labels.iter().enumerate();
            let others = labels
                .filter(|&(at, _)| baseline.as_ref().is_none_or(|baseline| at != baseline.column));
            others.map(|(_, label)| &label.identity[..]).collect()
        };
        let mut baselines = BTreeMap::new();
        if let Some(baseline) = &baseline {
            let of_baseline = groups.iter().filter(|group| baseline.has(group));
            baselines.extend(of_baseline.map(|group| (other_labels(group), &group.score)));
            if baselines.is_empty() && !groups.is_empty() {
                return Err(Error::usage(format!(
                    "no row has the value {} that `baseline` names",
                    quoted(&baseline.value.text)
                ))
                .help("give a value of that column"));
            }
        }
        let row = |group: &'a ScoreGroup| {
            figures(options, &group.score, baselines.get(&other_labels(group)).copied())
        };
        Ok(Self { options, groups, rows: groups.iter().map(row).collect() })
    }

    pub(crate) fn fields(&self) -> Vec<ColumnSchema> {
        let field = |(name, figure): (String, ScoreCell)| {
            ColumnSchema::new(
                &name,
                if let ScoreCell::Count(_) = figure { Kind::Int } else { Kind::Float },
            )
        };
        figures(self.options, &Score::default(), None).into_iter().map(field).collect()
    }

    pub(crate) fn columns(&self, groups: std::ops::Range<usize>) -> Vec<ColumnValues<'static>> {
        let rows = &self.rows[groups];
        let column =
            |(index, field): (usize, ColumnSchema)| {
                let figures = rows.iter().map(|row| &row[index].1);
                match field.kind {
                    Kind::Int => ColumnValues::ints(figures.map(|figure| {
                        if let ScoreCell::Count(count) = *figure { count } else { 0 }
                    })),
                    _ => ColumnValues::floats(figures.map(|figure| {
                        if let ScoreCell::Share(share) = *figure { share } else { None }
                    })),
                }
            };
        self.fields().into_iter().enumerate().map(column).collect()
    }

    /// Charts the first of `by` along the bottom, with a line for each value of the others.
    pub(crate) fn page(&self, introduction: String, by: &[&str]) -> String {
        let (mut x_values, mut chance) = (Vec::new(), Vec::new());
        // A value that the groups spell in several ways still gets a single line.
        let mut spellings = BTreeMap::new();
        let mut points = BTreeMap::<String, Vec<Point>>::new();
        let mut players = BTreeMap::<Vec<String>, Vec<&Score>>::new();
        for (x_index, same) in
            self.groups.chunk_by(|a, b| first_value(a) == first_value(b)).enumerate()
        {
            x_values.push(same[0].labels.first().map_or("all".into(), |label| label.text.clone()));
            let by_chance = Score::sum(same.iter().map(|group| &group.score)).all.right.chance();
            chance.extend(by_chance.map(|share| Point { x_index, share, interval: None }));
            for ScoreGroup { labels, score } in same {
                let mut player = Vec::new();
                for (column, label) in labels.iter().enumerate().skip(1) {
                    let spelling =
                        spellings.entry((column, &label.identity)).or_insert(&label.text);
                    player.push(spelling.to_string());
                }
                let name: Vec<_> = player
                    .iter()
                    .map(|text| if text.is_empty() { "(empty)" } else { text })
                    .collect();
                let name = if name.is_empty() { "accuracy".into() } else { name.join(", ") };
                let interval = score.interval().map(|interval| (interval.low, interval.high));
                points.entry(name).or_default().extend(score.all.right.rate().map(|share| Point {
                    x_index,
                    share,
                    interval,
                }));
                players.entry(player).or_default().push(score);
            }
        }
        let method = if self.options.cluster_column().is_some() {
            "intervals over clusters"
        } else {
            "Wilson intervals"
        };
        let note = format!(
            "Upright bars are 95% {method}. Chance is what a random player gets on the same boards."
        );
        let axes = Axes { x: by.first().unwrap_or(&"group"), y: "accuracy" };
        let chart = Lines::new(axes, &x_values, &Vec::from_iter(points), &chance, &note);

        let shown = |labels: Vec<String>, figures: &[(String, ScoreCell)]| -> Vec<String> {
            labels.into_iter().chain(figures.iter().map(|figure| figure.1.shown())).collect()
        };
        let totals = players.iter().filter(|_| by.len() > 1).map(|(player, scores)| {
            shown(
                [vec!["all".into()], player.clone()].concat(),
                &figures(self.options, &Score::sum(scores.iter().copied()), None),
            )
        });
        let total_count = totals.clone().count();
        let rows = self.groups.iter().zip(&self.rows);
        let rows = rows.map(|(group, row)| {
            shown(group.labels.iter().map(|label| label.text.clone()).collect(), row)
        });
        let overall =
            figures(self.options, &Score::sum(self.groups.iter().map(|group| &group.score)), None);
        let cards =
            ["answers", "unreadable", "judged", "correct", "accuracy", "chance"].map(|card| {
                (
                    card,
                    overall
                        .iter()
                        .find(|figure| figure.0 == card)
                        .map_or(String::new(), |figure| figure.1.shown()),
                )
            });
        let page = Page {
            title: "flipgame scores",
            introduction,
            cards: cards.into(),
            lines: vec![chart],
            table_title: counted(self.groups.len() as u64, "group"),
            heads: by
                .iter()
                .map(|&name| name.into())
                .chain(overall.into_iter().map(|figure| figure.0))
                .collect(),
            rows: totals.chain(rows).take(Page::MAX_ROWS).collect(),
            ..Page::default()
        };
        page.render(total_count + self.groups.len())
    }
}

fn first_value(group: &ScoreGroup) -> Option<&[u8]> {
    group.labels.first().map(|label| &label.identity[..])
}
