"""All that the views know of a network: where its parts are, and how to run it with some of them changed."""

import copy
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from seqdeck.engine.errors import UsageError
from seqdeck.engine.models.base import Generator, Network, State, Tagger
from seqdeck.engine.probing.parts import Part

BATCH_TOKENS = 512  # that go through a network at once
_SPAN = 256  # tokens of a prompt that are read at once
_BATCH_SCORES = 1 << 23  # tokens times the vocabulary


class Site(NamedTuple):
    """A tensor (rows, positions, width) that a module returns, or else the one that it is given."""

    module: nn.Module
    given: bool = False


class Heads(NamedTuple):
    """One layer's heads, whose outputs lie side by side at the start of what `projection` is given."""

    projection: nn.Module
    number: int
    width: int  # of each


Edit = Callable[[Tensor], Tensor]
Edits = Mapping[Site, Edit]


class Past(NamedTuple):
    """A language model's state after the first tokens of a prompt, for one row."""

    length: int
    state: State


class Anatomy(ABC):
    embedding: Site | None = None  # the first time that it is reached, it holds the input's vectors
    layers: Sequence[Site] = ()  # the residual stream after each layer; the output is computed from the last alone
    heads: Mapping[str, Sequence[Heads]] = {}  # by the kind of attention, the lowest layer first

    def __init__(self, network: Network) -> None:
        self.network = network.eval().requires_grad_(False)
        self._standing: list[tuple[Site, Edit]] = []
        self._lock = threading.RLock()  # hooks belong to the network, and so to every thread that runs it

    def changed(self, edits: Edits) -> Self:
        """The same network, with those edits in every pass."""
        changed = copy.copy(self)
        changed._standing = [*self._standing, *edits.items()]
        return changed

    @abstractmethod
    def attention(self, part: Part, kind: str) -> Tensor:
        """(layers, heads, positions, positions) of the encoder or of the decoder, over itself."""

    def owners(self, part: Part, length: int) -> Tensor:
        """For each of the vectors at `embedding`, the position of the token that it stands for, or a negative."""
        if part.words:  # a word has the subwords from its start on, and the marks around them all have none
            owners = torch.bucketize(torch.arange(length), torch.tensor(part.starts), right=True) - 1
            return owners.masked_fill(torch.arange(length) >= length - part.closing, -1)
        return torch.arange(length) + (0 if part.source else len(part.fed) - length)

    def vectors(self, tokens: Tensor) -> Tensor:
        """(tokens, width): the embeddings of those tokens of an input."""
        if self.embedding is None or self.embedding.given:
            raise UsageError("This model's embeddings cannot be found.")
        with self._lock:
            found: Tensor = self.embedding.module(tokens[None])[0]
        return found

    @contextmanager
    def edited(self, edits: Edits) -> Iterator[None]:
        with self._lock, ExitStack() as hooks:
            for site, edit in [*self._standing, *edits.items()]:
                if site.given:
                    hooks.enter_context(site.module.register_forward_pre_hook(partial(_on_input, edit)))
                else:
                    hooks.enter_context(site.module.register_forward_hook(partial(_on_output, edit)))
            yield

    @property
    def _generator(self) -> Generator:
        assert isinstance(self.network, Generator)
        return self.network

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        """Features (rows, time, width), from which `log_probs` goes on, and the entries of the state that changed."""
        return self._generator.advance(tokens, state)

    def written_from(self, source: Tensor, fed: Tensor) -> Tensor:
        """The features after each token that is fed."""
        return self.advance(fed, self._generator.start(source))[0]

    def past(self, part: Part, length: int, known: Past | None = None) -> Past | None:
        """The state after that many tokens of a prompt, going on from an earlier one. A source has none."""
        if part.source:
            return None
        with self.edited({}):
            done, state = known or Past(0, self._generator.start(torch.zeros(1, 1, dtype=torch.long)))
            for start in range(done, length, _SPAN):
                state = state | self.advance(torch.tensor([part.prefix[start : min(length, start + _SPAN)]]), state)[1]
        return Past(length, state)

    def features(self, part: Part, edits: Edits, rows: int = 1, past: Past | None = None) -> Tensor:
        """(rows, written, width): what each token is chosen from, in so many copies of the part."""
        past = past or self.past(part, 0)
        fed = torch.tensor([part.fed[past.length if past else 0 :]] * rows)
        with self.edited(edits):
            if past:
                features = self.advance(fed, self._generator.select(past.state, torch.zeros(rows, dtype=torch.long)))[0]
            elif isinstance(self.network, Tagger):
                return self.network.label(torch.tensor([part.source] * rows))[:, part.starts[: len(part.written)]]
            else:
                features = self.written_from(torch.tensor([part.source] * rows), fed)
        return features[:, -len(part.written) :]

    def log_probs(self, features: Tensor) -> Tensor:
        """(..., vocabulary or tags)"""
        if isinstance(self.network, Generator):
            return functional.linear(features, self.network.projection).log_softmax(-1)
        return features

    def scores(self, features: Tensor, tokens: Sequence[int]) -> tuple[Tensor, Tensor]:
        """Each (rows, written): the log-probability of those tokens, and the likeliest token."""
        flat, wanted = features.flatten(0, 1), torch.tensor(tokens).repeat(len(features))[:, None]
        size = _BATCH_SCORES // len(self.network.projection) if isinstance(self.network, Generator) else len(flat)
        found = []
        for some, ids in zip(flat.split(size), wanted.split(size), strict=True):
            log_probs = self.log_probs(some)
            found.append((log_probs.gather(1, ids)[:, 0], log_probs.argmax(1)))
        chosen, best = (torch.cat(column).view(features.shape[:2]) for column in zip(*found, strict=True))
        return chosen, best


def _on_input(edit: Edit, _: nn.Module, given: tuple[Any, ...]) -> tuple[Any, ...]:
    return edit(given[0]), *given[1:]


def _on_output(edit: Edit, _: nn.Module, given: tuple[Any, ...], returned: Any) -> Any:
    return edit(returned) if isinstance(returned, Tensor) else (edit(returned[0]), *returned[1:])
