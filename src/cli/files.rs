//! The files that a command names: checked against each other, opened, and committed together.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::input::Input;
use crate::os;
use crate::output::file::{Identity, OutputFile};

const STDIN: &str = "standard input";

fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

pub(super) struct Inputs {
    pub(super) inputs: Vec<Input<'static>>,
    /// `None` if a pipe is among them.
    pub(super) bytes: Option<u64>,
    pub(super) is_typed_in: bool,
    identities: Vec<Identity>,
}

impl Inputs {
    /// Finds a missing file now, and not after the work on those before it.
    pub(super) fn check(paths: &[PathBuf]) -> Result<Self> {
        if paths.iter().filter(|path| is_dash(path)).count() > 1 {
            return Err(Error::usage("standard input is named twice").help("give - once"));
        }
        let mut all =
            Self { inputs: Vec::new(), bytes: Some(0), is_typed_in: false, identities: Vec::new() };
        for path in paths {
            let unreadable =
                |error| Error::io("open it", error).in_file(&path.display().to_string());
            let metadata = if is_dash(path) {
                let file = os::duplicate(&io::stdin()).map_err(unreadable)?;
                let metadata = file.metadata().ok();
                all.is_typed_in = file.is_terminal();
                all.identities.extend(Identity::of_open(&file));
                all.inputs.push(Input::Stream(STDIN.into(), Box::new(file)));
                metadata
            } else {
                let metadata = fs::metadata(path).map_err(unreadable)?;
                if metadata.is_dir() {
                    return Err(unreadable(io::ErrorKind::IsADirectory.into())
                        .help("name the files in it, as in folder/*.csv"));
                }
                all.identities.extend(Identity::of(path));
                all.inputs.push(Input::Path(path.clone()));
                Some(metadata)
            };
            all.bytes = all
                .bytes
                .zip(metadata.filter(|metadata| metadata.is_file()))
                .map(|(sum, metadata)| sum + metadata.len());
        }
        Ok(all)
    }
}

/// Opens the output and the rejects, unless one would overwrite an input or the other.
pub(super) fn create(
    output: Option<&Path>,
    rejects: Option<&Path>,
    inputs: &Inputs,
) -> Result<(OutputFile, Option<OutputFile>)> {
    let output = output.unwrap_or(Path::new("-"));
    let stdout = || {
        os::duplicate(&io::stdout()).ok().as_ref().and_then(|file: &File| Identity::of_open(file))
    };
    let identity = |path: &Path| if is_dash(path) { stdout() } else { Identity::of(path) };
    let refuse = |path: &Path, what: &str| {
        let name =
            if is_dash(path) { "standard output".into() } else { path.display().to_string() };
        Err(Error::usage(format!("it is also {what}, which would be overwritten"))
            .in_file(&name)
            .help("write to another file"))
    };
    for path in [output].into_iter().chain(rejects) {
        if identity(path).is_some_and(|identity| inputs.identities.contains(&identity)) {
            return refuse(path, "an input");
        }
    }
    let is_stdout = |path: &Path| is_dash(path) || path == Path::new("/dev/stdout");
    if let Some(rejects) = rejects
        && ((is_stdout(rejects) && is_stdout(output))
            || identity(rejects).is_some_and(|rejects| Some(rejects) == identity(output)))
    {
        return refuse(rejects, "the output");
    }
    let open =
        |path: &Path| if is_dash(path) { OutputFile::stdout() } else { OutputFile::create(path) };
    Ok((open(output)?, rejects.map(open).transpose()?))
}
