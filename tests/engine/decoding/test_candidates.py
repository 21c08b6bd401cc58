"""A search among a GPU's shortlists finds just what it finds among all the tokens."""

from collections import deque

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seqdeck.engine.decoding.interface import Prompt
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.decoding.search import search
from seqdeck.engine.tokenizers.special import FIRST_FOUR
from tests.support.models import Table


class Wide(Table):
    """Its likeliest tokens are often those that are banned, or have been written."""

    def log_probs(self, history):
        scores = np.random.default_rng([self._seed, *history]).normal(size=300)
        scores[:8] += 3
        return (scores - np.log(np.exp(scores).sum())).astype(np.float32)


class Shortlisting(Wide):
    batch_rows, batch_tokens, shortlists = 4096, 4096, 0

    def likeliest(self, tokens, state, count):
        log_probs, state = self.step(tokens, state)
        ids = np.argsort(-log_probs[:, -1], axis=1, kind="stable")[:, :count]
        self.shortlists += 1
        return np.take_along_axis(log_probs[:, -1], ids, axis=1), ids, state


@given(
    st.integers(0, 999),
    st.sampled_from([{}, {"beam": 4, "n_best": 4}, {"top_k": 3}, {"top_k": 9, "top_p": 0.8}, {"beam": 3, "top_k": 2}]),
    st.sampled_from([{}, {"no_repeat": 1}, {"repetition_penalty": 3}]),
    st.sampled_from([{}, {"least": 4}, {"forced": [200]}, {"healing_tokens": [250, 251]}]),
    st.booleans(),
)
def test_a_shortlist_changes_no_answer(seed, method, penalty, constraint, stepwise):
    prompts = [Prompt(special=FIRST_FOUR, source=[4 + n], prefix=[1, 5], limit=4 + n, **constraint) for n in range(3)]
    options, on_gpu = Options(seed=seed, **method, **penalty), Shortlisting(seed)
    on_gpu.stepwise = stepwise
    found, expected = (deque(search(model, prompts, options), maxlen=1)[0] for model in (on_gpu, Wide(seed)))
    assert found == expected and on_gpu.shortlists
