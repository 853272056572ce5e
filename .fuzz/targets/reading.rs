//! What the targets for files share.

use flipgame::jobs::{self, Analyze, Input, Output};
use flipgame::{Format, FormulaGuard};

fn analyze(bytes: &[u8], options: &Analyze) -> Option<(u64, Vec<u8>)> {
    let (input, mut out) = (Input::Reader(Box::new(bytes)), Vec::new());
    let summary = jobs::analyze(vec![input], Output::Writer(&mut out), options).ok()?;
    Some((summary.boards, out))
}

/// Whatever is read must come out as one line of JSON for each board, with no panic on the way.
pub fn check(bytes: &[u8]) {
    let mut options = Analyze::default();
    options.columns = Some(vec!["length".into(), "move_starts".into()]);
    options.output.formula_guard = FormulaGuard::All;
    options.run.threads = 1;
    analyze(bytes, &options);
    options.output.format = Some(Format::Jsonl);
    if let Some((boards, lines)) = analyze(bytes, &options) {
        let lines = String::from_utf8(lines).unwrap();
        assert_eq!(lines.lines().count() as u64, boards);
        assert!(lines.lines().all(|line| line.starts_with('{') && line.ends_with('}')));
    }
}
