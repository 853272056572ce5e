//! Train and test splits, decided by a fixed hash so that no game is in two splits.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::rows::NamedColumn;
use crate::base::option_values::number;
use crate::base::{Error, Result, fnv_hash, mix, quoted};
use crate::batch::rows::Batch;
use crate::batch::schema::Kind;
use crate::batch::settings::Settings;
use crate::batch::values::ColumnValues;
use crate::game::{Evaluator, Needs};

const MAX_SPLITS: usize = 100;
/// Shares are held in billionths, so that no later step depends on rounding.
const WHOLE: u64 = 1_000_000_000;

/// What decides a board's split.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum SplitBy {
    /// The board's game key, so that all boards that play alike stay together.
    #[default]
    Game,
    /// The board's key, so that only mirrored, padded and reordered copies stay together.
    Key,
    /// The board's cells, so that only exact copies stay together.
    Board,
}

/// Named shares of a dataset, parsed from a text such as `train=0.8,test=0.2`.
#[derive(Clone, Debug, clap::Args)]
#[non_exhaustive]
pub struct Splits {
    /// Add the column split, with shares such as train=0.8,test=0.2.
    #[arg(
        id = "split",
        long,
        value_name = "NAME=SHARE,…",
        required = false,
        hide_short_help = true
    )]
    shares: SplitShares,
    /// What decides the split.
    #[arg(
        id = "split_by",
        long = "split-by",
        value_name = "WHAT",
        default_value = "game",
        requires = "split",
        hide_short_help = true
    )]
    pub by: SplitBy,
    /// A different seed assigns the boards to different splits.
    #[arg(id = "split_seed", long = "split-seed", value_name = "S", default_value = "0", value_parser = number::<u64>, requires = "split", hide_short_help = true)]
    pub seed: u64,
}

#[derive(Clone, Debug)]
struct SplitShares {
    names: Vec<String>,
    /// Where each split ends, up to `WHOLE`.
    ends: Vec<u64>,
}

impl FromStr for Splits {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Ok(Self { shares: text.parse()?, by: SplitBy::default(), seed: 0 })
    }
}

impl FromStr for SplitShares {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let refuse = |why: String| {
            Error::usage(why).help("write shares that add up to 1, such as train=0.8,test=0.2")
        };
        let (mut names, mut ends, mut sum) = (Vec::<String>::new(), Vec::new(), 0.0);
        for part in text.split(',') {
            let (name, share) = part
                .split_once('=')
                .ok_or_else(|| refuse(format!("{} is not NAME=SHARE", quoted(part))))?;
            let name = name.trim();
            if !name.starts_with(char::is_alphanumeric)
                || !name.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c))
            {
                return Err(refuse(format!(
                    "the split name {} is not a word of letters, digits, _, - and .",
                    quoted(name)
                )));
            }
            if names.iter().any(|other| other == name) {
                return Err(refuse(format!("the split {name} is named twice")));
            }
            let share =
                share.trim().parse::<f64>().ok().filter(|share| (1e-6..=1.0).contains(share));
            sum += share.ok_or_else(|| {
                refuse(format!("the share of {name} is not a number from 0.000001 to 1"))
            })?;
            names.push(name.into());
            ends.push(sum);
        }
        if names.len() > MAX_SPLITS {
            return Err(refuse(format!("there are more than {MAX_SPLITS} splits")));
        }
        // Three times 0.333 is meant as thirds.
        if (sum - 1.0).abs() > 0.0015 {
            return Err(refuse(format!("the shares add up to {sum:.3}")));
        }
        let ends = ends.iter().map(|end| (end / sum * WHOLE as f64).round() as u64).collect();
        Ok(Self { names, ends })
    }
}

impl Splits {
    /// The column `split`, as the command's own column with this number.
    pub(crate) fn column(&self, number: usize) -> NamedColumn {
        NamedColumn::own(number, "split", Kind::Word, self.needs()).one_of(self.names())
    }

    pub(crate) fn add_to(&self, settings: &mut Settings) {
        settings.add("split", (&self.shares.names, &self.shares.ends));
        settings.add("split_by", self.by);
        settings.add("split_seed", self.seed);
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.shares.names
    }

    /// The column `split`, from the index of each row's split.
    pub(crate) fn labels<'a>(&'a self, indices: &'a [u64]) -> ColumnValues<'a> {
        ColumnValues::Choices(
            self.shares.names.iter().map(String::as_str).collect(),
            indices.into(),
        )
    }

    /// The summary counts each split's games, whatever decides the split.
    pub(crate) fn needs(&self) -> Needs {
        Needs::KEY | Needs::GAME_KEY
    }

    /// The split of each board of a batch.
    pub(crate) fn indices(&self, batch: &Batch, evaluator: &Evaluator) -> Vec<u64> {
        let seed = mix(self.seed);
        let point_of =
            |hash: u64| ((u128::from(mix(hash ^ seed)) * u128::from(WHOLE)) >> 64) as u64;
        let points: Vec<u64> = match self.by {
            SplitBy::Board => {
                let boards = batch.fields(Batch::BOARD);
                let usual = |&cell: &u8| if cell == batch.symbols.plus { b'+' } else { b'-' };
                let hash_of = |row| fnv_hash(boards.field(row).iter().map(usual));
                (0..batch.rows).map(hash_of).map(point_of).collect()
            }
            SplitBy::Key => evaluator.keys().map(|key| point_of(key.hash)).collect(),
            SplitBy::Game => evaluator.keys().map(|key| point_of(key.game_hash)).collect(),
        };
        // A board's index is the number of splits that end at or before its point. All points are
        // below `WHOLE`, so they fit in 32 bits, which the compiler compares many at a time.
        let mut indices = vec![0; points.len()];
        for &end in self.shares.ends.iter().filter(|&&end| end < WHOLE) {
            for (index, &point) in indices.iter_mut().zip(&points) {
                *index += u64::from(end as u32 <= point as u32);
            }
        }
        indices
    }

    /// Divides `total` among the splits, each within one of its exact share.
    pub(crate) fn quotas(&self, total: u64) -> Vec<u64> {
        let up_to = |&end: &u64| {
            ((u128::from(total) * u128::from(end) + u128::from(WHOLE / 2)) / u128::from(WHOLE))
                as u64
        };
        self.shares
            .ends
            .iter()
            .map(up_to)
            .scan(0, |start, end| Some(end - std::mem::replace(start, end)))
            .collect()
    }

    pub(crate) fn smallest_share(&self) -> f64 {
        self.quotas(WHOLE).into_iter().min().unwrap_or(WHOLE) as f64 / WHOLE as f64
    }
}
