"""Rewards, environments and whole games."""

import copy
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
    assert found == [1.0, 0.0, 0.0, 1.0]
    on_lost_boards = {"+++++": ["-++++", "none", "no idea"], "+-+": ["none", "--+", ""]}
    found = [reward(completions=replies, board=[b] * 3) for b, replies in on_lost_boards.items()]
    assert found == [[0.0, 0.0, 0.0], [1.0, 0.0, 0.0]]
    two_minds = "<answer>++--++</answer> Final answer: --++++"
    assert reward(completions=[two_minds], board=["++++++"]) == [0.0]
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


def test_the_vector_environment_has_the_time_limit_and_the_info_of_single_ones():
    ours, theirs = (
        gymnasium.make_vec(
            "flipgame/Flip-v0", 6, vectorization_mode=mode, length=(6, 40), max_episode_steps=3
        )
        for mode in ["vector_entry_point", "sync"]
    )
    steps = [envs.reset(seed=list(range(6))) for envs in (ours, theirs)]
    endings = set()
    for _ in range(30):
        (*found, info), (*expected, expected_info) = steps
        assert all(map(np.array_equal, found, expected))
        assert info.keys() == expected_info.keys()
        assert all(np.array_equal(info[key], expected_info[key]) for key in ["length", "_length"])
        actions = info["action_mask"].argmax(axis=1)
        steps = [envs.step(actions) for envs in (ours, theirs)]
        endings.update(zip(steps[0][2], steps[0][3], strict=True))
    assert {(True, False), (False, True)} <= endings


def test_an_illegal_action_loses_and_winnable_boards_are_winnable():
    env = gymnasium.make("flipgame/Flip-v0", length=12, winnable=True)
    assert all(flipgame.can_win(text(env.reset(seed=seed)[0], 12)) for seed in range(50))
    env.reset(options={"board": "++-+"})
    assert env.step(12 + 2)[1:3] == (-1.0, True)


def test_padding_does_not_change_a_ring():
    game = flipgame.Game(circular=True)
    padded = game.arrays(["+-+", "+++++"])
    assert list(padded["grundy"]) == [game.grundy("+-+"), game.grundy("+++++")] == [1, 0]
    assert padded["cells"].tolist() == [[1, 0, 1, 2, 2], [1, 1, 1, 1, 1]]
    boards = flipgame.generate(length=(1, 9), all=True)["board"].to_pylist()
    padded = game.arrays(boards)
    for cells in [padded["cells"].copy(), padded["cells"].tolist(), padded["cells"] * 1.0]:
        again = game.arrays(cells)
        assert all(np.array_equal(again[name], padded[name]) for name in padded)
    assert game.arrays([[1, 0, 1, 0]], lengths=3)["cells"].tolist() == [[1, 0, 1, 2]]
    with pytest.raises(ValueError, match="only 0 or 2"):
        game.arrays([[1, 2, 1]])


def test_different_rings_look_different():
    env = gymnasium.make("flipgame/Flip-v0", length=5, circular=True)
    seen = [env.reset(options={"board": board})[0].tolist() for board in ["++-+", "++-+-"]]
    assert seen == [[1, 1, 0, 1, 2], [1, 1, 0, 1, 0]]


def single():
    return flipgame.envs.FlipEnv(length=(20, 30), opponent=0.5)


def vector():
    return gymnasium.make_vec(
        "flipgame/Flip-v0", 3, length=(20, 30), opponent=0.5, render_mode=None
    )


def played(env, steps=40):
    """What an environment shows while the first legal action is taken."""
    seen = []
    for _ in range(steps):
        cells, _, is_over, _, _ = env.step(env.action_masks().argmax(axis=-1))
        seen.append(cells.tolist())
        if np.ndim(is_over) == 0 and is_over:
            seen.append(env.reset()[0].tolist())
    return seen[:steps]


@pytest.mark.parametrize("make", [single, vector])
def test_the_games_come_from_np_random(make):
    def first_boards(prepare):
        env = make()
        prepare(env)
        return env.reset()[0].tolist()

    def set_to(seed):
        return lambda env: setattr(env, "np_random", np.random.default_rng(seed))

    assert first_boards(set_to(1)) == first_boards(set_to(1)) == make().reset(seed=1)[0].tolist()
    assert first_boards(set_to(1)) != first_boards(set_to(2))
    assert first_boards(lambda env: env.np_random) != first_boards(lambda env: env.np_random)


@pytest.mark.parametrize("make", [single, vector])
def test_a_copy_plays_on_as_the_original_does(make):
    env = make()
    env.reset(seed=3)
    played(env, 5)
    copies = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    assert [played(other) for other in copies] == [played(env)] * 2


def test_a_copy_of_two_players_has_the_same_position():
    table = flipgame.envs.two_players(length=20, render_mode="ansi")
    table.reset(seed=1)
    other = pickle.loads(pickle.dumps(table))
    for env in (table, other):
        env.step(env.action_masks().argmax())
    assert table.render() == other.render()


def test_a_list_of_seeds_gives_the_games_of_single_environments():
    envs, env = vector(), single()
    assert envs.reset(seed=[7, 8, 9])[0][1].tolist() == env.reset(seed=8)[0].tolist()
    assert [cells[1] for cells in played(envs)] == played(env)


def test_a_mask_resets_only_its_games():
    envs = vector()
    before = envs.reset(seed=1)[0].copy()
    after, info = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert (before == after).all(axis=1).tolist() == [True, False, True]
    assert info["action_mask"].any(axis=1).all()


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


def test_a_reward_refuses_the_prompts_of_another_game():
    asked = flipgame.analyze([{"board": "++"}], misere=True, task="outcome", columns=["prompt"])
    (prompt,) = asked["prompt"].to_pylist()
    row = {"completions": ["lose"], "board": ["++"]}
    for prompts in [[prompt], [[{"role": "user", "content": prompt}]]]:
        with pytest.raises(ValueError, match="misere"):
            flipgame.reward(task="outcome")(prompts=prompts, **row)
        assert flipgame.reward(task="outcome", misere=True)(prompts=prompts, **row) == [1.0]
        assert flipgame.reward(task="outcome", rules="flip")(prompts=prompts, **row) == [0.0]
