//! JSON Lines, and the formula guard.

use crate::scratch::pipe;

#[test]
fn json_lines_have_real_lists_and_keep_the_values_they_carry() {
    let columns = "moves,move_starts,best_move,game_count,random_win_chance";
    let input = "{\"n\": 1.50, \"board\": \"+++\", \"x\": {\"a\": [null]}}\n{\"board\": \"-\", \"x\": \"q\\\"\"}\n";
    assert_eq!(
        pipe(&format!("analyze --format jsonl --columns {columns}"), input).ok(),
        r#"{"n":1.50,"board":"+++","x":{"a": [null]},"moves":["--+","+--"],"move_starts":[0,1],"best_move":"--+","game_count":"2","random_win_chance":1.000000000}
{"n":null,"board":"-","x":"q\"","moves":[],"move_starts":[],"best_move":null,"game_count":"1","random_win_chance":0.000000000}
"#
    );
}

#[test]
fn each_mode_guards_what_it_should() {
    // Each cell, and whether `auto` and `all` guard it.
    let cells = [
        ("=1+1", true, true),
        ("@SUM(A1)", true, true),
        ("-2+3+cmd|x", true, true),
        ("+Sheet!A1", true, true),
        ("-x", false, true),
        ("@name", false, true),
        ("\tx", false, true),
        ("-5.00", false, false),
        ("+1e5", false, false),
        ("a=b", false, false),
    ];
    // So many that the batches meet them too.
    let input =
        format!("note,board\n{}", cells.map(|cell| format!("{},++\n", cell.0)).concat().repeat(50));
    for mode in ["auto", "all", "off"] {
        let guarded = |(cell, auto, all)| {
            if (mode == "auto" && auto) || (mode == "all" && all) {
                format!("'{cell}")
            } else {
                String::from(cell)
            }
        };
        let notes = pipe(&format!("analyze --formula-guard {mode}"), &input).column("note");
        assert!(notes.chunks(cells.len()).all(|notes| notes == cells.map(guarded)), "{mode}");
    }
    pipe("analyze", &input).says("formulas: 200 ");
    assert!(
        pipe("analyze --formula-guard all --format jsonl", &input)
            .ok()
            .starts_with("{\"note\":\"=1+1\",\"board\":\"++\"")
    );
}

#[test]
fn guarded_output_reads_back_as_the_same_boards() {
    let guarded =
        pipe("analyze --formula-guard all --columns moves,length", "=h,board\n1,+++\n2,-\n").ok();
    assert_eq!(guarded, "'=h,board,moves,length\n1,'+++,'--+ +--,3\n2,'-,,1\n");
    assert_eq!(pipe("analyze", guarded).column("board"), ["+++", "-"]);
}
