"""Setting a model's thresholds of doubt on its validation data."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from seqdeck.engine.data.examples import Example, sample
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks.answers import Answer, Prediction
from seqdeck.engine.tasks.base import Model
from seqdeck.engine.tasks.doubt import Doubt
from seqdeck.engine.tasks.tag import Tag
from seqdeck.engine.tasks.translate import Translate
from seqdeck.engine.text.languages import CommonWords

THOROUGH, QUICK = 2000, 200  # examples that are answered
_LEAST_WRONG = 5  # answers, for a threshold to mean anything
_WORST = 0.1  # the share of the answers that count as bad
_CAUGHT = 0.6  # the share of those that the threshold flags
_SHORT = 0.25  # the share of the references that count as short
_MARKED = 0.25  # words that are marked, for each that is wrong


def set_doubt(model: Model, valid: Sequence[Example], most: int = THOROUGH) -> Doubt:
    """Only a translator and a tagger are doubted: a reversal is checked, and a continuation has no right answer."""
    if not isinstance(model.task, Translate | Tag) or len(valid) < _LEAST_WRONG / _WORST:
        return Doubt()
    examples, doubt = sample(valid, most), Doubt()
    if isinstance(model.task, Tag):
        answers = model.task.answer_words(model, [example.source.split(" ") for example in examples], Options())
    else:
        sources, targets = [example.source for example in valid], [example.target for example in valid]
        if model.tokenizer.processing.source_language:
            doubt = replace(doubt, common_words=CommonWords.fit(sources, targets))
        if model.tokenizer.processing.split_sentences:  # only then does a target's length follow its source's
            ratios = [len(target) / len(source) for source, target in zip(sources, targets, strict=True)]
            doubt = replace(doubt, length_ratio=_quantile(ratios, _SHORT))
        answers = model.task.answer(replace(model, doubt=doubt), [example.source for example in examples], Options())
    predictions = [
        Prediction(example.source, model.task.question(example)[1] or "", answer.output)
        for example, answer in zip(examples, answers, strict=True)
    ]
    worst = np.argsort(model.task.badness(predictions), kind="stable")[-round(_WORST * len(examples)) :]
    bad = [answers[at].confidence for at in worst if predictions[at].prediction != predictions[at].target]
    if len(bad) < _LEAST_WRONG:
        return doubt
    return replace(
        doubt,
        threshold=_quantile(bad, _CAUGHT),
        word_threshold=_word_threshold(answers, predictions),
        examples=len(examples),
    )


def _word_threshold(answers: Sequence[Answer], predictions: Sequence[Prediction]) -> float:
    probs = [word.prob for answer in answers for word in answer.words]
    wrong = sum((Counter(one.prediction.split()) - Counter(one.target.split())).total() for one in predictions)
    return _quantile(probs, _MARKED * min(1, wrong / len(probs))) if probs else 0.0


def _quantile(values: Sequence[float], share: float) -> float:
    return float(f"{np.quantile(values, share):.4g}")
