"""The game as a learning environment, for Gymnasium and PettingZoo. It needs `flipgame[envs]`.

An observation is the cells as 0 and 1, padded to the longest length: with 0 on a row, and with 2
on a ring. An action is `(width - 1) * longest_length + start`, and the legal ones are in
`info["action_mask"]`. The reward is 1 for a win and -1 for a loss, at the end of the game. An
illegal action loses at once.

Each environment takes `length`, `density`, `winnable` and the keywords of `flipgame.Game`.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from pettingzoo import AECEnv

from ._native import Matches
from ._play import randomness_of

__all__ = ["FlipEnv", "FlipVectorEnv", "TwoPlayers", "two_players"]

Length = int | tuple[int, int]
Info = dict[str, Any]
_pack_action = struct.Struct("q").pack


def _seed(rng: Any) -> int:
    return int(rng.integers(2**63))


def _boards(options: Info | None, count: int) -> list[str] | None:
    board = (options or {}).get("board")
    return [board] * count if isinstance(board, str) else board


def _text(cells: Any, length: int) -> str:
    return "".join("+" if cell else "-" for cell in cells[:length])


def _lengths(matches: Matches) -> Any:
    return np.frombuffer(matches.lengths(), np.int64)


def _length(match: Matches) -> int:
    """The cells of the board, where there is only one match."""
    return int(_lengths(match)[0])


def _observation_space(matches: Matches) -> Any:
    if matches.padding == 0:
        return gymnasium.spaces.MultiBinary(matches.stride)
    return gymnasium.spaces.Box(0, matches.padding, (matches.stride,), np.int8)


class FlipEnv(gymnasium.Env):
    """One game against an opponent: "perfect", "random", or the chance of a random move."""

    metadata = {"render_modes": ["ansi"], "render_fps": 4}

    def __init__(
        self,
        length: Length = 32,
        opponent: str | float = "perfect",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self._match = Matches(1, randomness_of(opponent), {"length": length, **options})
        self.observation_space = _observation_space(self._match)
        self.action_space = gymnasium.spaces.Discrete(self._match.actions)
        self.render_mode = render_mode
        self._seeded_from: Any = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        # A seed makes a new generator, and the user may have set one.
        if self.np_random is not self._seeded_from:
            self._seeded_from = self.np_random
            self._match.seed(_seed(self.np_random))
        self._cells, self._legal, _ = self._match.reset([0], _boards(options, 1))
        self._length, self._reward = _length(self._match), 0.0
        return self._observe()

    def step(self, action: int) -> tuple[Any, float, bool, bool, Info]:
        if self._reward:
            # The game is over. As Gymnasium's own environments do, stay there without a reward.
            cells, info = self._observe()
            return cells, 0.0, True, False, info
        self._cells, self._legal, rewards = self._match.step(_pack_action(action))
        self._reward = reward = -1.0 if rewards[0] == 255 else float(rewards[0])
        cells, info = self._observe()
        return cells, reward, reward != 0, False, info

    def _observe(self) -> tuple[Any, Info]:
        info = {"action_mask": np.frombuffer(self._legal, np.int8), "length": self._length}
        return np.frombuffer(self._cells, np.int8), info

    def action_masks(self) -> Any:
        return np.frombuffer(self._legal, bool)

    def render(self) -> str | None:
        return _text(self._cells, self._length) if self.render_mode == "ansi" else None


class FlipVectorEnv(VectorEnv):
    """Many games that step together in Rust. A game that has ended restarts on its next step."""

    metadata = {**FlipEnv.metadata, "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        length: Length = 32,
        opponent: str | float = "perfect",
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        if max_episode_steps is not None and max_episode_steps < 1:
            raise ValueError("max_episode_steps must be at least 1")
        self.max_episode_steps = max_episode_steps
        # The steps of each game so far. It is -1 where the next step only starts a new game.
        self._steps: Any = np.zeros(num_envs, np.int64)
        self._matches = Matches(num_envs, randomness_of(opponent), {"length": length, **options})
        self.num_envs = num_envs
        self.single_observation_space = _observation_space(self._matches)
        self.single_action_space = gymnasium.spaces.Discrete(self._matches.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.render_mode = render_mode
        self._shares_one_stream = True
        self._seeded_from: Any = None

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """With a list of seeds, each game goes as that of a single environment with its seed."""
        mask = (options or {}).get("reset_mask")
        if mask is not None and np.shape(mask) != (self.num_envs,):
            raise ValueError("reset_mask takes one flag for each environment")
        rows = list(range(self.num_envs)) if mask is None else np.flatnonzero(mask).tolist()
        if seed is None:
            self._follow_generator(len(rows))
        elif not isinstance(seed, int | np.integer):
            self._seed_each(rows, seed)
        elif len(rows) < self.num_envs:
            self._seed_each(rows, range(seed, seed + self.num_envs))
        else:
            super().reset(seed=int(seed))
            self._follow_generator(len(rows))
        self._cells, self._legal, _ = self._matches.reset(rows, _boards(options, self.num_envs))
        self._steps[rows] = 0
        return self._rows(self._cells, np.int8), self._info()

    def _follow_generator(self, resets: int) -> None:
        """Seeds all games from `np_random`, unless some of them go on with their own streams."""
        resets_all = self._shares_one_stream and resets == self.num_envs
        if resets_all or self.np_random is not self._seeded_from:
            self._matches.seed(_seed(self.np_random))
            self._shares_one_stream, self._seeded_from = True, self.np_random

    def _seed_each(self, rows: list[int], seeds: Sequence[int | None]) -> None:
        if len(seeds) != self.num_envs:
            raise ValueError("give one seed, or one for each environment")
        if self._shares_one_stream:
            for row in range(self.num_envs):
                self._matches.seed_one(row, _seed(self.np_random))
            self._shares_one_stream, self._seeded_from = False, self.np_random
        for row in rows:
            if seeds[row] is not None:
                self._matches.seed_one(row, _seed(np.random.default_rng(seeds[row])))

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, Info]:
        packed = np.asarray(actions, np.int64).tobytes()
        self._cells, self._legal, rewards = self._matches.step(packed)
        reward = np.frombuffer(rewards, np.int8).astype(np.float64)
        terminated = reward != 0
        truncated = self._truncate(terminated)
        return self._rows(self._cells, np.int8), reward, terminated, truncated, self._info()

    def _truncate(self, terminated: Any) -> Any:
        """Counts a step, and ends the games that have reached `max_episode_steps`."""
        if self.max_episode_steps is None:
            return np.zeros(self.num_envs, bool)
        self._steps += 1
        truncated = self._steps >= self.max_episode_steps
        self._matches.truncate(np.flatnonzero(truncated).tolist())
        self._steps[terminated | truncated] = -1
        return truncated

    def render(self) -> Any:
        if self.render_mode != "ansi":
            return None
        return tuple(map(_text, self._rows(self._cells, np.int8), self.lengths()))

    def _rows(self, data: bytearray, dtype: Any) -> Any:
        return np.frombuffer(data, dtype).reshape(self.num_envs, -1)

    def _info(self) -> Info:
        return {
            "action_mask": self._rows(self._legal, np.int8),
            "_action_mask": np.ones(self.num_envs, bool),
            "length": self.lengths(),
            "_length": np.ones(self.num_envs, bool),
        }

    def action_masks(self) -> Any:
        return self._rows(self._legal, bool)

    def lengths(self) -> Any:
        """The cells of each board without its padding."""
        return _lengths(self._matches)


class TwoPlayers(AECEnv):
    """One game for self-play, turn by turn. `player_0` moves first."""

    metadata = {"name": "flip_v0", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, length: Length = 32, render_mode: str | None = None, **options: Any) -> None:
        super().__init__()
        self._match = Matches(1, None, {"length": length, **options})
        self._match.seed(_seed(np.random.default_rng()))
        self.possible_agents = ["player_0", "player_1"]
        self.observation_spaces = {
            agent: _observation_space(self._match) for agent in self.possible_agents
        }
        self.action_spaces = {
            agent: gymnasium.spaces.Discrete(self._match.actions) for agent in self.possible_agents
        }
        self.render_mode = render_mode

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        if seed is not None:
            self._match.seed(_seed(np.random.default_rng(seed)))
        self._cells, self._legal, _ = self._match.reset([0], _boards(options, 1))
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._update_infos()

    def step(self, action: int | None) -> None:
        mover = self.agent_selection
        if self.terminations[mover] or self.truncations[mover]:
            self._was_dead_step(action)
            return
        other = self.possible_agents[mover == self.possible_agents[0]]
        self._cells, self._legal, rewards = self._match.step(_pack_action(action))
        reward = int.from_bytes(rewards, "little", signed=True)
        self.rewards = {mover: reward, other: -reward}
        self.terminations = dict.fromkeys(self.agents, reward != 0)
        self.agent_selection = other
        self._update_infos()
        self._accumulate_rewards()

    def _update_infos(self) -> None:
        legal, length = np.frombuffer(self._legal, np.int8), _length(self._match)
        self.infos = {
            agent: {"action_mask": legal * (agent == self.agent_selection), "length": length}
            for agent in self.agents
        }

    def observe(self, agent: str) -> Any:
        return np.frombuffer(self._cells, np.int8)

    def action_masks(self) -> Any:
        return np.frombuffer(self._legal, bool)

    def render(self) -> str | None:
        return _text(self._cells, _length(self._match)) if self.render_mode == "ansi" else None

    def close(self) -> None:
        """There is nothing to release."""


two_players = TwoPlayers

gymnasium.register(
    "flipgame/Flip-v0",
    entry_point="flipgame.envs:FlipEnv",
    vector_entry_point="flipgame.envs:FlipVectorEnv",
)
