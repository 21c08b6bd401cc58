from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.tasks.answers import Prediction
from seqdeck.engine.tasks.metrics.entities import entity_scores
from seqdeck.engine.tasks.metrics.pairs import commonest_errors, pair_scores
from seqdeck.engine.tasks.metrics.significance import estimates

TAGS = st.sampled_from(["O", "B-PER", "I-PER", "B-creative-work", "I-creative-work", "E-PER", "S-PER"])


@given(st.lists(st.lists(st.tuples(TAGS, TAGS), min_size=1, max_size=8), min_size=1, max_size=5))
def test_entity_scores_are_seqevals(sentences):
    from seqeval.metrics import f1_score, precision_score, recall_score

    given, references = ([[pair[side] for pair in sentence] for sentence in sentences] for side in (0, 1))
    scores, by_type = entity_scores(given, references)
    for name, theirs in {"f1": f1_score, "precision": precision_score, "recall": recall_score}.items():
        assert scores[name] == pytest.approx(theirs(references, given, zero_division=0))
        assert [row[name] for row in by_type] == pytest.approx(theirs(references, given, average=None, zero_division=0))


def answers(right, of=100):
    return [Prediction("x", "a b", "a b" if at in right else "a c") for at in range(of)]


def test_the_paired_test_of_exact_match_is_mcnemars_and_the_interval_the_binomial_one():
    first, other, same = estimates("exact_match", [answers(range(50)), answers(range(3, 60)), answers(range(50))])
    assert other.p_value == pytest.approx(2 * sum(comb(13, k) for k in range(4)) / 2**13, abs=0.01)
    assert (first.p_value, same.p_value) == (None, 1)
    assert (first.low, first.high) == pytest.approx((0.402, 0.598), abs=0.015)


@pytest.mark.parametrize("metric", ["bleu", "chrf", "wer", "cer"])
def test_an_interval_holds_its_score_and_only_a_difference_is_significant(metric):
    poor, good = answers(range(5), 40), answers(range(35), 40)
    first, other, same = estimates(metric, [poor, good, poor])
    assert other.low < pair_scores([one.prediction for one in good], ["a b"] * 40)[metric] < other.high
    assert other.p_value < 0.01 and same.p_value == 1 and same[:2] == pytest.approx(first[:2])


def test_entities_and_untagged_words_are_counted_as_the_scores_count_them():
    one = Prediction("a/b c d e", "a/b/B-X c/I-X d/_ e/B-Y", "a/b/B-X c/I-X d/B-X e/O")
    found = {name: estimates(name, [[one]])[0].low for name in ("f1", "precision", "recall", "accuracy")}
    assert found == pytest.approx({"f1": 2 / 3, "precision": 1, "recall": 0.5, "accuracy": 2 / 3})


def test_the_commonest_errors_are_of_words_or_else_of_characters():
    assert commonest_errors(["a x", "b x"], ["a y", "b y"]) == [{"reference": "y", "written": "x", "times": 2}]
    assert commonest_errors(["Hund"], ["Hunde"]) == [{"reference": "e", "written": "", "times": 1}]
