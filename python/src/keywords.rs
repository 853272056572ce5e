//! A job's keywords. They become the words of a command line, so each means just what its flag
//! does.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use clap::{Arg, ArgAction, Args, Subcommand};
use flipgame::GameOptions;
use flipgame::jobs::Command;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyRange, PyString};

/// Building the commands takes longer than a small job, so it is done once. Parsing needs a copy
/// that it can change. Its lock is never held while Python runs, so no fork can meet it.
static COMMANDS: LazyLock<clap::Command> = LazyLock::new(all_commands);
static PARSER: LazyLock<Mutex<clap::Command>> = LazyLock::new(|| Mutex::new(COMMANDS.clone()));

fn all_commands() -> clap::Command {
    let program = clap::Command::new("flipgame").no_binary_name(true);
    let mut program = Command::augment_subcommands(program).disable_help_flag(true);
    program.build();
    program
}

/// The name, the default and the meaning of each keyword of a command, or else of a game.
#[pyfunction]
pub(crate) fn keywords(py: Python, command: &str) -> PyResult<Vec<(String, Py<PyAny>, String)>> {
    let of_game = GameOptions::augment_args(clap::Command::new("game"));
    let command = COMMANDS.find_subcommand(command).unwrap_or(&of_game);
    let mut keywords = Vec::new();
    for option in command.get_arguments().filter(|option| !option.is_hide_set()) {
        let default = match default_of(option) {
            _ if is_switch(option) => PyBool::new(py, false).to_owned().into_any(),
            None | Some("") => py.None().into_bound(py),
            Some(text) if let Ok(number) = text.parse::<u64>() => {
                number.into_pyobject(py)?.into_any()
            }
            Some(text) if let Ok(number) = text.parse::<f64>() => {
                PyFloat::new(py, number).into_any()
            }
            Some(text) => PyString::new(py, text).into_any(),
        };
        let mut meaning = option.get_help().map(ToString::to_string).unwrap_or_default();
        let choices: Vec<_> = option
            .get_possible_values()
            .iter()
            .map(|choice| choice.get_name().to_string())
            .collect();
        if !choices.is_empty() && !is_switch(option) {
            meaning += &format!(" ({})", choices.join(", "));
        }
        keywords.push((option.get_id().to_string(), default.unbind(), meaning));
    }
    Ok(keywords)
}

fn is_switch(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::SetTrue)
}

/// The default rules are left out, since naming them says that they are meant.
fn default_of(option: &Arg) -> Option<&str> {
    option.get_default_values().first().filter(|_| option.get_id() != "rules")?.to_str()
}

/// The command `name` with the options that `keywords` give. `None` means the default.
pub(crate) fn command_of(name: &str, keywords: &Bound<PyDict>) -> PyResult<Command> {
    let command =
        COMMANDS.find_subcommand(name).ok_or_else(|| PyValueError::new_err("no such command"))?;
    let mut words = vec![OsString::from(name)];
    for (keyword, value) in keywords {
        let keyword: String = keyword.extract()?;
        let Some(option) = command.get_arguments().find(|option| *option.get_id() == keyword)
        else {
            return Err(PyTypeError::new_err(format!("unexpected keyword argument {keyword:?}")));
        };
        if !value.is_none() {
            add_words(option, &value, &mut words)?;
        }
    }
    let matches =
        PARSER.lock().unwrap_or_else(PoisonError::into_inner).try_get_matches_from_mut(words);
    let parsed = matches.and_then(|matches| Command::from_matches(&matches));
    parsed.map_err(|error| in_keywords(&error, command))
}

fn add_words(option: &Arg, value: &Bound<PyAny>, words: &mut Vec<OsString>) -> PyResult<()> {
    let flag = format!("--{}", option.get_long().unwrap_or_default());
    let wrong_type = || PyTypeError::new_err(format!("{}= cannot be {value:?}", option.get_id()));
    if is_switch(option) {
        let is_set: bool = value.extract().map_err(|_| wrong_type())?;
        words.extend(is_set.then(|| flag.into()));
        return Ok(());
    }
    let texts: Vec<OsString> = if let Ok(path) = value.extract::<PathBuf>() {
        vec![path.into()]
    } else if value.is_instance_of::<PyBool>()
        || (value.is_instance_of::<PyRange>() && option.get_id() == "length")
    {
        return Err(wrong_type());
    } else if let Some(items) = items_of(option, value)? {
        joined(option, items).into_iter().map(OsString::from).collect()
    } else {
        vec![text_of(value)?.into()]
    };
    // A default that is spelt out must not clash with other options, as its flag would.
    for text in texts
        .iter()
        .filter(|text| text.to_str().is_none_or(|text| Some(text) != default_of(option)))
    {
        let mut word = OsString::from(format!("{flag}="));
        word.push(text);
        words.push(word);
    }
    Ok(())
}

/// The items of a sequence, or the entries of a dict as `KEY=VALUE`. `None` for a single value.
fn items_of(option: &Arg, value: &Bound<PyAny>) -> PyResult<Option<Vec<String>>> {
    let mut items = Vec::new();
    if let Ok(entries) = value.cast::<PyDict>() {
        for (key, value) in entries {
            let is_collection = !value.is_instance_of::<PyString>() && value.try_iter().is_ok();
            if value.is_none() || is_collection {
                let keyword = option.get_id();
                return Err(PyTypeError::new_err(format!(
                    "{keyword}= takes a single value for {key:?}, not {value:?}"
                )));
            }
            items.push(format!("{key}={}", text_of(&value)?));
        }
    } else if let Ok(sequence) = value.try_iter() {
        for item in sequence {
            items.push(text_of(&item?)?);
        }
    } else {
        return Ok(None);
    }
    Ok(Some(items))
}

/// A value as the shell would have it: `True` is `true`, and `1e9` has no fraction.
fn text_of(value: &Bound<PyAny>) -> PyResult<String> {
    if let Ok(flag) = value.cast::<PyBool>() {
        return Ok(flag.is_true().to_string());
    }
    match value.cast::<PyFloat>().map(|number| number.value()) {
        Ok(number) if number.is_finite() => Ok(number.to_string()),
        _ => Ok(value.str()?.to_string()),
    }
}

/// Several items as the values of a flag.
fn joined(option: &Arg, items: Vec<String>) -> Vec<String> {
    let value_name =
        option.get_value_names().and_then(<[_]>::first).map_or("", |name| name.as_str());
    if matches!(option.get_action(), ArgAction::Append) {
        items
    } else if option.get_id() == "length" {
        vec![items.join("..")]
    } else if value_name == "LIST" || value_name.ends_with('…') {
        vec![csv_row(&items)]
    } else {
        vec![items.join(",")]
    }
}

fn csv_row(items: &[String]) -> String {
    if items.is_empty() {
        return String::new();
    }
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.write_record(items).expect("writing to memory cannot fail");
    let row = writer.into_inner().expect("writing to memory cannot fail");
    String::from_utf8_lossy(&row[..row.len() - 1]).into()
}

/// clap's error message, with keywords in place of flags and without its usage line.
fn in_keywords(error: &clap::Error, command: &clap::Command) -> PyErr {
    let whole = error.render().to_string();
    let mut message =
        whole.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ").to_string();
    let mut options: Vec<_> =
        command.get_arguments().map(|option| (option.to_string(), option.get_id())).collect();
    // A flag's name may begin with that of another.
    options.sort_by_key(|(flag, _)| std::cmp::Reverse(flag.len()));
    for (flag, keyword) in options {
        message = message.replace(&flag, &format!("{keyword}="));
    }
    PyValueError::new_err(message)
}
