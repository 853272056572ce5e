//! The page of `values`. Its size does not grow with the number of values.

use std::collections::BTreeMap;

use super::list::records;
use super::periods::PeriodSearch;
use crate::base::{Result, grouped};
use crate::formats::html::Lines;
use crate::formats::html::Page;
use crate::formats::html::{Bars, Height};
use crate::game::values::Sequence;
use crate::pipeline::job::Job;
use crate::pipeline::output::outputs::Outputs;

const MAX_DOTS: usize = 4000;

/// All lengths if they are few, and else one from each of `MAX_DOTS` equal stretches. Its position
/// in the stretch varies, since equal steps could hit the same phase of a period every time.
fn sampled_lengths(up_to: usize) -> impl Iterator<Item = usize> {
    let stretch = (up_to + 1).div_ceil(MAX_DOTS);
    let offset = move |index: usize| (index.wrapping_mul(0x9e37_79b9) >> 8) % stretch;
    (0..MAX_DOTS).map(move |index| index * stretch + offset(index)).filter(move |&run| run <= up_to)
}

pub(super) fn write(
    job: &Job,
    outputs: &mut Outputs,
    sequence: &Sequence,
    up_to: usize,
) -> Result<()> {
    let variant = &job.engine.variant;
    let (records, mut histogram) = (records(sequence, up_to), sequence.histogram(up_to));
    histogram.add(0, 0, 1);
    let largest = records[records.len() - 1].1;
    let counts: BTreeMap<_, _> =
        (0..=largest).map(|value| (value.into(), [histogram.count(value.into()), 0])).collect();
    let dots: Vec<_> = sampled_lengths(up_to).map(|run| (run, sequence.of_run(run))).collect();
    let period = sequence.period(up_to);
    let if_proved = |number: Option<usize>| number.map_or("not proved".into(), grouped);
    let page = Page {
        title: "Values of single runs",
        introduction: format!(
            "The game is {variant}, on runs of up to {} cells: {}.",
            grouped(up_to),
            PeriodSearch::of_values(variant, sequence, up_to).sentence(variant)
        ),
        cards: vec![
            ("Largest value", grouped(largest)),
            ("Losing runs", grouped(histogram.count(0))),
            ("Period", if_proved(period.map(|period| period.length))),
            ("Start of the period", if_proved(period.map(|period| period.start))),
        ],
        bars: vec![Bars::new("How often each value occurs", "grundy", &counts, Height::Runs)],
        lines: vec![Lines::of_values(&dots, &records, up_to)],
        graph: None,
        table_title: "Records: the runs whose value is larger than all before it".into(),
        heads: vec!["length".into(), "grundy".into()],
        rows: (records.iter().take(Page::MAX_ROWS))
            .map(|&(run, value)| vec![grouped(run), grouped(value)])
            .collect(),
    };
    outputs.summary.boards = up_to as u64 + 1;
    outputs.main.write_text(page.render(records.len()).as_bytes())
}
