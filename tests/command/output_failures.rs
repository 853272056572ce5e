//! An output appears whole or not at all, whatever goes wrong.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::scratch::Scratch;

const RESULT: &str = "board,grundy\n++,1\n";

pub fn many_boards() -> String {
    "++-+++-++++\n".repeat(200_000)
}

fn with_old_output() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("out.csv", "old");
    scratch
}

#[track_caller]
fn assert_untouched(scratch: &Scratch, files: &[&str]) {
    assert_eq!(scratch.read("out.csv"), "old");
    assert_eq!(scratch.files(), files);
}

#[test]
fn a_late_bad_row_leaves_the_old_file() {
    let scratch = with_old_output();
    scratch.write("in.csv", many_boards() + "+x\n" + &many_boards() + "y\n");
    scratch.run("analyze in.csv -j 4 -o out.csv").fails(1, "line 200001,");
    assert_untouched(&scratch, &["in.csv", "out.csv"]);
}

#[test]
fn a_full_disk_leaves_the_old_file() {
    let scratch = with_old_output();
    scratch.write("in.csv", many_boards());
    let formats =
        ["csv", "jsonl"].into_iter().chain(cfg!(feature = "parquet").then_some("parquet"));
    for format in formats {
        let line = format!(
            "ulimit -f 20; flipgame analyze in.csv --format {format} -o out.csv --rejects bad.csv"
        );
        scratch.shell(&line).fails(1, "out.csv: cannot write").says("free some space");
        assert_untouched(&scratch, &["in.csv", "out.csv"]);
    }
    if cfg!(target_os = "linux") {
        scratch.run("analyze in.csv -o /dev/full").fails(1, "No space left");
        scratch
            .run("analyze in.csv -o out.csv --rejects /dev/full")
            .fails(1, "/dev/full: cannot write");
        assert_untouched(&scratch, &["in.csv", "out.csv"]);
    }
}

/// A shell starts background jobs with SIGINT ignored, and the program would keep it so.
pub fn restore_sigint(command: &mut Command) {
    // SAFETY: the child makes only a system call before it starts the program.
    unsafe {
        command.pre_exec(|| {
            libc::signal(libc::SIGINT, libc::SIG_DFL);
            Ok(())
        });
    }
}

#[test]
fn a_signal_leaves_the_old_file_even_during_a_blocked_read() {
    for signal in ["INT", "TERM"] {
        let scratch = with_old_output();
        let mut command = scratch.command("analyze -o out.csv --rejects bad.csv");
        restore_sigint(&mut command);
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(many_boards().as_bytes()).unwrap();
        assert_eq!(scratch.files().len(), 3, "the temporary files are there by now");
        scratch.shell(&format!("kill -{signal} {}", child.id())).ok();
        // Only Linux can tell this SIGINT from Ctrl-C, of which the program dies.
        let status = (cfg!(target_os = "linux") || signal == "TERM").then_some(130);
        assert_eq!(child.wait().unwrap().code(), status);
        assert_untouched(&scratch, &["out.csv"]);
    }
}

#[test]
fn no_output_may_be_an_input_or_the_other_output() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "++\n");
    symlink("in.csv", scratch.path("link.csv")).unwrap();
    fs::hard_link(scratch.path("in.csv"), scratch.path("twin.csv")).unwrap();
    for words in [
        "in.csv -o ./in.csv",
        "in.csv -o link.csv",
        "in.csv -o twin.csv",
        "in.csv --rejects in.csv",
        "-o in.csv < in.csv",
        "in.csv >> in.csv",
    ] {
        scratch.shell(&format!("flipgame analyze {words}")).fails(2, "also an input");
    }
    scratch.run("analyze in.csv -o new.csv --rejects ./new.csv").fails(2, "also the output");
    assert_eq!((scratch.read("in.csv"), scratch.files().len()), ("++\n".into(), 3));
}

#[test]
fn devices_pipes_and_links_work_as_outputs() {
    let scratch = Scratch::new();
    let analyze = "flipgame analyze in.csv --columns grundy";
    scratch
        .write("in.csv", "++\n")
        .shell(&format!("{analyze} -o /dev/null --rejects /dev/null; test -c /dev/null"))
        .ok();
    assert_eq!(scratch.shell(&format!("{analyze} -o /dev/stdout")).ok(), RESULT);
    assert_eq!(
        scratch.shell(&format!("mkfifo f; {analyze} -o f & cat f; wait; test -p f")).ok(),
        RESULT
    );
    scratch.shell(&format!("(echo first; {analyze} -o /dev/stdout; echo last) > log")).ok();
    assert_eq!(scratch.read("log"), format!("first\n{RESULT}last\n"));
    // Once to a file that is not there yet, and once to replace it.
    scratch.shell(&format!("mkdir d; ln -s ../target.csv d/link; {analyze} -o d/link; {analyze} -o d/link; test -L d/link")).ok();
    assert_eq!(scratch.read("target.csv"), RESULT);
    scratch.run("analyze in.csv -o d").fails(1, "d: cannot create it");
    scratch.run("analyze in.csv -o nowhere/out.csv").fails(1, "nowhere/out.csv: cannot create it");
}

#[test]
fn a_replaced_file_keeps_its_permissions_and_a_new_one_follows_the_umask() {
    let scratch = with_old_output();
    fs::set_permissions(scratch.path("out.csv"), fs::Permissions::from_mode(0o660)).unwrap();
    scratch
        .write("in.csv", many_boards())
        .shell("umask 027; flipgame analyze in.csv -o out.csv; flipgame analyze in.csv -o new.csv")
        .ok();
    let [replaced, new] =
        ["out.csv", "new.csv"].map(|name| fs::metadata(scratch.path(name)).unwrap());
    assert_eq!([replaced.mode() & 0o777, new.mode() & 0o777], [0o660, 0o640]);
    assert!(512 * new.blocks() < new.len() + (1 << 20), "no space stays reserved");
}

#[test]
fn a_reader_that_leaves_ends_the_job_quietly() {
    let ran =
        Scratch::new().shell("(flipgame generate --length 32 --all; echo status $? >&2) | head -1");
    assert_eq!((&ran.out[..], &ran.err[..]), ("id,board\n", "status 0\n"));
}

#[test]
fn a_named_descriptor_shares_its_position_with_other_writers() {
    let scratch = Scratch::new();
    scratch.write("in.csv", "board\n++\n+x\n");
    let analyze = "flipgame analyze in.csv -o out.csv --rejects";
    scratch.shell(&format!("{analyze} /dev/stderr 2> log")).ok();
    assert!(scratch.read("log").starts_with("file,line,reason,row\nin.csv,3,"));
    scratch.shell(&format!("({analyze} /dev/fd/3; echo last >&3) 3> log")).ok();
    assert!(
        scratch.read("log").starts_with("file,") && scratch.read("log").ends_with("+x\nlast\n")
    );
}
