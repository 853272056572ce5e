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
MISTAKES = ("blunder", "illegal")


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

    def __init__(
        self, game: Game, board_column: str, judging: dict[str, Any], checks_prompts: bool
    ) -> None:
        self.game, self.board_column, self.judging = game, board_column, judging
        self.checks_prompts = checks_prompts
        # TRL logs each reward under its function's name.
        self.__name__ = f"flipgame_{judging['task']}"
        # A wrong option should fail now, and not in the first step of training.
        game.grade("++", "", **judging)

    def __call__(
        self,
        prompts: Sequence[object] | None = None,
        completions: Sequence[object] = (),
        **columns: Any,
    ) -> list[float]:
        """1.0 for a completion that does what the prompt asks, and 0.0 for any other."""
        if self.board_column not in columns:
            raise TypeError(f"the dataset has no column {self.board_column!r}: set board_column=")
        if self.checks_prompts:
            # A prompt may be a list of messages, whose printed form holds their text.
            for prompt in columns.get("prompt", ()) if prompts is None else prompts:
                self.game._check_prompt(str(prompt))
        pairs = zip(columns[self.board_column], completions, strict=True)
        verdicts = (self.game.grade(board, reply, **self.judging) for board, reply in pairs)
        return [float(verdict in REWARDED) for verdict in verdicts]


def play_game(
    game: Game, policy: Policy, board: str, randomness: float, rng: random.Random
) -> dict[str, Any]:
    """One game in which the policy moves first, as a row of `flipgame.evaluate`."""
    row: dict[str, Any] = {"board": board, "outcome": "win" if game.can_win(board) else "lose"}
    start, is_misere = board, game.options["misere"]
    played: list[tuple[int, int]] = []
    while moves := game.moves(board):
        if len(played) % 2 == 1:
            winning = game.winning_moves(board)
            plays_well = winning and rng.random() >= randomness
            move = rng.choice(winning if plays_well else moves)
        elif (chosen := game.read_move(board, policy(board))) is not None:
            move = chosen
        else:
            break
        played.append(move)
        board = game.play(board, move)
    # The loop ends with moves left only if the policy has named none of them.
    verdicts = game.verdicts(start, played) + ["illegal"] * bool(moves)
    mistakes = (ply for ply in range(1, len(verdicts) + 1, 2) if verdicts[ply - 1] in MISTAKES)
    won = not moves and (len(played) % 2 == 1) != is_misere
    return {**row, "won": won, "plies": len(verdicts), "first_mistake": next(mistakes, None)}
