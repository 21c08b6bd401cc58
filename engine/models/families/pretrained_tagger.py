"""Any token classifier of transformers. It labels each subword, and its tokenizer knows which begin a word."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForTokenClassification

from seqdeck.engine.config.families import PretrainedConfig
from seqdeck.engine.models.adapter import Adapter
from seqdeck.engine.models.base import Tagger
from seqdeck.engine.tokenizers import Tokenizer


class Network(Adapter, Tagger):
    auto_class = AutoModelForTokenClassification

    def model_config(self, config: PretrainedConfig, tokenizer: Tokenizer) -> Any:
        """The head is as wide as the tokenizer has tags, which fine-tuning may have changed."""
        found = super().model_config(config, tokenizer)
        found.id2label = {number: str(number) for number in range(max(1, tokenizer.sizes[1]))}
        return found

    def label(self, source: Tensor) -> Tensor:
        with self.noisy():
            return self.model(**self.inputs(source)).logits.float().log_softmax(-1)

    def new_head(self, seed: int) -> dict[str, Tensor]:
        """Untrained weights for the last layer, by name."""
        name, head = [(name, part) for name, part in self.named_modules() if isinstance(part, nn.Linear)][-1]
        random = torch.Generator().manual_seed(seed)
        weights = {f"{name}.weight": 0.02 * torch.randn(head.weight.shape, generator=random)}
        return weights if head.bias is None else weights | {f"{name}.bias": torch.zeros(head.out_features)}
