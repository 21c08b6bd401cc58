"""What a model has read of a conversation, kept from one turn to the next."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Snapshot(NamedTuple):
    model: object
    tokens: tuple[int, ...]
    state: Any  # after those tokens, for one row


class PrefixCache:
    """It keeps the state after the answer, and that before it, for a retry or a template that rewrites old answers."""

    def __init__(self) -> None:
        self.before: Snapshot | None = None
        self.after: Snapshot | None = None

    def recall(self, model: object, tokens: Sequence[int]) -> Snapshot | None:
        """The furthest from which that model can go on to read those tokens."""
        for one in (self.after, self.before):
            if one and one.model is model and one.tokens == tuple(tokens[: len(one.tokens)]):
                return one
        return None
