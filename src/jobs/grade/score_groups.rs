//! The groups of the scores, each with its labels as text.

use std::ops::Range;

use super::score::Score;
use crate::base::Result;
use crate::batch::{BATCH_ROWS, ColumnValues, FieldKind, NumberStyle, OutputSchema, Text};
use crate::jobs::groups::SortedGroups;
use crate::pipeline::job::Job;
use crate::pipeline::output::destination::Destination;
use crate::pipeline::plan::compared::ComparedColumn;

#[derive(Clone, Debug)]
pub(super) struct ScoreLabel {
    pub(super) text: String,
    pub(super) kind: FieldKind,
    pub(super) style: NumberStyle,
    /// Bytes that only labels of the same value share.
    pub(super) identity: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct ScoreGroup {
    pub(super) labels: Vec<ScoreLabel>,
    pub(super) score: Score,
}

pub(super) fn list_groups(
    mut sorted: SortedGroups<Score>,
    by: &[ComparedColumn],
) -> Vec<ScoreGroup> {
    let mut groups = Vec::new();
    for index in 0..sorted.len() {
        let mut labels = Vec::new();
        for (label, column) in sorted.labels(index).zip(by) {
            labels.push(ScoreLabel {
                text: String::from_utf8_lossy(label.shown()).into(),
                kind: label.kind,
                style: label.style,
                identity: label.value(column).identity(),
            });
        }
        groups.push(ScoreGroup { labels, score: sorted.take_figures(index) });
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
