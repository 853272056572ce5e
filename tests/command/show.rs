use crate::scratch::{Scratch, finish, run};

#[test]
fn a_board_is_explained() {
    let expected = "\
board    -++++
rules    0.07, normal play
runs     4 (key runs:4)
verdict  win for the player to move (Grundy value 2)
because  the run has the value 2, and only 0 loses
moves    3, of which 1 wins
  ---++   -[--]++   start 1  value 1
  -+--+   -+[--]+   start 2  value 0  winning
  -++--   -++[--]   start 3  value 1
play     perfect play lasts 1 ply, and the first player wins
  -+--+   -+[--]+   start 2  ply 1, first player
";
    assert_eq!(run("show -++++").ok(), expected);
}

#[test]
fn boards_may_look_like_flags() {
    for (words, board) in [
        ("--++", "--++"),
        ("-+", "-+"),
        ("-", "-"),
        ("--", "--"),
        ("-- --", "--"),
        ("--misere ---", "---"),
        ("-- --misere", "--"),
        ("''", ""),
    ] {
        assert!(
            run(&format!("show {words}")).ok().starts_with(&format!("board    {board}\n")),
            "{words}"
        );
    }
    run("show --misre").fails(2, "neither a flag");
    run("show +x").fails(1, "character 2");
}

#[test]
fn a_move_round_the_end_of_a_ring_is_marked_at_both_ends() {
    let text = run("show +-+ --circular").ok();
    assert!(
        text.contains("runs     2 ") && text.contains("  ---   [-]-[-] start 2  value 0  winning"),
        "{text}"
    );
}

#[test]
fn perfect_play_is_left_out_past_the_search_limit() {
    let text = run(&format!("show {}", "+".repeat(200))).ok();
    assert!(text.contains("moves    199") && text.contains("perfect play is not shown"));
}

#[test]
fn colour_follows_the_environment() {
    let is_coloured = |variables: &[&str]| {
        let scratch = Scratch::new();
        let mut command = scratch.command("show ++");
        command.env_remove("NO_COLOR").envs(variables.iter().map(|name| (name, "1")));
        finish(command, b"").ok().contains('\x1b')
    };
    assert_eq!(
        [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_coloured),
        [false, true, false]
    );
}
