"""Logits processing: what the options do to a model's scores before a token is chosen."""

from collections.abc import Iterable, Sequence

import numpy as np

from seqdeck.engine.data.ragged import Floats, Ids
from seqdeck.engine.decoding.interface import Prompt
from seqdeck.engine.decoding.options import Options

Written = Sequence[Sequence[int]] | Ids


def process_logits(
    log_probs: Floats, prompts: Sequence[Prompt], written: Written, options: Options, ids: Ids | None = None
) -> Floats:
    """Apply, in order: the bans, the repetition penalty, temperature, top-k, top-p and nucleus.

    The scores (rows, vocabulary) are not normalised again, but for sampling the best is 0; a token that is out has
    minus infinity. To save a copy, what is never written is struck from `log_probs` itself, which may be returned.
    For a shortlist, `ids` has the token in each column.
    """
    for token in prompts[0].special.banned:
        log_probs[(slice(None), token) if ids is None else ids == token] = -np.inf
    scores, everywhere = log_probs, options.no_repeat or options.repetition_penalty
    for row, prompt in enumerate(prompts):
        if everywhere or (prompt.held and prompt.held > len(written[row])):
            scores = log_probs.copy() if scores is log_probs else scores
            text = [*prompt.prefix, *written[row]]
            _restrict(scores[row], None if ids is None else ids[row], prompt, text, options)
    if options.samples:
        scores = scores - np.maximum.reduce(scores, axis=1, keepdims=True)
        scores *= 1 / max(options.temperature or 1, 1e-20)
    return truncate(scores, options)


def _restrict(scores: Floats, ids: Ids | None, prompt: Prompt, text: list[int], options: Options) -> None:
    def columns(tokens: Iterable[int]) -> list[int]:
        return list(tokens) if ids is None else np.flatnonzero(np.isin(ids, list(tokens))).tolist()

    if (position := len(text) - len(prompt.prefix)) < prompt.bound:
        allowed = columns(prompt.forced[position : position + 1] or prompt.healing_tokens)
        kept = scores[allowed]
        scores[:] = -np.inf
        scores[allowed] = kept
        return
    ends = prompt.special.ends
    if position < prompt.least:
        scores[columns(ends)] = -np.inf
    if options.no_repeat:
        scores[columns(token for token in _would_repeat(text, options.no_repeat) if token not in ends)] = -np.inf
    if options.repetition_penalty:
        scores[columns(set(text))] *= options.repetition_penalty


def _would_repeat(tokens: list[int], size: int) -> list[int]:
    """The tokens that would complete an n-gram which is there already."""
    if len(tokens) < size:
        return []
    grams = np.lib.stride_tricks.sliding_window_view(tokens, size)
    matching = (grams[:, :-1] == tokens[len(tokens) - size + 1 :]).all(axis=1)
    return list(grams[matching, -1].tolist())


def truncate(scores: Floats, options: Options) -> Floats:
    """Top-k, top-p and nucleus, each on what the one before left. The likeliest token always stays."""
    if options.top_k is None and options.top_p is None and options.nucleus is None:
        return scores
    ranked = np.sort(scores, axis=1)[:, ::-1][:, : options.top_k]
    mass = np.exp(ranked - ranked[:, :1], dtype=np.float64).cumsum(axis=1)
    rows = np.arange(len(scores))
    kept = np.full(len(scores), ranked.shape[1])
    if options.top_p is not None:
        kept = (mass < options.top_p * mass[:, -1:]).sum(axis=1) + 1
    if options.nucleus is not None and options.nucleus < 1:
        kept = np.maximum(1, (mass < options.nucleus * mass[rows, kept - 1, None]).sum(axis=1))
    return np.where(scores >= ranked[rows, kept - 1, None], scores, -np.inf)
