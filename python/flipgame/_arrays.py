"""`Game.arrays`: boards as padded NumPy arrays."""

import warnings
from typing import Any

import numpy as np

from . import _native


class RingCells(np.ndarray):
    """Padded rings that remember their lengths, so that `arrays` reads them back as they were."""

    lengths: Any = None

    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        takes_whole_rows = not isinstance(index, tuple) and np.ndim(part) == 2 == self.ndim
        if takes_whole_rows and self.lengths is not None:
            part.lengths = self.lengths[index]
        return part


def arrays(game: _native.Game, boards: Any, lengths: Any) -> dict[str, Any]:
    is_list = isinstance(boards, list | tuple)
    if is_list and (not boards or isinstance(boards[0], str)):
        found = game.arrays_of_text(boards)
    elif is_list or (len(getattr(boards, "shape", ())) == 2 and not hasattr(boards, "columns")):
        found = game.arrays_of_cells(*_rows(game, boards, lengths))
    else:
        from ._jobs import boards_of

        found = game.arrays_of_text(boards_of(boards))
    (flat_cells, sizes, legal, winning, grundy), stride = found
    count = len(sizes) // 8
    moves = (count, game.widest, stride)
    cells: Any = np.ndarray((count, stride), np.uint8, flat_cells)
    lengths = np.ndarray(count, np.int64, sizes)
    if game.options["circular"]:
        cells = cells.view(RingCells)
        cells.lengths = lengths
    return {
        "cells": cells,
        "lengths": lengths,
        "legal": np.ndarray(moves, bool, legal),
        "winning": np.ndarray(moves, bool, winning),
        "grundy": np.ndarray(count, np.int64, grundy),
    }


def _rows(game: _native.Game, boards: Any, lengths: Any) -> tuple[bytes, list[int], int]:
    """Rows of 0 and 1 as their bytes, the length of each, and the length with padding."""
    cells = np.asarray(boards)
    if cells.ndim != 2 or not ((cells == 0) | (cells == 1)).all():
        raise ValueError("give boards as strings, or as rows of 0 and 1")
    count, stride = cells.shape
    if lengths is None and isinstance(boards, RingCells):
        lengths = boards.lengths
    if lengths is None:
        # Without its last 0, such a ring would join the runs at its two ends.
        if stride and game.options["circular"] and (cells[:, 0] > cells[:, -1]).any():
            warnings.warn(
                "on a ring, a row that ends in 0 may be padded, and padding would change its "
                f"value: pass lengths=, such as lengths={stride} if no row is padded",
                stacklevel=4,
            )
        lengths = stride
    lengths = np.broadcast_to(np.asarray(lengths, np.int64), count)
    if (lengths > stride).any() or (cells * (np.arange(stride) >= lengths[:, None])).any():
        raise ValueError("lengths= must fit the rows, whose padding must be 0")
    return cells.astype(np.uint8).tobytes(), lengths.clip(0).tolist(), stride
