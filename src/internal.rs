//! For this repository's own command, Python package and benchmarks. Not part of the API: it may
//! change in any release.

pub use crate::cli::run as run_command;
pub use crate::game::Watch;

/// Analyses an Arrow stream. Returns the batches, of which the first is empty, and the summary.
#[cfg(feature = "arrow")]
pub fn analyze_table(
    table: Box<dyn arrow_array::RecordBatchReader + Send>,
    options: &crate::AnalyzeOptions,
    watch: std::sync::Arc<Watch>,
) -> Result<(Vec<arrow_array::RecordBatch>, crate::Summary), crate::Error> {
    let mut batches = Vec::new();
    let summary = options.run(
        crate::input::Input::Table(table),
        crate::output::Target::Batches(&mut batches),
        watch,
    )?;
    Ok((batches, summary))
}

/// The place of the board column in an Arrow stream, judged by its first rows.
#[cfg(feature = "arrow")]
pub fn find_board_column(
    table: Box<dyn arrow_array::RecordBatchReader + Send>,
    board_column: Option<String>,
) -> Result<usize, crate::Error> {
    use crate::input::{Input, InputOptions, Source};
    let options = InputOptions { board_column, ..Default::default() };
    Ok(Source::open(vec![Input::Table(table)], options, Default::default())?.1.board)
}

/// The kernels, each summed over many boards.
pub mod kernels {
    use crate::game::{Cells, Position, Symbols, Variant, mask};
    use crate::{GameOptions, simd};

    /// Runs a kernel of batches over all masks.
    #[inline(always)]
    fn sum(masks: &[u64], kernel: impl Fn(&[u64], &mut [u8])) -> u64 {
        simd::tuned(
            #[inline(always)]
            |_| {
                let (mut sum, mut results) = (0, [0; crate::record::BATCH_ROWS]);
                for batch in masks.chunks(results.len()) {
                    kernel(batch, &mut results);
                    sum +=
                        results[..batch.len()].iter().map(|&result| u64::from(result)).sum::<u64>();
                }
                sum
            },
        )
    }

    pub fn plus_cells(boards: &[[u8; 64]]) -> u64 {
        simd::tuned(
            #[inline(always)]
            |cpu| {
                let mut sum = 0;
                for board in boards {
                    sum += u64::from(
                        mask::leading_board(cpu, board, Symbols::default()).0.count_ones(),
                    );
                }
                sum
            },
        )
    }

    pub fn longest_runs(masks: &[u64]) -> u64 {
        sum(masks, mask::longest_runs)
    }

    /// Returns the kernel, so that its table is made outside the timing.
    pub fn grundy_values() -> impl Fn(&[u64]) -> u64 + Sync {
        let values = GameOptions::default()
            .engine(Default::default())
            .run_values()
            .expect("the default game");
        move |masks| {
            sum(
                masks,
                #[inline(always)]
                |masks, results| values.grundy_values(masks, results),
            )
        }
    }

    pub fn general_moves(boards: &[[u8; 64]]) -> u64 {
        let mut position = Position::new(&Variant::default());
        let count = |board: &[u8; 64]| {
            position.load(Cells::new(board, board.len(), Symbols::default()));
            position.moves().count() as u64
        };
        boards.iter().map(count).sum()
    }
}
