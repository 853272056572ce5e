"""Rewards, environments and whole games."""

import inspect
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test

import flipgame
import flipgame.envs

GAMES = [{}, {"rules": "kayles", "circular": True}, {"rules": "0.137", "misere": True}]


def text(cells, length):
    return "".join("-+"[cell] for cell in cells[:length])


def test_a_reward_takes_what_a_trainer_passes():
    reward = pickle.loads(pickle.dumps(flipgame.reward()))
    chat = [{"role": "assistant", "content": "<answer>+--+</answer>"}]
    completions = [chat, "<answer>--++</answer>", "I play +--+", "--+++"]
    boards = ["++++", "++++", "++++", "+++++"]
    found = reward(prompts=[""] * 4, completions=completions, board=boards, trainer_state=None)
    assert found == [1.0, 0.0, 0.0, None]
    assert flipgame.reward(task="outcome")(completions=["lose"], board=["+++++"]) == [1.0]


@pytest.mark.parametrize("options", GAMES)
def test_the_environments_pass_their_libraries_checks(options):
    check_env(gymnasium.make("flipgame/Flip-v0", length=(8, 16), **options).unwrapped)
    api_test(flipgame.envs.two_players(length=(8, 16), **options))
    seed_test(lambda: flipgame.envs.two_players(length=(8, 16), **options))


@pytest.mark.parametrize("options", GAMES)
def test_the_vector_environment_follows_the_rules(options):
    """An agent that plays perfectly wins exactly the boards that can be won."""
    game = flipgame.Game(**options)
    envs = gymnasium.make_vec("flipgame/Flip-v0", num_envs=200, length=(5, 14), **options)
    cells, info = envs.reset(seed=1)
    lengths, results = envs.lengths(), np.zeros(200)
    expected = [1 if game.can_win(text(*row)) else -1 for row in zip(cells, lengths, strict=True)]
    while not results.all():
        actions = []
        for row, length, mask in zip(cells, envs.lengths(), info["action_mask"], strict=True):
            board = text(row, length)
            legal = [(width - 1) * 14 + start for start, width in game.moves(board)]
            assert sorted(legal) == list(np.flatnonzero(mask))
            start, width = (game.winning_moves(board) or game.moves(board) or [(0, 1)])[0]
            actions.append((width - 1) * 14 + start)
        cells, rewards, _, _, info = envs.step(np.array(actions))
        results = np.where(results == 0, rewards, results)
    assert list(results) == expected


def test_an_illegal_action_loses_and_winnable_boards_are_winnable():
    env = gymnasium.make("flipgame/Flip-v0", length=12, winnable=True)
    assert all(flipgame.can_win(text(env.reset(seed=seed)[0], 12)) for seed in range(50))
    env.reset(options={"board": "++-+"})
    assert env.step(12 + 2)[1:3] == (-1.0, True)


def test_padding_does_not_change_a_ring():
    game = flipgame.Game(circular=True)
    padded = game.arrays(["+-+", "+++++"])
    assert list(padded["grundy"]) == [game.grundy("+-+"), game.grundy("+++++")] == [1, 0]
    assert list(game.arrays(padded["cells"][:1])["grundy"]) == [1]
    plain = np.array(padded["cells"])
    assert list(game.arrays(plain, lengths=padded["lengths"])["grundy"]) == [1, 0]
    with pytest.warns(UserWarning, match="lengths="):
        game.arrays(plain)


def test_whole_games_against_a_perfect_opponent():
    game, boards = flipgame.Game(), ["++++", "+++++", "+" * 1000]

    def perfect(board):
        return (game.winning_moves(board) or game.moves(board))[0]

    rows = flipgame.evaluate(perfect, boards).to_pydict()
    assert rows["won"] == [outcome == "win" for outcome in rows["outcome"]] == [True, False, True]
    assert rows["first_mistake"] == [None] * 3
    for reply, plies in [("Answer: --++", 2), ("I resign", 1)]:
        (row,) = flipgame.evaluate(lambda _, reply=reply: reply, ["++++"]).to_pylist()
        assert (row["won"], row["plies"], row["first_mistake"]) == (False, plies, 1)


def test_help_lists_the_keywords():
    assert {"solve", "columns", "rules"} <= set(inspect.signature(flipgame.analyze).parameters)
    assert "per_move" in flipgame.analyze.__doc__


def test_the_documented_learning_examples_run(docs):
    blocks, names = docs("python.md", "python"), {}
    first = next(place for place, block in enumerate(blocks) if "gymnasium" in block)
    exec("".join(blocks[first : first + 4]), names)
    assert names["compute_score"]("flip", "<answer>+--+</answer>", "++++") == 1.0
