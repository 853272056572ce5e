//! The main job in short form: one reader, one writer and the common options.

use std::io::{Read, Write};

use super::Summary;
use super::analyze::Analyze;
use crate::base::Error;
use crate::batch::Format;
use crate::game::GameOptions;
use crate::input::Input;
use crate::output::{FormulaGuard, Output};

/// What [`analyze`] reads and writes. [`jobs::Analyze`](Analyze) has all the options.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct AnalyzeOptions {
    /// The game.
    pub game: GameOptions,
    /// Adds `outcome`, `grundy`, `winning_move_count` and `winning_moves`.
    pub solve: bool,
    /// The result columns, in place of the default ones.
    pub columns: Option<Vec<String>>,
    /// Writes one row for each move.
    pub per_move: bool,
    /// The name or number of the board column. It is detected if `None`.
    pub board_column: Option<String>,
    /// The input columns to carry; all if `None`.
    pub keep: Option<Vec<String>>,
    /// The format of the input. It is detected if `None`.
    pub input_format: Option<Format>,
    /// The format of the output.
    pub format: Format,
    /// Which cells are guarded against spreadsheets.
    pub formula_guard: FormulaGuard,
    /// The number of threads; 0 is one for each core.
    pub threads: usize,
}

/// Analyses every board of `input` in parallel, and writes the rows to `output` in their order.
///
/// The first bad row is the error; `output` then holds the rows before it.
///
/// ```
/// let mut options = flipgame::AnalyzeOptions::default();
/// options.columns = Some(vec!["moves".into(), "outcome".into()]);
/// let mut output = Vec::new();
/// let summary = flipgame::analyze("id,board\n1,+++\n".as_bytes(), &mut output, &options)?;
/// assert_eq!(output, b"id,board,moves,outcome\n1,+++,--+ +--,win\n");
/// assert_eq!((summary.boards, summary.wins), (1, Some(1)));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn analyze(
    input: impl Read + Send,
    mut output: impl Write + Send,
    options: &AnalyzeOptions,
) -> Result<Summary, Error> {
    let mut all = Analyze {
        game: options.game.clone(),
        solve: options.solve,
        columns: options.columns.clone(),
        per_move: options.per_move,
        keep: options.keep.clone(),
        ..Analyze::default()
    };
    all.input.board_column = options.board_column.clone();
    all.input.format = options.input_format;
    all.output.format = Some(options.format);
    all.output.formula_guard = options.formula_guard;
    all.run.threads = options.threads;
    super::analyze::analyze(vec![Input::Reader(Box::new(input))], Output::Writer(&mut output), &all)
}
