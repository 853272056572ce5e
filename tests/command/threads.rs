//! No result depends on the number of threads: not the rows, the rejects, the counts or the errors.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::Write;

use crate::scratch::{Record, RunResult, Scratch, finish, records};

/// A number that looks random, for each draw.
pub fn random(draw: usize) -> usize {
    let word = (draw as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((word ^ word >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 33) as usize
}

/// A board of 8 to 23 cells. The short ones repeat often.
pub fn board(row: usize) -> String {
    let (cells, len) = (random(row), 8 + row % 16);
    (0..len).map(|cell| if cells >> cell & 1 == 1 { '+' } else { '-' }).collect()
}

/// Runs a job on 1, 3 and 64 threads, and checks that all give the same status, messages, output
/// and `files`. Returns the last run.
#[track_caller]
pub fn on_any_threads(scratch: &Scratch, words: &str, files: &[&str]) -> RunResult {
    let run = |threads| {
        let mut ran = scratch.run(&format!("{words} -j {threads}"));
        // The closing line ends in the time that the job took.
        let without_time = |line| str::split(line, " in ").next().unwrap();
        let is_closing_line = |line: &str| line.contains(" in ") && line.ends_with(" s");
        let lines = ran
            .err
            .lines()
            .map(|line| if is_closing_line(line) { without_time(line) } else { line });
        ran.err = lines.collect::<Vec<_>>().join("\n");
        let written: Vec<_> =
            files.iter().map(|name| std::fs::read(scratch.path(name)).ok()).collect();
        (ran, written)
    };
    let (alone, files_alone) = run(1);
    for threads in [3, 64] {
        let (ran, files) = run(threads);
        assert_eq!((ran.status, &ran.err), (alone.status, &alone.err), "{words} on {threads}");
        assert!(ran.out == alone.out && files == files_alone, "{words} on {threads}");
    }
    alone
}

/// Most notes are plain. Some hold line ends and what looks like further rows, and a few of those
/// are longer than several blocks.
fn note(row: usize, line_end: &str) -> String {
    match random(row) % 9000 {
        0 => format!("1,++,\"x\"{line_end}").repeat(30_000),
        1 => "é".repeat(100_000),
        2..1500 if row / 10_000 % 2 == 1 => format!("a{line_end}7,+-+,b{line_end}\",c"),
        _ => "é, or e"[..[0, 2, 3, 8][row % 4]].into(),
    }
}

fn csv_with_notes(rows: usize, line_end: &str) -> String {
    let mut text = format!("id,board,note{line_end}");
    for row in 0..rows {
        let cells = if row % 7001 == 7000 { "+x+".into() } else { board(row) };
        let note = note(row, line_end);
        let note =
            if note.contains(',') { format!("\"{}\"", note.replace('"', "\"\"")) } else { note };
        text += &format!("{row},{cells},{note}{line_end}");
    }
    text
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn rows_that_cross_blocks_are_whole_with_every_kind_of_line_end() {
    const ROWS: usize = 40_000;
    for line_end in ["\n", "\r\n", "\r"] {
        let (scratch, text) = (Scratch::new(), csv_with_notes(ROWS, line_end));
        scratch.write("in.csv", &text);
        let written =
            on_any_threads(&scratch, "analyze in.csv --rejects bad.csv", &["bad.csv"]).records();
        let good_rows: Vec<_> = (0..ROWS).filter(|row| row % 7001 != 7000).collect();
        assert_eq!(written.len(), good_rows.len());
        for (record, row) in written.iter().zip(good_rows) {
            assert_eq!((&record["id"], &record["board"]), (&row.to_string(), &board(row)));
            assert!(record["note"] == note(row, line_end), "row {row}");
        }
        let lines: Vec<_> = text.split(line_end).collect();
        let rejects = records(&scratch.read("bad.csv"));
        assert_eq!(rejects.len(), ROWS / 7001);
        for reject in rejects {
            assert!(lines[reject["line"].parse::<usize>().unwrap() - 1].contains(",+x+,"));
        }
    }
}

/// Each block is a frame of the compressed output, so its bytes show where the input was cut.
#[test]
fn a_file_a_pipe_and_gzip_are_cut_at_the_same_places() {
    let (scratch, text) = (Scratch::new(), csv_with_notes(30_000, "\n"));
    scratch.write("in.csv", &text).write("in.csv.gz", gzip(&text));
    let job = "--rejects bad.csv -o out.csv.zst";
    on_any_threads(&scratch, &format!("analyze in.csv {job}"), &["out.csv.zst"]).ok();
    let from_file = scratch.bytes("out.csv.zst");
    scratch.run(&format!("analyze in.csv.gz {job}")).ok();
    assert!(scratch.bytes("out.csv.zst") == from_file);
    finish(scratch.command(&format!("analyze {job}")), text.as_bytes()).ok();
    assert!(scratch.bytes("out.csv.zst") == from_file);
}

#[test]
fn damaged_text_stops_at_the_same_row() {
    let scratch = Scratch::new();
    let rows: String = (0..40_000).map(|row| format!("{row},{}\n", board(row))).collect();
    let packed = gzip(&format!("id,board\n{rows}"));
    let json = |row| format!("{{\"id\":{row},\"board\":\"{}\"}}\n", board(row));
    let objects: String = (0..20_000).map(json).collect();
    scratch
        .write("good.csv", format!("id,board\n{rows}"))
        .write("open.csv", format!("id,board\n{rows}\"1,++\n{rows}"))
        .write("cut.csv.gz", &packed[..packed.len() / 2])
        .write("bad.jsonl", format!("{objects}{{\"id\":\n{objects}"));

    let open = on_any_threads(&scratch, "analyze open.csv", &[]).fails(1, "line 40002");
    assert_eq!(open.out.lines().count(), 40_001);
    on_any_threads(&scratch, "analyze cut.csv.gz", &[]).fails(1, "cut off");
    on_any_threads(&scratch, "analyze bad.jsonl", &[]).fails(1, "line 20001");
    let set_aside = on_any_threads(&scratch, "analyze bad.jsonl --rejects bad.csv", &["bad.csv"]);
    assert_eq!(set_aside.ok().lines().count(), 40_001);

    let inputs = "open.csv cut.csv.gz good.csv --bad-files skip";
    let rows =
        on_any_threads(&scratch, &format!("analyze {inputs} --columns length"), &[]).records();
    let by_id =
        on_any_threads(&scratch, &format!("summarize {inputs} --by id --distinct board"), &[]);
    let counted: usize =
        by_id.column("boards").iter().map(|count| count.parse::<usize>().unwrap()).sum();
    assert_eq!(counted, rows.len());
}

#[test]
fn unique_keeps_the_first_good_row_of_each_value() {
    let scratch = Scratch::new();
    for (file, first) in [("a.csv", 0), ("b.csv", 30_000)] {
        let mut text = String::from("id,board,tag\n");
        for row in first..first + 30_000 {
            let tag = random(row + 1) % 20_000;
            text += &match row % 1000 {
                1 => format!("{row},+x+,{tag}\n"),
                2 => format!("{row}, {} ,\"{tag}.0\"\n", board(row)),
                _ => format!("{row},{},{tag}\n", board(row)),
            };
        }
        scratch.write(file, text);
    }
    let job = "analyze a.csv b.csv --columns key,moves --where length>8";
    let all = scratch.run(&format!("{job} --rejects all_bad.csv")).records();
    for column in ["board", "key", "tag"] {
        let mut seen = HashSet::new();
        let is_first =
            |record: &&Record| seen.insert(record[column].trim_end_matches(".0").to_string());
        let expected: Vec<_> = all.iter().filter(is_first).cloned().collect();
        let words = format!("{job} --unique {column} --rejects bad.csv --summary s.json");
        assert!(on_any_threads(&scratch, &words, &["bad.csv"]).records() == expected, "{column}");
        assert_eq!(scratch.read("bad.csv"), scratch.read("all_bad.csv"));
        assert_eq!(scratch.json("s.json")["duplicate_rows"], all.len() - expected.len());
    }
    let late_fault = scratch.read("a.csv").replace("+x+", "+++").replace("\n20000,", "\n20000,x");
    let stopped =
        on_any_threads(scratch.write("c.csv", late_fault), "analyze c.csv --unique id", &[]);
    assert_eq!(stopped.fails(1, "line 20002").out.lines().count(), 20_001);
}

/// The rows of one group, as a plain map collects them.
#[derive(Default)]
struct Group {
    spelling: String,
    lengths: Vec<usize>,
    boards: BTreeSet<String>,
}

#[test]
fn many_groups_are_those_of_a_plain_map() {
    let scratch = Scratch::new();
    let (mut text, mut groups) = (String::from("team,score,board\n"), BTreeMap::<_, Group>::new());
    for row in 0..90_000 {
        // A few scores are common, so that their groups count their values and do not list them.
        let team = [
            "a team whose name is longer than a sort key: B",
            "a team whose name is longer than a sort key: A",
            "c",
        ][row % 3];
        let score = random(row + 1) % if row % 5 == 0 { 4 } else { 12_000 };
        let spelling = format!("{score}{}", ["", ".0", ".00"][random(row + 2) % 3]);
        let cells = board(random(row + 3) % 40);
        text += &format!("{team},{spelling},{cells}\n");
        let group =
            groups.entry((team, score)).or_insert_with(|| Group { spelling, ..Group::default() });
        group.lengths.push(cells.len());
        group.boards.insert(cells);
    }
    let words = "summarize in.csv --by team,score --of plus_count,length --distinct board";
    let written = on_any_threads(scratch.write("in.csv", text), words, &[]).records();
    assert_eq!(written.len(), groups.len());
    for (record, ((team, _), mut group)) in written.iter().zip(groups) {
        assert_eq!((&*record["team"], &record["score"]), (team, &group.spelling));
        group.lengths.sort_unstable();
        let (lengths, rows) = (&group.lengths, group.lengths.len());
        let median = (lengths[(rows - 1) / 2] + lengths[rows / 2]) as f64 / 2.0;
        assert_eq!(record["median_length"], format!("{median:.9}"));
        let counts = [rows, lengths[0], lengths[rows - 1], group.boards.len()];
        let names = ["boards", "min_length", "max_length", "distinct_board"];
        assert_eq!(names.map(|name| record[name].parse::<usize>().unwrap()), counts);
    }
}

#[test]
fn scores_and_splits_leave_out_the_rows_of_a_dropped_input() {
    let scratch = Scratch::new();
    let line = |row| format!("{},{},{}\n", random(row + 1) % 3000, board(row), row % 9);
    let rows: String = (0..30_000).map(line).collect();
    scratch
        .write("a.csv", format!("model,board,answer\n{rows}"))
        .write("b.csv", format!("model,board,answer\n{rows}\"1,++\n{rows}"));
    let grade = "--answer-column answer --by model --scores scores.csv";
    on_any_threads(&scratch, &format!("grade a.csv {grade}"), &["scores.csv"]).ok();
    let of_good_file = scratch.read("scores.csv");
    assert_eq!(records(&of_good_file).len(), 3000);

    let skipping = "--bad-files skip -o out/ --overwrite";
    let split =
        |inputs| format!("analyze {inputs} --columns length --split x=0.5,y=0.5 {skipping}");
    for threads in [1, 3, 64] {
        scratch.run(&format!("grade b.csv a.csv {grade} {skipping} -j {threads}")).ok();
        assert!(scratch.read("scores.csv") == of_good_file);
        let findings = |inputs| {
            let ran = scratch.run(&format!("{} -j {threads}", split(inputs))).says("split x:");
            ran.err.lines().filter(|line| line.starts_with("split")).collect::<String>()
        };
        assert_eq!(findings("b.csv a.csv"), findings("a.csv"));
    }
}

#[test]
fn the_positions_of_long_boards_do_not_depend_on_the_threads() {
    let scratch = Scratch::new();
    // The threads share the counts of the first board. The rows of the second are too large to
    // share.
    let huge = format!("+++{}+++", "-".repeat(600_000));
    scratch.write("dense.csv", "+".repeat(130)).write("huge.csv", huge);
    let dense = on_any_threads(&scratch, "expand dense.csv --depth 2", &[]).column("position");
    assert_eq!(dense.iter().collect::<HashSet<_>>().len(), 1 + 129 + 128 * 127 / 2);
    assert_eq!(on_any_threads(&scratch, "expand huge.csv", &[]).column("ply").len(), 9);
}

#[cfg(unix)]
#[test]
fn the_serial_share_is_printed_on_request() {
    let scratch = Scratch::new();
    let mut command = scratch.command("analyze -q");
    command.env("FLIPGAME_SERIAL_SHARE", "1");
    // One block is the work of one thread alone.
    assert_eq!(finish(command, b"++\n").err, "serial share: 100.00%\n");
}
