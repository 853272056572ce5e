#!/usr/bin/env python3
"""Times flipgame beside its peers in one run, after checking that they give the same results."""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import bulk
import cores
import folders
import games
import growth
import learning
import research
import tables
import workloads
from harness import Bench

ROOT = Path(__file__).resolve().parent.parent
SECTIONS = {
    "main": bulk.main_job,
    "xan": bulk.beside_xan,
    "variations": bulk.variations,
    "serial": cores.serial_shares,
    "memory": bulk.memory,
    "large": cores.large_memory,
    "parquet": tables.parquet,
    "datasets": folders.datasets,
    "generate": folders.generating,
    "expand": games.expanding,
    "replay": games.replaying,
    "long-games": cores.long_games,
    "statistics": games.statistics,
    "growth": growth.tenfold,
    "learning": learning.learning,
    "python": tables.python,
    "theory": research.theory,
    "misere": research.long_misere_boards,
    "values": research.values,
    "periods": research.long_periods,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--work", type=Path, help="keep inputs and builds here between runs")
    args = parser.parse_args()

    subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=ROOT, check=True)
    built = ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "release"
    with tempfile.TemporaryDirectory() as scratch:
        work = (args.work or Path(scratch)).resolve()
        work.mkdir(parents=True, exist_ok=True)
        bench = Bench(Path(shutil.copy(built / "flipgame", work)), work, args.rounds)
        workloads.make(bench)
        tables.make_tables(bench)
        for section in args.only:
            SECTIONS[section](bench)


if __name__ == "__main__":
    main()
