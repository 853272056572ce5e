//! Notices a prompt that was written for another game, whose right answers would be marked wrong.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use regex::bytes::Regex;

use crate::base::{Error, Result};
use crate::batch::describe_game;
use crate::game::{Symbols, Variant};
use crate::game_options::GameOptions;

/// The input column that is checked, if there is one.
pub(super) const PROMPT_COLUMN: &str = "prompt";

/// Fails if flipgame wrote this prompt for another game, as [`grade`](super::grade) does.
/// A game whose rules were named accepts every prompt.
///
/// ```
/// use flipgame::{GameOptions, jobs::check_prompt};
///
/// check_prompt(&GameOptions::default(), "Find a winning move on ++++.")?;
/// # Ok::<(), flipgame::Error>(())
/// ```
pub fn check_prompt(game: &GameOptions, prompt: &str) -> Result<(), Error> {
    match PromptCheck::of(game, Symbols::default()) {
        Some(check) => check.check(prompt.as_bytes()),
        None => Ok(()),
    }
}

pub(super) struct PromptCheck {
    variant: Variant,
    /// Finds the description of the job's own game, which nearly every prompt has.
    own_game: Finder<'static>,
}

impl PromptCheck {
    /// `None` if the job names its rules, and so says that it means its game.
    pub(super) fn of(game: &GameOptions, symbols: Symbols) -> Option<Self> {
        if game.names_rules() {
            return None;
        }
        let variant = game.variant();
        let own_game = Finder::new(&describe_game(&variant, symbols)).into_owned();
        Some(Self { variant, own_game })
    }

    pub(super) fn check(&self, prompt: &[u8]) -> Result<()> {
        /// Matches what `describe_game` writes, for any game.
        static GAME: LazyLock<Regex> = LazyLock::new(|| {
            let pattern = concat!(
                r"Two players take turns on a (row|ring) of cells[^.]*\. ",
                r"Each cell is ([ -~]) or ([ -~]), and a run is .*? Whoever cannot move (wins|loses)\.",
            );
            Regex::new(pattern).expect("the pattern is valid")
        });
        if self.own_game.find(prompt).is_some() {
            return Ok(());
        }
        let Some(found) = GAME.captures(prompt) else { return Ok(()) };
        let (description, [shape, plus, minus, end]) = found.extract();
        let stated =
            Variant { circular: shape == b"ring", misere: end == b"wins", ..self.variant.clone() };

        let mut changes = Vec::new();
        let symbols = Symbols { plus: plus[0], minus: minus[0] };
        if describe_game(&stated, symbols).as_bytes() != description {
            changes.push("pass the `rules` that it was written for".to_string());
        }
        for (option, is_stated, is_played) in [
            ("circular", stated.circular, self.variant.circular),
            ("misere", stated.misere, self.variant.misere),
        ] {
            if is_stated != is_played {
                changes
                    .push(format!("{} `{option}`", if is_stated { "pass" } else { "leave out" }));
            }
        }
        if changes.is_empty() {
            return Ok(());
        }
        Err(Error::data("the prompt was written for another game than the one that is graded")
            .help(changes.join(" and "))
            .or_help("name the game that you mean, as in `rules=flip`"))
    }
}
