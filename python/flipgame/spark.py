"""The jobs on rows, for Spark DataFrames. Spark schedules; each task calls the same engine."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type
from pyspark.sql.types import StructField, StructType

import flipgame

from ._jobs import SAMPLE_ROWS, WHOLE_JOB_OPTIONS, plan_of

__all__ = ["analyze", "expand", "grade", "replay"]

PLACE = b"flipgame.spark"


def analyze(df: DataFrame, **options: Any) -> DataFrame:
    """Return `df` with the result columns added, lazily. The options are `flipgame.analyze`'s.

    The board column is settled here, so that no partition can pick another. Unless it is given or
    is named `board`, that reads the first rows of `df`.
    """
    return _mapped(df, flipgame.analyze, dict(options))


def grade(df: DataFrame, *, answer_column: str, **options: Any) -> DataFrame:
    """Return `df` with the verdict on each reply, lazily. The options are `flipgame.grade`'s."""
    return _mapped(df, flipgame.grade, {**options, "answer_column": answer_column})


def expand(df: DataFrame, **options: Any) -> DataFrame:
    """Return the boards below each board, lazily. The options are `flipgame.expand`'s."""
    return _mapped(df, flipgame.expand, dict(options))


def replay(df: DataFrame, *, moves_column: str, **options: Any) -> DataFrame:
    """Return `df` with how each game went, lazily. The options are `flipgame.replay`'s."""
    return _mapped(df, flipgame.replay, {**options, "moves_column": moves_column})


def _numbered(count: int) -> list[str]:
    """Spark reads a dot in a name as a path, so it sees only these."""
    return [f"_{place}" for place in range(count)]


def _mapped(df: DataFrame, job: Callable[..., Any], options: dict[str, Any]) -> DataFrame:
    # Every task would write these files, each over the others.
    for name in WHOLE_JOB_OPTIONS:
        if options.get(name) not in (None, False):
            raise TypeError(f"{name}= is not for Spark, which writes the result itself")
    if options.get("unique") is not None:
        raise TypeError("unique= would see one batch at a time: use dropDuplicates on the result")
    names, numbered = df.columns, df.toDF(*_numbered(len(df.columns)))
    if options.get("board_column") is None:
        options["board_column"] = "board"
        if "board" not in names:
            sample = numbered.limit(SAMPLE_ROWS).toArrow().rename_columns(names)
            plan = plan_of(job.__name__, sample, {**options, "board_column": None})
            options["board_column"] = plan["inputs"][0]["board_column"]
    # Spark runs a task on each core already.
    options["threads"] = 1
    fields = _result_fields(df, job, options)

    def run_batches(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            try:
                result = job(pa.table(batch).rename_columns(names), **options)
            except ValueError as error:
                raise ValueError(f"in one batch of a partition, {error}") from None
            yield from result.rename_columns(
                [f"_{n}" for n in range(len(result.schema))]
            ).to_batches()

    renamed = zip(_numbered(len(fields)), fields, strict=True)
    schema = StructType([StructField(n, f.dataType, metadata=f.metadata) for n, f in renamed])
    return numbered.mapInArrow(run_batches, schema).toDF(*(field.name for field in fields))


def _result_fields(df: DataFrame, job: Callable[..., Any], options: dict[str, Any]) -> list[Any]:
    """The engine's own names and types, from a run on no rows, which checks the options too."""
    given = pa.schema(
        pa.field(field.name, _arrow_type(field.dataType), metadata={PLACE: str(place)})
        for place, field in enumerate(df.schema)
    )
    fields = []
    for field in job(given.empty_table(), **options).schema:
        if (place := (field.metadata or {}).get(PLACE)) is None:
            fields.append(StructField(field.name, from_arrow_type(field.type)))
        else:
            original = df.schema[int(place)]
            fields.append(StructField(field.name, original.dataType, metadata=original.metadata))
    return fields


def _arrow_type(spark_type: Any) -> Any:
    """Newer versions of Spark need a time zone for a timestamp, and older ones take none."""
    takes_zone = "timezone" in inspect.signature(to_arrow_type).parameters
    return to_arrow_type(spark_type, **({"timezone": "UTC"} if takes_zone else {}))
