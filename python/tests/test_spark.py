import os
import sys

import pyarrow as pa
import pytest
from pyspark.sql import SparkSession

import flipgame.spark


@pytest.fixture(scope="module")
def spark():
    os.environ["PYSPARK_PYTHON"] = sys.executable
    # Java takes the encoding of file names from the locale.
    os.environ["LC_ALL"] = "C.UTF-8"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    session = (
        SparkSession.builder.master("local[2]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.enabled", "false")
        .config("spark.sql.execution.arrow.maxRecordsPerBatch", "100")
        .getOrCreate()
    )
    yield session
    session.stop()


def test_every_column_equals_the_command(spark, boards_file, all_columns, expected, as_text):
    boards = spark.read.csv(str(boards_file), header=True, schema="id long, board string")
    results = flipgame.spark.analyze(boards.repartition(5), columns=all_columns)
    assert results.rdd.getNumPartitions() == 5
    assert as_text(row.asDict() for row in results.orderBy("id").collect()) == expected


def test_detection_renaming_and_carried_types(spark):
    rows = [("++++", 1.5, {"a": [1]}), ("+-", None, None)]
    frame = spark.createDataFrame(
        rows, "cells string, Grundy double, extra map<string, array<int>>"
    )
    results = flipgame.spark.analyze(frame.repartition(4), columns=["grundy"], rules="kayles")
    assert results.columns == ["cells", "input_Grundy", "extra", "grundy"]
    assert sorted(map(tuple, results.collect())) == [(*rows[0], 1), (*rows[1], 1)]


def test_a_bad_board_fails_the_job(spark):
    frame = spark.createDataFrame([("++",), ("+x",)], "board string")
    with pytest.raises(ValueError, match="no result column"):
        flipgame.spark.analyze(frame, columns=["nope"])
    with pytest.raises(Exception, match='character 2 is "x"'):
        flipgame.spark.analyze(frame).collect()


def test_grading_and_names_with_dots(spark):
    rows = [("++++", "Answer: 1"), ("++++", "0")]
    frame = spark.createDataFrame(rows, ["doc.cells", "model.reply"])
    graded = flipgame.spark.grade(frame, answer_column="model.reply")
    assert graded.columns[:3] == ["doc.cells", "model.reply", "verdict"]
    assert [row["verdict"] for row in graded.collect()] == ["winning", "blunder"]


VALUES = [
    "true", "1Y", "1S", "1", "1L", "1.5F", "1.5D", "1.25BD", "'é'", "X'00ff'", "NULL",
    "DATE'2024-06-01'", "TIMESTAMP'2024-06-01 12:00:00'", "TIMESTAMP_NTZ'2024-06-01 12:00:00'",
    "INTERVAL '1 02:03:04' DAY TO SECOND", "array(1, NULL)", "map(1, 'a')", "parse_json('[1]')",
    "named_struct('t', TIMESTAMP'2024-06-01 12:00:00')", "CAST('a' AS VARCHAR(3))",
]  # fmt: skip


def test_whole_games(spark):
    games = spark.createDataFrame([("++++", [2, 2]), ("+++", [0])], ["board", "game"])
    replayed = flipgame.spark.replay(games, moves_column="game").collect()
    assert [(row.ending, row.first_mistake) for row in replayed] == [
        ("illegal", 1),
        ("finished", None),
    ]
    below = flipgame.spark.expand(games, columns=["perft"]).collect()
    assert [row.ply for row in below] == [0, 1, 1, 1, 2, 0, 1, 1]
    assert (below[0].game, below[0].perft) == ([2, 2], ["1", "3", "2"])


def test_every_sql_type_is_carried(spark):
    cells = ", ".join(f"{value} AS c{place}" for place, value in enumerate(VALUES))
    frame = spark.sql(f"SELECT '++++' AS cells, {cells}")
    results = flipgame.spark.analyze(frame, columns=["length"])
    assert results.drop("length").dtypes == frame.dtypes
    assert results.drop("length").toJSON().collect() == frame.toJSON().collect()


@pytest.mark.parametrize("value", ["INTERVAL '1-2' YEAR TO MONTH", "make_interval(1, 2)"])
def test_a_type_that_spark_cannot_hand_over_is_refused_by_name(spark, value):
    with pytest.raises(Exception, match="(?i)interval"):
        flipgame.spark.analyze(spark.sql(f"SELECT '++' AS board, {value} AS x")).collect()


def test_spark_reads_a_folder_of_parts(spark, tmp_path):
    folder = f"{tmp_path}/out/"
    flipgame.analyze(["++", "+", "++"], output=folder, format="parquet", partition_by="length")
    assert sorted(row.length for row in spark.read.parquet(folder).collect()) == [1, 2, 2]


def test_spark_reads_each_partition_value_as_it_was(spark, tmp_path):
    values = ["é", "日本😀", "NULL", "a b+c", "50%20", "../x=y"]
    table = pa.table({"board": ["++"] * len(values), "größe m": values})
    folder = f"{tmp_path}/out/"
    flipgame.analyze(table, output=folder, format="parquet", partition_by="größe m")
    assert sorted(row["größe m"] for row in spark.read.parquet(folder).collect()) == sorted(values)

    spark.read.parquet(folder).write.partitionBy("größe m").parquet(f"{tmp_path}/theirs")
    ours = flipgame.analyze(tmp_path / "theirs", keep=["größe m"], columns=[])
    assert sorted(ours["größe m"].to_pylist()) == sorted(values)


def test_spark_reads_the_pages_that_flipgame_encodes_itself(spark, tmp_path):
    boards = ["-"] * 20_000 + ["+" * (1 + n % 70) for n in range(3_000)] + ["-" * 5000 + "++"]
    table, path = pa.table({"board": boards}), tmp_path / "out.parquet"
    lists, nulls = {"columns": ["length", "moves"]}, {"columns": ["length"], "per_move": True}
    for given, options in [(table, lists), (table[:22_000], nulls), (table[:1], nulls)]:
        flipgame.analyze(given, output=path, **options)
        theirs = spark.read.parquet(str(path)).toArrow()
        assert theirs.to_pydict() == flipgame.analyze(given, **options).to_pydict()
