//! Reads a whole input in different ways, for the tests and the fuzzer to compare.

use super::{Block, BlockSize, Input, InputOptions, Source};
use crate::record::Row;

/// Each row with its line: its cells, the board clean, or the cause of its fault.
type Lines = Vec<(u64, Result<Vec<String>, String>)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Way {
    Batches,
    PlainRows,
    /// Every row through the slow reader.
    Records,
}

/// The column names and the rows, or the error that keeps the input from being read.
pub(crate) fn read(
    bytes: &[u8],
    block_bytes: usize,
    way: Way,
) -> Result<(Vec<String>, Lines), String> {
    let input = Input::Stream(String::new(), Box::new(bytes));
    let (mut source, layout) =
        Source::open(vec![input], InputOptions::default(), Default::default())
            .map_err(|error| error.to_string())?;
    let cells = |row: Row| {
        let cell =
            |column| if column == layout.board { row.board.bytes() } else { row.cell(column) };
        (0..layout.names.len())
            .map(|column| String::from_utf8(cell(column).into()).expect("cells are UTF-8"))
            .collect()
    };
    let (mut block, mut lines, mut first_line) = (Block::default(), Lines::new(), 0);
    let size = BlockSize { output_bytes: 2 * block_bytes, repeats_boards: false };
    'blocks: while source.read(&mut block, size).map_err(|error| error.to_string())?.is_some() {
        first_line = block.first_place.map_or(first_line, |place| place.number());
        let as_text: Vec<_> = (0..layout.names.len()).collect();
        let mut rows = block.rows(&as_text).map_err(|error| error.to_string())?;
        if way == Way::Records {
            rows.distrust();
        }
        loop {
            let line = first_line + rows.finish().0;
            if let Some(batch) =
                if way == Way::Batches { rows.batch(crate::simd::Cpu::ANY) } else { None }
            {
                lines.extend((line..).zip((0..batch.len()).map(|row| Ok(cells(batch.row(row))))));
                continue;
            }
            let Some(row) = rows.next() else { break };
            let row = row.map(cells).map_err(|error| error.cause().to_string());
            lines.push((first_line + rows.last_offset(), row));
            if !rows.is_on_track() {
                break 'blocks;
            }
        }
        first_line += rows.finish().0;
    }
    Ok((layout.names.clone(), lines))
}

/// Panics unless every way of reading `bytes` gives the same, in blocks large and small.
pub(crate) fn check_ways_agree(bytes: &[u8], small_block: usize) {
    let expected = read(bytes, 1 << 20, Way::Records);
    // A read that fails midway may or may not come before a row that ends the job.
    let agrees = |other: &Result<_, String>| {
        *other == expected
            || [other, &expected]
                .iter()
                .any(|read| read.as_ref().is_err_and(|error| error.contains(" data is ")))
    };
    for (block_bytes, way) in
        [(1 << 20, Way::Batches), (small_block, Way::PlainRows), (400 + small_block, Way::Batches)]
    {
        let found = read(bytes, block_bytes, way);
        assert!(
            agrees(&found),
            "{way:?} in blocks of {block_bytes}:\n{found:?}\nbut\n{expected:?}"
        );
    }
}
