import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine import hardware
from seqdeck.engine.data.running_text import is_running, passages_of
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers import Symbols, load_tokenizer
from tests.support.commands import seqdeck
from tests.support.experiments import fitted_run, fitted_spec, pronunciations, words
from tests.support.toy import toy_file
from tests.support.training import sets

PLAY = "".join(f"{name}:\n    So be it, and\n    so farewell\n\n" for name in ["ANNE", "JOHN"] * 300)


def test_words_and_their_sounds_are_cut_into_letters_and_symbols(tmp_path):
    spec = fitted_spec("translate", "--data", pronunciations("g2p.tsv"), "--set", "width=32", "--steps", 7)
    assert (spec.settings.tokens, spec.metric, spec.settings.model.dropout) == ("symbols", "exact_match", 0.25)
    assert (spec.settings.model.width, spec.budget.steps) == (32, 7)
    assert "symbol between spaces" in spec.chosen[0] and "dropout=0.25" in spec.chosen[0]
    pairs = [line.split("\t") for line in Path("g2p.tsv").read_text(encoding="utf-8").splitlines()]
    Symbols.fit_pairs(*zip(*pairs, strict=True)).save(tmp_path)
    tokenizer = load_tokenizer(tmp_path)
    assert tokenizer.source_pieces("cab") == ["c", "a", "b"]
    assert tokenizer.pieces(tokenizer.encode(["t͡ʃ ɑ̃ b"])[0]) == [" t͡ʃ", " ɑ̃", " b"]


def test_a_bundle_of_features_is_cut_into_features_and_its_lemma_into_letters():
    lemmas = words(60)
    sources = [f"{lemma} {['V;PST;2', 'N;PL'][at % 2]}" for at, lemma in enumerate(lemmas)]
    tokenizer = Symbols.fit_pairs(sources, [f"{lemma}e" for lemma in lemmas])
    assert tokenizer.source_pieces("ab do V;PL;2") == [" ", "a", "b", " ", "d", "o", " V", ";PL", ";2"]
    assert tokenizer.unseen("ab V;FUT;2") == [";FUT"]


def test_sentences_a_corpus_another_preset_and_a_vocabulary_keep_their_settings():
    g2p = ["--data", pronunciations("g2p.tsv")]
    for flags in (["--data", toy_file("translate")], [], [*g2p, "--preset", "tiny"], [*g2p, "--set", "vocabulary=500"]):
        spec = fitted_spec("translate", *flags)
        assert (spec.settings.tokens, spec.chosen, spec.metric) == ("subwords", [], None)
        assert spec.budget == TASKS["translate"].preset(spec.preset).budget


@pytest.mark.parametrize(
    ("text", "running"),
    [
        (PLAY, True),
        ("def f(x):\n    return x\n" * 20, True),
        ("words that were wrapped at a margin, and that go on in the line\n" * 20, True),
        ("\n".join(words(50)), False),
        ("A passage on each line.\n" * 20, False),
        ("A title with a blank line after it\n\n" * 20, False),
        ("One sentence.\nAnd another.\n\n" * 20, False),
    ],
    ids=range(7),
)
def test_running_text_is_told_from_a_passage_a_line(text, running):
    assert is_running(text.split("\n")) == running


@given(st.lists(st.sampled_from(["", " ", "\tx", "  a b ", "y" * 900]), max_size=30))
def test_passages_add_up_to_the_text(lines):
    assert "".join(passages_of(["first", *lines])) == "\n".join(["first", *lines]).rstrip()


def test_line_breaks_and_indentation_are_learnt_and_written():
    Path("play.txt").write_text(PLAY, encoding="utf-8")
    run = fitted_run("continue", "--preset", "tiny", "--data", "play.txt", "--steps", 80, *sets(validations=1))
    assert "running text" in run.history.notes[0] and "--format text" in run.spec.command
    asked, speech = ["continue", "--model", "run", "--temperature", 0], "ANNE:\n    So be it, and\n    so farewell\n\n"
    assert seqdeck(*asked, "ANNE:").out.startswith(speech)
    assert seqdeck(*asked, "ANNE:\n    So").out.startswith(speech)
    [line] = seqdeck(*asked, stdin="ANNE:\n").lines
    assert line.startswith(speech.replace("\n", r"\n"))
    assert json.loads(seqdeck("eval", "run", "--data", "play.txt", "--json").out)["examples"] < 20
    assert fitted_spec("continue", "--data", "play.txt", "--format", "lines").chosen == []


@pytest.mark.parametrize(("bf16", "minutes", "width"), [(True, 1, 128), (True, 2, 192), (False, 2, 128)])
def test_a_short_run_on_a_cpu_gets_a_smaller_translator(monkeypatch, bf16, minutes, width):
    monkeypatch.setattr(hardware, "has_bf16", lambda: bf16)
    flags = ["translate", "--minutes", minutes, "--threads", 2, "--device", "cpu"]
    spec = fitted_spec(*flags, "--set", "warmup=7")
    assert (spec.settings.model.width, spec.settings.training.warmup, bool(spec.chosen)) == (width, 7, width == 128)
    assert fitted_spec(*flags, "--set", "heads=3").settings.model.width == 192
