"""`train --from` a pulled model."""

import pytest
import transformers

from seqdeck.engine.decoding.options import Options
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.loading import load
from tests.support.commands import seqdeck
from tests.support.pretrained import save_random
from tests.support.toy import toy_file
from tests.support.training import resumed, same_weights, sets, train


def tuning(task, base, steps):
    data = toy_file(task)
    quick = sets(learning_rate=0.01, validations=1, warmup=1)
    return [task, "--from", base, "--data", data, "--valid", data, "--steps", steps, *quick]


@pytest.mark.parametrize(("task", "kind"), [("continue", "llama"), ("translate", "marian")])
@pytest.mark.models
def test_it_learns_resumes_exactly_and_exports(here, task, kind):
    words = [*tuning(task, here(kind), 20), "--metric", "perplexity"]
    whole = train(words, name="whole")
    assert whole.history.state == "finished", whole.history.ended
    assert whole.history.validations[-1].loss < 0.8 * whole.history.validations[0].loss
    assert same_weights(whole, resumed(train(words, name="broken", stop_at=7)))
    [scored] = seqdeck("eval", "whole", "--data", toy_file(task), "--max-tokens", 5, "--json").records
    assert scored["perplexity"] == pytest.approx(whole.history.best.metrics["perplexity"], rel=0.02)
    card = (Bundle.find("whole").folder / "README.md").read_text()
    assert f"seqdeck pull {kind}" in card and f"--from {kind}" in card


@pytest.mark.parametrize("bare", [False, pytest.param(True, marks=pytest.mark.models)])
def test_a_tagger_gets_a_new_head_for_the_users_tags(here, bare, tmp_path, in_this_process):
    if bare:
        seqdeck("pull", save_random("bert", tmp_path / "bert", head=transformers.AutoModelForMaskedLM))
    run = train(tuning("tag", "bert" if bare else here("bert"), 40))
    assert run.history.state == "finished", run.history.ended
    model = load(Bundle.find("run"), "cpu", 1).model
    assert model.tokenizer.tags == [".", "ADJ", "DET", "NOUN", "VERB"]
    assert run.history.best.metrics["accuracy"] > 0.75
    assert model.task.answer(model, ["The dog runs."], Options())[0].output.startswith("The/DET dog/NOUN runs/")
