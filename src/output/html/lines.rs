//! A chart of shares, with a line for each series. Its text is HTML, and keeps its size on any screen.

use serde::Serialize;

use super::page::percent;

/// One for each colour.
const MAX_SERIES: usize = 8;
const MAX_LABELS: usize = 6;
/// With more places than this, the points get no dots.
const MAX_DOTS: usize = 60;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Point {
    /// Its place along the bottom.
    pub(crate) place: usize,
    pub(crate) share: f64,
    pub(crate) interval: Option<(f64, f64)>,
}

#[derive(Serialize)]
pub(crate) struct Lines {
    title: String,
    x_label: String,
    y_label: &'static str,
    ticks: [&'static str; 5],
    labels: Vec<(String, String)>,
    label_width: usize,
    lines: Vec<Line>,
    note: String,
}

#[derive(Default, Serialize)]
struct Line {
    name: String,
    class: String,
    path: String,
    intervals: String,
    /// Where each stands, and what it says.
    dots: Vec<(String, String)>,
}

impl Lines {
    /// Places that are all numbers stand by their size, and only then are their points joined.
    pub(crate) fn new(
        (y_label, x_label): (&'static str, &str),
        places: &[String],
        series: &[(String, Vec<Point>)],
        chance: &[Point],
        note: &str,
    ) -> Self {
        let numbers: Option<Vec<f64>> = places
            .iter()
            .map(|place| place.parse().ok().filter(|number: &f64| number.is_finite()))
            .collect();
        let numbers = numbers.filter(|numbers| numbers.first() < numbers.last());
        let count = places.len().max(1) as f64;
        let x = |place: usize| match &numbers {
            Some(numbers) => {
                3.0 + 94.0 * (numbers[place] - numbers[0])
                    / (numbers[numbers.len() - 1] - numbers[0])
            }
            None => 100.0 * (place as f64 + 0.5) / count,
        };
        let shown = series.len().min(MAX_SERIES);
        let line = |name: &str, class: String, points: &[Point], rank: f64| {
            // Series stand a little apart, so that their intervals do not hide each other.
            let shift = if points.iter().any(|point| point.interval.is_some()) {
                rank * (40.0 / count / shown as f64).min(1.5)
            } else {
                0.0
            };
            let at = |place: usize, share: f64| {
                format!("{:.2} {:.2}", x(place) + shift, 100.0 - 100.0 * share)
            };
            let mut line = Line { name: name.into(), class, ..Line::default() };
            for &Point { place, share, interval } in points {
                if numbers.is_some() {
                    line.path += &format!(
                        "{}{}",
                        if line.path.is_empty() { "M" } else { "L" },
                        at(place, share)
                    );
                }
                line.intervals.extend(
                    interval.map(|(low, high)| format!("M{}L{}", at(place, low), at(place, high))),
                );
                if numbers.is_none() || (places.len() <= MAX_DOTS && line.class != "chance") {
                    line.dots.push((
                        at(place, share),
                        format!("{name}, {x_label} {}: {}", places[place], percent(Some(share))),
                    ));
                }
            }
            line
        };
        let lines = series[..shown].iter().enumerate().map(|(index, (name, points))| {
            line(name, format!("s{index}"), points, index as f64 - (shown - 1) as f64 / 2.0)
        });
        let chance = (!chance.is_empty()).then(|| line("chance", "chance".into(), chance, 0.0));
        let (mut labels, mut free_from, width) =
            (Vec::new(), f64::MIN, 100 / MAX_LABELS.min(places.len()).max(1));
        for (place, label) in places.iter().enumerate() {
            if x(place) >= free_from {
                labels.push((format!("{:.2}", x(place)), label.clone()));
                free_from = x(place) + 0.9 * width as f64;
            }
        }
        let more = if shown < series.len() {
            format!(" The chart shows the first {shown} of {} lines.", series.len())
        } else {
            String::new()
        };
        Self {
            title: format!("{}{} by {x_label}", y_label[..1].to_uppercase(), &y_label[1..]),
            x_label: x_label.into(),
            y_label,
            ticks: ["100%", "75%", "50%", "25%", "0%"],
            labels,
            label_width: width,
            lines: chance.into_iter().chain(lines).collect(),
            note: format!("{note}{more}"),
        }
    }
}
