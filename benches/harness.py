"""Times whole processes, interleaved, and prints Markdown tables."""

import importlib.util
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]

# A contestant slower than this runs once: its time varies least.
SLOW_SECONDS = 2.0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def output_of(command: Command) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds(command: Command) -> float:
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


def is_installed(name: str) -> bool:
    found = importlib.util.find_spec(name) is not None
    if not found:
        say(f"skipped what needs the Python package {name}: not installed")
    return found


def require(holds: bool, complaint: str) -> None:
    if not holds:
        raise SystemExit(f"error: {complaint}")


def table(title: str, heads: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [heads, ["---"] * len(heads), *rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def duration(value: float) -> str:
    if value < 0.001:
        return f"{value * 1e6:.{2 if value < 1e-5 else 0}f} µs"
    return f"{value:.2f} s" if value >= 1 else f"{value * 1000:.0f} ms"


def ratio(times: Mapping[str, float], slower: str, faster: str) -> str:
    if slower not in times or faster not in times:
        return "skipped"
    value = times[slower] / times[faster]
    return f"{value:.{2 if value < 3 else 1 if value < 100 else 0}f}x"


@dataclass
class Bench:
    flipgame: Path
    work: Path
    rounds: int
    # The seconds of the latest run that wrote the output.
    latest: float = 0

    @property
    def out(self) -> Path:
        return self.work / "out"

    def command(self, words: str, *more: str | Path) -> Command:
        return [self.flipgame, *words.split(), *more, "-q"]

    def clear(self) -> None:
        """Every run writes a new file, and none pays for the writing of the one before."""
        if self.out.is_dir():
            shutil.rmtree(self.out)
        self.out.unlink(missing_ok=True)
        os.sync()

    def race(
        self, commands: Mapping[str, Command], known: Mapping[str, float] = {}
    ) -> dict[str, float]:
        """The median seconds of each command. A round runs each once; `known` are first runs."""
        times: dict[str, list[float]] = {
            name: [known[name]] if name in known else [] for name in commands
        }
        for _ in range(self.rounds):
            for name, command in commands.items():
                if min(times[name], default=0) < SLOW_SECONDS:
                    self.clear()
                    times[name].append(seconds(command))
        self.clear()
        return {name: statistics.median(values) for name, values in times.items()}

    def peak_memory(self, command: Command, keeps_output: bool = False) -> str:
        """By GNU time: a child of Python would be charged with Python's own memory."""
        meter, report = Path("/usr/bin/time"), self.work / "memory"
        require(meter.exists(), "the benchmarks need GNU time, at /usr/bin/time")
        seconds([meter, "-f", "%M", "-o", report, *command])
        if not keeps_output:
            self.clear()
        return f"{int(report.read_text()) / 1024:.0f} MiB"
