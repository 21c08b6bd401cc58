"""`import seqdeck`."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import fields
from pathlib import Path

import pytest

import seqdeck
from seqdeck.engine.data.sets import read_sets
from seqdeck.engine.decoding.options import Options
from seqdeck.search import Search
from seqdeck.workflows.files import as_sets
from tests.support.commands import seqdeck as command
from tests.support.toy import PAIRS, toy_file

PAGE = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")


def script(code):
    """Run with no guard, in a folder that has files named as our own folders are."""
    for name in ("engine", "export", "tui"):
        Path(f"{name}.py").write_text("raise SystemExit('the wrong one')")
    Path("script.py").write_text(code, encoding="utf-8")
    return subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, timeout=300)


def test_the_manuals_examples_run():
    done = script("\n".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)))
    assert (done.returncode, done.stderr) == (0, "")
    run = seqdeck.Run("dates")
    assert (run.state, run.history.step, [one.name for one in seqdeck.runs()]) == ("finished", 40, ["dates"])
    assert seqdeck.load(Path("dates-bundle")).task == "translate"
    assert "exact match" in run._repr_html_()


def test_importing_loads_nothing_heavy_and_answering_no_torch():
    code = """import sys, seqdeck
assert "numpy" not in sys.modules
for task in ("reverse", "translate", "continue", "tag"):
    seqdeck.load(task)("Ein Hund. Eine Frau.", max_tokens=3)
assert not {"torch", "transformers", "spacy", "nltk", "rich"} & set(sys.modules)"""
    done = script(code)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize("task", ["reverse", "translate", "continue", "tag"])
def test_it_answers_as_the_command_does_alone_batched_streamed_and_from_threads(task):
    model, texts = seqdeck.load(task), [*(source for source, _ in PAIRS), "Ba\u0308r"]
    search = {"seed": 3, "max_tokens": 12}
    wanted = command(task, *texts, "--json", "--seed", 3, "--max-tokens", 12).records
    assert [answer.record() for answer in model(iter(texts), **search)] == wanted
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: model(text, **search).record(), texts * 4)) == wanted * 4
    assert list(model.stream(texts[0], **search))[-1].record() == wanted[0]
    assert model([]) == []


def test_it_scores_as_the_command_does():
    wanted = command("eval", "translate", "--data", toy_file("translate"), "--beam", 2, "--json").records[0]
    assert seqdeck.evaluate("translate", data=toy_file("translate"), beam=2) == wanted
    assert seqdeck.evaluate(seqdeck.load("translate"), data=PAIRS, beam=2)["bleu"] == wanted["bleu"]


@pytest.mark.parametrize(
    ("task", "data", "examples"),
    [
        ("translate", [("source", "target"), ('a\t"b', "=1")], [("source", "target"), ('a "b', "=1")]),
        ("translate", [{"target": "dog", "source": "Hund"}], [("Hund", "dog")]),
        ("tag", [[("New York", "X"), ("1/2", "NUM")]], [("New\xa0York 1/2", "X NUM")]),
        ("continue", ("one, two", "  three"), [("one, two", ""), ("  three", "")]),
    ],
)
def test_examples_in_memory_are_read_as_they_are(task, data, examples):
    with as_sets(task, data) as (files, _):
        assert [example[:2] for example in read_sets(task, files)[0].examples] == examples


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: seqdeck.load("tag")(None), "takes text"),
        (lambda: seqdeck.load("tag")(["a", 3]), "takes text"),
        (lambda: seqdeck.load("reverse")("a" * 999), "longer than"),
        (lambda: seqdeck.load("reverse")("a", beams=2), "Did you mean beam"),
        (lambda: seqdeck.load("reverse")("a", beam="2"), "type int"),
        (lambda: seqdeck.load("reverse", device="gpu"), "auto, cpu"),
        (lambda: seqdeck.train("revers"), "Did you mean reverse"),
        (lambda: seqdeck.train("reverse", steps=1.5), "no number of steps"),
        (lambda: seqdeck.train("reverse", settings={"width": 63}), "multiple"),
        (lambda: seqdeck.train("continue", data=["a.txt", "b.txt"]), "no file a.txt"),
        (lambda: seqdeck.train("translate", data=[("a", "b"), ("c",)]), "number 2"),
        (lambda: seqdeck.train("translate", data=[]), "not empty"),
        (lambda: seqdeck.evaluate("tag", data="none.txt"), "none.txt"),
        (lambda: seqdeck.Run("none"), "no run"),
    ],
)
def test_bad_input_raises_our_own_error_and_starts_nothing(call, message):
    with pytest.raises(seqdeck.SeqdeckError, match=message):
        call()
    assert seqdeck.runs() == []


def test_a_run_that_fails_raises_its_error():
    Path("odd.txt").write_text("a/DET\nthe/DET dog\n")
    with pytest.raises(seqdeck.SeqdeckError, match=r"failed: .*line 2"):
        seqdeck.train("tag", data="odd.txt")


def test_a_notebook_shows_text_as_text():
    drawn = seqdeck.load("reverse")(">b<\x1b")._repr_html_()
    assert "&lt;" in drawn and "<b>" not in drawn and "\x1b" not in drawn


def test_the_keywords_are_the_search_options():
    assert list(Search.__annotations__) == [*(option.name for option in fields(Options) if option.metadata), "split"]
