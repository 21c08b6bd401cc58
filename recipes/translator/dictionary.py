"""The useful part of the dictionary: common words, each in its commonest sense."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable

from wordfreq import get_frequency_dict

from recipes.translator.alignment import Aligner
from recipes.translator.pairs import Pair

_PLAIN = re.compile(r"[^\W\d_]+(?:[ '-][^\W\d_]+){0,4}")
_STAND_IN = re.compile(r"\b(?:etw|jd[mns]?|sth|sb|one's|oneself)\b")
_LEAST_GERMAN, _LEAST_IN_PHRASE, _LEAST_ENGLISH = 8e-8, 6e-6, 2e-7  # shares of running text


def _rarest(text: str, shares: dict[str, float]) -> float:
    return min(shares.get(word, 0) for word in text.casefold().replace("-", " ").split())


def common_entries(entries: Iterable[Pair]) -> list[Pair]:
    german, english = get_frequency_dict("de"), get_frequency_dict("en")
    return [
        entry
        for entry in entries
        if all(_PLAIN.fullmatch(side) and not _STAND_IN.search(side) for side in entry)
        and _rarest(entry.german, german) >= (_LEAST_IN_PHRASE if " " in entry.german else _LEAST_GERMAN)
        and _rarest(entry.english, english) >= _LEAST_ENGLISH
    ]


def one_sense_each(entries: Iterable[Pair], aligner: Aligner) -> list[Pair]:
    """The sense that the real sets use most, or else the one in the plainest English. A verb loses its "to"."""
    shares = get_frequency_dict("en")
    senses = defaultdict(list)
    for german, english in entries:
        is_verb = german.endswith("n") and not german.startswith(("zu ", "zum ", "zur ", "um ", "bis "))
        senses[german].append(Pair(german, english.removeprefix("to ") if is_verb else english))

    def merit(entry: Pair) -> float:
        extra_words = abs(entry.english.count(" ") - entry.german.count(" "))
        return 3 * math.log(0.5 + aligner.meetings(entry)) + math.log(_rarest(entry.english, shares)) - 2 * extra_words

    return [max(choices, key=merit) for choices in senses.values()]
