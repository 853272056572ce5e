//! Conway's canonical forms of misère games, which show when a run equals simpler ones in every
//! sum.

use rustc_hash::FxHashMap;

/// An index into the atoms. 0 is the game without moves.
pub(super) type AtomId = u32;
/// What one move leaves: two runs of up to two atoms each, sorted, with 0 for none.
pub(super) type FormSum = [AtomId; 4];

type Form = usize;

/// The game without moves.
const NOTHING: Form = 0;
/// Forms grow very fast and only short runs simplify, so the work on them is capped.
const MAX_SUMS: usize = 1500;
/// Each atom is also tried beside this many of the first atoms.
const PARTNERS: usize = 2;

#[derive(Debug)]
pub(super) struct Forms {
    options: Vec<Vec<Form>>,
    wins: Vec<bool>,
    by_options: FxHashMap<Vec<Form>, Form>,
    sums: FxHashMap<(Form, Form), Form>,
    of_atom: Vec<Form>,
    atoms_of: FxHashMap<Form, [AtomId; 2]>,
}

impl Forms {
    pub(super) fn new() -> Self {
        Self {
            options: vec![Vec::new()],
            wins: vec![true],
            by_options: FxHashMap::from_iter([(Vec::new(), NOTHING)]),
            sums: FxHashMap::default(),
            of_atom: vec![NOTHING],
            atoms_of: FxHashMap::from_iter([(NOTHING, [0, 0])]),
        }
    }

    pub(super) fn two_forced_moves_are_nothing(&mut self) -> bool {
        let forced = self.simplify(vec![NOTHING]);
        self.add(forced, forced) == Some(NOTHING)
    }

    /// The known atoms that equal the game with these options. If there are none, the game becomes
    /// atom `new`. `None` means that the work is spent.
    pub(super) fn identify(&mut self, options: &[FormSum], new: AtomId) -> Option<[AtomId; 2]> {
        let mut form_of = |sum: &FormSum| {
            sum.iter().try_fold(NOTHING, |form, &atom| self.add(form, self.of_atom[atom as usize]))
        };
        let options = options.iter().map(&mut form_of).collect::<Option<_>>()?;
        let form = self.simplify(options);
        if let Some(&known) = self.atoms_of.get(&form) {
            return Some(known);
        }
        self.of_atom.push(form);
        for partner in 0..self.of_atom.len().min(PARTNERS + 1) {
            let sum = self.add(form, self.of_atom[partner])?;
            self.atoms_of.entry(sum).or_insert([new, partner as AtomId]);
        }
        Some([new, 0])
    }

    fn add(&mut self, a: Form, b: Form) -> Option<Form> {
        let (a, b) = (a.min(b), a.max(b));
        if a == NOTHING {
            return Some(b);
        }
        if let Some(&sum) = self.sums.get(&(a, b)) {
            return Some(sum);
        }
        if self.sums.len() > MAX_SUMS {
            return None;
        }
        let mut options = Vec::new();
        for (moved, other) in [(a, b), (b, a)] {
            for index in 0..self.options[moved].len() {
                options.push(self.add(self.options[moved][index], other)?);
            }
        }
        let sum = self.simplify(options);
        self.sums.insert((a, b), sum);
        Some(sum)
    }

    /// A game equals a simpler one whose options it has, if each of its further options can be
    /// answered by a move to that one. To equal nothing it must also be a win, as nothing is.
    fn simplify(&mut self, mut options: Vec<Form>) -> Form {
        options.sort_unstable();
        options.dedup();
        let wins = options.is_empty() || options.iter().any(|&option| !self.wins[option]);
        let has = |forms: &[Form], form: Form| forms.binary_search(&form).is_ok();
        let equals = |&simpler: &Form| {
            let kept = &self.options[simpler];
            (wins || simpler != NOTHING)
                && kept.iter().all(|&option| has(&options, option))
                && options
                    .iter()
                    .all(|&option| has(kept, option) || has(&self.options[option], simpler))
        };
        let simpler =
            options.iter().flat_map(|&option| self.options[option].iter().copied()).find(equals);
        simpler.unwrap_or_else(|| {
            *self.by_options.entry(options).or_insert_with_key(|options| {
                self.options.push(options.clone());
                self.wins.push(wins);
                self.options.len() - 1
            })
        })
    }
}
