"""Exact, fast analysis of Flip Game boards, one at a time or a table at once.

>>> next_states("+++-++")
['--+-++', '+---++', '+++---']
>>> can_win("++++")
True

A flag of the command is a keyword of the same name. `data` is a pandas or Polars frame or series,
an Arrow table, stream or dataset, a Hugging Face dataset, a dict of columns, a list of records or
of boards, or `pathlib` paths. A frame comes back as the same kind of frame, and anything else as a
pyarrow table. With `output=` the table goes to that file, and the job's summary comes back.
"""

from __future__ import annotations

import functools
import importlib
import os
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar, overload

from . import _native
from ._help import with_keywords
from ._native import VERSION, can_win, next_states
from ._play import Policy, Reward, play_game, randomness_of

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

# A frame comes back as the same kind of frame.
Frame = TypeVar("Frame", "pandas.DataFrame", "polars.DataFrame", "polars.LazyFrame")
# The counts of a run, as `--summary` writes them.
Summary = dict[str, Any]
FilePath = str | os.PathLike[str]
_OF_GRADED_ROWS = (
    "keep",
    "replace",
    "resume",
    "partition_by",
    "show_answer",
    "show_method",
    "scores",
)

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.after_fork)

__all__ = [
    "Game",
    "analyze",
    "can_win",
    "census",
    "evaluate",
    "expand",
    "generate",
    "grade",
    "next_states",
    "replay",
    "reward",
    "scores",
    "summarize",
    "values",
]
__version__ = VERSION


def __getattr__(name: str) -> Any:
    """Loads `flipgame.spark` and `flipgame.envs` on first use, since they need other packages."""
    if name in ("spark", "envs"):
        return importlib.import_module(f"flipgame.{name}")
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

    def arrays(self, boards: Any, lengths: Any = None) -> dict[str, Any]:
        """NumPy arrays for a network, from boards or from rows of 0 and 1, padded to the longest.

        `cells` is (board, cell) and `lengths` (board). `legal` and `winning` are (board, width,
        start), with the width 1 at index 0. `grundy` is (board). The padding is 0 on a row. On a
        ring it is 2, since a 0 would cut the ring open. `lengths` cuts rows of your own short.
        """
        from ._arrays import arrays

        return arrays(self, boards, lengths)

    def __getnewargs_ex__(self) -> tuple[tuple[()], dict[str, Any]]:
        return (), self.options

    def __repr__(self) -> str:
        return f"Game({', '.join(f'{name}={value!r}' for name, value in self.options.items())})"


@overload
def analyze(data: object, *, output: FilePath, **options: Any) -> Summary: ...
@overload
def analyze(data: Frame, *, output: None = ..., **options: Any) -> Frame: ...
@overload
def analyze(data: object, *, output: None = ..., **options: Any) -> pyarrow.Table: ...
@with_keywords("analyze")
def analyze(
    data: Frame | object,
    *,
    output: FilePath | None = None,
    **options: Any,
) -> Frame | pyarrow.Table | Summary:
    """The rows of `data`, each followed by the result columns of its board.

    A bad board raises `ValueError` with its row, unless `rejects=` names a file or gives a list.
    `dtype_backend="pyarrow"` makes pandas keep lists in Arrow, which is far faster.
    """
    return _engine().with_rows("analyze", data, {**options, "output": output})


@overload
def expand(data: object, *, output: FilePath, **options: Any) -> Summary: ...
@overload
def expand(data: Frame, *, output: None = ..., **options: Any) -> Frame: ...
@overload
def expand(data: object, *, output: None = ..., **options: Any) -> pyarrow.Table: ...
@with_keywords("expand")
def expand(
    data: Frame | object, *, output: FilePath | None = None, **options: Any
) -> Frame | pyarrow.Table | Summary:
    """A row for each board that can arise from each board of `data`, or for each of their moves."""
    return _engine().with_rows("expand", data, {**options, "output": output})


@overload
def replay(data: object, *, moves_column: str, output: FilePath, **options: Any) -> Summary: ...
@overload
def replay(data: Frame, *, moves_column: str, output: None = ..., **options: Any) -> Frame: ...
@overload
def replay(
    data: object, *, moves_column: str, output: None = ..., **options: Any
) -> pyarrow.Table: ...
@with_keywords("replay")
def replay(
    data: Frame | object, *, moves_column: str, output: FilePath | None = None, **options: Any
) -> Frame | pyarrow.Table | Summary:
    """The rows of `data`, each followed by how the game in `moves_column` went."""
    return _engine().with_rows(
        "replay", data, {**options, "moves_column": moves_column, "output": output}
    )


@overload
def grade(data: object, *, answer_column: str, output: FilePath, **options: Any) -> Summary: ...
@overload
def grade(data: Frame, *, answer_column: str, output: None = ..., **options: Any) -> Frame: ...
@overload
def grade(
    data: object, *, answer_column: str, output: None = ..., **options: Any
) -> pyarrow.Table: ...
@with_keywords("grade")
def grade(
    data: Frame | object,
    *,
    answer_column: str,
    output: FilePath | None = None,
    **options: Any,
) -> Frame | pyarrow.Table | Summary:
    """The rows of `data`, each followed by the verdict on the reply in `answer_column`."""
    own = {"answer_column": answer_column, "output": output}
    return _engine().with_rows("grade", data, {**options, **own})


@overload
def scores(data: object, *, answer_column: str, output: FilePath, **options: Any) -> Summary: ...
@overload
def scores(data: Frame, *, answer_column: str, output: None = ..., **options: Any) -> Frame: ...
@overload
def scores(
    data: object, *, answer_column: str, output: None = ..., **options: Any
) -> pyarrow.Table: ...
@with_keywords("grade", but=_OF_GRADED_ROWS)
def scores(
    data: Frame | object,
    *,
    answer_column: str,
    output: FilePath | None = None,
    **options: Any,
) -> Frame | pyarrow.Table | Summary:
    """The accuracy of the replies in each group of `by=`, with its interval and beside chance."""
    own = {"answer_column": answer_column, "output": output}
    return _engine().with_groups("scores", data, {**options, **own})


@overload
def summarize(
    data: object, *, by: str | Sequence[str] = ..., output: FilePath, **options: Any
) -> Summary: ...
@overload
def summarize(
    data: Frame, *, by: str | Sequence[str] = ..., output: None = ..., **options: Any
) -> Frame: ...
@overload
def summarize(
    data: object, *, by: str | Sequence[str] = ..., output: None = ..., **options: Any
) -> pyarrow.Table: ...
@with_keywords("summarize")
def summarize(
    data: Frame | object,
    *,
    by: str | Sequence[str] = "length",
    output: FilePath | None = None,
    **options: Any,
) -> Frame | pyarrow.Table | Summary:
    """The wins and the moves of each group of boards. `by` names any columns, or is "none"."""
    return _engine().with_groups("summarize", data, {**options, "by": by, "output": output})


@overload
def generate(
    *,
    length: int | tuple[int, int],
    exclude: object = ...,
    output: FilePath,
    **options: Any,
) -> Summary: ...
@overload
def generate(
    *,
    length: int | tuple[int, int],
    exclude: object = ...,
    output: None = ...,
    **options: Any,
) -> pyarrow.Table: ...
@with_keywords("generate")
def generate(
    *,
    length: int | tuple[int, int],
    exclude: object = None,
    output: FilePath | None = None,
    **options: Any,
) -> pyarrow.Table | Summary:
    """`count=` random boards, or `all=True`. No board plays like one in the table `exclude`."""
    return _engine().generate(exclude, {**options, "length": length, "output": output})


@overload
def values(
    *,
    up_to: float,
    period: bool = ...,
    quotient: bool = ...,
    output: FilePath,
    **options: Any,
) -> Summary: ...
@overload
def values(
    *,
    up_to: float,
    period: bool = ...,
    quotient: bool = ...,
    output: None = ...,
    **options: Any,
) -> pyarrow.Table: ...
@with_keywords("values")
def values(
    *,
    up_to: float,
    period: bool = False,
    quotient: bool = False,
    output: FilePath | None = None,
    **options: Any,
) -> pyarrow.Table | Summary:
    """The Grundy values of the runs of up to `up_to` cells.

    `period` gives only the period that they prove, and `quotient` the sizes of the misère quotient.
    """
    own = {"up_to": up_to, "period": period, "quotient": quotient, "output": output}
    return _engine().run("values", [], {**options, **own})


@overload
def census(
    *,
    length: int | tuple[int, int],
    by: Literal["outcome", "grundy"] = ...,
    density: float | None = ...,
    example: bool = ...,
    output: FilePath,
    **options: Any,
) -> Summary: ...
@overload
def census(
    *,
    length: int | tuple[int, int],
    by: Literal["outcome", "grundy"] = ...,
    density: float | None = ...,
    example: bool = ...,
    output: None = ...,
    **options: Any,
) -> pyarrow.Table: ...
@with_keywords("census")
def census(
    *,
    length: int | tuple[int, int],
    by: Literal["outcome", "grundy"] = "outcome",
    density: float | None = None,
    example: bool = False,
    output: FilePath | None = None,
    **options: Any,
) -> pyarrow.Table | Summary:
    """Counts all boards of each length. The counts are exact, and so are strings: use `int`.

    `density` weights the win rate, and `example` adds the first such board.
    """
    own = {"length": length, "by": by, "density": density, "example": example, "output": output}
    return _engine().run("census", [], {**options, **own})


@with_keywords("game")
def reward(
    *,
    task: Literal["move", "outcome", "moves"] = "move",
    extract: str = "strict",
    answer_kind: Literal["auto", "board", "start"] = "auto",
    index_base: Literal[0, 1] = 0,
    board_column: str = "board",
    **options: Any,
) -> Reward:
    """A reward function with the signature that TRL's `GRPOTrainer` calls. It can be pickled.

    It gives 1.0 for a completion that does what the column `prompt` asks, and 0.0 for any other.
    A completion is a string or a list of messages. The boards are in the dataset's `board_column`.
    A prompt that flipgame wrote for another game raises `ValueError`, unless `rules` is given.
    """
    judging = {
        "task": task,
        "extract": extract,
        "answer_kind": answer_kind,
        "index_base": index_base,
    }
    names_rules = options.get("rules") is not None
    return Reward(Game(**options), board_column, judging, checks_prompts=not names_rules)


@with_keywords("game")
def evaluate(
    policy: Policy,
    boards: object,
    *,
    opponent: Literal["perfect", "random"] | float = "perfect",
    seed: int = 0,
    **options: Any,
) -> pyarrow.Table:
    """Plays `policy` against an opponent from each of `boards`. The policy moves first.

    `policy(board)` gives a move or a reply. An illegal or unreadable one loses at once. A number as
    `opponent` is the chance of a random move. Each board gets a row with `board`, `outcome`, `won`,
    `plies`, and `first_mistake`: the ply of the first move that was illegal or threw a win away.
    """
    import pyarrow

    game, randomness, rng = Game(**options), randomness_of(opponent), random.Random(seed)
    starts = _engine().boards_of(boards, options)
    rows = [play_game(game, policy, board, randomness, rng) for board in starts]
    types = {
        "board": "string",
        "outcome": "string",
        "won": "bool",
        "plies": "int64",
        "first_mistake": "int64",
    }
    return pyarrow.Table.from_pylist(rows, pyarrow.schema(types.items()))
