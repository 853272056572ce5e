//! The masks and the text encoder against a plain twin, on boards that span words.

use serde_json::{Value, json};

use crate::brute_force::Game;
use crate::scratch::{pipe, run};

const LONGEST: usize = 140;

/// The runs of a row, or of a ring that has a `-`.
fn runs(board: &str, game: Game) -> Vec<usize> {
    let cut = board.find('-').filter(|_| game.circular).unwrap_or(0);
    let row = [&board[cut..], &board[..cut]].concat();
    row.split('-').map(str::len).filter(|&run| run > 0).collect()
}

fn moves(board: &str, game: Game) -> Vec<(usize, String)> {
    let (mut found, len) = (Vec::new(), board.len());
    for start in 0..len {
        for (width, digit) in (1..=len).zip(game.rules[2..].bytes()) {
            let cells = (start..start + width).map(|cell| cell % len);
            let mut next = board.as_bytes().to_vec();
            if (game.circular || start + width <= len)
                && cells.clone().all(|cell| next[cell] == b'+')
            {
                cells.for_each(|cell| next[cell] = b'-');
                let next = String::from_utf8(next).unwrap();
                if (digit - b'0') >> (runs(&next, game).len() + 1 - runs(board, game).len()) & 1
                    == 1
                {
                    found.push((start, next));
                }
            }
        }
    }
    found
}

fn value(board: &str, game: Game, of_run: &[usize]) -> usize {
    runs(board, game).iter().fold(0, |value, &run| value ^ of_run[run])
}

fn record(id: usize, board: &str, game: Game, of_run: &[usize]) -> Value {
    let (runs, moves, grundy) = (runs(board, game), moves(board, game), value(board, game, of_run));
    let winning: Vec<_> = moves.iter().filter(|step| value(&step.1, game, of_run) == 0).collect();
    json!({
        "id": id.to_string(), "board": board, "length": board.len(),
        "plus_count": runs.iter().sum::<usize>(), "run_count": runs.len(),
        "longest_run": runs.iter().max().unwrap_or(&0), "move_count": moves.len(),
        "moves": moves.iter().map(|step| &step.1).collect::<Vec<_>>(),
        "move_starts": moves.iter().map(|step| step.0).collect::<Vec<_>>(),
        "outcome": if grundy == 0 { "lose" } else { "win" }, "grundy": grundy,
        "winning_move_count": winning.len(),
        "winning_moves": winning.iter().map(|step| &step.1).collect::<Vec<_>>(),
    })
}

fn as_cell(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(as_cell).collect::<Vec<_>>().join(" "),
        other => other.to_string(),
    }
}

fn check(boards: &[String], game: Game) {
    let (row, mut of_run) = (Game { circular: false, ..game }, Vec::new());
    for run in 0..=LONGEST + 1 {
        let next: Vec<_> =
            moves(&"+".repeat(run), row).iter().map(|step| value(&step.1, row, &of_run)).collect();
        of_run.push((0..).find(|value| !next.contains(value)).unwrap());
    }
    let records: Vec<_> =
        boards.iter().enumerate().map(|(id, board)| record(id, board, game, &of_run)).collect();
    let table = |names: &str, separator: &str| {
        let line = |record: &Value| {
            names.split(',').map(|name| as_cell(&record[name])).collect::<Vec<_>>().join(separator)
                + "\n"
        };
        names.replace(',', separator) + "\n" + &records.iter().map(line).collect::<String>()
    };
    let input = table("id,board", ",");
    for columns in [
        "length,plus_count,run_count,longest_run,move_count,moves",
        "outcome,grundy",
        "winning_moves,grundy,length,outcome,plus_count,run_count,longest_run,move_count,winning_move_count,move_starts,moves",
    ] {
        let words = format!("analyze {} --columns {columns}", game.flags());
        for (keep, format, separator) in
            [("id,board", "csv", ","), ("board,id", "tsv", "\t"), ("id", "csv", ",")]
        {
            let found = pipe(&format!("{words} --keep {keep} --format {format}"), &input).ok();
            assert!(found == table(&format!("{keep},{columns}"), separator), "{words} {keep}");
        }
        let lines = pipe(&format!("{words} --format jsonl"), &input).ok();
        assert_eq!(lines.lines().count(), records.len());
        for (line, record) in lines.lines().zip(&records) {
            let found: Value = serde_json::from_str(line).unwrap();
            assert!(
                columns.split(',').chain(["id", "board"]).all(|name| found[name] == record[name]),
                "{line}"
            );
        }
    }
}

#[test]
fn every_length_up_to_three_words_under_several_rules() {
    for (rules, circular) in
        [("0.07", false), ("0.07", true), ("0.04", false), ("0.137", true), ("0.77", false)]
    {
        for (longest, density) in [(31, 0.6), (63, 0.5), (63, 0.97), (LONGEST, 0.9)] {
            let words =
                format!("generate --length 1..{longest} --count 280 --seed 3 --density {density}");
            let mut boards = run(&words).column("board");
            // A `-` keeps a ring from being full. Rows get one only at times, to reach the last
            // cell.
            for (index, board) in boards.iter_mut().enumerate() {
                board.insert(
                    index % board.len(),
                    if circular || index % 2 == 0 { '-' } else { '+' },
                );
            }
            check(&boards, Game { rules, circular, misere: false });
        }
    }
}
