//! Measures the serial share of a job: the part of its CPU time that more threads cannot shorten.
//!
//! All time counts as serial, except what a thread spends inside [`parallel`] while it holds no
//! [`SerialSection`]. So code that nobody has marked makes the share larger, and never smaller.
//! Nothing is measured unless the variable `FLIPGAME_SERIAL_SHARE` is set.

use std::cell::Cell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use super::os::{process_cpu_time, thread_cpu_time};

static IS_MEASURED: LazyLock<bool> =
    LazyLock::new(|| cfg!(unix) && std::env::var_os("FLIPGAME_SERIAL_SHARE").is_some());
static PARALLEL_NANOSECONDS: AtomicU64 = AtomicU64::new(0);
/// The time spent reading clocks, which belongs to neither kind of work.
static CLOCK_NANOSECONDS: AtomicU64 = AtomicU64::new(0);

thread_local! {
    /// The serial sections that this thread is in. Being outside `parallel` counts as one.
    static SECTIONS: Cell<u32> = const { Cell::new(1) };
    /// The thread's CPU time when `SECTIONS` last changed.
    static CHANGED_AT: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Sets this thread's number of serial sections, and returns the number before.
fn set_sections(sections: u32) -> u32 {
    let before = SECTIONS.replace(sections);
    // Reading the clock is a system call, and takes as long as a short section. A second reading
    // shows how long, so that this can be left out.
    let (first, second) = (thread_cpu_time(), thread_cpu_time());
    let one_reading = second - first;
    CLOCK_NANOSECONDS.fetch_add(2 * one_reading.as_nanos() as u64, Relaxed);
    let spent = (first - CHANGED_AT.replace(second)).saturating_sub(one_reading);
    if before == 0 {
        PARALLEL_NANOSECONDS.fetch_add(spent.as_nanos() as u64, Relaxed);
    }
    before
}

/// Runs work that any number of threads may do in parallel.
pub(crate) fn parallel<T>(work: impl FnOnce() -> T) -> T {
    if !*IS_MEASURED {
        return work();
    }
    let sections = set_sections(0);
    let result = work();
    set_sections(sections);
    result
}

/// While this exists, its thread does work that only one thread at a time can do.
pub(crate) struct SerialSection(());

impl SerialSection {
    pub(crate) fn begin() -> Self {
        if *IS_MEASURED {
            set_sections(SECTIONS.get() + 1);
        }
        Self(())
    }
}

impl Drop for SerialSection {
    fn drop(&mut self) {
        if *IS_MEASURED {
            set_sections(SECTIONS.get() - 1);
        }
    }
}

/// The serial share of the process so far, from 0 to 1, if it is measured.
pub(crate) fn measured() -> Option<f64> {
    let read = |nanoseconds: &AtomicU64| Duration::from_nanos(nanoseconds.load(Relaxed));
    IS_MEASURED.then(|| {
        let total = process_cpu_time().saturating_sub(read(&CLOCK_NANOSECONDS));
        1.0 - read(&PARALLEL_NANOSECONDS).div_duration_f64(total)
    })
}
