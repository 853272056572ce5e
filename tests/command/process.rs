//! The program among other processes: terminals, signals and pipes.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};

use crate::output_failures::{many_boards, restore_sigint};
use crate::scratch::Scratch;

/// Gives the command a new terminal as its own and as standard error. Returns the user's side.
fn on_a_terminal(command: &mut Command) -> File {
    restore_sigint(command);
    let (mut user, mut program, none) = (0, 0, std::ptr::null_mut());
    let size = libc::winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
    // SAFETY: the pointers are valid or null, each new descriptor gets one owner, and the child
    // makes only system calls before it starts the program.
    unsafe {
        assert_eq!(libc::openpty(&mut user, &mut program, none, std::ptr::null(), &size), 0);
        for descriptor in [user, program] {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
        command.env("TERM", "xterm").stderr(OwnedFd::from_raw_fd(program)).pre_exec(|| {
            libc::setsid();
            libc::ioctl(2, libc::TIOCSCTTY, 0);
            Ok(())
        });
        File::from_raw_fd(user)
    }
}

/// Reads until the words appear, or the terminal closes.
fn shows(terminal: &mut File, words: &str) -> bool {
    let (mut seen, mut bytes) = (String::new(), [0; 4096]);
    while let Ok(count @ 1..) = terminal.read(&mut bytes) {
        seen += &String::from_utf8_lossy(&bytes[..count]);
        if seen.contains(words) {
            return true;
        }
    }
    false
}

/// Returns once every thread of the child has been waiting for many looks in a row.
fn until_idle(child: &Child) {
    let is_idle = || {
        let mut threads = fs::read_dir(format!("/proc/{}/task", child.id())).unwrap();
        threads.all(|thread| {
            let status = fs::read_to_string(thread.unwrap().path().join("stat"));
            status.is_ok_and(|status| status.contains(") S ") || status.contains(") Z "))
        })
    };
    while !(0..200).all(|_| is_idle()) {
        std::thread::yield_now();
    }
}

#[test]
fn the_bar_is_drawn_on_a_terminal_and_ctrl_c_there_ends_the_job_by_sigint() {
    let scratch = Scratch::new();
    let mut command = scratch.command("analyze -o out.csv");
    let mut terminal = on_a_terminal(&mut command);
    let mut child = command.spawn().unwrap();
    drop(command);
    let mut stdin = child.stdin.take().unwrap();
    stdin.write_all(many_boards().as_bytes()).unwrap();
    assert!(shows(&mut terminal, "\x1b[2K"), "the bar is redrawn in place");
    terminal.write_all(b"\x03").unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGINT));
    assert_eq!(scratch.files(), [""; 0]);
}

#[test]
fn no_fatal_signal_leaves_a_file_and_an_ignored_one_stays_ignored() {
    for (signal, is_ignored) in [("XCPU", false), ("USR1", false), ("ALRM", false), ("HUP", true)] {
        let scratch = Scratch::new();
        let mut command = scratch.command("analyze -o out.csv");
        // SAFETY: the child makes only system calls before it starts the program.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_IGN);
                libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 });
                Ok(())
            })
        };
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(many_boards().as_bytes()).unwrap();
        scratch.shell(&format!("kill -{signal} {}", child.id())).ok();
        let _held = (!is_ignored).then_some(stdin);
        assert_eq!(child.wait().unwrap().success(), is_ignored, "{signal}");
        assert_eq!(scratch.files().len(), usize::from(is_ignored), "{signal}");
    }
}

#[test]
fn a_reader_that_stalls_holds_the_input_back_and_a_non_blocking_one_is_waited_for() {
    let scratch = Scratch::new();
    scratch.write("in.csv", many_boards().repeat(4));
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    theirs.set_nonblocking(true).unwrap();
    let mut command = scratch.command("analyze -j 3 --columns grundy");
    command.stdin(File::open(scratch.path("in.csv")).unwrap()).stdout(OwnedFd::from(theirs));
    let mut child = command.spawn().unwrap();
    drop(command);
    ours.read_exact(&mut [0; "board,grundy\n+".len()]).unwrap();
    until_idle(&child);
    let state = fs::read_to_string(format!("/proc/{}/fdinfo/0", child.id())).unwrap();
    let read: usize = state.split_whitespace().nth(1).unwrap().parse().unwrap();
    assert!(read < 2 * many_boards().len(), "{read} bytes were read ahead");
    assert_eq!(std::io::read_to_string(ours).unwrap().lines().count(), 800_000);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_file_that_shrinks_fails_the_job() {
    let scratch = Scratch::new();
    scratch.write("in.csv", many_boards().repeat(4));
    let mut child = scratch.command("analyze in.csv -j 1 --columns grundy").spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    File::options().write(true).open(scratch.path("in.csv")).unwrap().set_len(6_000_005).unwrap();
    let ran = child.wait_with_output().unwrap();
    assert_eq!(ran.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&ran.stderr).contains("in.csv"));
    assert!(ran.stdout.ends_with(b"\n++-+++-++++,2\n"));
}

#[test]
fn older_rejects_do_not_outlive_a_run_whose_reader_left() {
    let scratch = Scratch::new();
    scratch.write("in.csv", many_boards()).write("bad.csv", "old");
    scratch.shell("flipgame analyze in.csv --rejects bad.csv | head -1").ok();
    assert_ne!(fs::read(scratch.path("bad.csv")).unwrap_or_default(), b"old");
}
