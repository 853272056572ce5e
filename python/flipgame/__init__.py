"""Exact, fast analysis of Flip Game boards, one at a time or a table at once.

>>> next_states("+++-++")
['--+-++', '+---++', '+++---']
>>> can_win("++++")
True

A flag of the command is a keyword of the same name. `data` is a pandas or Polars frame or series,
an Arrow table or stream, a dict of columns, a list of records or of boards, or `pathlib` paths. A
table comes back in the kind that was given, else as pyarrow. With `output=` it goes to that file,
and the job's summary comes back as a dict.
"""

from __future__ import annotations

import functools
import importlib
from typing import TYPE_CHECKING, Any, Literal

from . import _native
from ._native import VERSION, can_win, next_states

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _keywords

__all__ = [
    "Game",
    "analyze",
    "can_win",
    "census",
    "generate",
    "grade",
    "next_states",
    "scores",
    "summarize",
    "values",
]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    """Loads `flipgame.spark` on first use, since it needs pyspark."""
    if name == "spark":
        return importlib.import_module("flipgame.spark")
    raise AttributeError(f"module 'flipgame' has no attribute {name!r}")


@functools.cache
def _engine() -> Any:
    """Imported late, so that the command starts without loading pyarrow."""
    return importlib.import_module("flipgame._jobs")


class Game(_native.Game):
    """Any octal game, on a row or a ring, in normal or misère play. A move is `(start, width)`.

    >>> game = Game("kayles")
    >>> game.winning_moves("+++"), game.play("+++", (1, 1)), game.grade("+++", "Answer: +-+")
    ([(1, 1)], '+-+', 'winning')
    """

    def arrays(self, boards: Any) -> dict[str, Any]:
        """NumPy arrays for a network, from boards or from rows of 0 and 1, padded to the longest.

        `cells` is (board, cell) and `lengths` (board). `legal` and `winning` are (board, width,
        start), with the width 1 at index 0. `grundy` is (board).
        """
        arrays: dict[str, Any] = _engine().arrays(self, boards)
        return arrays

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), self.options

    def __repr__(self) -> str:
        return f"Game({', '.join(f'{name}={value!r}' for name, value in self.options.items())})"


def analyze(data: Any, **options: Unpack[_keywords.Analyze]) -> Any:
    """The rows of `data`, each followed by the result columns of its board.

    A bad board raises `ValueError` with its row, unless `rejects=` names a file or gives a list.
    """
    return _engine().with_rows("analyze", data, options)


def grade(data: Any, *, answer_column: str, **options: Unpack[_keywords.Grade]) -> Any:
    """The rows of `data`, each followed by the verdict on its reply."""
    return _engine().with_rows("grade", data, {**options, "answer_column": answer_column})


def scores(data: Any, *, answer_column: str, **options: Unpack[_keywords.Scores]) -> Any:
    """The accuracy of the replies in each group of `by=`, with its interval and beside chance."""
    return _engine().with_groups("scores", data, {**options, "answer_column": answer_column})


def summarize(data: Any, *, by: str = "length", **options: Unpack[_keywords.Reading]) -> Any:
    """The wins and the moves of each group of boards."""
    return _engine().with_groups("summarize", data, {**options, "by": by})


def generate(
    *, length: int | tuple[int, int], exclude: Any = None, **options: Unpack[_keywords.Generate]
) -> Any:
    """`count=` random boards, or `all=True`. No board is of a game that stands in `exclude`."""
    return _engine().generate(exclude, {**options, "length": length})


def values(
    *,
    up_to: float,
    period: bool = False,
    quotient: bool = False,
    **options: Unpack[_keywords.Values],
) -> Any:
    """The values of single runs, their period, or the sizes of the misère quotient."""
    own = {"up_to": up_to, "period": period, "quotient": quotient}
    return _engine().run("values", [], {**options, **own})


def census(
    *,
    length: int | tuple[int, int],
    by: Literal["outcome", "grundy"] = "outcome",
    density: float | None = None,
    example: bool = False,
    **options: Unpack[_keywords.Job],
) -> Any:
    """Counts over all boards of each length. They are exact, and so strings: use `int`."""
    own = {"length": length, "by": by, "density": density, "example": example}
    return _engine().run("census", [], {**options, **own})
