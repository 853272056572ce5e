"""expand, replay and the statistics, beside DuckDB and plain Python."""

import os
import random
import sys
from collections.abc import Callable
from pathlib import Path

from bulk import PEERS, VERDICTS
from harness import Bench, Command, duration, is_installed, ratio, require, say, seconds, table

GAMES = 1_000_000
STATISTICS = "summarize --by length,outcome --of move_count"


def peer(bench: Bench, job: str, argument: str | Path) -> Command:
    return [sys.executable, PEERS / "whole_games.py", job, argument, bench.out]


def run_of(bench: Bench, cells: int) -> Path:
    path = bench.work / f"run{cells}.csv"
    path.write_text(f"board\n{'+' * cells}\n")
    return path


def lines_written(bench: Bench, command: Command) -> list[str]:
    bench.clear()
    bench.latest = seconds(command)
    return bench.out.read_text().splitlines()


def bytes_handled(bench: Bench, words: str, source: Path) -> int:
    seconds(bench.command(words, source, "-o", bench.out))
    size = source.stat().st_size + bench.out.stat().st_size
    bench.clear()
    return size


def expanding(bench: Bench) -> None:
    say("timing expand")
    commands = {"file": bench.command("expand -j 2", run_of(bench, 30), "-o", bench.out)}
    peers = {"sets": peer(bench, "sets", "30")}
    if is_installed("duckdb"):
        peers["duckdb"] = peer(bench, "expand", "30")
    ours, known = sorted(lines_written(bench, commands["file"])), {}
    for name, command in peers.items():
        require(sorted(lines_written(bench, command)) == ours, f"{name} finds other boards")
        known[name] = bench.latest
    jobs = {
        "default": ("analyze", bench.work / "short.csv"),
        "36": ("expand", run_of(bench, 36)),
        "bare": ("expand --keep=", run_of(bench, 36)),
        "edges": ("expand --edges --solve", run_of(bench, 30)),
    }
    for name, (words, source) in jobs.items():
        commands[name] = bench.command(words, source, "-j", "2", "-o", os.devnull)
    commands["alone"] = bench.command("expand -j 1", jobs["36"][1], "-o", os.devnull)
    times = bench.race(commands | peers, known)
    per_byte = {name: times[name] / bytes_handled(bench, *job) for name, job in jobs.items()}
    compared = {
        "file": f"{ratio(times, 'duckdb', 'file')} faster than DuckDB, "
        f"{ratio(times, 'sets', 'file')} than Python's sets",
        "36": f"{ratio(per_byte, '36', 'default')} the default job's time per byte; "
        f"two threads are {ratio(times, 'alone', '36')} as fast as one",
        "bare": f"{ratio(per_byte, 'bare', 'default')} the default job's time per byte",
        "edges": f"{ratio(per_byte, 'edges', 'default')} the default job's time per byte",
    }
    titles = {
        "file": "a run of 30, to a file",
        "36": "a run of 36, to `/dev/null`",
        "bare": "the same without the input's column",
        "edges": "`--edges --solve` of a run of 30",
    }
    rows = (
        [title, duration(times[name]), compared[name], bench.peak_memory(commands[name])]
        for name, title in titles.items()
    )
    table("expand", ["job", "time", "compared", "peak memory"], rows)


def write_games(path: Path) -> None:
    """Whole random games, each from a run of 32 cells."""
    generator = random.Random(1)
    with path.open("w") as file:
        file.write("board,game\n")
        for _ in range(GAMES):
            mask, moves = (1 << 32) - 1, []
            for start in generator.sample(range(31), 31):
                if mask >> start & 3 == 3:
                    mask ^= 3 << start
                    moves.append(str(start))
            file.write(f"{'+' * 32},{' '.join(moves)}\n")


def fields(lines: list[str], pick: Callable[[list[str]], list[str]]) -> list[list[str]]:
    return [pick(line.split(",")) for line in lines]


def replaying(bench: Bench) -> None:
    say("timing replay")
    games = bench.work / "games.csv"
    if not games.exists():
        write_games(games)
    commands = {"ours": bench.command("replay --moves-column game -j 2", games, "-o", bench.out)}
    known = {}
    if is_installed("flipgame"):
        ours = fields(lines_written(bench, commands["ours"])[1:], lambda row: [row[5], row[8]])
        commands["loop"] = peer(bench, "replay", games)
        theirs = fields(lines_written(bench, commands["loop"]), list)
        require(ours == theirs, "the loop finds other mistakes")
        known["loop"] = bench.latest
    times = bench.race(commands, known)
    row = [f"{GAMES:,} games on 32 cells", duration(times["ours"]), ratio(times, "loop", "ours")]
    table("replay", ["job", "time", "faster than a Python loop over `Game`"], [row])


def statistics(bench: Bench) -> None:
    say("timing the statistics")
    short, solved = bench.work / "short.csv", bench.work / "solved.parquet"
    jobs = {"verdicts": VERDICTS, "of": STATISTICS, "unique": "analyze --unique key"}
    commands = {
        name: bench.command(job, short, "-j", "2", "-o", os.devnull) for name, job in jobs.items()
    }
    commands["boards"] = bench.command("summarize --by board -j 2", short, "-o", bench.out)
    memory = "skipped"
    if is_installed("duckdb"):
        seconds(bench.command("analyze --columns length,outcome,move_count", short, "-o", solved))
        commands["duckdb of"] = peer(bench, "statistics", solved)
        commands["duckdb boards"] = peer(bench, "boards", short)
        ours = lines_written(bench, bench.command(STATISTICS, short, "-o", bench.out))
        theirs = lines_written(bench, commands["duckdb of"])
        for own, other in zip(
            fields(ours[1:], lambda row: row[2:3] + row[9:]),
            fields(theirs[1:], lambda row: row[2:]),
            strict=True,
        ):
            is_close = all(abs(float(a) - float(b)) < 1e-8 for a, b in zip(own, other, strict=True))
            require(is_close, "DuckDB finds other statistics")
        counts = [
            fields(lines_written(bench, commands[name])[1:], lambda row: row[:2])
            for name in ("boards", "duckdb boards")
        ]
        require(counts[0] == counts[1], "DuckDB counts other boards")
        memory = bench.peak_memory(commands["duckdb boards"])
    times = bench.race(commands)
    compared = {
        "of": f"{ratio(times, 'of', 'verdicts')} the time of verdicts; "
        f"{ratio(times, 'duckdb of', 'of')} faster than DuckDB on finished Parquet",
        "unique": f"{ratio(times, 'unique', 'verdicts')} the time of verdicts",
        "boards": f"{ratio(times, 'boards', 'duckdb boards')} the time of DuckDB, "
        f"which only counts, in {memory}",
    }
    jobs["boards"] = "summarize --by board"
    rows = (
        [f"`{jobs[name]}`", duration(times[name]), text, bench.peak_memory(commands[name])]
        for name, text in compared.items()
    )
    table("Statistics of `short`", ["job", "time", "compared", "peak memory"], rows)
