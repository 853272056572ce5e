"""expand, replay and the statistics, on every kind of frame."""

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import flipgame

GAMES = {"id": [7, 8], "board": ["++++", "+++"], "game": [[2, 2], [0]]}
KINDS = [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table]


def columns_of(result):
    if isinstance(result, pl.LazyFrame):
        result = result.collect()
    if isinstance(result, pd.DataFrame):
        result = pa.Table.from_pandas(result, preserve_index=False)
    return pa.table(result).to_pydict()


@pytest.mark.parametrize("kind", KINDS)
def test_expand_repeats_the_carried_columns(kind):
    found = columns_of(flipgame.expand(kind(GAMES), depth=1, columns=["outcome"]))
    assert found["id"] == [7] * 4 + [8] * 3
    assert found["position"] == ["++++", "--++", "+--+", "++--", "+++", "--+", "+--"]
    assert found["outcome"] == ["win", "win", "lose", "win", "win", "lose", "lose"]


@pytest.mark.parametrize("kind", KINDS)
def test_replay_reads_a_column_of_lists(kind):
    found = columns_of(flipgame.replay(kind(GAMES), moves_column="game"))
    assert (found["ending"], found["first_mistake"]) == (["illegal", "finished"], [1, None])
    plies = columns_of(flipgame.replay(kind(GAMES), moves_column="game", per_move=True))
    assert (plies["id"], plies["verdict"]) == ([7, 7, 8], ["blunder", "illegal", "winning"])


@pytest.mark.parametrize("kind", KINDS)
def test_unique_and_statistics(kind):
    data = kind({"id": [1, 2, 3], "board": ["++-", "-++", "+++"]})
    assert columns_of(flipgame.analyze(data, unique="key"))["id"] == [1, 3]
    by = ["length", "outcome"]
    table = columns_of(flipgame.summarize(data, by=by, of=["move_count"], distinct="game"))
    assert (table["median_move_count"], table["distinct_game"]) == ([1.0], [1])


def test_the_columns_of_plies_are_lists_of_exact_numbers():
    (row,) = flipgame.analyze(["+" * 60], columns=["position_counts", "perft"]).to_pylist()
    assert row["position_counts"][:3] == ["1", "59", "1653"]
    assert int(row["perft"][30]) == 265252859812191058636308480000000


def test_a_keyword_means_what_its_flag_does(tmp_path):
    path = tmp_path / "in.txt"
    path.write_text('"Time, s" note board\n1.5 x ++\n')
    table = flipgame.analyze(path, delimiter="space", keep=["Time, s", "board"], columns=[])
    assert table.to_pylist() == [{"Time, s": "1.5", "board": "++"}]
