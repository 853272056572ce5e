//! Judges a player's answer on each row.

pub(crate) mod answer;
mod score;

use super::drive::Out;
use super::rows::{self, Reading, RowJob, RowLimit};
use super::{Ends, Job, Summary};
use crate::columns::{Column, Kind, Sink};
use crate::error::{Error, Result};
use crate::game::{Cells, Needs, Solver};
use crate::input::InputOptions;
use crate::output::{Carried, Plan, RowSink};
use crate::record::Row;
pub(crate) use answer::AnswerKind;
use answer::Claim;
use score::Score;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Task {
    Move,
    Outcome,
    Moves,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub(crate) answer_column: String,
    pub(crate) task: Task,
    pub(crate) answer_kind: AnswerKind,
    pub(crate) index_base: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verdict {
    Winning,
    Blunder,
    ForcedLoss,
    NoMove,
    Illegal,
    Correct,
    Wrong,
    Unreadable,
}

impl Verdict {
    const ALL: [Self; 8] = [
        Self::Winning,
        Self::Blunder,
        Self::ForcedLoss,
        Self::NoMove,
        Self::Illegal,
        Self::Correct,
        Self::Wrong,
        Self::Unreadable,
    ];

    fn name(self) -> &'static str {
        [
            "winning",
            "blunder",
            "forced_loss",
            "no_move",
            "illegal",
            "correct",
            "wrong",
            "unreadable",
        ][self as usize]
    }

    fn of_match(matches: Option<bool>) -> Self {
        matches
            .map_or(Self::Unreadable, |matches| if matches { Self::Correct } else { Self::Wrong })
    }
}

pub(crate) fn run(job: &Job, request: &Request, ends: Ends) -> Result<Summary> {
    let symbols = job.input.symbols;
    if request.task == Task::Move
        && request.answer_kind == AnswerKind::Auto
        && (symbols.plus.is_ascii_digit() || symbols.minus.is_ascii_digit())
    {
        return Err(Error::usage(
            "with these --symbols an answer such as 10 could be a board or a start",
        )
        .help("pass --answer-kind board or --answer-kind start"));
    }
    let options =
        InputOptions { answer_column: Some(request.answer_column.clone()), ..job.input.clone() };
    let (mut source, layout) = job.open(ends.inputs, &ends.target, options)?;
    let answer = layout.column(&request.answer_column, "--answer-column")?;
    if answer == layout.board {
        return Err(Error::usage("the answers and the boards are the same column")
            .help("check --answer-column and --board-column"));
    }
    let expected = [match request.task {
        Task::Move => Column::WinningMoves,
        Task::Outcome => Column::Outcome,
        Task::Moves => Column::Moves,
    }];
    let fields = vec![
        ("verdict", Kind::Word),
        ("correct", Kind::Bool),
        ("expected", expected[0].declaration().kind),
    ];
    let mut plan = Plan::new(&job.output, Carried::kept(&layout, &job.output)?, fields)?;
    plan.rename_clashes(ends.target.is_typed(job.output.format), &mut source.notices);

    let needs = Column::needs_of(&expected) | Needs::KEY;
    let grader = Grader {
        job,
        request,
        answer,
        needs,
        limit: RowLimit { plan: &plan, columns: &expected, more_boards: 0 },
    };
    let reading =
        Reading { source, repeats_boards: request.task != Task::Outcome, reads: Some(answer) };
    let mut done = rows::run(job, &grader, reading, &plan, (ends.target, ends.rejects))?;
    done.summary.wins.take_if(|_| !needs.has(Needs::VERDICT));
    done.summary.findings = done.tally.describe(request.task);
    Ok(done.summary)
}

struct Grader<'a> {
    job: &'a Job,
    request: &'a Request,
    answer: usize,
    needs: Needs,
    limit: RowLimit<'a>,
}

impl RowJob for Grader<'_> {
    type Worker = Solver;
    type Tally = Score;

    fn worker(&self) -> Solver {
        Solver::new(&self.job.engine, self.needs)
    }

    fn load(&self, solver: &mut Solver, row: &Row, out: &mut Out<Score>) -> Result<()> {
        solver.load(row.board)?;
        self.limit.check(solver, row, out)
    }

    fn row(&self, solver: &mut Solver, row: &Row, out: &mut Out<Score>) -> Result<()> {
        let answer = String::from_utf8_lossy(row.cell(self.answer));
        let (cells, moves) = (row.board, solver.position.move_count);
        let wins = self.needs.has(Needs::VERDICT) && solver.outcome().is_win();
        // The chances are those of a random player: to be legal, and to be right.
        let (verdict, (legal_chance, right_chance)) = match self.request.task {
            Task::Move => (self.judge_move(solver, cells, &answer), chances_of_a_move(solver)),
            Task::Outcome => (
                Verdict::of_match(answer::outcome(&answer).map(|claim| claim.is_win() == wins)),
                (1.0, 0.5),
            ),
            Task::Moves => {
                (judge_moves(solver, cells, &answer), (1.0, 0.5f64.powi(moves.min(1000) as i32)))
            }
        };
        // In misère play a board without moves is won, and a true `none` wins it.
        let is_right = matches!(verdict, Verdict::Winning | Verdict::NoMove | Verdict::Correct);
        let correct = (wins || self.request.task != Task::Move).then_some(is_right);

        let score = &mut out.account.tally;
        score.verdicts[verdict as usize] += 1;
        score.legal.add(!matches!(verdict, Verdict::Illegal | Verdict::Unreadable), legal_chance);
        correct.into_iter().for_each(|correct| score.right.add(correct, right_chance));
        score.keys.add(solver.key_text(), 0);
        out.account.counts.add(moves, wins);

        let sink = out.sink();
        sink.carry(row);
        sink.word(verdict.name().as_bytes());
        match correct {
            Some(correct) => sink.boolean(correct),
            None => sink.null(),
        }
        self.limit.columns[0].write(solver, cells, sink);
        out.end_row()
    }
}

impl Grader<'_> {
    fn judge_move(&self, solver: &mut Solver, cells: Cells, answer: &str) -> Verdict {
        let claim = match Claim::read(answer, self.request.answer_kind, cells) {
            None => return Verdict::Unreadable,
            Some(Claim::NoMove) if solver.position.move_count == 0 => return Verdict::NoMove,
            Some(claim) => claim,
        };
        let could_win = solver.outcome().is_win();
        let mut named = solver.judged_moves().filter(|&(step, _)| {
            claim.names(step, self.request.index_base.into(), cells.symbols.minus)
        });
        match (named.next(), named.next()) {
            (None, _) => Verdict::Illegal,
            (Some(_), Some(_)) => Verdict::Unreadable,
            (Some((_, true)), None) => Verdict::Winning,
            (Some(_), None) if could_win => Verdict::Blunder,
            (Some(_), None) => Verdict::ForcedLoss,
        }
    }
}

/// That a random cell starts a legal move, and that a random legal move wins. Where there is no
/// move, the random player says so.
fn chances_of_a_move(solver: &mut Solver) -> (f64, f64) {
    let (cells, moves) = (solver.position.len, solver.position.move_count);
    if moves == 0 {
        return (1.0, 1.0);
    }
    let (mut starts, mut last_start, mut winning) = (0u32, None, 0u32);
    for (step, wins) in solver.judged_moves() {
        starts += u32::from(last_start.replace(step.start) != Some(step.start));
        winning += u32::from(wins);
    }
    (f64::from(starts) / cells as f64, f64::from(winning) / moves as f64)
}

fn judge_moves(solver: &Solver, cells: Cells, answer: &str) -> Verdict {
    Verdict::of_match(answer::boards(answer, cells.symbols).map(|mut claimed| {
        let next_board = |step: crate::game::Step| {
            let mut next = cells.bytes().to_vec();
            step.flip(&mut next, cells.symbols.minus);
            next
        };
        let mut next: Vec<_> =
            solver.position.moves().take(claimed.len() + 1).map(next_board).collect();
        claimed.sort_unstable();
        next.sort_unstable();
        claimed == next
    }))
}
