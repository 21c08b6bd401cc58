"""The real sets, cleaned and aligned, and the validation set that is kept from them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from random import Random

from recipes.translator.alignment import Aligned, Aligner
from recipes.translator.cleaning import cleaned, plain
from recipes.translator.dictionary import common_entries, one_sense_each
from recipes.translator.pairs import Pair, key
from recipes.translator.sources import by_set, keys_of, read_set, texts_in
from seqdeck.engine.data.corpora.parallel import MIXED

_BY_HAND = ("wmttest", "wiki", "ding_sent")
# The sets that a program aligned, with the share of each that is dropped for the worst match of words.
_NOISY = {
    "newscomm": 0.02,
    "europarl": 0.06,
    "ted": 0.04,
    "wmtmix": 0.1,
    "opusmix": 0.2,
    "opusdom": 0.18,
    "lohelp": 0.1,
}
_VALID_OF_MIXED = {"multi30k": 400, "tatoeba": 400, "news": 750}
_VALID_OF_OTHERS = {"wmttest": 150, "ted": 100, "wiki": 100, "ding_sent": 50, "lohelp": 50}


@dataclass(frozen=True)
class Real:
    sets: dict[str, list[Aligned]]
    dictionary: list[Pair]
    verbs: list[Pair]  # those of its entries that are a verb, or end in one
    valid: list[Pair]
    barred: set[str]  # the keys of the sources that no set may have


def _choice(pairs: Iterable[Pair], size: int) -> list[Pair]:
    distinct = {pair.german: Pair(*map(plain, pair)) for pair in pairs}
    return Random(0).sample(list(distinct.values()), size)


def _best(rows: list[Aligned], dropped: float) -> list[Aligned]:
    least = sorted(row.coverage for row in rows)[int(dropped * len(rows))]
    return [row for row in rows if row.coverage >= least]


def read_real(folder: Path, exclude: Iterable[Path]) -> Real:
    mixed = MIXED.load()
    raw = by_set(mixed.train) | {name: read_set(folder, name) for name in (*_BY_HAND, *_NOISY)}
    sets: dict[str, list[Pair]] = {}
    seen: set[Pair] = set()
    for name, pairs in raw.items():
        sets[name] = [pair for pair in dict.fromkeys(cleaned(pairs, noisy=name in _NOISY)) if pair not in seen]
        seen.update(sets[name])

    held_out = by_set(mixed.valid)
    valid = [pair for name, size in _VALID_OF_MIXED.items() for pair in _choice(held_out[name], size)]
    valid += [pair for name, size in _VALID_OF_OTHERS.items() for pair in _choice(sets[name], size)]
    barred = keys_of(plain(pair.source) for pair in mixed.valid + mixed.test) | keys_of(pair.german for pair in valid)
    barred |= keys_of(text for file in exclude for text in texts_in(file))
    sets = {name: [pair for pair in pairs if key(pair.german) not in barred] for name, pairs in sets.items()}

    entries = common_entries(read_set(folder, "ding_words"))
    aligner = Aligner([pair for pairs in sets.values() for pair in pairs])
    aligned = aligner.aligned()
    rows = {name: _best([aligned[pair] for pair in pairs], _NOISY.get(name, 0)) for name, pairs in sets.items()}
    dictionary, listed = one_sense_each(entries, aligner), set(entries)
    verbs = [entry for entry in dictionary if Pair(entry.german, f"to {entry.english}") in listed]
    return Real(rows, dictionary, verbs, valid, barred)
