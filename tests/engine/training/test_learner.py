"""Every quick way to take a step agrees with the plain one."""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.config.settings import Budget
from seqdeck.engine.data.ragged import Ragged
from seqdeck.engine.data.sets import read_examples
from seqdeck.engine.models.layers import noise
from seqdeck.engine.models.layers.transformer import Norm
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import Subwords
from seqdeck.engine.training import precision
from seqdeck.engine.training.batches import bucketed, training_batches
from seqdeck.engine.training.device import Device
from seqdeck.engine.training.learner import Learner
from seqdeck.engine.training.loop import train_step
from seqdeck.engine.training.optimizers import _orthogonal
from seqdeck.engine.training.process_group import ProcessGroup
from tests.support.toy import LINES, toy_file
from tests.support.training import resumed, same_weights, sets, tiny, train

SUBWORDS = Subwords.fit(LINES["translate"] * 40, vocabulary=500)


def taught(name, *changes, threads=1, buckets=False, device="cpu", precision="fp32"):
    """The learner after a few steps, and their losses and gradient norms."""
    task = TASKS[name]
    quiet = ["dropout=0", *["feature_dropout=0"] * (name == "tag"), "batch_tokens=1600", "plain_epochs=0"]
    settings = task.preset("tiny").settings.changed([*quiet, *changes])
    examples = read_examples(name, [Path(toy_file(name))]).examples * 50
    tokenizer = task.fit_tokenizer(examples, settings)
    rows = task.encode(tokenizer, examples, settings)
    spec = Spec(task=name, preset="tiny", settings=settings, budget=Budget(steps=8))
    torch.set_num_threads(threads)
    try:
        learner = Learner(spec, tokenizer, Device(torch.device(device), precision, ""), ProcessGroup())
        batches = training_batches(lambda _: rows, tokens=1600, seed=0, buckets=device == "cuda")
        batches = (batch._replace(bucket=2400) if buckets else batch for batch in islice(batches, 8))
        found = [train_step(learner, batch, step=step, rate=1e-3 * (step + 1)) for step, batch in enumerate(batches)]
    finally:
        torch.set_num_threads(1)
    learner.tokenizer = tokenizer
    return learner, torch.stack(found).cpu()


close = partial(torch.testing.assert_close, rtol=5e-3, atol=1e-4)


@pytest.mark.parametrize("name", TASKS)
def test_shards_and_buckets_learn_what_one_thread_does_from_the_batch_as_it_is(name):
    learner, found = taught(name, threads=2, buckets=True)
    assert learner.shards.count == 2
    close(found, taught(name)[1])


@pytest.mark.gpu
@pytest.mark.parametrize("name", TASKS)
def test_cuda_graphs_learn_what_eager_steps_do(name):
    learner, found = taught(name, "consistency=1", "cuda_graphs=true", device="cuda")
    assert any(learner.replayer._captured.values()) and not learner.replayer.failure
    close(found, taught(name, "consistency=1", "cuda_graphs=false", device="cuda")[1])


@pytest.mark.parametrize("optimizer", ["muon", "sgd"])
def test_in_fp16_a_step_that_overflows_changes_nothing_but_the_scale(monkeypatch, optimizer):
    monkeypatch.setattr(precision, "_FIRST_SCALE", 2.0**40)
    learner, found = taught("reverse", f"optimizer={optimizer}", precision="fp16")
    fresh = Learner(learner.spec, learner.tokenizer, learner.device, ProcessGroup())
    assert learner.scaler.scale == 2.0**32 and found.isfinite().all()
    assert all(map(torch.equal, learner.weights, fresh.weights))
    assert all(map(torch.equal, learner.optimizers.tensors(), fresh.optimizers.tensors()))


def test_fp16_with_its_loss_scaled_learns_what_fp32_does():
    torch.testing.assert_close(taught("reverse", precision="fp16")[1], taught("reverse")[1], rtol=0.02, atol=0)


def test_a_run_in_shards_with_every_regulariser_resumes_exactly():
    noisy = sets(batch_tokens=1200, dropout=0.2, consistency=1, splitting=0.3, averaging=0.2, plain_epochs=3)
    try:
        words = tiny("translate", "--steps", 14, "--threads", 2, *noisy)
        unbroken, ended = train(words, name="unbroken"), resumed(train(words, name="stopped", stop_at=6))
    finally:
        torch.set_num_threads(1)
    assert same_weights(ended, unbroken)
    assert ended.history.validations[-1].loss == unbroken.history.validations[-1].loss


def test_dropout_and_consistency_wait_for_the_plain_epochs():
    plain = taught("reverse")[1]
    assert taught("reverse", "dropout=0.5", "consistency=1", "plain_epochs=99")[1].equal(plain)
    assert not taught("reverse", "dropout=0.5")[1].equal(plain)


def test_what_answers_is_the_average_of_the_weights():
    learner, found = taught("reverse", "averaging=1")
    assert found.equal(taught("reverse")[1])
    moved = [
        network.decoder.blocks[0].feed_forward.down.weight.norm() for network in (learner.answering, learner.network)
    ]
    assert 0 < moved[0] < 0.8 * moved[1]  # it began at zero


@given(st.integers(1, 1024))
def test_a_bucket_holds_its_length_and_wastes_an_eighth_at_most(length):
    assert length <= (bucket := bucketed(np.array(length))) <= length * 1.125
    assert bucketed(bucket) == bucket


@given(st.lists(st.sampled_from([*LINES["translate"], "", "ẞ€"]), min_size=1), st.floats(0, 1))
def test_split_subwords_spell_the_same_text(texts, chance):
    rows = Ragged.of(SUBWORDS.encode(texts))
    split = rows.split(SUBWORDS.halves, chance, np.random.default_rng(0))
    assert ["".join(SUBWORDS.pieces(row)) for row in split.padded().tolist()] == [
        "".join(SUBWORDS.pieces(row)) for row in rows.padded().tolist()
    ]
    assert chance < 1 or "Hund" not in "".join(texts) or len(split.values) > len(rows.values)


def test_the_norm_has_pytorchs_gradient():
    torch.manual_seed(0)
    norm, x, towards = Norm(8), torch.randn(3, 5, 8, requires_grad=True), torch.randn(3, 5, 8)
    torch.nn.init.normal_(norm.weight)
    close(*(torch.autograd.grad(norm.train(ours)(x), [x, norm.weight], towards) for ours in (True, False)))


def test_dropout_drops_its_share_keeps_the_mean_and_differs_each_time():
    first, second = (noise.dropped(torch.ones(100, 1000), 0.25) for _ in range(2))
    assert ((first == 0).float().mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.25**2, abs=0.01)


def test_muons_step_is_near_orthogonal():
    torch.manual_seed(0)
    values = torch.linalg.svdvals(_orthogonal(torch.randn(2, 32, 96) * torch.logspace(0, -1, 32)[:, None]))
    assert 0.75 < values.min() < values.max() < 1.25


@pytest.mark.gpu
def test_training_on_a_gpu_needs_no_compiler(monkeypatch, tmp_path):
    """The tagger's backward pass has an outer product, which PyTorch would hand to Triton."""
    monkeypatch.setenv("CC", str(tmp_path / "no-compiler"))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    close(taught("tag", device="cuda")[1][0], taught("tag")[1][0])
