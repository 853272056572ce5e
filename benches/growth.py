"""Each command at a usual size and at ten times that, to find what grows faster than its work."""

import os
from collections.abc import Callable
from pathlib import Path

from harness import Bench, duration, is_installed, ratio, say, seconds, table

# Makes what a job of some size reads, and gives the job's last words.
Maker = Callable[[Bench, int], str]


def generated(bench: Bench, count: int, length: str, density: float = 0.5) -> Path:
    path = bench.work / f"growth-{count}-{length}.csv"
    words = f"generate --seed 1 --count {count} --length {length} --density {density} -o"
    seconds(bench.command(words, path))
    return path


def rows(bench: Bench, count: int) -> str:
    """The ids serve as answers and as games too. Nearly all of them are illegal moves."""
    return str(generated(bench, count, "20..32"))


def long_boards(bench: Bench, length: int) -> str:
    return str(generated(bench, 100, str(length), 0.9))


def files(bench: Bench, count: int) -> str:
    folder = bench.work / f"growth-{count}-files"
    folder.mkdir(exist_ok=True)
    for number in range(count):
        (folder / f"{number}.csv").write_text("id,board\n" + f"{number},++-+++\n" * 20)
    return str(folder)


def categories(bench: Bench, count: int) -> str:
    import pyarrow as pa
    from pyarrow.csv import read_csv
    from pyarrow.parquet import write_table

    users = pa.array([f"user{number}" for number in range(count)]).dictionary_encode()
    path = bench.work / f"growth-{count}.parquet"
    write_table(read_csv(rows(bench, count)).append_column("user", users), path)
    return str(path)


def number(_: Bench, size: int) -> str:
    return str(size)


# A job's words, what grows, its usual size, and its input.
JOBS: list[tuple[str, str, int, Maker]] = [
    ("analyze --solve", "rows", 400_000, rows),
    ("analyze --unique board", "rows", 400_000, rows),
    ("analyze --columns outcome,winning_starts,key", "cells", 20_000, long_boards),
    ("analyze", "files", 1_000, files),
    ("analyze --format parquet", "categories", 100_000, categories),
    ("summarize --by id", "groups", 200_000, rows),
    ("summarize --distinct board", "rows", 400_000, rows),
    ("grade --answer-column id", "rows", 200_000, rows),
    ("replay --moves-column id", "rows", 400_000, rows),
    ("expand --depth 2", "rows", 50_000, rows),
    ("generate --seed 1 --length 200 --unique key --count", "boards", 50_000, number),
    ("generate --seed 1 --length 48 --balance --count", "boards", 400_000, number),
    ("values --up-to", "cells", 2_000_000, number),
    ("census --length", "cells", 500, number),
]


def tenfold(bench: Bench) -> None:
    lines = []
    for words, unit, size, make in JOBS:
        if make is categories and not is_installed("pyarrow"):
            continue
        say(f"timing {words}")
        sizes = {"usual": size, "tenfold": 10 * size}
        commands = {
            name: bench.command(words, make(bench, count), "-o", os.devnull)
            for name, count in sizes.items()
        }
        times = bench.race(commands)
        growth = ratio(times, "tenfold", "usual")
        lines.append([f"`{words}`", f"{size:,} {unit}", duration(times["usual"]), growth])
    table("Ten times the size", ["job", "usual size", "time", "at ten times the size"], lines)
