use crate::scratch::{Scratch, pipe, run};

const TWO: &str = "id,board\n1,+++-++\n2,+-+\n";

#[test]
fn the_default_columns_and_the_summary() {
    let ran = pipe("analyze --solve", TWO).says("2 boards, 3 moves, 0 wins, 2 losses in ");
    assert_eq!(
        ran.ok(),
        "id,board,length,plus_count,run_count,longest_run,move_count,moves,outcome,grundy,winning_move_count,winning_moves\n\
         1,+++-++,6,5,2,3,3,--+-++ +---++ +++---,lose,0,0,\n\
         2,+-+,3,2,2,1,0,,lose,0,0,\n"
    );
    assert_eq!(pipe("analyze -q", TWO).err, "");
}

#[test]
fn one_row_for_each_move() {
    assert_eq!(
        pipe("analyze --per-move --solve --columns length", "id,board\n1,++++\n2,+-+\n").ok(),
        "id,board,length,move_start,move_width,next_board,next_outcome,next_grundy,is_winning\n\
         1,++++,4,0,2,--++,win,1,false\n1,++++,4,1,2,+--+,lose,0,true\n1,++++,4,2,2,++--,win,1,false\n\
         2,+-+,3,,,,,,\n"
    );
    assert_eq!(
        pipe("analyze --per-move", "++").ok(),
        "board,move_start,move_width,next_board\n++,0,2,--\n"
    );
}

#[test]
fn rows_keep_their_order_and_no_byte_depends_on_the_threads() {
    let scratch = Scratch::new();
    scratch.run("generate --length 1..120 --count 20000 --seed 1 --density 0.3 -o in.csv").ok();
    let parquet = cfg!(feature = "parquet").then_some("parquet");
    for ending in ["csv", "jsonl.zst", "tsv.gz"].into_iter().chain(parquet) {
        for threads in [1, 5] {
            scratch.run(&format!("analyze in.csv --solve -j {threads} -o {threads}.{ending}")).ok();
        }
        assert!(
            scratch.bytes(&format!("1.{ending}")) == scratch.bytes(&format!("5.{ending}")),
            "{ending}"
        );
        let ids =
            scratch.run(&format!("analyze 5.{ending} --keep id --columns length")).column("id");
        assert!(ids.into_iter().eq((1..=20_000).map(|id| id.to_string())), "{ending}");
    }
}

#[test]
fn carried_columns_are_picked_and_renamed() {
    let input = "length,board,input_length,note\n9,++,8,x\n";
    let ran = pipe("analyze --columns length", input)
        .says("\"length\" is kept as \"input_input_length\"");
    assert_eq!(ran.ok(), "input_input_length,board,input_length,note,length\n9,++,8,x,2\n");
    assert_eq!(
        pipe("analyze --columns grundy --keep note,board", input).ok(),
        "note,board,grundy\nx,++,1\n"
    );
    assert_eq!(pipe("analyze --columns moves --keep ''", "+-\n++\n").ok(), "moves\n\"\"\n--\n");
}

#[test]
fn other_symbols_are_read_and_written() {
    let ran = pipe("analyze --symbols 10 --columns moves,key", "id,board\n1,0111\n10,0\n");
    assert_eq!(ran.ok(), "id,board,moves,key\n1,0111,0001 0100,runs:3\n10,0,,runs\n");
}

#[test]
fn several_inputs_are_matched_by_column_name() {
    let scratch = Scratch::new();
    scratch.write("a.csv", "id,cells\n").write("b.csv", "cells;id\n++;1\n").write("empty.csv", "");
    scratch.write("c.jsonl", "{\"id\":2,\"cells\":\"+-\"}\n").write("other.csv", "cells,x\n++,1\n");
    assert_eq!(
        scratch.run("analyze a.csv empty.csv b.csv c.jsonl --columns grundy").ok(),
        "id,cells,grundy\n1,++,1\n2,+-,0\n"
    );
    scratch.run("analyze b.csv other.csv").fails(1, "other.csv: its columns are \"cells\", \"x\"");
    scratch.run("analyze b.csv missing.csv").fails(1, "missing.csv: cannot open it");
}

#[test]
fn the_bar_is_drawn_only_when_asked_for_off_a_terminal() {
    assert!(!pipe("analyze", TWO).err.contains("boards/s"));
    let ran = pipe("analyze --progress always", TWO).says("100%").says("boards/s");
    assert_eq!(ran.ok(), pipe("analyze", TWO).ok());
}

#[test]
fn wrong_usage_has_status_2() {
    for (flags, cause) in [
        ("--columns grundi", "no result column \"grundi\""),
        ("--columns grundy,grundy", "twice"),
        ("--keep nope", "no such column"),
        ("--board-column 3", "no such column"),
        ("--rules 0.08", "digits 0 to 7"),
        ("--rules 0.00", "allow no move"),
        ("--rules 4.07", "without a flip"),
        ("--symbols ++", "two different"),
        ("--format html", "only a small table"),
        ("-o out.xlsx", "does not write .xlsx"),
        ("--split a=0.5,b=0.4", "add up to 0.900"),
        ("--max-row-bytes lots", "give a size"),
    ] {
        pipe(&format!("analyze {flags}"), TWO).fails(2, cause);
    }
}

#[test]
fn moves_that_share_their_fields_give_the_rows_that_gathering_gives() {
    let boards = run("generate --length 1..33 --count 3300 --seed 1 --density 0.7").column("board");
    // Each note fills a batch, so that an awkward one leaves the others on the fast path.
    let notes = [
        "plain".into(),
        "\"a, b\"".into(),
        "x".repeat(100),
        "\"two\nlines\"".into(),
        "=SUM(1)".into(),
        "y".repeat(300),
        String::new(),
    ];
    let rows =
        boards.iter().enumerate().map(|(row, board)| format!("{},{board}\n", notes[row / 512]));
    let input = format!("note,board\n{}", rows.collect::<String>());
    let plain = format!("board\n{}\n", boards[..3072].join("\n"));
    for flags in ["", "--rules 0.777 --circular", "--columns outcome,moves --format tsv"] {
        for input in [&input, &plain] {
            let gathered =
                pipe(&format!("analyze --per-move {flags} --where move_width!=99"), input).ok();
            assert!(
                pipe(&format!("analyze --per-move {flags}"), input).ok() == gathered,
                "{flags}"
            );
        }
    }
}

#[test]
fn each_option_is_read_by_one_rule_and_offered_only_where_it_works() {
    let rows = "\"Time, s\",note,board\n1.5,x,++\n";
    let scratch = Scratch::new();
    scratch.write("in.csv", rows);
    let kept = scratch.shell("flipgame analyze in.csv --keep '\"Time, s\",board' --columns length --rejects bad.csv --max-rejects 1e3");
    assert_eq!(kept.ok(), "\"Time, s\",board,length\n1.5,++,2\n");
    scratch.run("analyze in.csv --input-format html").fails(2, "csv, tsv, jsonl, parquet]");
    scratch.run("summarize in.csv -o parts/ --resume").fails(2, "takes no --resume");
    assert!(!run("summarize --help").ok().contains("--resume"));
    assert!(run("analyze -h").ok().lines().count() <= 36);
}

#[test]
fn the_short_help_names_the_common_flags_and_columns() {
    let help = run("analyze -h").ok();
    for words in ["--keep", "--format", "move_count", "winning_moves"] {
        assert!(help.contains(words), "{words}");
    }
}

#[test]
fn a_board_in_place_of_a_file_points_to_show() {
    run("analyze ++++").fails(1, "flipgame show ++++");
    run("expand runs:4:2").fails(1, "flipgame show runs:4:2");
    run("analyze -++-").fails(2, "flipgame show -++-");
    run("summarize --++").fails(2, "flipgame show --++");
    run("analyze missing.csv").fails(1, "check the path");
    let scratch = Scratch::new();
    assert_eq!(scratch.write("++++", "++\n").run("analyze ++++").column("length"), ["2"]);
}

#[test]
fn help_opens_with_what_the_command_does_and_completions_know_the_flags() {
    for command in [
        "",
        "analyze",
        "expand",
        "replay",
        "show",
        "generate",
        "summarize",
        "grade",
        "values",
        "completions",
    ] {
        let help = run(&format!("{command} --help")).ok();
        let (description, _) = help.split_once(&format!("\n  flipgame {command}")).unwrap();
        assert!(!description.starts_with("Example") && description.contains("Example"), "{help}");
    }
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        assert!(run(&format!("completions {shell}")).ok().contains("search-limit"));
    }
}
