"""Sentences with a part of speech for each word."""

from pathlib import Path

import numpy as np

from seqdeck.engine.data.corpora.base import Corpus
from seqdeck.engine.data.corpora.nltk_data import nltk_corpus
from seqdeck.engine.data.examples import Splits, tagged


def _read_brown(root: Path) -> Splits:
    """The split is the customary one, two calls of scikit-learn's `train_test_split` with seed 42: 60, 20 and 20%."""
    sentences = [tagged(sentence) for sentence in nltk_corpus(root, "brown").tagged_sents(tagset="universal")]
    fifth = len(sentences) // 5
    test, rest = np.split(np.random.RandomState(42).permutation(len(sentences)), [fifth])
    valid, train = np.split(rest[np.random.RandomState(42).permutation(len(rest))], [fifth])
    return Splits(*([sentences[index] for index in part] for part in (train, valid, test)))


def _read_ewt(root: Path) -> Splits:
    from seqdeck.engine.data.sets import read_examples

    paths = (root / f"ud_ewt/en_ewt-ud-{part}.conllu" for part in ("train", "dev", "test"))
    train, valid, test = (read_examples("tag", [path]).examples for path in paths)
    return Splits(train, valid, test)


BROWN = Corpus(
    name="brown",
    about="American prose of 1961, with 12 universal tags",
    credit="The Brown corpus (W. N. Francis and H. Kučera): for non-commercial purposes. "
    "The universal tag set (Petrov, Das and McDonald 2012): CC BY-SA 4.0.",
    files=("nltk_data/corpora/brown", "nltk_data/taggers/universal_tagset"),
    read=_read_brown,
)
EWT = Corpus(
    name="ewt",
    about="web text, with the 17 tags of Universal Dependencies",
    credit="UD English EWT 2.16 (Stanford University; Silveira et al. 2014): "
    "the annotations are CC BY-SA 4.0, and the texts stay their authors'.",
    files=("ud_ewt/",),
    read=_read_ewt,
)
