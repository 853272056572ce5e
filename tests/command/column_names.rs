//! One rule says whether a name means an input's column or a result.

use crate::scratch::{Scratch, pipe};

/// Its labels are those of normal play, and are stale in misère play.
const SOLVED: &str = "id,board,outcome\n1,++,win\n2,+++++,lose\n3,+++,win\n";

#[test]
fn a_bare_name_that_could_be_either_is_refused_unless_the_result_is_written() {
    for job in [
        "analyze --where outcome=win",
        "analyze --unique outcome",
        "summarize --where outcome=win",
        "summarize --distinct outcome",
        "summarize --by input_outcome --where outcome=win",
        "grade --answer-column id --cluster outcome",
    ] {
        pipe(job, SOLVED).fails(2, "input_outcome or result_outcome");
        pipe(&job.replace(" outcome", " input_outcome"), SOLVED).ok();
        pipe(&job.replace(" outcome", " result_outcome"), SOLVED).ok();
    }
    let ids = |flags: &str| pipe(&format!("analyze --misere {flags}"), SOLVED).column("id");
    assert_eq!(ids("--where input_outcome=win"), ["1", "3"]);
    assert_eq!(ids("--where result_outcome=win"), ["2"]);
    assert_eq!(ids("--where outcome=win --columns outcome"), ["2"]);
    assert_eq!(ids("--where input_outcome=result_outcome"), [""; 0]);
}

#[test]
fn groups_by_both_columns_of_one_name_are_told_apart() {
    let table = pipe("summarize --misere --by input_outcome,result_outcome", SOLVED).ok();
    assert!(table.starts_with("input_outcome,outcome,boards,"), "{table}");
    assert!(table.contains("\nwin,lose,2,"), "{table}");
}

#[test]
fn a_value_that_could_be_a_word_or_a_column_is_refused() {
    let labelled = "id,board,label\n1,++++,win\n2,+++++,win\n3,++,outcome\n";
    let analyze = |condition: &str| pipe(&format!("analyze --where {condition}"), labelled);
    analyze("label!=outcome").fails(2, "result_outcome");
    assert_eq!(analyze("label!=result_outcome").column("id"), ["2", "3"]);
    assert_eq!(analyze("outcome!=label").column("id"), ["2", "3"]);
    assert_eq!(analyze("label!='outcome'").column("id"), ["1", "2"]);
}

#[test]
fn unique_and_distinct_take_any_column() {
    let table = "id,cells,game\n1,++,a\n1.0,+++,b\n2,++,b\n";
    let kept = |name: &str| pipe(&format!("analyze --unique {name}"), table).column("id");
    assert_eq!(kept("id"), ["1", "2"]);
    assert_eq!(kept("board"), ["1", "1.0"]);
    assert_eq!(kept("input_game"), ["1", "1.0"]);
    assert_eq!(kept("outcome"), ["1"]);
    pipe("analyze --unique game", table).fails(2, "input_game or result_game");
    pipe("analyze --unique nothing", table).fails(2, "no such column");
    pipe("analyze --per-move --unique next_board", table).fails(2, "write the rows first");

    assert_eq!(pipe("summarize --by none --distinct id", table).column("distinct_id"), ["2"]);
}

#[test]
fn keep_leaves_the_source_column_in() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "id,board\n1,++\n");
    let analyze = |keep: &str| {
        scratch
            .run(&format!("analyze in.csv --source-column f --columns length --keep {keep}"))
            .ok()
    };
    assert_eq!(analyze("board"), "board,f,length\n++,in.csv,2\n");
    assert_eq!(analyze("f,board"), "f,board,length\nin.csv,++,2\n");
}
