"""Scores of outputs against their references."""

import re
from collections import Counter
from collections.abc import Sequence
from statistics import median
from typing import TYPE_CHECKING, Any

from seqdeck.engine.text.languages import HAN, KANA, UNSPACED, word_count

if TYPE_CHECKING:
    from sacrebleu import BLEU

_ERRORS = 8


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


def commonest_errors(outputs: list[str], references: list[str]) -> list[dict[str, Any]]:
    """What was written for what, in words or symbols; in characters, where most references are one word."""
    import jiwer

    by_words = median(len(reference.split()) for reference in references) > 1
    aligned = (jiwer.process_words if by_words else jiwer.process_characters)(references, outputs)
    replaced, added, left_out = jiwer.collect_error_counts(aligned)
    errors = Counter(replaced)
    errors.update({("", text): times for text, times in added.items()})
    errors.update({(text, ""): times for text, times in left_out.items()})
    return [
        {"reference": reference, "written": written, "times": times}
        for (reference, written), times in errors.most_common(_ERRORS)
    ]
