"""Folders of parts, resuming, carried types and compressed output, each beside its yardstick."""

import os
import shutil
import statistics
import sys

from bulk import PEERS
from harness import Bench, Command, duration, is_installed, ratio, require, say, seconds, table

PARTS = 200
TYPED_ROWS = 1_000_000


def row(bench: Bench, title: str, ours: Command, name: str, other: Command) -> list[str]:
    say(f"timing {title}")
    times = bench.race({"ours": ours, "other": other})
    if times["other"] > 2 * times["ours"]:
        compared = f"{ratio(times, 'other', 'ours')} faster than {name}"
    else:
        compared = f"{ratio(times, 'ours', 'other')} the time of {name}"
    return [title, duration(times["ours"]), compared, bench.peak_memory(ours)]


def parts(bench: Bench) -> list[list[str]]:
    shards, folder = bench.work / "shards", f"{bench.out}/"
    some = bench.work / "large_shards"
    some.mkdir(exist_ok=True)
    header, *lines = (bench.work / "short.csv").read_text().splitlines(keepends=True)
    size = len(lines) // PARTS
    for part in range(PARTS):
        (some / f"{part:03}.csv").write_text(header + "".join(lines[part * size :][:size]))
    rows = []
    for kind in ["csv", "parquet"]:
        many, one = (
            bench.command(f"analyze --format {kind}", some, "-o", target)
            for target in [folder, str(bench.out)]
        )
        rows.append(row(bench, f"{PARTS} parts of {kind}", many, "one file", one))
    resume = bench.command("analyze --format parquet --resume", shards, "-o", folder)
    first = seconds(resume)
    times = {"first": first, "again": statistics.median(seconds(resume) for _ in range(3))}
    share = f"{ratio(times, 'again', 'first')} the time of the first run"
    return [*rows, ["resuming 1,000 finished shards", duration(times["again"]), share, ""]]


def beside_duckdb(bench: Bench) -> list[list[str]]:
    import duckdb

    boards, typed = bench.work / "short.parquet", bench.work / "typed.parquet"
    peer: Command = [sys.executable, PEERS / "engines.py", "duckdb"]
    columns = "length,plus_count,run_count,longest_run,move_count,moves,outcome"
    words = f"analyze --columns {columns} --format parquet --partition-by outcome"
    ours = bench.command(words, boards, "-o", f"{bench.out}/")
    theirs: Command = [*peer, "partitions", boards, bench.out]
    digests = set()
    for command in [ours, theirs]:
        bench.clear()
        seconds(command)
        query = f"SELECT sum(hash(id, board, {columns})) FROM '{bench.out}/*/*.parquet'"
        digests.add(duckdb.execute(query).fetchone())
    require(len(digests) == 1, "DuckDB finds other partitions")
    rows = [row(bench, "`--partition-by outcome`, Parquet to Parquet", ours, "DuckDB", theirs)]

    extra = "md5(board)::UUID AS tag, {'id': id, 'half': id / 2, 'name': 'n' || id} AS meta"
    duckdb.execute(f"COPY (SELECT *, {extra} FROM '{boards}' LIMIT {TYPED_ROWS}) TO '{typed}'")
    ours = bench.command("analyze --columns length --format jsonl -j 1", typed, "-o", bench.out)
    title = "structs and UUIDs to JSON Lines, one thread"
    return [*rows, row(bench, title, ours, "DuckDB", [*peer, "carry", typed, bench.out])]


def compression(bench: Bench) -> list[list[str]]:
    """The yardstick only compresses the finished output, at the level that flipgame uses."""
    plain, rows = bench.work / "plain.csv", []
    seconds(bench.command("analyze", bench.work / "short.csv", "-o", plain))
    for ending, words in [("zst", "zstd -T2 -3"), ("gz", "pigz -p2 -3")]:
        if not shutil.which(words.split()[0]):
            say(f"skipped {words}: not found")
            continue
        # The name picks the compression, and the link sends the bytes nowhere.
        sink = bench.work / f"nowhere.csv.{ending}"
        sink.unlink(missing_ok=True)
        sink.symlink_to(os.devnull)
        ours = bench.command("analyze -j 2", bench.work / "short.csv", "-o", sink)
        other: Command = [*words.split(), "-c", plain]
        rows.append(row(bench, f"`.{ending}` output", ours, f"`{words}`", other))
    plain.unlink()
    return rows


def datasets(bench: Bench) -> None:
    rows = parts(bench)
    if is_installed("duckdb") and is_installed("pyarrow"):
        rows += beside_duckdb(bench)
    table("Datasets", ["job", "time", "compared", "peak memory"], rows + compression(bench))


def generating(bench: Bench) -> None:
    plain = f"generate --seed 1 --count 2000000 --length 32..64 -j 1 -o {os.devnull}"
    rows = [
        row(bench, f"`{more}`", bench.command(f"{plain} {more}"), "plain", bench.command(plain))
        for more in ["--unique board", "--balance --split a=0.8,b=0.2 --split-by game"]
    ]
    heads = ["flags", "time", "compared", "peak memory"]
    table("Generating 2,000,000 boards of 32 to 64 cells, on one thread", heads, rows)
