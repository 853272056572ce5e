//! Plans from made-up layouts.

use super::*;
use crate::ErrorKind;
use crate::columns::Column;
use crate::input::{InputFile, InputOptions, Layout};

/// Plans `analyze --columns outcome` for a CSV with this header, whose second column is the board.
fn plan(
    header: &str,
    filters: &[&str],
    change: impl for<'a> Fn(&mut Request<'a>),
) -> Result<(Plan, PlanReport)> {
    let layout = Some(Layout::of_csv(header, 1).into());
    let survey =
        Survey { files: vec![InputFile { layout, ..InputFile::default() }], leader: Some(0) };
    let input = InputOptions::default();
    let filters: Vec<Filter> = filters.iter().map(|text| text.parse().unwrap()).collect();
    let mut request = Request::new(&input, &filters);
    request.results.push(Column::named("outcome").unwrap().with_field());
    request.target = Some(Target::default());
    change(&mut request);
    let plan = Plan::resolve(&request, &survey)?;
    let report = plan.report(&survey);
    Ok((plan, report))
}

fn output_names(report: &PlanReport) -> String {
    report.columns.iter().map(|column| &column.name[..]).collect::<Vec<_>>().join(",")
}

#[test]
fn a_result_renames_or_replaces_the_input_column_of_its_name() {
    let (_, renamed) = plan("outcome,board,input_outcome", &[], |_| {}).unwrap();
    assert_eq!(output_names(&renamed), "input_input_outcome,board,input_outcome,outcome");
    let replacing = |request: &mut Request| {
        request.target = Some(Target { replaces: true, ..Target::default() })
    };
    assert_eq!(output_names(&plan("outcome,board", &[], replacing).unwrap().1), "outcome,board");
}

#[test]
fn one_name_means_one_column_for_every_option() {
    for (name, position) in [
        ("Size", Some(2)),
        ("3", Some(2)),
        ("input_length", Some(0)),
        ("length", None),
        ("prompt", Some(3)),
    ] {
        let by = |request: &mut Request| request.groups.push(("by", name));
        let grouped = plan("length,board,size,prompt", &[], by).unwrap().1;
        let filtered = plan("length,board,size,prompt", &[&format!("{name}=1")], |_| {}).unwrap().1;
        assert_eq!(grouped.examined_positions.get(1).copied(), position, "{name}");
        assert_eq!(filtered.examined_positions, grouped.examined_positions, "{name}");
    }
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
    ] {
        let error = plan("id,board", &[filter], |_| {}).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.to_string().contains(advice), "{filter}: {error}");
    }
}

#[test]
fn a_name_means_a_column_except_after_equals_on_untyped_text() {
    for (filter, columns) in [
        ("remoteness>min_plies", 2),
        ("length=id", 2),
        ("id<length", 2),
        ("id=length", 1),
        ("id=x and y", 1),
    ] {
        let (plan, _) = plan("id,board", &[filter], |_| {}).unwrap();
        assert_eq!(plan.board_filters[0].columns().count(), columns, "{filter}");
    }
}

#[test]
fn a_filter_does_not_make_the_kept_rows_meet_its_needs_again() {
    let (plan, _) = plan("id,board", &["remoteness>2"], |_| {}).unwrap();
    assert_eq!(plan.needs, Needs::OUTCOME);
}
