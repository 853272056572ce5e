//! The period that the lengths up to some limit prove, for one game or for many.

use rayon::prelude::*;

use super::sequence;
use crate::base::{Result, grouped};
use crate::batch::{ColumnValues, Kind, NULL, OutputSchema, words};
use crate::game::quotient::Effort;
use crate::game::values::{Period, Sequence, ValueVec};
use crate::game::{Engine, Rules, Variant};
use crate::game_options::GameOptions;
use crate::pipeline::job::Job;
use crate::pipeline::job::summary::Subject;
use crate::pipeline::output::outputs::Outputs;
use crate::pipeline::parallel::block_queue::pool;

const FIELDS: [(&str, Kind); 5] = [
    ("rules", Kind::Word),
    ("period", Kind::Int),
    ("preperiod", Kind::Int),
    ("searched_to", Kind::Int),
    ("max_value", Kind::Int),
];

/// What the lengths up to some limit show.
pub(super) struct PeriodSearch {
    period: Option<Period>,
    /// The last length that the proof needs, or else that was looked at.
    searched_to: usize,
    /// Misère play has none.
    max_value: u64,
}

impl PeriodSearch {
    pub(super) fn of_values(variant: &Variant, sequence: &Sequence, up_to: usize) -> Self {
        let (rules, period) = (&variant.rules, sequence.period(up_to));
        let of_rings = |period: Period| period.of_rings(rules, |ring| sequence.of_ring(ring));
        let searched_to = period.map_or(up_to, |period| period.last_run_needed(rules));
        let last_record = super::list::records(sequence, searched_to).pop();
        Self {
            period: if variant.circular { period.map(of_rings) } else { period },
            searched_to,
            max_value: last_record.map_or(0, |(_, value)| value.into()),
        }
    }

    pub(super) fn of_quotient(engine: &Engine, up_to: usize, effort: Effort) -> Result<Self> {
        let (rules, quotient) = (&engine.variant.rules, engine.quotient(false, up_to, effort)?);
        let period = quotient.period.filter(|period| period.last_run_needed(rules) <= up_to);
        let of_rings =
            |period: Period| period.of_rings(rules, |ring| quotient.of_ring(rules, ring));
        let looked_at = up_to.min(quotient.reach() - 1);
        Ok(Self {
            period: if engine.variant.circular { period.map(of_rings) } else { period },
            searched_to: period.map_or(looked_at, |period| period.last_run_needed(rules)),
            max_value: NULL,
        })
    }

    /// For one game of a scan.
    fn of_game(engine: &Engine, up_to: usize) -> Result<Self> {
        if engine.variant.misere {
            return Self::of_quotient(engine, up_to, Effort::FULL);
        }
        let mut sequence = sequence::start(engine, None, up_to)?;
        sequence.reach(up_to, true, |_: &ValueVec, _| engine.interrupt.check())?;
        Ok(Self::of_values(&engine.variant, &sequence, up_to))
    }

    pub(super) fn sentence(&self, variant: &Variant) -> String {
        let searched_to = grouped(self.searched_to);
        match (self.period, variant.misere) {
            (Some(Period { start, length }), misere) => {
                let theorem =
                    if misere { "for the misère quotient" } else { "by the Guy-Smith theorem" };
                format!("period {length} from length {start} on, proved {theorem}")
            }
            _ if variant.rules.needs_unequal_parts() => {
                "no period can be proved: the Guy-Smith theorem does not cover Grundy's game".into()
            }
            (None, true) => {
                format!("no period is proved by the misère quotient up to {searched_to}")
            }
            (None, false) => format!("no period is proved yet by the lengths up to {searched_to}"),
        }
    }

    fn columns(&self, rules: &Rules) -> Vec<ColumnValues<'static>> {
        let [length, start] =
            self.period.map_or([NULL; 2], |period| [period.length as u64, period.start as u64]);
        let numbers = [length, start, self.searched_to as u64, self.max_value]
            .map(|number| ColumnValues::Ints(vec![number].into()));
        [words([rules.to_string()].into_iter())].into_iter().chain(numbers).collect()
    }

    pub(super) fn write(&self, job: &Job, outputs: &mut Outputs, up_to: usize) -> Result<()> {
        let schema = job.described(OutputSchema::of(&FIELDS));
        let (encoding, columns) =
            (outputs.main.start(&schema)?, self.columns(&job.engine.variant.rules));
        outputs.summary.boards = up_to as u64 + 1;
        outputs.main.write_rows(&encoding, &columns)
    }
}

/// Codes differ a thousandfold in their cost, so each thread takes the next as soon as it is free.
pub(super) fn scan(
    job: &Job,
    outputs: &mut Outputs,
    game: &GameOptions,
    codes: &[Rules],
    up_to: usize,
) -> Result<()> {
    let scan_one = |rules: &Rules| {
        let game = GameOptions { rules: rules.clone(), ..game.clone() };
        let search = PeriodSearch::of_game(&game.engine(1, job.engine.interrupt.clone()), up_to);
        job.progress.advance(1);
        search
    };
    job.progress.start(codes.len() as u64);
    let searches: Vec<_> =
        pool(job.threads)?.install(|| codes.par_iter().with_max_len(1).map(scan_one).collect());
    let mut encoder = outputs.main.start(&job.described(OutputSchema::of(&FIELDS)))?.encoder();
    let mut solved = 0;
    for (rules, search) in codes.iter().zip(searches) {
        let search = search?;
        solved += u64::from(search.period.is_some());
        encoder.encode(&search.columns(rules))?;
    }
    outputs.summary.subject = Subject::Codes;
    outputs.summary.boards = codes.len() as u64;
    outputs.summary.findings.push(format!("{} of them have a proved period", grouped(solved)));
    encoder.seal()?;
    outputs.main.write(&mut encoder, 0)
}
