//! Whether a job may write to a folder that holds the parts of other inputs.

use super::shelf::StoredInput;
use crate::base::{Error, Result, counted, quoted};

/// What becomes of the parts of inputs that a job does not name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum EarlierParts {
    #[default]
    Refuse,
    Keep,
    Remove,
}

impl EarlierParts {
    pub(crate) fn from_options(append: bool, overwrite: bool) -> Result<Self> {
        match (append, overwrite) {
            (false, false) => Ok(Self::Refuse),
            (true, false) => Ok(Self::Keep),
            (false, true) => Ok(Self::Remove),
            (true, true) => {
                Err(Error::usage("`append` keeps the earlier parts, and `overwrite` removes them")
                    .help("pass one of the two"))
            }
        }
    }

    /// `others` are the inputs that have parts in the folder, and that the job does not name.
    /// `are_finished` says whether the jobs that wrote them came to their end.
    pub(super) fn check(
        self,
        others: &[StoredInput],
        table: u64,
        are_finished: bool,
    ) -> Result<()> {
        let Some(first) = others.first() else { return Ok(()) };
        match self {
            Self::Remove => Ok(()),
            Self::Refuse => Err(Error::usage(format!(
                "the folder holds the parts of {} that this job does not name, such as {}",
                counted(others.len() as u64, "input"),
                quoted(&first.parts[0])
            ))
            .help("pass `append` to keep them, or `overwrite` to remove them")),
            Self::Keep => others.iter().try_for_each(|other| may_join(other, table, are_finished)),
        }
    }
}

/// Whether new parts of `table` and those of `other` make one whole table.
fn may_join(other: &StoredInput, table: u64, is_finished: bool) -> Result<()> {
    let part = quoted(&other.parts[0]);
    let (cause, help) = match other.receipt.form {
        None => (
            format!("flipgame 0.1 wrote {part}, and did not note its columns and its game"),
            "name the inputs of the folder's parts once more, so that they are written anew",
        ),
        Some(form) if form.table != table => (
            format!(
                "{part} has other columns, another format or game, or other options for its rows"
            ),
            "repeat the options of the job that wrote it",
        ),
        Some(_) if !is_finished => (
            format!("the job that wrote {part} did not finish"),
            "run that job again before you add to its folder",
        ),
        Some(_) => return Ok(()),
    };
    Err(Error::usage(cause).help(help).or_help("pass `overwrite` in place of `append`"))
}
