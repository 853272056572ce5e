//! The compiled part of the Python package. Tables cross over as Arrow streams, without a copy.

use std::ffi::{CStr, OsString};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator};
use flipgame::internal::{self, Watch};
use flipgame::{AnalyzeOptions, Board, ErrorKind};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

/// Results are written once into fresh memory, where page faults are most of the cost. This
/// allocator asks for huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const STREAM: &CStr = c"arrow_array_stream";
/// As for a row of the command's output.
const MAX_STATES_BYTES: usize = 64 << 20;

fn raise(error: flipgame::Error) -> PyErr {
    let mut message = error.to_string();
    // The command counts rows from 1, and Python from 0.
    if let Some(row) = error.line() {
        message =
            message.replacen(&format!("row {row}"), &format!("row {row} (index {})", row - 1), 1);
    }
    let message = message
        .replace("--board-column", "board_column=")
        .replace("--columns", "columns=")
        .replace("--search-limit ", "search_limit=");
    if error.kind() == ErrorKind::Io {
        PyOSError::new_err(message)
    } else {
        PyValueError::new_err(message)
    }
}

fn import_stream(table: &Bound<PyAny>) -> PyResult<Box<RecordBatchStreamReader>> {
    let capsule = table.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: by the Arrow PyCapsule interface a capsule of this name holds a valid stream.
    // `from_raw` moves it out and leaves it marked as released, as the interface asks.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
    reader
        .map(Box::new)
        .map_err(|error| PyValueError::new_err(format!("cannot read the table: {error}")))
}

/// Result batches, of which the first is empty and gives the schema.
#[pyclass(frozen)]
struct Results(Vec<RecordBatch>);

#[pymethods]
impl Results {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer pass over the request.
        drop(requested_schema);
        let (schema, rows) = (self.0[0].schema(), self.0[1..].to_vec());
        let batches = RecordBatchIterator::new(rows.into_iter().map(Ok), schema);
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}

/// Runs `work` without the GIL, and stops it when a signal handler raises.
fn interruptibly<T: Send>(py: Python, work: impl FnOnce(Arc<Watch>) -> T + Send) -> PyResult<T> {
    let watch = Arc::<Watch>::default();
    py.detach(|| {
        std::thread::scope(|scope| {
            let (done, result) = mpsc::channel();
            let watched = watch.clone();
            let worker = std::thread::Builder::new()
                .spawn_scoped(scope, move || _ = done.send(work(watched)))?;
            loop {
                match result.recv_timeout(Duration::from_millis(50)) {
                    Ok(result) => return Ok(result),
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        Python::attach(|py| py.check_signals()).inspect_err(|_| watch.stop())?
                    }
                    Err(mpsc::RecvTimeoutError::Disconnected) => {
                        std::panic::resume_unwind(worker.join().expect_err("it sent nothing"))
                    }
                }
            }
        })
    })
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    solve: bool,
    columns: Option<Vec<String>>,
    board_column: Option<String>,
    rules: String,
    circular: bool,
    misere: bool,
    search_limit: Option<u64>,
    threads: Option<usize>,
}

#[pyfunction]
fn analyze(py: Python, table: &Bound<PyAny>, given: Options) -> PyResult<(Results, Vec<String>)> {
    let mut options = AnalyzeOptions::default();
    (options.solve, options.columns, options.board_column) =
        (given.solve, given.columns, given.board_column);
    (options.game.circular, options.game.misere) = (given.circular, given.misere);
    options.game.rules = given.rules.parse().map_err(raise)?;
    options.game.search_limit = given.search_limit.unwrap_or(options.game.search_limit);
    options.threads = given.threads.unwrap_or(0);
    let stream = import_stream(table)?;
    let (batches, summary) =
        interruptibly(py, |watch| internal::analyze_table(stream, &options, watch))?
            .map_err(raise)?;
    Ok((Results(batches), summary.notices))
}

#[pyfunction]
fn find_board_column(
    py: Python,
    table: &Bound<PyAny>,
    board_column: Option<String>,
) -> PyResult<usize> {
    let stream = import_stream(table)?;
    py.detach(|| internal::find_board_column(stream, board_column)).map_err(raise)
}

/// The board after each move, from left to right.
#[pyfunction]
fn next_states(board: &str) -> PyResult<Vec<String>> {
    let board: Board = board.parse().map_err(raise)?;
    if board.moves().count().saturating_mul(board.len()) > MAX_STATES_BYTES {
        let advice = "ask analyze for the column move_starts";
        return Err(PyValueError::new_err(format!(
            "the next boards are past the limit of {} MiB; {advice}",
            MAX_STATES_BYTES >> 20
        )));
    }
    Ok(board.next_states().iter().map(Board::to_string).collect())
}

/// Whether the player to move wins, when both play perfectly.
#[pyfunction]
fn can_win(board: &str) -> PyResult<bool> {
    Ok(board.parse::<Board>().map_err(raise)?.outcome().is_win())
}

#[pyfunction]
fn run_command(py: Python, words: Vec<OsString>) -> u8 {
    py.detach(|| internal::run_command(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Results, analyze, can_win, find_board_column, next_states, run_command};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
