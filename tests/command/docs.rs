//! The docs say what the program does.

use crate::scratch::{Scratch, run};

#[cfg(unix)]
#[test]
fn the_walk_through_runs() {
    let blocks = include_str!("../../docs/experiment.md").split("```sh\n").skip(1);
    let script: String = blocks.map(|block| block.split("```").next().unwrap()).collect();
    let scratch = Scratch::new();
    scratch.shell(&script).says("split test: 2,000 rows").says("winnable boards won: ").ok();
    let page = scratch.read("scores.html");
    assert!(["<svg", ">first<", ">random<"].iter().all(|part| page.contains(part)), "{page}");
}

#[test]
fn every_column_has_its_line() {
    let help = run("analyze --help").ok();
    let lines =
        help.split("Columns (").nth(1).unwrap().lines().skip(1).filter(|line| !line.is_empty());
    let columns: Vec<_> = lines.map(|line| line[4..].split_once(' ').unwrap()).collect();
    assert_eq!(columns.len(), 26);
    for (name, meaning) in columns {
        assert!(
            include_str!("../../docs/columns.md")
                .contains(&format!("| `{name}` | {} |", meaning.trim())),
            "{name}"
        );
    }
}

#[test]
fn the_sample_is_what_its_note_says() {
    let scratch = Scratch::new();
    let sample = include_str!("../../data/boards.csv");
    let words = include_str!("../../data/README.md")
        .split("`flipgame ")
        .skip(1)
        .map(|rest| rest.split('`').next().unwrap());
    let generated: Vec<_> = words.flat_map(|words| scratch.run(words).column("board")).collect();
    let boards =
        scratch.write("boards.csv", sample).run("analyze boards.csv --solve").column("board");
    assert!(generated.len() >= 2000 && boards.ends_with(&generated));
    assert_eq!(boards[0], "+++-++");
}
