from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.data.ragged import UNK
from engine.data.tokenizers import Characters, SpeltWords, Subwords, load_tokenizer
from engine.data.words import split_words
from tests.support.models import shipped
from tests.support.toy import PAIRS

SOURCES, TARGETS = zip(*PAIRS, strict=True)


@cache
def subwords():
    return Subwords.fit(SOURCES + TARGETS, vocabulary=400)


@given(st.text(min_size=1).filter(lambda text: "▁" not in text))  # SentencePiece's own sign for a space
def test_subwords_spell_any_text(text):
    [ids] = subwords().encode([text])
    assert UNK not in ids
    assert "".join(subwords().pieces(ids)) == " " + text


@given(st.text())
def test_characters_spell_the_text_that_they_were_fitted_to(text):
    tokenizer = Characters.fit([text])
    assert "".join(tokenizer.pieces(tokenizer.encode([text])[0])) == text


def test_a_stored_tokenizer_encodes_alike(tmp_path):
    words = SpeltWords.fit(SOURCES, TARGETS, source_language="de", target_language="en", min_count=1)
    for tokenizer in (subwords(), Characters.fit(SOURCES), words):
        tokenizer.save(tmp_path)
        assert load_tokenizer(tmp_path).encode_source(["Ein neuer Bär"]) == tokenizer.encode_source(["Ein neuer Bär"])


def test_words_are_joined_as_english_is_written():
    sentence = "he said \"no\", and the dog's ball (red) isn't here."
    words = SpeltWords.fit(["x"], [sentence], source_language="de", target_language="en", min_count=1)
    assert "".join(words.pieces(words.encode([sentence])[0])).strip() == sentence


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("Atlanta’s term-end isn't near.", "Atlanta's term-end isn't near ."),
        ("Mr. Smith paid $10,000, or 3.5%.", "Mr. Smith paid $10,000 , or 3.5% ."),
        ('"Go," she said. Then stop.', "`` Go , '' she said . Then stop ."),
        ("Mail a@b.org 👍🏽!", "Mail a@b.org 👍🏽 !"),
    ],
)
def test_raw_text_is_split_as_brown_is(text, spelt):
    assert split_words(text, shipped("tag").tokenizer.words)[1] == spelt.split()


def test_raw_text_is_split_as_universal_dependencies_is():
    assert split_words("Atlanta’s dogs don't.", {"n't"})[1] == ["Atlanta", "'s", "dogs", "do", "n't", "."]


@given(st.text())
def test_splitting_loses_and_changes_nothing(text):
    typed, spelt = split_words(text, {"``", "Mr."})
    assert "".join(typed) == "".join(text.split())
    assert len(typed) == len(spelt)
