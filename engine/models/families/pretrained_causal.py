"""Any causal language model of transformers whose state is a cache of keys and values."""

from typing import Any

from torch import Tensor
from transformers import AutoModelForCausalLM

from seqdeck.engine.models.adapter import GeneratorAdapter, cache_of, state_of
from seqdeck.engine.models.base import State


class Network(GeneratorAdapter):
    auto_class = AutoModelForCausalLM

    def logits(self, source: Tensor, tokens: Tensor) -> Tensor:
        return self.model(input_ids=tokens, use_cache=False).logits

    def first_cache(self, source: Tensor) -> Any:
        self.model(input_ids=source, cache=(cache := cache_of({})), use_cache=True)
        return cache

    def start(self, source: Tensor) -> State:
        """There is no source to read: it only tells how many rows there are."""
        return self.empty_cache(source)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        cache, shows = cache_of(state), self.seen is not None
        output = self.model(input_ids=tokens.clamp(min=0), cache=cache, use_cache=True, output_attentions=shows)
        if self.seen is not None:
            self.seen += output.attentions
        return output.logits, state_of(cache)
