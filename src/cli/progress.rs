//! The progress bar. A thread of its own reads the job's counters, so the job never waits for it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::messages::say;
use crate::pipeline::job::progress::Progress;

const TICK: Duration = Duration::from_millis(100);
const BAR: &str = "{wide_bar} {percent:>3}%  {msg}";
const BAR_WITH_TIME: &str = "{wide_bar} {percent:>3}%  {msg}  {eta} left";
const SPINNER: &str = "{spinner} {msg}  {elapsed}";
/// Before this, a rate and a time left would be guesses.
const WARM_UP_TIME: Duration = Duration::from_millis(500);
/// A narrower terminal has no room for the rate.
const WIDTH_FOR_RATE: u16 = 72;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProgressMode {
    /// Drawn at once, and left on the screen when the job is done.
    Persistent,
    /// Drawn only if the job takes a while, and erased at its end, as another program may be
    /// printing.
    Transient,
    /// One JSON object a line in place of a bar.
    Json,
}

/// The warnings of a job that has succeeded, or `None` for one that has failed.
type JobEnd = Option<Vec<String>>;

pub(super) struct Bar {
    end: mpsc::Sender<JobEnd>,
    thread: JoinHandle<()>,
}

impl Bar {
    pub(super) fn start(progress: Progress, mode: ProgressMode) -> Option<Self> {
        let (end, ended) = mpsc::channel();
        let draw = move || {
            if mode == ProgressMode::Json {
                return print_json_lines(&progress, &ended);
            }
            // The default target hides itself off a terminal, but the caller has already decided to
            // draw.
            let target = ProgressDrawTarget::term_like_with_hz(
                Box::new(console::Term::buffered_stderr()),
                20,
            );
            let mut view = BarState {
                bar: ProgressBar::with_draw_target(None, target),
                template: "",
                kept_boards: 0,
                progress,
                started: Instant::now(),
            };
            let mut wait = if mode == ProgressMode::Transient {
                Duration::from_secs(1)
            } else {
                Duration::ZERO
            };
            let succeeded = loop {
                match ended.recv_timeout(std::mem::replace(&mut wait, TICK)) {
                    Err(RecvTimeoutError::Timeout) => view.update(),
                    ending => break matches!(ending, Ok(Some(_))),
                }
            };
            if succeeded && mode == ProgressMode::Persistent {
                view.finish()
            } else {
                view.bar.finish_and_clear()
            }
        };
        Some(Self { end, thread: thread::Builder::new().spawn(draw).ok()? })
    }

    pub(super) fn end(self, ending: JobEnd) {
        // A bar that has failed is no reason to fail the job.
        let _ = self.end.send(ending);
        let _ = self.thread.join();
    }
}

fn print_json_lines(progress: &Progress, ended: &mpsc::Receiver<JobEnd>) {
    let started = Instant::now();
    loop {
        let (status, warnings) = match ended.recv_timeout(Duration::from_secs(1)) {
            Err(RecvTimeoutError::Timeout) => ("running", Vec::new()),
            Ok(Some(warnings)) => ("ok", warnings),
            _ => ("failed", Vec::new()),
        };
        let fraction = progress.fraction().map(|(done, all)| done as f64 / all as f64);
        say(serde_json::json!({
            "status": status,
            "boards": progress.boards(),
            "fraction": if status == "ok" { Some(1.0) } else { fraction },
            "seconds": started.elapsed().as_millis() as f64 / 1000.0,
            "warnings": warnings,
        }));
        if status != "running" {
            return;
        }
    }
}

struct BarState {
    bar: ProgressBar,
    template: &'static str,
    /// The boards that `--resume` had kept when the bar was last drawn.
    kept_boards: u64,
    progress: Progress,
    started: Instant,
}

impl BarState {
    /// `seconds` is what the rate is worked out from, or 0 for no rate.
    fn show(&mut self, template: &'static str, (done, total): (u64, u64), seconds: f64) {
        if std::mem::replace(&mut self.template, template) != template {
            self.bar.set_style(
                ProgressStyle::with_template(template).expect("the templates are valid"),
            );
        }
        let has_jumped =
            self.bar.length() != Some(total) || self.kept_boards != self.progress.kept_boards();
        self.kept_boards = self.progress.kept_boards();
        let has_room = console::Term::stderr().size().1 >= WIDTH_FOR_RATE;
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.bar
            .set_message(self.progress.describe(if has_room { seconds } else { 0.0 }).to_string());
        if has_jumped {
            self.bar.reset_eta();
        }
    }

    fn update(&mut self) {
        let elapsed = self.started.elapsed();
        let (bar, seconds) = if elapsed < WARM_UP_TIME {
            (BAR, 0.0)
        } else {
            (BAR_WITH_TIME, elapsed.as_secs_f64())
        };
        match self.progress.fraction() {
            Some(fraction) => self.show(bar, fraction, seconds),
            None => self.show(SPINNER, (0, 0), seconds),
        }
    }

    fn finish(&mut self) {
        self.show(BAR, (1, 1), self.started.elapsed().as_secs_f64());
        self.bar.finish();
        let _ = console::Term::stderr().write_line("");
    }
}
