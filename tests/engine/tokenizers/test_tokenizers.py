from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.tokenizers import Characters, SpeltWords, Subwords, load_tokenizer
from seqdeck.engine.tokenizers.special import UNK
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


def test_a_word_level_translator_cuts_each_side_by_its_own_language():
    french = ["L'homme qu'elle a vu hier n'est pas venu à la maison."]
    words = SpeltWords.fit(french, TARGETS, source_language="auto", target_language="auto", min_count=1)
    assert words.source_pieces("L'homme") == ["l'", "homme"]


@cache
def joining():
    return Subwords.fit(
        [*SOURCES, *(f'<b>{source}</b> "{target}"' for source, target in PAIRS)], vocabulary=400, joins=True
    )


def test_a_word_after_an_opening_mark_is_the_same_tokens_as_after_a_space():
    [word] = joining().encode(["Hund"])
    assert [ids[-len(word) :] for ids in joining().encode(["<b>Hund", 'ein "Hund', "(**Hund"])] == [word] * 3


@given(st.text("ab <>([\"'*_é1", min_size=1))
def test_joiners_lose_nothing(text):
    assert "".join(joining().pieces(joining().encode([text])[0])) == " " + text
