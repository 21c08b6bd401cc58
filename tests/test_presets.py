"""One suite for every preset: each is shrunk, learns five examples by heart, and is exported."""

import copy
import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.data.sets import read_examples
from seqdeck.engine.decoding.interface import feed
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import SeqdeckError, UsageError
from seqdeck.engine.probing.distributions import distributions
from seqdeck.engine.probing.inside import anatomy_of
from seqdeck.engine.probing.question import Subject
from seqdeck.engine.probing.tokens import vocabulary
from seqdeck.engine.probing.views import probe
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers.special import UNK
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.graphs import parity
from seqdeck.export.graphs.exporting import write_graphs
from seqdeck.export.graphs.quantization import calibrate
from seqdeck.export.runtime.backend import open_backend
from seqdeck.export.runtime.graph import Device
from seqdeck.export.runtime.loading import load
from tests.support.models import in_torch
from tests.support.toy import toy_file
from tests.support.training import sets, train

SMALL = {"width": 48, "feed_forward": 64, "dropout": 0, "feature_dropout": 0, "min_count": 1, "shared_by": 1}
QUICK = {"learning_rate": 0.01, "warmup": 5, "validations": 1, "schedule": "linear", "cooldown": 0.3}
EVERY = [(task.name, preset.name, {}) for task in TASKS.values() for preset in task.presets]
VARIED = [
    ("reverse", "gru", {"cell": "rnn"}),
    ("translate", "attention", {"cell": "gru"}),
    ("continue", "lstm", {"cell": "gru", "schedule": "one-cycle"}),
    ("continue", "window", {"layers": 2, "kernel": 3, "dilation": 2}),
    ("tag", "cnn", {"optimizer": "sgd", "learning_rate": 1.0}),
]


@pytest.fixture(scope="module", params=EVERY + VARIED, ids=lambda case: "-".join(map(str, [*case[:2], *case[2]])))
def learnt(request, tmp_path_factory):
    name, preset, changes = request.param
    task, folder = TASKS[name], tmp_path_factory.mktemp("preset")
    own = task.preset(preset).settings.flat()
    settings = {key: value for key, value in (SMALL | QUICK).items() if key in own} | changes
    data = toy_file(name, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SEQDECK_HOME", str(folder))
        run = train([name, "--preset", preset, "--data", data, "--valid", data, "--steps", 120, *sets(**settings)])
        assert run.history.state == "finished", run.history.ended
        bundle = Bundle.find(run.name)
    examples = read_examples(name, [folder / f"{name}.txt"]).examples
    onnx = load(bundle, "cpu", 1).model
    return SimpleNamespace(
        task=task,
        bundle=bundle,
        examples=examples,
        texts=[example.source.split()[0] if task.open_ended else example.source for example in examples],
        onnx=onnx,
        torch=in_torch(bundle),
        rows=task.encode(onnx.tokenizer, examples, onnx.settings),
    )


def outputs(model, texts, **options):
    return [answer.output for answer in model.task.answer(model, texts, Options(temperature=0, **options))]


def scores(model, data, rows):
    """Log-probabilities at the real positions of each of those rows, computed as one padded batch."""
    network, source, target = model.network, data.source.padded(rows), data.target.padded(rows)
    found = feed(network, target, network.start(source))[0] if model.task.searches else network.label(source)
    return [row[:length] for row, length in zip(found, data.target.lengths[rows], strict=True)]


def test_it_memorises_a_tiny_batch(learnt):
    wanted = {
        "reverse": lambda example: example.source[::-1],
        "translate": lambda example: example.target,
        "continue": lambda example: example.source,
        "tag": lambda example: learnt.task.question(example)[1],
    }[learnt.task.name]
    fold = str.lower if getattr(learnt.onnx.tokenizer, "lower_case", False) else str
    assert outputs(learnt.onnx, learnt.texts) == [fold(wanted(example)) for example in learnt.examples]


@pytest.mark.parametrize("backend", ["torch", "onnx"])
def test_padding_changes_nothing(learnt, backend):
    model, rows = getattr(learnt, backend), np.arange(5)
    for row, batched in zip(rows, scores(model, learnt.rows, rows), strict=True):
        np.testing.assert_allclose(scores(model, learnt.rows, rows[[row]])[0], batched, atol=1e-3)
    assert outputs(model, learnt.texts, batch_size=1) == outputs(model, learnt.texts)


def test_padding_does_not_count_in_the_loss(learnt):
    network, data = learnt.torch.network._network, learnt.rows

    def total(rows):
        batch = (torch.from_numpy(side.padded(rows)) for side in (data.source, data.target, *data.further))
        return network(*batch).item() * data.predictions(rows)

    assert total(np.arange(5)) == pytest.approx(sum(total(np.array([row])) for row in range(5)), rel=1e-2, abs=1e-3)


def test_the_cache_gives_what_the_whole_pass_does_and_sees_nothing_ahead(learnt):
    if not learnt.task.searches:
        pytest.skip("a tagger reads the whole sentence")
    source, target = learnt.rows.source.padded(), learnt.rows.target.padded()
    network, real = learnt.torch.network._network, target != PAD

    def whole(tokens):
        with torch.no_grad():
            return network.step(torch.from_numpy(tokens), network.start(torch.from_numpy(source)))[0].numpy()

    uncached = whole(target)
    for stepper in (learnt.torch.network, learnt.onnx.network):
        state = stepper.start(source)
        for column in range(target.shape[1]):
            cached, state = stepper.step(target[:, column, None], state)
            np.testing.assert_allclose(cached[real[:, column], 0], uncached[real[:, column], column], atol=1e-3)
    other = target.copy()
    other[:, 2:] = UNK
    np.testing.assert_allclose(whole(other)[:, :2], uncached[:, :2], atol=1e-5)
    assert not np.allclose(whole(other)[:, 2], uncached[:, 2], atol=1e-5)


def test_the_config_knows_about_how_large_its_network_is(learnt):
    estimate = learnt.onnx.settings.model.parameters(*learnt.onnx.tokenizer.sizes)
    real = sum(weight.numel() for weight in learnt.torch.network._network.parameters())
    assert 0.93 * real < estimate <= real


def test_onnx_is_pytorch(learnt):
    rows = np.array([3, 0, 4, 1, 1, 2])
    for one, other in zip(scores(learnt.onnx, learnt.rows, rows), scores(learnt.torch, learnt.rows, rows), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-3)
    assert outputs(learnt.onnx, learnt.texts, beam=3) == outputs(learnt.torch, learnt.texts, beam=3)


def test_the_export_check_measures_the_graphs_and_refuses_wrong_ones(learnt):
    ours, theirs = (parity.predictions(model.network, learnt.rows) for model in (learnt.onnx, learnt.torch))
    found = parity.compare(onnx=ours, torch=theirs, quantized=theirs, unquantized=theirs, precision="fp32")
    assert found["largest_difference"] == np.abs(ours - theirs).max() < 1e-3
    ours[-1, -1] += 0.01
    with pytest.raises(SeqdeckError, match="disagree"):
        parity.compare(onnx=ours, torch=theirs, quantized=theirs, unquantized=theirs, precision="fp32")


def test_int8_answers_alike(learnt, tmp_path):
    folder = shutil.copytree(learnt.bundle.folder, tmp_path / "int8")
    network = learnt.torch.network._network
    write_graphs(network, learnt.torch, learnt.rows, folder, "int8", calibrate(network, learnt.rows))
    quantized = replace(learnt.onnx, network=open_backend(folder, Device()))
    assert outputs(quantized, learnt.texts) == outputs(learnt.torch, learnt.texts)


def test_a_moved_bundle_answers_the_same(learnt, tmp_path):
    moved = shutil.copytree(learnt.bundle.folder, tmp_path / "else where")
    hidden = learnt.bundle.folder.rename(tmp_path / "hidden")
    try:
        assert outputs(load(Bundle.open(moved), "cpu", 1).model, learnt.texts) == outputs(learnt.onnx, learnt.texts)
    finally:
        hidden.rename(learnt.bundle.folder)
    assert not any(str(tmp_path.parent).encode() in path.read_bytes() for path in moved.iterdir())


def test_probing_shows_what_pytorch_computes(learnt):
    answer = learnt.task.answer(learnt.onnx, learnt.texts[1:2], Options(temperature=0))[0]
    found = distributions(learnt.onnx, answer)
    np.testing.assert_allclose(
        [distribution.log_probs for distribution in found],
        [distribution.log_probs for distribution in distributions(learnt.torch, answer)],
        atol=1e-3,
    )
    said = [token.prob for token in answer.tokens]
    assert [distribution.prob for distribution in found[: len(said)]] == pytest.approx(said, abs=1e-4)
    anatomy = anatomy_of(copy.deepcopy(learnt.torch.network._network))
    in_onnx, in_torch = (Subject(model, lambda: anatomy, dict) for model in (learnt.onnx, learnt.torch))
    if learnt.task.searches and learnt.torch.network.attends:
        ours = probe(in_onnx, "attention", answer.input)
        np.testing.assert_allclose(ours.values, probe(in_torch, "attention", answer.input).values, atol=1e-4)
        np.testing.assert_allclose(ours.values.sum(-1), 1, atol=1e-4)
        assert ours.values.shape[2:] == (len(ours.tokens), len(ours.source_tokens))
    else:
        with pytest.raises(UsageError, match="no attention: "):
            probe(in_onnx, "attention", answer.input)
    for method in ("occlusion", "gradient"):
        why = probe(in_onnx, "why", answer.input, method=method)
        assert why.values.shape == (len(why.tokens), len(why.source_tokens))
        assert np.isfinite(why.values).all() and why.values.any()
    if len(vocabulary(learnt.onnx).names) > 1:  # of so little text, most words are stored as hashes
        near = probe(in_onnx, "neighbours", answer.input)
        assert len(near.values) == len(near.tokens) and abs(near.values).max() <= 1.001
