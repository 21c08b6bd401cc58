"""Scores of outputs against their references."""

import re
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Any

from seqdeck.engine.text.languages import HAN, KANA, UNSPACED, word_count

if TYPE_CHECKING:
    from sacrebleu import BLEU


def are_short(sources: Sequence[str], references: Sequence[str]) -> bool:
    """Words, dates and the like: BLEU, which counts runs of four words, says little of them."""
    return min(median(map(word_count, side)) for side in (sources, references)) < 4


def bleu_for(references: Sequence[str], *, lowercase: bool = False) -> "BLEU":
    """With the tokenizer that fits the references' script."""
    from sacrebleu import BLEU

    text = "".join(references[:: len(references) // 500 + 1])
    han, kana, unspaced = (len(re.findall(f"[{script}]", text)) for script in (HAN, KANA, UNSPACED))
    tokenize = "13a"
    if 5 * unspaced > len(text):
        tokenize = "zh" if 10 * kana < han and 2 * han > unspaced else "char"
    too_short = max(map(word_count, references)) < 4  # then right answers would score 0
    # Without `force` it logs a warning about text that looks tokenised.
    return BLEU(tokenize=tokenize, lowercase=lowercase, effective_order=too_short, force=True)


def pair_scores(outputs: list[str], references: list[str], *, lowercase: bool = False) -> dict[str, Any]:
    """Against the untouched references. With `lowercase`, BLEU is also given without regard to case."""
    import jiwer
    from sacrebleu import CHRF

    bleu = bleu_for(references)
    scores = {"bleu": bleu.corpus_score(outputs, [references]).score}
    if lowercase:
        scores["lowercase_bleu"] = bleu_for(references, lowercase=True).corpus_score(outputs, [references]).score
    return scores | {
        "chrf": CHRF().corpus_score(outputs, [references]).score,
        "exact_match": sum(map(str.__eq__, outputs, references)) / len(references),
        "wer": float(jiwer.wer(references, outputs)),
        "cer": float(jiwer.cer(references, outputs)),
        "signature": str(bleu.get_signature()),
    }
