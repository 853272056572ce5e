//! The progress bar. A thread of its own reads the job's counters, so the job never waits for it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::launch::say;
use crate::jobs::Progress;

const TICK: Duration = Duration::from_millis(100);
const BAR: &str = "{bar:24} {percent:>3}%  {msg}  {eta} left";
const SPINNER: &str = "{spinner} {msg}  {elapsed}";
const FINISHED: &str = "{bar:24} {percent:>3}%  {msg}";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Drawing {
    /// At once, and left on the screen when the job is done.
    Lasting,
    /// Only for a job that takes a while, and wiped at its end: another program may be printing.
    Passing,
    /// One JSON object a line in place of a bar.
    Json,
}

/// The warnings of a job that has succeeded, or `None` for one that has failed.
type Ending = Option<Vec<String>>;

pub(super) struct Bar {
    end: mpsc::Sender<Ending>,
    thread: JoinHandle<()>,
}

impl Bar {
    pub(super) fn start(progress: Progress, drawing: Drawing) -> Option<Self> {
        let (end, ended) = mpsc::channel();
        let draw = move || {
            if drawing == Drawing::Json {
                return print_json_lines(&progress, &ended);
            }
            // The stock target hides itself off a terminal, which is for the caller to decide.
            let target = ProgressDrawTarget::term_like_with_hz(
                Box::new(console::Term::buffered_stderr()),
                20,
            );
            let mut view = View {
                bar: ProgressBar::with_draw_target(None, target),
                template: "",
                progress,
                started: Instant::now(),
            };
            let mut wait =
                if drawing == Drawing::Passing { Duration::from_secs(1) } else { Duration::ZERO };
            let succeeded = loop {
                match ended.recv_timeout(std::mem::replace(&mut wait, TICK)) {
                    Err(RecvTimeoutError::Timeout) => view.update(),
                    ending => break matches!(ending, Ok(Some(_))),
                }
            };
            if succeeded && drawing == Drawing::Lasting {
                view.finish()
            } else {
                view.bar.finish_and_clear()
            }
        };
        Some(Self { end, thread: thread::Builder::new().spawn(draw).ok()? })
    }

    pub(super) fn end(self, ending: Ending) {
        // A bar that has failed is no reason to fail the job.
        let _ = self.end.send(ending);
        let _ = self.thread.join();
    }
}

fn print_json_lines(progress: &Progress, ended: &mpsc::Receiver<Ending>) {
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

struct View {
    bar: ProgressBar,
    template: &'static str,
    progress: Progress,
    started: Instant,
}

impl View {
    fn show(&mut self, template: &'static str, done: u64, total: u64) {
        if self.bar.length() != Some(total) {
            self.bar.reset_eta();
        }
        if std::mem::replace(&mut self.template, template) != template {
            self.bar.set_style(
                ProgressStyle::with_template(template)
                    .unwrap_or_else(|_| ProgressStyle::default_bar()),
            );
        }
        self.bar.update(|state| {
            state.set_len(total);
            state.set_pos(done.min(total));
        });
        self.bar
            .set_message(self.progress.describe(self.started.elapsed().as_secs_f64()).to_string());
    }

    fn update(&mut self) {
        match self.progress.fraction() {
            Some((done, total)) => self.show(BAR, done, total),
            None => self.show(SPINNER, 0, 0),
        }
    }

    fn finish(&mut self) {
        self.show(FINISHED, 1, 1);
        self.bar.finish();
        let _ = console::Term::stderr().write_line("");
    }
}
