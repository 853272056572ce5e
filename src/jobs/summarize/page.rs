//! The report as a page.

use std::collections::BTreeMap;

use super::group_stats::{GroupStats, Statistics};
use crate::base::{counted, grouped};
use crate::batch::{Boards, ColumnValues, NULL};
use crate::formats::html::{Bars, Height};
use crate::formats::html::{Page, percent};
use crate::jobs::groups::SortedGroups;
use crate::pipeline::job::Job;

/// The figures for the page's three charts: by length, by number of moves and by Grundy value.
#[derive(Default)]
pub(crate) struct ChartData([BTreeMap<u64, [u64; 2]>; 3]);

impl ChartData {
    pub(crate) fn add(&mut self, Boards { batch, evaluator, .. }: Boards) {
        for (chart, numbers) in self.0.iter_mut().zip([
            &batch.masks.lens[..],
            evaluator.moves.counts(),
            &evaluator.values,
        ]) {
            for (&number, &value) in numbers.iter().zip(&evaluator.values) {
                add_to(chart, number, [1, u64::from(value != 0)]);
            }
        }
    }

    pub(crate) fn merge(&mut self, part: Self) {
        for (chart, more) in self.0.iter_mut().zip(part.0) {
            more.into_iter().for_each(|(number, counts)| add_to(chart, number, counts));
        }
    }
}

fn add_to(chart: &mut BTreeMap<u64, [u64; 2]>, number: u64, [boards, wins]: [u64; 2]) {
    let counts = chart.entry(number).or_default();
    counts[0] += boards;
    counts[1] += wins;
}

fn shown(figures: &GroupStats) -> [(&'static str, String); 7] {
    [
        ("boards", grouped(figures.boards)),
        ("wins", grouped(figures.wins)),
        ("losses", grouped(figures.boards - figures.wins)),
        ("win rate", percent(figures.mean(figures.wins))),
        ("without a move", grouped(figures.terminal)),
        ("mean moves", figures.mean(figures.moves).map_or("–".into(), |mean| format!("{mean:.2}"))),
        ("most moves", grouped(figures.max_moves)),
    ]
}

/// What the page is about.
pub(crate) struct Report<'a> {
    pub(crate) by: Vec<&'a str>,
    pub(crate) statistics: &'a Statistics,
    pub(crate) groups: &'a SortedGroups<GroupStats>,
    /// The figures of all groups, shown or not.
    pub(crate) total: GroupStats,
    pub(crate) chart_data: ChartData,
    pub(crate) rejected: u64,
}

pub(crate) fn report_page(job: &Job, report: Report) -> Page {
    let Report {
        by,
        statistics,
        groups,
        total,
        chart_data: ChartData([lengths, moves, values]),
        rejected,
    } = report;
    let listed: Vec<_> = groups.figures(0..groups.len().min(Page::MAX_ROWS)).collect();
    let extras = statistics.columns(&listed).split_off(shown(&total).len());
    let mut heads: Vec<String> = by.iter().map(|&name| name.into()).collect();
    heads.extend(shown(&total).map(|(head, _)| head.into()));
    heads.extend(extras.iter().map(|(column, _)| column.name.replacen('_', " ", 1)));
    let mut rows = Vec::new();
    for (index, figures) in listed.iter().enumerate() {
        let mut row: Vec<String> = groups
            .labels(index)
            .map(|label| String::from_utf8_lossy(label.shown()).into())
            .collect();
        row.resize(by.len(), "all".into());
        row.extend(shown(figures).map(|(_, text)| text));
        row.extend(extras.iter().map(|(_, values)| match values {
            ColumnValues::Floats(numbers) if !numbers[index].is_nan() => {
                format!("{:.2}", numbers[index])
            }
            ColumnValues::Ints(numbers) if numbers[index] != NULL => grouped(numbers[index]),
            _ => "–".into(),
        }));
        rows.push(row);
    }
    let rejected = if rejected > 0 {
        format!(" {} set aside.", counted(rejected, "bad row"))
    } else {
        String::new()
    };
    Page {
        title: "flipgame report",
        introduction: format!(
            "Rules {}. A win is one for the player to move, when both play perfectly.{rejected}",
            job.engine.variant
        ),
        cards: shown(&total)[..6].into(),
        bars: vec![
            Bars::new("Win rate by length", "length", &lengths, Height::WinRate),
            Bars::new("Move counts", "legal moves", &moves, Height::Boards),
            Bars::new("Grundy values", "Grundy value", &values, Height::Boards),
        ],
        table_title: format!("Boards by {}", by.join(", ")),
        heads,
        rows,
        ..Page::default()
    }
}
