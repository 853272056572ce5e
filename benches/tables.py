"""Parquet beside DuckDB and Polars, and the Python package beside its plain ways."""

import statistics
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

from bulk import PEERS
from harness import Bench, duration, is_installed, ratio, require, say, seconds, table


def make_tables(bench: Bench) -> None:
    """The rows of `short`, with pyarrow's default settings except for the one large row group."""
    if not (bench.work / "short.arrow").exists() and is_installed("pyarrow"):
        from pyarrow import csv, feather, parquet

        rows = csv.read_csv(bench.work / "short.csv")
        parquet.write_table(rows, bench.work / "short.parquet")
        parquet.write_table(rows, bench.work / "one-group.parquet", row_group_size=len(rows))
        feather.write_feather(rows, bench.work / "short.arrow")


def parquet(bench: Bench) -> None:
    if not is_installed("pyarrow"):
        return
    from pyarrow.parquet import read_table

    say("timing Parquet")
    boards, known = bench.work / "short.parquet", {}
    commands = {"flipgame": bench.command("analyze --format parquet", boards, "-o", bench.out)}
    seconds(commands["flipgame"])
    ours = read_table(bench.out)
    for peer in filter(is_installed, ["duckdb", "polars"]):
        commands[peer] = [sys.executable, PEERS / "engines.py", peer, "moves", boards, bench.out]
        bench.clear()
        known[peer] = seconds(commands[peer])
        require(read_table(bench.out).cast(ours.schema).equals(ours), f"{peer} finds other values")
    times = bench.race(commands, known)
    faster = [ratio(times, peer, "flipgame") for peer in ["duckdb", "polars"]]
    table(
        "Parquet to Parquet: default columns on `short`",
        ["time", "faster than DuckDB", "than Polars", "peak memory"],
        [[duration(times["flipgame"]), *faster, bench.peak_memory(commands["flipgame"])]],
    )


def race_calls(calls: Mapping[str, tuple[Callable[[], object], int]]) -> dict[str, float]:
    """The median seconds of one call. Each is given with the times that a round repeats it."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(3):
        for name, (call, repeats) in calls.items():
            started = time.perf_counter()
            for _ in range(repeats):
                call()
            times[name].append((time.perf_counter() - started) / repeats)
    return {name: statistics.median(values) for name, values in times.items()}


def arrays_in_a_loop(boards: list[str], values: list[int]) -> object:
    import numpy as np

    shape = (len(boards), max(map(len, boards)))
    planes: Any = np.zeros((3, *shape), np.uint8)
    cells, legal, winning = planes
    grundies = []
    for row, board in enumerate(boards):
        runs, grundy, start = board.split("-"), 0, 0
        for run in runs:
            grundy ^= values[len(run)]
        for size in map(len, runs):
            cells[row, start : start + size] = 1
            for left in range(size - 1):
                legal[row, start + left] = 1
                after = grundy ^ values[size] ^ values[left] ^ values[size - 2 - left]
                winning[row, start + left] = after == 0
            start += size + 1
        grundies.append(grundy)
    return cells, legal, winning, np.array(grundies)


def python(bench: Bench) -> None:
    if not all(map(is_installed, ["flipgame", "pandas"])):
        return
    from pyarrow.parquet import read_table

    import flipgame

    say("timing Python")
    rows = read_table(bench.work / "short.parquet").slice(0, 2_000_000)
    frame, boards = rows.to_pandas(), rows["board"][:1_000_000].to_pylist()
    board, ring = "+++-++-+++++", flipgame.Game("kayles", circular=True, misere=True)
    game, one_board = flipgame.Game(), ["+++-++-+" * 4]
    values = flipgame.values(up_to=32)["grundy"].to_pylist()
    times = race_calls(
        {
            "`can_win`": (lambda: flipgame.can_win(board), 100_000),
            "`Game.can_win`, misère Kayles on a ring": (lambda: ring.can_win(board), 100_000),
            "`analyze` of one board": (lambda: flipgame.analyze([board]), 1000),
            "`Game.arrays` of one board": (lambda: game.arrays(one_board), 10_000),
            "Arrow": (lambda: flipgame.analyze(rows, solve=True), 1),
            "pandas": (lambda: flipgame.analyze(frame, solve=True, dtype_backend="pyarrow"), 1),
            "objects": (lambda: flipgame.analyze(frame[:1_000_000]), 1),
            "`Game.arrays`": (lambda: flipgame.Game().arrays(boards), 1),
            "a loop": (lambda: arrays_in_a_loop(boards[:100_000], values), 1),
        }
    )
    times["a loop"] *= len(boards) / 100_000
    lines = [[name, duration(times[name]), ""] for name in list(times)[:4]]
    lines[1][2] = f"{ratio(times, lines[1][0], lines[0][0])} the time of `can_win`"
    pandas = f"{ratio(times, 'pandas', 'Arrow')} the time of Arrow"
    faster = f"{ratio(times, 'a loop', '`Game.arrays`')} faster than a loop (timed on a tenth)"
    lines += [
        ["`analyze(solve=True)` on 2,000,000 rows of Arrow", duration(times["Arrow"]), ""],
        ['on pandas, with `dtype_backend="pyarrow"`', duration(times["pandas"]), pandas],
        ["`analyze` on 1,000,000 rows of pandas, all defaults", duration(times["objects"]), ""],
        ["`Game.arrays` on 1,000,000 boards", duration(times["`Game.arrays`"]), faster],
    ]
    table("Python", ["call", "time", "compared"], lines)
