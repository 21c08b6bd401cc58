"""What a dictionary says that an English word may be: most words that a tagger never met are in one."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import repeat

from seqdeck.engine.data.corpora.nltk_data import nltk_corpus
from seqdeck.engine.data.corpora.words import WORDNET
from seqdeck.engine.storage import data_home

_ENDINGS = ("s", "es", "ed", "ing", "er", "est", "ly")


def from_wordnet() -> dict[str, str]:
    """The words of each class, with spaces between them. A class is the letters of a word's parts of speech, the one
    with most senses first, and N for a name. WordNet's counts of use are left alone, since they come from Brown."""
    WORDNET.fetch()
    senses: dict[str, list[str]] = defaultdict(list)
    for sense in nltk_corpus(data_home(), "wordnet").all_synsets():
        part = sense.pos().replace("s", "a")
        for name in filter(str.isalpha, sense.lemma_names()):
            senses[name.lower()].append(part if name.islower() else part.upper())
    classes = defaultdict(list)
    for word, parts in sorted(senses.items()):
        classes["".join(sorted(sorted(set(parts)), key=parts.count, reverse=True)[:3])].append(word)
    return {name: " ".join(words) for name, words in classes.items()}


class Lexicon:
    def __init__(self, classes: Mapping[str, str]) -> None:
        self.classes = classes
        self._class_of: dict[str, str] = {}
        for name, words in classes.items():
            self._class_of.update(zip(words.split(), repeat(name)))

    def describe(self, word: str) -> tuple[str, str]:
        """The class of a word in lower case, and that of its stem with the ending that it has."""
        for ending in filter(word.endswith, _ENDINGS) if word.endswith(_ENDINGS) else ():
            stem = word.removesuffix(ending)
            for form in (stem, stem + "e", stem[:-1] + "y" * stem.endswith("i")):  # the last may undo a doubling
                if found := self._class_of.get(form):
                    return self._class_of.get(word, ""), f"{found}+{ending}"
        return self._class_of.get(word, ""), ""
