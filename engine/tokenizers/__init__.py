"""Tokenizers: each is fitted to a run's training part, and stored beside its weights."""

from pathlib import Path
from typing import Any

from seqdeck.engine.storage import reading
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.text.truecasing import Truecaser
from seqdeck.engine.tokenizers.base import FILE, TextTokenizer, Tokenizer
from seqdeck.engine.tokenizers.characters import Characters
from seqdeck.engine.tokenizers.features import WordFeatures, WordIds
from seqdeck.engine.tokenizers.migrations import processing_of_format_1
from seqdeck.engine.tokenizers.pretrained import PretrainedText
from seqdeck.engine.tokenizers.pretrained_words import PretrainedWords
from seqdeck.engine.tokenizers.subwords import Subwords
from seqdeck.engine.tokenizers.symbols import Symbols
from seqdeck.engine.tokenizers.words import SpeltWords, Words

__all__ = [
    "KINDS",
    "Characters",
    "SpeltWords",
    "Subwords",
    "Symbols",
    "TextTokenizer",
    "Tokenizer",
    "WordFeatures",
    "load_tokenizer",
]

KINDS: dict[str, Any] = {
    kind.kind: kind
    for kind in (
        Characters,
        Symbols,
        Subwords,
        Words,
        SpeltWords,
        WordFeatures,
        WordIds,
        PretrainedText,
        PretrainedWords,
    )
}


def load_tokenizer(folder: Path, processing: Processing | None = None) -> Tokenizer:
    """`processing` is what a bundle's manifest declares. Otherwise it is what the tokenizer was saved with."""
    with reading(folder / FILE) as stored:
        tokenizer: Tokenizer = KINDS[stored["kind"]].restore(stored, folder)
        if "habits" in stored:
            tokenizer.truecaser = Truecaser(stored["habits"]["forms"])
            tokenizer.processing = processing or processing_of_format_1(stored, tokenizer)
        else:
            tokenizer.truecaser = Truecaser(stored["cases"])
            tokenizer.processing = processing or Processing.from_dict(stored["text"])
        return tokenizer
