"""Where the parts of a transformers model are. They are found by their kind, with no code for any architecture."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from seqdeck.engine.models.adapter import Adapter
from seqdeck.engine.models.base import Generator, State
from seqdeck.engine.probing.inside.anatomy import Anatomy, Heads, Site
from seqdeck.engine.probing.parts import Part

_PROJECTIONS = ("o_proj", "out_proj", "c_proj", "o", "dense", "out_lin", "output.dense", "Wo")  # after the heads


class PretrainedAnatomy(Anatomy):
    def __init__(self, network: Adapter) -> None:
        super().__init__(network)
        self._model = model = network.model
        self._writes, self._has_two_stacks = isinstance(network, Generator), model.config.is_encoder_decoder
        first, last = (model.get_encoder(), model.get_decoder()) if self._has_two_stacks else (model, model)
        self.embedding = Site(first.get_input_embeddings())
        self.layers = list(map(Site, _blocks(last)))
        found = {"decoder" if self._writes else "encoder": _projections(last, 0)}
        if self._has_two_stacks:
            found = {"cross": _projections(last, 1), "encoder": _projections(first, 0), **found}
        tokens = torch.tensor([network.special.start[:1]])
        shown = self._attentions(tokens, tokens)
        self.heads = {
            kind: [
                _heads(projection, weights.shape[1]) for projection, weights in zip(layers, shown[kind], strict=True)
            ]
            for kind, layers in found.items()
            if layers and len(layers) == len(shown[kind])
        }

    def _attentions(self, source: Tensor, fed: Tensor) -> dict[str, Any]:
        with self.edited({}):
            if not self._has_two_stacks:
                found = self._model(input_ids=fed if self._writes else source, output_attentions=True).attentions
                return {"decoder" if self._writes else "encoder": found}
            output = self._model(input_ids=source, decoder_input_ids=fed, use_cache=False, output_attentions=True)
        return {kind: getattr(output, f"{kind}_attentions") for kind in ("cross", "encoder", "decoder")}

    def attention(self, part: Part, kind: str) -> Tensor:
        return torch.cat(self._attentions(torch.tensor([part.source]), torch.tensor([part.fed]))[kind])

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        with self._before_the_head() as features:
            changed = super().advance(tokens, state)[1]
        return features[0], changed

    def written_from(self, source: Tensor, fed: Tensor) -> Tensor:
        """In one pass, since the adapter's `start` takes a step of its own, which hooks would take for ours."""
        with self._before_the_head() as features:
            self._model(input_ids=source, decoder_input_ids=fed, use_cache=False)
        return features[0]

    @contextmanager
    def _before_the_head(self) -> Iterator[list[Tensor]]:
        """Collects what the head is given, and spares it the work of scoring every position."""
        features: list[Tensor] = []

        def keep(given: Tensor) -> Tensor:
            features.append(given)
            return given[:, :0]

        with self.edited({Site(self._model.get_output_embeddings(), given=True): keep}):
            yield features

    def _through_the_model(self, features: Tensor) -> Tensor:
        """The scores for those features, with whatever the model does after its head, such as a bias or a cap."""
        token = torch.tensor([self.network.special.start[:1]])
        inputs = {"input_ids": token} | ({"decoder_input_ids": token} if self._has_two_stacks else {})
        flat = features.reshape(1, -1, features.shape[-1])
        with self.edited({Site(self._model.get_output_embeddings(), given=True): lambda _: flat}):
            return self._model(**inputs, use_cache=False).logits.view(*features.shape[:-1], -1)

    @cached_property
    def _head_is_last(self) -> bool:
        head = self._model.get_output_embeddings()
        features = torch.linspace(-9, 9, head.weight.shape[1])[None]
        return torch.allclose(self._through_the_model(features), head(features), atol=1e-4)

    def log_probs(self, features: Tensor) -> Tensor:
        if not self._writes:
            return features
        with self._lock:
            scores = self._model.get_output_embeddings() if self._head_is_last else self._through_the_model
            return scores(features).log_softmax(-1)


def _blocks(stack: nn.Module) -> nn.ModuleList:
    lists = (part for part in stack.modules() if isinstance(part, nn.ModuleList))
    return max(lists, key=lambda part: sum(weight.numel() for weight in part.parameters()), default=nn.ModuleList())


def _projections(stack: nn.Module, which: int) -> list[nn.Module]:
    """Of each block's first attention, which is over itself, or of its second, which is over the source."""
    found = []
    for block in _blocks(stack):
        attentions = (dict(part.named_modules()) for part in block.modules() if "Attention" in type(part).__name__)
        own = [parts[name] for parts in attentions for name in _PROJECTIONS if name in parts]
        found += own[which : which + 1]
    return found


def _heads(projection: Any, number: int) -> Heads:
    width = projection.in_features if isinstance(projection, nn.Linear) else len(projection.weight)  # GPT-2's Conv1D
    return Heads(projection, number, width // number)
