//! A chart of shares, with a line for each series. Its text is HTML, and keeps its size on any
//! screen.

use serde::Serialize;

use super::bars::{compact, round_step};
use super::shares::percent;

/// The style sheet has this many colours.
const MAX_SERIES: usize = 8;
const MAX_LABELS: usize = 6;
/// With more x values than this, the points get no dots.
const MAX_DOTS: usize = 60;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    /// The point's index on the x axis.
    pub(crate) x_index: usize,
    pub(crate) share: f64,
    pub(crate) interval: Option<(f64, f64)>,
}

/// The labels of the two axes.
pub(crate) struct Axes<'a> {
    pub(crate) x: &'a str,
    pub(crate) y: &'static str,
}

#[derive(Serialize)]
pub(crate) struct Lines {
    title: String,
    x_label: String,
    y_label: &'static str,
    ticks: [String; 5],
    labels: Vec<(String, String)>,
    label_width: usize,
    lines: Vec<ChartLine>,
    note: String,
}

#[derive(Default, Serialize)]
struct ChartLine {
    name: String,
    class: String,
    path: String,
    intervals: String,
    /// The position and the tooltip of each.
    dots: Vec<(String, String)>,
}

impl Lines {
    /// If all `x_values` are numbers, they are spaced by size and their points are joined by lines.
    pub(crate) fn new(
        Axes { x: x_label, y: y_label }: Axes,
        x_values: &[String],
        series: &[(String, Vec<Point>)],
        chance: &[Point],
        note: &str,
    ) -> Self {
        let numbers: Option<Vec<f64>> = x_values
            .iter()
            .map(|label| label.parse().ok().filter(|number: &f64| number.is_finite()))
            .collect();
        let numbers = numbers.filter(|numbers| numbers.first() < numbers.last());
        let count = x_values.len().max(1) as f64;
        let x = |x_index: usize| match &numbers {
            Some(numbers) => position(numbers[x_index], numbers),
            None => 100.0 * (x_index as f64 + 0.5) / count,
        };
        let shown = series.len().min(MAX_SERIES);
        let line = |name: &str, class: String, points: &[Point], rank: f64| {
            // Series are shifted a little, so that their intervals do not hide each other.
            let shift = if points.iter().any(|point| point.interval.is_some()) {
                rank * (40.0 / count / shown as f64).min(1.5)
            } else {
                0.0
            };
            let at = |x_index: usize, share: f64| {
                format!("{:.2} {:.2}", x(x_index) + shift, 100.0 - 100.0 * share)
            };
            let mut line = ChartLine { name: name.into(), class, ..ChartLine::default() };
            for &Point { x_index, share, interval } in points {
                if numbers.is_some() {
                    line.path += &format!(
                        "{}{}",
                        if line.path.is_empty() { "M" } else { "L" },
                        at(x_index, share)
                    );
                }
                line.intervals.extend(
                    interval
                        .map(|(low, high)| format!("M{}L{}", at(x_index, low), at(x_index, high))),
                );
                if numbers.is_none() || (x_values.len() <= MAX_DOTS && line.class != "chance") {
                    line.dots.push((
                        at(x_index, share),
                        format!(
                            "{name}, {x_label} {}: {}",
                            x_values[x_index],
                            percent(Some(share))
                        ),
                    ));
                }
            }
            line
        };
        let lines = series[..shown].iter().enumerate().map(|(index, (name, points))| {
            line(name, format!("s{index}"), points, index as f64 - (shown - 1) as f64 / 2.0)
        });
        let chance = (!chance.is_empty()).then(|| line("chance", "chance".into(), chance, 0.0));
        let width = 100 / MAX_LABELS.min(x_values.len()).max(1);
        let labels = numbers
            .as_deref()
            .and_then(round_labels)
            .unwrap_or_else(|| spaced_labels(x_values, x, width));
        let more = if shown < series.len() {
            format!(" The chart shows the first {shown} of {} lines.", series.len())
        } else {
            String::new()
        };
        Self {
            title: format!("{}{} by {x_label}", y_label[..1].to_uppercase(), &y_label[1..]),
            x_label: x_label.into(),
            y_label,
            ticks: ["100%", "75%", "50%", "25%", "0%"].map(String::from),
            labels,
            label_width: width,
            lines: chance.into_iter().chain(lines).collect(),
            note: format!("{note}{more}"),
        }
    }
}

impl Lines {
    /// A dot for each of `dots` and a staircase through `records`. Both hold lengths with their
    /// values.
    pub(crate) fn of_values(dots: &[(usize, u16)], records: &[(usize, u16)], last: usize) -> Self {
        let largest = records.last().map_or(0, |&(_, value)| value);
        let step = round_step(u64::from(largest).div_ceil(4));
        let ends = [0.0, last.max(1) as f64];
        let x = |length: usize| position(length as f64, &ends);
        let y = |value: u16| 100.0 - 25.0 * f64::from(value) / step as f64;
        let dot = |&(length, value): &(usize, u16)| format!("M{:.2} {:.2}h0", x(length), y(value));
        let stair = |&(length, value): &(usize, u16)| format!("H{:.2}V{:.2}", x(length), y(value));
        let stairs = format!(
            "M{:.2} 100{}H{:.2}",
            x(0),
            String::from_iter(records.iter().map(stair)),
            x(last)
        );
        let line = |name: &str, class: &str, path| ChartLine {
            name: name.into(),
            class: class.into(),
            path,
            ..ChartLine::default()
        };
        let is_sample = dots.len() <= last;
        Self {
            title: "Value by length".into(),
            x_label: "length".into(),
            y_label: "grundy",
            ticks: [4, 3, 2, 1, 0].map(|index| compact(index * step)),
            labels: round_labels(&ends).unwrap_or_default(),
            label_width: 100 / MAX_LABELS,
            lines: vec![
                line("value", "s0", dots.iter().map(dot).collect()),
                line("largest so far", "s1", stairs),
            ],
            note: if is_sample {
                format!("The dots are a sample of {} lengths.", compact(dots.len() as u64))
            } else {
                String::new()
            },
        }
    }
}

/// The position of a number between the first and the last of `numbers`, in percent of the width.
fn position(number: f64, numbers: &[f64]) -> f64 {
    3.0 + 94.0 * (number - numbers[0]) / (numbers[numbers.len() - 1] - numbers[0])
}

/// Labels at round numbers, if all of `numbers` are counts.
fn round_labels(numbers: &[f64]) -> Option<Vec<(String, String)>> {
    let is_count = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
    if !numbers.iter().all(is_count) {
        return None;
    }
    let (first, last) = (numbers[0] as u64, numbers[numbers.len() - 1] as u64);
    let step = round_step((last - first).div_ceil(MAX_LABELS as u64));
    let ticks = (first.next_multiple_of(step)..=last).step_by(step as usize);
    Some(
        ticks
            .map(|tick| (format!("{:.2}", position(tick as f64, numbers)), compact(tick)))
            .collect(),
    )
}

/// Labels for as many of `x_values` as have room.
fn spaced_labels(
    x_values: &[String],
    x: impl Fn(usize) -> f64,
    width: usize,
) -> Vec<(String, String)> {
    let (mut labels, mut free_from) = (Vec::new(), f64::MIN);
    for (x_index, label) in x_values.iter().enumerate() {
        if x(x_index) >= free_from {
            labels.push((format!("{:.2}", x(x_index)), label.clone()));
            free_from = x(x_index) + 0.9 * width as f64;
        }
    }
    labels
}
