"""What a model's config tells before its weights are fetched: whether it can be served, and how."""

import inspect
from typing import Any

import torch
import transformers
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.models.auto import modeling_auto

from seqdeck.engine.config.families import CausalConfig, PretrainedConfig, Seq2SeqConfig, TokenClassifierConfig
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.models.adapter import LOADING, transformers_config
from seqdeck.export.graphs.pretrained import LONGEST_CHECKED

_KINDS: dict[type[PretrainedConfig], tuple[Any, Any]] = {
    Seq2SeqConfig: (transformers.AutoModelForSeq2SeqLM, modeling_auto.MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING_NAMES),
    CausalConfig: (transformers.AutoModelForCausalLM, modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES),
    TokenClassifierConfig: (
        transformers.AutoModelForTokenClassification,
        modeling_auto.MODEL_FOR_TOKEN_CLASSIFICATION_MAPPING_NAMES,
    ),
}
_SERVED = "seqdeck opens causal language models, encoder-decoders and token classifiers"
_USUAL_CONTEXT = 2048  # for a model that states none


class Architecture:
    def __init__(self, stored: dict[str, Any]) -> None:
        """From its config.json."""
        if stored.get("auto_map") and stored.get("model_type") not in transformers.CONFIG_MAPPING:
            raise SeqdeckError("It needs its repository's own code, which seqdeck never runs.")
        if stored.get("quantization_config"):
            raise SeqdeckError("Its weights are quantized already. Pull the original, with --precision int8.")
        self.config = transformers_config(stored)
        self.name = str((stored.get("architectures") or [self.config.model_type])[0])
        self.kind, self.is_bare = self._kind()
        if self.is_bare:
            self.config.id2label = {0: "0"}  # a head must have a row, until fine-tuning gives it tags
        self.auto_class = _KINDS[self.kind][0]
        with torch.device("meta"):
            shape = self.auto_class.from_config(transformers_config(stored), **LOADING)
        self.size: int = sum(weight.numel() for weight in shape.parameters())
        self.vocabulary: int = shape.get_input_embeddings().weight.shape[0]
        if self.kind is not TokenClassifierConfig:
            self.vocabulary = shape.get_output_embeddings().weight.shape[0]
            self._check_state(shape)
        if any(weight.ndim > 2 and "expert" in name for name, weight in shape.named_parameters()):
            raise SeqdeckError(f"{self.name} is a mixture of experts, whose routing a traced graph cannot follow.")
        self._unused_positions = max(
            [part.padding_idx + 1 for name, part in shape.named_modules() if _counts_from_pad(name, part)], default=0
        )

    def _kind(self) -> tuple[type[PretrainedConfig], bool]:
        """With whether it is an encoder that has no head for tags yet."""
        model_type, named = self.config.model_type, self.config.architectures or []
        served = {kind: names[model_type] for kind, (_, names) in _KINDS.items() if model_type in names}
        for kind, name in served.items():
            if name in named:
                return kind, False
        if self.config.is_encoder_decoder and Seq2SeqConfig in served and _is_base(named):
            return Seq2SeqConfig, False
        if TokenClassifierConfig in served and model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
            if _is_base(named) or named[0].endswith(("ForMaskedLM", "ForPreTraining")):
                return TokenClassifierConfig, True
        elif CausalConfig in served and _is_base(named) and not self.config.is_encoder_decoder:
            return CausalConfig, False
        raise SeqdeckError(f"It is a {self.name}, and {_SERVED}.")

    def _check_state(self, shape: Any) -> None:
        cache: Any = transformers.DynamicCache(config=self.config)
        is_plain = all(type(layer) in (DynamicLayer, DynamicSlidingWindowLayer) for layer in cache.layers)
        if not is_plain or "cache" not in inspect.signature(shape.forward).parameters:
            raise SeqdeckError(f"{self.name} keeps a state other than keys and values, which seqdeck cannot export.")

    def context(self, tokenizer_limit: int) -> int:
        """The most tokens that the graphs are right for."""
        config = self.config.get_text_config(decoder=True)
        stated = getattr(config, "max_position_embeddings", None) or getattr(config, "n_positions", None)
        limits = [stated - self._unused_positions if stated else min(tokenizer_limit, _USUAL_CONTEXT)]
        ropes = getattr(config, "rope_parameters", None) or {}
        for rope in (ropes, *(one for one in ropes.values() if isinstance(one, dict))):
            if (
                rope.get("rope_type") == "longrope"
            ):  # past this its frequencies change, and all that is cached with them
                limits.append(rope["original_max_position_embeddings"])
        if (window := getattr(config, "sliding_window", None) or 0) >= LONGEST_CHECKED:
            limits.append(window)
        return int(min(limits))


def _is_base(named: list[str]) -> bool:
    return not named or named[0].endswith("Model")


def _counts_from_pad(name: str, part: Any) -> bool:
    """As RoBERTa's table of positions does."""
    return name.endswith("position_embeddings") and getattr(part, "padding_idx", None) is not None


def search_defaults(generation: Any, *, has_source: bool, start: int) -> dict[str, Any]:
    """A `GenerationConfig` as our options. Its lengths count the `start` tokens that a decoder is fed."""
    search = {"no_repeat": generation.no_repeat_ngram_size, "repetition_penalty": generation.repetition_penalty}
    if generation.do_sample:
        top_k = 50 if generation.top_k is None else generation.top_k  # as transformers has it
        search |= {"temperature": generation.temperature or 1.0, "top_k": top_k, "top_p": generation.top_p}
    elif (generation.num_beams or 1) > 1:
        search |= {"beam": generation.num_beams, "length_penalty": generation.length_penalty}
    search |= {"max_tokens": generation.max_new_tokens, "min_tokens": generation.min_new_tokens}
    if has_source:
        longest = generation.max_length and generation.max_length - start - (generation.forced_eos_token_id is not None)
        search["max_tokens"] = search["max_tokens"] or longest or 512
        search["min_tokens"] = search["min_tokens"] or max(0, (generation.min_length or 0) - start)
    idle = {"repetition_penalty": 1, "top_p": 1, "length_penalty": 1}
    return {name: value for name, value in search.items() if value and value > 0 and value != idle.get(name)}
