//! Any text as a board, and as the reply to each task.
#![no_main]

use flipgame::jobs::{Judge, Task, Verdict};
use flipgame::{Board, Game};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(board) = text.parse::<Board>() {
        assert_eq!(board.to_string().parse::<Board>().unwrap(), board);
    }
    let (game, board) = (Game::new(&Default::default()), "++++".parse().unwrap());
    for task in [Task::Move, Task::Outcome, Task::Moves] {
        let mut judge = Judge::default();
        judge.task = task;
        let extracted = judge.verdict(&game, &board, text).unwrap();
        judge.extract = "off".parse().unwrap();
        let whole = judge.verdict(&game, &board, text).unwrap();
        assert!(whole == Verdict::Unreadable || whole == extracted, "the whole cell comes first");
    }
});
