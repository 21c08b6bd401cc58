"""Keeping a base's skill through fine-tuning, by mixing its weights with the tuned ones (Wortsman et al. 2022)."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from torch import Tensor

from seqdeck.engine.data.examples import Example
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.runs.events import Change, Event, FineTuned
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS, Model, metric_of
from seqdeck.engine.tasks.answers import Report
from seqdeck.engine.tasks.metrics import Metric
from seqdeck.engine.tokenizers import load_tokenizer
from seqdeck.engine.training import checkpoints
from seqdeck.engine.training.device import choose
from seqdeck.engine.training.prepared import validation_examples
from seqdeck.engine.training.validation import numbers_in

_SHARES = [tenths / 10 for tenths in range(1, 11)]
# Of the gain on the validation part, a mix must keep this much. On a few examples the score is soon at its ceiling,
# where the loss still tells a narrow win from a safe one.
_KEPT_SCORE, _KEPT_LOSS = 0.99, 0.9


class Skill(NamedTuple):
    """Examples of what a base could do."""

    name: str
    examples: list[Example]


def mix_with_base(
    run: Run, base: dict[str, Tensor], skill_of: Callable[[Model], Skill | None], emit: Callable[[Event], None]
) -> None:
    """Replace the best checkpoint by the mix nearest to the base that keeps its gain, and report both changes."""
    spec, task, metric = run.spec, TASKS[run.spec.task], metric_of(run)
    tokenizer = load_tokenizer(run.folder)
    network, best = checkpoints.load_best(run, tokenizer)
    tuned = {name: weight.clone() for name, weight in network.state_dict().items()}
    network.to(choose(spec.device, spec.threads).torch)
    model = Model(task, tokenizer, torch_backend(network), spec.settings)
    valid = list(map(task.for_validation, validation_examples(run.folder)))

    def move_to(share: float) -> None:
        mixed = {name: base[name].lerp(one, share) for name, one in tuned.items() if one.is_floating_point()}
        network.load_state_dict(tuned | mixed)

    @cache
    def validated_at(share: float) -> Report:
        move_to(share)
        return task.score(model, valid, Options())

    share = spec.settings.training.mixing or least_share(validated_at, metric)
    before, after = validated_at(0), validated_at(share)
    gain = Change(on="the validation part", metric=metric.name, **_both(metric, before, after))

    move_to(0)
    skill = skill_of(model)
    old = task.score(model, skill.examples, Options()) if skill else None
    move_to(share)
    kept = None
    if skill and old:
        own = task.metric_for(skill.examples)
        kept = Change(on=skill.name, metric=own.name, **_both(own, old, task.score(model, skill.examples, Options())))

    if share < 1:
        samples = [one._asdict() for one in task.samples(model, valid[: len(best.samples)])]
        best = replace(best, loss=after.loss, metrics=numbers_in(after), samples=samples, mixing=share)
        checkpoints.save_best(run, network, best)
        emit(best)
    emit(FineTuned(step=best.step, mixing=share, gain=gain, skill=kept))


def least_share(validated_at: Callable[[float], Report], metric: Metric) -> float:
    """How far the weights must go, from the base's at 0 to the tuned ones at 1, to have what fine-tuning gained."""

    def score(share: float) -> float:
        return float(validated_at(share).metrics[metric.name]) * (1 if metric.higher_is_better else -1)

    def likelihood(share: float) -> float:
        return -validated_at(share).loss

    def keeps(measure: Callable[[float], float], share: float, kept: float) -> bool:
        return measure(share) >= measure(1) - (1 - kept) * abs(measure(1) - measure(0))

    def is_enough(share: float) -> bool:
        return keeps(score, share, _KEPT_SCORE) and keeps(likelihood, share, _KEPT_LOSS)

    return _SHARES[bisect_left(_SHARES, True, key=is_enough)]


def _both(metric: Metric, before: Report, after: Report) -> dict[str, float]:
    return {"before": before.metrics[metric.name], "after": after.metrics[metric.name]}
