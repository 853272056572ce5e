//! One board, explained for a person.

use std::fmt::Write as _;
use std::io::Write as _;
use std::sync::Arc;

use clap::builder::styling::{AnsiColor, Style};

use super::commands::Show;
use crate::error::{Error, Result, counted, grouped, quoted};
use crate::game::{Cells, Engine, Needs, Solver, Step, clean};

const MAX_BYTES: usize = 64 << 20;
const LABEL: Style = Style::new().bold();
const FLIPPED: Style = AnsiColor::Yellow.on_default().bold();
const WIN: Style = AnsiColor::Green.on_default().bold();
const LOSE: Style = AnsiColor::Red.on_default().bold();

pub(super) fn run(show: &Show) -> Result<()> {
    // So that `--++` is a board, a mistyped flag has to be one too.
    if show.board.starts_with('-')
        && show.board.trim_start_matches('-').starts_with(char::is_alphabetic)
        && !show.symbols.symbols.spell(show.board.as_bytes())
    {
        return Err(Error::usage(format!(
            "{} is neither a flag of show nor a board",
            quoted(&show.board)
        ))
        .help("see flipgame show --help"));
    }
    let mut board = Vec::new();
    if !show.board.is_empty() {
        clean(show.board.as_bytes(), show.symbols.symbols, &mut board)?;
    }
    let (engine, cells) = (
        show.game.options().engine(Arc::default()),
        Cells::new(&board, board.len(), show.symbols.symbols),
    );
    let text = moves(&engine, cells)? + &perfect_play(&engine, cells);
    anstream::stdout().write_all(text.as_bytes()).map_err(Error::output)
}

fn check_size(lines: usize, cells: Cells) -> Result<()> {
    if lines.saturating_mul(cells.len + 64) <= MAX_BYTES {
        return Ok(());
    }
    Err(Error::limit(format!(
        "{} of {} cells are past the limit of {} MiB",
        counted(lines as u64, "line"),
        grouped(cells.len),
        MAX_BYTES >> 20
    ))
    .help("use flipgame analyze --columns outcome,move_starts,winning_starts"))
}

fn field(text: &mut String, name: &str, value: impl std::fmt::Display) {
    let _ = writeln!(text, "{LABEL}{name:<8}{LABEL:#} {value}");
}

fn moves(engine: &Arc<Engine>, cells: Cells) -> Result<String> {
    let mut solver = Solver::new(engine, Needs::GRUNDY | Needs::KEY);
    solver.load(cells)?;
    let move_count = solver.position.move_count;
    check_size(move_count, cells)?;
    let mut text = String::new();
    field(&mut text, "board", String::from_utf8_lossy(cells.bytes()));
    field(&mut text, "rules", &engine.variant);
    field(
        &mut text,
        "runs",
        format_args!(
            "{} (key {})",
            runs(cells, engine.variant.circular),
            String::from_utf8_lossy(solver.key_text())
        ),
    );
    let (value, outcome) = (solver.grundy(), solver.outcome());
    let style = if outcome.is_win() { WIN } else { LOSE };
    field(
        &mut text,
        "verdict",
        format_args!("{style}{outcome}{style:#} for the player to move (Grundy value {value})"),
    );
    let winning = solver.winning_moves().count();
    field(
        &mut text,
        "moves",
        format_args!(
            "{}, of which {} {}",
            grouped(move_count),
            grouped(winning),
            if winning == 1 { "wins" } else { "win" }
        ),
    );
    for (step, value) in solver.valued_moves() {
        let name =
            if value.outcome().is_win() { String::new() } else { format!("  {WIN}winning{WIN:#}") };
        let _ = writeln!(text, "  {}  value {value}{name}", move_line(cells, step));
    }
    Ok(text)
}

/// The lengths of all runs, from the left. On a ring the first and the last may be one.
fn runs(cells: Cells, circular: bool) -> String {
    let mut runs: Vec<_> =
        cells.bytes().split(|&cell| cell == cells.symbols.minus).map(<[u8]>::len).collect();
    if let ([first, .., last], true) = (&mut runs[..], circular) {
        *last += std::mem::take(first);
    }
    let runs: Vec<_> = runs.iter().filter(|&&run| run > 0).map(usize::to_string).collect();
    if runs.is_empty() { "none".into() } else { runs.join(" ") }
}

/// The next board, the same again with the flipped cells in brackets, and where the move starts.
fn move_line(cells: Cells, step: Step) -> String {
    let mut next = cells.bytes().to_vec();
    step.flip(&mut next, cells.symbols.minus);
    let next = String::from_utf8_lossy(&next);
    let flipped = |cells: &str| format!("{FLIPPED}[{cells}]{FLIPPED:#}");
    let (start, end) = (step.start, step.start + step.width);
    let marked = match end.checked_sub(cells.len).filter(|&wrapped| wrapped > 0) {
        Some(wrapped) => format!(
            "{}{}{}",
            flipped(&next[..wrapped]),
            &next[wrapped..start],
            flipped(&next[start..])
        ),
        None => format!("{}{}{}  ", &next[..start], flipped(&next[start..end]), &next[end..]),
    };
    format!("{next}   {marked} start {start:<0$}", cells.len.saturating_sub(1).to_string().len())
}

fn perfect_play(engine: &Arc<Engine>, cells: Cells) -> String {
    let (mut solver, mut text) = (Solver::new(engine, Needs::REMOTENESS), String::new());
    let plies = solver
        .load(cells)
        .map(|()| solver.remoteness())
        .and_then(|plies| check_size(plies as usize, cells).map(|()| plies));
    let plies = match plies {
        Ok(plies) => plies,
        Err(error) => {
            field(
                &mut text,
                "play",
                format_args!("perfect play is not shown: {} (see --search-limit)", error.cause()),
            );
            return text;
        }
    };
    let winner = if (plies % 2 == 1) != engine.variant.misere { "first" } else { "second" };
    field(
        &mut text,
        "play",
        format_args!(
            "perfect play lasts {plies} {}, and the {winner} player wins",
            if plies == 1 { "ply" } else { "plies" }
        ),
    );
    // The first board's limit covers all that follow from it.
    solver.lift_search_limit();
    let mut board = cells.bytes().to_vec();
    for ply in 1..=plies {
        let cells = Cells::new(&board, board.len(), cells.symbols);
        let Ok(Some(step)) = solver.load(cells).map(|()| solver.best_move()) else { break };
        let player = if ply % 2 == 1 { "first" } else { "second" };
        let _ = writeln!(text, "  {}  ply {ply}, {player} player", move_line(cells, step));
        let minus = cells.symbols.minus;
        step.flip(&mut board, minus);
    }
    text
}
