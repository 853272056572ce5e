//! Every board, or one board for each position, in dictionary order with `+` before `-`.

use rustc_hash::FxHashSet;

use super::exhaustive::{free_cells, key_count};
use super::packed::{PackedBoards, check_memory};
use super::request::GenerateRequest;
use crate::base::{Buffer, Result, fnv_hash};
use crate::game::{EqualGames, Key};
use crate::pipeline::evaluate::unique_key::UniqueKey;

pub(super) fn nth_board(index: u64, length: usize) -> u64 {
    !index.reverse_bits() >> (64 - length)
}

/// The boards of each length, unless all are wanted. A position is listed at the first length that
/// holds it.
pub(super) fn chosen_boards(request: &GenerateRequest) -> Result<Option<Vec<PackedBoards>>> {
    let (variant, last) = (&request.job.engine.variant, *request.lengths.end());
    let by_position = matches!(request.unique, Some(UniqueKey::Key | UniqueKey::Game));
    if !by_position && request.excluded.is_empty() {
        return Ok(None);
    }
    check_memory(
        if by_position { key_count(variant, last) } else { 2u64.saturating_pow(last as u32 + 1) },
        last,
    )?;
    let (mut equal_games, mut seen) =
        (EqualGames::new(variant.rules.clone()), FxHashSet::default());
    let live: Vec<_> = (1..=last).rev().filter(|&run| variant.rules.has_move(run)).collect();
    let list = |length: usize| {
        let mut chosen = PackedBoards::new(length);
        let mut offer = |board: &[u8]| {
            if request.unique == Some(UniqueKey::Game) || !request.excluded.is_empty() {
                let game = fnv_hash(
                    equal_games
                        .simplest(&Key::of_board(board, request.symbols, variant))
                        .text()
                        .bytes(),
                );
                if request.excludes(game)
                    || (request.unique == Some(UniqueKey::Game) && !seen.insert(game))
                {
                    return Ok(());
                }
            }
            chosen.push(0, board, request.symbols.plus);
            request.job.engine.interrupt.check()
        };
        if !by_position {
            let mut board = Buffer::default();
            for index in 0..1 << length {
                board.clear();
                request.bits_to_cells.append(length, || nth_board(index, length), &mut board);
                offer(&board)?;
            }
            return Ok(chosen);
        }
        if variant.circular && variant.rules.ring_has_move(length) {
            offer(&vec![request.symbols.plus; length])?;
        }
        let walk =
            ListedKeys { request, length, may_be_padded: length == *request.lengths.start() };
        walk.extend(&mut Vec::new(), &live, free_cells(variant, length), &mut offer)
            .map(|()| chosen)
    };
    request.lengths.clone().map(list).collect::<Result<_>>().map(Some)
}

struct ListedKeys<'a> {
    request: &'a GenerateRequest<'a>,
    length: usize,
    /// Whether positions that fit a shorter board are listed here.
    may_be_padded: bool,
}

impl ListedKeys<'_> {
    /// Adds runs from `live`, longest first and each with a `-` after it.
    fn extend(
        &self,
        board: &mut Vec<u8>,
        live: &[usize],
        free_cells: usize,
        offer: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let (before, symbols) = (board.len(), self.request.symbols);
        for (index, &run) in
            live.iter().enumerate().skip(live.partition_point(|&run| run >= free_cells))
        {
            board.extend(std::iter::repeat_n(symbols.plus, run).chain([symbols.minus]));
            self.extend(board, &live[index..], free_cells - run - 1, offer)?;
            board.truncate(before);
        }
        if free_cells == 0 || self.may_be_padded {
            board.resize(before.max(self.length), symbols.minus);
            offer(&board[..self.length])?;
            board.truncate(before);
        }
        Ok(())
    }
}
