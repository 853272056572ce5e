"""Judging a player: a reward for single replies, and whole games against an opponent."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import Game

Policy = Callable[[str], object]

# The verdicts on a reply that does what the prompt asks. On a lost board, that is any legal move.
REWARDED = ("winning", "forced_loss", "no_move", "correct")


def randomness_of(opponent: str | float) -> float:
    """The chance that an opponent moves at random."""
    chance = (
        {"perfect": 0.0, "random": 1.0}.get(opponent) if isinstance(opponent, str) else opponent
    )
    if chance is None or not 0 <= chance <= 1:
        raise ValueError('opponent= takes "perfect", "random", or a chance from 0 to 1')
    return float(chance)


class Reward:
    """A reward function for TRL's `GRPOTrainer`. Make one with `flipgame.reward`."""

    def __init__(self, game: Game, board_column: str, judging: dict[str, Any]) -> None:
        self.game, self.board_column, self.judging = game, board_column, judging
        # TRL logs each reward under its function's name.
        self.__name__ = f"flipgame_{judging['task']}"
        # A wrong option should fail now, and not in the first step of training.
        game.grade("++", "", **judging)

    def __call__(
        self, prompts: object = None, completions: Sequence[object] = (), **columns: Any
    ) -> list[float]:
        """1.0 for a completion that does what the prompt asks, and 0.0 for any other."""
        if self.board_column not in columns:
            raise TypeError(f"the dataset has no column {self.board_column!r}: set board_column=")
        pairs = zip(columns[self.board_column], completions, strict=True)
        verdicts = (self.game.grade(board, reply, **self.judging) for board, reply in pairs)
        return [float(verdict in REWARDED) for verdict in verdicts]


def play_game(
    game: Game, policy: Policy, board: str, randomness: float, rng: random.Random
) -> dict[str, Any]:
    """One game in which the policy moves first, as a row of `flipgame.evaluate`."""
    row: dict[str, Any] = {"board": board, "outcome": "win" if game.can_win(board) else "lose"}
    plies, first_mistake, is_misere = 0, None, game.options["misere"]
    while moves := game.moves(board):
        plies += 1
        winning = game.winning_moves(board)
        if plies % 2 == 0:
            plays_well = winning and rng.random() >= randomness
            board = game.play(board, rng.choice(winning if plays_well else moves))
            continue
        move = game.read_move(board, policy(board))
        if first_mistake is None and (move is None or (winning and move not in winning)):
            first_mistake = plies
        if move is None:
            return {**row, "won": False, "plies": plies, "first_mistake": first_mistake}
        board = game.play(board, move)
    moved_last = plies % 2 == 1
    return {**row, "won": moved_last != is_misere, "plies": plies, "first_mistake": first_mistake}
