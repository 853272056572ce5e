//! A board reduced to what decides its game: the lengths of the runs that have a move, without
//! their positions.

use crate::game::{Masks, Rules, Symbols, Variant};

/// The first word of a key's text.
const RUNS: &str = "runs";
const RING: &str = "ring";

/// `count` runs of `len` cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Runs {
    pub(crate) len: u32,
    pub(crate) count: u32,
}

/// The runs that have a move, longest first, or a full ring that has one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Key {
    runs: Vec<Runs>,
    is_ring: bool,
}

impl Key {
    pub(crate) fn runs(&self) -> &[Runs] {
        &self.runs
    }

    /// The cells of the full ring, if the board is one.
    pub(crate) fn ring(&self) -> Option<usize> {
        self.is_ring.then(|| self.longest())
    }

    pub(crate) fn longest(&self) -> usize {
        self.runs.first().map_or(0, |runs| runs.len as usize)
    }

    pub(crate) fn cells(&self) -> usize {
        self.runs.iter().map(|runs| runs.len as usize * runs.count as usize).sum()
    }

    /// The length of every run.
    pub(crate) fn lengths(&self) -> impl Iterator<Item = usize> + Clone {
        self.runs
            .iter()
            .flat_map(|runs| std::iter::repeat_n(runs.len as usize, runs.count as usize))
    }

    pub(crate) fn of_runs(lengths: impl IntoIterator<Item = usize>) -> Self {
        let mut key = Self::default();
        lengths.into_iter().for_each(|len| key.add(len));
        key
    }

    /// The key of a single board, from text that holds only `+` and `-`.
    pub(crate) fn of_board(cells: &[u8], symbols: Symbols, variant: &Variant) -> Self {
        let mut masks = Masks::default();
        masks.load(cells, std::iter::once(0..cells.len()), symbols, variant.circular);
        Self::of_row(&masks, 0, &variant.rules)
    }

    pub(in crate::game) fn of_row(masks: &Masks, row: usize, rules: &Rules) -> Self {
        let len = masks.lens[row] as usize;
        match masks.is_full_ring(row) {
            true if rules.ring_has_move(len) => Self::of_ring(len),
            true => Self::default(),
            false => Self::of_runs(masks.runs(row).filter(|&run| rules.has_move(run))),
        }
    }

    pub(crate) fn of_ring(cells: usize) -> Self {
        Self { is_ring: true, ..Self::of_runs([cells]) }
    }

    pub(crate) fn add(&mut self, len: usize) {
        self.add_many(len as u32, 1);
    }

    pub(crate) fn add_many(&mut self, len: u32, count: u32) {
        let index = self.runs.partition_point(|runs| runs.len > len);
        match self.runs.get_mut(index) {
            Some(runs) if runs.len == len => runs.count += count,
            _ => self.runs.insert(index, Runs { len, count }),
        }
    }

    /// The key without one run of `len` cells. The result is never a ring.
    pub(crate) fn without(&self, len: usize) -> Self {
        let less =
            |runs: &Runs| Runs { count: runs.count - u32::from(runs.len as usize == len), ..*runs };
        let runs = self.runs.iter().map(less).filter(|runs| runs.count > 0).collect();
        Self { runs, is_ring: false }
    }

    /// The `key` column: `runs:3:2` or `ring:5`.
    pub(crate) fn text(&self) -> String {
        let mut text = String::from(if self.is_ring { RING } else { RUNS });
        for len in self.lengths() {
            text.push(':');
            text.push_str(itoa::Buffer::new().format(len));
        }
        text
    }
}

/// A text that begins as `Key::text` does. Its lengths have not been checked.
pub(crate) struct KeyText<'a> {
    pub(crate) is_ring: bool,
    pub(crate) lengths: Vec<&'a str>,
}

impl<'a> KeyText<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let mut parts = text.split(':');
        let is_ring = match parts.next()? {
            RUNS => false,
            RING => true,
            _ => return None,
        };
        Some(Self { is_ring, lengths: parts.collect() })
    }
}
