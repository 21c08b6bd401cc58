"""`seqdeck eval`."""

import math
from pathlib import Path

import pytest
import sacrebleu

from seqdeck.engine.data.ragged import Ragged
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tokenizers.special import BOS
from tests.support.commands import seqdeck
from tests.support.models import shipped
from tests.support.toy import LINES, PAIRS, toy_file
from tests.support.training import tiny, train


def metrics(*words):
    result = seqdeck("eval", *words, "--json")
    assert result.status == 0, result.err
    return result.records[0]


@pytest.mark.parametrize("task", TASKS)
def test_batch_size_changes_no_metric_and_the_backend_only_by_int8s_rounding(task):
    ways = (["--batch-size", 1], ["--batch-size", 7], ["--backend", "torch"])
    first, batched, in_torch = (metrics(task, "--data", toy_file(task), *way) for way in ways)
    numbers = {name: value for name, value in first.items() if isinstance(value, int | float)}
    assert numbers["examples"] == 5 and TASKS[task].metric.name in numbers
    assert batched == first
    if task == "translate":  # one close choice among five sentences moves the scores of text by a third
        numbers = {name: numbers[name] for name in ("examples", "overlap", "perplexity")}
    assert {name: in_torch[name] for name in numbers} == pytest.approx(numbers, rel=0.05)


def test_bleu_is_sacrebleus_on_what_translate_prints():
    found = metrics("translate", "--data", toy_file("translate"), "--beam", 3, "--predictions", "out.tsv")
    sources, references = zip(*PAIRS, strict=True)
    outputs = seqdeck("translate", *sources, "--beam", 3).lines
    assert found["bleu"] == sacrebleu.corpus_bleu(outputs, [references]).score
    assert found["chrf"] == sacrebleu.corpus_chrf(outputs, [references]).score
    assert "case:mixed" in found["signature"] and "tok:13a" in found["signature"]
    rows = [line.split("\t") for line in Path("out.tsv").read_text(encoding="utf-8").splitlines()]
    assert rows[1:] == [list(row) for row in zip(sources, references, outputs, strict=True)]
    assert "exists already" in seqdeck("eval", "translate", "--predictions", "out.tsv").err


def test_bits_and_perplexity_count_real_tokens_on_gold_prefixes():
    model, nats, count = shipped("continue"), 0.0, 0
    for ids in model.tokenizer.encode(LINES["continue"]):
        log_probs, _ = model.network.step(
            Ragged.of([[BOS, *ids]]).padded(), model.network.start(Ragged.of([()]).padded())
        )
        nats, count = nats - log_probs[0, range(len(ids)), ids].sum(), count + len(ids)
    found = metrics("continue", "--data", toy_file("continue"))
    assert found["perplexity"] == pytest.approx(math.exp(nats / count), rel=1e-4)
    assert found["bits_per_char"] == pytest.approx(nats / math.log(2) / len("".join(LINES["continue"])), rel=1e-4)


def test_a_taggers_report_has_its_confusions_and_worst_examples():
    Path("data.txt").write_text("The/DET dog/VERB slept/VERB ./.\nThe/DET zorblaxes/NOUN slept/VERB ./.\n")
    found = metrics("tag", "--data", "data.txt")
    assert (found["accuracy"], found["unseen_accuracy"]) == (7 / 8, 1)
    assert found["confusions"] == [{"tag": "VERB", "taken_for": "NOUN", "words": 1}]
    shown = seqdeck("eval", "tag", "--data", "data.txt").out
    assert "87.50%" in shown and "The/DET dog/NOUN" in shown.partition("The worst examples")[2]


def test_a_brown_tagger_is_scored_on_conllu_through_the_mapping():
    words = [("Anna", "PROPN"), ("is", "AUX"), ("happy", "ADJ"), (".", "PUNCT")]
    Path("ud.conllu").write_text("".join(f"{at}\t{w}\t_\t{t}" + "\t_" * 6 + "\n" for at, (w, t) in enumerate(words, 1)))
    result = seqdeck("eval", "tag", "--data", "ud.conllu", "--json")
    assert result.records[0]["accuracy"] == 1 and "PROPN → NOUN" in result.err
    Path("penn.txt").write_text("The/DT dog/NN\n")
    assert "another tag set" in seqdeck("eval", "tag", "--data", "penn.txt").err


def test_scoring_the_training_file_is_called_out():
    train(tiny("reverse", "--steps", 2))
    assert "4 of these 5 inputs are in the model's training data" in seqdeck("eval", "run", "--data", "reverse.txt").err


def test_the_lstm_translator_is_also_scored_on_its_own_words():
    train([*tiny("translate", "--steps", 5), "--preset", "lstm", "--set=width=8", "--set=validations=1"])
    assert {"own_words_perplexity", "lowercase_bleu"} < metrics("run", "--data", "translate.txt").keys()


def test_the_shipped_reverser_on_random_strings():
    found = metrics("reverse")
    assert found["exact_match"] >= 0.995
    assert found["by_length"][-1]["length"] == "225-256"


@pytest.mark.corpora
@pytest.mark.parametrize(
    ("task", "corpus", "metric", "goal"),
    [
        ("reverse", "wordnet", "exact_match", 0.995),
        ("translate", "multi30k", "bleu", 36),
        ("continue", "arxiv", "bits_per_char", 1.25),
        ("tag", "brown", "accuracy", 0.982),
    ],
)
def test_the_shipped_models_on_their_test_parts(task, corpus, metric, goal):
    found = metrics(task, "--corpus", corpus, "--threads", 1)[metric]
    assert found >= goal if TASKS[task].metric.higher_is_better else found <= goal
