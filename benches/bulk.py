"""The main job beside its peers, and the other jobs beside the main one."""

import csv
import hashlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

from harness import Bench, Command, duration, ratio, require, say, seconds, table

WORKLOADS = {"short": (4_000_000, "8..32"), "medium": (500_000, "64"), "long": (8_000, "500")}
VERDICTS = "analyze --columns outcome,grundy"
CLOSED_FORM = (
    "length,plus_count,run_count,longest_run,key,move_count,moves,move_starts,move_widths,outcome,"
    "grundy,winning_move_count,winning_moves,winning_starts,winning_widths,move_grundies,min_plies,"
    "max_plies,reachable_count,terminal_count,game_count,random_win_chance,random_mean_plies"
)


def find_peers(bench: Bench) -> dict[str, Command]:
    peers: dict[str, Command] = {}
    manifest, target = bench.peers / "plain-rust" / "Cargo.toml", bench.work / "plain-rust"
    if manifest.exists():
        # Built from a copy, since cargo writes a lock file beside the manifest.
        subprocess.run(["cp", "-R", manifest.parent, bench.work], check=True)
        subprocess.run(["chmod", "-R", "u+w", target], check=True)
        build = ["cargo", "build", "--release", "--quiet", "--target-dir", "target"]
        subprocess.run(build, cwd=target, check=True)
        peers["plain-rust"] = [target / "target" / "release" / "plain-rust"]
    for name in ["duckdb", "polars"]:
        if (bench.peers / "peers.py").exists() and importlib.util.find_spec(name):
            peers[name] = [sys.executable, bench.peers / "peers.py", name]
    for name in sorted({"plain-rust", "duckdb", "polars"} - set(peers)):
        say(f"skipped {name}: not found")
    return peers


def written(bench: Bench, command: Command) -> tuple[str, int]:
    """The digest and the size of a command's output."""
    bench.clear()
    seconds(command)
    with bench.out.open("rb") as output:
        return hashlib.file_digest(output, "sha256").hexdigest(), bench.out.stat().st_size


def main_job(bench: Bench) -> None:
    peers, copier = find_peers(bench), bench.work / "copy_limit"
    source = Path(__file__).with_name("copy_limit.rs")
    subprocess.run(["rustc", "-O", "--edition", "2024", source, "-o", copier], check=True)
    rows = []
    for job, workload in [*(("moves", name) for name in WORKLOADS), ("solve", "short")]:
        say(f"timing {job} on {workload}")
        boards, words = bench.work / f"{workload}.csv", "analyze" if job == "moves" else VERDICTS
        commands = {"flipgame": bench.command(words, boards, "-o", bench.out)}
        commands |= {name: [*peer, job, boards, bench.out] for name, peer in peers.items()}
        ours = written(bench, commands["flipgame"])
        for name in peers:
            require(written(bench, commands[name]) == ours, f"{name} writes other bytes")
        commands["copy"] = [copier, boards, bench.out, str(ours[1])]
        for threads in "12":
            commands[threads] = bench.command(words, boards, "-j", threads, "-o", os.devnull)
        times = bench.race(commands)
        rows.append(
            [
                f"{'default columns' if job == 'moves' else 'verdicts'}, `{workload}`",
                duration(times["flipgame"]),
                *(ratio(times, name, "flipgame") for name in ["plain-rust", "duckdb", "polars"]),
                ratio(times, "flipgame", "copy"),
                ratio(times, "1", "2"),
                bench.peak_memory(commands["flipgame"]),
            ]
        )
    heads = "job|time|faster than plain Rust|than DuckDB|than Polars|over the copy limit"
    table("The main job", [*heads.split("|"), "2 threads over 1", "peak memory"], rows)


def write_quoted(source: Path, target: Path) -> None:
    with source.open(newline="") as clean, target.open("w", newline="") as quoted:
        csv.writer(quoted, quoting=csv.QUOTE_ALL).writerows(csv.reader(clean))


def variations(bench: Bench) -> None:
    say("timing the variations")
    short, quoted, huge = (bench.work / f"{name}.csv" for name in ["short", "quoted", "huge"])
    if not quoted.exists():
        write_quoted(short, quoted)
    huge.write_text("board\n" + "+" * 10_000_000 + "\n")
    count, lengths = WORKLOADS["short"]
    jobs: dict[str, tuple[str, *tuple[Path, ...]]] = {
        "default": ("analyze", short),
        "verdicts": (VERDICTS, short),
        "quoted default": ("analyze", quoted),
        "quoted verdicts": (VERDICTS, quoted),
        "closed": (f"analyze --columns {CLOSED_FORM}", short),
        "generate": (f"generate --seed 1 --count {count} --length {lengths}",),
        "summarize": ("summarize", short),
        "huge": ("analyze --columns outcome,grundy,winning_starts", huge),
    }
    commands = {name: bench.command(*job, "-o", bench.out) for name, job in jobs.items()}
    outputs = {name: written(bench, command) for name, command in commands.items()}
    for name in ["default", "verdicts"]:
        require(outputs[name] == outputs[f"quoted {name}"], "quotes change the output")
    times = bench.race(commands)
    per_byte = {name: times[name] / outputs[name][1] for name in ["closed", "default"]}
    commands["tenfold"] = bench.command("analyze", *[short] * 10, "-o", os.devnull)
    times["tenfold"] = seconds(commands["tenfold"])
    rows = [
        ("quoted default", "default columns, every cell quoted, CRLF", "default"),
        ("quoted verdicts", "verdicts, every cell quoted, CRLF", "verdicts"),
        ("generate", "`generate --count`, as many boards", "verdicts"),
        ("summarize", "`summarize`", "verdicts"),
        ("closed", "all 23 closed-form columns", ""),
        ("tenfold", "default columns, ten times the rows, to `/dev/null`", ""),
        ("huge", "`outcome,grundy,winning_starts` of one run of 10,000,000 cells", ""),
    ]
    compared = {
        name: f"{ratio(times, name, base)} the time of {base}" for name, _, base in rows if base
    }
    compared["closed"] = f"{ratio(per_byte, 'closed', 'default')} default's time per output byte"
    table(
        "Other jobs, on `short`",
        ["job", "time", "compared", "peak memory"],
        (
            [
                title,
                duration(times[name]),
                compared.get(name, ""),
                bench.peak_memory(commands[name]),
            ]
            for name, title, _ in rows
        ),
    )
