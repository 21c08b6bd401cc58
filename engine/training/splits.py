"""The training and validation examples that a run asks for."""

from collections.abc import Callable

from seqdeck.engine.data.download import Progress
from seqdeck.engine.data.examples import Splits, hold_out
from seqdeck.engine.data.sets import DataSet, read_sets
from seqdeck.engine.errors import UsageError
from seqdeck.engine.runs.events import Event, Noted, Working
from seqdeck.engine.runs.spec import Spec
from seqdeck.engine.tasks import TASKS


def load_splits(spec: Spec, emit: Callable[[Event], None]) -> Splits:
    task = TASKS[spec.task]

    def downloading(name: str) -> Progress:
        return lambda share: emit(Working(what=f"Downloading {name}", share=share))

    emit(Working(what=f"Reading {spec.corpus or 'your data'}"))
    if spec.corpus:
        corpus = task.corpus(spec.corpus)
        for other in corpus.draws_on:
            other.fetch(downloading(other.name))
        splits = corpus.load(downloading(corpus.name))
        splits.train[:] = corpus.derive(splits)
        return _with_validation(splits, spec, emit)
    sets = _read(spec, spec.data, emit)
    weights = _weights_of(sets, spec)
    splits = _with_validation(Splits([example for one in sets for example in one.examples], []), spec, emit)
    if len(sets) == 1 and not spec.weights:
        return splits
    train, tail, sampled = [], [], []
    for one, weight in zip(sets, weights, strict=True):  # after the hold-out, so that no copy of a held source stays
        kept = [example for example in splits.train if example.origin == one.examples[0].origin]
        read = round(len(kept) * weight)
        emit(Noted(text=f"{one.name}: {len(kept):,} examples at weight {weight:g}, so an epoch reads {read:,}."))
        train += kept * int(weight)
        if kept and weight % 1:
            tail += kept
            sampled.append((len(kept), weight % 1))
    return Splits(train + tail, splits.valid, sampled=sampled)


def _read(spec: Spec, groups: list[list[str]], emit: Callable[[Event], None]) -> list[DataSet]:
    sets = read_sets(spec.task, groups, spec.columns, spec.encoding, spec.layout)
    for one in sets:
        for note in one.notes:
            emit(Noted(text=note))
    return sets


def _weights_of(sets: list[DataSet], spec: Spec) -> list[float]:
    """A weight for each set. One may also be given for each `--data`, whatever it names."""
    if not spec.weights:
        return [1.0] * len(sets)
    if len(spec.weights) == len(sets):
        return spec.weights
    if len(spec.weights) == len(spec.data):
        return [spec.weights[one.group] for one in sets]
    raise UsageError(f"Give --weights one number for each set: {', '.join(one.name for one in sets)}.")


def _with_validation(splits: Splits, spec: Spec, emit: Callable[[Event], None]) -> Splits:
    if splits.valid and not spec.valid:
        return splits
    sources = {example.source for example in splits.train}
    if spec.valid:
        valid = [example for one in _read(spec, spec.valid, emit) for example in one.examples]
        if overlap := sum(example.source in sources for example in valid):
            emit(Noted(text=f"{overlap:,} of the {len(valid):,} validation inputs are in the training data too."))
        return Splits(splits.train, valid)
    if len(sources) < 2:
        emit(Noted(text="The data has one distinct example, so validation can only show how well that is memorised."))
        return Splits(splits.train, splits.train[:1])
    return hold_out(splits.train, valid=min(1000, max(1, len(sources) // 20)))
