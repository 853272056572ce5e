//! Iterates over the batches of one block, and reports its bad rows and the starts and ends of its
//! inputs.

use super::blocks::{Block, Segment};
use super::segment_batches::SegmentBatches;
use crate::base::Result;
use crate::batch::{BadRow, Batch};
use crate::pipeline::job::Job;
use crate::pipeline::job::progress::SegmentProgress;
use crate::pipeline::output::ordered_sink::InputEvent;
use crate::pipeline::output::row_counts::RowCounts;
use crate::pipeline::output::row_writer::RowWriter;

pub(crate) struct BlockBatches<'a> {
    job: &'a Job,
    keeps_rejects: bool,
    segments: std::vec::IntoIter<(usize, Segment)>,
    /// The batches of the current segment.
    current: Option<SegmentBatches>,
    pub(crate) progress: SegmentProgress,
}

impl<'a> BlockBatches<'a> {
    pub(crate) fn new(job: &'a Job, block: &mut Block, keeps_rejects: bool) -> Self {
        let segments = std::mem::take(&mut block.segments).into_iter();
        Self {
            job,
            keeps_rejects,
            segments,
            current: None,
            progress: SegmentProgress::new(&job.progress, 0),
        }
    }

    /// Reports the bad rows of the last batch, and fills in the next. Returns false if there is
    /// none.
    pub(crate) fn decode_next(&mut self, batch: &mut Batch, out: &mut RowWriter) -> Result<bool> {
        if !self.report_bad_rows(batch, out)? {
            return Ok(false);
        }
        while let Some(mut batches) = self.current_segment(batch, out)? {
            self.job.engine.interrupt.check()?;
            let decoded = batches.next(batch, &mut out.counts);
            let progress = batches.progress();
            match decoded {
                Ok(true) => {
                    self.progress.begin_batch(progress.share, batch.rows);
                    self.current = Some(batches);
                    return Ok(true);
                }
                Ok(false) => {
                    let counts = RowCounts {
                        empty: progress.empty_rows,
                        padded: progress.padded_rows,
                        ..RowCounts::default()
                    };
                    out.send_event(InputEvent::Counted { counts, lines: progress.lines })?;
                }
                Err(error) => {
                    out.send_event(InputEvent::Failed(error))?;
                    break;
                }
            }
        }
        Ok(false)
    }

    /// Takes the current segment, or moves to the next segment that has rows.
    fn current_segment(
        &mut self,
        batch: &mut Batch,
        out: &mut RowWriter,
    ) -> Result<Option<SegmentBatches>> {
        if self.current.is_some() {
            return Ok(self.current.take());
        }
        for (input, segment) in &mut self.segments {
            out.input = input;
            match segment {
                Segment::Start(start) => out.send_event(InputEvent::Started(start))?,
                Segment::Rows { mut batches, stored_bytes } => {
                    self.progress = SegmentProgress::new(&self.job.progress, stored_bytes);
                    batches.start(batch);
                    return Ok(Some(batches));
                }
                Segment::End => out.send_event(InputEvent::Ended)?,
                Segment::Failure(error) => out.send_event(InputEvent::Failed(error))?,
                Segment::Mismatch(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Returns whether the rest of the block may be read.
    fn report_bad_rows(&mut self, batch: &mut Batch, out: &mut RowWriter) -> Result<bool> {
        let Some(batches) = &mut self.current else { return Ok(true) };
        batch.bad_rows.sort_by_key(|bad| bad.position.offset);
        for bad in std::mem::take(&mut batch.bad_rows) {
            let stops = bad.stops_reading(self.keeps_rejects);
            let BadRow { position, error, severity } = bad;
            let text = batches.row_text(batch, position);
            out.send_event(InputEvent::BadRow {
                offset: position.offset.into(),
                error,
                text,
                severity,
            })?;
            if stops {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
