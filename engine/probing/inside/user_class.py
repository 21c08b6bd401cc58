"""What can be found of a user's class: the table that embeds its input, and its scores."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import torch
from torch import Tensor, nn

from seqdeck.engine.errors import UsageError
from seqdeck.engine.models.base import Network, Tagger
from seqdeck.engine.models.families import own_lm, own_seq2seq
from seqdeck.engine.probing.inside.anatomy import Anatomy, Edits, Past, Site
from seqdeck.engine.probing.maps import UNKNOWN_PARTS
from seqdeck.engine.probing.parts import Part


class ClassAnatomy(Anatomy):
    def __init__(self, network: Network) -> None:
        super().__init__(network)
        first_given: dict[nn.Module, Tensor] = {}

        def note(table: nn.Module, given: tuple[Any, ...]) -> None:
            first_given.setdefault(table, given[0])

        ids = torch.tensor([[1, 1, 1]])
        with ExitStack() as hooks:
            for table in (part for part in network.modules() if isinstance(part, nn.Embedding)):
                hooks.enter_context(table.register_forward_pre_hook(note))
            self._read(ids, ids if isinstance(network, own_lm.Network) else ids[:, :2])
        self.embedding = next((Site(table) for table, given in first_given.items() if given.equal(ids)), None)

    def _read(self, source: Tensor, fed: Tensor) -> Tensor:
        if isinstance(self.network, Tagger):
            return self.network.label(source[:, :, None])
        assert isinstance(self.network, own_seq2seq.Network)
        return self.network.predict(source, fed)

    def attention(self, part: Part, kind: str) -> Tensor:
        raise UsageError(UNKNOWN_PARTS)

    def vectors(self, tokens: Tensor) -> Tensor:
        return super().vectors(tokens).reshape(len(tokens), -1)

    def past(self, part: Part, length: int, known: Past | None = None) -> None:
        """It keeps no state, and reads everything each time."""

    def features(self, part: Part, edits: Edits, rows: int = 1, past: Past | None = None) -> Tensor:
        """They are the log-probabilities themselves."""
        if isinstance(self.network, own_lm.Network) and len(part.fed) > self.network.context:
            raise UsageError(f"This view needs a text within the model's context, {self.network.context} tokens.")
        source, fed = (torch.tensor(list(ids) or [0]).flatten().repeat(rows, 1) for ids in (part.source, part.fed))
        with self.edited(edits):
            return self._read(source, fed)[:, -len(part.written) :]

    def log_probs(self, features: Tensor) -> Tensor:
        return features

    def scores(self, features: Tensor, tokens: Sequence[int]) -> tuple[Tensor, Tensor]:
        wanted = torch.tensor(tokens).repeat(len(features), 1)
        return features.gather(2, wanted[:, :, None])[:, :, 0], features.argmax(2)
