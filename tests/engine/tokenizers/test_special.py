"""A model whose ids are all renumbered, the special ones among them, does just what it did."""

from collections import deque
from dataclasses import replace

import numpy as np
import pytest
import torch

from seqdeck.engine import models
from seqdeck.engine.data.examples import Example
from seqdeck.engine.decoding.interface import Prompt
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.decoding.search import search
from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.probing.distributions import distributions
from seqdeck.engine.probing.steering import scored, steered
from seqdeck.engine.tasks import TASKS, Model
from seqdeck.engine.tokenizers import Characters
from seqdeck.engine.tokenizers.special import BOS, EOS, FIRST_FOUR, SpecialIds
from seqdeck.engine.training.batches import Batch
from seqdeck.export.graphs.exporting import write_graphs
from seqdeck.export.runtime.backend import open_backend
from seqdeck.export.runtime.graph import Device
from tests.support.models import Table

LETTERS = list("abcdefghi")
SIZE = len(LETTERS) + 4
EXAMPLES = [Example(word) for word in ("abc", "a", "ihgfa", "bad?e", "aaea")]


class Moved(Characters):
    """Each id is four lower, so the first letter is 0 and the special ids come last."""

    special = SpecialIds(pad=9, start=(10,), ends=(11,), unknown=12, banned=(9, 10, 12))

    def encode(self, texts):
        return [[(token - 4) % SIZE for token in ids] for ids in super().encode(texts)]

    def pieces(self, ids):
        return super().pieces([(token + 4) % SIZE for token in ids])


def _one_preset_a_family():
    found = {p.settings.family: (name, p.settings) for name in ("continue", "reverse") for p in TASKS[name].presets}
    return [pytest.param(*both, id=family) for family, both in found.items()]


@pytest.mark.parametrize(("name", "settings"), _one_preset_a_family())
def test_answers_scores_probes_losses_and_graphs_do_not_depend_on_where_the_special_ids_are(name, settings, tmp_path):
    small = {"width": 16, "heads": 2, "feed_forward": 16, "embedding": 8, "layers": 1}
    settings = settings.changed(f"{key}={value}" for key, value in small.items() if key in settings.flat())
    task, usual, moved = TASKS[name], Characters(LETTERS), Moved(LETTERS)
    torch.manual_seed(0)
    networks = [models.build(settings, tokenizer).eval() for tokenizer in (usual, moved)]
    weights = networks[0].state_dict()
    networks[1].load_state_dict({key: one.roll(-4, 0) if len(one) == SIZE else one for key, one in weights.items()})

    def seen(tokenizer, network):
        model, texts = Model(task, tokenizer, torch_backend(network), settings), [one.source for one in EXAMPLES]
        searches = [Options(max_tokens=5, temperature=0, no_repeat=2), Options(max_tokens=5, beam=3, n_best=3)]
        answers = [answer for options in searches for answer in task.answer(model, texts, options)]
        probed = [*distributions(model, answers[0]), *scored(model, answers[0], "cab")]
        ended = deque(task.carry_out(model, steered(model, answers[0], 1, "<end>"), searches[0]), maxlen=1)[0]
        data = task.encode(tokenizer, EXAMPLES, settings)
        sides, _ = Batch(data, np.arange(3), 0, 0.0, 100).part(0, 1)
        words = [(one.output, one.runners_up, one.cut) for one in (*answers, ended)], [one.text for one in probed]
        losses = [network(*map(torch.from_numpy, sides)).item(), task.score(model, EXAMPLES, searches[0]).loss]
        return model, data, words, [*losses, *(one.prob for one in probed)]

    (_, _, words, numbers), (model, data, moved_words, moved_numbers) = map(seen, (usual, moved), networks)
    assert moved_words == words
    assert moved_numbers == pytest.approx(numbers, rel=1e-4)
    write_graphs(networks[1], model, data, tmp_path, "fp32", {})
    assert open_backend(tmp_path, Device()).try_out(moved.special, 1).shape == (2, 1, SIZE)


@pytest.mark.parametrize("options", [Options(), Options(beam=3), Options(temperature=1, seed=0)])
def test_any_end_mark_ends_an_answer_but_not_before_the_least_length(options):
    special = replace(FIRST_FOUR, ends=(EOS, 5))
    prompts = [Prompt(special=special, source=[4] * n, prefix=[BOS], least=n % 4, limit=40) for n in range(24)]
    found = [best for best, *_ in deque(search(Table(), prompts, options), maxlen=1)[0]]
    assert {one.end for one in found} == {EOS, 5}
    assert all(len(one.tokens) >= n % 4 and {*one.tokens} <= {4, 6} for n, one in enumerate(found))
