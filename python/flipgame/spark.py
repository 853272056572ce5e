"""`flipgame.analyze` for Spark DataFrames. Spark schedules; each task calls the same engine."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StringType, StructField, StructType

import flipgame

from ._native import find_board_column
from ._tables import SAMPLE_ROWS

__all__ = ["analyze"]


def analyze(
    df: DataFrame,
    *,
    solve: bool = False,
    columns: Sequence[str] | None = None,
    board_column: str | int | None = None,
    rules: str = "0.07",
    circular: bool = False,
    misere: bool = False,
    search_limit: int | None = None,
) -> DataFrame:
    """Return `df` with the result columns added, lazily. The options are `flipgame.analyze`'s.

    The board column is settled here, so that no partition can pick another. Unless it is given or
    is named `board`, that reads the first rows of `df`.
    """
    if board_column is None:
        board_column = "board" if "board" in df.columns else _detect_board_column(df)
    options: dict[str, Any] = {
        "solve": solve,
        "columns": columns,
        "board_column": board_column,
        "rules": rules,
        "circular": circular,
        "misere": misere,
        "search_limit": search_limit,
        # Spark runs a task on each core already.
        "threads": 1,
    }

    def analyze_batches(batches: Iterator[Any]) -> Iterator[Any]:
        for batch in batches:
            try:
                yield from flipgame.analyze(pa.table(batch), **options).to_batches()
            except ValueError as error:
                raise ValueError(f"in one batch of a partition, {error}") from None

    return df.mapInArrow(analyze_batches, _result_schema(df, options))


def _detect_board_column(df: DataFrame) -> str:
    rows = df.limit(SAMPLE_ROWS).collect()
    sample = [
        pa.array([row[index] for row in rows], pa.string())
        if isinstance(field.dataType, StringType)
        else pa.nulls(len(rows))
        for index, field in enumerate(df.schema)
    ]
    return str(df.columns[find_board_column(pa.table(sample, names=df.columns), None)])


def _result_schema(df: DataFrame, options: dict[str, Any]) -> StructType:
    """The engine's own names and types, from a run on no rows, which checks the options too."""
    no_rows = pa.table([pa.array([], pa.string())] * len(df.columns), names=df.columns)
    fields = list(flipgame.analyze(no_rows, **options).schema)
    carried = [
        StructField(field.name, original.dataType, metadata=original.metadata)
        for field, original in zip(fields, df.schema, strict=False)
    ]
    results = [
        StructField(field.name, from_arrow_type(field.type)) for field in fields[len(carried) :]
    ]
    return StructType(carried + results)
