"""Training on CUDA, in the precision that the GPU has. The simulated GPU runs these as an H100 and as a T4."""

from itertools import islice
from pathlib import Path

import pytest
import torch

from seqdeck.engine.config import classes
from seqdeck.engine.config.settings import Budget
from seqdeck.engine.data.sets import read_examples
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.training import loop, replay
from seqdeck.engine.training.batches import training_batches
from seqdeck.engine.training.device import choose
from seqdeck.engine.training.learner import Learner
from seqdeck.engine.training.process_group import ProcessGroup
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from seqdeck.export.runtime.replay import EAGER_RUNS
from tests.export.graphs import test_own_class as own
from tests.support.gpu import counting
from tests.support.toy import LINES, toy_file
from tests.support.training import resumed, sets, tiny, train, weights

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.usefixtures("short_answers"),
    pytest.mark.filterwarnings("error:RNN module weights", "error::FutureWarning"),
]
PRESETS = [(task.name, preset.name) for task in TASKS.values() for preset in task.presets]
SMALL = {"width": 16, "embedding": 16, "character_embedding": 8}
OF_EACH_FAMILY = {
    TASKS[name].preset(preset).settings.family: (name, preset)
    for name, preset in PRESETS
    if preset not in ("default", "large")
}


def on_toy_data(name, *words):
    return [name, "--data", toy_file(name), "--valid", toy_file(name), "--device", "cuda", *words]


def close(one, other):
    torch.testing.assert_close(weights(one), weights(other), rtol=0, atol=5e-3)  # a GPU's sums have no fixed order


def assert_its_export_runs_on_cuda(run):
    task, options = TASKS[run.spec.task], Options(temperature=0)
    texts, loaded = [line[:8] for line in LINES[task.name]], [load(Bundle.find(run.name), at) for at in ("cuda", "cpu")]
    on_gpu, on_cpu = ([p for answer in task.answer(one.model, texts, options) for p in answer.probs] for one in loaded)
    assert on_gpu == pytest.approx(on_cpu, abs=1e-3)
    for _ in range(EAGER_RUNS + 3):  # by when its steps are replayed
        again = [p for answer in task.answer(loaded[0].model, texts, options) for p in answer.probs]
    assert again == pytest.approx(on_gpu, abs=1e-4) and not loaded[0].note


@pytest.mark.parametrize(("name", "preset"), PRESETS)
def test_each_preset_trains_on_cuda_and_its_export_runs_there(name, preset):
    run = train(on_toy_data(name, "--preset", preset, "--steps", 3, *sets(validations=1, learning_rate=1e-3)))
    assert (run.history.state, run.history.began.device[:4]) == ("finished", "cuda"), run.history.ended
    assert run.history.validations[-1].loss < run.history.validations[0].loss
    assert not [note for note in run.history.notes if "CUDA" in note or "fp16" in note]
    assert_its_export_runs_on_cuda(run)


@pytest.mark.parametrize("family", OF_EACH_FAMILY)
def test_each_family_stops_resumes_exports_and_is_fine_tuned(family):
    name, preset = OF_EACH_FAMILY[family]
    known = TASKS[name].preset(preset).settings.flat()
    small = sets(validations=1, averaging=0.1, learning_rate=0.01, **{key: SMALL[key] for key in SMALL if key in known})
    words = on_toy_data(name, "--preset", preset, "--steps", 5, *small)
    unbroken, stopped = train(words, name="unbroken"), train(words, name="stopped", stop_at=2)
    assert (stopped.history.state, stopped.history.step) == ("stopped", 2), stopped.history.ended
    assert stopped.history.began.precision == ("bf16" if torch.cuda.get_device_capability()[0] >= 8 else "fp16")
    close(resumed(stopped), unbroken)
    tuned = train(on_toy_data(name, "--from", "unbroken", "--steps", 2, *sets(validations=1)), name="tuned")
    first, last = (tuned.history.validations[at].loss for at in (0, -1))
    assert last < first == pytest.approx(unbroken.history.best.loss, abs=1e-3)
    assert not [note for note in unbroken.history.notes if "CUDA" in note or "fp16" in note]
    assert_its_export_runs_on_cuda(tuned)


@pytest.mark.parametrize("name", ["reverse", "continue", "tag"])
def test_a_users_own_class_trains_resumes_and_exports(monkeypatch, name):
    monkeypatch.setattr(classes, "_IMPORTED", {})
    flags = own.family(own.BLOCK, own.CAUSAL, own.TIED) if name == "continue" else own.family()
    if name == "reverse":
        Path("net.py").write_text(own.TRANSFORMER, encoding="utf-8")
        flags = ["--family", "net:Net"]
    words = on_toy_data(name, "--preset", "tiny", *flags, "--steps", 3, *sets(validations=1))
    run = resumed(train(words, stop_at=1))
    assert run.history.state == "finished", run.history.ended
    assert run.history.validations[-1].loss < run.history.validations[0].loss


@pytest.mark.parametrize("name", TASKS)
def test_a_step_of_a_default_never_waits_and_is_one_graph_once_it_is_tried(name):
    task = TASKS[name]
    settings, examples = task.preset("default").settings, read_examples(name, [Path(toy_file(name))]).examples
    tokenizer = task.fit_tokenizer(examples, settings)
    spec = Spec(task=name, preset="default", settings=settings, budget=Budget())
    rows = task.encode(tokenizer, examples, settings)
    learner = Learner(spec, tokenizer, choose("cuda"), ProcessGroup())
    [batch] = islice(training_batches(lambda _: rows, tokens=500, seed=0, buckets=True), 1)
    steps = []
    for step in range(4):  # eager, two trials, replayed
        with counting() as counts:
            loop.train_step(learner, batch, step=step, rate=1e-3)
        steps.append(counts)
    eager, replayed = steps[0], steps[-1]
    assert eager["launch"] + eager["gemm"] < 750 and replayed["launch"] + replayed["gemm"] < 10
    assert (eager["sync"], replayed["sync"], replayed["bytes_d2h"], replayed["replay"]) == (0, 0, 0, 1)


def drifting(real):
    def replayed(graph, sides):
        output = real(graph, sides)
        drifting.learner.weights[0].data.mul_(3)
        return output

    return replay._Captured, "replay", replayed


def stale(real):
    return replay._Captured, "replay", lambda graph, sides: real(graph, graph.inputs if graph.trials else sides)


def waiting(_):
    """A step that reads a value on the host, which no capture allows."""
    clip = torch.nn.utils.clip_grad_norm_

    def clip_and_read(*given, **more):
        (norm := clip(*given, **more)).item()
        return norm

    return torch.nn.utils, "clip_grad_norm_", clip_and_read


@pytest.mark.parametrize(("broken", "why"), [(drifting, "differed"), (stale, "differed"), (waiting, "not be captured")])
def test_the_trial_catches_a_broken_graph_and_the_run_is_right(monkeypatch, broken, why):
    Path("words.txt").write_text("".join(f"{number * 7919 % 9000 + 1000}\n" for number in range(60)))
    words = [
        *tiny("reverse", "--steps", 5, "--device", "cuda"),
        *sets(validations=1, dropout=0.1, batch_tokens=60, cuda_graphs=True),
    ]
    words[words.index("--data") + 1] = "words.txt"
    sound, step = train(words, name="sound"), loop.train_step

    def noting_the_learner(learner, *given, **more):
        drifting.learner = learner
        return step(learner, *given, **more)

    monkeypatch.setattr(loop, "train_step", noting_the_learner)
    monkeypatch.setattr(*broken(replay._Captured.replay))
    run = train(words, name="broken")
    assert run.history.state == "finished", run.history.ended
    assert not [note for note in sound.history.notes if "CUDA" in note]
    [note] = [note for note in run.history.notes if "CUDA" in note]
    assert note.startswith("Training goes on without CUDA graphs") and why in note
    close(run, sound)


def test_a_model_that_overflows_in_fp16_trains_in_fp32(monkeypatch):
    def overflowing(settings, tokenizer):
        network = build(settings, tokenizer)
        network.decoder.blocks[0].feed_forward.up.weight.data *= 1e6
        return network

    build = loop.models.build
    monkeypatch.setattr(loop.models, "build", overflowing)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda *_: (7, 5))
    history = train(tiny("reverse", "--steps", 2, "--device", "cuda", *sets(learning_rate=1e-9))).history
    assert (history.state, history.began.precision) == ("finished", "fp32"), history.ended
    assert any("trains in fp32" in note for note in history.notes)
