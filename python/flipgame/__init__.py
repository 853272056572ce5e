"""Exact, fast analysis of Flip Game boards, one at a time or a table at once.

>>> next_states("+++-++")
['--+-++', '+---++', '+++---']
>>> can_win("++++")
True
"""

import importlib
from collections.abc import Sequence
from typing import Any

from ._native import VERSION, can_win, next_states

__all__ = ["analyze", "can_win", "next_states"]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    """Loads `flipgame.spark` on first use, since it needs pyspark."""
    if name == "spark":
        return importlib.import_module("flipgame.spark")
    raise AttributeError(f"module 'flipgame' has no attribute {name!r}")


def analyze(
    data: Any,
    *,
    solve: bool = False,
    columns: Sequence[str] | None = None,
    board_column: str | int | None = None,
    rules: str = "0.07",
    circular: bool = False,
    misere: bool = False,
    search_limit: int | None = None,
    threads: int | None = None,
) -> Any:
    """Return the rows of `data`, each followed by the result columns of its board.

    A pandas or Polars frame or series gives a frame of that library, and a pyarrow record batch a
    record batch. A list of strings or any other Arrow stream gives a pyarrow table.

    The options are the flags of `flipgame analyze`; a number for `board_column` counts from 1.
    A bad board raises `ValueError` with its row.
    """
    # Imported here, so that the command starts without loading pyarrow.
    from ._tables import analyze_any

    names = columns.split(",") if isinstance(columns, str) else columns
    options = {
        "solve": solve,
        "columns": None if names is None else list(names),
        "board_column": None if board_column is None else str(board_column),
        "rules": str(rules),
        "circular": circular,
        "misere": misere,
        "search_limit": search_limit,
        "threads": threads,
    }
    return analyze_any(data, options)
