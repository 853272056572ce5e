//! Parquet through the program alone. `python/tests` has the other engines read and write it.

use crate::scratch::{Scratch, finish, pipe};

#[test]
fn every_command_writes_and_reads_parquet() {
    let scratch = Scratch::new();
    for format in ["csv", "parquet"] {
        scratch
            .run(&format!("generate --length 1..80 --count 3000 --seed 1 -o boards.{format}"))
            .ok();
        scratch
            .run(&format!(
                "analyze boards.{format} --columns best_move,moves,game_count -o played.{format}"
            ))
            .ok();
        scratch
            .run(&format!(
                "grade played.{format} --task moves --answer-column moves -o graded.{format}"
            ))
            .says("3,000 correct")
            .ok();
        scratch
            .run(&format!("summarize graded.{format} --by correct -o groups.{format}"))
            .says("1 group")
            .ok();
        scratch.run(&format!("values --up-to 9 -o values.{format}")).ok();
    }
    let back = |format| {
        scratch
            .run(&format!(
                "analyze graded.{format} --solve --keep id,board,best_move,game_count,correct"
            ))
            .ok()
    };
    assert!(back("parquet") == back("csv"));
    let typed = finish(
        scratch.command("analyze --format jsonl --columns length"),
        &scratch.bytes("played.parquet"),
    )
    .ok();
    assert!(
        typed.starts_with("{\"id\":1,\"board\":\"")
            && typed.contains("\"best_move\":null,\"moves\":[],\"game_count\":\"1\"")
    );
}

#[test]
fn a_damaged_file_is_an_error_and_never_a_panic() {
    let scratch = Scratch::new();
    scratch.run("generate --length 5..9 --count 40 --seed 1 -o whole.parquet").ok();
    let whole = scratch.bytes("whole.parquet");
    scratch
        .write("cut.parquet", &whole[..whole.len() / 2])
        .run("analyze cut.parquet")
        .fails(1, "cut off or damaged");
    let words = "analyze --columns grundy";
    for place in (0..whole.len()).step_by(7) {
        let mut damaged = whole.clone();
        damaged[place] ^= 0x55;
        let ran =
            scratch.write("damaged.parquet", damaged).run(&format!("{words} damaged.parquet"));
        assert!(
            matches!(ran.status, Some(0 | 1)) && !ran.err.contains("panicked"),
            "byte {place}: {}",
            ran.err
        );
        if ran.status == Some(0) {
            // Without checksums a changed cell cannot show, but no row may be lost or misjudged.
            assert_eq!(ran.out.lines().count(), 41, "byte {place}");
            assert_eq!(
                pipe(&format!("{words} --keep 1,2"), &ran.out).ok(),
                ran.out,
                "byte {place}"
            );
        }
    }
}

#[test]
fn a_summary_under_other_rules_than_the_stored_ones_warns() {
    let scratch = Scratch::new();
    scratch
        .write("in.csv", "++\n")
        .run("analyze in.csv --rules kayles --misere -o out.parquet")
        .ok();
    scratch.run("summarize out.parquet").says("--rules 0.77").says("--misere").ok();
    assert!(!scratch.run("summarize out.parquet --rules kayles --misere").err.contains("warning"));
}
