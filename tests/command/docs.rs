//! The docs say what the program does.

use std::path::{Path, PathBuf};

use crate::scratch::{Scratch, pipe, run};

fn pages() -> Vec<PathBuf> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut pages = vec![root.join("README.md"), root.join("CHANGELOG.md")];
    for entry in walkdir::WalkDir::new(root.join("docs")) {
        let path = entry.unwrap().into_path();
        if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

/// The names by which links can point to a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.chars().filter(|&letter| letter.is_alphanumeric() || letter == '-').collect()
    };
    page.lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r#"(?:\]\(|src=")([\w./-]*)(?:#([^)]+))?[)"]"#).unwrap();
    for path in pages() {
        for found in link.captures_iter(&std::fs::read_to_string(&path).unwrap()) {
            let target =
                if found[1].is_empty() { path.clone() } else { path.with_file_name(&found[1]) };
            assert!(target.exists(), "{}: {}", path.display(), &found[0]);
            if let Some(anchor) = found.get(2) {
                let known = anchors(&std::fs::read_to_string(&target).unwrap());
                assert!(
                    known.contains(&anchor.as_str().into()),
                    "{}: {}",
                    path.display(),
                    &found[0]
                );
            }
        }
    }
}

/// The commands of a page's `console` blocks, each with the output that the page shows for it.
///
/// A command begins with `$ `. It goes on after a line that ends in `\`, and in lines that begin
/// with `> `.
fn examples(page: &str) -> Vec<(String, String)> {
    let blocks = page.split("```console\n").skip(1).map(|block| block.split("```").next().unwrap());
    let mut examples: Vec<(String, String)> = Vec::new();
    for line in blocks.flat_map(|block| block.split_inclusive('\n')) {
        if let Some(command) = line.strip_prefix("$ ") {
            examples.push((command.into(), String::new()));
            continue;
        }
        let (command, output) = examples.last_mut().expect("a block begins with a command");
        match line.strip_prefix("> ") {
            Some(more) => *command += more,
            None if command.ends_with("\\\n") => *command += line,
            None => *output += line,
        }
    }
    examples
}

/// Runs a page's examples in an empty folder, and describes those whose output differs from the
/// page.
#[cfg(unix)]
fn stale_examples(page: &str) -> Vec<String> {
    let (scratch, time) = (Scratch::new(), regex::Regex::new(r" in [\d.]+ s\b").unwrap());
    let replay = |(command, shown): (String, String)| {
        let printed = scratch.shell(&format!("set +e; exec 2>&1; export LC_ALL=C\n{command}")).out;
        let is_same = time.replace_all(&printed, "") == time.replace_all(&shown, "");
        (!is_same).then(|| format!("$ {command}the page shows:\n{shown}but it prints:\n{printed}"))
    };
    examples(page).into_iter().filter_map(replay).collect()
}

#[cfg(unix)]
#[test]
fn every_example_prints_what_its_page_shows() {
    let mut replayed = 0;
    for path in pages() {
        let page = std::fs::read_to_string(&path).unwrap();
        let stale = stale_examples(&page);
        assert!(stale.is_empty(), "{}:\n{}", path.display(), stale.join("\n"));
        replayed += examples(&page).len();
    }
    assert!(replayed > 50, "only {replayed} examples were found");
}

#[cfg(unix)]
#[test]
fn a_changed_example_is_noticed() {
    let changed = include_str!("../../README.md").replace(",win,", ",lose,");
    assert_eq!(stale_examples(&changed).len(), 1);
}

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
    assert_eq!(columns.len(), 31);
    let names = Vec::from_iter(columns.iter().map(|column| column.0)).join(",");
    let example =
        pipe(&format!("analyze --columns {names}"), "board\n++++-+++\n").records().remove(0);
    for (name, meaning) in columns {
        let shown = match name {
            "prompt" | "explanation" => "see".into(),
            _ => format!("`{}`", example[name]),
        };
        assert!(
            include_str!("../../docs/columns.md")
                .contains(&format!("| `{name}` | {} | {shown}", meaning.trim())),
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
