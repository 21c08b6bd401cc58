"""A model of transformers behind our interface. No architecture is written here: its own `forward` does the work."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import Any, ClassVar

import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode
from transformers.initialization import no_init_weights

from seqdeck.engine.config.families import PretrainedConfig
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.base import AttentionCapture, Generator, Network, State, smoothed_loss
from seqdeck.engine.models.layers.noise import Dropout
from seqdeck.engine.tokenizers import Tokenizer

# Eager attention shows its weights and can be traced. No code is ever fetched, be it a model's or a kernel's.
LOADING: dict[str, Any] = {"attn_implementation": "eager", "dtype": torch.float32, "trust_remote_code": False}


def transformers_config(stored: dict[str, Any]) -> Any:
    """From a `config.json`, less the entries that could name code to run."""

    def plain(entries: dict[str, Any]) -> dict[str, Any]:
        return {
            key: plain(value) if isinstance(value, dict) else value
            for key, value in entries.items()
            if not key.startswith("_") and not key.endswith(("auto_map", "_implementation"))
        }

    if (model_type := stored.get("model_type")) not in transformers.CONFIG_MAPPING:
        raise SeqdeckError(f"transformers {transformers.__version__} does not know the architecture {model_type!r}.")
    return transformers.CONFIG_MAPPING[model_type].from_dict(plain(stored))


class _OurDropout(TorchFunctionMode):
    """Within it, a model drops out with our noise, which is seeded by the step."""

    def __init__(self, dropout: Dropout) -> None:
        super().__init__()
        self._dropout = dropout

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func is functional.dropout and kwargs["p"]:
            return self._dropout(args[0])
        return func(*args, **kwargs or {})


class Adapter(Network):
    """`model` is the transformers model. Its weights are not initialised, since stored ones always follow."""

    pretrained = True
    auto_class: ClassVar[Any]

    def __init__(self, config: PretrainedConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        with no_init_weights():
            self.model: Any = self.auto_class.from_config(self.model_config(config, tokenizer), **LOADING).eval()
        self.dropout = Dropout(config.dropout)
        self._tied = {f"model.{alias}": f"model.{name}" for alias, name in config.tied.items()}
        for alias, name in self._tied.items():
            owner, _, attribute = alias.rpartition(".")
            setattr(self.get_submodule(owner), attribute, self.get_parameter(name))
        for part in self.modules():
            if getattr(part, "rope_type", None) == "longrope":  # the context ends before its frequencies would change
                vars(part)["rope_type"] = "default"

    def model_config(self, config: PretrainedConfig, tokenizer: Tokenizer) -> Any:
        return transformers_config(config.transformers)

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        """A tied weight is there once, under its first name."""
        weights = super().state_dict(*args, **kwargs)
        for alias in self._tied:
            del weights[kwargs.get("prefix", "") + alias]
        return weights

    def load_state_dict(self, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
        aliases = {alias: state_dict[name] for alias, name in self._tied.items()}
        return super().load_state_dict({**state_dict, **aliases}, *args, **kwargs)

    def train(self, mode: bool = True) -> Any:
        """The model stays in evaluation mode, or it would draw noise that a resumed run could not draw again."""
        self.training = self.dropout.training = mode
        return self

    def noisy(self) -> AbstractContextManager[Any]:
        return _OurDropout(self.dropout) if self.training and self.dropout.chance else nullcontext()

    def hidden_matrices(self) -> list[nn.Parameter]:
        tables = {part.weight for part in self.modules() if isinstance(part, nn.Embedding)}
        inner = self.model.base_model.parameters()
        return [weight for weight in inner if weight.ndim == 2 and weight.requires_grad and weight not in tables]

    def inputs(self, source: Tensor) -> dict[str, Tensor]:
        """A padded batch as transformers takes it. Some models count positions by their own pad id."""
        real = source != self.special.pad
        pad = getattr(self.model.config, "pad_token_id", None) or 0
        return {"input_ids": torch.where(real, source, pad), "attention_mask": real.long()}


class GeneratorAdapter(Adapter, Generator, AttentionCapture):
    """The features that `advance` gives are the logits, since a model may scale, cap or shift what its head says."""

    def logits(self, source: Tensor, tokens: Tensor) -> Tensor:
        """(batch, time, vocabulary) by transformers alone, with no cache."""
        raise NotImplementedError

    @property
    def projection(self) -> Tensor:
        return self.model.get_output_embeddings().weight

    def step(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        logits, changed = self.advance(tokens, state)
        return logits.float().log_softmax(-1), changed

    def attention_captures(self) -> list[AttentionCapture]:
        return [self]

    def loss(self, source: Tensor, target: Tensor, further: list[Tensor], smoothing: float, agree: float) -> Tensor:
        """What a decoder is forced to write first is fed, and not learnt."""
        with self.noisy():
            logits = self.logits(source, target[:, :-1].clamp(min=0))
        gold = target[:, len(self.special.start) :]
        log_probs = logits[:, len(self.special.start) - 1 :].float().log_softmax(-1)
        return smoothed_loss(log_probs, gold.clamp(min=0), gold != self.special.pad, smoothing, agree)

    def first_cache(self, source: Tensor) -> Any:
        """The decoder's own cache after one token."""
        raise NotImplementedError

    @cached_property
    def _cache_shapes(self) -> dict[str, torch.Size]:
        with torch.no_grad():
            cache = self.first_cache(torch.tensor([self.special.start[:1]], device=self.projection.device))
        return {name: tensor.shape for name, tensor in state_of(cache).items()}

    def empty_cache(self, source: Tensor) -> State:
        """Keys and values (batch, heads, 0, head width) for each layer."""
        return {
            name: torch.zeros(source.shape[0], heads, 0, width, device=source.device)
            for name, (_, heads, _, width) in self._cache_shapes.items()
        }


def state_of(cache: Any, prefix: str = "") -> State:
    return {
        f"{prefix}{part}_{number}": getattr(layer, part)
        for number, layer in enumerate(cache.layers)
        for part in ("keys", "values")
    }


def cache_of(state: State, prefix: str = "") -> Any:
    """Every layer keeps all that it has read: where attention slides, the model's own mask hides the rest."""
    cache: Any = transformers.DynamicCache()
    while f"{prefix}keys_{len(cache.layers)}" in state:
        layer: Any = transformers.DynamicLayer()
        layer.keys, layer.values = (state[f"{prefix}{part}_{len(cache.layers)}"] for part in ("keys", "values"))
        layer.is_initialized, layer.device = True, layer.keys.device
        cache.layers.append(layer)
    return cache
