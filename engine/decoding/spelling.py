"""Having a model spell out the words that it called unknown."""

from collections.abc import Callable, Sequence

import numpy as np

from seqdeck.engine.data.ragged import Ragged
from seqdeck.engine.decoding.interface import Hypothesis, Prompt, Speller, sources_of

_ROWS = 64


def _unknown_words(prompt: Prompt, hypothesis: Hypothesis) -> int:
    return sum(token == prompt.special.unknown for token in hypothesis.tokens)


def spell_unknown(
    model: Speller, written: Sequence[tuple[Prompt, Hypothesis]], word: Callable[[list[int]], str]
) -> None:
    """Fill in `Hypothesis.spelt`. Search keeps no old states, so the hypotheses that need it are read again."""
    waiting = [(prompt, one) for prompt, one in written if _unknown_words(prompt, one) > len(one.spelt)]
    for start in range(0, len(waiting), _ROWS):
        prompts, hypotheses = zip(*waiting[start : start + _ROWS], strict=True)
        state = model.start(sources_of(prompts))
        special = prompts[0].special
        tokens = Ragged.of(
            [[*prompt.prefix, *one.tokens] for prompt, one in zip(prompts, hypotheses, strict=True)], special.pad
        ).padded()
        for column in range(1, tokens.shape[1]):
            _, state = model.step(tokens[:, column - 1, None], state)
            if len(rows := np.flatnonzero(tokens[:, column] == special.unknown)):
                for row, spelt in zip(rows, model.spell(model.select(state, rows, rows)).tolist(), strict=True):
                    if (position := column - len(prompts[row].prefix)) >= 0:
                        hypotheses[row].spelt[position] = word(spelt)
