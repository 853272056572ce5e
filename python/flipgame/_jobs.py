"""Runs a job on any kind of table. The engine gets only the columns that it needs."""

import json
import logging
import re
import tempfile
from pathlib import Path
from typing import Any

import pyarrow as pa

from . import _native
from ._frames import PLACE, ArrowFrame, Columns, Frame, carried_place, frame_of

Options = dict[str, Any]

# Enough rows to tell which column holds the boards.
SAMPLE_ROWS = 1000
ROW = "flipgame.row"
LOG = logging.getLogger("flipgame")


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


def generate(exclude: Any, options: Options) -> Any:
    given = [] if exclude is None else frame_of(exclude)
    return run("generate", given if isinstance(given, list) else [_needed(given, {})[0]], options)


def with_groups(command: str, data: Any, options: Options) -> Any:
    frame = frame_of(data)
    if isinstance(frame, list):
        return run(command, frame, options)
    result = run(command, [_needed(frame, options)[0]], options)
    if isinstance(result, dict):
        return result
    fields = [field.remove_metadata() for field in result.schema]
    return frame.convert(pa.table(result.columns, schema=pa.schema(fields, result.schema.metadata)))


def with_rows(command: str, data: Any, options: Options) -> Any:
    options = dict(options)
    frame, backend = frame_of(data), options.pop("dtype_backend", None)
    if backend not in (None, "pyarrow"):
        raise ValueError('dtype_backend= takes "pyarrow" or None')
    if isinstance(frame, list):
        return run(command, frame, options)
    if options.get("output") is not None:
        return run(command, [frame.whole()], options)
    if isinstance(frame, ArrowFrame) and len(frame.names) == 1:
        return frame.convert(run(command, [frame.data], options))

    sent, board = _needed(frame, options)
    may_change_rows = options.get("rejects") is not None or options.get("where")
    if may_change_rows or options.get("per_move"):
        sent = sent.append_column(ROW, pa.array(range(len(sent)), pa.int64()))
        if (keep := options.get("keep")) is not None:
            options["keep"] = [*_names(keep), ROW]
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


def _is_unchanged(boards: Any, sent: Any, rows: Any) -> bool:
    """Whether no board had to be cleaned."""
    if rows is None and boards.equals(sent):
        return True
    sent = sent.cast(pa.large_binary())
    return bool(boards.cast(pa.large_binary()).equals(sent if rows is None else sent.take(rows)))


def _names(value: Any) -> list[str]:
    if isinstance(value, str):
        return [name for name in value.split(",") if name]
    return [str(name) for name in value]


def _needed(frame: Frame, options: Options) -> tuple[Any, int | None]:
    """The frame with nulls in the columns that no option names, and the place of its boards."""
    places = range(len(frame.names))
    sample = pa.table([frame.column(place, SAMPLE_ROWS) for place in places], names=frame.names)
    # The engine cannot take in every type, and seeks boards only among these.
    blanked = [c if _may_hold_boards(c.type) else pa.nulls(len(c)) for c in sample.columns]
    board = _native.find_board_column(pa.table(blanked, names=frame.names), options)

    where = options.get("where") or []
    conditions = [where] if isinstance(where, str) else map(str, where)
    named = [board, str(options.get("answer_column")), *_names(options.get("by") or [])]
    named += [re.split("[!<=>]", condition)[0] for condition in conditions]
    named += [name for name in _names(options.get("keep") or []) if name not in frame.names]
    wanted = {form for name in named for form in (name, name.removeprefix("input_"))}

    def is_named(place: int) -> bool:
        name = frame.names[place].lower()
        is_repeated = frame.names.count(frame.names[place]) > 1 or not name
        return is_repeated or any(
            text == str(place + 1) or f"{text.strip().lower()}.".startswith(f"{name}.")
            for text in wanted
        )

    # A bad row is shown whole.
    sends_all = options.get("rejects") is not None
    arrays = [
        frame.column(p) if sends_all or is_named(p) else pa.nulls(len(frame.data)) for p in places
    ]
    fields = [pa.field(frame.names[p], arrays[p].type, metadata={PLACE: str(p)}) for p in places]
    table = pa.table(arrays, schema=pa.schema(fields, frame.metadata))
    return table, frame.names.index(board) if board in frame.names else None


def _may_hold_boards(kind: Any) -> bool:
    return pa.types.is_struct(kind) or any(word in str(kind) for word in ("string", "binary"))


def arrays(game: _native.Game, boards: Any) -> dict[str, Any]:
    import numpy as np

    if not isinstance(boards, list | tuple) or (boards and not isinstance(boards[0], str)):
        boards = _as_text(boards)
    frame = frame_of(boards)
    if isinstance(frame, list):
        raise TypeError("arrays takes boards, not a path")
    table, place = _needed(frame, {}) if len(frame.names) > 1 else (None, 0)
    texts = (frame.column(0) if table is None else table[place]).cast(pa.large_string())
    columns = "length,grundy,move_starts,move_widths,winning_starts,winning_widths"
    results, _ = _native.run(
        "analyze", [pa.table([texts], names=["board"])], None, {**game.options, "columns": columns}
    )
    assert results is not None
    table = pa.table(results)
    lengths, grundy = table["length"].to_numpy(), table["grundy"].to_numpy()
    count, cells = len(lengths), int(lengths.max(initial=0))
    legal, winning = (
        np.frombuffer(results.moves(starts, game.widest, cells), bool).reshape(
            count, game.widest, cells
        )
        for starts in (3, 5)
    )
    return {
        "cells": np.frombuffer(results.cells(0, cells), np.uint8).reshape(count, cells),
        "lengths": lengths,
        "legal": legal,
        "winning": winning,
        "grundy": grundy,
    }


def _as_text(boards: Any) -> Any:
    """Rows of 0 and 1 as boards. Anything else stays as it is."""
    import numpy as np

    is_matrix = isinstance(boards, list | tuple) or len(getattr(boards, "shape", ())) == 2
    if not is_matrix or hasattr(boards, "columns"):
        return boards
    cells = np.asarray(boards)
    if cells.ndim != 2 or not ((cells == 0) | (cells == 1)).all():
        raise ValueError("give boards as strings, or as rows of 0 and 1")
    text = np.ascontiguousarray(np.where(cells == 1, np.uint8(ord("+")), np.uint8(ord("-"))))
    ends = np.arange(len(cells) + 1, dtype=np.int64) * cells.shape[1]
    return pa.LargeStringArray.from_buffers(len(cells), pa.py_buffer(ends), pa.py_buffer(text))
