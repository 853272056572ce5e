//! A batch of boards that a command makes from its input's boards, with their result columns.

use std::sync::Arc;

use crate::base::{Buffer, Result};
use crate::batch::{
    BATCH_ROWS, Batch, Boards, Column, ColumnRef, ColumnValues, FieldKind, NamedColumn, Span, Task,
};
use crate::game::{BitsToCells, BoardWalk, Engine, Evaluator, Needs, Symbols};
use crate::pipeline::evaluate::row_size::SLICE_BYTES;
use crate::pipeline::plan::request::{PlanRequest, RowKind};

/// `ColumnRef::Command(n)` with a lower `n` is `Column::ALL[n]` of a position. A command numbers
/// its other columns from here on.
pub(crate) const FIRST_FREE_COLUMN: usize = Column::ALL.len();

/// A result column as one of the positions.
pub(crate) fn position_column(column: Column, task: Task) -> NamedColumn {
    let number =
        Column::ALL.iter().position(|known| *known == column).expect("all columns are listed");
    NamedColumn { column: ColumnRef::Command(number), ..NamedColumn::of_board(column, task) }
}

/// Makes every result column that a request names, or may name, one of the positions.
pub(crate) fn ask_about_positions(request: &mut PlanRequest, written: &[Column]) {
    request.results.extend(written.iter().map(|&column| position_column(column, request.task)));
    request
        .unwritten
        .extend(Column::ALL.iter().map(|&column| position_column(column, request.task)));
    request.of_positions = written.into();
    request.row_kind = RowKind::Position;
}

pub(crate) struct Positions {
    pub(crate) batch: Batch,
    evaluator: Evaluator,
    /// The row of the input's batch that each comes from.
    pub(crate) origins: Vec<usize>,
    task: Task,
    spelling: BitsToCells,
}

impl Clone for Positions {
    /// Another thread starts with an empty batch.
    fn clone(&self) -> Self {
        Self::new(&self.evaluator.engine, self.batch.symbols, self.task)
    }
}

impl Positions {
    pub(crate) fn new(engine: &Arc<Engine>, symbols: Symbols, task: Task) -> Self {
        let batch = Batch {
            symbols,
            circular: engine.variant.circular,
            columns: vec![0],
            ..Batch::default()
        };
        let evaluator = Evaluator::without_search_limit(engine);
        Self { batch, evaluator, origins: Vec::new(), task, spelling: BitsToCells::new(symbols) }
    }

    pub(crate) fn clear(&mut self) {
        self.batch.text.clear();
        self.batch.begin(1);
        self.batch.is_plain = true;
        self.origins.clear();
    }

    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.batch.rows == BATCH_ROWS || self.batch.text.len() >= SLICE_BYTES as usize / 4
    }

    /// Takes the next boards of a walk, up to `most`. Returns how many it has taken.
    pub(crate) fn push_from(&mut self, walk: &mut BoardWalk, most: u64, origin: usize) -> usize {
        let batch = &mut self.batch;
        let most = most.min((BATCH_ROWS - batch.rows) as u64) as usize;
        let mut start = batch.text.len();
        let count = walk.write_next(most, &self.spelling, &mut batch.text);
        let len = (batch.text.len() - start) / count;
        for span in &mut batch.spans[batch.rows..][..count] {
            *span = Span::new(start, start + len, FieldKind::Text);
            start += len;
        }
        batch.rows += count;
        self.origins.resize(batch.rows, origin);
        count
    }

    #[inline(always)]
    pub(crate) fn push(&mut self, cells: &Buffer, origin: usize) {
        let batch = &mut self.batch;
        let start = batch.text.len();
        batch.text.append_padded(cells.padded(), cells.len());
        batch.spans[batch.rows] = Span::new(start, start + cells.len(), FieldKind::Text);
        batch.rows += 1;
        self.origins.push(origin);
    }

    /// Ends the batch. Without `needs`, only the text of its boards may be used.
    pub(crate) fn finish(&mut self, needs: Option<Needs>) -> Result<()> {
        self.batch.text.pad();
        let Some(needs) = needs else { return Ok(()) };
        self.batch.load_masks();
        self.evaluator.evaluate_one(&self.batch.masks, needs)
    }

    pub(crate) fn boards(&self) -> Boards<'_> {
        Boards { batch: &self.batch, evaluator: &self.evaluator, task: self.task }
    }

    pub(crate) fn values(&self, number: usize) -> ColumnValues<'_> {
        (Column::ALL[number].compute)(self.boards())
    }
}
