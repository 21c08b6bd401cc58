import csv
import json
import os
import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

import seqdeck as api
from seqdeck.engine.runs.run import Run
from seqdeck.tui.views.run_list import grouped
from seqdeck.workflows import launch
from tests.support.commands import SEQDECK, seqdeck
from tests.support.experiments import block, fitted_run, fitted_spec, pronunciations
from tests.support.toy import toy_file
from tests.support.training import look, same_weights, sets, tiny, train, until, work


@pytest.fixture
def in_process(monkeypatch):
    """Runs train in this process, which has PyTorch loaded."""
    monkeypatch.setattr(launch, "_spawn", lambda run, spec: work(Run(run.name), spec))


def test_the_manual_goes_from_a_file_to_a_table_with_significance(in_process):
    for seed, (part, count) in enumerate({"train": 60, "dev": 4, "test": 10}.items()):
        pronunciations(f"fre_{part}.tsv", count, seed)
    small = " ".join(["--steps 2", *sets(width=16, encoder_layers=1, decoder_layers=1, validations=1)])
    commands = [shlex.split(line.replace("--steps 2000", small)) for line in block("experiments.md", "sh").splitlines()]
    swept, table, records, runs = results = [seqdeck(*words[1:]) for words in commands]
    assert [one.status for one in results] == [0] * 4, [one.err for one in results]
    assert re.search(r"dropout +runs +validation exact match +± std\n0 +2 .*\n0.25 +2 ", swept.out)
    assert re.search(r"exact match +fre-0-s0 +\S+% +\S+% to \S+%\n +fre-0.25-s0 .* [01]\.\d{4}", table.out)
    assert ["p_value" in record for record in records.records] == [False, True, True, True]
    assert records.records == api.compare(api.Sweep("fre").runs, data="fre_test.tsv")
    rows = list(csv.DictReader(runs.lines))
    assert {(row["settings.dropout"], row["seed"]) for row in rows} == {(d, s) for d in ("0.0", "0.25") for s in "01"}
    assert len({row["data_hash"] for row in rows}) == 1 and all(row["best.exact_match"] for row in rows)

    other = train(tiny("tag", "--steps", 1))
    sides, together = zip(*grouped([Run("fre-0-s0"), other, Run("fre-0-s1"), Run("fre-0.25-s0")]), strict=True)
    assert sides == ("┌", "│", "└", "") and together[-1] is other
    other.delete()

    began = [run.history.launched for run in api.runs()]
    assert seqdeck(*commands[0][1:]).out == swept.out and [run.history.launched for run in api.runs()] == began
    assert "started with other settings" in seqdeck(*commands[0][1:], "--set", "clip=2").err
    assert seqdeck("rm", "fre").status == 0 and api.runs() == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--vary", "widht=8"], "Did you mean width"),
        (["--vary", "width=32,33"], "multiple of"),
        (["--vary", "width"], "KEY=A,B"),
        (["--vary", "steps=1,x"], "no number of steps"),
        (["--seeds", 2000], "at most 1,000"),
        (["--metric", "blue"], "no metric"),
    ],
)
def test_a_sweep_is_checked_before_any_run_starts(words, message):
    result = seqdeck("sweep", *tiny("reverse"), "--name", "grid", *words)
    assert (result.status, message in result.err, Run.all()) == (2, True, [])


@pytest.mark.slow
def test_a_killed_sweep_resumes_to_the_weights_of_unbroken_runs():
    words = tiny("tag", "--steps", 200, "--threads", 1, "--device", "cpu")
    with subprocess.Popen([SEQDECK, "sweep", *words, "--name", "grid", "--seeds", "2"]) as sweeping:
        until(lambda: (run := Run.find("grid-s0")) and run.last.exists())
        sweeping.kill()
    os.kill(look("grid-s0").history.launched.pid, signal.SIGKILL)
    until(lambda: not Run("grid-s0").is_live)
    assert seqdeck("resume", "grid", "--detach").status == 0
    assert seqdeck("watch", "grid").status == 0
    assert len(api.Sweep("grid").table[0]["runs"]) == 2
    assert same_weights(look("grid-s0"), train(words))


def test_the_stored_config_repeats_a_run_and_the_last_checkpoint_can_be_scored():
    small = sets(width=16, encoder_layers=1, decoder_layers=1, validations=1)
    flags = ["--steps", 3, "--seed", 5, "--metric", "cer", "--tensorboard", "curves", *small]
    first = fitted_run("translate", "--data", pronunciations("g2p.tsv"), "--valid", "g2p.tsv", *flags)
    again = fitted_run("--config", first.config, name="again")
    assert same_weights(first, again) and again.history.best.metric == "cer"
    assert fitted_spec("--config", first.config, "--seed", 0, "--set", "width=8").seed == 0
    [curves] = Path("curves/run").iterdir()
    assert b"train/loss" in curves.read_bytes() and b"validation/cer" in curves.read_bytes()
    last = json.loads(seqdeck("eval", "run", "--data", "g2p.tsv", "--checkpoint", "last", "--json").out)
    assert last["perplexity"] == pytest.approx(first.history.validations[-1].metrics["perplexity"], rel=1e-4)
    assert (last["model"], last["data"], last["search"]) == ("run", "g2p.tsv", {}) and last["errors"]


def test_a_config_names_files_beside_it_and_its_mistakes_are_named():
    Path("own").mkdir()
    for part in ("train", "dev"):
        pronunciations(f"own/fre_{part}.tsv")
    Path("own/c.toml").write_text(block("experiments.md", "toml"), encoding="utf-8")
    spec = fitted_spec("--config", "own/c.toml")
    assert (spec.data, spec.budget.steps) == ([[str(Path("own/fre_train.tsv").absolute())]], 2000)
    mistakes = {"width = 3": "under [set]", "steps = 'x'": "must be a number", "[": "as TOML", "": "Name a task"}
    for text, message in mistakes.items():
        Path("bad.toml").write_text(text, encoding="utf-8")
        assert message in seqdeck("train", "--config", "bad.toml").err


def test_models_of_two_tasks_are_not_compared():
    assert "cannot be compared" in seqdeck("eval", "tag", "reverse", "--data", toy_file("tag")).err
