//! The flags that several commands have, each declared once.
//!
//! They are public fields of each command's options, such as `Analyze::keep`, so they cannot move
//! into a shared struct. A field takes its documentation from `shared_help!`, and its flag from a
//! method of [`SharedFlags`], which clap's derive calls.

use clap::Arg;

macro_rules! shared_help {
    (keep) => {
        "The input columns to carry, in this order. The default is all"
    };
    (dry_run) => {
        "Tell how each input would be read and what would be written, and write nothing"
    };
    (task) => {
        "The question that a prompt asks and a reply answers: a good move, who wins, or all next boards"
    };
    (answer_kind) => {
        "Whether a move is given as the next board, or as START or START:WIDTH"
    };
    (index_base) => {
        "The number that the answers give the first cell: 0 or 1"
    };
}
pub(super) use shared_help;

pub(super) trait SharedFlags {
    fn keep_flag(self) -> Self;
    fn dry_run_flag(self) -> Self;
    fn task_flag(self) -> Self;
    fn answer_kind_flag(self) -> Self;
    fn index_base_flag(self) -> Self;
}

impl SharedFlags for Arg {
    fn keep_flag(self) -> Self {
        self.long("keep").value_name("LIST").help(shared_help!(keep))
    }

    fn dry_run_flag(self) -> Self {
        self.long("dry-run").help(shared_help!(dry_run)).hide_short_help(true)
    }

    fn task_flag(self) -> Self {
        long_help_flag(self.long("task"), "move").help(shared_help!(task))
    }

    fn answer_kind_flag(self) -> Self {
        let flag = self.long("answer-kind").value_name("KIND");
        long_help_flag(flag, "auto").help(shared_help!(answer_kind))
    }

    fn index_base_flag(self) -> Self {
        let flag = self.long("index-base").value_name("BASE");
        long_help_flag(flag, "0").help(shared_help!(index_base))
    }
}

/// A flag that has a default, and that only `--help` lists.
///
/// The derive makes a field required unless it sees the default in the field's own attribute.
fn long_help_flag(flag: Arg, default: &'static str) -> Arg {
    flag.default_value(default).required(false).hide_short_help(true)
}
