"""Parquet beside DuckDB and Polars, and the Python package beside the command."""

import importlib.util
import statistics
import sys
from pathlib import Path

from bulk import WORKLOADS
from harness import Bench, Command, duration, output_of, ratio, require, say, seconds, table


def job(*words: str | Path) -> Command:
    return [sys.executable, Path(__file__).with_name("table_jobs.py"), *words]


def is_installed(name: str) -> bool:
    found = importlib.util.find_spec(name) is not None
    if not found:
        say(f"skipped what needs the Python package {name}: not installed")
    return found


def parquet_and_python(bench: Bench) -> None:
    if not is_installed("pyarrow"):
        return
    say("timing Parquet and Python")
    text, boards, ours = (
        bench.work / name for name in ["short.csv", "short.parquet", "ours.parquet"]
    )
    seconds(job("convert", text, boards))
    seconds(bench.command("analyze", boards, "-o", ours))
    commands = {"parquet": bench.command("analyze --format parquet", boards, "-o", bench.out)}
    for peer in filter(is_installed, ["duckdb", "polars"]):
        commands[peer] = job(peer, boards, bench.out)
        seconds(commands[peer])
        seconds(job("same", ours, bench.out))
    times = bench.race(commands)
    duckdb, polars = (ratio(times, peer, "parquet") for peer in ["duckdb", "polars"])
    tenfold = bench.command("analyze --format parquet", *[boards] * 10, "-o", bench.out)
    peaks = [bench.peak_memory(command) for command in [commands["parquet"], tenfold]]
    memory = f"{peaks[0]}; {peaks[1]} at ten times the rows"
    faster = f"{duckdb} faster than DuckDB, {polars} than Polars"
    rows = [["Parquet to Parquet", duration(times["parquet"]), faster, memory]]
    if is_installed("flipgame"):
        calls: dict[str, list[float]] = {"first": [], "second": [], "command": []}
        for _ in range(bench.rounds):
            bench.clear()
            count, first, second = output_of(job("python", boards)).split()
            require(int(count) == WORKLOADS["short"][0], "flipgame.analyze loses rows")
            calls["first"].append(float(first))
            calls["second"].append(float(second))
            calls["command"].append(seconds(bench.command("analyze", text, "-o", bench.out)))
        times = {name: statistics.median(values) for name, values in calls.items()}
        for call in ["first", "second"]:
            share = f"{ratio(times, call, 'command')} the time of the command on CSV"
            title = f"`flipgame.analyze` on an Arrow table, {call} call"
            rows.append([title, duration(times[call]), share, ""])
    table("Tables: default columns on `short`", ["job", "time", "compared", "peak memory"], rows)
