from tests.support.toy import toy_file
from tests.support.training import tiny, train


def test_where_lower_is_better_the_lowest_is_kept():
    history = train(tiny("continue", "--valid", toy_file("continue"), "--steps", 10)).history
    bits = [one.metrics["bits_per_char"] for one in history.validations]
    assert history.best.metrics["bits_per_char"] == min(bits) < bits[0]
