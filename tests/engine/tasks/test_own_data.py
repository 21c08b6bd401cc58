"""Models that were trained on a user's data: what stands around them, what picks their best, and what they store."""

import json
import random
from pathlib import Path

import pytest

from seqdeck.engine.tasks.metrics.entities import entity_scores
from seqdeck.engine.tasks.metrics.pairs import pair_scores
from seqdeck.export.bundle.bundle import Bundle
from tests.support.commands import seqdeck
from tests.support.toy import LINES
from tests.support.training import sets, train


def trained(task, lines, *words, name="run", preset="tiny"):
    Path(f"{name}.txt").write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    run = train([task, "--preset", preset, "--data", f"{name}.txt", "--valid", f"{name}.txt", *words], name=name)
    assert run.history.state == "finished", run.history.ended
    return run


def scores(*words):
    return seqdeck("eval", *words, "--json").records[0]


def test_a_model_of_dates_is_asked_and_is_judged_by_exact_match():
    dates = ["24.02.1993\t1993-02-24", "01.11.2004\t2004-11-01", "7/4/1776\t1776-07-04"]
    run = trained("translate", dates, "--steps", 100, *sets(dropout=0))
    assert seqdeck("translate", "--model", "run", "24.02.1993").out == "1993-02-24\n"
    assert run.history.best.metric == "exact_match"
    assert scores("run", "--data", "run.txt")["exact_match"] == 1
    declared = json.loads((Bundle.find("run").folder / "manifest.json").read_text())["text"]
    assert not any(declared[step] for step in ("split_sentences", "truecase", "keep_margins", "check_copies"))


def test_a_model_that_writes_nothing_is_scored_as_empty(monkeypatch):
    from seqdeck.engine.tasks.translate import Translate

    monkeypatch.setattr(Translate, "pieces", staticmethod(lambda *_: []))
    Path("same.tsv").write_text("Berlin liegt in Europa.\tBerlin lies in Europe.\n")
    assert scores("translate", "--data", "same.tsv")["chrf"] == 0
    result = seqdeck("translate", "Berlin liegt in Europa.")
    assert result.out == "\n" and "wrote nothing" in result.err


def test_a_fine_tuned_model_inherits_its_bases_processing_and_training_data():
    trained("translate", LINES["translate"], "--steps", 1, name="base")
    Path("dates.tsv").write_text("1.2.2003\t2003-02-01\n4.5.2006\t2006-05-04\n")
    train(["translate", "--from", "base", "--data", "dates.tsv", "--steps", 1], name="tuned")
    assert Bundle.find("tuned").manifest.text == Bundle.find("base").manifest.text
    assert Bundle.find("tuned").manifest.text.split_sentences
    assert seqdeck("export", "tuned", "--out", "out").status == 0
    assert scores("./out", "--data", "base.txt")["overlap"] == 5
    seqdeck("rm", "tuned")
    assert "could not be counted" in seqdeck("eval", "./out", "--data", "base.txt", "--json").err


def test_a_shipped_model_knows_its_training_data():
    Path("seen.tsv").write_text("Ich bin müde.\tI am tired.\nDas Zebra bügelt Nudeln.\tThe zebra irons pasta.\n")
    assert scores("translate", "--data", "seen.tsv")["overlap"] == 1


@pytest.mark.parametrize(
    ("references", "tokenizer"),
    [
        (["现在，老师们买汽车！"], "zh"),
        (["私はりんごを食べます。"], "char"),
        (["ฉันกินข้าวที่บ้าน"], "char"),
        (["ging"], "13a"),
    ],
)
def test_right_answers_have_bleu_100_in_any_script(references, tokenizer):
    found = pair_scores(references, references)
    assert found["bleu"] == pytest.approx(100) and f"tok:{tokenizer}" in found["signature"]


def test_error_rates_are_shares_of_the_reference():
    found = pair_scores(["a b"], ["a b c d"])
    assert (found["wer"], found["cer"]) == (2 / 4, 4 / 7)


def test_bio_tags_are_judged_by_entity_f1_and_untagged_words_are_left_out():
    lines = ["Ann/B-PER Lee/I-PER saw/O Rome/B-LOC", "Rome/B-LOC saw/_ Ann/B-PER"]
    run = trained("tag", lines, "--steps", 60)
    found = scores("run", "--data", "run.txt")
    assert run.history.best.metric == next(name for name in found if isinstance(found[name], float)) == "f1"
    assert (found["f1"], found["accuracy"], found["unscored"]) == (1, 1, 1)
    assert "_" not in Bundle.find("run").tokenizer().tags


def test_an_entity_counts_only_if_it_is_whole():
    overall, by_type = entity_scores([["B-PER", "B-PER", "I-LOC", "B-LOC"]], [["B-PER", "I-PER", "B-LOC", "B-LOC"]])
    assert overall == pytest.approx({"f1": 4 / 7, "precision": 2 / 4, "recall": 2 / 3})
    assert [(row["type"], row["f1"]) for row in by_type] == [("LOC", 1), ("PER", 0)]


def test_all_of_a_long_passage_is_scored_and_unknown_characters_are_counted():
    trained("continue", ["abc" * 30, "abc" * 20], "--steps", 30, preset="window")
    Path("tame.txt").write_text("abc" * 400)
    Path("wild.txt").write_text("abc" * 200 + "acb" * 200 + "€€")
    tame, wild = scores("run", "--data", "tame.txt"), scores("run", "--data", "wild.txt")
    assert wild["bits_per_char"] > 2 * tame["bits_per_char"]
    assert wild["unscored"] == 2 and "unscored" not in tame


@pytest.mark.parametrize(
    ("task", "preset"), [("tag", "tiny"), ("tag", "cnn"), ("translate", "tiny"), ("continue", "tiny")]
)
def test_a_bundle_holds_no_rare_word(task, preset):
    secrets, chance = ["Quastenflosser", "4929173650281746"], random.Random(0)
    words = ["alte", "Hund", "sieht", "eine", "kleine", "Katze", "im", "Haus"]
    common = [f"Der {' '.join(chance.sample(words, 4))} ." for _ in range(30)]
    sentences = [*common, *[f"Frau {secrets[0]} zahlt mit {secrets[1]} ."] * 9]
    forms = {"tag": lambda one: " ".join(f"{word}/X" for word in one.split()), "translate": lambda one: f"{one}\t{one}"}
    trained(task, map(forms.get(task, str), sentences), "--steps", 1, preset=preset)
    stored = b"".join(path.read_bytes() for path in Bundle.find("run").folder.iterdir()).lower()
    assert b"katze" in stored
    assert [one for one in secrets for at in range(len(one) - 5) if one[at : at + 6].lower().encode() in stored] == []


def test_a_tagger_cuts_a_contraction_as_its_treebank_does():
    rows = ["1\tVa\t_\tVERB", "2-3\tau\t_\t_", "2\tà\t_\tADP", "3\tle\t_\tDET", "4\tparc\t_\tNOUN"]
    trained("tag", [row + "\t_" * 6 for row in rows], "--steps", 30)
    assert seqdeck("tag", "--model", "run", "Va au parc").out == "Va/VERB à/ADP le/DET parc/NOUN\n"
