//! Tables cross over as Arrow streams, without a copy.

use std::ffi::CStr;

use std::sync::mpsc::{self, Receiver, Sender};

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use flipgame::jobs::Input;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const STREAM: &CStr = c"arrow_array_stream";

type NextBatch = Option<Result<RecordBatch, ArrowError>>;

/// What a job's thread asks of the thread that called it.
pub(crate) enum Request {
    NextBatch(usize),
    Done,
}

/// Streams that only the calling thread reads, because Python code such as sqlite3 may feed them.
pub(crate) struct InputStreams {
    requests: Sender<Request>,
    streams: Vec<(RecordBatchStreamReader, Sender<NextBatch>)>,
}

impl InputStreams {
    pub(crate) fn new(requests: Sender<Request>) -> Self {
        Self { requests, streams: Vec::new() }
    }

    /// A path, a table, or a `RecordBatchReader`, which is read one batch at a time.
    pub(crate) fn input(&mut self, given: &Bound<PyAny>) -> PyResult<Input<'static>> {
        if !given.hasattr("__arrow_c_stream__")? {
            return given.extract().map(Input::Path);
        }
        let capsule = given.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
        let stream = capsule.pointer_checked(Some(STREAM))?;
        // SAFETY: by the Arrow PyCapsule interface a capsule of this name holds a valid stream.
        // `from_raw` moves it out and leaves it marked as released, as the interface asks.
        let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
        let reader = reader
            .map_err(|error| PyValueError::new_err(format!("cannot read the table: {error}")))?;
        if !given.hasattr("read_next_batch")? {
            return Ok(Input::Arrow(Box::new(reader)));
        }
        let (sender, batches): (_, Receiver<NextBatch>) = mpsc::channel();
        let (schema, index, requests) =
            (reader.schema(), self.streams.len(), self.requests.clone());
        self.streams.push((reader, sender));
        let next = move || {
            let _ = requests.send(Request::NextBatch(index));
            // If the caller has gone, that must not look like the end of the stream.
            batches.recv().unwrap_or_else(|_| Some(Err(ArrowError::IpcError("interrupted".into()))))
        };
        Ok(Input::Arrow(Box::new(RecordBatchIterator::new(std::iter::from_fn(next), schema))))
    }

    pub(crate) fn feed(&mut self, index: usize) {
        let (reader, sender) = &mut self.streams[index];
        // The job may have failed meanwhile, and reports that itself.
        let _ = sender.send(reader.next());
    }
}

/// Result batches, of which the first is empty and gives the schema.
#[pyclass(frozen)]
pub(crate) struct Results(pub(crate) Vec<RecordBatch>);

#[pymethods]
impl Results {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer ignore the request.
        drop(requested_schema);
        let (schema, rows) = (self.0[0].schema(), self.0[1..].to_vec());
        let batches = RecordBatchIterator::new(rows.into_iter().map(Ok), schema);
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }
}
