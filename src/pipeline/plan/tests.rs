//! Plans from made-up layouts.

use super::filter::Filter;
use super::report::PlanReport;
use super::request::{OutputKind, PlanRequest};
use super::resolved::Plan;
use crate::base::{ErrorKind, Result};
use crate::batch::{Column, NamedColumn};
use crate::formats::binding::InputFile;
use crate::formats::input_options::InputOptions;
use crate::formats::layout::Layout;
use crate::game::Needs;
use crate::pipeline::input::sample::InputSample;

/// Plans `analyze --columns outcome` for a CSV with this header, whose second column is the board.
fn plan(
    header: &str,
    filters: &[&str],
    change: impl for<'a> Fn(&mut PlanRequest<'a>),
) -> Result<(Plan, PlanReport)> {
    let layout = Some(Layout::of_csv(header, 1).into());
    let sample = InputSample {
        files: vec![InputFile { layout, ..InputFile::default() }],
        reference: Some(0),
    };
    let input = InputOptions::default();
    let filters: Vec<Filter> = filters.iter().map(|text| text.parse().unwrap()).collect();
    let mut request = PlanRequest::new(&input, &filters);
    request.results.push(NamedColumn::of_board(Column::named("outcome").unwrap(), request.task));
    request.output = Some(OutputKind::default());
    change(&mut request);
    let plan = Plan::resolve(&request, &sample)?;
    let report = plan.report(&sample);
    Ok((plan, report))
}

fn output_names(report: &PlanReport) -> String {
    report.columns.iter().map(|column| &column.name[..]).collect::<Vec<_>>().join(",")
}

#[test]
fn a_result_renames_or_replaces_the_input_column_of_its_name() {
    let (_, renamed) = plan("outcome,board,input_outcome", &[], |_| {}).unwrap();
    assert_eq!(output_names(&renamed), "input_input_outcome,board,input_outcome,outcome");
    let replacing = |request: &mut PlanRequest| {
        request.output = Some(OutputKind { replaces: true, ..OutputKind::default() })
    };
    assert_eq!(output_names(&plan("outcome,board", &[], replacing).unwrap().1), "outcome,board");
}

#[test]
fn a_name_that_could_be_either_means_a_written_result_or_is_refused() {
    let header = "length,board,size,outcome,input_size,input_outcome";
    for (condition, position) in [
        ("Size=1", Some(2)),
        ("3=1", Some(2)),
        ("outcome=win", None),
        ("input_outcome=1", Some(3)),
        ("input_input_outcome=1", Some(5)),
        ("input_size=1", Some(4)),
        ("input_length=1", Some(0)),
        ("result_length=1", None),
        ("grundy=1", None),
    ] {
        let report = plan(header, &[condition], |_| {}).unwrap().1;
        assert_eq!(report.examined_positions.get(1).copied(), position, "{condition}");
    }
    for condition in ["length=1", "grundy<length"] {
        let error = plan(header, &[condition], |_| {}).unwrap_err();
        assert!(error.to_string().contains("input_length or result_length"), "{error}");
    }
    let by_length = |request: &mut PlanRequest| request.groups = vec!["length".into()].leak();
    assert_eq!(plan("length,board", &["length=1"], by_length).unwrap().1.examined_positions, [1]);
}

#[test]
fn a_value_that_the_column_cannot_hold_is_refused() {
    for (filter, advice) in [
        ("outcome=loss", "one of lose, win"),
        ("length>1,000", "a number"),
        ("length>", "a number"),
        ("game_count=many", "a number"),
        ("length=outcome", "a number"),
        ("id=1 and length<9", "repeat"),
        ("id=a,outcome=win", "repeat"),
        ("id='a' or id='b'", "repeat"),
    ] {
        let error = plan("id,board", &[filter], |_| {}).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.to_string().contains(advice), "{filter}: {error}");
    }
}

#[test]
fn a_name_on_the_right_is_a_column_unless_it_could_be_a_word() {
    for (filter, columns) in [
        ("remoteness>min_plies", 2),
        ("length=id", 2),
        ("id<length", 2),
        ("id=result_length", 2),
        ("outcome=input_win", 2),
        ("id='length'", 1),
        ("id=\"a, length=1\"", 1),
        ("id=x and y", 1),
        ("id=0", 1),
    ] {
        let (plan, _) = plan("id,board,win,0", &[filter], |_| {}).unwrap();
        assert_eq!(plan.board_filters[0].columns().count(), columns, "{filter}");
    }
    for (filter, advice) in
        [("id=length", "result_length"), ("id!=win", "input_win"), ("outcome=win", "quotes")]
    {
        let error = plan("id,board,win", &[filter], |_| {}).unwrap_err();
        assert!(error.to_string().contains(advice), "{filter}: {error}");
    }
}

#[test]
fn a_filter_does_not_make_the_kept_rows_meet_its_needs_again() {
    let (plan, _) = plan("id,board", &["remoteness>2"], |_| {}).unwrap();
    assert_eq!(plan.needs, Needs::OUTCOME);
}
