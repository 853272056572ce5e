//! The columns that depend on a board's key alone, remembered for the batches of the Flip Game.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Column, Sink};
use crate::game::{Cells, Engine, Solver, Step, mask};
use crate::record::{Batch, PerRow};

/// Holds any such value of a board of 64 cells: the longest is a count of under 50 digits.
pub(crate) const TEXT_BYTES: usize = 64;
const MAX_KEYS: usize = 8192;

pub(super) const COLUMNS: &[Column] = &[
    Column::Key,
    Column::MinPlies,
    Column::MaxPlies,
    Column::ReachableCount,
    Column::TerminalCount,
    Column::GameCount,
    Column::RandomWinChance,
    Column::RandomMeanPlies,
];

#[derive(Clone, Copy, Debug)]
enum Typed {
    Int(u64),
    Float(f64),
    Word,
}

/// One value, as `Column::write` gave it and as text.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Remembered {
    pub(crate) text: [u8; TEXT_BYTES],
    pub(crate) len: u8,
    typed: Typed,
}

impl Remembered {
    pub(super) fn write(&self, sink: &mut impl Sink) {
        match self.typed {
            Typed::Int(value) => sink.int(value),
            Typed::Float(value) => sink.float(value),
            Typed::Word => sink.word(&self.text[..self.len.into()]),
        }
    }
}

#[derive(Debug)]
pub(super) struct Keyed {
    solver: Solver,
    columns: Vec<(Column, Memory)>,
    places: FxHashMap<u64, u16>,
    /// Where each row's key stands in every column's memory.
    pub(super) rows: PerRow<u16>,
}

impl Keyed {
    /// `None` if no column is of this kind.
    pub(super) fn new(columns: &[Column], engine: &Arc<Engine>) -> Option<Self> {
        let columns: Vec<_> =
            columns.iter().copied().filter(|column| COLUMNS.contains(column)).collect();
        (!columns.is_empty()).then(|| Self {
            solver: Solver::new(engine, Column::needs_of(&columns)),
            columns: columns.iter().map(|&column| (column, Memory(Vec::new()))).collect(),
            places: FxHashMap::default(),
            rows: [0; _],
        })
    }

    #[inline(always)]
    pub(super) fn look_up(&mut self, batch: &Batch) {
        if self.places.len() > MAX_KEYS {
            self.places.clear();
            self.columns.iter_mut().for_each(|(_, memory)| memory.0.clear());
        }
        for row in 0..batch.len() {
            let code = mask::key_code(batch.boards.masks[row]);
            self.rows[row] = self
                .places
                .get(&code)
                .copied()
                .unwrap_or_else(|| self.remember(code, batch.board(row)));
        }
    }

    #[cold]
    fn remember(&mut self, code: u64, cells: Cells) -> u16 {
        self.solver
            .load(cells)
            .expect("64 cells of the Flip Game are within these columns' limits");
        self.columns
            .iter_mut()
            .for_each(|(column, memory)| column.write(&mut self.solver, cells, memory));
        let place = self.places.len() as u16;
        self.places.insert(code, place);
        place
    }

    pub(super) fn memory(&self, column: Column) -> Option<&[Remembered]> {
        self.columns.iter().find(|entry| entry.0 == column).map(|(_, memory)| &memory.0[..])
    }
}

#[derive(Debug)]
struct Memory(Vec<Remembered>);

impl Memory {
    fn keep(&mut self, text: &[u8], typed: Typed) {
        let mut value = Remembered { text: [0; _], len: text.len() as u8, typed };
        value.text[..text.len()].copy_from_slice(text);
        self.0.push(value);
    }
}

impl Sink for Memory {
    fn int(&mut self, value: u64) {
        self.keep(itoa::Buffer::new().format(value).as_bytes(), Typed::Int(value));
    }

    fn float(&mut self, value: f64) {
        self.keep(format!("{value:.9}").as_bytes(), Typed::Float(value));
    }

    fn word(&mut self, word: &[u8]) {
        self.keep(word, Typed::Word);
    }

    fn null(&mut self) {
        unreachable!("every key has a value");
    }

    fn boolean(&mut self, _: bool) {
        unreachable!("no column of a key is a truth value");
    }

    fn board(&mut self, _: Cells, _: Option<Step>) {
        unreachable!("a board depends on more than its key");
    }

    fn ints(&mut self, _: impl Iterator<Item = u64>) {
        unreachable!("a list depends on more than the key");
    }

    fn boards(&mut self, _: Cells, _: impl Iterator<Item = Step>) {
        unreachable!("a list depends on more than the key");
    }
}
