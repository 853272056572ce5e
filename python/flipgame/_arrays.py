"""`Game.arrays`: boards as padded NumPy arrays."""

from typing import Any

import numpy as np

from . import _native

# On a ring, a padding 0 could not be told from a cell that cuts the ring open.
RING_PADDING = 2


def arrays(game: _native.Game, boards: Any, lengths: Any) -> dict[str, Any]:
    is_list = isinstance(boards, list | tuple)
    if is_list and (not boards or isinstance(boards[0], str)):
        found = game.arrays_of_text(boards)
    elif is_list or (len(getattr(boards, "shape", ())) == 2 and not hasattr(boards, "columns")):
        found = game.arrays_of_cells(*_rows(boards, lengths))
    else:
        from ._jobs import boards_of

        found = game.arrays_of_text(boards_of(boards, game.options))
    (flat_cells, sizes, legal, winning, grundy), stride = found
    count = len(sizes) // 8
    moves = (count, game.widest, stride)
    return {
        "cells": np.ndarray((count, stride), np.uint8, flat_cells),
        "lengths": np.ndarray(count, np.int64, sizes),
        "legal": np.ndarray(moves, bool, legal),
        "winning": np.ndarray(moves, bool, winning),
        "grundy": np.ndarray(count, np.int64, grundy),
    }


def _rows(boards: Any, lengths: Any) -> tuple[bytes, list[int], int]:
    """Rows of cells as their bytes, the length of each, and the length with padding."""
    cells = np.asarray(boards)
    if cells.ndim != 2 or not ((cells == 0) | (cells == 1) | (cells == RING_PADDING)).all():
        raise ValueError("give boards as strings, or as rows of 0 and 1 that may be padded with 2")
    count, stride = cells.shape
    is_marked = cells == RING_PADDING
    if lengths is None:
        lengths = stride - is_marked.sum(axis=1)
    lengths = np.broadcast_to(np.asarray(lengths, np.int64), count)
    is_padding = np.arange(stride) >= lengths[:, None]
    if (lengths > stride).any() or np.where(is_padding, cells == 1, is_marked).any():
        raise ValueError("each row must hold lengths= cells of 0 and 1, and then only 0 or 2")
    return cells.astype(np.uint8).tobytes(), lengths.clip(0).tolist(), stride
