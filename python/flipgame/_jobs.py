"""Runs a job on any kind of table. The engine gets only the columns that its plan examines."""

import csv
import json
import logging
import re
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa

from . import _native
from ._frames import PLACE, ArrowFrame, Columns, Frame, Stream, carried_place, frame_of, is_a

Options = dict[str, Any]

# Enough rows to tell which column holds the boards.
SAMPLE_ROWS = 1000
ROW = "flipgame.row"
LOG = logging.getLogger("flipgame")
# These name files that belong to a whole job, so they cannot be written batch by batch.
WHOLE_JOB_OPTIONS = ("output", "rejects", "max_rejects", "summary", "scores", "dry_run")
FOLDER_OPTIONS = ("resume", "append", "update", "overwrite", "partition_by")
GAME_OPTIONS = ("rules", "circular", "misere")


def run(command: str, inputs: list[Any], options: Options) -> Any:
    """The table, or the summary if the table went to a file."""
    rejects = options.get("rejects")
    if isinstance(rejects, list):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rejects.jsonl")
            try:
                return run(command, inputs, {**options, "rejects": path})
            finally:
                if path.exists():
                    rejects.extend(map(json.loads, path.read_bytes().splitlines()))
    options = dict(options)
    results, text = _native.run(command, inputs, options.pop("output", None), options)
    summary = json.loads(text)
    for line in summary["notices"] + summary["findings"]:
        LOG.info(line)
    for line in summary["warnings"]:
        LOG.warning(line)
    return summary if results is None else pa.RecordBatchReader.from_stream(results).read_all()


def plan_of(command: str, sample: Any, options: Options) -> dict[str, Any]:
    """The engine's plan for a table that begins with `sample`. Only the engine resolves names."""
    left_out = (*WHOLE_JOB_OPTIONS, "dtype_backend", *FOLDER_OPTIONS)
    options = {name: value for name, value in options.items() if name not in left_out}
    if command == "grade":
        # Some options are allowed only beside scores. A dry run creates no file.
        options["scores"] = "scores.csv"
    _, summary = _native.run(command, [sample], None, {**options, "dry_run": True})
    plan: dict[str, Any] = json.loads(summary)["plan"]
    return plan


def generate(exclude: Any, options: Options) -> Any:
    given = [] if exclude is None else frame_of(exclude)
    if isinstance(given, Stream):
        return run("generate", [given.reader], options)
    inputs = given if isinstance(given, list) else [examined(given, "analyze", _game(options))[0]]
    return run("generate", inputs, options)


def _game(options: Options) -> Options:
    return {name: value for name, value in options.items() if name in GAME_OPTIONS}


def with_groups(command: str, data: Any, options: Options) -> Any:
    frame = frame_of(data)
    if isinstance(frame, list):
        return run(command, frame, options)
    if isinstance(frame, Stream):
        return frame.convert(run(command, [frame.reader], options))
    options = _with_whole_names(options, frame)
    result = run(command, [examined(frame, command, options)[0]], options)
    if isinstance(result, dict):
        return result
    fields = [field.remove_metadata() for field in result.schema]
    return frame.convert(pa.table(result.columns, schema=pa.schema(fields, result.schema.metadata)))


def with_rows(command: str, data: Any, options: Options) -> Any:
    of_whole_job = (*WHOLE_JOB_OPTIONS, "unique")
    needs_whole_job = any(options.get(name) not in (None, False) for name in of_whole_job)
    if is_a(data, "polars", "LazyFrame") and not needs_whole_job:
        return _lazily(command, data, options)
    options = dict(options)
    frame, backend = frame_of(data), options.pop("dtype_backend", None)
    if backend not in (None, "pyarrow"):
        raise ValueError('dtype_backend= takes "pyarrow" or None')
    if isinstance(frame, list):
        return run(command, frame, options)
    if isinstance(frame, Stream):
        return frame.convert(run(command, [frame.reader], options))
    options = _with_whole_names(options, frame)
    if options.get("output") is not None or options.get("dry_run"):
        return run(command, [frame.whole()], options)
    if isinstance(frame, ArrowFrame) and len(frame.names) == 1:
        return frame.convert(run(command, [frame.data], options))
    return _joined(command, frame, options, backend)


def _joined(command: str, frame: Frame, options: Options, backend: str | None) -> Any:
    """Runs the job on the columns that it examines, and takes the others from the frame itself."""
    sent, board = examined(frame, command, options)
    changes_rows = any(options.get(name) for name in ("where", "per_move", "samples", "unique"))
    if changes_rows or command == "expand" or options.get("rejects") is not None:
        sent = sent.append_column(ROW, pa.array(range(len(sent)), pa.int64()))
        if (keep := options.get("keep")) is not None:
            names = next(csv.reader([keep])) if isinstance(keep, str) else keep
            options["keep"] = [*names, ROW]
    result = run(command, [sent], options)
    rows = result[ROW] if ROW in sent.schema.names else None
    columns: Columns = []
    for field, values in zip(result.schema, result.columns, strict=True):
        place = carried_place(field)
        if place is not None and (place != board or _is_unchanged(values, sent[place], rows)):
            columns.append((field, place))
        elif field.name != ROW:
            columns.append(
                (field.remove_metadata() if isinstance(frame, ArrowFrame) else field, values)
            )
    return frame.join(columns, rows, result.schema.metadata, dtype_backend=backend)


def _lazily(command: str, frame: Any, options: Options) -> Any:
    """A Polars LazyFrame that runs the job on each batch, once it is collected."""
    sample = frame.head(SAMPLE_ROWS).collect()
    eager = frame_of(sample)
    assert isinstance(eager, Frame)
    options = _with_whole_names(options, eager)
    # The board column is settled here, so that no batch can pick another.
    board = plan_of(command, _sample(eager), options)["inputs"][0]["board_column"]
    options = {**options, "board_column": board}

    def run_batch(numbered: Any) -> Any:
        try:
            return with_rows(command, numbered.drop(ROW), options)
        except ValueError as error:
            raise ValueError(_with_true_row(str(error), numbered[ROW])) from None

    return frame.with_row_index(ROW).map_batches(
        run_batch,
        schema=with_rows(command, sample.clear(), options).schema,
        streamable=True,
        predicate_pushdown=False,
        projection_pushdown=False,
        slice_pushdown=False,
    )


def _with_true_row(message: str, indices: Any) -> str:
    """Turns the row of a batch that a message names into that of the whole frame."""

    def renumber(found: re.Match[str]) -> str:
        index = indices[int(found[1])]
        return f"row {index + 1} (index {index})"

    return re.sub(r"row \d+ \(index (\d+)\)", renumber, message, count=1)


def _with_whole_names(options: Options, frame: Frame) -> Options:
    """A string is split at its commas, unless it is the name of one column."""
    lists = ("by", "keep", "partition_by")
    whole = [name for name in lists if isinstance(options.get(name), str)]
    return {**options, **{name: [options[name]] for name in whole if options[name] in frame.names}}


def _is_unchanged(boards: Any, sent: Any, rows: Any) -> bool:
    """Whether no board had to be cleaned."""
    if rows is None and boards.equals(sent):
        return True
    sent = sent.cast(pa.large_binary())
    return bool(boards.cast(pa.large_binary()).equals(sent if rows is None else sent.take(rows)))


def _sample(frame: Frame) -> Any:
    """The first rows, with nulls in place of any type that the engine cannot take in."""
    columns = [frame.column(place, SAMPLE_ROWS) for place in range(len(frame.names))]
    kept = [column if _may_matter(column.type) else pa.nulls(len(column)) for column in columns]
    return pa.table(kept, names=frame.names)


def _may_matter(kind: Any) -> bool:
    is_plain = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    is_text = any(word in str(kind) for word in ("string", "binary"))
    return bool(is_plain or is_text or pa.types.is_nested(kind) or pa.types.is_dictionary(kind))


def examined(frame: Frame, command: str, options: Options) -> tuple[Any, int | None]:
    """The frame with nulls in the columns that the job only copies, and the place of its boards."""
    plan = plan_of(command, _sample(frame), options)
    places = range(len(frame.names))
    # A bad row is shown whole.
    sent = set(places if options.get("rejects") is not None else plan["examined_positions"])
    arrays = [frame.column(p) if p in sent else pa.nulls(len(frame.data)) for p in places]
    fields = [pa.field(frame.names[p], arrays[p].type, metadata={PLACE: str(p)}) for p in places]
    return pa.table(arrays, schema=pa.schema(fields, frame.metadata)), plan["board_position"]


def boards_of(data: Any, options: Options) -> list[str]:
    """The clean boards of any kind of table, for the game that `options` name."""
    frame, game = frame_of(data), _game(options)
    if isinstance(frame, list | Stream):
        inputs = frame if isinstance(frame, list) else [frame.reader]
        frame = ArrowFrame(run("analyze", inputs, {**game, "columns": []}))
    table, _ = examined(frame, "analyze", game)
    name = plan_of("analyze", table.slice(0, SAMPLE_ROWS), game)["inputs"][0]["board_column"]
    only_boards = {**game, "columns": [], "keep": [name]}
    boards: list[str] = run("analyze", [table], only_boards)[0].to_pylist()
    return boards
