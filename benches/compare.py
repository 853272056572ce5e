#!/usr/bin/env python3
"""Times flipgame beside its peers in one run, after checking that they give the same results."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import bulk
import research
import tables
from harness import Bench, say

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = {
    "main": bulk.main_job,
    "variations": bulk.variations,
    "search": research.search,
    "values": research.values,
    "tables": tables.parquet_and_python,
}


def make_workloads(peers: Path, folder: Path, flipgame: Path) -> None:
    if (folder / "long.csv").exists():
        return
    if (peers / "workloads.py").exists():
        subprocess.run([sys.executable, peers / "workloads.py", folder], check=True)
        return
    say("skipped workloads.py: not found, so flipgame generates boards of the same shape")
    for name, (count, lengths) in bulk.WORKLOADS.items():
        words = f"generate -q --seed 1 --count {count} --length {lengths}".split()
        subprocess.run([flipgame, *words, "-o", folder / f"{name}.csv"], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers", type=Path, nargs="?", default=Path("peers"), help="their folder")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--work", type=Path, help="keep inputs and builds here between runs")
    args = parser.parse_args()

    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    built = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release" / "flipgame"
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        flipgame = Path(shutil.copy(built, work))
        make_workloads(args.peers, work, flipgame)
        for section in args.only:
            SECTIONS[section](Bench(flipgame, args.peers.resolve(), work, args.rounds))


if __name__ == "__main__":
    main()
