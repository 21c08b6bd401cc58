"""Pairs of single words, mined from pairs of sentences.

People type single words, and corpora have hardly any: a model that never met one takes it for half a sentence.
"""

import re
from array import array
from collections.abc import Sequence

import numpy as np

from seqdeck.engine.data.examples import Example

_WORD = re.compile(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_LONGEST = 120  # characters of a sentence; the work grows with its square, and a long one tells little
_ROUNDS = 4
_LEAST_COUNT = 2.5
_LEAST_CHANCE = 0.3


def glossary(pairs: Sequence[Example]) -> list[tuple[str, str, float]]:
    """(word, translation, how often) wherever IBM Model 1 (Brown et al. 1993) finds a clear one, in lower case."""
    sources: dict[str, int] = {}
    targets: dict[str, int] = {}
    links = array("q")  # each target word of a sentence with each source word that may explain it
    sizes: list[int] = []
    for pair in dict.fromkeys(pair for pair in pairs if len(pair.source) <= _LONGEST):
        source, target = (
            [ids.setdefault(word, len(ids)) for word in _WORD.findall(text.lower())]
            for ids, text in ((sources, pair.source), (targets, pair.target))
        )
        links.extend([one << 32 | other for other in target for one in source])
        sizes += [len(source)] * len(target)
    distinct, link = np.unique(links, return_inverse=True)
    source_of, target_of, token = distinct >> 32, distinct & 0xFFFFFFFF, np.repeat(np.arange(len(sizes)), sizes)
    chance = np.ones(len(distinct))
    for _ in range(_ROUNDS):
        counts = np.bincount(link, chance[link] / np.bincount(token, chance[link])[token])
        chance = counts / np.bincount(source_of, counts)[source_of]
    clear = np.flatnonzero((chance >= _LEAST_CHANCE) & (counts >= _LEAST_COUNT))
    best = {source_of[one]: one for one in clear[np.argsort(chance[clear], kind="stable")]}
    words, translations = list(sources), list(targets)
    return [(words[word], translations[target_of[one]], float(counts[one])) for word, one in best.items()]
