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

/// The kernels, each summed over many boards.
pub mod kernels {
    use crate::game::{Cells, Position, Symbols, Variant, mask};
    use crate::{GameOptions, simd};

    #[inline(always)]
    fn sum<T>(items: &[T], kernel: impl Fn(&T) -> u64) -> u64 {
        simd::tuned(
            #[inline(always)]
            || {
                let mut sum = 0;
                for item in items {
                    sum += kernel(item);
                }
                sum
            },
        )
    }

    pub fn plus_cells(boards: &[[u8; 64]]) -> u64 {
        sum(boards, |board| mask::leading_board(board, Symbols::default()).0.count_ones().into())
    }

    pub fn longest_runs(masks: &[u64]) -> u64 {
        sum(masks, |&board| mask::longest_run(board) as u64)
    }

    /// Returns the kernel, so that its table is made outside the timing.
    pub fn grundy_values() -> impl Fn(&[u64]) -> u64 + Sync {
        let values = GameOptions::default()
            .engine(Default::default())
            .run_values()
            .expect("the default game");
        move |masks| sum(masks, |&board| values.grundy(board).get().into())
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
