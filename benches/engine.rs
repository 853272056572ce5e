//! Times the move generator, the values, the search and the CSV path on seeded boards.
//!
//! Each benchmark checks its answer, so that a fast wrong one cannot pass. `benches/compare.py`
//! times whole programs beside their peers.

use divan::Bencher;
use divan::counter::{BytesCount, ItemsCount};
use flipgame::jobs::{self, Generate, Values};
use flipgame::jobs::{Analyze, Input};
use flipgame::{Board, Game, GameOptions, SolverKind};

fn main() {
    divan::main();
}

/// The CSV of `count` random boards, the same on every machine.
fn seeded_csv(count: u64, cells: usize, density: f64) -> Vec<u8> {
    let mut options = Generate::default();
    options.length = cells..=cells;
    options.count = Some(count);
    options.density = density;
    options.seed = Some(1);
    let mut csv = Vec::new();
    jobs::generate(Vec::new(), flipgame::jobs::Output::Writer(&mut csv), &options).unwrap();
    csv
}

fn boards_of(csv: &[u8]) -> Vec<Board> {
    let rows = str::from_utf8(csv).unwrap().lines().skip(1);
    rows.map(|row| row.split_once(',').unwrap().1.parse().unwrap()).collect()
}

/// The plain count of moves, which the benchmarks check against.
fn count_pairs(boards: &[Board]) -> u64 {
    let pairs = boards.iter().flat_map(|board| board.as_bytes().windows(2));
    pairs.filter(|pair| pair == b"++").count() as u64
}

#[divan::bench(args = [32, 500])]
fn next_states(bencher: Bencher, cells: usize) {
    let (game, boards) = (Game::default(), boards_of(&seeded_csv(1000, cells, 0.5)));
    let expected = count_pairs(&boards);
    bencher.counter(ItemsCount::new(boards.len())).bench(|| {
        let moves: usize = boards.iter().map(|board| game.next_states(board).len()).sum();
        assert_eq!(moves as u64, expected);
    });
}

/// The period is that of OEIS A071430.
#[divan::bench(sample_count = 10)]
fn values_and_period_of_0_16() {
    let mut options = Values::default();
    options.game.rules = "0.16".parse().unwrap();
    options.up_to = 510_000;
    options.period = true;
    let mut table = Vec::new();
    jobs::values(flipgame::jobs::Output::Writer(&mut table), &options).unwrap();
    assert!(table.ends_with(b"0.16,149459,105351\n"));
}

/// Each round starts with an empty table, and must agree with the Grundy values.
#[divan::bench(sample_count = 20)]
fn search(bencher: Bencher) {
    let boards = boards_of(&seeded_csv(100, 64, 0.95));
    let mut options = GameOptions::default();
    options.solver = SolverKind::Search;
    bencher.counter(ItemsCount::new(boards.len())).bench(|| {
        let game = Game::new(&options);
        for board in &boards {
            assert_eq!(game.outcome(board).unwrap(), board.outcome());
        }
    });
}

#[divan::bench(args = [false, true], sample_count = 20)]
fn csv_to_csv(bencher: Bencher, solve: bool) {
    let csv = seeded_csv(500_000, 20, 0.5);
    let expected = count_pairs(&boards_of(&csv));
    let mut options = Analyze::default();
    options.solve = solve;
    bencher.counter(BytesCount::of_slice(&csv)).bench(|| {
        let boards = vec![Input::Reader(Box::new(&csv[..]))];
        let summary = flipgame::analyze(
            boards,
            flipgame::jobs::Output::Writer(&mut std::io::sink()),
            &options,
        )
        .unwrap();
        assert_eq!((summary.boards, summary.moves), (500_000, expected));
    });
}
