//! What earlier releases stored still opens. They wrote the files in `tests/stored/`.

use crate::folders::parts;
use crate::scratch::{Scratch, run};

/// A copy of what a release wrote.
fn written_by(release: &str) -> Scratch {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored").join(release);
    let scratch = Scratch::new();
    for entry in walkdir::WalkDir::new(&root).into_iter().map(Result::unwrap) {
        if entry.file_type().is_file() {
            let name = entry.path().strip_prefix(&root).unwrap().to_str().unwrap();
            scratch.write(name, std::fs::read(entry.path()).unwrap());
        }
    }
    scratch
}

#[test]
fn a_folder_with_receipts_of_version_1_is_read_resumed_and_protected() {
    for (folder, flags) in [("plain", ""), ("partitioned", "--partition-by outcome")] {
        let scratch = written_by("562f55f");
        let read = || scratch.run(&format!("analyze {folder}")).ok();
        let (rows, count) = (read(), parts(&scratch, folder).len());
        assert_eq!(rows.lines().count(), 1 + 4);
        let job =
            |words: &str| scratch.run(&format!("analyze {words} --solve {flags} -o {folder}/"));
        job("in/a.csv").fails(2, "--overwrite");
        job("in/a.csv --append").fails(2, "flipgame 0.1");

        job("./in --update").ok();
        assert_eq!((read(), parts(&scratch, folder).len()), (rows, count));
        job("in --resume").says("kept the parts of 2 inputs").ok();
        job("in/a.csv --append").ok();
    }
}

#[test]
fn a_folder_with_receipts_of_version_2_can_be_appended_to() {
    let scratch = written_by("0.2.0");
    let flags = "--solve --where length>1 --split a=0.5,b=0.5 --partition-by outcome";
    let job = |words: &str| scratch.run(&format!("analyze {words} {flags} -o parts/"));
    assert_eq!(scratch.run("analyze parts").records().len(), 2);
    job("in/b.csv --append --misere").fails(2, "repeat the options");
    job("in/b.csv --append").ok();
    // The copy has another modification time, and version 2 has no checksum.
    job("in --append").fails(2, "--update");
    job("in --update").says("1 kept, 1 replaced").ok();
    job("in --append").says("2 kept").ok();
    assert_eq!(scratch.run("analyze parts").records().len(), 4);
}

#[test]
fn a_folder_with_receipts_of_version_3_knows_its_inputs_and_its_columns() {
    let scratch = written_by("0.3.0");
    let flags = "--solve --where length>1 --partition-by outcome -o parts/ --append";
    scratch.run(&format!("analyze in --misere {flags}")).fails(2, "--misere is set");
    scratch.run(&format!("analyze in {flags}")).says("1 added, 1 kept").ok();
    assert_eq!(scratch.run("analyze parts").records().len(), 4);
}

#[test]
fn a_checkpoint_of_version_1_is_continued() {
    let words = "values --rules 0.6 --up-to 900";
    let continued = written_by("562f55f").run(&format!("{words} --checkpoint 0.6.values")).ok();
    assert_eq!(continued, run(words).ok());
}

#[test]
fn output_tables_of_version_1_open_whole() {
    let scratch = written_by("4b9247b");
    let expected = scratch.read("table.csv");
    let names = ["table.csv", "table.tsv.gz", "table.jsonl.zst"].into_iter();
    for name in names.chain(cfg!(feature = "parquet").then_some("table.parquet")) {
        let words = format!("analyze {name} --rules kayles --misere --solve --replace");
        assert_eq!(scratch.run(&words).ok(), expected, "{name}");
    }
    #[cfg(feature = "parquet")]
    scratch.run("analyze table.parquet").fails(1, "--rules 0.77 --misere");
}
