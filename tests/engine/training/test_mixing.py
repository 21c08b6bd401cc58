from pathlib import Path

import pytest
from safetensors.torch import load_file

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Report
from seqdeck.engine.tasks.metrics import Metric
from seqdeck.engine.training.mixing import least_share
from seqdeck.export.bundle.bundle import WEIGHTS, Bundle
from seqdeck.tui.views.run_text import ending
from seqdeck.workflows.skill import skill_of
from tests.support.models import shipped
from tests.support.training import sets, tiny, train, weights


@pytest.mark.parametrize(
    ("metric", "score", "loss", "share"),
    [
        ("bleu", lambda x: min(100, 250 * x), lambda x: max(0, 1 - 3 * x), 0.4),
        ("bleu", lambda x: min(100, 250 * x), lambda x: (1 - x) ** 2, 0.7),
        ("wer", lambda x: max(0, 1 - 2 * x), lambda x: 1, 0.5),
        ("bleu", lambda x: 30 * x, lambda x: 1 - x, 1.0),
    ],
)
def test_the_mix_is_the_nearest_to_the_base_that_has_the_gain(metric, score, loss, share):
    def report(x):
        return Report(loss=loss(x), metrics={metric: score(x)}, predictions=[])

    assert least_share(report, Metric(metric)) == share


def test_the_bundle_holds_the_mix_and_the_ending_sets_the_change_beside_the_gain():
    base = train(tiny("tag", "--steps", 4), name="base")
    Path("new.txt").write_text("The/NOUN dog/NOUN runs/NOUN\n", encoding="utf-8")
    run = train(["tag", "--from", "base", "--data", "new.txt", "--steps", 20, *sets(mixing=0.5, validations=1)])
    start, kept, tuned = load_file(base.best), load_file(Bundle.find("run").folder / WEIGHTS), weights(run)
    assert all(kept[name].allclose((start[name] + tuned[name]) / 2, atol=1e-6) for name in tuned)
    change = run.history.fine_tuned
    assert (change.mixing, change.skill.before) == (0.5, base.history.best.metrics["accuracy"])
    assert change.gain.after == run.history.best.metrics["accuracy"]
    assert "on the base's validation part" in ending(run) and "50% of the way" in ending(run)
    assert [one.step for one in run.history.validations] == [0, 20]


@pytest.mark.parametrize("task", TASKS)
def test_the_skill_of_a_shipped_model_is_measured_without_its_corpus(task):
    skill, metric = skill_of(Bundle.find(task), shipped(task)), TASKS[task].metric.name
    score = TASKS[task].score(shipped(task), skill.examples, Options()).metrics[metric]
    assert {"bleu": score > 25, "bits_per_char": score < 2}.get(metric, score > 0.95)
