"""How answers are measured."""

from typing import NamedTuple

_LOWER_IS_BETTER = ("bits_per_char", "perplexity", "wer", "cer")


class Metric(NamedTuple):
    """The metric that picks a run's best checkpoint."""

    name: str

    @property
    def higher_is_better(self) -> bool:
        return self.name not in _LOWER_IS_BETTER
