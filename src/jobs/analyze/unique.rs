//! Finds the rows whose board an earlier row has had.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};

use crate::base::{Error, Result, grouped};
use crate::batch::Boards;
use crate::jobs::sameness::Unique;
use crate::jobs::text_set::TextSet;
use crate::pipeline::relay::Turn;
use crate::pipeline::step::Sifted;

/// The memory for the boards or keys that have been seen. The batch that fills it is still taken whole.
const MAX_BYTES: usize = 2 << 30;

pub(crate) struct Seen {
    sameness: Unique,
    /// A block adds to it only in its turn, so all that a block finds here came from earlier rows.
    texts: RwLock<TextSet>,
    max_bytes: usize,
}

impl Seen {
    pub(crate) fn new(sameness: Unique) -> Self {
        Self { sameness, texts: RwLock::default(), max_bytes: MAX_BYTES }
    }

    pub(crate) fn sift(&self, boards: Boards, turn: &mut Turn) -> Result<Sifted> {
        if self.sameness == Unique::Board {
            return self.sift_texts(&self.sameness.texts(boards), turn);
        }
        // Most rows have a key that this thread has met before, and need no look into the set.
        let (mut duplicates, mut others) = (Vec::with_capacity(boards.batch.rows), Vec::new());
        for (row, key) in boards.found.keys().enumerate() {
            if key.is_noted.load(Relaxed) { duplicates.push(row) } else { others.push((row, key)) }
        }
        let texts: Vec<_> = others.iter().map(|(_, key)| self.sameness.text_of(key)).collect();
        let of_others = self.sift_texts(&texts, turn)?;
        for &place in &of_others.duplicates {
            let (row, key) = others[place];
            key.is_noted.store(true, Relaxed);
            duplicates.push(row);
        }
        let refused = of_others.refused.into_iter().map(|(place, error)| (others[place].0, error));
        Ok(Sifted { duplicates, refused: refused.collect() })
    }

    fn sift_texts(&self, texts: &[&[u8]], turn: &mut Turn) -> Result<Sifted> {
        let seen = self.texts.read().unwrap_or_else(PoisonError::into_inner);
        let first_new = texts.iter().position(|text| !seen.contains(text)).unwrap_or(texts.len());
        drop(seen);
        let mut sifted = Sifted { duplicates: (0..first_new).collect(), refused: Vec::new() };
        if first_new == texts.len() {
            return Ok(sifted);
        }
        turn.wait()?;
        let mut seen = self.texts.write().unwrap_or_else(PoisonError::into_inner);
        let (rest, mut known) = (&texts[first_new..], seen.len());
        if seen.size() >= self.max_bytes {
            for (row, text) in (first_new..).zip(rest) {
                match seen.contains(text) {
                    true => sifted.duplicates.push(row),
                    false => sifted.refused.push((row, too_many(known))),
                }
            }
            return Ok(sifted);
        }
        for (row, number) in (first_new..).zip(seen.insert_all(rest.iter().copied())) {
            if number < known {
                sifted.duplicates.push(row);
            } else {
                known += 1;
            }
        }
        Ok(sifted)
    }
}

fn too_many(known: usize) -> Error {
    let cause = format!("`unique` holds {} different rows, which fill its 2 GiB", grouped(known));
    Error::limit(cause).help("run the job for one length at a time, with `where`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn past_the_limit_only_new_boards_are_refused() {
        let seen = Seen { max_bytes: 50, ..Seen::new(Unique::Board) };
        let sift =
            |texts: [&str; 3]| seen.sift_texts(&texts.map(str::as_bytes), &mut Turn::default());
        assert_eq!(sift(["++", "+-", "++"]).unwrap().duplicates, [2]);
        let Sifted { refused, duplicates } = sift(["++", "--", "+-"]).unwrap();
        assert_eq!(duplicates, [0, 2]);
        assert_eq!((refused.len(), refused[0].0), (1, 1));
        assert!(refused[0].1.to_string().contains("holds 2 different rows"));
    }
}
