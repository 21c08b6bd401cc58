import math
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch.nn import functional

from seqdeck.engine import models
from seqdeck.engine.config.settings import Budget, Training
from seqdeck.engine.data.ragged import PAD, Encoded, Ragged
from seqdeck.engine.models.layers.loss import projected_cross_entropy, twins
from seqdeck.engine.runs import pins
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import Characters
from seqdeck.engine.training import checkpoints, loop, reporting
from seqdeck.engine.training.batches import training_batches
from seqdeck.engine.training.device import Device
from seqdeck.engine.training.schedule import Schedule
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from seqdeck.workflows import worker
from tests.support.models import ask
from tests.support.toy import toy_file
from tests.support.training import resumed, same_weights, sets, tiny, train, weights, work

SMALL_BATCHES = sets(batch_tokens=24, dropout=0.2)


def test_it_validates_first_and_as_it_goes_with_samples_and_pins():
    pins.write("reverse", ["tac"])
    run = train(tiny("reverse", "--steps", 30, *sets(validations=3)))
    assert [one.step for one in run.history.validations] == [0, 10, 20, 30]
    for validated in run.history.validations:
        assert validated.samples[-1] | {"prediction": ""} == {"input": "tac", "target": "cat", "prediction": ""}
    assert checkpoints.best_validation(run) == run.history.best
    assert checkpoints.load_last(run)["position"][0] == 30


@pytest.mark.parametrize(
    ("task", "preset", "more"),
    [
        ("translate", "tiny", []),
        ("tag", "tiny", []),
        ("reverse", "gru", sets(layers=2, teacher_forcing=0.5, width=16, schedule="plateau", validations=8)),
    ],
)
def test_a_resumed_run_is_an_unbroken_one(task, preset, more):
    words = [*tiny(task, "--steps", 40), "--preset", preset, *SMALL_BATCHES, *more]
    unbroken, stopped = train(words, name="unbroken"), train(words, name="stopped", stop_at=17)
    assert (stopped.history.state, stopped.history.step) == ("stopped", 17)
    Path(toy_file(task)).unlink()  # the run keeps what it needs
    ended = resumed(stopped)
    assert ended.history.state == "finished"
    assert same_weights(ended, unbroken)
    assert [one.loss for one in ended.history.validations if one.step != 17] == [
        one.loss for one in unbroken.history.validations
    ]


def test_a_run_without_its_last_checkpoint_does_not_start_again_over_its_best():
    run = train(tiny("reverse", "--steps", 40, "--valid", toy_file("reverse")), stop_at=20)
    best = run.best.read_bytes()
    run.last.unlink()
    assert "last.pt is missing" in resumed(run).history.ended.message
    assert run.best.read_bytes() == best and run.exported()


def test_validation_does_not_eat_a_short_run(monkeypatch):
    clock = count(step=0.01)
    for module in (loop, reporting, worker):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(reporting.Reporter, "save", lambda *_: [next(clock) for _ in range(50)])  # as long as 25 steps
    history = train(tiny("tag", "--minutes", 0.05, *sets(validations=10))).history
    assert history.state == "finished" and history.validations[-1].step == history.step > 80


def test_minutes_count_from_before_the_data_is_read(monkeypatch):
    clock, prepare = count(step=0.01), loop.prepare
    for module in (loop, reporting, worker):
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(loop, "prepare", lambda *given: [next(clock) for _ in range(100)] and prepare(*given))
    steps = train(tiny("tag", "--minutes", 0.05)).history.steps
    assert steps[0].seconds > 1 and steps[-1].seconds == pytest.approx(3, abs=0.1)
    assert next(clock) == pytest.approx(3, abs=0.3)


def test_another_seed_gives_other_weights():
    assert not same_weights(*(train(tiny("tag", "--steps", 2, "--seed", seed), name=f"s{seed}") for seed in (0, 1)))


def test_a_finished_run_goes_further_with_its_rate_raised_and_its_best_kept():
    first = train(tiny("reverse", "--steps", 20))
    further = work(Run(first.name), replace(first.spec, budget=Budget(steps=60)), stop_at=12)
    assert further.history.step == 32
    assert further.history.steps[-1].learning_rate > 5 * first.history.steps[-1].learning_rate
    standings = [(one.metrics["exact_match"], -one.loss) for one in further.history.validations]
    assert further.history.best == further.history.validations[standings.index(max(standings))]
    assert Bundle.find(first.name).manifest.step == further.history.best.step


def test_fine_tuning_starts_from_the_model_and_leaves_it_alone():
    Path("own.tsv").write_text("Ein Hund rennt.\tA hound runs.\nEin Hund schläft.\tA hound sleeps.\n", encoding="utf-8")
    run = train(["translate", "--from", "translate", "--data", "own.tsv", "--valid", "own.tsv", "--steps", 40])
    assert run.history.validations[0].samples[0]["prediction"].startswith("A dog")
    assert "hound" in ask(load(Bundle.find(run.name), "cpu", 1).model, "Ein Hund rennt.").output
    assert "Multi30k" in Bundle.find(run.name).manifest.credit
    assert (
        run.spec.settings.training.learning_rate
        == TASKS["translate"].preset("default").settings.training.learning_rate / 4
    )
    Bundle.find("translate").verified()


def test_the_card_of_a_fine_tuned_run_gives_the_command_of_its_base_too():
    base = train(tiny("reverse", "--steps", 2), name="first")
    run = train(["reverse", "--from", "first", "--data", *base.spec.data[0], "--steps", 2])
    card = (Bundle.find(run.name).folder / "README.md").read_text(encoding="utf-8")
    assert f"    {base.spec.command} --name first\n    seqdeck train reverse --from first " in card
    further = replace(base.spec, earlier=[base.spec.budget], budget=Budget(steps=9))
    assert further.command_for("first") == f"{base.spec.command} --name first && seqdeck resume first --steps 9"


@pytest.mark.parametrize("task", ["reverse", "tag"])
def test_divergence_ends_with_the_step_and_a_hint_and_saves_nothing_broken(task):
    run = train(tiny(task, "--steps", 50, *sets(learning_rate=1e30)))
    assert run.history.state == "failed"
    assert "diverged by step" in run.history.ended.message and "--set learning_rate" in run.history.ended.message
    assert all(weight.isfinite().all() for weight in weights(run).values())


def test_exhausted_memory_names_the_setting(monkeypatch):
    monkeypatch.setattr(loop, "train_step", lambda *_, **__: torch.empty(1 << 60, dtype=torch.uint8))
    assert "Out of memory. Lower batch_tokens" in train(tiny("reverse")).history.ended.message


def test_a_model_that_cannot_fit_is_refused_before_it_is_built(monkeypatch):
    monkeypatch.setattr(Device, "memory", 10_000)
    assert "Lower the model's sizes" in train(tiny("reverse")).history.ended.message


def test_the_plateau_rule_keeps_its_count_over_a_stop():
    flat = sets(learning_rate=0, schedule="plateau", patience=3, tries=1, validations=20)
    stopped = train(tiny("reverse", "--steps", 100, *flat), stop_at=10)
    assert [one.step for one in stopped.history.validations] == [0, 5, 10]
    ended = resumed(stopped).history
    assert (ended.state, ended.step, ended.best.step) == ("finished", 15, 0)


def test_the_schedules():
    def rates(**settings):
        training = Training(learning_rate=1.0, warmup=10, **settings)
        return [Schedule().rate(training, step=step, progress=step / 100) for step in range(100)]

    linear, cycle = rates(cooldown=0.5), rates(schedule="one-cycle")
    assert [linear[step] for step in (0, 9, 50, 75)] == pytest.approx([0.1, 1, 1, 0.5])
    assert cycle.index(max(cycle)) == 30 and cycle[0] == 0.04 and cycle[-1] < 0.01
    plateau, schedule = Training(schedule="plateau", patience=2, learning_rate=1.0), Schedule()
    assert [schedule.judge(plateau, (score, 0), score) for score in (1, 3, 2, 3)] == [None, None, None, 3]
    assert schedule.rate(plateau, step=999, progress=0.5) == 0.5


def test_batches_go_by_padded_size_and_cover_each_row_once():
    rows = Ragged.of([[5] * length for length in [5] * 200 + [900]])
    batches, met = training_batches(lambda _: Encoded(rows, rows), tokens=100, seed=0), []
    while len(met) < 201:
        _, batch, _, epoch, _ = next(batches)
        assert len(batch) == 1 or rows.padded(batch).size <= 100
        met += batch.tolist()
    assert (sorted(met), epoch) == (list(range(201)), 1)


def test_one_huge_sentence_among_short_ones_is_dropped_aloud():
    short = "".join(f"Der {number}. Hund ist da.\tDog {number} is there.\n" for number in range(200))
    Path("data.txt").write_text(short + "Hund " * 3000 + "\tdog")
    run = train(["translate", "--preset", "tiny", "--data", "data.txt", "--valid", toy_file("translate"), "--steps", 3])
    assert run.history.state == "finished"
    assert "Dropped 1 examples that are longer than 1,024 tokens." in run.history.notes


def test_overlap_in_a_users_own_split_is_counted():
    run = train(tiny("reverse", "--valid", toy_file("reverse"), "--steps", 1))
    assert run.history.notes == ["5 of the 5 validation inputs are in the training data too."]


@pytest.mark.parametrize(("smoothing", "agree"), [(0, 0), (0.1, 0), (0.1, 2)])
def test_the_fused_loss_has_the_gradient_of_cross_entropy_and_of_the_twins_divergence(smoothing, agree):
    torch.manual_seed(0)
    inputs = [torch.randn(60, 10, 8, requires_grad=True), torch.randn(11, 8, requires_grad=True)]
    targets, scores = torch.randint(11, (30, 10)).repeat_interleave(2, 0), inputs[0] @ inputs[1].T
    ours = projected_cross_entropy(*inputs, targets, smoothing, agree)
    entropy = partial(functional.cross_entropy, scores.mT, targets, ignore_index=PAD)
    apart = functional.kl_div(scores.log_softmax(-1), twins(scores).softmax(-1).detach(), reduction="none").sum(-1)
    theirs = entropy(label_smoothing=smoothing) + agree * apart[targets != PAD].mean()
    assert ours.item() == pytest.approx(entropy().item(), rel=1e-5)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs), torch.autograd.grad(theirs, inputs))


def test_every_weight_learns_when_the_model_is_fed_its_own_words():
    settings = TASKS["reverse"].preset("gru").settings.changed(["teacher_forcing=0", "embedding=8", "width=8"])
    network, ids = models.build(settings, Characters(list("abc"))), torch.from_numpy(np.array([[1, 4, 5, 6, 2]]))
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        loss = network(ids, ids)
    loss.backward()
    assert all(0 < weight.grad.norm() < math.inf for weight in network.parameters())
