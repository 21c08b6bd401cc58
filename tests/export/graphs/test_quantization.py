"""The shipped models compute in int8 on a CPU, where the least difference in a sum can change what is rounded."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.numpy import load_file

from seqdeck.engine.data.sets import read_examples
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.distributions import distributions
from seqdeck.engine.tasks import TASKS
from seqdeck.export.bundle.bundle import WEIGHTS, Bundle
from seqdeck.export.runtime.loading import load
from tests.support.models import ask, exact, in_torch, shipped
from tests.support.toy import PAIRS, toy_file

GERMAN, ENGLISH = (" ".join(side * 3).split() for side in zip(*PAIRS, strict=True))


def inputs(task):
    """Of many lengths, so that a batch is padded in many ways."""
    words, sizes = GERMAN if task == "translate" else ENGLISH, range(1, 7 if task == "reverse" else 40, 2)
    return [" ".join(words[start : start + size]) for size in sizes for start in (0, 5)]


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("search", [{"temperature": 0}, {"temperature": 0.9, "seed": 1}, {"beam": 3}], ids=str)
def test_an_answer_does_not_depend_on_its_batch_or_its_thread(task, search):
    model, texts = load(Bundle.find(task), "cpu", 2).model, inputs(task)
    alone = [ask(shipped(task), text, max_tokens=25, split=False, **search) for text in texts]
    for size in (7, 64):
        assert model.task.answer(model, texts, Options(max_tokens=25, split=False, batch_size=size, **search)) == alone


@pytest.mark.parametrize("task", TASKS)
def test_probing_shows_the_answers_own_probabilities_and_those_are_near_the_exact_ones(task):
    answer = ask(shipped(task), TASKS[task].example, temperature=0, max_tokens=30)
    quantized, unquantized = (
        [distribution for distribution in distributions(model, answer) if not distribution.forced][: len(answer.probs)]
        for model in (shipped(task), exact(task))
    )
    assert [distribution.prob for distribution in quantized] == pytest.approx(answer.probs, abs=1e-6)
    assert 0 < np.abs(np.subtract([distribution.prob for distribution in unquantized], answer.probs)).mean() < 0.02


@pytest.mark.parametrize("task", TASKS)
def test_the_standard_graphs_score_as_pytorch_does(task):
    examples = read_examples(task, [Path(toy_file(task))]).examples
    onnx, torch = (TASKS[task].score(one, examples, Options()) for one in (exact(task), in_torch(Bundle.find(task))))
    numbers = {name: value for name, value in torch.metrics.items() if isinstance(value, float)}
    assert TASKS[task].metric.name in numbers
    assert {name: onnx.metrics[name] for name in numbers} == pytest.approx(numbers, rel=1e-4)


@pytest.mark.parametrize("task", TASKS)
def test_no_pair_of_products_overflows_16_bits(task):
    stored = load_file(Bundle.find(task).folder / WEIGHTS).values()
    assert 2 * 255 * max(int(np.abs(weight).max()) for weight in stored if weight.dtype == np.int8) < 2**15


@given(st.lists(st.integers(1, 20), min_size=1, max_size=6), st.integers(1, 8))
@settings(max_examples=15)
def test_prompts_of_any_lengths_join_and_leave_a_batch_unchanged(sizes, limit):
    model, texts = shipped("continue"), list(dict.fromkeys(" ".join(ENGLISH[:size]) for size in sizes))
    options = {"seed": 3, "max_tokens": limit, "min_tokens": 2, "no_repeat": 2}
    assert model.task.answer(model, texts, Options(**options)) == [ask(model, text, **options) for text in texts]


def test_prompts_of_unequal_length_share_their_steps():
    model, texts = shipped("continue"), [" ".join(ENGLISH[:size]) for size in range(2, 12)]
    with patch.object(model.stepper, "step", wraps=model.stepper.step) as step:
        model.task.answer(model, texts, Options(temperature=0, min_tokens=30, max_tokens=30))
    assert max(len(call.args[0]) for call in step.call_args_list) == len(texts)
