//! A program written against the documented library. It changes only with a step in the changelog.

use std::fmt::{Debug, Display};
use std::hash::Hash;

use flipgame::jobs::{self, Analyze, Census, Generate, Grade, Input, Output, Summarize, Values};
use flipgame::{
    Board, Error, ErrorKind, Format, FormulaGuard, Game, GameOptions, Grundy, Move, Outcome, Rules,
    SolverKind, Summary, analyze,
};

#[test]
fn its_types_keep_their_traits() {
    fn shared<T: Clone + Debug + Default + Send + Sync + Unpin>() {}
    fn plain<T: Copy + Debug + Eq + Send + Sync>(_: T) {}
    fn key<T: Clone + Debug + Eq + Hash>() {}
    fn ordered<T: Ord + Default + Display>() {}
    fn error<T: std::error::Error + Send + Sync + 'static>() {}
    let _ = [shared::<Game>, shared::<GameOptions>, shared::<Analyze>, shared::<Summary>];
    let _ = [key::<Board>, key::<Move>, key::<Rules>, key::<Grundy>, key::<Outcome>];
    let _ = [ordered::<Board>, ordered::<Grundy>, error::<Error>];
    plain((
        Format::Tsv,
        Format::Parquet,
        FormulaGuard::Off,
        SolverKind::Auto,
        ErrorKind::Interrupted,
    ));
    assert_eq!((GameOptions::default(), Summary::default()), Default::default());
}

#[test]
fn the_defaults_of_the_flags_are_those_of_the_structs() {
    use clap::Subcommand;
    use flipgame::jobs::{Command, Expand};
    let parsed = |words: &str| {
        let program =
            Command::augment_subcommands(clap::Command::new("flipgame").no_binary_name(true));
        format!("{:?}", Command::from_matches(&program.get_matches_from(words.split(' '))).unwrap())
    };
    let defaults = [
        ("analyze", format!("{:?}", Analyze::default())),
        ("expand", format!("{:?}", Expand::default())),
        ("summarize", format!("{:?}", Summarize::default())),
        ("grade --answer-column=", format!("{:?}", Grade::default())),
        ("generate --all --length 1", format!("{:?}", Generate::default())),
        ("census --length 1", format!("{:?}", Census::default())),
    ];
    for (words, default) in defaults {
        // The address of a function comes last, and may differ.
        let (default, _) = default.split_once("option_style").unwrap();
        assert!(parsed(words).contains(default), "{words}");
    }
}

#[test]
fn its_calls_keep_their_results() -> Result<(), Error> {
    let board: Board = "++++".parse()?;
    let step @ Move { start: 1, width: 2, .. } =
        board.moves().max_by_key(|step| step.start % 2).unwrap()
    else {
        panic!()
    };
    assert_eq!(Game::default().play(&board, step), Some(board.next_states()[1].clone()));
    assert_eq!((board.len(), board.is_empty(), board.outcome()), (4, false, Outcome::Win));
    assert_eq!(
        (board.grundy().get(), (board.grundy() ^ board.grundy()).outcome().is_win()),
        (2, false)
    );

    let mut options = GameOptions::default();
    (options.rules, options.circular, options.misere) = ("kayles".parse()?, true, true);
    (options.solver, options.search_limit) = (SolverKind::Search, 100);
    let game = Game::new(&options);
    assert_eq!((game.moves(&board).count(), game.next_states(&board).len()), (8, 8));
    assert_eq!((game.outcome(&board)?, game.grundy(&board)?.get()), (Outcome::Lose, 0));
    assert_eq!((game.remoteness(&board)?, game.best_move(&board)?.is_some()), (3, true));
    assert_eq!(game.remoteness(&"+".repeat(50).parse()?).unwrap_err().kind(), ErrorKind::Limit);

    let (mut options, mut out) = (Analyze::default(), Vec::new());
    (options.game, options.solve, options.per_move) = (GameOptions::default(), false, false);
    (options.columns, options.keep) = (Some(vec!["grundy".into()]), Some(vec!["b".into()]));
    (options.input.board_column, options.input.format) = (Some("b".into()), Some(Format::Csv));
    (options.output.format, options.output.formula_guard, options.run.threads) =
        (Some(Format::Jsonl), FormulaGuard::All, 2);
    let reading = |text: &'static str| vec![Input::Reader(Box::new(text.as_bytes()))];
    let summary = analyze(reading("b,n\n++\n\n"), Output::Writer(&mut out), &options)?;
    assert_eq!(out, b"{\"b\":\"++\",\"grundy\":1}\n");
    let Summary {
        boards, moves, wins, rejected_rows, empty_rows, padded_rows, guarded_cells, ..
    } = summary;
    assert_eq!((boards, moves, wins, summary.notices.len()), (1, 1, Some(1), 0));
    assert_eq!([rejected_rows, empty_rows, padded_rows, guarded_cells], [0, 1, 1, 0]);
    let error = analyze(reading("b\n++\n+x\n"), Output::Discard, &options).unwrap_err();
    assert_eq!((error.kind(), error.line()), (ErrorKind::Data, Some(3)));
    Ok(())
}

#[test]
fn the_jobs_of_the_second_release_keep_their_calls() -> Result<(), Error> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("in.csv");
    std::fs::write(&path, "board,reply\n++++,1\n").unwrap();
    let (input, mut out) = (|| vec![Input::Path(path.clone())], Vec::new());

    let mut analyze = Analyze::default();
    analyze.columns = Some(vec!["game_key".into()]);
    analyze.rows.filters = vec!["length>3".parse()?];
    (analyze.run.threads, analyze.output.format) = (1, Some(Format::Tsv));
    jobs::analyze(input(), Output::Writer(&mut out), &analyze)?;
    assert_eq!(std::mem::take(&mut out), b"board\treply\tgame_key\n++++\t1\truns:4\n");

    let mut grade = Grade::default();
    grade.answer_column = "reply".into();
    assert_eq!(jobs::grade(input(), Output::Discard, None, &grade)?.boards, 1);
    assert_eq!(jobs::summarize(input(), Output::Discard, &Summarize::default())?.wins, Some(1));
    assert_eq!(jobs::generate(Vec::new(), Output::Discard, &Generate::default())?.boards, 2);
    assert_eq!(jobs::census(Output::Discard, &Census::default())?.boards, 1);

    let mut values = Values::default();
    (values.up_to, values.period, values.games) = (200, true, Some("0.07,kayles".parse()?));
    jobs::values(Output::Writer(&mut out), &values)?;
    assert!(out.ends_with(b"0.07,34,53,175,9\n0.77,12,71,167,8\n"));
    Ok(())
}
