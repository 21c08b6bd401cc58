"""The training and validation examples that a run asks for."""

from collections.abc import Callable
from pathlib import Path

from engine.data.download import Progress
from engine.data.examples import Example, Splits, hold_out
from engine.data.sets import read_examples
from engine.events import Event, Noted, Working
from engine.spec import Spec
from engine.tasks import TASKS


def load_splits(spec: Spec, tell: Callable[[Event], None]) -> Splits:
    task = TASKS[spec.task]

    def read(files: list[str]) -> list[Example]:
        examples, notes = read_examples(spec.task, [Path(file) for file in files])
        for note in notes:
            tell(Noted(text=note))
        return examples

    def downloading(name: str) -> Progress:
        return lambda share: tell(Working(what=f"Downloading {name}", share=share))

    tell(Working(what=f"Reading {spec.corpus or 'your data'}"))
    if spec.corpus:
        corpus = task.corpus(spec.corpus)
        for other in corpus.draws_on:
            other.fetch(downloading(other.name))
        splits = corpus.load(downloading(corpus.name))
        splits.train[:] = corpus.derive(splits)
    else:
        splits = Splits(read(spec.data), [])
    if splits.valid and not spec.valid:
        return splits
    sources = {example.source for example in splits.train}
    if spec.valid:
        valid = read(spec.valid)
        if overlap := sum(example.source in sources for example in valid):
            tell(Noted(text=f"{overlap:,} of the {len(valid):,} validation inputs are in the training data too."))
        return Splits(splits.train, valid)
    if len(sources) < 2:
        tell(Noted(text="The data has one distinct example, so validation can only show how well that is memorised."))
        return Splits(splits.train, splits.train[:1])
    return hold_out(splits.train, valid=min(1000, max(1, len(sources) // 20)))
