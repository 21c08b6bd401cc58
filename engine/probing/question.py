"""What a view is given, and what all views do alike."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from seqdeck.engine.data.ragged import Floats
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.probing.parts import Part, parts_of
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.runs.run import Run
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer

if TYPE_CHECKING:
    from seqdeck.engine.probing.inside.anatomy import Anatomy

MOST_TOKENS = 256  # of an answer that a map covers
Work = Generator[float, None, Probe]  # it yields the share that is done, and can be dropped at each


@dataclass(frozen=True)
class Subject:
    """A model to probe, and the ways to what its graphs do not tell."""

    model: Model
    anatomy: Callable[[], "Anatomy"]  # loads PyTorch
    describe: Callable[[], dict[str, Any]]
    run: Run | None = None  # that made it, if that is here
    whole: "Subject | None" = None  # of a model that has lost heads, the model that has them


@dataclass(frozen=True, kw_only=True)
class Question:
    subject: Subject
    view: str
    answer: Answer  # for a view of the input alone, `output` is empty or the target
    options: Options = field(default_factory=Options)
    method: str | None = None
    position: int | None = None  # of the one token to explain, from 1
    versus: str | int | None = None  # what it is set against

    @property
    def model(self) -> Model:
        return self.subject.model

    @cached_property
    def whole(self) -> list[Part]:
        return parts_of(self.model, self.answer)

    @cached_property
    def parts(self) -> list[Part]:
        """As far as `MOST_TOKENS`."""
        parts, room = [], MOST_TOKENS
        for part in self.whole:
            if room > 0:
                parts.append(part.first(room))
            room -= len(part.written)
        return parts

    def found(self, values: Floats, parts: Sequence[Part] | None = None, **more: Any) -> Probe:
        """The probe with those values, and the tokens of the parts that they cover."""
        notes = list(self.answer.notes)
        if parts is None:
            parts = self.parts
            if (count := sum(len(part.written) for part in self.whole)) > MOST_TOKENS:
                notes.append(f"This covers the first {MOST_TOKENS} of the answer's {count:,} tokens.")
        tokens = list(chain.from_iterable(part.written_names for part in parts))
        inputs = list(chain.from_iterable(part.input_names for part in parts))
        usual: dict[str, Any] = {
            "source_tokens": inputs,
            "tokens": tokens,
            "ids": list(chain.from_iterable(part.written for part in parts)),
            "labels": list(map("/".join, zip(inputs, tokens, strict=False))) if self.answer.tags else [],
            "notes": notes,
        }
        return Probe(view=self.view, input=self.answer.input, output=self.answer.output, values=values, **usual | more)


def side_by_side(blocks: Sequence[Floats]) -> Floats:
    """Each sentence is translated by itself, so its block (..., tokens, inputs) has zeros for the others' inputs."""
    if len(blocks) == 1:
        return blocks[0]
    rows, columns = np.sum([block.shape[-2:] for block in blocks], axis=0)
    whole, row, column = np.zeros((*blocks[0].shape[:-2], rows, columns), np.float32), 0, 0
    for block in blocks:
        whole[..., row : (row := row + block.shape[-2]), column : (column := column + block.shape[-1])] = block
    return whole
