//! Walks through one block, batch by batch, and reports all that is no good row.

use super::input::decoder::Decoder;
use super::input::reader::{Block, Part};
use super::job::Job;
use super::ledger::{Counts, Event};
use super::progress::PartProgress;
use super::row_writer::RowWriter;
use crate::base::Result;
use crate::batch::{BadRow, Batch};

pub(crate) struct BlockDecoder<'a> {
    job: &'a Job,
    keeps_rejects: bool,
    parts: std::vec::IntoIter<(usize, Part)>,
    /// The decoder of the part at hand, and how far that part has got.
    current: Option<Decoder>,
    pub(crate) progress: PartProgress,
}

impl<'a> BlockDecoder<'a> {
    pub(crate) fn new(job: &'a Job, block: &mut Block, keeps_rejects: bool) -> Self {
        block.batch.circular = job.engine.variant.circular;
        let parts = std::mem::take(&mut block.parts).into_iter();
        Self {
            job,
            keeps_rejects,
            parts,
            current: None,
            progress: PartProgress::new(&job.progress, 0),
        }
    }

    /// Reports the bad rows of the last batch, and fills in the next. Returns false if there is none.
    pub(crate) fn decode_next(&mut self, batch: &mut Batch, out: &mut RowWriter) -> Result<bool> {
        if !self.report_bad_rows(batch, out)? {
            return Ok(false);
        }
        while let Some(mut decoder) = self.current_part(batch, out)? {
            self.job.engine.interrupt.check()?;
            let decoded = decoder.next(batch);
            let passed = decoder.passed();
            match decoded {
                Ok(true) => {
                    self.progress.begin_batch(passed.share, batch.rows);
                    self.current = Some(decoder);
                    return Ok(true);
                }
                Ok(false) => {
                    let counts = Counts {
                        empty: passed.empty_rows,
                        padded: passed.padded_rows,
                        ..Counts::default()
                    };
                    out.send_event(Event::Counted { counts, lines: passed.lines })?;
                }
                Err(error) => {
                    out.send_event(Event::Failed(error))?;
                    break;
                }
            }
        }
        Ok(false)
    }

    /// Takes the decoder at hand, or goes on to the next part that has rows.
    fn current_part(&mut self, batch: &mut Batch, out: &mut RowWriter) -> Result<Option<Decoder>> {
        if self.current.is_some() {
            return Ok(self.current.take());
        }
        for (input, part) in &mut self.parts {
            out.input = input;
            match part {
                Part::Start(start) => out.send_event(Event::Started(start))?,
                Part::Rows(binding, rows) => {
                    self.progress = PartProgress::new(&self.job.progress, rows.stored_bytes);
                    return Ok(Some(Decoder::new(binding, rows.decoder, batch)));
                }
                Part::End => out.send_event(Event::Ended)?,
                Part::Failure(error) => out.send_event(Event::Failed(error))?,
                Part::Mismatch(error) => return Err(error),
            }
        }
        Ok(None)
    }

    /// Returns whether the rest of the block may be read.
    fn report_bad_rows(&mut self, batch: &mut Batch, out: &mut RowWriter) -> Result<bool> {
        let Some(decoder) = &mut self.current else { return Ok(true) };
        batch.bad_rows.sort_by_key(|bad| bad.position.offset);
        for bad in std::mem::take(&mut batch.bad_rows) {
            let stops = bad.stops_reading(self.keeps_rejects);
            let BadRow { position, error, consequence } = bad;
            let text = decoder.row_text(batch, position);
            out.send_event(Event::BadRow {
                offset: position.offset.into(),
                error,
                text,
                consequence,
            })?;
            if stops {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
