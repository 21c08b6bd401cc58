"""Any encoder-decoder of transformers.

Its attention wants a row of the source for each hypothesis, so no part of the state is shared among a beam.
"""

from typing import Any

from torch import Tensor
from transformers import AutoModelForSeq2SeqLM, EncoderDecoderCache
from transformers.modeling_outputs import BaseModelOutput

from seqdeck.engine.models.adapter import GeneratorAdapter, cache_of, state_of
from seqdeck.engine.models.base import State

_CROSS = "cross_"


class Network(GeneratorAdapter):
    auto_class = AutoModelForSeq2SeqLM

    def logits(self, source: Tensor, tokens: Tensor) -> Tensor:
        return self.model(**self.inputs(source), decoder_input_ids=tokens, use_cache=False).logits

    def _read(self, source: Tensor) -> tuple[State, Any]:
        """The encoded source, and the cache after a first token, which has every layer's keys for the source."""
        inputs = self.inputs(source)
        state = {"encoded": self.model.get_encoder()(**inputs).last_hidden_state, "mask": inputs["attention_mask"]}
        return state, self._decode(source[:, :1] * 0 + self.special.start[0], state)[1]

    def _decode(self, tokens: Tensor, state: State) -> tuple[Any, Any]:
        cache = EncoderDecoderCache(cache_of(state), cache_of(state, _CROSS))
        encoded: Any = state["encoded"]
        output = self.model(
            encoder_outputs=BaseModelOutput(last_hidden_state=encoded),
            attention_mask=state["mask"],
            decoder_input_ids=tokens.clamp(min=0),
            cache=cache,
            use_cache=True,
            output_attentions=self.seen is not None,
        )
        return output, cache

    def first_cache(self, source: Tensor) -> Any:
        return self._read(source)[1].self_attention_cache

    def start(self, source: Tensor) -> State:
        state, cache = self._read(source)
        return state | state_of(cache.cross_attention_cache, _CROSS) | self.empty_cache(source)

    def advance(self, tokens: Tensor, state: State) -> tuple[Tensor, State]:
        output, cache = self._decode(tokens, state)
        if self.seen is not None:
            self.seen += output.cross_attentions
        return output.logits, state_of(cache.self_attention_cache)
