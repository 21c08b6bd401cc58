"""Small random models of transformers on CUDA, also taken for as large as real ones are."""

from pathlib import Path

import pytest
from torch.utils._python_dispatch import _disable_current_modes

from seqdeck.engine.decoding.options import Options
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime import loading
from tests.support.toy import toy_file
from tests.support.training import sets, train

pytestmark = pytest.mark.gpu


def pulled(kind):
    from tests.support.pretrained import converted, save_random

    with _disable_current_modes():  # the exporter cannot trace through the simulated GPU
        return converted(save_random(kind, Path("source")), Path("pulled").absolute())


@pytest.mark.parametrize("kind", ["gpt2", "llama", "t5", "bert"])
def test_it_answers_as_on_the_cpu_in_fp32_and_in_fp16(monkeypatch, kind):
    on_cpu, texts = pulled(kind), ["The potato comes from", "Once upon a time"]
    for large, tolerance in ((loading.LARGE, 1e-4), (0, 1e-2)):
        monkeypatch.setattr(loading, "LARGE", large)
        loaded = loading.load(Bundle.open(Path("pulled")), "cuda")
        for options in [Options(beam=3, max_tokens=4), *[Options(temperature=0, max_tokens=4)] * 8]:
            ours, theirs = (model.task.answer(model, texts, options)[0] for model in (loaded.model, on_cpu))
            assert ours.probs == pytest.approx(theirs.probs, abs=tolerance)
            assert ours.output == theirs.output or not large  # a random model's tokens are all but tied
        fast_paths = loaded.model.network.graphs.fast_paths
        assert not loaded.note and len(fast_paths) <= 1 and (large or fast_paths[0].uses)


@pytest.mark.usefixtures("short_answers")
@pytest.mark.parametrize("kind", ["gpt2", "t5", "bert"])
def test_it_is_fine_tuned_on_cuda(kind):
    task = pulled(kind).task.name
    data = ["--data", toy_file(task), "--valid", toy_file(task)]
    run = train(
        [task, "--from", Path("pulled").absolute(), *data, "--steps", 2, "--device", "cuda", *sets(validations=1)]
    )
    assert (run.history.state, run.history.began.device[:4]) == ("finished", "cuda"), run.history.ended
    assert run.history.validations[-1].loss < run.history.validations[0].loss
