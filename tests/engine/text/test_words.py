"""Cutting raw text as a tagger's corpus does."""

from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.tasks.tag import words_of
from seqdeck.engine.text.words import WordSplitting
from tests.support.models import shipped


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("Atlanta’s term-end isn't near.", "Atlanta's term-end isn't near ."),
        ("Mr. Smith paid $10,000, or 3.5%.", "Mr. Smith paid $10,000 , or 3.5% ."),
        ('"Go," she said. Then stop.', "`` Go , '' she said . Then stop ."),
        ("Mail a@b.org 👍🏽!", "Mail a@b.org 👍🏽 !"),
        ("The of\xadfice is ﬁne.", "The office is fine ."),
    ],
)
def test_raw_text_is_split_as_brown_is(text, spelt):
    assert words_of(shipped("tag"), text)[1] == spelt.split()


@pytest.mark.parametrize(
    ("corpus", "text", "words"),
    [
        (
            "He 's well - off , and does n't owe $ 3 .",
            "Al’s term-end didn't cost $5.",
            "Al ’s term - end did n't cost $ 5 .",
        ),
        ("L' eau qu' il boit est -elle aujourd'hui peut-être là ?", "L'homme qu’elle a vu", "L' homme qu’ elle a vu"),
        (
            "L' eau qu' il boit est -elle aujourd'hui peut-être là ?",
            "Va-t-elle aujourd'hui?",
            "Va-t -elle aujourd'hui ?",
        ),
        ("L' eau qu' il boit .", "L' eau qu' il boit .", "L' eau qu' il boit ."),
        ("Yes, it is. No, not now.", "Well, don't go.", "Well, don't go."),
        ("老师 买 汽车 。", "老师卖汽车。", "老师 卖 汽车 。"),
        ("राजा बिल्ली देखता है ।", "शिक्षक चाबी बेचता है।", "शिक्षक चाबी बेचता है ।"),
    ],
)
def test_raw_text_is_split_as_the_corpus_is(corpus, text, words):
    counts = Counter(corpus.split())
    assert WordSplitting.fit(counts).split(text, counts) == words.split()


@given(st.text() | st.text("ln't's-$ é.5"), st.booleans())
def test_splitting_loses_and_changes_nothing(text, finely):
    splitting = WordSplitting(clitics=["l'", "n't", "'s", "-t"], signs="-$") if finely else WordSplitting()
    words = splitting.split(text, {"``", "Mr."})
    assert all(words) and "".join(words) == "".join(text.split())
