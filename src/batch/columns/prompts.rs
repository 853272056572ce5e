//! The columns `prompt` and `explanation`: a question about a board, and its worked solution.

use super::boards::{Boards, Task};
use crate::base::Buffer;
use crate::batch::next_boards::{NextBoards, frame};
use crate::batch::rows::Batch;
use crate::batch::text::{FieldKind, Text};
use crate::batch::values::ColumnValues;
use crate::game::values::RunValues;
use crate::game::{Masks, Move, Symbols, Variant};

pub(crate) fn prompts(boards: Boards) -> ColumnValues<'static> {
    let rules = describe_game(&boards.evaluator.engine.variant, boards.batch.symbols);
    let question = match boards.task {
        Task::Move => {
            "Find a winning move; if no move wins, make any legal move. \
                       Give the board after your move, or none if you cannot move."
        }
        Task::Outcome => "Do you win or lose if both players play perfectly? Say win or lose.",
        Task::Moves => {
            "List the board after each legal move, with spaces between them, \
                        or say none if you cannot move."
        }
    };
    let cells = boards.batch.fields(Batch::BOARD);
    texts((0..boards.batch.rows).map(|row| {
        let board = String::from_utf8_lossy(cells.field(row));
        format!(
            "{rules} It is your turn, on the board {board} . {question} \
             Put your final answer between <answer> and </answer>."
        )
    }))
}

pub(crate) fn explanations(boards: Boards) -> ColumnValues<'static> {
    let longest = boards.batch.masks.longest_runs();
    texts((0..boards.batch.rows).map(|row| {
        let needs_values = boards.task != Task::Moves;
        let values = needs_values
            .then(|| boards.evaluator.engine.values(longest[row] as usize).ok())
            .flatten();
        Solution { boards, row, runs: boards.batch.masks.runs(row).collect(), values }.text()
    }))
}

fn texts(texts: impl Iterator<Item = String>) -> ColumnValues<'static> {
    ColumnValues::Text(Text::of(texts.map(|text| (text, FieldKind::Text))))
}

/// The rules, as each prompt begins with them.
pub(crate) fn describe_game(variant: &Variant, symbols: Symbols) -> String {
    let (plus, minus) = (char::from(symbols.plus), char::from(symbols.minus));
    let shape = if variant.circular {
        "ring of cells, whose last cell touches the first"
    } else {
        "row of cells"
    };
    let moves = variant.rules.flips().iter().map(|flip| {
        let cells = match flip.width {
            1 => format!("turn one {plus} into {minus}"),
            width => format!("turn {width} adjacent {plus} into {minus}"),
        };
        let leavings = ["nothing", "one piece", "two pieces"].into_iter().enumerate();
        let allowed: Vec<_> =
            leavings.filter(|&(pieces, _)| flip.leaves(pieces)).map(|left| left.1).collect();
        match allowed.len() {
            3 => cells,
            _ => format!("{cells}, if that leaves {} of the run", allowed.join(" or ")),
        }
    });
    format!(
        "Two players take turns on a {shape}. Each cell is {plus} or {minus}, and a run is a whole \
         group of adjacent {plus}. A move is to {}. Whoever cannot move {}.",
        moves.collect::<Vec<_>>().join("; or to "),
        if variant.misere { "wins" } else { "loses" }
    )
}

fn joined<T: ToString>(items: impl Iterator<Item = T>, gap: &str) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(gap)
}

struct Solution<'a> {
    boards: Boards<'a>,
    row: usize,
    runs: Vec<usize>,
    /// The values of runs in normal play, unless this board's runs are past their limit.
    values: Option<RunValues>,
}

impl Solution<'_> {
    fn variant(&self) -> &Variant {
        &self.boards.evaluator.engine.variant
    }

    fn is_won(&self) -> bool {
        self.boards.evaluator.values[self.row] != 0
    }

    fn is_full_ring(&self) -> bool {
        self.boards.batch.masks.is_full_ring(self.row)
    }

    fn text(&self) -> String {
        let runs = match self.runs[..] {
            [] => "The board has no run.".into(),
            [cells] if self.is_full_ring() => {
                format!("The board is a full ring of length {cells}.")
            }
            [cells] => format!("The board has one run, of length {cells}."),
            _ => format!("The runs have the lengths {}.", joined(self.runs.iter(), ", ")),
        };
        let (reasoning, answer) = match self.boards.task {
            Task::Moves => self.all_moves(),
            Task::Move => self.best_play(),
            Task::Outcome => {
                (self.best_play().0, if self.is_won() { "win" } else { "lose" }.into())
            }
        };
        format!("{runs} {reasoning} <answer>{answer}</answer>")
    }

    fn all_moves(&self) -> (String, String) {
        let (moves, cells) = (&self.boards.evaluator.moves, self.boards.batch.fields(Batch::BOARD));
        let total = moves.counts()[self.row];
        if total == 0 {
            return ("There is no legal move.".into(), "none".into());
        }
        let mut list = Buffer::default();
        NextBoards::new(&cells, self.boards.batch.symbols.minus).append_lists::<{ frame::SPACED }>(
            moves,
            &[self.row],
            &mut list,
        );
        let counts = self.runs.iter().map(|&run| self.variant().rules.move_count(run));
        let reasoning = match self.runs.len() {
            1 => format!("The number of legal moves is {total}."),
            _ => format!(
                "A move stays inside one run, so the number of legal moves is {} = {total}.",
                joined(counts, " + ")
            ),
        };
        (reasoning, String::from_utf8_lossy(list.trim_ascii_end()).into())
    }

    /// Why the board is won or lost, and the board after the first winning or legal move.
    fn best_play(&self) -> (String, String) {
        let evaluator = self.boards.evaluator;
        let moves = if self.is_won() { &evaluator.winning_moves } else { &evaluator.moves };
        let Some(step) = moves.first(self.row) else {
            let end = if self.is_won() { "wins" } else { "loses" };
            return (
                format!("There is no legal move, and whoever cannot move {end}."),
                "none".into(),
            );
        };
        let next = self.after(step);
        let reasoning = match &self.values {
            Some(values) if !self.variant().misere => self.by_values(values, &next),
            _ => self.by_checking_moves(&next),
        };
        (reasoning, next)
    }

    fn after(&self, step: Move) -> String {
        let cells = self.boards.batch.fields(Batch::BOARD);
        let next = NextBoards::new(&cells, self.boards.batch.symbols.minus)
            .after_moves(&[self.row], [Some(step)].into_iter());
        String::from_utf8_lossy(next.field(0)).into()
    }

    fn runs_of(&self, board: &str) -> Vec<usize> {
        let mut masks = Masks::default();
        let whole = std::iter::once(0..board.len());
        masks.load(board.as_bytes(), whole, self.boards.batch.symbols, self.variant().circular);
        masks.runs(0).collect()
    }

    fn by_values(&self, values: &RunValues, next: &str) -> String {
        let sum = |runs: &[usize]| {
            let total = values.of_runs(runs.iter().copied());
            match runs.len() {
                0 | 1 => total.to_string(),
                _ => format!(
                    "{} = {total}",
                    joined(runs.iter().map(|&run| values.of_run(run)), " xor ")
                ),
            }
        };
        let value = if self.is_full_ring() {
            format!(
                "The first move leaves at most one run, which gives the ring the Grundy value {}.",
                values.of_ring(&self.variant().rules, self.runs[0])
            )
        } else {
            format!(
                "The board's Grundy value is the xor of the values of its runs: {}.",
                sum(&self.runs)
            )
        };
        if !self.is_won() {
            return format!(
                "{value} From the value 0, every move leaves a value above 0, so the player to move loses."
            );
        }
        let left = self.runs_of(next);
        let lengths = match left.len() {
            0 => "no run".into(),
            _ => format!("the run lengths {}", joined(left.iter(), ", ")),
        };
        format!(
            "{value} The player to move wins by making it 0. The move to {next} leaves {lengths}, \
             and so the value {}.",
            sum(&left)
        )
    }

    fn by_checking_moves(&self, next: &str) -> String {
        let values = self.values.as_ref().filter(|_| !self.is_full_ring()).map_or(String::new(), |values| {
            let values = joined(self.runs.iter().map(|&run| values.of_run(run)), ", ");
            format!("In normal play the values would be {values}, but in misère play their xor does not decide. ")
        });
        let evaluator = self.boards.evaluator;
        let (all, winning) =
            (evaluator.moves.counts()[self.row], evaluator.winning_moves.counts()[self.row]);
        let conclusion = if self.is_won() {
            format!("The first of those gives {next} , so the player to move wins.")
        } else {
            "So the player to move loses.".into()
        };
        format!(
            "{values}Solving the board after each legal move shows that {winning} of {all} \
             leave the opponent a lost board. {conclusion}"
        )
    }
}
