//! Input past a stated limit is refused, by name and before the work is done.

use crate::scratch::{Scratch, finish, pipe, run};

#[cfg(target_os = "linux")]
#[test]
fn refusals_fit_in_256_mib() {
    let cases = [
        ("+".repeat(1_000_000), "move_starts"),
        ("+".repeat(10_000_001), "10,000,001 cells, past the limit of 10,000,000"),
        (format!("++,{}", "x".repeat(64 << 20)), "line 2: the row is past the limit of 64 MiB"),
        (format!("++,\"{}", "a line\n".repeat(10 << 20)), "line 2: unclosed quote"),
    ];
    for (row, cause) in cases {
        let scratch = Scratch::new();
        scratch.write("in.csv", format!("board,note\n{row}\n"));
        scratch.shell("ulimit -v 262144; flipgame analyze in.csv -j 4 -o out.csv").fails(1, cause);
        assert_eq!(scratch.files(), ["in.csv"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_of_long_all_plus_boards_fits_in_256_mib() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "+-\n".repeat(50_000) + &format!("{}\n", "+".repeat(4000)).repeat(60));
    scratch
        .shell("ulimit -v 262144; flipgame analyze in.csv -j 8 -o /dev/null")
        .says("50,060 boards, 239,940 moves")
        .ok();
}

#[test]
fn the_longest_board_is_answered() {
    // Its value is that of a run a whole number of periods shorter.
    let value = |cells: usize| pipe("analyze --keep '' --columns grundy", "+".repeat(cells)).ok();
    assert_eq!(value(10_000_000), value(68 + 10_000_000 % 34));
}

#[test]
fn the_row_limit_is_exact() {
    let bytes = pipe("analyze --solve", "7,+++++++").ok().lines().nth(1).unwrap().len() + 1;
    pipe(&format!("analyze --solve --max-row-bytes {bytes}"), "7,+++++++").ok();
    pipe(&format!("analyze --solve --max-row-bytes {}", bytes - 1), "7,+++++++")
        .fails(1, "--max-row-bytes");
}

#[test]
fn the_search_limit_depends_on_the_board_alone() {
    let boards =
        ["+".repeat(64), "++-".repeat(21), "++++++++++++-".repeat(5)[1..].into()].join("\n");
    pipe("analyze --misere --columns grundy,remoteness", boards).ok();
    pipe("analyze --solver search --solve", "+".repeat(110)).fails(1, "pass --search-limit");
    pipe("analyze --columns remoteness --search-limit 1e19", "+".repeat(5000))
        .fails(1, "under any --search-limit");

    // A smaller board leaves most of a larger one's positions in the table, which must not help it.
    let (scratch, input) =
        (Scratch::new(), (10..30).map(|run| "+".repeat(run) + "\n").collect::<String>());
    let words = "analyze --columns remoteness --search-limit 100 --rejects bad.csv";
    let admitted = |input: &str| finish(scratch.command(words), input.as_bytes()).records().len();
    assert_eq!(admitted(&input), input.lines().map(admitted).sum::<usize>());
    assert!((1..20).contains(&admitted(&input)));
}

#[test]
fn each_costly_column_has_its_limit() {
    for (flags, board) in [
        ("reachable_count", "+".repeat(10_001)),
        ("terminal_count", "++-".repeat(50_001)),
        ("terminal_count --rules 0.137", "+".repeat(25)),
        ("game_count", "++-".repeat(5001)),
        ("game_count --rules 0.77", "+".repeat(129)),
        ("min_plies --rules 0.77", "+".repeat(10_001)),
        ("random_win_chance --rules 0.6", "+".repeat(10_001)),
    ] {
        pipe(&format!("analyze --columns {flags}"), board)
            .fails(1, "past the limit of")
            .says(flags.split(' ').next().unwrap());
    }
    run("values --rules 0.6 --up-to 2000000001").fails(1, "past the limit of 2,000,000,000");
    run("values --misere --solver search --up-to 1000").fails(1, "--search-limit");
}

#[test]
fn too_many_columns_are_named_as_that() {
    let row = |columns: usize| {
        format!("board{}\n++{}\n", ",a".repeat(columns - 1), ",1".repeat(columns - 1))
    };
    assert_eq!(
        pipe("analyze -q --keep board --columns grundy", row(65_536)).ok(),
        "board,grundy\n++,1\n"
    );
    pipe("analyze", row(65_537)).fails(1, "65,536");
}

#[test]
fn the_search_admits_and_advises_what_can_finish() {
    let words = "analyze --rules kayles --misere --columns";
    let twins = format!("{0}-{0}", "+".repeat(40));
    assert_eq!(pipe(&format!("{words} outcome,grundy"), twins).column("outcome"), ["lose"]);
    let refusal = pipe(&format!("{words} remoteness"), "+".repeat(150)).fails(1, "shorten").err;
    assert!(!refusal.contains("pass --search-limit"), "{refusal}");
}
