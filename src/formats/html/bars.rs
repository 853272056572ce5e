//! A bar chart in plain HTML and CSS, whose text keeps its size on a narrow screen.

use std::collections::BTreeMap;

use serde::Serialize;

use super::shares::percent;
use crate::base::{counted, grouped};

const MAX_BARS: u64 = 40;
const MAX_LABELS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Height {
    WinRate,
    Boards,
    Runs,
}

#[derive(Default, Serialize)]
pub(crate) struct Bars {
    title: &'static str,
    low: u64,
    high: u64,
    x_label: String,
    y_label: &'static str,
    ticks: Vec<String>,
    lines: u64,
    bars: Vec<ChartBar>,
}

#[derive(Serialize)]
struct ChartBar {
    title: String,
    height: Option<String>,
    label: Option<String>,
}

/// The smallest of 1, 2, 5, 10, 20, … that is at least `least`.
pub(crate) fn round_step(least: u64) -> u64 {
    (0..19)
        .flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)))
        .find(|&step| step >= least)
        .unwrap_or(least)
}

pub(crate) fn compact(number: u64) -> String {
    let units = [(1_000_000_000, "G"), (1_000_000, "M"), (1000, "k")];
    let unit =
        units.into_iter().find(|unit| number >= 10 * unit.0 && number.is_multiple_of(unit.0));
    unit.map_or_else(|| grouped(number), |(size, name)| format!("{}{name}", number / size))
}

impl Bars {
    /// `groups` has the boards and the wins for each number.
    pub(crate) fn new(
        title: &'static str,
        x_label: &str,
        groups: &BTreeMap<u64, [u64; 2]>,
        height: Height,
    ) -> Self {
        let (Some(&low), Some(&high)) = (groups.keys().next(), groups.keys().next_back()) else {
            return Self { title, ..Self::default() };
        };
        let width = round_step((high - low + 1).div_ceil(MAX_BARS));
        let mut bins = vec![[0; 2]; (high / width - low / width + 1) as usize];
        for (number, [boards, wins]) in groups {
            let bin = &mut bins[(number / width - low / width) as usize];
            *bin = [bin[0] + boards, bin[1] + wins];
        }
        let most = bins.iter().map(|bin| bin[0]).max().unwrap_or(1);
        let (step, y_label, unit) = match height {
            Height::WinRate => (25, "win rate", "%"),
            Height::Boards => (round_step(most.div_ceil(5)), "boards", ""),
            Height::Runs => (round_step(most.div_ceil(5)), "runs", ""),
        };
        let top = if height == Height::WinRate { 100 } else { most.next_multiple_of(step) };
        let label_every = round_step(bins.len().div_ceil(MAX_LABELS) as u64) * width;
        let bar = |(&[boards, wins], first): (&[u64; 2], u64)| {
            let last = if width == 1 {
                String::new()
            } else {
                format!(" to {}", grouped(first + width - 1))
            };
            let (share, rate) = match height {
                Height::WinRate => {
                    let rate = (boards > 0).then(|| wins as f64 / boards as f64);
                    (rate.unwrap_or(0.0), format!(", win rate {}", percent(rate)))
                }
                Height::Boards | Height::Runs => (boards as f64 / top as f64, String::new()),
            };
            ChartBar {
                title: format!(
                    "{x_label} {}{last}: {}{rate}",
                    grouped(first),
                    counted(boards, if height == Height::Runs { "run" } else { "board" })
                ),
                height: (boards > 0).then(|| format!("{:.2}", 100.0 * share)),
                label: first.is_multiple_of(label_every).then(|| compact(first)),
            }
        };
        let binned =
            if width > 1 { format!(", in steps of {}", grouped(width)) } else { String::new() };
        Self {
            title,
            low,
            high,
            x_label: format!("{x_label}{binned}"),
            y_label,
            ticks: (0..=top / step)
                .rev()
                .map(|index| format!("{}{unit}", compact(index * step)))
                .collect(),
            lines: top / step,
            bars: bins
                .iter()
                .zip((low / width * width..).step_by(width as usize))
                .map(bar)
                .collect(),
        }
    }
}
