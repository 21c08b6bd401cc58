"""Answers on CUDA: that they are the CPU's, what they cost, and that each fast path's trial catches it when broken."""

import numpy as np
import pytest

import seqdeck as library
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import SeqdeckError
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime import graph, loading, replay, rewriting
from seqdeck.export.runtime.loading import load
from tests.support.commands import seqdeck
from tests.support.gpu import counting
from tests.support.models import ask, exact
from tests.support.toy import PAIRS

pytestmark = pytest.mark.gpu
SEARCHES = [
    {"temperature": 0},
    {"temperature": 0.8},
    {"top_k": 5},
    {"top_p": 0.9},
    {"nucleus": 0.9},
    {"beam": 4},
    {"beam": 3, "no_repeat": 2, "repetition_penalty": 1.5},
]
GREEDY = {"temperature": 0, "max_tokens": 12}
GENERATORS = ["reverse", "translate", "continue"]


def on_cuda(name):
    return load(Bundle.find(name), "cuda")


def answers_as_the_cpu_does(loaded, times=6):
    name = loaded.bundle.name
    texts = [TASKS[name].example] * times + [TASKS[name].example[::-1], "Ein Hund"]
    return all(ask(loaded.model, text, **GREEDY).output == ask(exact(name), text, **GREEDY).output for text in texts)


def uses(loaded):
    return sum(fast.uses for fast in loaded.model.network.graphs.fast_paths)


@pytest.fixture(autouse=True)
def early_captures(monkeypatch):
    monkeypatch.setattr(replay, "EAGER_RUNS", 2)


@pytest.fixture
def sessions(monkeypatch):
    """The providers of each session that is opened."""
    opened, real = [], graph.ort.InferenceSession
    monkeypatch.setattr(graph.ort, "InferenceSession", lambda *a, **k: opened.append(a[2]) or real(*a, **k))
    return opened


@pytest.mark.parametrize("name", TASKS)
def test_each_search_on_cuda_answers_as_on_the_cpu(name):
    loaded, task = on_cuda(name), TASKS[name]
    assert loaded.provider.startswith("CUDA")
    for search in SEARCHES:
        texts, options = [task.example, task.example[:7], "Ein Hund"], Options(seed=0, max_tokens=20, **search)
        on_gpu, on_cpu = (task.answer(model, texts, options) for model in (loaded.model, exact(name)))
        assert [answer.output for answer in on_gpu] == [answer.output for answer in on_cpu], search
    assert not loaded.note


def test_an_answer_opens_only_the_graphs_that_it_needs_once(sessions):
    model = on_cuda("translate").model
    ask(model, "Ein Hund rennt.", beam=1)
    assert len(sessions) == 2
    model.task.answer(model, [source for source, _ in PAIRS], Options(beam=3))
    assert len(sessions) == 4 and all(providers[0][0] == graph.CUDA for providers in sessions)


def test_with_auto_one_text_to_a_small_model_is_answered_on_the_cpu_and_all_else_on_cuda(monkeypatch):
    assert "· CPU" in seqdeck("reverse", "abc").err
    assert "· CUDA" in seqdeck("reverse", "abc", "--device", "cuda").err
    assert "· CUDA" in seqdeck("reverse", stdin="abc\n").err
    monkeypatch.setattr(loading, "LARGE", 0)
    assert "· CUDA" in seqdeck("reverse", "abc").err


def test_a_beam_copies_under_a_hundredth_of_its_scores_to_the_host():
    model, texts = on_cuda("translate").model, [source for source, _ in PAIRS] * 8
    with counting() as counts:
        answers = model.task.answer(model, texts, Options(beam=5))
    all_scores = 4 * model.tokenizer.sizes[1] * 5 * sum(len(answer.pieces) for answer in answers)
    assert counts["bytes_d2h"] < all_scores / 100


@pytest.mark.parametrize(("name", "most_launches"), [("reverse", 60), ("translate", 80), ("continue", 120)])
def test_the_launches_and_bytes_of_a_written_token(name, most_launches):
    stepper, token = on_cuda(name).model.stepper, np.array([[5]])
    state = stepper.step(token, stepper.start(np.array([[5, 6, 2]])))[1]
    with counting() as eager:
        stepper.likeliest(token, state, 4)
    assert eager["launch"] + eager["gemm"] <= most_launches and eager["sync"] <= 2 and eager["bytes_d2h"] == 32
    for _ in range(4):
        stepper.likeliest(token, state, 4)
    with counting() as replayed:
        stepper.likeliest(token, state, 4)
    assert (replayed["launch"] + replayed["gemm"], replayed["replay"], replayed["bytes_d2h"]) == (0, 1, 32)


@pytest.mark.parametrize("name", GENERATORS)
def test_replayed_steps_answer_as_the_cpu_does(name):
    loaded = on_cuda(name)
    assert answers_as_the_cpu_does(loaded) and not loaded.note and uses(loaded)


def test_a_replay_leaves_alone_a_state_that_is_still_held():
    loaded, token = on_cuda("reverse"), np.array([[5]])
    stepper = loaded.model.stepper
    start = stepper.start(np.array([[5, 6, 2]]))
    for _ in range(10):
        held = stepper.step(token, start)[1]
    before, replays = held["keys_0"].numpy().copy(), uses(loaded)
    for _ in range(6):
        stepper.step(token + 1, start)
    assert np.array_equal(held["keys_0"].numpy(), before) and uses(loaded) > replays > 0


def stale(real):
    """A graph that goes on reading what it was captured with."""
    filled = set()

    def fill(buffer, value):
        if buffer not in filled:
            real(buffer, value)
        filled.add(buffer)

    return fill


@pytest.mark.parametrize(("broken", "why"), [(stale, "differed"), (lambda _: lambda *_: 1 / 0, "not be captured")])
def test_the_trial_catches_a_broken_replay(monkeypatch, broken, why):
    monkeypatch.setattr(replay._Buffer, "fill", broken(replay._Buffer.fill))
    loaded = on_cuda("translate")
    assert answers_as_the_cpu_does(loaded)
    assert loaded.note.startswith("Answers do without CUDA graphs") and why in loaded.note


def test_the_command_and_the_library_tell_of_a_trial_that_fails_during_their_answers(monkeypatch):
    monkeypatch.setattr(replay, "_array", lambda value, real=replay._array: real(value) + 1)
    result = seqdeck("reverse", "--batch-size", 1, stdin="abc\n" * 4)
    assert result.out == "cba\n" * 4 and result.err.count("Answers do without CUDA graphs") == 1
    model = library.load("reverse")
    with pytest.warns(library.SeqdeckWarning, match="without CUDA graphs"):
        assert {model("abc").output for _ in range(4)} == {"cba"}


@pytest.mark.parametrize("name", TASKS)
def test_a_large_model_answers_in_fp16_unless_it_is_told_to_be_exact(monkeypatch, name):
    monkeypatch.setattr(loading, "LARGE", 0)
    loaded = on_cuda(name)
    assert answers_as_the_cpu_does(loaded, times=8) and not loaded.note and uses(loaded)
    monkeypatch.setenv("SEQDECK_EXACT", "1")
    assert not on_cuda(name).model.network.graphs.fast_paths


@pytest.mark.parametrize(("operator", "why"), [("Neg", "differed"), ("Log", "overflowed"), ("Nothing", "not be run")])
def test_the_trial_catches_broken_fp16(monkeypatch, operator, why):
    def broken(model):
        real(model)
        last = [node for node in model.graph.node if node.input[:1] and node.input[0].endswith("/product")][-1]
        last.output[0], scores = "unbroken", last.output[0]
        model.graph.node.add(op_type=operator, input=["unbroken"], output=[scores])

    real = rewriting.to_fp16
    monkeypatch.setattr(rewriting, "to_fp16", broken)
    monkeypatch.setattr(loading, "LARGE", 0)
    loaded = on_cuda("translate")
    assert answers_as_the_cpu_does(loaded, times=1)
    assert loaded.note.startswith("Answers do without fp16") and why in loaded.note


def test_an_overflow_after_the_trial_is_answered_in_fp32(monkeypatch):
    monkeypatch.setattr(loading, "LARGE", 0)
    loaded = on_cuda("translate")
    assert answers_as_the_cpu_does(loaded, times=1) and uses(loaded)
    [fast] = loaded.model.network.graphs.fast_paths
    fast._fp16 = lambda *_: {"overflow": np.array([[np.nan]])}
    assert answers_as_the_cpu_does(loaded, times=1) and "overflowed" in loaded.note


def test_exhausted_memory_names_the_flag(monkeypatch):
    def exhausted(*_):
        raise RuntimeError("Failed to allocate memory for requested buffer of size 1073741824")

    model = on_cuda("reverse").model
    monkeypatch.setattr(graph.Graph, "_run_bound", exhausted)
    with pytest.raises(SeqdeckError, match="--batch-size"):
        ask(model, "abc")


def test_a_damaged_bundle_is_not_blamed_on_the_gpu(monkeypatch):
    other = exact("translate").tokenizer
    monkeypatch.setattr(Bundle, "tokenizer", lambda _: other)
    with pytest.raises(SeqdeckError, match="is damaged"):
        on_cuda("reverse")
