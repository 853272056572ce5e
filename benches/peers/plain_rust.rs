//! The main job as a Rust programmer would first write it: csv, serde and rayon.
//!
//! Usage: plain_rust moves|verdicts INPUT OUTPUT

use std::error::Error;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

const CHUNK_ROWS: usize = 4096;
const LONGEST_RUN: usize = 500;

#[derive(Deserialize)]
struct Row {
    id: u64,
    board: String,
}

#[derive(Serialize)]
struct Moves<'a> {
    id: u64,
    board: &'a str,
    length: usize,
    plus_count: usize,
    run_count: usize,
    longest_run: usize,
    move_count: usize,
    moves: String,
}

#[derive(Serialize)]
struct Verdict<'a> {
    id: u64,
    board: &'a str,
    outcome: &'static str,
    grundy: u32,
}

fn runs(board: &str) -> impl Iterator<Item = usize> {
    board.split('-').map(str::len).filter(|&run| run > 0)
}

fn moves(Row { id, board }: &Row) -> Moves<'_> {
    let starts = (1..board.len()).filter(|&end| &board[end - 1..=end] == "++");
    let next: Vec<_> =
        starts.map(|end| [&board[..end - 1], "--", &board[end + 1..]].concat()).collect();
    Moves {
        id: *id,
        board,
        length: board.len(),
        plus_count: runs(board).sum(),
        run_count: runs(board).count(),
        longest_run: runs(board).max().unwrap_or(0),
        move_count: next.len(),
        moves: next.join(" "),
    }
}

fn run_values() -> Vec<u32> {
    let mut values = vec![0u32; 2];
    for run in 2..=LONGEST_RUN {
        let seen = (0..=run - 2)
            .fold(0u64, |seen, left| seen | 1 << (values[left] ^ values[run - 2 - left]));
        values.push(seen.trailing_ones());
    }
    values
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, job, input, output] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: plain_rust moves|verdicts INPUT OUTPUT".into());
    };
    let (mut reader, mut writer) =
        (csv::Reader::from_path(input)?, csv::Writer::from_path(output)?);
    let (mut rows, values) = (reader.deserialize(), run_values());
    loop {
        let chunk: Vec<Row> = rows.by_ref().take(CHUNK_ROWS).collect::<Result<_, _>>()?;
        if chunk.is_empty() {
            return Ok(writer.flush()?);
        }
        if job == "moves" {
            let results: Vec<_> = chunk.par_iter().map(moves).collect();
            results.iter().try_for_each(|result| writer.serialize(result))?;
        } else {
            let verdicts = chunk.par_iter().map(|Row { id, board }| {
                let grundy = runs(board).fold(0, |value, run| value ^ values[run]);
                Verdict {
                    id: *id,
                    board,
                    outcome: if grundy == 0 { "lose" } else { "win" },
                    grundy,
                }
            });
            verdicts.collect::<Vec<_>>().iter().try_for_each(|result| writer.serialize(result))?;
        }
    }
}
