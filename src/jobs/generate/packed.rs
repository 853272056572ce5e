//! Boards that are chosen before any is written, held at a bit a cell.

use rustc_hash::FxHashSet;

use crate::base::{Error, Result, grouped};
use crate::game::words_of;

const MAX_HELD_BOARDS: u64 = 100_000_000;
const MAX_HELD_CELLS: u64 = 1 << 33;

pub(super) fn check_memory(boards: u64, mean_length: usize) -> Result<()> {
    if boards <= MAX_HELD_BOARDS && boards * mean_length as u64 <= MAX_HELD_CELLS {
        return Ok(());
    }
    let cause = format!(
        "`unique` holds at most {} boards and {} cells",
        grouped(MAX_HELD_BOARDS),
        grouped(MAX_HELD_CELLS)
    );
    Err(Error::limit(cause)
        .help("ask for fewer, or draw a `count` without it: long boards hardly ever repeat"))
}

/// Boards of one length, each as its fingerprint and then its cells.
#[derive(Clone, Debug, Default)]
pub(super) struct PackedBoards {
    words: Vec<u64>,
    stride: usize,
}

impl PackedBoards {
    pub(super) fn new(length: usize) -> Self {
        Self::joined(length, &[])
    }

    pub(super) fn joined(length: usize, boards: &[&[u64]]) -> Self {
        let stride = 1 + length.div_ceil(64);
        let mut words = Vec::with_capacity(boards.len() * stride);
        // Word by word, since a call to copy costs more than the few words of a board.
        boards.iter().copied().flatten().for_each(|&word| words.push(word));
        Self { words, stride }
    }

    pub(super) fn len(&self) -> u64 {
        (self.words.len() / self.stride) as u64
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = &[u64]> {
        self.words.chunks(self.stride)
    }

    pub(super) fn cells(&self, index: usize) -> &[u64] {
        &self.words[index * self.stride..][1..self.stride]
    }

    pub(super) fn push(&mut self, fingerprint: u64, board: &[u8], plus: u8) {
        self.words.push(fingerprint);
        words_of(board, plus).for_each(|word| self.words.push(word));
    }

    pub(super) fn give_back_above(&mut self, boards: u64, seen: &mut FxHashSet<u64>) {
        let kept = self.len().min(boards) as usize * self.stride;
        self.words
            .drain(kept..)
            .step_by(self.stride)
            .for_each(|fingerprint| _ = seen.remove(&fingerprint));
    }
}
