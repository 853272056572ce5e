//! One board, explained for a person.

use std::fmt::Write as _;

use anstyle::{AnsiColor, Style};

use crate::base::{Error, ErrorKind, Result, counted, grouped, quoted};
use crate::game::quotient::Effort;
use crate::game::{
    Evaluator, Interrupt, KeyText, MAX_BOARD_CELLS, Masks, Move, Needs, Symbols, clean,
};
use crate::game_options::GameOptions;
use crate::pipeline::job::core_count;

const MAX_BYTES: usize = 64 << 20;
/// Unless everything is asked for, longer boards and lists are shortened.
const SHOWN_CELLS: usize = 80;
const SHOWN_LINES: usize = 40;
/// The cells that a shortened board keeps on each side of a move.
const CONTEXT_CELLS: usize = 12;
const LABEL: Style = Style::new().bold();
const FLIPPED: Style = AnsiColor::Yellow.on_default().bold();
const WIN: Style = AnsiColor::Green.on_default().bold();
const LOSE: Style = AnsiColor::Red.on_default().bold();

/// A board in its symbols, and what is found out about it.
struct EvaluatedBoard {
    cells: Vec<u8>,
    symbols: Symbols,
    masks: Masks,
    evaluator: Evaluator,
    /// Whether nothing is shortened.
    is_full: bool,
}

/// The options of [`show`].
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Show {
    /// Print every cell and every move, up to 64 MiB.
    #[arg(long)]
    pub all: bool,
    /// The characters for + and -, such as 10.
    #[arg(
        long,
        value_name = "AB",
        default_value = "+-",
        allow_hyphen_values = true,
        hide_short_help = true
    )]
    pub symbols: Symbols,
    /// The game.
    #[command(flatten)]
    pub game: GameOptions,
}

/// Explains a board: its runs, who wins and why, each move and a perfect game.
///
/// `board` may be a key such as `runs:5:4:2`, which represents its shortest board. The text holds
/// ANSI colours, which `anstream` removes where they are not wanted.
///
/// Long boards and long lists are shortened, unless `all` is set.
///
/// ```
/// let text = flipgame::jobs::show("runs:4", &Default::default())?;
/// assert!(text.contains("+--+") && text.contains("Grundy value 2"));
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn show(board: &str, options: &Show) -> Result<String, Error> {
    let Show { all: is_full, symbols, .. } = *options;
    let (mut game, mut cells) = (options.game.clone(), Vec::new());
    if let Some(key) = KeyText::parse(board.trim()) {
        game.circular |= key.is_ring;
        cells = shortest_board(&key, symbols, game.circular).ok_or_else(|| not_a_key(board))?;
    } else if !board.is_empty() {
        clean(board.as_bytes(), symbols, &mut cells)?;
    }
    let mut shown = EvaluatedBoard {
        cells,
        symbols,
        is_full,
        masks: Masks::default(),
        evaluator: Evaluator::new(&game.engine(core_count(), Interrupt::default())),
    };
    let text = shown.moves()?;
    Ok(text + &shown.perfect_play(&game))
}

/// Returns `None` if the key is malformed, or if its board would be too long.
fn shortest_board(key: &KeyText, symbols: Symbols, circular: bool) -> Option<Vec<u8>> {
    if key.is_ring && key.lengths.len() != 1 {
        return None;
    }
    let mut cells = Vec::new();
    for length in &key.lengths {
        let length = length.parse::<u32>().ok().filter(|&length| length > 0)? as usize;
        if !cells.is_empty() {
            cells.push(symbols.minus);
        }
        if length > MAX_BOARD_CELLS.saturating_sub(cells.len()) {
            return None;
        }
        cells.resize(cells.len() + length, symbols.plus);
    }
    // On a ring, one more `-` keeps the last run apart from the first.
    if circular && !key.is_ring && !cells.is_empty() {
        cells.push(symbols.minus);
    }
    (cells.len() <= MAX_BOARD_CELLS).then_some(cells)
}

fn not_a_key(text: &str) -> Error {
    let (text, limit) = (quoted(text), grouped(MAX_BOARD_CELLS));
    Error::data(format!("{text} is not the key of a board of up to {limit} cells"))
        .help("write one such as runs:5:4:2 or ring:7")
}

fn field(text: &mut String, name: &str, value: impl std::fmt::Display) {
    let _ = writeln!(text, "{LABEL}{name:<8}{LABEL:#} {value}");
}

impl EvaluatedBoard {
    fn evaluate(&mut self, needs: Needs) -> Result<()> {
        self.masks.load(
            &self.cells,
            std::iter::once(0..self.cells.len()),
            self.symbols,
            self.evaluator.engine.variant.circular,
        );
        self.evaluator.evaluate_one(&self.masks, needs)
    }

    fn check_size(&self, lines: u64) -> Result<()> {
        if !self.is_full || lines.saturating_mul(self.cells.len() as u64 + 64) <= MAX_BYTES as u64 {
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
        self.check_size(self.evaluator.moves.counts()[0])?;
        // In misère play the outcomes may be known where the values are not.
        let has_values = match self.evaluate(Needs::KEY | Needs::NEXT_VALUES) {
            Err(error) if error.kind() == ErrorKind::Limit => {
                self.evaluate(Needs::KEY | Needs::WINNING_MOVES).map(|()| false)
            }
            other => other.map(|()| true),
        }?;
        let (evaluator, mut text, runs) =
            (&self.evaluator, String::new(), self.masks.runs(0).collect::<Vec<_>>());
        field(&mut text, "board", self.shortened(&String::from_utf8_lossy(&self.cells)));
        field(&mut text, "rules", &evaluator.engine.variant);
        let key: String = evaluator.keys().map(|key| &key.text[..]).collect();
        field(
            &mut text,
            "runs",
            format_args!(
                "{} (key {})",
                if runs.is_empty() { "none".into() } else { self.joined(&runs, " ", |run| run) },
                self.shortened(&key)
            ),
        );
        let (style, outcome) = if evaluator.values[0] != 0 { (WIN, "win") } else { (LOSE, "lose") };
        let value = if has_values {
            format!(" (Grundy value {})", evaluator.values[0])
        } else {
            String::new()
        };
        field(
            &mut text,
            "verdict",
            format_args!("{style}{outcome}{style:#} for the player to move{value}"),
        );
        field(&mut text, "because", self.reason(&runs)?);
        let winning = evaluator.winning_moves.counts()[0];
        field(
            &mut text,
            "moves",
            format_args!(
                "{}, of which {} {}",
                grouped(evaluator.moves.counts()[0]),
                grouped(winning),
                if winning == 1 { "wins" } else { "win" }
            ),
        );
        self.list_moves(has_values, &mut text);
        Ok(text)
    }

    /// A shortened list has the first moves, and the first winning moves among the others.
    fn list_moves(&self, has_values: bool, text: &mut String) {
        let evaluator = &self.evaluator;
        let is_short = self.is_full || evaluator.moves.counts()[0] <= SHOWN_LINES as u64;
        let (mut index, mut shown) = (0, 0);
        evaluator.moves.for_each(0, |step| {
            let wins = evaluator.winning_moves.contains(0, step);
            if is_short || index < SHOWN_LINES / 2 || (wins && shown < SHOWN_LINES) {
                let value = if has_values {
                    format!("  value {}", evaluator.next_values[index])
                } else {
                    String::new()
                };
                let mark = if wins { format!("  {WIN}winning{WIN:#}") } else { String::new() };
                let _ = writeln!(text, "  {}{value}{mark}", self.move_line(step));
                shown += 1;
            }
            index += 1;
        });
        if shown < index {
            let _ = writeln!(
                text,
                "  … and {}; --all prints everything",
                counted((index - shown) as u64, "more move")
            );
        }
    }

    /// The two ends of a long ASCII text.
    fn shortened(&self, text: &str) -> String {
        if self.is_full || text.len() <= SHOWN_CELLS {
            return text.into();
        }
        let kept = SHOWN_CELLS * 3 / 8;
        format!(
            "{}…{} more…{}",
            &text[..kept],
            grouped(text.len() - 2 * kept),
            &text[text.len() - kept..]
        )
    }

    fn joined<T: ToString>(&self, runs: &[usize], gap: &str, shown: impl Fn(usize) -> T) -> String {
        let count = if self.is_full { runs.len() } else { runs.len().min(SHOWN_LINES) };
        let items = runs[..count].iter().map(|&run| shown(run).to_string());
        items.chain((count < runs.len()).then(|| "…".into())).collect::<Vec<_>>().join(gap)
    }

    fn reason(&self, runs: &[usize]) -> Result<String> {
        let (engine, longest) = (&self.evaluator.engine, runs.iter().copied().max().unwrap_or(0));
        let is_won = self.evaluator.values[0] != 0;
        if self.evaluator.moves.counts()[0] == 0 {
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
                    self.joined(runs, " xor ", |run| values.of_run(run)),
                    self.evaluator.values[0]
                )
            } else {
                format!("the run has the value {}", self.evaluator.values[0])
            };
            return Ok(format!("{sum}, and only 0 loses"));
        }
        let effort = if self.evaluator.was_searched() { Effort::QUICK } else { Effort::FULL };
        let quotient =
            engine.uses_theory.then(|| engine.quotient(false, longest, effort)).transpose()?;
        let Some(quotient) = quotient.filter(|quotient| longest < quotient.reach()) else {
            return Ok("a search of the play from here shows it".into());
        };
        let element = |run| quotient.of_run(run).unwrap_or(0);
        let product = runs.iter().fold(0, |product, &run| quotient.product(product, element(run)));
        let factors = self.joined(runs, " · ", |run| format!("e{}", element(run)));
        let sum = if runs.len() > 1 {
            format!("the runs are {factors} = e{product}")
        } else {
            format!("the run is {factors}")
        };
        Ok(format!(
            "in the misère quotient {sum}, which is {}one of the {} losing elements among {}",
            if is_won { "not " } else { "" },
            quotient.losing_elements(),
            quotient.order(),
        ))
    }

    /// The next board, the same again with the flipped cells in brackets, and where the move
    /// starts.
    fn move_line(&self, step: Move) -> String {
        if !self.is_full && self.cells.len() > SHOWN_CELLS {
            return self.move_in_context(step);
        }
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

    /// On a long board, only the cells around the move.
    fn move_in_context(&self, Move { start, width }: Move) -> String {
        let (len, end) = (self.cells.len(), (start + width).min(self.cells.len()));
        let (first, last) = (start.saturating_sub(CONTEXT_CELLS), (end + CONTEXT_CELLS).min(len));
        let cells = |range: std::ops::Range<usize>| String::from_utf8_lossy(&self.cells[range]);
        let before = format!("{}{}", if first > 0 { "…" } else { "" }, cells(first..start));
        let after = format!("{}{}", cells(end..last), if last < len { "…" } else { "" });
        let flipped = char::from(self.symbols.minus).to_string().repeat(width);
        let (side, digits) = (CONTEXT_CELLS + 1, (len - 1).to_string().len());
        format!(
            "{before:>side$}{FLIPPED}[{flipped}]{FLIPPED:#}{after:<side$} start {start:<digits$}"
        )
    }

    fn perfect_play(&mut self, game: &GameOptions) -> String {
        let mut text = String::new();
        let plies = self.evaluate(Needs::REMOTENESS).map(|()| self.evaluator.remoteness()[0]);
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
        self.evaluator.set_limited(false);
        for ply in 1..=plies {
            if !self.is_full && ply > SHOWN_LINES as u64 {
                let _ = writeln!(
                    text,
                    "  … and {} more; --all prints everything",
                    grouped(plies + 1 - ply)
                );
                break;
            }
            let Ok(Some(step)) =
                self.evaluate(Needs::BEST_MOVE).map(|()| self.evaluator.best_moves.first(0))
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
