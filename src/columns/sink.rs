//! Where values go: the types that a result can have, and what takes them.

use crate::game::{Cells, Outcome, Step};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    Float,
    Bool,
    /// Text of ours, which never needs quotes or a guard.
    Word,
    Board,
    Ints,
    Boards,
}

/// Takes the values of a row, one for each column in turn.
pub(crate) trait Sink {
    fn null(&mut self);
    fn int(&mut self, value: u64);
    fn float(&mut self, value: f64);
    fn boolean(&mut self, value: bool);
    fn word(&mut self, word: &[u8]);
    /// The board, after `step` if there is one.
    fn board(&mut self, cells: Cells, step: Option<Step>);
    fn ints(&mut self, values: impl Iterator<Item = u64>);
    /// The board after each step.
    fn boards(&mut self, cells: Cells, steps: impl Iterator<Item = Step>);

    #[inline(always)]
    fn outcome(&mut self, outcome: Outcome) {
        self.word(outcome.name().as_bytes());
    }
}

/// Counts the bytes that values take in CSV, with a separator each, and writes nothing.
#[derive(Debug, Default)]
pub(crate) struct Measure {
    pub(crate) bytes: u64,
}

impl Measure {
    fn list(&mut self, sizes: impl Iterator<Item = u64>) {
        self.bytes += sizes.map(|size| size + 1).sum::<u64>().max(1);
    }
}

fn digits(value: u64) -> u64 {
    u64::from(value.checked_ilog10().unwrap_or(0)) + 1
}

impl Sink for Measure {
    fn null(&mut self) {
        self.bytes += 1;
    }

    fn int(&mut self, value: u64) {
        self.bytes += digits(value) + 1;
    }

    fn float(&mut self, value: f64) {
        self.bytes += digits(value as u64) + 11;
    }

    fn boolean(&mut self, value: bool) {
        self.word(if value { b"true" } else { b"false" });
    }

    fn word(&mut self, word: &[u8]) {
        self.bytes += word.len() as u64 + 1;
    }

    fn board(&mut self, cells: Cells, _: Option<Step>) {
        self.word(cells.bytes());
    }

    fn ints(&mut self, values: impl Iterator<Item = u64>) {
        self.list(values.map(digits));
    }

    fn boards(&mut self, cells: Cells, steps: impl Iterator<Item = Step>) {
        self.list(steps.map(|_| cells.len as u64));
    }
}
