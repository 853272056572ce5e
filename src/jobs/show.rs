//! One board, explained for a person.

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};

use super::job::CORES;
use crate::base::{Error, ErrorKind, Result, counted, grouped, quoted};
use crate::game::quotient::Effort;
use crate::game::{
    Engine, Evaluator, GameOptions, Interrupt, MAX_BOARD_CELLS, Masks, Move, Needs, Symbols, clean,
};

const MAX_BYTES: usize = 64 << 20;
const LABEL: Style = Style::new().bold();
const FLIPPED: Style = AnsiColor::Yellow.on_default().bold();
const WIN: Style = AnsiColor::Green.on_default().bold();
const LOSE: Style = AnsiColor::Red.on_default().bold();

/// A board in its symbols, and what is found out about it.
struct Shown {
    cells: Vec<u8>,
    symbols: Symbols,
    masks: Masks,
    found: Evaluator,
}

/// Explains a board: its runs, who wins and why, each move and a perfect game.
///
/// `board` may be a key such as `runs:5:4:2`, which stands for its shortest board. The text holds
/// ANSI colours, which `anstream` removes where they are not wanted.
///
/// ```
/// let text = flipgame::jobs::show("runs:4", Default::default(), &Default::default())?;
/// assert!(text.contains("+--+") && text.contains("Grundy value 2"));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn show(board: &str, symbols: Symbols, game: &GameOptions) -> Result<String, Error> {
    let (mut game, mut cells) = (game.clone(), Vec::new());
    match board.trim().split(':').collect::<Vec<_>>()[..] {
        [shape @ ("runs" | "ring"), ref runs @ ..] => {
            game.circular |= shape == "ring";
            cells = shortest_board(runs, symbols, game.circular && shape == "runs")
                .filter(|_| shape == "runs" || runs.len() == 1)
                .ok_or_else(|| {
                    Error::data(format!(
                        "{} is no key of a board of up to {} cells",
                        quoted(board),
                        grouped(MAX_BOARD_CELLS)
                    ))
                    .help("write one such as runs:5:4:2 or ring:7")
                })?;
        }
        _ if board.is_empty() => {}
        _ => clean(board.as_bytes(), symbols, &mut cells)?,
    }
    let mut shown = Shown {
        cells,
        symbols,
        masks: Masks::default(),
        found: Evaluator::new(&Engine::new(&game, *CORES, Interrupt::default())),
    };
    let text = shown.moves()?;
    Ok(text + &shown.perfect_play(&game))
}

fn shortest_board(runs: &[&str], symbols: Symbols, needs_gap: bool) -> Option<Vec<u8>> {
    let runs: Vec<u32> =
        runs.iter().map(|run| run.parse().ok().filter(|&run| run > 0)).collect::<Option<_>>()?;
    let is_short =
        runs.iter().map(|&run| u64::from(run) + 1).sum::<u64>() <= MAX_BOARD_CELLS as u64 + 1;
    let runs =
        runs.iter().chain(needs_gap.then_some(&0)).map(|&run| vec![symbols.plus; run as usize]);
    is_short.then(|| runs.collect::<Vec<_>>().join(&symbols.minus))
}

fn field(text: &mut String, name: &str, value: impl std::fmt::Display) {
    let _ = writeln!(text, "{LABEL}{name:<8}{LABEL:#} {value}");
}

impl Shown {
    fn evaluate(&mut self, needs: Needs) -> Result<()> {
        self.masks.load(
            &self.cells,
            std::iter::once(0..self.cells.len()),
            self.symbols,
            self.found.engine.variant.circular,
        );
        self.found.evaluate_one(&self.masks, needs)
    }

    fn check_size(&self, lines: u64) -> Result<()> {
        if lines.saturating_mul(self.cells.len() as u64 + 64) <= MAX_BYTES as u64 {
            return Ok(());
        }
        let cause = format!(
            "{} of {} cells are past the limit of {} MiB",
            counted(lines, "line"),
            grouped(self.cells.len()),
            MAX_BYTES >> 20
        );
        Err(Error::limit(cause)
            .help("use analyze with `columns=outcome,move_starts,winning_starts`"))
    }

    fn moves(&mut self) -> Result<String> {
        self.evaluate(Needs::NOTHING)?;
        self.check_size(self.found.moves.counts[0])?;
        // In misère play the outcomes may be known where the values are not.
        let has_values = match self.evaluate(Needs::KEY | Needs::NEXT_VALUES) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                self.evaluate(Needs::KEY | Needs::WINNING_MOVES).map(|()| false)
            }
            other => other.map(|()| true),
        }?;
        let (found, mut text, runs) =
            (&self.found, String::new(), self.masks.runs(0).collect::<Vec<_>>());
        field(&mut text, "board", String::from_utf8_lossy(&self.cells));
        field(&mut text, "rules", &found.engine.variant);
        let key: String = found.keys().map(|key| &key.text[..]).collect();
        field(
            &mut text,
            "runs",
            format_args!(
                "{} (key {key})",
                if runs.is_empty() { "none".into() } else { joined(&runs, " ", |run| run) }
            ),
        );
        let (style, outcome) = if found.values[0] != 0 { (WIN, "win") } else { (LOSE, "lose") };
        let value =
            if has_values { format!(" (Grundy value {})", found.values[0]) } else { String::new() };
        field(
            &mut text,
            "verdict",
            format_args!("{style}{outcome}{style:#} for the player to move{value}"),
        );
        field(&mut text, "because", self.reason(&runs)?);
        let winning = found.winning_moves.counts[0];
        field(
            &mut text,
            "moves",
            format_args!(
                "{}, of which {} {}",
                grouped(found.moves.counts[0]),
                grouped(winning),
                if winning == 1 { "wins" } else { "win" }
            ),
        );
        for (index, step) in found.moves.list(0).into_iter().enumerate() {
            let value = if has_values {
                format!("  value {}", found.next_values[index])
            } else {
                String::new()
            };
            let name = if found.winning_moves.contains(0, step) {
                format!("  {WIN}winning{WIN:#}")
            } else {
                String::new()
            };
            let _ = writeln!(text, "  {}{value}{name}", self.move_line(step));
        }
        Ok(text)
    }

    fn reason(&self, runs: &[usize]) -> Result<String> {
        let (engine, longest) = (&self.found.engine, runs.iter().copied().max().unwrap_or(0));
        let is_won = self.found.values[0] != 0;
        if self.found.moves.counts[0] == 0 {
            return Ok(format!(
                "there is no move, which {}",
                if is_won { "wins in misère play" } else { "loses" }
            ));
        } else if engine.variant.circular && longest == self.cells.len() {
            return Ok(format!(
                "{} first move on the ring leaves a losing run",
                if is_won { "some" } else { "no" }
            ));
        } else if engine.uses_values() {
            let values = engine.values(longest)?;
            let sum = if runs.len() > 1 {
                format!(
                    "the runs have the values {} = {}",
                    joined(runs, " xor ", |run| values.of_run(run)),
                    self.found.values[0]
                )
            } else {
                format!("the run has the value {}", self.found.values[0])
            };
            return Ok(format!("{sum}, and only 0 loses"));
        }
        let effort = if self.found.was_searched() { Effort::QUICK } else { Effort::FULL };
        let quotient =
            engine.uses_theory.then(|| engine.quotient(false, longest, effort)).transpose()?;
        let Some(quotient) = quotient.filter(|quotient| longest < quotient.reach()) else {
            return Ok("a search of all play from here shows it".into());
        };
        let element = |run| quotient.of_run(run).unwrap_or(0);
        let product = runs.iter().fold(0, |product, &run| quotient.product(product, element(run)));
        Ok(format!(
            "in the misère quotient the runs are {} = e{product}, which is {}one of the {} losing elements among {}",
            joined(runs, " · ", |run| format!("e{}", element(run))),
            if is_won { "not " } else { "" },
            quotient.losing_elements(),
            quotient.order(),
        ))
    }

    /// The next board, the same again with the flipped cells in brackets, and where the move starts.
    fn move_line(&self, step: Move) -> String {
        let (mut next, len) = (self.cells.clone(), self.cells.len());
        step.flip(&mut next, len, self.symbols.minus);
        let next = String::from_utf8_lossy(&next);
        let flipped = |cells: &str| format!("{FLIPPED}[{cells}]{FLIPPED:#}");
        let (start, end) = (step.start, step.start + step.width);
        let marked = match end.checked_sub(len).filter(|&wrapped| wrapped > 0) {
            Some(wrapped) => format!(
                "{}{}{}",
                flipped(&next[..wrapped]),
                &next[wrapped..start],
                flipped(&next[start..])
            ),
            None => format!("{}{}{}  ", &next[..start], flipped(&next[start..end]), &next[end..]),
        };
        format!("{next}   {marked} start {start:<0$}", len.saturating_sub(1).to_string().len())
    }

    fn perfect_play(&mut self, game: &GameOptions) -> String {
        let mut text = String::new();
        let plies = self.evaluate(Needs::REMOTENESS).map(|()| self.found.remoteness()[0]);
        let plies = match plies.and_then(|plies| self.check_size(plies).map(|()| plies)) {
            Ok(plies) => plies,
            Err(error) => {
                field(
                    &mut text,
                    "play",
                    format_args!(
                        "perfect play is not shown: {}",
                        error.with_option_style(|option| option.replace('_', " ")).reason()
                    ),
                );
                return text;
            }
        };
        let winner = if (plies % 2 == 1) != game.misere { "first" } else { "second" };
        field(
            &mut text,
            "play",
            format_args!(
                "perfect play lasts {plies} {}, and the {winner} player wins",
                if plies == 1 { "ply" } else { "plies" }
            ),
        );
        // The first board's limit covers all that follow from it.
        self.found.search_limit = u64::MAX;
        for ply in 1..=plies {
            let Ok(Some(step)) =
                self.evaluate(Needs::BEST_MOVE).map(|()| self.found.best_moves.list(0).pop())
            else {
                break;
            };
            let _ = writeln!(
                text,
                "  {}  ply {ply}, {} player",
                self.move_line(step),
                if ply % 2 == 1 { "first" } else { "second" }
            );
            let len = self.cells.len();
            step.flip(&mut self.cells, len, self.symbols.minus);
        }
        text
    }
}

fn joined<T: ToString>(runs: &[usize], gap: &str, shown: impl Fn(usize) -> T) -> String {
    runs.iter().map(|&run| shown(run).to_string()).collect::<Vec<_>>().join(gap)
}
