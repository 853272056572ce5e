"""The inputs, made from a seed. Each other shape holds the rows of `short`."""

import json
import random
from collections.abc import Callable
from pathlib import Path

from harness import Bench, say, seconds

SIZES = {
    "short": (4_000_000, "8..32"),
    "medium": (500_000, "64"),
    "longer": (500_000, "65"),
    "long": (8_000, "500"),
}
SHARDS = 1000

# A file's header, and its line for an id and a board.
SHAPES: dict[str, tuple[str, Callable[[str, str], str]]] = {
    "quoted.csv": ('"id","board"\r\n', lambda id, board: f'"{id}","{board}"\r\n'),
    "semicolon.csv": ("id;board;note\r\n", lambda id, board: f"{id};{board};café\r\n"),
    "board-first.csv": ("board;id;note\r\n", lambda id, board: f"{board};{id};é 1,5\r\n"),
    "comma.csv": ("id,board,note\n", lambda id, board: f'{id},{board},"a, b"\n'),
    "short.jsonl": ("", lambda id, board: f'{{"id":{id},"board":"{board}"}}\n'),
    "nested.jsonl": ("", lambda id, board: f'{{"id":{id},"doc":{{"board":"{board}"}}}}\n'),
    "answers.csv": ("id,board,answer\n", lambda id, board: f"{id},{board},{id[-1]}\n"),
}


def make(bench: Bench) -> None:
    done, recipe = bench.work / "sizes.json", json.dumps([SIZES, list(SHAPES)])
    if done.exists() and done.read_text() == recipe:
        return
    say("making the workloads")
    for name, (count, lengths) in SIZES.items():
        words = f"generate --seed 1 --count {count} --length {lengths} -o"
        seconds(bench.command(words, bench.work / f"{name}.csv"))
    short = bench.work / "short.csv"
    rows = mix_lengths(short)
    for name, (header, line) in SHAPES.items():
        (bench.work / name).write_bytes((header + "".join(line(*row) for row in rows)).encode())
    (bench.work / "shards").mkdir(exist_ok=True)
    size = len(rows) // SHARDS
    for shard in range(SHARDS):
        write_csv(bench.work / "shards" / f"{shard:04}.csv", rows[shard * size :][:size])
    done.write_text(recipe)


def mix_lengths(path: Path) -> list[tuple[str, str]]:
    """`generate` writes by length, which would flatter a branch predictor."""
    boards = [line.partition(",")[2] for line in path.read_text().splitlines()[1:]]
    random.Random(1).shuffle(boards)
    rows = [(str(id), board) for id, board in enumerate(boards, 1)]
    write_csv(path, rows)
    return rows


def write_csv(path: Path, rows: list[tuple[str, str]]) -> None:
    path.write_text("id,board\n" + "".join(f"{id},{board}\n" for id, board in rows))
