"""The tokens among which a search chooses: all of them, or, from a GPU, only those that could be chosen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from seqdeck.engine.data.ragged import Floats, Ids
from seqdeck.engine.decoding.cache import Snapshot
from seqdeck.engine.decoding.interface import Prompt, Stepper, is_on_gpu, read, read_all_but_last
from seqdeck.engine.decoding.options import Options

_LONGEST_SHORTLIST = 1024
# Log-probabilities (rows, candidates); the token in each of those columns, unless it is the column's number; the state.
Found = tuple[Floats, Ids | None, Any]


class Candidates:
    """Logits processing only lowers scores, and those of a known number of tokens. So a shortlist that is longer by
    that number gives the very same answer as the whole vocabulary."""

    def __init__(self, model: Stepper, prompts: Sequence[Prompt], options: Options) -> None:
        self._model, self._prompts, self._options = model, prompts, options
        needs_total_mass = options.samples or options.top_p is not None or options.nucleus is not None
        self._gpu = model if is_on_gpu(model) and (options.top_k or not needs_total_mass) else None
        self._cache, self._read = prompts[0].cache if len(prompts) == 1 else None, tuple(prompts[0].prefix)

    def first(self) -> Found:
        """Read the prompts, whose prefixes have one length."""
        prefixes, state = read_all_but_last(self._model, self._prompts, self._cache)
        if self._gpu and (count := self._count(0)):
            *earlier, last = np.hsplit(prefixes, prefixes.shape[1]) if self._gpu.stepwise else [prefixes]
            for tokens in earlier:
                *_, state = self._gpu.likeliest(tokens, state, 1)
            return self._gpu.likeliest(last, state, count)
        log_probs, state = read(self._model, prefixes, state)
        return log_probs, None, state

    def after(self, tokens: Ids, state: Any, *, written: int) -> Found:
        """Feed the last (rows, 1) of the tokens that have been written."""
        ids = None
        if self._gpu and (count := self._count(written)):
            log_probs, ids, state = self._gpu.likeliest(tokens, state, count)
        else:
            stepped, state = self._model.step(tokens, state)
            log_probs = stepped[:, 0]
        if self._cache and self._options.width == 1:
            self._read += (tokens.item(),)
            self._cache.after = Snapshot(self._model, self._read, state)
        return log_probs, ids, state

    def _count(self, written: int) -> int | None:
        """How long a shortlist must be at this position; None if none will do."""
        options, first = self._options, self._prompts[0]
        if any(prompt.bound > written for prompt in self._prompts):
            return None
        lowered = len(first.special.banned)
        if any(prompt.least > written for prompt in self._prompts):
            lowered += len(first.special.ends)
        if options.no_repeat or options.repetition_penalty:
            lowered += len(first.prefix) + written
        count = (options.top_k or options.width) + lowered
        return count if count <= _LONGEST_SHORTLIST else None
