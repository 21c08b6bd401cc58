"""Keeping the answers to the pins and the samples, with their attention, at each validation."""

from seqdeck.engine.models.backend import torch_backend
from seqdeck.engine.models.base import Network
from seqdeck.engine.probing import learning
from seqdeck.engine.runs import pins
from seqdeck.engine.runs.events import Validated
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import TASKS, Model
from seqdeck.engine.tokenizers import Tokenizer


def follow(run: Run, network: Network, tokenizer: Tokenizer, validated: Validated) -> None:
    """The pins come first, and then one sample, so that there is always something to watch."""
    task, was_training = TASKS[run.spec.task], network.training
    texts = dict.fromkeys([*pins.read(task.name), *(sample["input"] for sample in validated.samples[:1])])
    model = Model(task, tokenizer, torch_backend(network.eval()), run.spec.settings)
    learning.keep(run, validated.step, model, task.answer(model, list(texts), task.sample_options))
    network.train(was_training)
