//! The options of `grade`.

use super::replies::judge::Judge;
use crate::base::option_values::{list, numbers};
use crate::base::{Error, Result, quoted};
use crate::formats::input_options::InputOptions;
use crate::game_options::GameOptions;
use crate::jobs::shared_flags::{SharedFlags, shared_help};
use crate::pipeline::job::options::{RowOptions, RunOptions};
use crate::pipeline::output::options::OutputOptions;

/// The options of [`grade`](super::grade).
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Grade {
    /// The column, or a path such as response.text, that holds the replies.
    #[arg(long, value_name = "NAME")]
    pub answer_column: String,
    /// How the replies are read.
    #[command(flatten)]
    pub judge: Judge,
    /// Add read_as: the answer as it was understood.
    #[arg(long)]
    pub show_answer: bool,
    /// Add read_by: how the answer was found.
    #[arg(long)]
    pub show_method: bool,
    /// The answer column holds a list of replies. Each gets its own row.
    #[arg(long)]
    pub samples: bool,
    /// The input or result columns that group the scores, such as length,player.
    #[arg(long, value_name = "LIST", default_value = "", hide_default_value = true, value_parser = list)]
    pub by: std::vec::Vec<String>,
    /// Rows with one value in this column are dependent: game_key by default, or none.
    #[arg(long, value_name = "COLUMN", hide_short_help = true)]
    pub cluster: Option<String>,
    /// Add each group's difference from this group to the scores, paired by board.
    #[arg(long, value_name = "COLUMN=VALUE", hide_short_help = true)]
    pub baseline: Option<String>,
    /// Add pass_at_K and majority to the scores. A group's rows with one board are its samples.
    #[arg(long, value_name = "K,…", default_value = "", hide_default_value = true, value_parser = numbers, hide_short_help = true)]
    pub pass_at: std::vec::Vec<u64>,
    #[doc = shared_help!(keep)]
    #[arg(keep_flag(), value_parser = list)]
    pub keep: Option<std::vec::Vec<String>>,
    #[doc = shared_help!(dry_run)]
    #[arg(dry_run_flag())]
    pub dry_run: bool,
    /// How to read.
    #[command(flatten)]
    pub input: InputOptions,
    /// Which rows are left out.
    #[command(flatten)]
    pub rows: RowOptions,
    /// How to write.
    #[command(flatten)]
    pub output: OutputOptions,
    /// The game.
    #[command(flatten)]
    pub game: GameOptions,
    /// Threads, progress and cancelling.
    #[command(flatten)]
    pub run: RunOptions,
}

impl Grade {
    pub(crate) fn cluster_column(&self) -> Option<&str> {
        Some(self.cluster.as_deref().unwrap_or("result_game_key")).filter(|&name| name != "none")
    }

    pub(crate) fn check(&self, has_scores: bool) -> Result<()> {
        self.judge.check(self.input.symbols)?;
        if self.output.resume && has_scores {
            return Err(Error::usage(
                "`scores` needs every row, but `resume` skips finished inputs",
            )
            .help("leave one of the two out"));
        }
        let for_scores = [
            ("by", !self.by.is_empty()),
            ("baseline", self.baseline.is_some()),
            ("pass_at", !self.pass_at.is_empty()),
        ];
        if let Some((option, _)) = for_scores.iter().find(|&&(_, is_given)| is_given && !has_scores)
        {
            return Err(Error::usage(format!("`{option}` is for the scores"))
                .help("name a file for them with `scores`"));
        }
        let is_repeated = |(index, k): (usize, &u64)| *k == 0 || self.pass_at[..index].contains(k);
        if self.pass_at.iter().enumerate().any(is_repeated) {
            return Err(Error::usage("`pass_at` takes numbers of samples")
                .help("give each once, and none below 1"));
        }
        Ok(())
    }

    pub(crate) fn baseline_parts(&self) -> Result<Option<(&str, &str)>> {
        let Some(baseline) = &self.baseline else { return Ok(None) };
        let (column, value) = baseline.split_once('=').ok_or_else(|| {
            Error::usage(format!("{} names no group", quoted(baseline)))
                .help("give `baseline=COLUMN=VALUE`")
        })?;
        Ok(Some((column.trim(), value.trim())))
    }
}
