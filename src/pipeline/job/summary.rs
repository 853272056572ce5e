//! What a job did.

use serde::Serialize;

use crate::base::{OptionStyle, counted, grouped, literal, spelled};
use crate::pipeline::plan::report::PlanReport;
use crate::storage::InputChanges;

/// What a job did.
///
/// Every record of the inputs is in exactly one of `boards`, `rejected_rows`, `filtered_rows`,
/// `duplicate_rows`, `empty_rows`, `skipped_rows` and `header_rows`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// Boards that were analysed.
    pub boards: u64,
    /// Legal moves on all of them.
    pub moves: u64,
    /// Boards that the player to move wins, if the job had to know.
    pub wins: Option<u64>,
    /// Bad rows that were set aside.
    pub rejected_rows: u64,
    /// Rows that a filter left out.
    pub filtered_rows: u64,
    /// Rows that `unique` left out.
    pub duplicate_rows: u64,
    /// Rows that were skipped as wholly empty.
    pub empty_rows: u64,
    /// Titles, comments, rulers and blank lines around a header, and the lines of `skip_rows`.
    pub skipped_rows: u64,
    /// Header rows, of which each input has at most one.
    pub header_rows: u64,
    /// Rows with fewer fields than the header, which were padded.
    pub padded_rows: u64,
    /// Fields that the formula guard changed.
    pub guarded_cells: u64,
    /// What was detected, renamed or passed on, for people to read.
    pub notices: Vec<String>,
    /// Lines of a job's own results.
    pub findings: Vec<String>,
    /// What may make the results mean something else than was wanted.
    pub warnings: Vec<String>,
    /// Each input, as far as it was read.
    pub inputs: Vec<InputSummary>,
    /// For an output folder: what became of its inputs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub folder: Option<FolderSummary>,
    /// For `grade`: the share of correct answers among those that were judged, if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accuracy: Option<f64>,
    /// For a dry run: what the job would read and write.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plan: Option<PlanReport>,
    #[serde(skip)]
    pub(crate) written_rows: u64,
    #[serde(skip)]
    pub(crate) subject: Subject,
    #[serde(skip)]
    pub(crate) rejects_file: Option<String>,
}

/// How many of a folder's inputs a job added, kept, replaced and removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FolderSummary {
    /// Inputs that the folder did not have.
    pub added: u64,
    /// Inputs whose parts stay, whether or not the job names them.
    pub kept: u64,
    /// Inputs whose earlier parts were replaced by new ones.
    pub replaced: u64,
    /// Inputs whose parts are gone.
    pub removed: u64,
}

impl FolderSummary {
    pub(crate) fn of(InputChanges { added, kept, replaced, removed }: &InputChanges) -> Self {
        let [added, kept, replaced, removed] =
            [added, kept, replaced, removed].map(|inputs| inputs.len() as u64);
        Self { added, kept, replaced, removed }
    }
}

/// The rows of one input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InputSummary {
    /// Its name. That of a reader or a table is empty.
    pub file: String,
    /// Boards that were analysed.
    pub boards: u64,
    /// Bad rows that were set aside.
    pub rejected_rows: u64,
    /// Rows that a filter left out.
    pub filtered_rows: u64,
    /// Rows that `unique` left out.
    pub duplicate_rows: u64,
    /// Rows that were skipped as wholly empty.
    pub empty_rows: u64,
    /// Titles, comments, rulers and blank lines around its header.
    pub skipped_rows: u64,
    /// 1 if it has a header, and else 0.
    pub header_rows: u64,
    /// How far it was read.
    pub status: InputStatus,
    /// Why it was skipped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

/// How far an input was read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum InputStatus {
    /// The job ended before it reached the input.
    #[default]
    Unread,
    /// The job ended inside the input.
    Incomplete,
    /// The input was read to its end.
    Ok,
    /// The input is damaged, and `bad_files` let the job go on.
    Skipped,
    /// An earlier run's parts were kept. Under `resume` alone, the counts are that run's.
    Kept,
}

/// What `boards` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Subject {
    #[default]
    BoardsWithMoves,
    Boards,
    /// Played games. Who could have won their first boards is not counted.
    Games,
    Lengths,
    Codes,
}

impl Summary {
    /// Whether the job read every row itself, and kept no part of an earlier run.
    pub(crate) fn has_read_all(&self) -> bool {
        self.inputs.iter().all(|input| input.status != InputStatus::Kept)
    }

    /// All of it as lines for people, given how long the job took.
    pub fn report(&self, seconds: f64, style: OptionStyle) -> Vec<String> {
        let noun = match self.subject {
            Subject::BoardsWithMoves | Subject::Boards => "board",
            Subject::Games => "game",
            Subject::Lengths => "length",
            Subject::Codes => "code",
        };
        let mut figures = vec![counted(self.boards, noun)];
        figures.extend(
            (self.subject == Subject::BoardsWithMoves).then(|| counted(self.moves, "move")),
        );
        figures.extend(
            self.wins
                .iter()
                .flat_map(|&wins| [counted(wins, "win"), counted(self.boards - wins, "loss")]),
        );
        let mut own = vec![format!(
            "{} in {seconds:.*} s",
            figures.join(", "),
            if seconds < 1.0 { 3 } else { 1 }
        )];
        own.extend(self.rejects_file.iter().map(|file| {
            format!("{} rejected into {}", counted(self.rejected_rows, "row"), literal(file))
        }));
        let others = [
            (self.filtered_rows, "row", "left out by `where`"),
            (self.duplicate_rows, "duplicate row", "left out"),
            (self.empty_rows, "empty row", "skipped"),
            (self.padded_rows, "short row", "padded with empty fields"),
        ];
        own.extend(
            others
                .iter()
                .filter(|kind| kind.0 > 0)
                .map(|(rows, noun, verb)| format!("{} {verb}", counted(*rows, noun))),
        );
        if let Some(FolderSummary { added, kept, replaced, removed }) = self.folder {
            let fates =
                [(added, "added"), (kept, "kept"), (replaced, "replaced"), (removed, "removed")];
            let met = fates.into_iter().filter(|&(inputs, _)| inputs > 0);
            let parts: Vec<_> =
                met.map(|(inputs, verb)| format!("{} {verb}", grouped(inputs))).collect();
            own.extend((!parts.is_empty()).then(|| format!("inputs: {}", parts.join(", "))));
        }
        if self.guarded_cells > 0 {
            own.push(format!(
                "fields guarded with ' against running as formulas: {} (`formula_guard`)",
                grouped(self.guarded_cells)
            ));
        }
        let notices = self.notices.iter().map(|notice| format!("note: {notice}"));
        let warnings = self.warnings.iter().map(|warning| format!("warning: {warning}"));
        notices
            .chain(own.iter().map(|line| spelled(line, style)))
            .chain(self.findings.clone())
            .chain(warnings)
            .collect()
    }
}
