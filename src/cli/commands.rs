//! The commands and the flags that belong to one of them.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand};

use super::flags::{
    CarryFlags, GameFlags, InputFlags, OutputFlags, PartitionFlags, RunFlags, SplitFlags,
    SymbolFlags,
};
use super::parse;
use crate::Column;
use crate::jobs::{AnswerKind, CensusBy, Extract, Task, Unique};

/// Help that says what the command does, and then shows examples.
macro_rules! with_examples {
    ($($example:literal),+) => {
        concat!("{about}\n\nExample:\n", $("  ", $example, "\n",)+ "\n{usage-heading} {usage}\n\n{all-args}{after-help}")
    };
}

/// Exact, fast analysis of Flip Game boards in bulk. A board is a row of + and -. A move turns ++
/// into --, and whoever cannot move loses
#[derive(Parser)]
#[command(name = "flipgame", bin_name = "flipgame", version, max_term_width = 100)]
#[command(help_template = with_examples!("flipgame analyze boards.csv --solve -o results.csv", "flipgame show +++-++"))]
pub(super) struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Write the moves, statistics and verdicts of many boards
    #[command(after_help = column_reference())]
    #[command(help_template = with_examples!("flipgame analyze boards.csv --solve -o results.csv", "flipgame analyze boards.csv --columns outcome,move_starts -o results.jsonl"))]
    Analyze(AnalyzeFlags),
    /// Explain one board: its runs, its moves, and who wins
    #[command(help_template = with_examples!("flipgame show +++-++", "flipgame show --++++ --rules kayles --misere"))]
    Show(ShowFlags),
    /// Make boards: all of some lengths, or a random dataset
    #[command(help_template = with_examples!("flipgame generate --length 24..48 --count 10000 --seed 1 --balance -o boards.csv"))]
    Generate(GenerateFlags),
    /// Count wins and moves for each group of boards, or make a report
    #[command(help_template = with_examples!("flipgame summarize boards.csv --by run_count", "flipgame summarize boards.csv -o report.html"))]
    Summarize(SummarizeFlags),
    /// Judge a player's answer on each row
    #[command(help_template = with_examples!("flipgame grade answers.csv --answer-column answer -o graded.csv"))]
    Grade(GradeFlags),
    /// List the values of single runs, and prove their period
    #[command(help_template = with_examples!("flipgame values --up-to 200", "flipgame values --rules 0.16 --up-to 1000000 --period"))]
    Values(ValuesFlags),
    /// Count all boards of some lengths exactly, by outcome or by value
    #[command(help_template = with_examples!("flipgame census --length 1..100", "flipgame census --length 1..80 --by grundy --example"))]
    Census(CensusFlags),
    /// Print the completion script for a shell
    #[command(help_template = with_examples!("flipgame completions bash > ~/.local/share/bash-completion/completions/flipgame"))]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn column_reference() -> String {
    let mut text = String::from("Columns (* by default, + with --solve):\n");
    for &column in Column::ALL {
        let groups = [(Column::DEFAULT, '*'), (Column::SOLVE, '+')];
        let mark =
            groups.iter().find(|group| group.0.contains(&column)).map_or(' ', |group| group.1);
        text += &format!("  {mark} {:<19} {}\n", column.name(), column.meaning());
    }
    text
}

#[derive(Args)]
pub(super) struct AnalyzeFlags {
    /// Also decide who wins, and by which moves
    #[arg(long)]
    pub(super) solve: bool,
    /// The result columns, in place of the default ones (see the list below)
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(super) columns: Option<Vec<String>>,
    /// Write one row for each move
    #[arg(long)]
    pub(super) per_move: bool,
    /// What the column prompt asks, and explanation answers
    #[arg(long, default_value = "move")]
    pub(super) task: Task,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    #[command(flatten)]
    pub(super) carry: CarryFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
    #[command(flatten)]
    pub(super) split: SplitFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,
}

#[derive(Args)]
pub(super) struct ShowFlags {
    /// A row of + and -, or a key such as runs:5:4:2
    #[arg(allow_hyphen_values = true)]
    pub(super) board: String,
    /// Print every cell and every move, however long that gets
    #[arg(long)]
    pub(super) all: bool,
    #[command(flatten)]
    pub(super) symbols: SymbolFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
}

#[derive(Args)]
#[command(group = ArgGroup::new("amount").required(true))]
pub(super) struct GenerateFlags {
    /// The cells of a board: one number, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", value_parser = parse::lengths)]
    pub(super) length: RangeInclusive<usize>,
    /// Every board, by length and then with + before -
    #[arg(long, group = "amount", conflicts_with_all = ["seed", "density", "balance"])]
    pub(super) all: bool,
    /// This many random boards in all, shared evenly among the lengths
    #[arg(long, group = "amount", value_name = "N", value_parser = parse::number)]
    pub(super) count: Option<u64>,
    /// The same seed always gives the same boards [default: picked and printed]
    #[arg(long, value_name = "S")]
    pub(super) seed: Option<u64>,
    /// The chance that a cell is +
    #[arg(long, value_name = "P", default_value_t = 0.5)]
    pub(super) density: f64,
    /// As many wins as losses within each length and split
    #[arg(long)]
    pub(super) balance: bool,
    /// No two rows with the same board, key or game_key; with --all, one board for each
    #[arg(long, value_name = "WHAT")]
    pub(super) unique: Option<Unique>,
    /// Leave out boards that have the same game_key as a board in this file or folder
    #[arg(long, value_name = "FILE")]
    pub(super) exclude: Vec<PathBuf>,
    #[command(flatten)]
    pub(super) partitions: PartitionFlags,
    #[command(flatten)]
    pub(super) symbols: SymbolFlags,
    #[command(flatten)]
    pub(super) split: SplitFlags,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,
}

#[derive(Args)]
pub(super) struct SummarizeFlags {
    /// An input column, a result column of analyze, or none for one total
    #[arg(long, value_name = "COLUMN", default_value = "length")]
    pub(super) by: String,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,
}

#[derive(Args)]
pub(super) struct GradeFlags {
    /// The column, or a path such as response.text, that holds the player's answers
    #[arg(long, value_name = "NAME")]
    pub(super) answer_column: String,
    /// What was asked: a good move, who wins, or all next boards
    #[arg(long, default_value = "move")]
    pub(super) task: Task,
    /// Whether a move is given as the next board or as START or START:WIDTH
    #[arg(long, value_name = "KIND", default_value = "auto")]
    pub(super) answer_kind: AnswerKind,
    /// The number that the answers give the first cell
    #[arg(long, value_name = "BASE", default_value = "0", value_parser = clap::value_parser!(u8).range(..=1))]
    pub(super) index_base: u8,
    /// Where the answer stands in a longer reply; of a pattern's match, the first group counts
    #[arg(
        long,
        value_name = "auto|strict|off|REGEX",
        default_value = "auto",
        allow_hyphen_values = true
    )]
    pub(super) extract: Extract,
    /// Add read_as: the answer as it was understood
    #[arg(long)]
    pub(super) show_answer: bool,
    /// Add read_by: how the answer was found
    #[arg(long)]
    pub(super) show_method: bool,
    /// The answer column holds a list of replies; each gets its own row
    #[arg(long)]
    pub(super) samples: bool,
    /// The intervals treat rows with the same value in this column as dependent [default: game_key]
    #[arg(long, value_name = "COLUMN|none")]
    pub(super) cluster: Option<String>,
    /// Add each group's difference from this group to the scores, paired by board
    #[arg(long, value_name = "COLUMN=VALUE")]
    pub(super) baseline: Option<String>,
    /// Add pass_at_K and majority to the scores; a group's rows with one board are its samples
    #[arg(long, value_name = "K,…", value_delimiter = ',')]
    pub(super) pass_at: Vec<u64>,
    /// Write the accuracy of each group to this table, or to a page with a chart in .html
    #[arg(long, value_name = "FILE")]
    pub(super) scores: Option<PathBuf>,
    /// The input or result columns that group the scores, such as length,player
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub(super) by: Vec<String>,
    #[command(flatten)]
    pub(super) input: InputFlags,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    #[command(flatten)]
    pub(super) carry: CarryFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,
}

#[derive(Args)]
pub(super) struct ValuesFlags {
    /// The longest run, or ring
    #[arg(long, value_name = "N", value_parser = parse::number)]
    pub(super) up_to: u64,
    /// Write only the period that these lengths prove; --rules may then be A,B or A..B
    #[arg(long)]
    pub(super) period: bool,
    /// Write only the runs whose value is larger than all before it
    #[arg(long)]
    pub(super) records: bool,
    /// Write only the rare runs; a notice says what makes a run rare
    #[arg(long)]
    pub(super) rare: bool,
    /// Write "length grundy" on each line, without a header, as the OEIS takes it
    #[arg(long)]
    pub(super) b_file: bool,
    /// Save the values here as they are found, and go on from what the file holds
    #[arg(long, value_name = "FILE")]
    pub(super) checkpoint: Option<PathBuf>,
    /// With --misere: add the column genus
    #[arg(long)]
    pub(super) genus: bool,
    /// With --misere: write the size of the quotient up to each length
    #[arg(long)]
    pub(super) quotient: bool,
    /// With --misere: write the quotient's generators and relations as JSON
    #[arg(long)]
    pub(super) presentation: bool,
    /// The most elements that a quotient may have on the way, up to 65,535 [default: 8192]
    #[arg(long, value_name = "N", value_parser = parse::number)]
    pub(super) max_order: Option<u64>,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,
}

#[derive(Args)]
pub(super) struct CensusFlags {
    /// The cells of a board: one number, or a range that includes both ends
    #[arg(long, value_name = "N|A..B", value_parser = parse::lengths)]
    pub(super) length: RangeInclusive<usize>,
    /// What to count by
    #[arg(long, value_name = "WHAT", default_value = "outcome")]
    pub(super) by: CensusBy,
    /// The chance that a cell is +, which weights win_rate
    #[arg(long, value_name = "P")]
    pub(super) density: Option<f64>,
    /// Add the first such board in dictionary order; by outcome, the first that loses
    #[arg(long)]
    pub(super) example: bool,
    #[command(flatten)]
    pub(super) symbols: SymbolFlags,
    #[command(flatten)]
    pub(super) output: OutputFlags,
    #[command(flatten)]
    pub(super) game: GameFlags,
    #[command(flatten)]
    pub(super) run: RunFlags,
}
