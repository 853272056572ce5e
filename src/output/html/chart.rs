//! A bar chart in plain HTML and CSS, whose text keeps its size on a narrow screen.

use std::collections::BTreeMap;

use super::{Stats, percent};
use crate::error::{counted, grouped};

const MAX_BARS: u64 = 40;
const MAX_LABELS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Height {
    WinRate,
    Boards,
}

/// The smallest of 1, 2, 5, 10, 20, … that is at least `least`.
fn round_step(least: u64) -> u64 {
    (0..19)
        .flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)))
        .find(|&step| step >= least)
        .unwrap_or(least)
}

fn compact(number: u64) -> String {
    let units = [(1_000_000_000, "G"), (1_000_000, "M"), (1000, "k")];
    let unit =
        units.into_iter().find(|unit| number >= 10 * unit.0 && number.is_multiple_of(unit.0));
    unit.map_or_else(|| grouped(number), |(size, name)| format!("{}{name}", number / size))
}

pub(super) fn chart(
    title: &str,
    x_label: &str,
    groups: &BTreeMap<u64, Stats>,
    height: Height,
) -> String {
    let (Some(&low), Some(&high)) = (groups.keys().next(), groups.keys().next_back()) else {
        return format!("<figure><figcaption>{title}</figcaption><p>No boards.</p></figure>\n");
    };
    let width = round_step((high - low + 1).div_ceil(MAX_BARS));
    let mut bins = vec![Stats::default(); (high / width - low / width + 1) as usize];
    groups
        .iter()
        .for_each(|(number, &stats)| bins[(number / width - low / width) as usize].absorb(stats));

    let most = bins.iter().map(|bin| bin.boards).max().unwrap_or(1);
    let step = if height == Height::WinRate { 25 } else { round_step(most.div_ceil(5)) };
    let top = if height == Height::WinRate { 100 } else { most.next_multiple_of(step) };
    let (y_label, unit) =
        if height == Height::WinRate { ("win rate", "%") } else { ("boards", "") };
    let tick = |index| format!("<span>{}{unit}</span>", compact(index * step));
    let ticks: String = (0..=top / step).rev().map(tick).collect();

    let label_every = round_step(bins.len().div_ceil(MAX_LABELS) as u64) * width;
    let mut bars = String::new();
    for (bin, first) in bins.iter().zip((low / width * width..).step_by(width as usize)) {
        let range = if width == 1 {
            grouped(first)
        } else {
            format!("{} to {}", grouped(first), grouped(first + width - 1))
        };
        let (share, rate) = match height {
            Height::WinRate => {
                (bin.win_rate().unwrap_or(0.0), format!(", win rate {}", percent(bin.win_rate())))
            }
            Height::Boards => (bin.boards as f64 / top as f64, String::new()),
        };
        let label = if first % label_every == 0 {
            format!("<b>{}</b>", compact(first))
        } else {
            String::new()
        };
        let bar = if bin.boards > 0 {
            format!("<i style=\"height:{:.2}%\"></i>", 100.0 * share)
        } else {
            String::new()
        };
        bars += &format!(
            "<div title=\"{x_label} {range}: {}{rate}\">{bar}{label}</div>",
            counted(bin.boards, "board")
        );
    }
    let binned =
        if width > 1 { format!(", in steps of {}", grouped(width)) } else { String::new() };
    format!(
        "<figure><figcaption>{title}</figcaption><div class=\"chart\" role=\"img\" aria-label=\"{title}, from {low} to {high}\">\
         <div class=\"y-label\">{y_label}</div><div class=\"ticks\">{ticks}</div>\
         <div class=\"bars\" style=\"--lines:{}\">{bars}</div><div class=\"x-label\">{x_label}{binned}</div></div></figure>\n",
        top / step
    )
}
