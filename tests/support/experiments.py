"""Made-up data of the shapes that researchers publish, and runs whose settings are fitted to it."""

import random
import re
from argparse import ArgumentParser
from pathlib import Path

from seqdeck.engine.runs.run import Run
from seqdeck.engine.training.defaults import fitted
from seqdeck.tui.terminal import train_arguments
from tests.support.training import work

DOCS = Path(__file__).parents[2] / "docs"
SOUNDS = {"a": "ɑ̃", "b": "b", "c": "t͡ʃ", "d": "d", "e": "ə", "o": "oː"}


def words(count, seed=0):
    chance = random.Random(seed)
    return ["".join(chance.choices(list(SOUNDS), k=chance.randint(3, 7))) for _ in range(count)]


def pronunciations(name, count=60, seed=0):
    lines = [f"{word}\t{' '.join(map(SOUNDS.get, word))}\n" for word in words(count, seed)]
    Path(name).write_text("".join(lines), encoding="utf-8")
    return name


def block(page, kind):
    return re.search(rf"```{kind}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]


def fitted_spec(*words):
    train_arguments.arguments(parser := ArgumentParser())
    return fitted(train_arguments.spec_from(parser.parse_args(["--device", "cpu", *map(str, words)])))


def fitted_run(*words, name="run", **how):
    spec = fitted_spec(*words)
    return work(Run.claim(name, task=spec.task), spec, **how)
