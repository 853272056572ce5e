"""How much of a job only one thread can do, and the jobs that are at risk of growing too fast."""

import os
import statistics
import subprocess
from pathlib import Path

from harness import Bench, Command, duration, ratio, require, say, seconds, table

# A job's title, its words and its input.
SHARED_JOBS = [
    ("CSV in", "analyze", "short.csv"),
    ("JSON Lines in", "analyze", "short.jsonl"),
    ("Parquet in", "analyze", "short.parquet"),
    ("Parquet in, one row group", "analyze", "one-group.parquet"),
    ("Arrow in", "analyze", "short.arrow"),
    ("`analyze --unique board`", "analyze --unique board", "short.csv"),
    ("`summarize --by board`", "summarize --by board", "short.csv"),
    ("`summarize --distinct board`", "summarize --distinct board", "short.csv"),
]


def serial_share(command: Command) -> float:
    """As flipgame measures it, from 0 to 1."""
    environment = os.environ | {"FLIPGAME_SERIAL_SHARE": "1"}
    ran = subprocess.run(command, check=True, env=environment, stderr=subprocess.PIPE, text=True)
    label, _, percent = ran.stderr.strip().partition(": ")
    require(label == "serial share", f"flipgame printed {ran.stderr!r}")
    return float(percent.removesuffix("%")) / 100


def serial_shares(bench: Bench) -> None:
    rows = []
    for title, words, name in SHARED_JOBS:
        source = bench.work / name
        if not source.exists():
            continue
        say(f"measuring the serial share of {title}")
        commands = {
            threads: bench.command(words, source, "-j", threads, "-o", os.devnull)
            for threads in "12"
        }
        share = statistics.median(serial_share(commands["2"]) for _ in range(bench.rounds))
        times = bench.race(commands)
        rows.append([title, f"{share:.1%}", f"{1 / share:.0f}x", ratio(times, "1", "2")])
    table("Serial shares", ["job", "serial share", "limit", "2 threads over 1"], rows)


def write_game(bench: Bench, cells: int, run: int) -> Path:
    """A board of runs of `run` cells, and a game that flips each run pair by pair."""
    runs = (cells + 1) // (run + 1)
    starts = (first * (run + 1) + cell for first in range(runs) for cell in range(0, run - 1, 2))
    path = bench.work / f"game-{cells}-{run}.csv"
    path.write_text(f"board,game\n{'-'.join(['+' * run] * runs)},{' '.join(map(str, starts))}\n")
    return path


def long_games(bench: Bench) -> None:
    say("timing long games")
    rows = []
    for title, flags, run in [("one run", "", 0), ("runs of 6, in misère play", "--misere", 6)]:
        words = f"replay --moves-column game {flags}"
        commands = {
            name: bench.command(words, write_game(bench, cells, run or cells), "-o", os.devnull)
            for name, cells in [("usual", 100_000), ("tenfold", 1_000_000)]
        }
        times = bench.race(commands)
        rows.append([title, duration(times["usual"]), ratio(times, "tenfold", "usual")])
    table("`replay` of one long game", ["board", "100,000 cells", "at 1,000,000"], rows)


def large_memory(bench: Bench) -> None:
    board, groups = bench.work / "huge.csv", bench.work / "million.csv"
    board.write_text(f"board\n{'+' * 10}{'-' * 9_999_990}\n")
    seconds(bench.command("generate --seed 1 --count 1000000 --length 8..128 -o", groups))
    jobs = {
        "`expand` of one board of 10,000,000 cells": ("expand", board),
        "`summarize --by id --of` three columns, 1,000,000 groups": (
            "summarize --by id --of length,plus_count,move_count",
            groups,
        ),
    }
    rows = []
    for title, (words, source) in jobs.items():
        commands = (bench.command(words, source, "-j", j, "-o", os.devnull) for j in ("1", "16"))
        rows.append([title, *map(bench.peak_memory, commands)])
    table("Peak memory of large jobs", ["job", "1 thread", "16 threads"], rows)
