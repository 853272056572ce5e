"""Each kind of table: its columns as Arrow, and the way back. Columns are known by their place."""

import copy
import json
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import pyarrow as pa

# A result's column: the place of the input column that it is, or else its values.
Columns = list[tuple[pa.Field, Any]]


def strings(values: Any) -> Any:
    """Whatever is no string becomes its text, and so fails as a bad board in its own row."""
    try:
        return pa.array(values, pa.string(), from_pandas=True)
    except (pa.ArrowException, UnicodeError):
        texts = (None if value is None else _text(value) for value in values)
        return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def _text(value: object) -> str:
    """Messages and lists become JSON, as they would be in a file."""
    return json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)


def _array(values: Any) -> Any:
    """With their own type, or as text if they have none in common."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, UnicodeError, OverflowError):
        return strings(values)


class ArrowFrame:
    def __init__(self, data: Any) -> None:
        self.data = data
        self.names: list[str] = data.schema.names
        self.metadata = data.schema.metadata or {}

    def column(self, place: int, rows: int | None = None) -> Any:
        return self.data.column(place).slice(0, rows)

    def whole(self) -> Any:
        return self.data

    def convert(self, table: Any, **_: Any) -> Any:
        if not isinstance(self.data, pa.RecordBatch):
            return table
        try:
            arrays = [pa.concat_arrays(c.chunks or [pa.array([], c.type)]) for c in table.columns]
        except (pa.ArrowInvalid, pa.ArrowCapacityError):
            raise ValueError(
                "a column of the result has over 2 GiB, which a record batch cannot hold: "
                "pass pa.table(batch), or ask columns= for move_starts"
            ) from None
        return pa.RecordBatch.from_arrays(arrays, schema=table.schema)

    def join(self, columns: Columns, rows: Any, metadata: Any, **_: Any) -> Any:
        fields, arrays = [], []
        for field, values in columns:
            if isinstance(values, int):
                field = self.data.schema.field(values).with_name(field.name)
                values = self.column(values) if rows is None else _take(self.column(values), rows)
            fields.append(field)
            arrays.append(values)
        return self.convert(pa.table(arrays, schema=pa.schema(fields, metadata)))


def _take(values: Any, rows: Any) -> Any:
    """pyarrow cannot take from views."""
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    if values.type in plain:
        return values.cast(plain[values.type]).take(rows).cast(values.type)
    return values.take(rows)


class PandasFrame:
    def __init__(self, data: Any) -> None:
        self.data = data
        self.names = [str(name) for name in data.columns]
        self.metadata: dict[bytes, bytes] = {}

    def column(self, place: int, rows: int | None = None) -> Any:
        return _array(self.data.iloc[:rows, place])

    def whole(self) -> Any:
        return pa.Table.from_pandas(self.data)

    def convert(self, table: Any, dtype_backend: str | None = None) -> Any:
        types = sys.modules["pandas"].ArrowDtype if dtype_backend == "pyarrow" else None
        # Looking for equal strings would take three times as long as making them all.
        return table.to_pandas(types_mapper=types, deduplicate_objects=False)

    def join(self, columns: Columns, rows: Any, metadata: Any, **options: Any) -> Any:
        given = self.data if rows is None else self.data.take(rows.to_numpy())
        made = {str(at): values for at, (_, values) in enumerate(columns) if not _is_place(values)}
        results = self.convert(pa.table(made), **options)
        parts, labels = [], []
        for at, (field, values) in enumerate(columns):
            is_given = _is_place(values)
            parts.append(
                given.iloc[:, values] if is_given else results[str(at)].set_axis(given.index)
            )
            place = values if is_given else carried_place(field)
            keeps_label = place is not None and self.names[place] == field.name
            labels.append(self.data.columns[place] if keeps_label else field.name)
        frame = sys.modules["pandas"].concat(parts, axis=1)
        frame.columns = labels
        frame.columns.name, frame.attrs = self.data.columns.name, copy.deepcopy(self.data.attrs)
        return frame


class PolarsFrame:
    def __init__(self, data: Any) -> None:
        self.data, self.polars = data, sys.modules["polars"]
        self.names: list[str] = data.columns
        self.metadata: dict[bytes, bytes] = {}

    def column(self, place: int, rows: int | None = None) -> Any:
        values = self.data.to_series(place).slice(0, rows)
        if values.dtype == self.polars.Object or _is_foreign(values.dtype):
            return _array(values.to_list())
        return values.to_arrow()

    def whole(self) -> Any:
        for name, dtype in self.data.schema.items():
            if dtype == self.polars.Object or _is_foreign(dtype):
                raise TypeError(f"the column {name!r} holds {dtype}, which no file can: drop it")
        return self.data.to_arrow()

    def convert(self, table: Any, **_: Any) -> Any:
        return self.polars.from_arrow(table, rechunk=False)

    def join(self, columns: Columns, rows: Any, metadata: Any, **_: Any) -> Any:
        given = self.data if rows is None else self.data[self.convert(rows)]
        return self.polars.DataFrame(
            [
                (given.to_series(v) if _is_place(v) else self.convert(v)).alias(field.name)
                for field, v in columns
            ]
        )


def _is_foreign(dtype: Any) -> bool:
    return "Int128" in str(dtype)


def _is_place(values: Any) -> bool:
    return isinstance(values, int)


PLACE = b"flipgame.place"


def carried_place(field: pa.Field) -> int | None:
    """The input column that the engine has carried in this field."""
    place = (field.metadata or {}).get(PLACE)
    return None if place is None else int(place)


Frame = ArrowFrame | PandasFrame | PolarsFrame

# The rows in each batch that is read from a Hugging Face dataset or a Polars LazyFrame.
STREAM_ROWS = 16_384


class Stream:
    """Record batches that the engine reads one at a time, so that they need not fit in memory."""

    def __init__(self, reader: Any, is_lazy_polars: bool = False) -> None:
        self.reader, self.is_lazy_polars = reader, is_lazy_polars

    def convert(self, result: Any) -> Any:
        if self.is_lazy_polars and isinstance(result, pa.Table):
            return sys.modules["polars"].from_arrow(result).lazy()
        return result


def _stream_of(data: Any) -> Stream | None:
    if isinstance(data, pa.RecordBatchReader):
        return Stream(data)
    if is_a(data, "pyarrow.dataset", "Dataset"):
        return Stream(data.scanner(batch_readahead=2, fragment_readahead=1).to_reader())
    if is_a(data, "datasets", "Dataset"):
        # Iterating respects a shuffle or a selection, which the table underneath does not show.
        tables = data.with_format("arrow").iter(STREAM_ROWS)
        return Stream(_reader(data.features.arrow_schema, tables))
    if is_a(data, "polars", "LazyFrame"):
        tables = (frame.to_arrow() for frame in data.collect_batches(chunk_size=STREAM_ROWS))
        return Stream(_reader(data.clear().collect().to_arrow().schema, tables), True)
    if hasattr(data, "__arrow_c_stream__"):
        return Stream(pa.RecordBatchReader.from_stream(data))
    return None


def _reader(schema: Any, tables: Iterable[Any]) -> Any:
    batches = (batch for table in tables for batch in table.cast(schema).to_batches())
    return pa.RecordBatchReader.from_batches(schema, batches)


def is_a(data: Any, library: str, name: str) -> bool:
    """Without importing the library: if it is not loaded, nothing is of its types."""
    return library in sys.modules and isinstance(data, getattr(sys.modules[library], name))


def frame_of(data: Any) -> Frame | Stream | list[os.PathLike[str]]:
    if isinstance(data, os.PathLike):
        return [data]
    if is_a(data, "pandas", "Series") or is_a(data, "polars", "Series"):
        data = data.to_frame("board" if data.name in (None, "") else data.name)
    if is_a(data, "pandas", "DataFrame"):
        return PandasFrame(data)
    if is_a(data, "polars", "DataFrame"):
        return PolarsFrame(data)
    if isinstance(data, pa.Table | pa.RecordBatch):
        return ArrowFrame(data)
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return ArrowFrame(pa.table({"board": data}))
    if stream := _stream_of(data):
        return stream
    if isinstance(data, Mapping):
        return ArrowFrame(pa.table({str(name): _column(name, data[name]) for name in data}))
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        raise TypeError(
            f"cannot read a {type(data).__name__}: give a list of boards, a pathlib.Path, "
            "a pandas or Polars DataFrame, or an Arrow table or stream"
        )
    items = list(data)
    if items and isinstance(items[0], os.PathLike):
        return items
    if items and isinstance(items[0], Mapping):
        names = dict.fromkeys(name for record in items for name in record)
        return frame_of({name: [record.get(name) for record in items] for name in names})
    return ArrowFrame(pa.table([strings(items)], names=["board"]))


def _column(name: object, values: Any) -> Any:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(f"the column {name!r} is one value: give a list, or a list of records")
    return values if isinstance(values, pa.Array | pa.ChunkedArray) else _array(values)
