"""Where a model looked while it wrote."""

from typing import NamedTuple

import numpy as np

from seqdeck.engine.data.ragged import Floats
from seqdeck.engine.decoding.interface import sources_of
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import END, token_name, trace_of, written
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer

_MOST_TOKENS = 256


class Attention(NamedTuple):
    weights: Floats  # (layers, heads, outputs, inputs)
    outputs: list[str]
    inputs: list[str]

    def of(self, layer: int | None, head: int | None) -> Floats:
        """(outputs, inputs) for a layer and a head counted from 1; None is the mean over all."""
        weights = self.weights
        for name, number in (("layer", layer), ("head", head)):
            if number is not None and not 1 <= number <= len(weights):
                raise UsageError(f"There is no {name} {number}: they run from 1 to {len(weights)}.")
            weights = weights.mean(axis=0) if number is None else weights[number - 1]
        return weights


def attention(model: Model, answer: Answer, part: int = 0) -> Attention:
    """Over the source, or over the text so far in a model that has no source."""
    if not model.task.searches:
        raise UsageError("A tagger has no attention: each tag comes from fixed windows or a state over its words.")
    if not model.stepper.attends:
        raise UsageError("This model has no attention: all that it knows of its input is in a state of fixed size.")
    trace, network = trace_of(answer), model.stepper
    prompt, tokens = trace.plan.prompts[part], written(trace.parts[part])[:_MOST_TOKENS]
    fed, state = np.array([[*prompt.prefix, *tokens[:-1]]]), network.start(sources_of([prompt]))
    found = []
    for columns in np.split(fed, fed.shape[1] if network.stepwise else 1, axis=1):
        found.append(network.attention(columns, state)[0])
        state = network.step(columns, state)[1] if network.stepwise else state
    if prompt.source:
        inputs = [*model.text_tokenizer.source_pieces(trace.plan.sources[part]), END]
    else:
        inputs = [token_name(model.text_tokenizer, token) for token in fed[0].tolist()]
    outputs = [token_name(model.text_tokenizer, token) for token in tokens]
    outputs, inputs = ([trace.plan.shown(part, token) for token in side] for side in (outputs, inputs))
    return Attention(np.concatenate(found, axis=2)[:, :, -len(tokens) :], outputs, inputs)
