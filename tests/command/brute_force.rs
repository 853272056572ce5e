//! Every column straight from the rules, on whole boards. It shares no code or theory with the
//! product.

use std::collections::{BTreeMap, BTreeSet};

use crate::scratch::Record;

#[derive(Clone, Copy, Debug)]
pub struct Game {
    pub rules: &'static str,
    pub circular: bool,
    pub misere: bool,
}

impl Game {
    pub const FLIP: Self = Self { rules: "0.07", circular: false, misere: false };

    pub fn every_way(rules: &'static str) -> [Self; 4] {
        [(false, false), (true, false), (false, true), (true, true)]
            .map(|(circular, misere)| Self { rules, circular, misere })
    }

    pub fn flags(self) -> String {
        let flag = |is_set, name| if is_set { name } else { "" };
        format!(
            "--rules {} {} {}",
            self.rules,
            flag(self.circular, "--circular"),
            flag(self.misere, "--misere")
        )
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub start: usize,
    pub width: usize,
    pub next: usize,
}

#[derive(Clone, Debug, Default)]
pub struct Solved {
    pub moves: Vec<Move>,
    pub wins: bool,
    pub grundy: usize,
    remoteness: usize,
    best: Option<usize>,
    plies: (usize, usize),
    games: u128,
    win_chance: f64,
    mean_plies: f64,
}

/// All boards of one length. Bit `i` of a board's number is set where cell `i` is `+`.
pub struct Boards {
    game: Game,
    len: usize,
    pub solved: Vec<Solved>,
}

impl Boards {
    /// A move lowers a board's number, so each board's next boards are solved before it.
    pub fn solve(game: Game, len: usize) -> Self {
        let mut boards = Self { game, len, solved: Vec::new() };
        for board in 0..1 << len {
            boards.solved.push(boards.solve_one(board));
        }
        boards
    }

    pub fn text(&self, board: usize) -> String {
        (0..self.len).map(|cell| if board >> cell & 1 == 1 { '+' } else { '-' }).collect()
    }

    fn runs(&self, board: usize) -> Vec<usize> {
        let text = self.text(board);
        let cut = text.find('-').filter(|_| self.game.circular).unwrap_or(0);
        [&text[cut..], &text[..cut]]
            .concat()
            .split('-')
            .map(str::len)
            .filter(|&run| run > 0)
            .collect()
    }

    fn moves(&self, board: usize) -> Vec<Move> {
        let mut moves: Vec<Move> = Vec::new();
        for start in 0..self.len {
            for (width, digit) in (1..=self.len).zip(self.game.rules[2..].bytes()) {
                let cells: usize = (start..start + width).map(|cell| 1 << (cell % self.len)).sum();
                if board & cells == cells && (self.game.circular || start + width <= self.len) {
                    let next = board - cells;
                    let pieces = self.runs(next).len() + 1 - self.runs(board).len();
                    if (digit - b'0') >> pieces & 1 == 1
                        && moves.iter().all(|other| other.next != next)
                    {
                        moves.push(Move { start, width, next });
                    }
                }
            }
        }
        moves
    }

    fn solve_one(&self, board: usize) -> Solved {
        let (moves, misere) = (self.moves(board), self.game.misere);
        if moves.is_empty() {
            return Solved {
                wins: misere,
                grundy: misere.into(),
                games: 1,
                win_chance: u8::from(misere).into(),
                ..Solved::default()
            };
        }
        let next = || moves.iter().map(|step| &self.solved[step.next]);
        let wins = next().any(|next| !next.wins);
        let rank = |step: &&Move| match &self.solved[step.next] {
            next if wins => (next.wins, next.remoteness),
            next => (false, usize::MAX - next.remoteness),
        };
        let best = moves.iter().min_by_key(rank).unwrap().next;
        let mean = |value: fn(&Solved) -> f64| next().map(value).sum::<f64>() / moves.len() as f64;
        Solved {
            wins,
            grundy: (0..).find(|&value| next().all(|next| next.grundy != value)).unwrap(),
            remoteness: 1 + self.solved[best].remoteness,
            best: Some(best),
            plies: (
                1 + next().map(|next| next.plies.0).min().unwrap(),
                1 + next().map(|next| next.plies.1).max().unwrap(),
            ),
            games: next().map(|next| next.games).sum(),
            win_chance: 1.0 - mean(|next| next.win_chance),
            mean_plies: 1.0 + mean(|next| next.mean_plies),
            moves: moves.clone(),
        }
    }

    fn reachable(&self, board: usize) -> BTreeSet<usize> {
        let (mut seen, mut waiting) = (BTreeSet::from([board]), vec![board]);
        while let Some(board) = waiting.pop() {
            waiting.extend(
                self.solved[board]
                    .moves
                    .iter()
                    .map(|step| step.next)
                    .filter(|&next| seen.insert(next)),
            );
        }
        seen
    }

    /// The boards that are first reached after 0, 1, 2, … moves.
    pub fn layers(&self, board: usize) -> Vec<BTreeSet<usize>> {
        let (mut seen, mut layers) = (BTreeSet::from([board]), vec![BTreeSet::from([board])]);
        loop {
            let moves =
                layers[layers.len() - 1].iter().flat_map(|&board| &self.solved[board].moves);
            let layer: BTreeSet<_> =
                moves.map(|step| step.next).filter(|&next| seen.insert(next)).collect();
            if layer.is_empty() {
                return layers;
            }
            layers.push(layer);
        }
    }

    fn perft(&self, board: usize) -> Vec<u64> {
        let (mut ways, mut counts) = (BTreeMap::from([(board, 1)]), Vec::new());
        while !ways.is_empty() {
            counts.push(ways.values().sum());
            for (board, sequences) in std::mem::take(&mut ways) {
                for step in &self.solved[board].moves {
                    *ways.entry(step.next).or_default() += sequences;
                }
            }
        }
        counts
    }

    fn best_line(&self, board: usize) -> Vec<String> {
        let line = std::iter::successors(self.solved[board].best, |&board| self.solved[board].best);
        line.map(|board| self.text(board)).collect()
    }

    fn key(&self, board: usize) -> String {
        if self.game.circular && board + 1 == 1 << self.len {
            return if self.solved[board].moves.is_empty() {
                "runs".into()
            } else {
                format!("ring:{}", self.len)
            };
        }
        let mut runs = self.runs(board);
        runs.retain(|run| !self.solved[(1 << run) - 1].moves.is_empty());
        runs.sort();
        runs.iter().rev().fold("runs".into(), |key, run| format!("{key}:{run}"))
    }

    pub fn record(&self, board: usize) -> Record {
        let (solved, runs, reachable) =
            (&self.solved[board], self.runs(board), self.reachable(board));
        let (all, mut winning) = (&solved.moves, solved.moves.clone());
        winning.retain(|step| !self.solved[step.next].wins);
        let list = |moves: &[Move], item: &dyn Fn(&Move) -> String| {
            moves.iter().map(item).collect::<Vec<_>>().join(" ")
        };
        let numbers = [
            ("length", self.len),
            ("plus_count", runs.iter().sum()),
            ("run_count", runs.len()),
            ("longest_run", runs.iter().copied().max().unwrap_or(0)),
            ("move_count", all.len()),
            ("grundy", solved.grundy),
            ("winning_move_count", winning.len()),
            ("remoteness", solved.remoteness),
            ("min_plies", solved.plies.0),
            ("max_plies", solved.plies.1),
            ("reachable_count", reachable.len()),
            (
                "terminal_count",
                reachable.iter().filter(|&&board| self.solved[board].moves.is_empty()).count(),
            ),
        ];
        let texts = [
            ("board", self.text(board)),
            ("key", self.key(board)),
            ("position_counts", spaced(self.layers(board).iter().map(BTreeSet::len))),
            ("perft", spaced(self.perft(board))),
            ("best_line", spaced(self.best_line(board))),
            ("outcome", if solved.wins { "win" } else { "lose" }.into()),
            ("moves", list(all, &|step| self.text(step.next))),
            ("move_starts", list(all, &|step| step.start.to_string())),
            ("move_widths", list(all, &|step| step.width.to_string())),
            ("move_grundies", list(all, &|step| self.solved[step.next].grundy.to_string())),
            ("winning_moves", list(&winning, &|step| self.text(step.next))),
            ("winning_starts", list(&winning, &|step| step.start.to_string())),
            ("winning_widths", list(&winning, &|step| step.width.to_string())),
            ("best_move", solved.best.map_or(String::new(), |best| self.text(best))),
            ("game_count", solved.games.to_string()),
            ("random_win_chance", solved.win_chance.to_string()),
            ("random_mean_plies", solved.mean_plies.to_string()),
        ];
        numbers
            .map(|(name, number)| (name, number.to_string()))
            .into_iter()
            .chain(texts)
            .map(|(name, text)| (name.into(), text))
            .collect()
    }
}

/// Every board of 1 to `longest` cells, with every column.
pub fn all_records(game: Game, longest: usize) -> Vec<Record> {
    let of_length = |len| {
        let boards = Boards::solve(game, len);
        (0..1 << len).map(move |board| boards.record(board))
    };
    (1..=longest).flat_map(of_length).collect()
}

fn spaced(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// Rows and rings, both kinds of play, several widths, and moves that depend on what they leave.
pub const SETTINGS: [Game; 7] = [
    Game::FLIP,
    Game { rules: "0.07", circular: true, misere: true },
    Game { rules: "0.77", circular: true, misere: false },
    Game { rules: "0.137", circular: false, misere: true },
    Game { rules: "0.426", circular: true, misere: false },
    Game { rules: "0.6153", circular: true, misere: false },
    Game { rules: "0.0524", circular: false, misere: false },
];
