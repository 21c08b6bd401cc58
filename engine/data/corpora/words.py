"""Things to reverse."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from seqdeck.engine.data.corpora.base import Corpus
from seqdeck.engine.data.corpora.nltk_data import nltk_corpus
from seqdeck.engine.data.examples import Example, Splits, hold_out

LONGEST = 32
LONGEST_INPUT = 256
ALPHABET = [chr(code) for code in range(0x20, 0x7F)] + [chr(code) for code in range(0xC0, 0x100) if chr(code).isalpha()]


def _read_strings(_root: Path, longest: int = LONGEST) -> Splits:
    """Uniform strings would hardly ever repeat a character, so some draw on a few characters and some have runs."""
    count = 200_000
    random = np.random.RandomState(0)  # the one NumPy generator whose stream is frozen across versions
    codes = np.array([ord(character) for character in ALPHABET], np.uint32)[
        random.randint(len(ALPHABET), size=(count, longest))
    ]
    columns = np.arange(longest)
    variety = random.choice([2, 4, 8, longest], p=[0.05, 0.1, 0.15, 0.7], size=(count, 1))
    picks = np.where(variety < longest, random.randint(longest, size=codes.shape) % variety, columns)
    repeats = random.random_sample(codes.shape) < random.choice([0, 0.2, 0.8], p=[0.7, 0.2, 0.1], size=(count, 1))
    picks = np.take_along_axis(picks, np.maximum.accumulate(np.where(repeats, 0, columns), axis=1), axis=1)
    codes = np.take_along_axis(codes, picks, axis=1)
    lengths = random.randint(1, longest + 1, size=(count, 1))
    lengths[::2] = (lengths[::2] - 1) % LONGEST + 1  # half are as short as people type them
    codes[columns >= lengths] = 0
    strings = codes.view(f"U{longest}").ravel().tolist()
    return hold_out([Example(string) for string in strings if string.strip()], valid=2000, test=5000)


def _read_wordnet(root: Path) -> Splits:
    names = nltk_corpus(root, "wordnet").all_lemma_names()
    pieces = {piece for name in names for piece in re.split(r"[\W_]+", name.lower())}
    words = [Example(piece) for piece in sorted(pieces) if re.fullmatch(f"[a-z]{{1,{LONGEST}}}", piece)]
    return hold_out(words, valid=len(words) // 20, test=len(words) // 20)


STRINGS = Corpus(
    name="strings",
    about="random strings of 1 to 32 characters",
    credit="Random strings that seqdeck generates. No terms apply.",
    read=_read_strings,
)
LONG_STRINGS = replace(
    STRINGS,
    name="long-strings",
    about=f"random strings of 1 to {LONGEST_INPUT} characters",
    read=partial(_read_strings, longest=LONGEST_INPUT),
)
WORDNET = Corpus(
    name="wordnet",
    about="English words",
    credit="WordNet 3.0, Princeton University, under the WordNet 3.0 licence.",
    files=("nltk_data/corpora/wordnet",),
    read=_read_wordnet,
)
