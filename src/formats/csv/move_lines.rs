//! The rows of `per_move`, where a board's own fields are encoded once and copied for each move.

use crate::base::Buffer;
use crate::base::simd::{self, WINDOW, window_of};
use crate::batch::Text;
use crate::game::{Move, MoveSet};

/// A board may have up to this many cells, and its fields this many bytes.
pub(crate) const MAX_CELLS: usize = 32;
pub(crate) const MAX_PREFIX: usize = 4 * WINDOW;
/// All that writing one row may touch.
const SPARE_PER_ROW: usize = MAX_PREFIX + 2 * WINDOW;

pub(crate) struct MoveLines<'a> {
    /// The fields of each board as one line, in a padded buffer, and where each line ends.
    pub(crate) prefixes: &'a Buffer,
    pub(crate) ends: &'a [usize],
    pub(crate) boards: &'a Text<'a>,
    pub(crate) moves: &'a MoveSet,
    pub(crate) minus: u8,
    pub(crate) separator: u8,
}

impl MoveLines<'_> {
    /// Appends the prefix, `move_start`, `move_width` and `next_board` for each move.
    pub(crate) fn write(&self, out: &mut Buffer) {
        let Self { minus, separator, .. } = *self;
        // Each number is between two separators. Its length counts only the first.
        let numbers: [([u8; 4], usize); MAX_CELLS + 1] =
            std::array::from_fn(|number| match number as u8 {
                digit @ ..10 => ([separator, b'0' + digit, separator, 0], 2),
                two => ([separator, b'0' + two / 10, b'0' + two % 10, separator], 3),
            });
        simd::tuned(
            #[inline(always)]
            |_| {
                let mut start = 0;
                for (board, &end) in self.ends.iter().enumerate() {
                    let prefix = &self.prefixes.padded()[start..];
                    let (window, prefix_len) =
                        (window_of::<WINDOW>(prefix), (end - start).min(MAX_PREFIX));
                    start = end + 1;
                    let span = self.boards.spans[board];
                    let cells =
                        window_of::<MAX_CELLS>(&self.boards.bytes.padded()[span.start as usize..]);
                    let (len, count) =
                        (span.len().min(MAX_CELLS), self.moves.counts()[board] as usize);
                    if count == 0 {
                        out.append_padded(prefix, prefix_len);
                        out.append(&[separator, separator, separator, b'\n']);
                        continue;
                    }
                    let (spare, mut written) =
                        (out.spare(count * (prefix_len + len + 8) + SPARE_PER_ROW), 0);
                    self.moves.for_each(
                        board,
                        #[inline(always)]
                        |step: Move| {
                            let row: &mut [u8; SPARE_PER_ROW] = spare[written..]
                                .first_chunk_mut()
                                .expect("the spare bytes hold every row");
                            row[..WINDOW].copy_from_slice(&window);
                            if prefix_len > WINDOW {
                                row[..prefix_len].copy_from_slice(&prefix[..prefix_len]);
                            }
                            let mut at = prefix_len;
                            for (text, text_len) in [numbers[step.start], numbers[step.width]] {
                                row[at..at + 4].copy_from_slice(&text);
                                at += text_len % 4;
                            }
                            let next_board = &mut row[at + 1..][..MAX_CELLS + 1];
                            next_board[..MAX_CELLS].copy_from_slice(&cells);
                            step.flip(next_board, len, minus);
                            next_board[len] = b'\n';
                            written += at + len + 2;
                        },
                    );
                    out.advance(written);
                }
            },
        );
    }
}
