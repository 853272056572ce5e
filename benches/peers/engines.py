"""The main job in DuckDB and in Polars, from CSV to CSV or from Parquet to Parquet.

Usage: engines.py duckdb|polars moves|verdicts SOURCE TARGET

DuckDB also has the jobs `partitions` (moves, in folders by outcome) and `carry` (to JSON Lines).
"""

import sys

LONGEST_RUN = 500


def run_values() -> list[int]:
    values = [0, 0]
    for run in range(2, LONGEST_RUN + 1):
        seen = {values[left] ^ values[run - 2 - left] for left in range(run - 1)}
        values.append(min(set(range(run)) - seen))
    return values


def duckdb(job: str, source: str, target: str) -> None:
    import duckdb

    if job == "carry":
        rows = f"SELECT *, strlen(board) AS length FROM '{source}'"
        duckdb.execute(f"SET threads = 1; COPY ({rows}) TO '{target}' (FORMAT json)")
        return
    is_text = source.endswith(".csv")
    table = "read_csv($source, all_varchar = true)" if is_text else "read_parquet($source)"
    runs = "list_transform(str_split(board, '-'), lambda run: strlen(run))"
    moves = "list_transform(starts, lambda p: left(board, p - 1) || '--' || substr(board, p + 2))"
    if is_text:
        moves = f"nullif(array_to_string({moves}, ' '), '')"
    grundy = f"ifnull(list_bit_xor(list_transform(runs, lambda n: {run_values()}[n + 1])), 0)"
    outcome = f", if({grundy} = 0, 'lose', 'win') AS outcome" if job == "partitions" else ""
    query = f"""
        SELECT id, board, strlen(board) AS length, ifnull(list_sum(runs), 0)::BIGINT AS plus_count,
            len(runs) AS run_count, ifnull(list_max(runs), 0) AS longest_run,
            len(starts) AS move_count, {moves} AS moves{outcome}
        FROM (SELECT *, list_filter({runs}, lambda cells: cells > 0) AS runs,
                list_filter(range(1, strlen(board)), lambda p: substr(board, p, 2) = '++') AS starts
            FROM {table})"""
    if job == "verdicts":
        query = f"""
            SELECT id, board, if(grundy = 0, 'lose', 'win') AS outcome, grundy
            FROM (SELECT *, list_bit_xor(list_transform({runs}, lambda n: {run_values()}[n + 1]))
                AS grundy FROM {table})"""
    partitions = ", PARTITION_BY outcome" if job == "partitions" else ""
    copy = f"COPY ({query}) TO $target (FORMAT {'csv' if is_text else 'parquet'}{partitions})"
    duckdb.execute(copy, {"source": source, "target": target})


def polars(job: str, source: str, target: str) -> None:
    import polars as pl

    is_text = source.endswith(".csv")
    frame = pl.scan_csv(source) if is_text else pl.scan_parquet(source)
    board, start = pl.col("board"), pl.col("start")
    runs = board.str.extract_all(r"\++").list.eval(pl.element().str.len_bytes())
    if job == "verdicts":
        value = pl.element().replace_strict(dict(enumerate(run_values())), return_dtype=pl.UInt8)
        grundy = runs.list.eval(value).list.agg(pl.element().bitwise_xor()).fill_null(0)
        outcome = pl.when(pl.col("grundy") == 0).then(pl.lit("lose")).otherwise(pl.lit("win"))
        frame = frame.with_columns(grundy=grundy)
        frame.select("id", "board", outcome=outcome, grundy="grundy").sink_csv(target)
        return
    flipped = pl.concat_str(board.str.head(start), pl.lit("--"), board.str.slice(start + 2))
    frame = (
        frame.with_columns(start=board.str.find_many(["++"], overlapping=True))
        .explode("start", empty_as_null=True)
        .with_columns(moves=flipped)
        .group_by("id", maintain_order=True)
        .agg(board.first(), pl.col("moves").drop_nulls())
        .with_columns(runs=runs)
        .select(
            "id",
            "board",
            length=board.str.len_bytes(),
            plus_count=pl.col("runs").list.sum(),
            run_count=pl.col("runs").list.len(),
            longest_run=pl.col("runs").list.max().fill_null(0),
            move_count=pl.col("moves").list.len(),
            moves="moves",
        )
    )
    if is_text:
        frame.with_columns(pl.col("moves").list.join(" ")).sink_csv(target, quote_style="never")
    else:
        frame.sink_parquet(target, compression="snappy")


if __name__ == "__main__":
    {"duckdb": duckdb, "polars": polars}[sys.argv[1]](*sys.argv[2:])
