"""Confidence intervals, and paired tests against the first of several models, over the same examples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from seqdeck.engine.data.examples import UNTAGGED
from seqdeck.engine.tasks.answers import Prediction
from seqdeck.engine.tasks.metrics.entities import entity_counts
from seqdeck.engine.tasks.metrics.pairs import bleu_for

TESTED = ("bleu", "chrf", "exact_match", "wer", "cer", "f1", "precision", "recall", "accuracy", "bits_per_char")
Counts = NDArray[np.float64]  # (examples, 2): a metric is the first column's sum over the second's
_RESAMPLES, _SHUFFLES = 1000, 10_000
_CELLS = 10_000_000  # examples times draws; on a larger test set there are fewer draws
_SEED = 12345  # sacreBLEU's


class Estimate(NamedTuple):
    low: float  # with the next, the 95% confidence interval
    high: float
    p_value: float | None  # the first model has none


def estimates(metric: str, models: Sequence[Sequence[Prediction]]) -> list[Estimate]:
    if metric in ("bleu", "chrf"):
        return _by_sacrebleu(metric, models)
    counts = [np.array([_count(metric, one) for one in predictions], np.float64) for predictions in models]
    p_values = [None, *(_randomized(counts[0], other) for other in counts[1:])]
    return [Estimate(*_bootstrapped(own), p_value) for own, p_value in zip(counts, p_values, strict=True)]


def _draws(wanted: int, examples: int) -> int:
    return min(wanted, max(200, _CELLS // examples))


def _by_sacrebleu(metric: str, models: Sequence[Sequence[Prediction]]) -> list[Estimate]:
    """Its paired bootstrap (Koehn 2004)."""
    from sacrebleu import CHRF
    from sacrebleu.significance import PairedTest

    references = [one.target for one in models[0]]
    outputs = [[one.prediction for one in predictions] for predictions in models]
    scorer = bleu_for(references) if metric == "bleu" else CHRF()
    named: list[tuple[str, Sequence[str]]] = [(str(number), written) for number, written in enumerate(outputs)]
    test = PairedTest(named, {metric: scorer}, [references], "bs", _draws(_RESAMPLES, len(references)))
    results: Any = next(column for name, column in test()[1].items() if name != "System")
    found = []
    for number, result in enumerate(results):
        # It counts only differences that are greater than the real one, and so finds no difference significant.
        p_value = 1.0 if number and result.score == results[0].score else result.p_value
        low, high = np.clip([result.mean - result.ci, result.mean + result.ci], 0, 100).tolist()
        found.append(Estimate(low, high, p_value))
    return found


def _count(metric: str, one: Prediction) -> tuple[float, float]:
    if metric == "exact_match":
        return one.prediction == one.target, 1
    if metric == "bits_per_char":
        return float(one.prediction.split()[0]) * len(one.input), len(one.input)
    if metric in ("wer", "cer"):
        import jiwer

        edits = (jiwer.process_words if metric == "wer" else jiwer.process_characters)(one.target, one.prediction)
        changed = edits.substitutions + edits.deletions
        return changed + edits.insertions, changed + edits.hits
    wanted, given = (_tags(one.input, side) for side in (one.target, one.prediction))
    given = [UNTAGGED if gold == UNTAGGED else tag for tag, gold in zip(given, wanted, strict=True)]
    if metric == "accuracy":
        right = [tag == gold for tag, gold in zip(given, wanted, strict=True) if gold != UNTAGGED]
        return sum(right), len(right)
    both, found, real = entity_counts(given, wanted)
    return {"f1": (2 * both, found + real), "precision": (both, found), "recall": (both, real)}[metric]


def _tags(words: str, slashed: str) -> list[str]:
    return [item[len(word) + 1 :] for word, item in zip(words.split(" "), slashed.split(" "), strict=True)]


def _ratio(sums: Counts) -> float:
    return float(sums[0] / sums[1]) if sums[1] else 0.0


def _bootstrapped(counts: Counts) -> tuple[float, float]:
    random, size = np.random.default_rng(_SEED), len(counts)
    draws = (np.bincount(random.integers(size, size=size), minlength=size) for _ in range(_draws(_RESAMPLES, size)))
    low, high = np.quantile([_ratio(times @ counts) for times in draws], [0.025, 0.975])
    return float(low), float(high)


def _randomized(first: Counts, other: Counts) -> float:
    """How often swapping the two models' answers at random parts their scores as widely (Yeh 2000)."""
    random, sums = np.random.default_rng(_SEED), (first.sum(0), other.sum(0))
    changes = (other - first)[(other != first).any(1)]

    def gap(swapped: Counts) -> float:
        return abs(_ratio(sums[0] + swapped) - _ratio(sums[1] - swapped))

    real, shuffles = gap(np.zeros(2)), _draws(_SHUFFLES, max(1, len(changes)))
    as_wide = sum(gap((random.random(len(changes)) < 0.5) @ changes) >= real - 1e-12 for _ in range(shuffles))
    return (as_wide + 1) / (shuffles + 1)
