"""The default columns from Parquet to Parquet in other engines, and in our Python package.

Usage: table_jobs.py duckdb|polars|convert|same|python SOURCE [TARGET]
"""

import sys
import time


def duckdb(source: str, target: str) -> None:
    import duckdb

    query = """
        WITH cut AS (
            SELECT *,
                list_filter(list_transform(str_split(board, '-'), lambda run: strlen(run)),
                    lambda cells: cells > 0) AS runs,
                list_filter(range(1, strlen(board)), lambda p: substr(board, p, 2) = '++') AS starts
            FROM read_parquet($source))
        SELECT id, board, strlen(board) AS length, ifnull(list_sum(runs), 0)::BIGINT AS plus_count,
            len(runs) AS run_count, ifnull(list_max(runs), 0) AS longest_run,
            len(starts) AS move_count,
            list_transform(starts, lambda p: left(board, p - 1) || '--' || substr(board, p + 2))
                AS moves
        FROM cut"""
    duckdb.execute(
        f"COPY ({query}) TO $target (FORMAT parquet)", {"source": source, "target": target}
    )


def polars(source: str, target: str) -> None:
    import polars as pl

    board, start = pl.col("board"), pl.col("start")
    runs = board.str.extract_all(r"\++").list.eval(pl.element().str.len_bytes())
    flipped = pl.concat_str(board.str.head(start), pl.lit("--"), board.str.slice(start + 2))
    frame = (
        pl.scan_parquet(source)
        .with_columns(start=board.str.find_many(["++"], overlapping=True))
        .explode("start", empty_as_null=True)
        .with_columns(moves=flipped)
        .group_by("id", maintain_order=True)
        .agg(board.first(), pl.col("moves").drop_nulls())
    )
    frame.with_columns(runs=runs).select(
        "id",
        "board",
        length=board.str.len_bytes(),
        plus_count=pl.col("runs").list.sum(),
        run_count=pl.col("runs").list.len(),
        longest_run=pl.col("runs").list.max().fill_null(0),
        move_count=pl.col("moves").list.len(),
        moves="moves",
    ).sink_parquet(target, compression="snappy")


def convert(source: str, target: str) -> None:
    from pyarrow import csv, parquet

    parquet.write_table(csv.read_csv(source), target)


def same(source: str, target: str) -> None:
    from pyarrow import parquet

    ours = parquet.read_table(source)
    if not parquet.read_table(target).cast(ours.schema).equals(ours):
        raise SystemExit(f"error: {source} and {target} hold other values")


def python(source: str) -> None:
    """Prints the rows, and the seconds of a first call and of a second that reuses its memory."""
    from pyarrow import parquet

    import flipgame

    boards, times = parquet.read_table(source), []
    for _ in range(2):
        started = time.perf_counter()
        results = flipgame.analyze(boards)
        times.append(time.perf_counter() - started)
        rows = results.num_rows
        del results
    print(rows, *times)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
