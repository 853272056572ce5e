//! What a command says on standard error.

use std::io::Write;
use std::time::Duration;

use crate::error::{counted, grouped};
use crate::jobs::Summary;

/// Nobody may be listening, which is no fault of the job.
pub(super) fn say(line: impl std::fmt::Display) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// What a command counts, and whether it finds their moves.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub(super) noun: &'static str,
    pub(super) has_moves: bool,
}

pub(super) fn summary(summary: &Summary, subject: Subject, rejects: Option<&str>, time: Duration) {
    summary.notices.iter().for_each(|notice| say(format_args!("note: {notice}")));
    let mut figures = vec![counted(summary.boards, subject.noun)];
    figures.extend(subject.has_moves.then(|| counted(summary.moves, "move")));
    if let Some(wins) = summary.wins {
        figures.extend([counted(wins, "win"), counted(summary.boards - wins, "loss")]);
    }
    let seconds = time.as_secs_f64();
    say(format_args!(
        "{} in {seconds:.*} s",
        figures.join(", "),
        if seconds < 1.0 { 3 } else { 1 }
    ));

    let rejected = rejects
        .map(|file| format!("{} rejected into {file}", counted(summary.rejected_rows, "row")));
    let others = [
        (summary.empty_rows, "empty row", "skipped"),
        (summary.padded_rows, "short row", "padded with empty cells"),
    ];
    let others = others
        .iter()
        .filter(|kind| kind.0 > 0)
        .map(|(rows, noun, fate)| format!("{} {fate}", counted(*rows, noun)));
    rejected.into_iter().chain(others).for_each(say);
    if summary.guarded_cells > 0 {
        say(format_args!(
            "cells guarded with ' against running as formulas: {} (--formula-guard)",
            grouped(summary.guarded_cells)
        ));
    }
    summary.findings.iter().for_each(say);
    summary.warnings.iter().for_each(|warning| say(format_args!("warning: {warning}")));
}
