from pathlib import Path

import pytest

from seqdeck.engine.data.examples import Example
from seqdeck.engine.data.names import renamed
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS
from seqdeck.engine.text.truecasing import Truecaser
from seqdeck.engine.training import preparation
from tests.support.toy import toy_file
from tests.support.training import same_weights, sets, tiny, train


def test_a_second_run_takes_over_the_tokenised_data_until_the_file_changes(monkeypatch):
    words = tiny("translate", "--steps", 2)
    first = train(words, name="first")
    with monkeypatch.context() as patch:
        patch.setattr(preparation, "_prepare", None)
        second = train(words, name="second")
    assert same_weights(first, second) and second.history.read == first.history.read
    with Path("translate.txt").open("a", encoding="utf-8") as file:
        file.write("\nEin Fisch.\tA fish.\n")
    assert train(words, name="third").history.read.train == first.history.read.train + 1


def test_a_public_corpus_stays_tokenised_and_a_users_files_do_not(home, monkeypatch):
    public = ["reverse", "--preset", "tiny", "--steps", 1]
    train(tiny("reverse", "--steps", 1)).delete()
    assert not list(home.rglob("*.npz"))
    train(public).delete()
    monkeypatch.setattr(preparation, "_prepare", None)
    assert train(public).history.state == "finished"


def test_damaged_tokenised_data_is_made_again():
    words = tiny("tag", "--steps", 1)
    train(words, name="first")
    (Run("first").folder / "rows.npz").write_bytes(b"PK")
    assert train(words, name="second").history.state == "finished"


def test_a_small_corpus_gets_a_small_vocabulary():
    task = TASKS["continue"]
    lines = [Example(" ".join(f"w{line * word % 977}" for word in range(20))) for line in range(500)]
    assert 400 < task.fit_tokenizer(lines, task.preset("default").settings).sizes[0] < 1100


def test_names_are_changed_alike_on_both_sides_and_nothing_else_is():
    pairs = [Example(f"Das Baby mag {name}.", f"The baby likes {name}.") for name in ("Tom", "Maria", "Konstantin")]
    made = renamed(
        [*pairs, Example("Das ist Toms Hund.", "That is Tom's dog.")],
        Truecaser.fit([one.target for one in pairs], least=1),
    )
    names = [pair.source.removeprefix("Das Baby mag ") for pair in made]
    assert [pair.target for pair in made] == [f"The baby likes {name}" for name in names]
    assert len(made) == 3 and made != pairs


@pytest.mark.corpora
def test_a_tagger_keeps_what_wordnet_says_of_words_that_it_never_saw():
    from seqdeck.engine.tokenizers import load_tokenizer

    run = train(["tag", "--preset", "tiny", "--data", toy_file("tag"), "--steps", 1, *sets(wordnet=True)])
    describe = load_tokenizer(run.folder)._lexicon.describe
    assert [describe(word) for word in ("lugubrious", "pontificating", "zzz")] == [("a", ""), ("", "vn+ing"), ("", "")]
