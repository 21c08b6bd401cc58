"""Brown, with what it lacks for today's text: sentences from the web, and sentences typed without care."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import replace
from typing import Any

from seqdeck.engine.data.corpora.treebanks import BROWN, EWT
from seqdeck.engine.data.examples import Example, Splits, tagged, words_and_tags
from seqdeck.engine.storage import data_home
from seqdeck.engine.text.words import WordSplitting, as_in_corpus

# The tags of Universal Dependencies that the 12 older universal tags lack, as Brown's mapping has such words.
COARSER = {"PROPN": "NOUN", "AUX": "VERB", "CCONJ": "CONJ", "SCONJ": "ADP", "PART": "PRT", "INTJ": "PRT"}
COARSER |= {"PUNCT": ".", "SYM": "X"}
# Where the Penn tag tells Brown's better.
_BY_PENN = {"PRP$": "DET", "WP$": "DET", "RP": "PRT", "EX": "PRT", "WRB": "ADV", "PDT": "PRT", "NFP": ".", "DT": "DET"}
_WELL_KNOWN = 10  # times that Brown has a word
_HARDLY = 0.02
_AS_BROWN = WordSplitting()


def _as_brown(sentence: Any, known: Container[str]) -> Iterator[tuple[str, str]]:
    """Each word as Brown would cut it takes the tag of its first part, or of its last if it has a hyphen."""
    words = [word for word in sentence if isinstance(word["id"], int)]
    tags = [_BY_PENN.get(word["xpos"], COARSER.get(word["upos"], word["upos"])) for word in words]
    by_character = [tag for word, tag in zip(words, tags, strict=True) for _ in word["form"]]
    typed = _AS_BROWN.split(sentence.metadata["text"], known)
    normalized = as_in_corpus(typed, known, "")
    if sum(map(len, typed)) == len(by_character):
        end = 0
        for own, word in zip(typed, normalized, strict=True):
            start, end = end, end + len(own)
            yield word, by_character[end - 1 if "-" in own else start]


def _from_the_web(brown: list[Example]) -> list[Example]:
    """Where Brown knows a word well and hardly ever tags it so, the two differ in their customs, and Brown's holds."""
    import conllu

    uses: dict[str, Counter[str]] = defaultdict(Counter)
    for example in brown:
        for word, tag in words_and_tags(example):
            uses[word][tag] += 1

    def customary(word: str, tag: str) -> tuple[str, str]:
        seen = uses.get(word, Counter())
        foreign = seen.total() >= _WELL_KNOWN and seen[tag] < _HARDLY * seen.total()
        return word, seen.most_common(1)[0][0] if foreign else tag

    treebank = conllu.parse((data_home() / "ud_ewt/en_ewt-ud-train.conllu").read_text(encoding="utf-8"))
    sentences = ([customary(*pair) for pair in _as_brown(sentence, uses)] for sentence in treebank)
    return [tagged(pairs) for pairs in sentences if pairs and all(word != "n't" for word, _ in pairs)]


def _careless(example: Example, number: int) -> Example:
    """Mostly in lower case; often without the last stop; sometimes without apostrophes."""
    pairs = words_and_tags(example)
    pairs = pairs[:-1] if number % 3 and pairs[1:] and pairs[-1][1] == "." else pairs
    words = [(word.replace("'", "") if number % 2 and word.strip("'") else word, tag) for word, tag in pairs]
    return tagged((word.lower() if number % 11 else word.upper(), tag) for word, tag in words)


def _derived(splits: Splits) -> list[Example]:
    web = _from_the_web(splits.train)
    careless = [_careless(example, number) for number, example in enumerate(splits.train[::4] + web[::2])]
    return splits.train + web + careless


BROWN_WEB = replace(
    BROWN,
    name="brown-web",
    about="brown, with web text in its tags and sentences in lower case",
    credit=f"{BROWN.credit} {EWT.credit}",
    draws_on=(EWT,),
    derive=_derived,
)
