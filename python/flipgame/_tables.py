"""Each kind of table, into Arrow and back."""

import logging
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

from . import _native

Options = dict[str, Any]

# Enough rows to tell which column holds the boards.
SAMPLE_ROWS = 1000


def analyze_any(data: Any, options: Options) -> Any:
    if _is_a(data, "pandas", "Series") or _is_a(data, "polars", "Series"):
        data = data.to_frame("board" if data.name in (None, "") else data.name)
    if _is_a(data, "pandas", "DataFrame"):
        return _analyze_pandas(data, options)
    if _is_a(data, "polars", "DataFrame"):
        return sys.modules["polars"].from_arrow(_analyze(data.to_arrow(), options), rechunk=False)
    if isinstance(data, pa.RecordBatch):
        table = _analyze(data, options)
        arrays = [column.combine_chunks() for column in table.columns]
        return pa.RecordBatch.from_arrays(arrays, schema=table.schema)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return _analyze(pa.table({"board": data}), options)
    if hasattr(data, "__arrow_c_stream__"):
        return _analyze(data, options)
    if isinstance(data, str | bytes | os.PathLike | Mapping) or not isinstance(data, Iterable):
        raise TypeError(
            f"cannot analyze a {type(data).__name__}: give a list of boards, "
            "a pandas or Polars DataFrame, or an Arrow table or stream"
        )
    return _analyze(pa.table({"board": _strings(list(data))}), options)


def _is_a(data: Any, library: str, name: str) -> bool:
    """Without importing the library: if it is not loaded, nothing is of its types."""
    return library in sys.modules and isinstance(data, getattr(sys.modules[library], name))


def _analyze(stream: Any, options: Options) -> Any:
    results, notices = _native.analyze(stream, options)
    for notice in notices:
        logging.getLogger("flipgame").info(notice)
    return pa.table(results)


def _strings(values: Any) -> Any:
    """Whatever is no string becomes its text, and so fails as a bad board in its own row."""
    try:
        return pa.array(values, pa.string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):
        texts = (None if value is None else str(value) for value in values)
        return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def _analyze_pandas(frame: Any, options: Options) -> Any:
    """Only the boards go through Arrow, so the index and all other columns stay as they are."""
    names, width = [str(name) for name in frame.columns], frame.shape[1]
    first_rows = [
        _strings(frame.iloc[:SAMPLE_ROWS, index].astype(object)) for index in range(width)
    ]
    board = _native.find_board_column(pa.table(first_rows, names=names), options["board_column"])

    columns = [pa.nulls(len(frame))] * width
    columns[board] = _strings(frame.iloc[:, board])
    boards = pa.table(columns, names=names)
    table = _analyze(boards, options)

    carried = frame.copy(deep=False)
    if not table.column(board).equals(boards.column(board)):
        carried.isetitem(board, table.column(board).to_pandas().array)
    renamed = zip(frame.columns, names, table.column_names[:width], strict=True)
    carried.columns = [label if name == new else new for label, name, new in renamed]
    results = table.select(range(width, table.num_columns)).to_pandas().set_axis(frame.index)
    return sys.modules["pandas"].concat([carried, results], axis=1)
