from pathlib import Path

import numpy as np
import pytest

import seqdeck as api
from tests.support.commands import seqdeck


def probe(*words, **how):
    return seqdeck("probe", *words, "--device", "cpu", "--threads", 1, **how)


def test_json_has_what_the_api_gives():
    [record] = probe("why", "reverse", "stone", "--method", "gradient", "--json").records
    found = api.load("reverse", device="cpu").probe("why", "stone", method="gradient")
    assert record == found.record()
    assert (record["input"], record["output"], record["source_tokens"][:5]) == ("stone", "enots", list("stone"))
    assert np.shape(record["values"]) == (len(record["ids"]), len(record["source_tokens"]))


def test_minimal_pairs_are_scored_from_flags_a_table_or_a_list():
    Path("words.txt").write_bytes(b"\xef\xbb\xbfcat\r\n\r\ndog\r\n")
    flags = probe("probs", "reverse", "--input", "words.txt", "--target", "tac", "--target", "god", "--json").records
    assert [(one["input"], one["output"], one["log_prob"] > -1) for one in flags] == [
        ("cat", "tac", True),
        ("cat", "god", False),
        ("dog", "tac", False),
        ("dog", "god", True),
    ]
    Path("pairs.csv").write_text("word,good,bad\ncat,tac,god\ndog,god,tac\n")
    assert probe("probs", "reverse", "--input", "pairs.csv", "--columns", "word,bad", "--json").records == flags[1:3]
    Path("targets.txt").write_text("tac\ngod\n")
    assert probe("probs", "reverse", "--targets", "targets.txt", "--json", stdin="cat\ndog\n").records == flags


def test_a_language_model_scores_whole_sentences_from_an_empty_prompt():
    targets = ("--target", "The results are good.", "--target", "The results is good.")
    good, bad = probe("probs", "continue", "", *targets, "--json").records
    assert good["output"] == "The results are good." and good["log_prob"] > bad["log_prob"]


def test_a_bad_item_keeps_its_line_and_fails_the_command():
    result = probe("probs", "tag", "Dogs bark", "Run", "--target", "NOUN VERB", "--json")
    assert (result.status, ["error" in one for one in result.records]) == (1, [False, True])
    assert "item 2: Give a tag" in result.err


def test_a_head_can_be_taken_out_first():
    heads = ("--ablate", 1, 1, "--ablate", 1, 2)
    [record] = probe("probs", "reverse", "stone", *heads, "--json").records
    assert record["output"] == api.load("reverse").without((1, 1), (1, 2))("stone").output != "enots"


def test_it_draws_or_writes_a_picture():
    assert "head 2 of 2" in probe("attention", "reverse", "stone", "--head", 2).out
    assert "L1 H2" in probe("attention", "reverse", "stone", "--grid").out
    assert "parameters" in probe("info", "reverse").out
    assert "\x1b" not in probe("tokens", "reverse", "a\x1b[2J").out
    assert probe("attention", "reverse", "cat", "dog", "--out", "both.svg").status == 0
    assert Path("both.svg").read_text().count("attention weight") == 2


@pytest.mark.parametrize(
    ("words", "why"),
    [
        (("why", "reverse", "a", "--out", "a.png"), "End the name in"),
        (("why", "reverse", "a", "--method", "magic"), "occlusion, gradient"),
        (("why", "reverse", "a", "--grid"), "are for attention"),
        (("why", "reverse", " "), "no text to probe"),
        (("attention", "reverse", "a", "--layer", 7), "no layer 7"),
        (("probs", "reverse", "a", "--ablate", 1, 9), "no head 9"),
        (("probs", "reverse", "--input", "in.csv", "--out", "in.csv"), "would write over"),
        (("learning", "reverse"), "Only a run"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_cause(words, why):
    Path("in.csv").write_text("cat\n")
    result = probe(*words)
    assert (result.status, result.out) == (2, "") and why in result.err
