//! Tables cross over as Arrow streams, without a copy.

use std::ffi::CStr;

use arrow_array::cast::AsArray;
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::Int64Type;
use arrow_array::{RecordBatch, RecordBatchIterator};
use flipgame::jobs::Input;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyCapsule};

const STREAM: &CStr = c"arrow_array_stream";

/// A path, or whatever gives an Arrow stream.
pub(crate) fn input(given: &Bound<PyAny>) -> PyResult<Input<'static>> {
    if !given.hasattr("__arrow_c_stream__")? {
        return given.extract().map(Input::Path);
    }
    let capsule = given.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: by the Arrow PyCapsule interface a capsule of this name holds a valid stream.
    // `from_raw` moves it out and leaves it marked as released, as the interface asks.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) };
    reader
        .map(|reader| Input::Arrow(Box::new(reader)))
        .map_err(|error| PyValueError::new_err(format!("cannot read the table: {error}")))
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
        // The interface lets a producer pass over the request.
        drop(requested_schema);
        let (schema, rows) = (self.0[0].schema(), self.0[1..].to_vec());
        let batches = RecordBatchIterator::new(rows.into_iter().map(Ok), schema);
        PyCapsule::new_with_value(py, FFI_ArrowArrayStream::new(Box::new(batches)), STREAM)
    }

    /// For each row `cells` bytes, which are 1 where the board in column `boards` has a `+`.
    fn cells<'py>(
        &self,
        py: Python<'py>,
        boards: usize,
        cells: usize,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        self.spread(py, cells, |batch, rows| {
            for (board, row) in batch.column(boards).as_string::<i64>().iter().flatten().zip(rows) {
                row.iter_mut()
                    .zip(board.as_bytes())
                    .for_each(|(flag, &cell)| *flag = u8::from(cell == b'+'));
            }
        })
    }

    /// For each row and width `cells` bytes, which are 1 where a move starts. The moves are in
    /// column `starts` and, as their widths, in the next.
    fn moves<'py>(
        &self,
        py: Python<'py>,
        starts: usize,
        widths: usize,
        cells: usize,
    ) -> PyResult<Bound<'py, PyByteArray>> {
        self.spread(py, widths * cells, |batch, rows| {
            let lists = [starts, starts + 1].map(|column| batch.column(column).as_list::<i32>());
            let [starts, widths] =
                lists.map(|list| list.values().as_primitive::<Int64Type>().values());
            for (ends, row) in lists[0].value_offsets().windows(2).zip(rows) {
                (ends[0] as usize..ends[1] as usize).for_each(|step| {
                    row[(widths[step] as usize - 1) * cells + starts[step] as usize] = 1
                });
            }
        })
    }
}

impl Results {
    fn spread<'py>(
        &self,
        py: Python<'py>,
        row_bytes: usize,
        fill: impl Fn(&RecordBatch, &mut dyn Iterator<Item = &mut [u8]>),
    ) -> PyResult<Bound<'py, PyByteArray>> {
        PyByteArray::new_with(
            py,
            row_bytes * self.0.iter().map(RecordBatch::num_rows).sum::<usize>(),
            |bytes| {
                let mut rows = bytes.chunks_mut(row_bytes.max(1));
                self.0[1..].iter().for_each(|batch| fill(batch, &mut rows));
                Ok(())
            },
        )
    }
}
