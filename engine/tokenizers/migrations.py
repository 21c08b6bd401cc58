"""What is done around a model whose tokenizer was stored in format 1, which did not declare it."""

from typing import Any

from seqdeck.engine.text import typography
from seqdeck.engine.text.languages import language_of
from seqdeck.engine.text.processing import Processing
from seqdeck.engine.text.words import WordSplitting
from seqdeck.engine.tokenizers.base import TextTokenizer, Tokenizer

_UNIVERSAL_ENGLISH = WordSplitting(clitics=["'d", "'ll", "'m", "'re", "'s", "'ve", "n't"], signs="-/$%")


def processing_of_format_1(stored: dict[str, Any], tokenizer: Tokenizer) -> Processing:
    """`habits` tells how a translator's sources were written, and is empty for the other tasks."""
    if not isinstance(tokenizer, TextTokenizer):
        words = _UNIVERSAL_ENGLISH if "n't" in stored["words"] else WordSplitting()
        return Processing(fold=typography.IN_WORDS, words=words)
    habits = stored["habits"]
    if not (habits["forms"] and habits["full_stop"]):
        return Processing(fold=typography.ALL if habits["forms"] else "")
    whole = [piece[1:] for piece in map(tokenizer.name, range(tokenizer.sizes[1])) if piece.startswith(" ")]
    of_targets = [word for word in whole if len(word) > 3 and word.islower() and not tokenizer.truecaser.knows(word)]
    return Processing(
        fold=typography.ALL,
        source_language=language_of(habits["forms"].split()),
        target_language=language_of(of_targets) if of_targets else "",
        check_copies=bool(of_targets),
        split_sentences=True,
        truecase=habits["capital_first"],
        keep_margins=True,
    )
