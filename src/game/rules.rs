//! Octal rules: which flips a run of `+` allows.

use std::fmt;
use std::str::FromStr;

use crate::base::{Error, quoted, serde_as_text};

const MAX_DIGITS: usize = 255;
const GRUNDYS_GAME: &str = "grundy";
const NAMES: [(&str, &str); 4] =
    [("flip", "0.07"), ("dawsons-kayles", "0.07"), ("dawsons-chess", "0.137"), ("kayles", "0.77")];

/// The rules of a finite octal game. The default is the Flip Game, `0.07`.
///
/// In `0.d1d2…`, digit `k` rules the move that flips `k` adjacent `+`. Its bit 1 allows the move
/// if it leaves nothing of the run, bit 2 if it leaves one piece, and bit 4 if it leaves two.
///
/// ```
/// use flipgame::Rules;
///
/// assert_eq!("kayles".parse::<Rules>()?.to_string(), "0.77");
/// assert!("0.08".parse::<Rules>().is_err());
/// # Ok::<(), flipgame::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rules {
    /// The digits that are not 0, by width. Only the rules inside [`RunGames`] have a width of 0.
    flips: Vec<Flip>,
    /// Whether a split must leave two runs of different lengths, as in Grundy's game.
    needs_unequal_parts: bool,
}

/// One digit of an octal code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Flip {
    pub(crate) width: usize,
    digit: u8,
}

impl Flip {
    /// Whether the move may leave this many pieces of its run.
    pub(crate) fn leaves(self, pieces: usize) -> bool {
        self.digit >> pieces & 1 == 1
    }

    /// Whether the move may leave `left` and `right` cells on its two sides.
    pub(crate) fn fits(self, left: usize, right: usize) -> bool {
        self.leaves(usize::from(left > 0) + usize::from(right > 0))
    }

    /// In how many places of a run the move can be made.
    pub(crate) fn places(self, run: usize) -> usize {
        match run.checked_sub(self.width) {
            None => 0,
            Some(0) => usize::from(self.leaves(0)),
            Some(rest) => {
                2 * usize::from(self.leaves(1)) + (rest - 1) * usize::from(self.leaves(2))
            }
        }
    }
}

/// A way to split a run, which represents its mirror image too: `left <= right`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Split {
    pub(crate) left: usize,
    pub(crate) right: usize,
    /// How many moves give it.
    pub(crate) moves: usize,
}

impl Rules {
    pub(crate) fn flips(&self) -> &[Flip] {
        &self.flips
    }

    pub(crate) fn is_flip_game(&self) -> bool {
        self.flips == [Flip { width: 2, digit: 7 }]
    }

    pub(crate) fn splits_without_flipping(&self) -> bool {
        self.flips.first().is_some_and(|flip| flip.width == 0)
    }

    pub(crate) fn needs_unequal_parts(&self) -> bool {
        self.needs_unequal_parts
    }

    /// The length of the shorter part, when `cells` are split as evenly as the rules allow.
    #[inline(always)]
    pub(crate) fn longest_left_part(&self, cells: usize) -> usize {
        cells.saturating_sub(self.needs_unequal_parts.into()) / 2
    }

    /// The most cells that one move flips.
    pub fn widest(&self) -> usize {
        self.flips.last().map_or(0, |flip| flip.width)
    }

    /// The widths of the moves that may leave two pieces.
    pub(crate) fn splitting_widths(&self) -> impl Iterator<Item = usize> {
        self.flips.iter().filter(|flip| flip.leaves(2)).map(|flip| flip.width)
    }

    pub(crate) fn move_count(&self, run: usize) -> usize {
        self.flips.iter().map(|flip| flip.places(run)).sum()
    }

    pub(crate) fn has_move(&self, run: usize) -> bool {
        self.move_count(run) > 0 && !(self.needs_unequal_parts && run == 2)
    }

    /// Whether a ring of so many cells, all of them `+`, has a move.
    pub(crate) fn ring_has_move(&self, cells: usize) -> bool {
        self.ring_splits(cells).next().is_some()
    }

    /// For each weight up to `weight`, the keys that are no heavier and have no run past `longest`.
    /// A run weighs its cells plus `gap`.
    pub(crate) fn count_keys(&self, weight: usize, longest: usize, gap: usize) -> Vec<u64> {
        let runs = (1..=longest).filter(|&run| self.has_move(run));
        count_multisets(weight, runs.map(|run| run + gap))
    }

    /// What the moves in a run leave of it.
    pub(crate) fn splits(&self, run: usize) -> impl Iterator<Item = Split> + Clone {
        self.flips.iter().filter(move |flip| flip.width <= run).flat_map(move |flip| {
            let rest = run - flip.width;
            let first = usize::from(!flip.fits(0, rest));
            let last = if flip.leaves(2) { self.longest_left_part(rest) } else { 0 };
            (first..last + 1).map(move |left| {
                let right = rest - left;
                Split { left, right, moves: if left == right { 1 } else { 2 } }
            })
        })
    }

    /// What the first move on a full ring leaves of it: one run, or none.
    pub(crate) fn ring_splits(&self, ring: usize) -> impl Iterator<Item = Split> + Clone {
        self.flips.iter().filter_map(move |flip| {
            let right = ring.checked_sub(flip.width).filter(|&rest| flip.fits(0, rest))?;
            Some(Split { left: 0, right, moves: if right == 0 { 1 } else { ring } })
        })
    }
}

/// For each weight up to `max_weight`, the number of multisets of parts that are no heavier. There
/// is one kind of part for each of `part_weights`.
pub(super) fn count_multisets(
    max_weight: usize,
    part_weights: impl Iterator<Item = usize>,
) -> Vec<u64> {
    let mut counts = vec![1u64; max_weight + 1];
    for part in part_weights {
        for total in part..=max_weight {
            counts[total] = counts[total].saturating_add(counts[total - part]);
        }
    }
    counts
}

impl Rules {
    fn parse_list(text: &str, parse: fn(&str) -> Result<Self, Error>) -> Result<Vec<Self>, Error> {
        const MAX_RANGE_DIGITS: usize = 6;
        let mut codes = Vec::new();
        for part in text.split(',') {
            let Some((first, last)) = part.split_once("..") else {
                codes.push(parse(part)?);
                continue;
            };
            let ends = [parse(first)?, parse(last)?];
            let written = [first, last]
                .map(|end| end.trim().split_once('.').map_or(0, |parts| parts.1.len()));
            let digits = ends.iter().map(Self::widest).chain(written).max().unwrap_or(1);
            // The whole code as one octal number, with the digit before the point as its first.
            let number = |rules: &Self| -> u32 {
                let shifted = |flip: &Flip| u32::from(flip.digit) << (3 * (digits - flip.width));
                rules.flips.iter().map(shifted).sum()
            };
            if digits > MAX_RANGE_DIGITS
                || ends.iter().any(Self::needs_unequal_parts)
                || number(&ends[0]) > number(&ends[1])
            {
                return Err(Error::usage(format!("{} is no range of codes", quoted(part))).help(
                    format!("give the smaller code first, each of up to {MAX_RANGE_DIGITS} digits"),
                ));
            }
            for code in number(&ends[0])..=number(&ends[1]) {
                let (whole, fraction) = (code >> (3 * digits), code % (1 << (3 * digits)));
                if whole == 0 || whole == 4 {
                    codes.push(parse(&format!("{whole}.{fraction:0digits$o}"))?);
                }
            }
        }
        Ok(codes)
    }

    /// Parses any game on runs, also one that splits a run without flipping.
    fn parse_for_runs(text: &str) -> Result<Self, Error> {
        let split = Flip { width: 0, digit: 4 };
        if text.trim().eq_ignore_ascii_case(GRUNDYS_GAME) {
            return Ok(Self { flips: vec![split], needs_unequal_parts: true });
        }
        let named = NAMES.iter().find(|(name, _)| name.eq_ignore_ascii_case(text.trim()));
        let code = named.map_or(text.trim(), |(_, code)| code);
        let (split, digits) = match code.split_once('.') {
            Some(("0" | "", digits)) => (None, digits),
            Some(("4", digits)) => (Some(split), digits),
            _ => return refuse(text, "are not an octal code that begins with \"0.\""),
        };
        if !digits.bytes().all(|digit| matches!(digit, b'0'..=b'7')) {
            return refuse(text, "may hold only the digits 0 to 7 after the point");
        }
        if digits.trim_end_matches('0').len() > MAX_DIGITS {
            return refuse(text, &format!("have more than {MAX_DIGITS} digits"));
        }
        let flips =
            digits.bytes().zip(1..).map(|(digit, width)| Flip { width, digit: digit - b'0' });
        let flips: Vec<_> = split.into_iter().chain(flips).filter(|flip| flip.digit != 0).collect();
        if flips.is_empty() {
            refuse(text, "allow no move")
        } else {
            Ok(Self { flips, needs_unequal_parts: false })
        }
    }
}

fn refuse(text: &str, why: &str) -> Result<Rules, Error> {
    let names = NAMES.map(|(name, _)| name).join(", ");
    Err(Error::usage(format!("the rules {} {why}", quoted(text)))
        .help(format!("give an octal code such as 0.07 or 0.137, or a name: {names}")))
}

/// One or more games for [`values`](crate::jobs::values), which needs runs but no boards.
///
/// It parses codes with commas between them, where `0.001..0.777` represents all from one to the
/// other, counted in octal. It also takes the games that may split a run without flipping, which no
/// board can show: codes that begin with `4.`, and `grundy` for Grundy's game.
///
/// ```
/// use flipgame::{Rules, RunGames};
///
/// assert!("grundy,4.00..4.07".parse::<RunGames>().is_ok());
/// assert!("4.07".parse::<Rules>().is_err());
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunGames {
    codes: Vec<Rules>,
    is_list: bool,
}

impl RunGames {
    /// There is at least one.
    pub(crate) fn codes(&self) -> &[Rules] {
        &self.codes
    }

    /// Whether it was written as a list or a range, even if that has one code.
    pub(crate) fn is_list(&self) -> bool {
        self.is_list
    }
}

impl FromStr for RunGames {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let codes = Rules::parse_list(text, Rules::parse_for_runs)?;
        Ok(Self { codes, is_list: Rules::parse_for_runs(text).is_err() })
    }
}

impl Default for Rules {
    fn default() -> Self {
        Self { flips: vec![Flip { width: 2, digit: 7 }], needs_unequal_parts: false }
    }
}

impl FromStr for Rules {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let rules = Self::parse_for_runs(text)?;
        if rules.splits_without_flipping() {
            let cause = format!(
                "the rules {} split a run without a flip, which no board can show",
                quoted(text)
            );
            return Err(Error::usage(cause).help("only the values command takes such rules"));
        }
        Ok(rules)
    }
}

impl fmt::Display for Rules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.needs_unequal_parts {
            return f.write_str(GRUNDYS_GAME);
        }
        let mut digits = vec!['0'; self.widest().max(1) + 1];
        for flip in &self.flips {
            digits[flip.width] = char::from(b'0' + flip.digit);
        }
        write!(f, "{}.{}", digits[0], String::from_iter(&digits[1..]))
    }
}

serde_as_text!(Rules);

/// Everything that defines a game: the moves, the board's shape, and who wins at the end.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variant {
    pub(crate) rules: Rules,
    pub(crate) circular: bool,
    pub(crate) misere: bool,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = if self.circular { " on a ring" } else { "" };
        let play = if self.misere { "misère" } else { "normal" };
        write!(f, "{}{shape}, {play} play", self.rules)
    }
}
