"""Bringing the manifests of earlier formats up to date, in memory. The stored bundle is not changed."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from seqdeck.engine.runs.spec import present_corpus
from seqdeck.engine.tokenizers import load_tokenizer


def from_format_1(stored: dict[str, Any], folder: Path) -> dict[str, Any]:
    """It did not declare what is done around the model, which its tokenizer tells."""
    tokenizer = load_tokenizer(folder)
    return stored | {
        "text": asdict(tokenizer.processing),
        "holds": "The tokenizer holds words of the training text.",
        "corpus": present_corpus(stored["corpus"]),
    }
