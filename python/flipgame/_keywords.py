"""The keywords that the functions share. Each is the flag of that name."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

Path = str | os.PathLike[str]
Format = Literal["csv", "tsv", "jsonl", "parquet", "html"]


class Play(TypedDict, total=False):
    circular: bool
    misere: bool
    solver: Literal["auto", "search"]
    search_limit: float | None


class Game(Play, total=False):
    rules: str


class Writing(TypedDict, total=False):
    format: Format | None
    formula_guard: Literal["auto", "all", "off"]
    max_row_bytes: float
    bom: bool
    append: bool
    overwrite: bool
    threads: int | None
    summary: Path | None


class Values(Play, Writing, total=False):
    rules: str | Sequence[str]
    records: bool
    rare: bool
    b_file: bool
    checkpoint: Path
    genus: bool
    presentation: bool
    max_order: int


class Job(Game, Writing, total=False):
    symbols: str


class Reading(Job, total=False):
    board_column: str | int | None
    delimiter: str | None
    quote: Literal["double", "none"] | None
    no_header: bool
    skip_rows: int
    encoding: str | None
    input_format: Format | None
    union: bool
    source_column: str | None
    types: str | Mapping[str, str] | None
    bad_files: Literal["fail", "skip"]
    raw_files: bool
    dry_run: bool
    where: str | Sequence[str] | Mapping[str, object] | None
    rejects: Path | list[dict[str, Any]] | None
    max_rejects: int | str | None


class Carrying(Reading, total=False):
    keep: Sequence[str] | None
    replace: bool
    resume: bool
    partition_by: Sequence[str] | None
    dtype_backend: Literal["pyarrow"] | None


class Splitting(TypedDict, total=False):
    split: str | Mapping[str, float] | None
    split_by: Literal["key", "board", "game"]
    split_seed: int


class Judging(TypedDict, total=False):
    task: Literal["move", "outcome", "moves"]
    answer_kind: Literal["auto", "board", "start"]
    index_base: Literal[0, 1]
    extract: str


class Analyze(Carrying, Splitting, total=False):
    solve: bool
    columns: Sequence[str] | None
    per_move: bool
    task: Literal["move", "outcome", "moves"]


class Scores(Reading, Judging, total=False):
    by: Sequence[str]
    samples: bool
    cluster: str | None
    baseline: str | Mapping[str, object] | None
    pass_at: int | Sequence[int]


class Grade(Carrying, Scores, total=False):
    show_answer: bool
    show_method: bool
    scores: Path | None


class Generate(Job, Splitting, total=False):
    count: float
    all: bool
    seed: int | None
    density: float
    balance: bool
    unique: Literal["board", "key", "game"] | None
    partition_by: Sequence[str] | None
