"""The two promises, against each released commit: the same bytes out, and its files still open.

FLIPGAME_RELEASED names one such commit's program. `.ci/run` builds each, and runs this file for it.
"""

import gzip
import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow.parquet as pq
import pytest

RELEASED = os.environ.get("FLIPGAME_RELEASED")
CURRENT = os.environ.get("FLIPGAME_CURRENT", Path(sys.executable).with_name("flipgame"))
pytestmark = pytest.mark.skipif(not RELEASED, reason="FLIPGAME_RELEASED is not set")

PLAIN = "length,plus_count,run_count,longest_run,move_count,moves,key,move_starts,move_widths"
VALUED = "outcome,grundy,winning_move_count,winning_moves,move_grundies,winning_starts"
COUNTED = "min_plies,max_plies,reachable_count,terminal_count,game_count,random_win_chance"
ALL = f"{PLAIN},{VALUED},{COUNTED},random_mean_plies,winning_widths,remoteness,best_move"
GAMES = [
    f"--rules {rules} {shape} {play}"
    for rules in ["0.07", "kayles", "0.137", "0.6", "0.0425"]
    for shape in ["", "--circular"]
    for play in ["", "--misere"]
]
NOTES = [
    "x",
    "",
    "a,b",
    'say "hi"',
    "two\nlines",
    "=1+1",
    "-5",
    "café",
    "tab\there",
    "c:\\",
    "@a(b",
]


def run(program, words, folder):
    done = subprocess.run([program, *words.split()], cwd=folder, capture_output=True)
    return done.returncode, done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for name, shape in {
        "short": "1..20 --count 900 --density 0.7",
        "mixed": "1..200 --count 1500",
        "dense": "60..140 --count 300 --density 0.99",
    }.items():
        assert run(RELEASED, f"generate --seed 1 --length {shape} -o {name}.csv", folder)[0] == 0
    boards = [line.split(",")[1] for line in (folder / "mixed.csv").read_text().split()[1:]]
    notes = itertools.cycle(NOTES)
    quoted = ('"' + note.replace('"', '""') + '"' for note in notes)
    rows = (f"{next(quoted)};{board};{n % 7}\r\n" for n, board in enumerate([*boards, " ++ "]))
    (folder / "notes.csv").write_text("note;board;answer\r\n" + "".join(rows), newline="")
    objects = (
        json.dumps(
            {"n": n - 5, "board": board, "note": next(notes), "x": [None, {"a": 1.5}][n % 2]}
        )
        for n, board in enumerate(boards)
    )
    (folder / "notes.jsonl").write_text("\n".join(objects))
    (folder / "bad.csv").write_text('id,board\n1,++\n2,+x\n\n3\n4,++,5\n"5"x,++\n6,' + "+" * 5000)
    return folder


def same(words, folder, status=0):
    expected = run(RELEASED, words, folder)
    assert expected[0] == status and expected[1], words
    assert run(CURRENT, words, folder) == expected, words


@pytest.mark.parametrize("game", GAMES)
def test_every_column_in_every_game(game, folder):
    for more in ["", "--format jsonl", "--solver search", "--per-move --solve --format tsv"]:
        same(f"analyze short.csv --columns {ALL} {game} {more}", folder)
    for name in ["mixed.csv", "dense.csv"]:
        columns = PLAIN if "misere" in game else f"{PLAIN},{VALUED}"
        same(f"analyze {name} --columns {columns} {game}", folder)
    same(f"values --up-to 30 {game}", folder)
    same(f"generate --length 9..30 --count 600 --seed 3 --balance --split a=.7,b=.3 {game}", folder)
    same(f"generate --length 20..26 --count 60 --seed 3 --unique key {game}", folder)
    same(f"summarize short.csv --by grundy {game}", folder)


@pytest.mark.parametrize("name", ["mixed.csv", "notes.csv", "notes.jsonl"])
@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl"])
def test_every_text_format(name, format, folder):
    for more in [
        "",
        "--solve --formula-guard all",
        "--per-move --formula-guard off",
        "--keep board --columns outcome --split a=.5,b=.5 --split-by board",
        "--keep= --columns moves",
        "--keep= --columns move_starts",
        "--keep 2,1 --columns key,random_mean_plies --split a_rather_long_name=.5,b=.5",
    ]:
        same(f"analyze {name} --format {format} {more}", folder)
    for by in ["length", "none", "1", "outcome", "move_starts", "random_win_chance", "board"]:
        same(f"summarize {name} --format {format} --by {by}", folder)


def test_the_other_commands(folder):
    for words in [
        "generate --length 1..12 --all --split a=.5,b=.5 --symbols XO",
        "generate --length 1..300 --count 30000 --seed 9 --density 0.3",
        "generate --length 1..9 --count 1000 --seed 9 --unique board",
        "generate --length 5..40 --count 4000 --seed 9 --unique key --balance --split a=.9,b=.1",
        "grade notes.csv --answer-column answer",
        "grade notes.csv --answer-column answer --rules kayles --circular --index-base 1",
        "grade notes.csv --answer-column answer --task outcome --format jsonl",
        "grade notes.csv --answer-column note --task moves --extract off",
        "summarize notes.csv --by note --format html",
        "summarize mixed.csv --format html",
        "values --up-to 100000 --rules 0.16",
        "values --up-to 1000 --period --circular",
        "analyze bad.csv --columns remoteness --rejects - -o /dev/null",
        "analyze mixed.csv --solve --max-row-bytes 3000 --rejects - -o /dev/null",
    ]:
        expected = run(RELEASED, words.replace("--extract off", ""), folder)
        assert expected[0] == 0 and run(CURRENT, words, folder) == expected, words
    same("analyze bad.csv", folder, status=1)


def test_show_only_changes_its_reason(folder):
    def unexplained(program, words):
        lines = run(program, f"show {words}", folder)[1].splitlines()
        return [line for line in lines if not line.startswith(b"because")]

    for words in ["+++-++++", "+-+++ --circular", "++++-++ --rules kayles --misere", "-"]:
        assert unexplained(CURRENT, words) == unexplained(RELEASED, words) != []


def test_what_the_second_release_added(folder):
    if run(RELEASED, "census --help", folder)[0] != 0:
        pytest.skip("this release has none of these")
    for words in [
        "census --length 1..70 --by grundy --example",
        "census --length 1..20 --misere --density 0.7 --format jsonl",
        "generate --length 20..40 --count 900 --seed 4 --balance --split a=.8,b=.2 --split-by game",
        "generate --length 20..30 --count 200 --seed 4 --unique game --exclude short.csv",
        "values --misere --quotient --up-to 28",
        "values --period --rules 0.01..0.77 --up-to 3000",
        "analyze notes.csv short.csv --union --source-column f --where length>9 --columns game_key",
    ]:
        same(words, folder)


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "jsonl.zst", "parquet"])
def test_what_was_stored_opens_whole(ending, folder):
    for source, game in [("notes.csv", ""), ("notes.jsonl", "--rules kayles --circular")]:
        for program, name in [(RELEASED, "old"), (CURRENT, "new")]:
            words = f"analyze {source} --solve --columns {PLAIN} {game} -o {name}.{ending}"
            assert run(program, words, folder)[0] == 0
        expected = run(RELEASED, f"analyze old.{ending} --columns length", folder)
        assert expected[0] == 0
        for name in ["old", "new"]:
            assert run(CURRENT, f"analyze {name}.{ending} --columns length", folder) == expected
        old, new = folder / f"old.{ending}", folder / f"new.{ending}"
        if ending == "parquet":
            assert pq.read_table(new).equals(pq.read_table(old), check_metadata=True)
        elif ending == "tsv.gz":
            assert gzip.decompress(new.read_bytes()) == gzip.decompress(old.read_bytes())
