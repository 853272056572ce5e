"""Defaults that must not give a wrong result, in the forms that only other libraries can make."""

import datetime as dt
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import flipgame


def test_merged_categories_outgrow_no_index(tmp_path):
    (tmp_path / "in").mkdir()
    names = [[f"{shard}{number}" for number in range(100)] for shard in "ab"]
    for shard, labels in zip("ab", names, strict=True):
        frame = pd.DataFrame({"board": "++", "label": pd.Categorical(labels)})
        frame.to_parquet(tmp_path / "in" / f"{shard}.parquet")
    shards = [pq.read_table(path) for path in sorted((tmp_path / "in").iterdir())]
    for data in [tmp_path / "in", pa.concat_tables(shards)]:
        flipgame.analyze(data, output=tmp_path / "out.parquet")
        assert list(pd.read_parquet(tmp_path / "out.parquet")["label"]) == names[0] + names[1]
        assert len(flipgame.analyze(tmp_path / "out.parquet")) == 200


OLD_CALENDARS = [
    {"org.apache.spark.legacyDateTime": "", "org.apache.spark.version": "3.5.0"},
    {"org.apache.spark.legacyINT96": "", "org.apache.spark.version": "3.5.0"},
    {"org.apache.spark.version": "2.4.8"},
]


@pytest.mark.parametrize("metadata", OLD_CALENDARS)
@pytest.mark.parametrize(
    "wrap",
    [
        lambda day: day,
        lambda day: day and dt.datetime.combine(day, dt.time(), dt.UTC),
        lambda day: {"days": [day]},
    ],
)
def test_an_early_date_of_sparks_old_calendar_is_a_bad_row(tmp_path, metadata, wrap):
    days = [dt.date(2024, 6, 1), dt.date(1000, 1, 1), None]
    table = pa.table({"board": ["++"] * 3, "day": [wrap(day) for day in days]})
    path, rejects = tmp_path / "in.parquet", []
    pq.write_table(table.replace_schema_metadata(metadata), path)
    assert len(flipgame.analyze(path, rejects=rejects)) == 2
    assert [(row["line"], "old calendar" in row["reason"]) for row in rejects] == [(2, True)]
    assert len(flipgame.analyze(path, keep=["board"])) == 3
    pq.write_table(table.replace_schema_metadata({"org.apache.spark.version": "3.5.0"}), path)
    assert len(flipgame.analyze(path)) == 3


def test_a_table_of_another_game_is_refused_until_the_game_is_named():
    boards = flipgame.generate(length=4, all=True, misere=True)
    jobs = [
        lambda **game: flipgame.analyze(boards, **game),
        lambda **game: flipgame.summarize(boards, **game),
        lambda **game: flipgame.generate(length=9, count=1, exclude=boards, **game),
        lambda **game: flipgame.evaluate(lambda _: "0", boards, **game),
    ]
    for job in jobs:
        with pytest.raises(ValueError, match="misère"):
            job()
        assert len(job(misere=True)) == len(job(rules="flip"))


def test_a_lazy_frame_names_its_true_bad_row():
    boards = ["++"] * 300_000
    boards[250_000] = "+x"
    lazy = flipgame.analyze(pl.LazyFrame({"board": boards, "n": range(len(boards))}))
    for engine in ["in-memory", "streaming"]:
        with pytest.raises(Exception, match=r"row 250001 \(index 250000\)"):
            lazy.collect(engine=engine)


def test_a_table_in_memory_never_replaces_earlier_parts_unasked(tmp_path):
    folder = f"{tmp_path}/out/"
    flipgame.analyze(["++"], output=folder)
    with pytest.raises(ValueError, match="append="):
        flipgame.analyze(["+++"], output=folder)
    flipgame.analyze(["+++"], output=folder, append=True)
    assert flipgame.analyze(Path(folder))["board"].to_pylist() == ["++", "+++"]
    flipgame.analyze(["+"], output=Path(folder), overwrite=True)
    assert flipgame.analyze(Path(folder))["board"].to_pylist() == ["+"]


def test_a_type_without_an_order_is_not_ordered_as_text():
    table = pa.table({"board": ["++"], "took": [dt.timedelta(seconds=9)], "x": [float("inf")]})
    with pytest.raises(ValueError, match="cannot order"):
        flipgame.analyze(table, where="took>10")
    assert len(flipgame.analyze(table, where="x>1e300")) == 1
