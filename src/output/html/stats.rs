//! The figures that a summary is made of.

use std::collections::BTreeMap;

use crate::game::Grundy;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stats {
    pub(crate) boards: u64,
    pub(crate) wins: u64,
    pub(crate) terminal: u64,
    moves: u64,
    pub(crate) max_moves: u64,
}

impl Stats {
    #[inline(always)]
    pub(crate) fn add(&mut self, moves: usize, wins: bool) {
        let moves = moves as u64;
        self.absorb(Self {
            boards: 1,
            wins: wins.into(),
            terminal: (moves == 0).into(),
            moves,
            max_moves: moves,
        });
    }

    #[inline(always)]
    pub(crate) fn absorb(&mut self, other: Self) {
        self.boards += other.boards;
        self.wins += other.wins;
        self.terminal += other.terminal;
        self.moves += other.moves;
        self.max_moves = self.max_moves.max(other.max_moves);
    }

    pub(crate) fn losses(&self) -> u64 {
        self.boards - self.wins
    }

    pub(crate) fn win_rate(&self) -> Option<f64> {
        (self.boards > 0).then(|| self.wins as f64 / self.boards as f64)
    }

    pub(crate) fn mean_moves(&self) -> Option<f64> {
        (self.boards > 0).then(|| self.moves as f64 / self.boards as f64)
    }
}

/// The boards by each of the numbers that a report plots.
#[derive(Debug, Default)]
pub(crate) struct Distributions {
    pub(super) by_length: BTreeMap<u64, Stats>,
    pub(super) by_moves: BTreeMap<u64, Stats>,
    pub(super) by_grundy: BTreeMap<u64, Stats>,
}

impl Distributions {
    fn all(&mut self) -> [&mut BTreeMap<u64, Stats>; 3] {
        [&mut self.by_length, &mut self.by_moves, &mut self.by_grundy]
    }

    pub(crate) fn add(&mut self, length: usize, moves: usize, value: Grundy) {
        for (groups, number) in
            self.all().into_iter().zip([length as u64, moves as u64, value.get().into()])
        {
            groups.entry(number).or_default().add(moves, value.outcome().is_win());
        }
    }

    pub(crate) fn absorb(&mut self, mut part: Self) {
        for (groups, more) in self.all().into_iter().zip(part.all()) {
            more.iter()
                .for_each(|(&number, &stats)| groups.entry(number).or_default().absorb(stats));
        }
    }
}
