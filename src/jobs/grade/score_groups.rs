//! The groups of the scores, each with its labels as text.

use std::ops::Range;

use super::score::Score;
use crate::base::Result;
use crate::batch::{BATCH_ROWS, ColumnValues, FieldKind, OutputSchema, Text};
use crate::jobs::groups::SortedGroups;
use crate::pipeline::job::Job;
use crate::pipeline::output::destination::Destination;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Label {
    pub(super) text: String,
    pub(super) kind: FieldKind,
}

#[derive(Debug)]
pub(super) struct ScoreGroup {
    pub(super) labels: Vec<Label>,
    pub(super) score: Score,
}

pub(super) fn list_groups(mut sorted: SortedGroups<Score>) -> Vec<ScoreGroup> {
    let mut groups = Vec::new();
    for place in 0..sorted.len() {
        let label = |(text, kind)| Label { text: String::from_utf8_lossy(text).into(), kind };
        let labels = sorted.labels(place).map(label).collect();
        groups.push(ScoreGroup { labels, score: sorted.take_figures(place) });
    }
    groups
}

/// `figures` gives the columns of figures for a range of the groups.
pub(super) fn write_groups(
    job: &Job,
    output: &mut Destination,
    schema: OutputSchema,
    groups: &[ScoreGroup],
    figures: impl Fn(Range<usize>) -> Vec<ColumnValues<'static>>,
) -> Result<()> {
    let encoding = output.start(&job.described(schema))?;
    let mut first = 0;
    while first < groups.len() {
        // Text is addressed with 32 bits, so a slice is bounded by its bytes too.
        let mut bytes = 0;
        let fits = |group: &&ScoreGroup| {
            let has_room = bytes < 64 << 20;
            bytes += group.labels.iter().map(|label| label.text.len()).sum::<usize>();
            has_room
        };
        let range =
            first..first + groups[first..].iter().take(256 * BATCH_ROWS).take_while(fits).count();
        let labels = |column: usize| {
            let labels = groups[range.clone()].iter().map(|group| &group.labels[column]);
            ColumnValues::Text(Text::of(labels.map(|label| (&label.text, label.kind))))
        };
        let columns: Vec<_> =
            (0..groups[first].labels.len()).map(labels).chain(figures(range.clone())).collect();
        output.write_rows(&encoding, &columns)?;
        first = range.end;
    }
    Ok(())
}
