"""Each function gives what its command gives, and `Game` what `analyze` does."""

import json
import pickle

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import flipgame

GAMES = [{}, {"rules": "kayles", "circular": True}, {"rules": "0.137", "misere": True}]


@pytest.fixture(scope="module")
def replies(tmp_path_factory):
    path = tmp_path_factory.mktemp("replies") / "replies.parquet"
    rows = flipgame.generate(length=(5, 12), count=400, seed=1).to_pandas()
    rows["player"], rows["reply"] = rows["id"] % 2, "Answer: " + (rows["id"] % 5).astype(str)
    rows.to_parquet(path)
    return path


@pytest.mark.parametrize(
    ("words", "options"),
    [
        (
            "generate --length 16..32 --count 200 --seed 1 --balance --split a=0.8,b=0.2",
            dict(length=(16, 32), count=200, seed=1, balance=True, split={"a": 0.8, "b": 0.2}),
        ),
        ("generate --length 9 --all --unique game", dict(length=9, all=True, unique="game")),
        ("values --up-to 99 --rules kayles", dict(up_to=99, rules="kayles")),
        ("values --up-to 20 --misere --quotient", dict(up_to=20, misere=True, quotient=True)),
        (
            "values --up-to 999 --period --rules 0.07,0.6",
            dict(up_to=999, period=True, rules=["0.07", "0.6"]),
        ),
        ("census --length 1..70 --by grundy", dict(length=(1, 70), by="grundy")),
        ("census --length 9 --density 0.7", dict(length=9, density=0.7)),
    ],
)
def test_jobs_without_input(command, tmp_path, words, options):
    command(*words.split(), "-o", tmp_path / "out.parquet")
    found = getattr(flipgame, words.split()[0])(**options)
    assert found.to_pylist() == pq.read_table(tmp_path / "out.parquet").to_pylist() != []


@pytest.mark.parametrize(
    ("name", "words", "options"),
    [
        (
            "analyze",
            "analyze --solve --keep board --where length>6 --split a=0.5,b=0.5 --split-by game -o",
            dict(
                solve=True, keep=["board"], where="length>6", split="a=0.5,b=0.5", split_by="game"
            ),
        ),
        (
            "grade",
            "grade --answer-column reply --show-answer --index-base 1 -o",
            dict(answer_column="reply", show_answer=True, index_base=1),
        ),
        (
            "scores",
            "grade --answer-column reply --by length,player --scores",
            dict(answer_column="reply", by=["length", "player"]),
        ),
        ("summarize", "summarize --by player --misere -o", dict(by="player", misere=True)),
    ],
)
def test_jobs_on_rows(command, replies, tmp_path, name, words, options):
    command(*words.split(), tmp_path / "out.parquet", replies)
    wanted, job = pq.read_table(tmp_path / "out.parquet").to_pylist(), getattr(flipgame, name)
    assert job(pq.read_table(replies), **options).to_pylist() == wanted != []
    assert job(replies, **options).to_pylist() == wanted
    assert isinstance(job(pd.read_parquet(replies), **options), pd.DataFrame)
    summary = job(replies, output=tmp_path / "ours.parquet", **options)
    assert pq.read_table(tmp_path / "ours.parquet").to_pylist() == wanted
    assert summary["boards"] > 0


def test_exclusion_takes_a_table():
    seen = flipgame.generate(length=20, count=100, seed=1)
    fresh = flipgame.generate(length=20, count=100, seed=2, density=0.8, exclude=seen)
    old, new = (flipgame.analyze(t, columns=["game_key"])["game_key"] for t in (seen, fresh))
    assert len(new) == 100 and set(old.to_pylist()).isdisjoint(new.to_pylist())


@pytest.mark.parametrize("options", GAMES)
def test_a_game_agrees_with_the_command(command, replies, options):
    game = pickle.loads(pickle.dumps(flipgame.Game(**options)))
    flags = [f"--{k}" if v is True else f"--{k}={v}" for k, v in options.items()]
    columns = "moves,move_starts,move_widths,winning_starts,winning_widths,grundy,best_move"
    lines = command("analyze", replies, *flags, "--columns", columns, "--format", "jsonl")
    rows = [json.loads(line) for line in lines.splitlines()]
    verdicts = flipgame.grade(replies, answer_column="reply", **options)["verdict"].to_pylist()
    arrays = game.arrays([row["board"] for row in rows])
    for place, row in enumerate(rows):
        board, moves = row["board"], list(zip(row["move_starts"], row["move_widths"], strict=True))
        winning = list(zip(row["winning_starts"], row["winning_widths"], strict=True))
        assert (game.moves(board), game.winning_moves(board)) == (moves, winning)
        assert [game.play(board, move) for move in moves] == row["moves"]
        assert game.next_states(board) == flipgame.next_states(board, **options) == row["moves"]
        assert game.grundy(board) == arrays["grundy"][place] == row["grundy"]
        assert game.can_win(board) == flipgame.can_win(board, **options) == (row["grundy"] > 0)
        assert (moves and game.play(board, game.best_move(board)) or None) == row["best_move"]
        assert game.grade(board, row["reply"]) == verdicts[place]
        padding = [2 if options.get("circular") else 0] * (12 - len(board))
        assert list(arrays["cells"][place]) == [cell == "+" for cell in board] + padding
        for name, wanted in [("legal", moves), ("winning", winning)]:
            assert [(s, w + 1) for s, w in np.argwhere(arrays[name][place].T)] == wanted
    assert (game.arrays(arrays["cells"][-9:])["winning"] == arrays["winning"][-9:]).all()


def test_an_illegal_move_is_refused():
    for move in [(2, 2), (0, 1), (1, 2)]:
        with pytest.raises(ValueError):
            flipgame.Game().play("+-+", move)


def test_the_documented_player_learns(docs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    (script,), names = docs("experiment.md", "python"), {}
    exec(script, names)
    accuracy = names["scores"].groupby("test").accuracy
    assert accuracy.first()["new combinations"] < 0.5 and accuracy.last()["new combinations"] > 0.8
    assert accuracy.last()["longer runs"] < 0.7
    assert (tmp_path / "learning.png").exists()


def test_a_filter_in_a_dict_takes_single_values():
    rows = [{"board": "++", "team": "red"}, {"board": "+", "team": "None"}]
    assert flipgame.analyze(rows, where={"team": "red"}).num_rows == 1
    for value in [None, ["red"], ("red",), {"red"}]:
        with pytest.raises(TypeError, match="single value"):
            flipgame.analyze(rows, where={"team": value})
