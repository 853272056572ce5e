//! Goes through every board or every key of a length, in random order, once drawing finds no new
//! one.

use super::random::RandomCells;
use super::request::GenerateRequest;
use crate::base::{Buffer, Result, simd};
use crate::game::Variant;

const MAX_ENUMERATED_CELLS: usize = 24;
const MAX_ENUMERATED_KEYS: u64 = 1_000_000;
/// Keys are counted for boards up to this long; longer ones have too many to run out.
const MAX_COUNTED_CELLS: usize = 2000;

pub(super) fn can_enumerate(variant: &Variant, length: usize, by_key: bool) -> bool {
    if by_key {
        key_count(variant, length) <= MAX_ENUMERATED_KEYS
    } else {
        length <= MAX_ENUMERATED_CELLS
    }
}

/// The cells for runs with one `-` after each. The last run of a row needs none.
pub(super) fn free_cells(variant: &Variant, length: usize) -> usize {
    length + usize::from(!variant.circular)
}

/// The keys of the boards of this length, except that of a full ring.
pub(super) fn key_count(variant: &Variant, length: usize) -> u64 {
    if length > MAX_COUNTED_CELLS {
        return u64::MAX;
    }
    variant.rules.count_keys(free_cells(variant, length), length, 1).last().copied().unwrap_or(1)
}

/// Calls `visit` with every board for as long as it returns true.
pub(super) fn boards(
    request: &GenerateRequest,
    stream: &mut RandomCells,
    length: usize,
    mut visit: impl FnMut(&[u8]) -> Result<bool>,
) -> Result<()> {
    let (all, keys) = (simd::low_bits(length), [(); 3].map(|()| stream.word()));
    // Each step can be undone, so every board comes exactly once.
    let scramble = |board: u64, key: &u64| {
        let board = board.wrapping_mul(key | 1).wrapping_add(key >> 32) & all;
        board ^ board >> length.div_ceil(2)
    };
    let mut cells = Buffer::default();
    for index in 0..=all {
        cells.clear();
        request.bits_to_cells.append(length, || keys.iter().fold(index, scramble), &mut cells);
        if !visit(&cells)? {
            break;
        }
    }
    Ok(())
}

/// Calls `visit` with a board of every key for as long as it returns true.
pub(super) fn keys(
    request: &GenerateRequest,
    stream: &mut RandomCells,
    length: usize,
    mut visit: impl FnMut(&[u8]) -> Result<bool>,
) -> Result<()> {
    let (variant, symbols) = (&request.job.engine.variant, request.symbols);
    let live: Vec<_> = (1..=length).filter(|&run| variant.rules.has_move(run)).collect();
    // Each key is an earlier one and a further run: (the earlier one, the run's index, the free
    // cells).
    let mut tree = vec![(0, live.len(), free_cells(variant, length))];
    let mut parent = 0;
    while let Some(&(_, longest, free_cells)) = tree.get(parent) {
        let fitting = live.iter().take(longest + 1).take_while(|&&run| run < free_cells);
        tree.extend(fitting.enumerate().map(|(index, run)| (parent, index, free_cells - run - 1)));
        parent += 1;
    }
    let mut order: Vec<_> = (0..tree.len() + usize::from(variant.circular)).collect();
    stream.shuffle(&mut order);
    let (mut parts, mut cells) = (Vec::new(), Vec::new());
    for mut key in order {
        // A part is a run and its `-`; a run of 0 is a spare `-`. The entry past the tree is the
        // full ring.
        parts.clear();
        match tree.get(key) {
            Some(node) => parts.resize(node.2, 0),
            None => (parts, key) = (vec![length], 0),
        }
        while key != 0 {
            parts.push(live[tree[key].1]);
            key = tree[key].0;
        }
        stream.shuffle(&mut parts);
        cells.clear();
        cells.extend(
            parts
                .iter()
                .flat_map(|&run| std::iter::repeat_n(symbols.plus, run).chain([symbols.minus])),
        );
        if !visit(&cells[..length])? {
            break;
        }
    }
    Ok(())
}
