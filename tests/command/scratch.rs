//! Runs the program in a folder of its own.

use std::collections::HashMap;
use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_flipgame");

pub type Record = HashMap<String, String>;

pub struct Scratch(tempfile::TempDir);

#[derive(Debug)]
pub struct RunResult {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Waits for a running program to get somewhere. It gives up only long after any machine would.
    #[track_caller]
    pub fn wait_until(&self, is_there: impl Fn() -> bool) {
        let pause = std::time::Duration::from_millis(5);
        let arrived = (0..40_000).any(|_| {
            is_there() || {
                std::thread::sleep(pause);
                false
            }
        });
        assert!(arrived, "the folder holds {:?}", self.files());
    }

    pub fn files(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `words` are split at spaces, and `''` is the empty word.
    pub fn command(&self, words: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(words.split_whitespace().map(|word| word.replace("''", "")));
        self.prepared(command)
    }

    /// Runs a line of `sh`, in which `flipgame` is the program.
    #[cfg(unix)]
    pub fn shell(&self, line: &str) -> RunResult {
        let mut command = Command::new("sh");
        let folder = std::path::Path::new(PROGRAM).parent().unwrap().display();
        command
            .args(["-ec", line])
            .env("PATH", format!("{folder}:{}", std::env::var("PATH").unwrap()));
        finish(self.prepared(command), b"")
    }

    fn prepared(&self, mut command: Command) -> Command {
        command.current_dir(self.0.path()).env_remove("CLICOLOR_FORCE").env_remove("COLUMNS");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, words: &str) -> RunResult {
        finish(self.command(words), b"")
    }
}

pub fn finish(mut command: Command, input: &[u8]) -> RunResult {
    let mut child = command.spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // The program may refuse its input before reading it all.
        scope.spawn(move || _ = stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    RunResult { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
}

/// Runs the program on standard input.
pub fn pipe(words: &str, input: impl AsRef<[u8]>) -> RunResult {
    finish(Scratch::new().command(words), input.as_ref())
}

pub fn run(words: &str) -> RunResult {
    pipe(words, "")
}

pub fn records(text: &str) -> Vec<Record> {
    csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect()
}

impl RunResult {
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.err);
        self.out
    }

    #[track_caller]
    pub fn records(self) -> Vec<Record> {
        records(&self.ok())
    }

    #[track_caller]
    pub fn column(self, name: &str) -> Vec<String> {
        self.records().iter().map(|record| record[name].clone()).collect()
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.err.contains(words), "{words:?} is not in:\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn fails(self, status: i32, words: &str) -> Self {
        assert_eq!(self.status, Some(status), "{}", self.err);
        self.says(words)
    }
}
