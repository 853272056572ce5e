//! Boards that are chosen before any is written, held at a bit a cell.

use rustc_hash::FxHashSet;

use crate::base::simd::{Cpu, WINDOW, window_of};
use crate::base::{Error, Result, grouped};

const MAX_HELD_BOARDS: u64 = 100_000_000;
const MAX_HELD_CELLS: u64 = 1 << 33;

pub(super) fn check_room(boards: u64, mean_length: usize) -> Result<()> {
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

pub(super) fn words_of(board: &[u8], plus: u8) -> impl Iterator<Item = u64> {
    board.chunks(WINDOW).map(move |cells| Cpu::ANY.find(&window_of::<WINDOW>(cells), [plus], 0))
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
        Self { words: boards.concat(), stride: 1 + length.div_ceil(64) }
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
        self.words.extend([fingerprint].into_iter().chain(words_of(board, plus)));
    }

    pub(super) fn give_back_above(&mut self, boards: u64, seen: &mut FxHashSet<u64>) {
        let kept = self.len().min(boards) as usize * self.stride;
        self.words
            .drain(kept..)
            .step_by(self.stride)
            .for_each(|fingerprint| _ = seen.remove(&fingerprint));
    }
}
