"""English sentences with no translation, drawn from the other tasks' corpora."""

import re
from pathlib import Path

from engine.data.corpora.nltk_data import nltk_corpus
from engine.data.corpora.passages import ARXIV
from engine.data.corpora.treebanks import BROWN, EWT, ewt_sentences
from engine.data.corpora.words import WORDNET

SOURCES = (BROWN, EWT, WORDNET, ARXIV)
_PLAIN = re.compile(r"""[A-Za-z0-9 .,;:!?'"()%$-]{12,220}""")


def english_sentences(root: Path) -> list[str]:
    senses = list(nltk_corpus(root, "wordnet").all_synsets())
    entries = [text for sense in senses for text in sense.examples()] + [sense.definition() for sense in senses[::3]]
    abstracts = (paper.source.partition(" ; ")[2] for paper in ARXIV.read(root).train)
    sentences = [
        *(_joined(words) for words in nltk_corpus(root, "brown").sents()),
        *(sentence.metadata["text"] for sentence in ewt_sentences(root)),
        *(text[:1].upper() + text[1:] + "." * text[-1:].isalnum() for text in entries if "(" not in text),
        *(re.split(r"(?<=\.) (?=[A-Z])", abstract)[0] for abstract in abstracts),
    ]
    return list(dict.fromkeys(filter(_PLAIN.fullmatch, sentences)))


def _joined(words: list[str]) -> str:
    """Brown's words as they were printed. It has every question mark, exclamation mark and semicolon twice."""
    text = re.sub(r"([?!;]) \1", r"\1", " ".join(words))
    text = re.sub(r" (?=[.,;:?!)]|'')|(?<=\() |(?<=``) ", "", text)
    return re.sub("``|''", '"', text).replace("--", "-")
