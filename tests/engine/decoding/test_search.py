import threading
from collections import Counter, deque
from functools import partial
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.decoding.interface import Prompt
from seqdeck.engine.decoding.logits_processing import process_logits, truncate
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.decoding.sampling import _draw
from seqdeck.engine.decoding.search import search
from seqdeck.engine.decoding.workers import side_by_side
from seqdeck.engine.errors import UsageError
from seqdeck.engine.tokenizers.special import BOS, EOS, FIRST_FOUR
from tests.support.models import LETTERS, Table

WORKED = np.log([[0.10, 0.35, 0.05, 0.20, 0.30]]).astype(np.float32)
asking = partial(Prompt, special=FIRST_FOUR, prefix=[BOS])
seeds = st.integers(0, 10_000)


def run(model, prompts, **options):
    return deque(search(model, prompts, Options(**options)), maxlen=1)[0]


def best(model, limit=4, **options):
    return run(model, [asking(limit=limit)], **options)[0][0].tokens


def left(**options):
    kept = np.exp(truncate(WORKED, Options(**options))[0])
    return kept / kept.sum()


def test_the_worked_values():
    assert left(top_k=3) == pytest.approx([0, 0.412, 0, 0.235, 0.353], abs=5e-4)
    assert (left(top_p=0.9) > 0).tolist() == [True, True, False, True, True]
    assert (left(nucleus=0.9) > 0).tolist() == [False, True, False, True, True]


@pytest.mark.parametrize("options", [{"nucleus": 0.1}, {"nucleus": 0}, {"top_p": 0}, {"top_k": 1}])
def test_the_likeliest_token_always_stays(options):
    assert left(**options).tolist() == [0, 1, 0, 0, 0]


def test_top_p_works_on_what_top_k_left():
    assert (left(top_p=0.7) > 0).sum() == 3
    assert (left(top_k=3, top_p=0.7) > 0).sum() == 2  # 0.412 + 0.353


def test_the_penalty_comes_before_temperature_and_temperature_before_top_p():
    log_probs = np.log([[1e-9] * 4 + [0.5, 0.3, 0.2]]).astype(np.float32)

    def survivors(written, **options):
        scores = process_logits(log_probs.copy(), [asking(limit=9)], [written], Options(**options))[0]
        return np.flatnonzero(np.isfinite(scores)).tolist()

    assert survivors([], temperature=1, top_p=0.7) == [4, 5]
    assert survivors([], temperature=0.3, top_p=0.7) == [4]
    assert survivors([4], temperature=0.3, top_k=1, repetition_penalty=3) == [5]


def exhaustive(model, limit, power):
    """Every output that ends within the limit, the best first."""
    found = []
    for tokens in (tokens for length in range(limit) for tokens in product(LETTERS, repeat=length)):
        path = (*tokens, EOS)
        total = sum(model.log_probs((BOS, *path[:position]))[token] for position, token in enumerate(path))
        found.append((total / len(path) ** power, list(tokens)))
    return [tokens for _, tokens in sorted(found, reverse=True)]


@given(seeds, st.sampled_from([0, 0.6, 1]))
def test_a_wide_beam_is_exhaustive_search(seed, power):
    [found] = run(Table(seed), [asking(limit=4)], beam=200, top_k=200, n_best=5, length_penalty=power)
    assert [one.tokens for one in found] == exhaustive(Table(seed), 4, power)[:5]


@given(seeds)
def test_every_way_of_asking_for_greedy_search_agrees(seed):
    model, greedy = Table(seed), best(Table(seed))
    assert set(greedy) <= set(LETTERS)
    for options in ({"beam": 1}, {"temperature": 0}, {"temperature": 1e-30}, {"top_k": 1}, {"beam": 3, "top_k": 1}):
        assert best(model, **options) == greedy


@given(seeds, st.sampled_from([{}, {"beam": 3, "n_best": 3}, {"temperature": 1.0, "seed": 5}]))
def test_a_prompt_is_answered_alike_alone_and_in_a_batch(seed, options):
    prompts = [asking(source=[4] * size, prefix=[BOS, *[5] * (size % 2)], limit=3 + size) for size in range(5)]
    together = run(Table(seed), prompts, **options)
    alone = [run(Table(seed), [prompt], **options)[0] for prompt in prompts]
    assert [[one.tokens for one in found] for found in together] == [[one.tokens for one in found] for found in alone]


@given(seeds, st.sampled_from([{}, {"beam": 3}, {"temperature": 1.0, "seed": 5}]))
def test_batches_on_threads_give_the_same_results(seed, options):
    prompts, threaded = [asking(source=[4] * size, limit=5) for size in range(7)], Table(seed)
    threaded.workers = 3
    assert run(threaded, prompts, batch_size=2, **options) == run(Table(seed), prompts, **options)


def test_threads_stop_when_their_caller_leaves():
    def endless():
        while True:
            yield

    before, jobs = threading.active_count(), side_by_side([iter([None]), endless(), endless(), endless()], 2)
    next(jobs)
    jobs.close()
    assert threading.active_count() == before


def test_a_draw_from_a_large_vocabulary_is_in_proportion():
    chances = {0: 0.1, 127: 0.2, 128: 0.3, 299: 0.4}
    scores = np.full((4000, 300), -np.inf, np.float32)
    scores[:, list(chances)] = np.log(list(chances.values()))
    drawn = Counter(_draw(scores, [np.random.default_rng(0)] * 4000).tolist())
    assert {token: count / 4000 for token, count in drawn.items()} == pytest.approx(chances, abs=0.025)


def test_with_nothing_finished_the_best_unfinished_is_returned():
    [[found]] = run(Table(ends=False), [asking(limit=5)], beam=2)
    assert (len(found.tokens), found.finished) == (5, False)


def test_sampling_draws_in_proportion():
    model = Table(3)
    results = run(model, [asking(limit=1, repeat=number) for number in range(3000)], temperature=2.0, seed=0)
    drawn = Counter((found.tokens or [EOS])[0] for [found] in results)
    chances = np.exp(model.log_probs((BOS,))[[EOS, *LETTERS]] / 2)
    assert [drawn[token] / 3000 for token in (EOS, *LETTERS)] == pytest.approx(chances / chances.sum(), abs=0.03)


@given(seeds, st.sampled_from([{}, {"beam": 4}, {"temperature": 1.0, "seed": 1}]))
def test_no_repeat_bans_repeated_ngrams(seed, options):
    tokens = best(Table(seed, ends=False), limit=30, no_repeat=2, **options)
    assert len(tokens) > 3
    assert max(Counter(zip(tokens, tokens[1:], strict=False)).values()) == 1  # noqa: RUF007


@pytest.mark.parametrize(
    "options",
    [{"temperature": -1}, {"temperature": float("nan")}, {"top_p": 1.5}, {"beam": 257}, {"beam": 2, "n_best": 3}],
)
def test_senseless_options_are_usage_errors(options):
    with pytest.raises(UsageError):
        Options(**options)
