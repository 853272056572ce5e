//! The settings of the whole process, which only a program may make: its signals and its memory.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;

use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int};
use signal_hook::iterator::{SignalsInfo, exfiltrator::WithRawSiginfo};

use super::messages::say;
use crate::pipeline::job::progress::Progress;

/// The job that a signal first cancels and waits for, if it has found something to save.
static SAVING_JOB: OnceLock<Progress> = OnceLock::new();

pub(super) fn wait_for_unsaved_work(progress: &Progress) {
    SAVING_JOB.get_or_init(|| progress.clone());
}

/// The signals that end a process unless they are caught, beside those that a fault raises.
fn fatal_signals() -> impl Iterator<Item = c_int> {
    use libc::*;
    #[cfg(target_os = "linux")]
    let more = [SIGIO, SIGPWR].into_iter().chain(SIGRTMIN()..=SIGRTMAX());
    #[cfg(not(target_os = "linux"))]
    let more = [];
    [
        SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGABRT, SIGXCPU, SIGALRM, SIGVTALRM, SIGPROF, SIGUSR1,
        SIGUSR2,
    ]
    .into_iter()
    .chain(more)
}

fn is_ignored(signal: c_int) -> bool {
    // SAFETY: the call only fills in the zeroed struct, which is valid as it is.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == SIG_IGN
    }
}

/// Linux marks a signal from the terminal as sent by the kernel. On macOS it has the `si_code` 0,
/// like one from another program, so on all other systems every SIGINT counts as Ctrl-C.
fn may_be_ctrl_c(info: &libc::siginfo_t) -> bool {
    #[cfg(target_os = "linux")]
    if info.si_code != libc::SI_KERNEL {
        return false;
    }
    info.si_signo == SIGINT
}

/// Cleans up on a thread of its own. System calls restart after a signal, so a flag would never
/// wake a blocked read.
pub(super) fn watch_signals(interrupted: u8) -> io::Result<()> {
    // SAFETY: ignoring a signal installs no code. A write past `ulimit -f` then fails, and does not
    // kill.
    unsafe { libc::signal(libc::SIGXFSZ, SIG_IGN) };
    let mut signals =
        SignalsInfo::<WithRawSiginfo>::new(fatal_signals().filter(|&signal| !is_ignored(signal)))?;
    let end = move |info: libc::siginfo_t| {
        let _no_more_files = crate::jobs::remove_unfinished_files();
        if io::stderr().is_terminal() {
            say("\ninterrupted");
        }
        // A shell ends its loop only if the program dies of the signal.
        if may_be_ctrl_c(&info) || ![SIGINT, SIGTERM, SIGHUP].contains(&info.si_signo) {
            // SAFETY: the default action installs no code, and ends the process.
            unsafe {
                libc::signal(info.si_signo, SIG_DFL);
                libc::raise(info.si_signo);
            }
        }
        std::process::exit(interrupted.into())
    };
    std::thread::Builder::new()
        .stack_size(128 << 10)
        .spawn(move || {
            let first = signals.forever().next();
            if let Some(job) = SAVING_JOB.get().filter(|job| job.has_unsaved_work()) {
                job.cancel();
                // A second signal ends the wait.
                while job.has_unsaved_work() && signals.pending().next().is_none() {
                    std::thread::sleep(std::time::Duration::from_millis(10));
                }
            }
            first.map(end)
        })
        .map(drop)
}

/// Each thread's arena reserves 64 MiB of address space, which `ulimit -v` counts as used.
pub(super) fn fit_address_limit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: the call takes no pointer.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    }
}

/// By default glibc hands each freed block's buffers back to the kernel, and the next block faults
/// them in again. For Parquet that takes a third of the time.
pub(super) fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: `mallopt` takes no pointer.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 8 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 32 << 20);
    }
}
