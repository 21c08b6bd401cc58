"""Having a model spell out the words that it called unknown."""

from collections.abc import Callable, Sequence

import numpy as np

from seqdeck.engine.data.ragged import UNK, Ragged
from seqdeck.engine.decoding.interface import Hypothesis, Prompt, Speller

_ROWS = 64


def spell_unknown(
    model: Speller, written: Sequence[tuple[Prompt, Hypothesis]], word: Callable[[list[int]], str]
) -> None:
    """Fill in `Hypothesis.spelt`. Search keeps no old states, so the hypotheses that need it are read again."""
    waiting = [(prompt, one) for prompt, one in written if one.tokens.count(UNK) > len(one.spelt)]
    for start in range(0, len(waiting), _ROWS):
        prompts, hypotheses = zip(*waiting[start : start + _ROWS], strict=True)
        state = model.start(Ragged.of([prompt.source for prompt in prompts]).padded())
        tokens = Ragged.of(
            [[*prompt.prefix, *one.tokens] for prompt, one in zip(prompts, hypotheses, strict=True)]
        ).padded()
        for column in range(1, tokens.shape[1]):
            _, state = model.step(tokens[:, column - 1, None], state)
            if len(rows := np.flatnonzero(tokens[:, column] == UNK)):
                for row, spelt in zip(rows, model.spell(model.select(state, rows, rows)).tolist(), strict=True):
                    if (position := column - len(prompts[row].prefix)) >= 0:
                        hypotheses[row].spelt[position] = word(spelt)
