import os
import sys

import pytest
from pyspark.sql import SparkSession

import flipgame.spark


@pytest.fixture(scope="module")
def spark():
    os.environ["PYSPARK_PYTHON"] = sys.executable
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
