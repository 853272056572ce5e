"""The environments beside OpenSpiel and PettingZoo, and grading beside Python's own patterns."""

import os
import re
import time
from typing import Any

from harness import Bench, is_installed, require, say, seconds, table

CELLS = 32
PATTERN = r"(?i)final answer:\s*([+-]+)"


def rate(step: Any, steps_per_call: int = 1) -> float:
    """Steps a second. `step` returns the seconds that count: not those of the player's choice."""
    spent, calls = 0.0, 0
    while spent < 0.5:
        spent, calls = spent + step(), calls + 1
    return calls * steps_per_call / spent


def timed(call: Any, *arguments: object) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - started, result


def vector_rate() -> float:
    from flipgame.envs import FlipVectorEnv

    envs = FlipVectorEnv(4096, CELLS)
    envs.reset(seed=1)
    return rate(lambda: timed(envs.step, envs.action_masks().argmax(1))[0], envs.num_envs)


def single_rate() -> float:
    from flipgame.envs import FlipEnv

    env = FlipEnv(CELLS)
    env.reset(seed=1)

    def step() -> float:
        spent, (_, _, is_over, _, _) = timed(env.step, int(env.action_masks().argmax()))
        return spent + (timed(env.reset)[0] if is_over else 0)

    return rate(step)


def nim_rate() -> float:
    import pyspiel

    game = pyspiel.load_game("nim")

    def play() -> int:
        state, steps = game.new_initial_state(), 0
        while not state.is_terminal():
            state.observation_tensor()
            state.apply_action(state.legal_actions()[0])
            steps += 1
        return steps

    return rate(lambda: timed(play)[0], play())


def tic_tac_toe_rate() -> float:
    from pettingzoo.classic import tictactoe_v3

    env = tictactoe_v3.env()

    def play() -> int:
        env.reset()
        steps = 0
        while not (last := env.last())[2]:
            env.step(int(last[0]["action_mask"].argmax()))
            steps += 1
        return steps

    return rate(lambda: timed(play)[0], play())


def pattern_rates(bench: Bench) -> tuple[float, float]:
    """Replies a second. Ours is a whole process on one thread; Python only matches the pattern."""
    reply = "Let me think about the runs of this board and their values. " * 30
    replies = [f"{reply}Final answer: +--+"] * 50_000
    source = bench.work / "replies.csv"
    source.write_text("board,reply\n" + "".join(f"++++,{reply}\n" for reply in replies))
    words = f"grade {source} --answer-column reply --keep board -j 1 -o {os.devnull} --extract"
    pattern = re.compile(PATTERN)
    spent, found = timed(lambda: [pattern.findall(reply)[-1] for reply in replies])
    require(set(found) == {"+--+"}, "the pattern finds another answer")
    return len(replies) / seconds(bench.command(words, PATTERN)), len(replies) / spent


def learning(bench: Bench) -> None:
    if not all(map(is_installed, ["flipgame", "gymnasium", "pettingzoo", "pyspiel", "pygame"])):
        return
    say("timing the environments")
    pairs = [
        ("4,096 boards in a vector environment", vector_rate(), "OpenSpiel's Nim", nim_rate()),
        ("one environment", single_rate(), "PettingZoo's tic-tac-toe", tic_tac_toe_rate()),
    ]
    ours, python = pattern_rates(bench)
    pairs.append(("`--extract REGEX` on replies of 1,800 bytes", ours, "Python's `re`", python))
    rows = [
        [title, f"{ours:,.0f}", name, f"{theirs:,.0f}", f"{ours / theirs:.1f}x"]
        for title, ours, name, theirs in pairs
    ]
    table("Learning and grading", ["work", "a second", "peer", "a second", "faster than it"], rows)
