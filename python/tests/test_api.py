import doctest
import multiprocessing
import os
import signal
import sqlite3
import sys
import threading

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import flipgame
import flipgame._jobs

# Minutes of work, unless it is interrupted.
ENDLESS = [
    {"data": ["+" * 200], "columns": ["remoteness"], "search_limit": 1e18},
    {"data": ["+" * n for n in range(7000, 10_000)], "columns": ["game_count"]},
]


def test_single_boards():
    assert doctest.testmod(flipgame) == (0, 4)
    assert flipgame.next_states("") == flipgame.next_states("+-+") == []
    assert not flipgame.can_win("+++-++")
    with pytest.raises(ValueError, match="character 3"):
        flipgame.can_win("++x")
    with pytest.raises(ValueError, match="move_starts"):
        flipgame.next_states("+" * 1_000_000)


def test_a_list_gives_a_table():
    table = flipgame.analyze(["+++", " '+-+"], columns=["moves", "outcome", "best_move"])
    assert table.to_pydict() == {
        "board": ["+++", "+-+"],
        "moves": [["--+", "+--"], []],
        "outcome": ["win", "lose"],
        "best_move": ["--+", None],
    }


def test_no_rows_still_give_the_columns():
    for data in [[], pd.DataFrame({"board": []}), pl.DataFrame(schema={"board": pl.String})]:
        assert flipgame.analyze(data, solve=True).shape == (0, 11)


def test_the_game_options_reach_the_engine():
    options = {"rules": "kayles", "circular": True, "misere": True}
    table = flipgame.analyze(["+++"], columns=["key", "move_count", "outcome"], **options)
    assert table.to_pylist() == [
        {"board": "+++", "key": "ring:3", "move_count": 6, "outcome": "win"}
    ]


def test_pandas_keeps_its_index_labels_and_objects():
    odd = [object(), {1: 2}]
    frame = pd.DataFrame({0: odd, "cells": ["＋＋", "+-"], "length": [7, 8]}, index=["b", "b"])
    result = flipgame.analyze(frame, columns=["length"])
    assert list(result.columns) == [0, "cells", "input_length", "length"]
    assert list(result.index) == ["b", "b"]
    assert result.to_numpy().tolist() == [[odd[0], "++", 7, 2], [odd[1], "+-", 8, 2]]
    assert list(frame["cells"]) == ["＋＋", "+-"]


def test_categories_and_series():
    boards = pd.Series(["++", "+-", "++"], dtype="category")
    result = flipgame.analyze(boards, columns=["grundy"])
    assert (result["board"].dtype, list(result["grundy"])) == (boards.dtype, [1, 0, 1])
    assert flipgame.analyze(pl.Series(["++"]), columns=["grundy"]).rows() == [("++", 1)]


def test_polars_keeps_its_types():
    frame = pl.DataFrame(
        {
            "state": pl.Series(["++", "+-"], dtype=pl.Categorical),
            "level": pl.Series(["a", "b"], dtype=pl.Enum(["b", "a"])),
            "small": pl.Series([1, None], dtype=pl.UInt8),
            "nothing": [None, None],
            "nested": [{"x": [1]}, {"x": []}],
        }
    )
    result = flipgame.analyze(frame, columns=["grundy"])
    assert result.drop("grundy").schema == frame.schema
    assert result.drop("grundy").equals(frame)
    assert result["grundy"].to_list() == [1, 0]


def test_any_arrow_stream():
    batch = pa.record_batch({"board": ["++++"]})
    assert isinstance(flipgame.analyze(batch), pa.RecordBatch)
    from_python = pa.RecordBatchReader.from_batches(batch.schema, (batch for _ in range(3)))
    for stream in [from_python, duckdb.sql("SELECT '++++' AS board FROM range(3)")]:
        assert flipgame.analyze(stream, solve=True)["grundy"].to_pylist() == [2, 2, 2]


@pytest.mark.parametrize("bad", ["++x", None, "", 7, "\ud800"])
def test_a_bad_board_names_its_row(bad):
    boards = ["++-"] * 70_000 + [bad, "+?"]
    for data in [boards, pd.DataFrame({"board": pd.Series(boards, dtype=object)})]:
        with pytest.raises(ValueError, match=r"row 70001 \(index 70000\)"):
            flipgame.analyze(data)


def test_wrong_arguments():
    with pytest.raises(TypeError, match="list of boards"):
        flipgame.analyze("+++")
    with pytest.raises(ValueError, match="no result column"):
        flipgame.analyze(["++"], columns=["grundi"])
    with pytest.raises(ValueError, match="digits 0 to 7"):
        flipgame.analyze(["++"], rules="0.9")
    with pytest.raises(ValueError, match="board_column="):
        flipgame.analyze(pa.table({"a": ["++"], "b": ["--"]}))


@pytest.fixture
def sigint_raises():
    """A shell starts background jobs with SIGINT ignored, and Python would keep it so."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("sigint_raises")
@pytest.mark.parametrize("job", ENDLESS)
def test_it_releases_the_gil_and_can_be_interrupted(job):
    def interrupt(caller):
        # This thread runs only while the GIL is free, and waits until the engine has been called.
        while sys._current_frames()[caller].f_code is not flipgame._jobs.run.__code__:
            pass
        os.kill(os.getpid(), signal.SIGINT)

    interrupter = threading.Thread(target=interrupt, args=[threading.get_ident()], daemon=True)
    with pytest.raises(KeyboardInterrupt):
        interrupter.start()
        flipgame.analyze(**job)
    interrupter.join()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_works_after_a_fork():
    boards = ["+++-++"] * 100_000
    before = flipgame.analyze(boards, solve=True)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(0 if flipgame.analyze(boards, solve=True).equals(before) else 1)
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_frames_come_back_as_they_went_in():
    things = [object(), object()]
    wide = pl.Series([2**100, None], dtype=pl.Int128)
    odd = pl.DataFrame({"o": pl.Series(things, dtype=pl.Object), "w": wide, "board": ["++", "+"]})
    result = flipgame.analyze(odd, columns=["grundy"])
    assert result.rows() == [(things[0], 2**100, "++", 1), (things[1], None, "+", 0)]

    frame = pd.DataFrame({"board": ["+++"]})
    frame.attrs["run"] = 7
    result = flipgame.analyze(frame, dtype_backend="pyarrow")
    assert result.attrs == {"run": 7}
    assert isinstance(result["moves"].dtype, pd.ArrowDtype)

    for data in [{"n": [1], "board": ["++"]}, [{"n": 1, "board": "++"}]]:
        rows = flipgame.analyze(data, columns=["grundy"]).to_pylist()
        assert rows == [{"n": 1, "board": "++", "grundy": 1}]


def test_a_stream_over_sqlite_is_pulled_on_its_own_thread():
    database, schema = sqlite3.connect(":memory:"), pa.schema({"board": pa.string()})

    def batches():
        for (board,) in database.execute("SELECT '++' UNION ALL SELECT '++++'"):
            yield pa.record_batch({"board": [board]})

    stream = pa.RecordBatchReader.from_batches(schema, batches())
    assert flipgame.analyze(stream, solve=True)["grundy"].to_pylist() == [1, 2]


def test_rows_are_set_aside_filtered_and_repeated():
    frame = pd.DataFrame({"n": [1, 2, 3, 4], "board": ["+++", "x", "++", "+"]}, index=list("abcd"))
    rejects = []
    result = flipgame.analyze(frame, per_move=True, rejects=rejects, where=["outcome=win"])
    assert (list(result.index), list(result["n"])) == (["a", "a", "c"], [1, 1, 3])
    assert [reject["line"] for reject in rejects] == [2]


def test_errors_name_keywords():
    with pytest.raises(ValueError, match="search_limit=") as error:
        flipgame.analyze(["+" * 110], columns=["remoteness"], search_limit=1e3)
    assert "--" not in str(error.value)
    with pytest.raises(TypeError, match="solv"):
        flipgame.analyze(["++"], solv=True)
