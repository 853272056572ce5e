"""The main job beside its peers, and the other jobs beside the main one."""

import hashlib
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import Bench, Command, duration, is_installed, ratio, require, say, seconds, table

PEERS = Path(__file__).resolve().with_name("peers")
VERDICTS = "analyze --columns outcome,grundy"

# Kept out of the tree, where `cargo install --git` would find it and ask which program is meant.
PLAIN_RUST_MANIFEST = f"""
package = {{ name = "plain-rust", edition = "2024" }}
bin = [{{ name = "plain-rust", path = '{PEERS / "plain_rust.rs"}' }}]
dependencies = {{ csv = "1.4", rayon = "1.12", serde = {{ version = "1", features = ["derive"] }} }}
workspace = {{}}
"""

# A job's title, its words and its input, and the job that it is held against.
VARIATIONS = [
    ("default", "analyze", "short.csv", "default"),
    ("`--rules kayles`", "analyze --rules kayles", "short.csv", "default"),
    ("`--rules 0.137`", "analyze --rules 0.137", "short.csv", "default"),
    ("`--circular`", "analyze --circular", "short.csv", "default"),
    ("`--solve`", "analyze --solve", "short.csv", "default"),
    ("`--format jsonl`", "analyze --format jsonl", "short.csv", "default"),
    ("`--per-move`", "analyze --per-move", "short.csv", "default"),
    ("`--split`", "analyze --split a=0.8,b=0.2", "short.csv", "default"),
    ("semicolons, CRLF and accents", "analyze", "semicolon.csv", "default"),
    ("the same, board first and a comma in each note", "analyze", "board-first.csv", "default"),
    ("every field quoted", "analyze", "quoted.csv", "default"),
    ("a quoted comma in each row", "analyze", "comma.csv", "default"),
    ("1,000 shards", "analyze", "shards", "default"),
    ("Parquet in", "analyze", "short.parquet", "default"),
    ("JSON Lines in", "analyze", "short.jsonl", "default"),
    ("a nested board", "analyze", "nested.jsonl", "JSON Lines in"),
    ("verdicts", VERDICTS, "short.csv", "verdicts"),
    ("verdicts, Kayles", f"{VERDICTS} --rules kayles", "short.csv", "verdicts"),
    ("verdicts, rings", f"{VERDICTS} --circular", "short.csv", "verdicts"),
    ("verdicts, misère", f"{VERDICTS} --misere", "short.csv", "verdicts"),
    ("`--columns remoteness`", "analyze --columns remoteness", "short.csv", "verdicts"),
    ("verdicts, `--where`", f"{VERDICTS} --where grundy>0", "short.csv", "verdicts"),
    ("verdicts, 64 cells", VERDICTS, "medium.csv", "verdicts, 64 cells"),
    ("verdicts, 65 cells", VERDICTS, "longer.csv", "verdicts, 64 cells"),
    ("bare answers", "grade --answer-column answer --extract off", "answers.csv", "bare answers"),
    ("`--extract auto`", "grade --answer-column answer", "answers.csv", "bare answers"),
]


def find_peers(bench: Bench) -> dict[str, Command]:
    (bench.work / "Cargo.toml").write_text(PLAIN_RUST_MANIFEST)
    build = ["cargo", "build", "--release", "--quiet", "--target-dir", "target"]
    subprocess.run(build, cwd=bench.work, check=True)
    peers: dict[str, Command] = {"plain-rust": [bench.work / "target" / "release" / "plain-rust"]}
    for name in filter(is_installed, ["duckdb", "polars"]):
        peers[name] = [sys.executable, PEERS / "engines.py", name]
    return peers


def written(bench: Bench, command: Command) -> tuple[str, int]:
    """The digest and the size of a command's output."""
    bench.clear()
    bench.latest = seconds(command)
    with bench.out.open("rb") as output:
        return hashlib.file_digest(output, "sha256").hexdigest(), bench.out.stat().st_size


def main_job(bench: Bench) -> None:
    peers, copier = find_peers(bench), bench.work / "copy_limit"
    rustc: Command = ["rustc", "-O", "--edition", "2024", PEERS / "copy_limit.rs", "-o", copier]
    subprocess.run(rustc, check=True)
    rows = []
    jobs = [("moves", "short"), ("moves", "medium"), ("moves", "long"), ("verdicts", "short")]
    for job, workload in jobs:
        say(f"timing {job} on {workload}")
        boards, words = bench.work / f"{workload}.csv", "analyze" if job == "moves" else VERDICTS
        commands = {"flipgame": bench.command(words, boards, "-o", bench.out)}
        commands |= {name: [*peer, job, boards, bench.out] for name, peer in peers.items()}
        ours, known = written(bench, commands["flipgame"]), {}
        for name in peers:
            require(written(bench, commands[name]) == ours, f"{name} writes other bytes")
            known[name] = bench.latest
        commands["copy"] = [copier, boards, bench.out, str(ours[1])]
        for threads in "12":
            commands[threads] = bench.command(words, boards, "-j", threads, "-o", os.devnull)
        times = bench.race(commands, known)
        rows.append(
            [
                f"{'default columns' if job == 'moves' else job}, `{workload}`",
                duration(times["flipgame"]),
                *(ratio(times, name, "flipgame") for name in ["plain-rust", "duckdb", "polars"]),
                ratio(times, "flipgame", "copy"),
                ratio(times, "1", "2"),
                bench.peak_memory(commands["flipgame"]),
            ]
        )
    heads = "job|time|faster than plain Rust|than DuckDB|than Polars|over the copy limit"
    table("The main job", [*heads.split("|"), "2 threads over 1", "peak memory"], rows)


def beside_xan(bench: Bench) -> None:
    """Only the columns that its expressions give without a loop."""
    if not (xan := shutil.which("xan")):
        return say("skipped xan: not found (cargo install xan)")
    boards, counts = (
        bench.work / "short.csv",
        'len(board) as length, count(board, "+") as plus_count',
    )
    commands: dict[str, Command] = {
        "flipgame": bench.command("analyze --columns length,plus_count", boards, "-o", bench.out),
        "xan": [xan, "map", "--parallel", counts, boards, "-o", bench.out],
    }
    outputs = {written(bench, command) for command in commands.values()}
    require(len(outputs) == 1, "xan writes other bytes")
    times = bench.race(commands)
    row = ["`length,plus_count`", duration(times["flipgame"]), ratio(times, "xan", "flipgame")]
    return table("Beside xan, on `short`", ["columns", "time", "faster than `xan map`"], [row])


def variations(bench: Bench) -> None:
    say("timing the variations")
    commands, sizes = {}, {}
    for title, words, name, _ in VARIATIONS:
        source = bench.work / name
        if source.exists():
            read = source if name.endswith((".csv", ".jsonl")) else bench.work / "short.csv"
            seconds(bench.command(words, source, "-o", bench.out))
            sizes[title] = read.stat().st_size + bench.out.stat().st_size
            bench.clear()
            commands[title] = bench.command(words, source, "-j", "2", "-o", os.devnull)
    times = bench.race(commands)
    per_byte = {title: times[title] / sizes[title] for title in times}
    rows = (
        [
            title,
            duration(times[title]),
            "" if base == title else f"{ratio(per_byte, title, base)} {base}",
        ]
        for title, _, _, base in VARIATIONS
        if title in times
    )
    table("Other jobs", ["job", "time", "time per byte"], rows)


def memory(bench: Bench) -> None:
    jobs = {
        "default": ("analyze", "out.csv"),
        "Kayles": ("analyze --rules kayles", "out.csv"),
        "gzip output": ("analyze", "out.csv.gz"),
    }
    peaks = []
    for words, name in jobs.values():
        output = bench.work / name
        peaks.append(
            bench.peak_memory(
                bench.command(f"{words} -j 16", bench.work / "short.csv", "-o", output)
            )
        )
        output.unlink(missing_ok=True)
    table("Peak memory on 16 threads", list(jobs), [peaks])
