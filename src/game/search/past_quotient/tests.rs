//! Proofs with a quotient that is cut short, so that the search of all positions can check them.

use super::budget::Budget;
use super::tables::{TableCache, TableUse};
use super::*;
use crate::base::mix;
use crate::game::position::moves::Cut;
use crate::game::quotient::{Effort, QuotientBuilder};
use crate::game::search::{Search, SearchQuestion};
use crate::game::{Interrupt, Key, Variant};

const NO_LIMIT: u64 = 1 << 40;
/// A code, and the longest run that its quotient is to cover.
const GAMES: [(&str, usize); 9] = [
    ("0.07", 1),
    ("0.07", 6),
    ("0.07", 14),
    ("0.77", 4),
    ("0.77", 11),
    ("0.137", 9),
    ("0.6", 8),
    ("0.15", 7),
    ("0.007", 15),
];

struct Checked {
    shared: PastQuotient,
    plain: Search,
}

impl Checked {
    fn new(code: &str, longest_short_run: usize) -> Self {
        let rules: Rules = code.parse().unwrap();
        let mut builder = QuotientBuilder::new(rules.clone(), false);
        let quotient =
            builder.reach(longest_short_run, Effort::FULL, &Interrupt::default()).unwrap();
        assert_eq!(quotient.reach(), longest_short_run + 1, "{code}");
        let variant = Variant { rules: rules.clone(), circular: false, misere: true };
        let plain = Search::new(&variant, SearchQuestion::Outcome, false, 1);
        Self { shared: PastQuotient::new(&rules, quotient), plain }
    }

    fn key(&self, runs: impl IntoIterator<Item = usize>) -> Key {
        Key::of_runs(runs.into_iter().filter(|&run| self.shared.rules.has_move(run)))
    }

    /// One or two long runs, and up to five short ones.
    fn random_key(&self, draw: u64) -> Key {
        let reach = self.shared.quotient.reach();
        let random = |part: u64, below: usize| mix(16 * draw + part) as usize % below;
        let long_runs = (0..=u64::from(draw.is_multiple_of(3))).map(|part| reach + random(part, 7));
        let short_runs = (0..random(2, 6) as u64).map(|part| random(3 + part, reach));
        let mut cells = 0;
        self.key(long_runs.chain(short_runs).take_while(|run| {
            cells += run;
            cells <= 2 * reach + 16
        }))
    }

    fn wins(&self, key: &Key) -> bool {
        self.plain.answers(&[key], &Interrupt::default()).unwrap() == [1]
    }

    fn prove(&self, prover: &mut Prover, key: &Key, limit: u64) -> Proof {
        prover.prove(&self.shared, key, true, limit, &Interrupt::default()).unwrap()
    }
}

#[test]
fn outcomes_and_winning_moves_are_those_of_the_plain_search_in_rows_and_rings() {
    for (code, longest_short_run) in GAMES {
        let (game, mut prover) = (Checked::new(code, longest_short_run), Prover::default());
        let rules = &game.shared.rules;
        let rings = (longest_short_run + 1..24).filter(|&ring| rules.ring_has_move(ring));
        for key in (0..60).map(|draw| game.random_key(draw)).chain(rings.map(Key::of_ring)) {
            let proof = game.prove(&mut prover, &key, NO_LIMIT);
            let mut moves = Vec::new();
            for run in key.lengths() {
                let splits: Vec<_> = match key.ring() {
                    Some(ring) => rules.ring_splits(ring).collect(),
                    None => rules.splits(run).collect(),
                };
                for split in splits {
                    let next =
                        game.key(key.without(run).lengths().chain([split.left, split.right]));
                    let is_winning = !game.wins(&next);
                    let mirrored = Cut { run, left: split.right, right: split.left };
                    assert_eq!(
                        proof.is_winning(mirrored),
                        Some(is_winning),
                        "{code} {key:?} {mirrored:?}"
                    );
                    moves.push(is_winning);
                }
            }
            assert_eq!(
                proof.is_win,
                Some(moves.is_empty() || moves.contains(&true)),
                "{code} {key:?}"
            );
        }
    }
}

/// The search asks most levels only about likely losses, so this asks each about every position.
#[test]
fn every_level_gives_only_true_verdicts() {
    // The losses, the wins and the undecided positions.
    let mut counts = [0; 3];
    for (code, longest_short_run) in GAMES {
        let (game, never) = (Checked::new(code, longest_short_run), Interrupt::default());
        for sums in &game.shared.levels {
            let (cache, budget) = (&mut TableCache::default(), &mut Budget::new(NO_LIMIT, &never));
            let mut level = TableUse { shared: &game.shared, sums, cache, board: 1, budget };
            for key in (0..400).map(|draw| game.random_key(draw)) {
                let verdict = level.verdict(&game.shared.atoms.list(&key)).ok().unwrap();
                assert!(verdict.is_none_or(|wins| wins == game.wins(&key)), "{code} {key:?}");
                counts[verdict.map_or(2, usize::from)] += 1;
            }
        }
    }
    assert!(counts.iter().all(|&count| count > 100), "{counts:?}");
}

#[test]
fn giving_up_does_not_depend_on_the_boards_before() {
    let (game, mut used_prover) = (Checked::new("0.07", 14), Prover::default());
    let mut answered = Vec::new();
    for draw in 0..300 {
        let (key, limit) = (game.random_key(draw), 2000 + 50 * (mix(draw) % 400));
        let alone = game.prove(&mut Prover::default(), &key, limit);
        let after_others = game.prove(&mut used_prover, &key, limit);
        assert_eq!(format!("{alone:?}"), format!("{after_others:?}"));
        answered.push(alone.has_winning_moves());
    }
    assert!(answered.contains(&true) && answered.contains(&false));
}
