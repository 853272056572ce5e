//! Whatever jobs follow each other and wherever they are stopped, a folder holds one whole table.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::append::{run_with_fault, with_faulty_disk};
use crate::scratch::Scratch;

/// The options that make different tables, and the number of columns that they give.
const OPTIONS: [(&str, usize); 3] = [
    ("--columns length", 3),
    ("--columns length,grundy", 4),
    ("--columns length,grundy --partition-by outcome", 5),
];

/// One version of a day's file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Day {
    edition: usize,
    is_compressed: bool,
}

impl Day {
    fn name(self, number: usize) -> String {
        format!("day{number}.csv{}", if self.is_compressed { ".gz" } else { "" })
    }

    fn ids(self, number: usize) -> [String; 3] {
        [1, 2, 3].map(|row| format!("{number}-{}-{row}", self.edition))
    }

    fn write(self, number: usize, scratch: &Scratch) {
        let [a, b, c] = self.ids(number);
        let mut bytes = format!("id,board\n{a},++\n{b},+++++\n{c},++\n").into_bytes();
        if self.is_compressed {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(&bytes).unwrap();
            bytes = gzip.finish().unwrap();
        }
        scratch.write(&self.name(number), bytes);
    }
}

/// What a folder should hold.
#[derive(Clone, Debug, Default)]
struct Table {
    options: usize,
    days: BTreeMap<usize, Day>,
}

impl Table {
    /// The table after a job, or `None` if the job must be refused.
    fn after(&self, mode: &str, job: &Table) -> Option<Table> {
        let is_named = |number: &usize| job.days.contains_key(number);
        let is_changed = |number: &usize| is_named(number) && job.days[number] != self.days[number];
        let has_its_file = |number: &usize| {
            is_named(number) && job.days[number].is_compressed == self.days[number].is_compressed
        };
        let mut held = self.days.keys();
        let has_other_rows = self.options != job.options && !held.clone().all(is_changed);
        match mode {
            "--overwrite" => Some(job.clone()),
            "" => held.all(has_its_file).then(|| job.clone()),
            "--append" if held.any(is_changed) => None,
            _ if has_other_rows => None,
            _ => {
                let days = self.days.clone().into_iter().chain(job.days.clone()).collect();
                Some(Table { options: job.options, days })
            }
        }
    }

    fn words(&self, mode: &str) -> String {
        let names: Vec<_> = self.days.iter().map(|(&number, day)| day.name(number)).collect();
        format!("analyze {} {} {mode} -o res/", names.join(" "), OPTIONS[self.options].0)
    }

    fn write_inputs(&self, scratch: &Scratch) {
        self.days.iter().for_each(|(&number, day)| day.write(number, scratch));
    }

    fn contents(&self) -> (usize, Vec<String>) {
        let ids = self.days.iter().flat_map(|(&number, day)| day.ids(number));
        (OPTIONS[self.options].1, ids.collect())
    }
}

/// The number of columns and the ids in the folder. It reads a copy, so that the next job still
/// finds the folder as the last one left it.
fn contents(scratch: &Scratch) -> (usize, Vec<String>) {
    let rows =
        scratch.shell("rm -rf copy; cp -r res copy; flipgame analyze copy --columns ''").records();
    let mut ids: Vec<_> = rows.iter().map(|row| row["id"].clone()).collect();
    ids.sort();
    (rows[0].len(), ids)
}

fn table(options: usize, days: &[(usize, usize)]) -> Table {
    let day = |&(number, edition)| (number, Day { edition, is_compressed: false });
    Table { options, days: days.iter().map(day).collect() }
}

#[test]
fn a_commit_that_is_stopped_at_any_system_call_happens_whole_or_not_at_all() {
    let scratch = with_faulty_disk(Scratch::new());
    let (old, next) = (table(2, &[(0, 0), (1, 0)]), table(2, &[(3, 0)]));
    let job = table(2, &[(1, 1), (2, 0)]);
    old.write_inputs(&scratch);
    scratch.run(&old.words("")).ok();
    fs::rename(scratch.path("res"), scratch.path("old")).unwrap();
    job.write_inputs(&scratch);
    next.write_inputs(&scratch);

    for mode in ["--overwrite", "--update"] {
        let new = old.after(mode, &job).unwrap();
        let expected = [&old, &new].map(|table| table.after("--append", &next).unwrap().contents());
        let mut seen = [0, 0];
        for step in 1.. {
            let statuses = ["kill", "fail"].map(|fault| {
                scratch.shell("rm -rf res; cp -r old res").ok();
                let status =
                    run_with_fault(&scratch, &format!("{fault}{step}"), &job.words(mode)).status;
                scratch.run(&next.words("--append")).ok();
                let found = contents(&scratch);
                let place = expected.iter().position(|table| *table == found);
                let place = place.unwrap_or_else(|| panic!("{mode}, {fault} at {step}: {found:?}"));
                assert!(status != Some(0) || place == 1, "{mode}, {fault} at {step}");
                seen[place] += 1;
                status
            });
            if statuses[0] == Some(0) {
                break;
            }
        }
        assert!(seen.iter().all(|&count| count > 20), "{seen:?}");
    }
}

#[test]
fn no_sequence_of_jobs_failures_and_kills_loses_or_doubles_a_row() {
    let scratch = with_faulty_disk(Scratch::new());
    scratch.write("bad.csv", "id,board\n9,+x\n");
    let mut random = ChaCha8Rng::seed_from_u64(31);
    let mut below = |bound: usize| random.next_u32() as usize % bound;
    let (mut days, mut held) = ([Day::default(); 4], table(0, &[(0, 0)]));
    held.write_inputs(&scratch);
    scratch.run(&held.words("")).ok();

    let mut endings = BTreeMap::<_, usize>::new();
    for step in 0..400 {
        match below(6) {
            0 => days[below(4)].edition += 1,
            1 => days[below(4)].is_compressed ^= true,
            _ => {}
        }
        let named = (0..4).filter(|&number| number == step % 4 || below(3) == 0);
        let named = named.map(|number| (number, days[number])).collect();
        let job = Table { days: named, options: [held.options, held.options, below(3)][below(3)] };
        // The same bytes are written again, which must not count as a change.
        job.write_inputs(&scratch);
        let mode = ["", "--append", "--append", "--update", "--update", "--overwrite"][below(6)];
        let failure = ["bad.csv", "", "", "", "", ""][below(6)];
        let words = format!("{} {failure} {}", job.words(mode), ["", "--resume"][below(2)]);
        let fault =
            ["kill0".into(), format!("kill{}", 1 + below(60)), format!("fail{}", 1 + below(60))];
        let fault = &fault[below(3)];

        let status = run_with_fault(&scratch, fault, &words).status;
        *endings.entry(status).or_default() += 1;
        let new = held.after(mode, &job).filter(|_| failure.is_empty());
        let found = contents(&scratch);
        let context = format!("step {step}: {words}, {fault}, ended with {status:?} on {held:?}");
        if fault == "kill0" {
            assert_eq!(status == Some(0), new.is_some(), "{context}");
        }
        match new {
            Some(new) if status == Some(0) => held = new,
            Some(new) if found != held.contents() => held = new,
            // The rows do not show whether a day was replaced by its compressed form.
            Some(new) if found == new.contents() => {
                scratch.run(&job.words(mode)).ok();
                held = new;
            }
            _ => assert_ne!(status, Some(0), "{context}"),
        }
        assert_eq!(found, held.contents(), "{context}");
    }
    assert!(endings.len() == 4 && endings.values().all(|&count| count >= 20), "{endings:?}");
}
