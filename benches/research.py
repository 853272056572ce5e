"""The search beside a plain memoised one, and value sequences beside ogsolve."""

import re
import shutil
import subprocess

from harness import Bench, Command, duration, output_of, ratio, require, say, table

HEADS = ["work", "time", "peer", "faster than it", "peak memory"]


def last_cells(csv: str) -> list[str]:
    return [line.rsplit(",", 1)[1] for line in csv.splitlines()[1:]]


def row(bench: Bench, title: str, ours: Command, peer_name: str, peer: Command | None) -> list[str]:
    say(f"timing {title}")
    times = bench.race({"flipgame": ours} | ({"peer": peer} if peer else {}))
    faster = ratio(times, "peer", "flipgame") if peer_name else ""
    return [title, duration(times["flipgame"]), peer_name, faster, bench.peak_memory(ours)]


def search(bench: Bench) -> None:
    source, program = bench.peers / "search.cpp", bench.work / "search"
    has_peer = source.exists() and shutil.which("g++") is not None
    if has_peer:
        subprocess.run(["g++", "-O2", source, "-o", program], check=True)
    else:
        say("skipped search.cpp: it or g++ is not found")
    runs, long_run = bench.work / "runs.csv", bench.work / "run-130.csv"
    runs.write_text("board\n" + "".join("+" * run + "\n" for run in range(2, 91)))
    long_run.write_text("board\n" + "+" * 130 + "\n")
    rows = []
    for column, flag, title in [("outcome", "--misere", "misère outcome"), ("remoteness", "", "")]:
        ours = bench.command(f"analyze {flag} --columns {column}", runs)
        peer: Command | None = [program, column, "90"] if has_peer else None
        if peer:
            answers = [{"win": "1", "lose": "0"}.get(c, c) for c in last_cells(output_of(ours))]
            theirs = [line.split()[1] for line in output_of(peer).splitlines()]
            require(answers == theirs, f"search.cpp finds another {column}")
        rows.append(row(bench, f"{title or column}, runs of 2 to 90", ours, "`search.cpp`", peer))
    ours = bench.command("analyze --misere --columns outcome --search-limit 1e9", long_run)
    table("Search", HEADS, [*rows, row(bench, "misère outcome, a run of 130", ours, "", None)])


def values(bench: Bench) -> None:
    ogsolve = shutil.which("ogsolve")
    if not ogsolve:
        say("skipped ogsolve: not found (cargo install ogsolve)")
    rows = []
    for rules, up_to, method in [
        ("0.6", 1_000_000, "rc2s"),
        ("0.007", 100_000, "naive"),
        ("0.16", 510_000, "rc"),
        ("0.56", 660_000, "rc"),
    ]:
        flag = "--period" if method == "rc" else ""
        ours = bench.command(f"values --rules {rules} --up-to {up_to} {flag}")
        peer: Command | None = [ogsolve, "-m", method, "-n", str(up_to), rules] if ogsolve else None
        if peer and flag:
            found = re.search(r"period of length (\d+) and pre-period (\d+)", output_of(peer))
            period = tuple(output_of(ours).split()[1].split(",")[1:])
            require(found is not None and found.groups() == period, f"another period for {rules}")
        elif peer:
            printed = re.findall(r"^ nimbers: (.*)$", output_of([*peer, "-p"]), re.MULTILINE)
            same = " ".join(printed).split() == last_cells(output_of(ours))
            require(same, f"ogsolve finds other values for {rules}")
        title = f"the period of {rules}" if flag else f"values of {rules} to {up_to:,}"
        rows.append(row(bench, title, ours, f"`ogsolve -m {method}`", peer))
    table("Value sequences", HEADS, rows)
