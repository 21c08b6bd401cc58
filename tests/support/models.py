"""Models for tests: the shipped ones, and one whose every probability is in a table."""

from dataclasses import replace
from functools import cache

import numpy as np

from seqdeck.engine.data.ragged import PAD
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.tasks import Model
from seqdeck.engine.tokenizers import load_tokenizer
from seqdeck.engine.tokenizers.special import EOS
from seqdeck.export.bundle.bundle import Bundle
from seqdeck.export.runtime.backend import open_backend
from seqdeck.export.runtime.graph import Device
from seqdeck.export.runtime.loading import load

LETTERS = (4, 5, 6)


@cache
def shipped(task):
    return load(Bundle.find(task), "cpu", 1).model


@cache
def exact(task):
    """The shipped model on its standard graphs, which do not round."""
    return replace(shipped(task), network=open_backend(Bundle.find(task).folder, Device(threads=1, exact=True)))


def in_torch(bundle):
    from seqdeck.engine.models.backend import torch_backend
    from seqdeck.export.graphs.weights import restore

    tokenizer, settings = load_tokenizer(bundle.folder), bundle.manifest.settings
    return Model(bundle.task, tokenizer, torch_backend(restore(bundle.folder, settings, tokenizer)), settings)


def ask(model, text, **options):
    return model.task.answer(model, [text], Options(**options))[0]


class Table:
    """A stepper over three letters. What comes next is drawn at random from the seed and all that came before."""

    stepwise, attends, workers = False, False, 1

    def __init__(self, seed=0, *, ends=True):
        self._seed, self._ends = seed, ends

    def log_probs(self, history):
        scores = np.random.default_rng([self._seed, *history]).normal(size=7) * 1.5
        scores[EOS] -= 0 if self._ends else 50
        return (scores - np.log(np.exp(scores).sum())).astype(np.float32)

    def start(self, source):
        return [tuple(token for token in row if token != PAD) for row in source.tolist()]

    def step(self, tokens, state):
        found, state = [], list(state)
        for column in tokens.T.tolist():
            state = [(*history, token) for history, token in zip(state, column, strict=True)]
            found.append([self.log_probs(history) for history in state])
        return np.array(found).swapaxes(0, 1), state

    def select(self, state, rows, sources=None):
        return [state[row] for row in rows]
