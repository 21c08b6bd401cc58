"""What a model says, and how well it did."""

import math
from dataclasses import dataclass, field
from itertools import repeat
from typing import TYPE_CHECKING, Any, NamedTuple

from seqdeck.engine.tasks.doubt import Doubt, Word, words_in
from seqdeck.engine.text.display import html_table

if TYPE_CHECKING:
    from seqdeck.engine.tasks.generation import Trace

_MOST_DRAWN = 200  # tokens, in a notebook


class Token(NamedTuple):
    """`prob` is the model's own probability, before any search option changed it."""

    text: str
    prob: float
    tag: str | None = None


@dataclass(kw_only=True)
class Answer:
    input: str
    output: str = ""
    pieces: list[str] = field(default_factory=list)  # with the next two, the columns of `tokens`
    probs: list[float] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    runners_up: list[str] = field(default_factory=list)  # the rest of an n-best list
    truth: str | None = None  # where the right answer can be computed
    notes: list[str] = field(default_factory=list)  # what a person must know to trust the output
    cut: bool = False  # the output ends at the token limit, not where the model ended it
    refused: bool = False  # the notes say why
    foreign: bool = False  # the input seems not to be in the model's language
    reply: bool = False  # the output is a chat model's next message, and does not repeat the input
    doubt: Doubt = field(default=Doubt(), compare=False, repr=False)  # the model's thresholds
    trace: "Trace | None" = field(default=None, compare=False, repr=False)  # how a generator came to it

    @property
    def tokens(self) -> list[Token]:
        return list(map(Token, self.pieces, self.probs, self.tags or repeat(None)))

    @property
    def confidence(self) -> float:
        """From 0 to 1: that of its least sure sentence."""
        return min(self.confidences, default=0.0 if self.refused else 1.0)

    @property
    def confidences(self) -> list[float]:
        """One for each sentence that the model answered."""
        if self.trace is None:  # a tagger's: the probability that every tag is right
            return [min(1.0, math.prod(self.probs))] if self.probs else []
        found, end = [], 0
        for source, part in zip(self.trace.plan.sources, self.trace.parts, strict=True):
            own = slice(end, end := end + len(part.tokens))
            found.append(self.doubt.confidence(self.probs[own], len("".join(self.pieces[own]).strip()), len(source)))
        return found

    @property
    def doubtful(self) -> bool:
        return not self.refused and self.doubt.threshold > 0 and self.confidence < self.doubt.threshold

    @property
    def words(self) -> list[Word]:
        return list(map(Word, self.pieces, self.probs)) if self.tags else words_in(self.pieces, self.probs)

    @property
    def doubtful_words(self) -> list[str]:
        return [word.text for word in self.words if word.prob < self.doubt.word_threshold]

    def __str__(self) -> str:
        return self.output

    def _repr_html_(self) -> str:
        tokens = self.tokens[:_MOST_DRAWN]
        rows = [[token.text for token in tokens], self.tags[:_MOST_DRAWN], [f"{token.prob:.0%}" for token in tokens]]
        return html_table("\n".join([self.output, *(f"! {note}" for note in self.notes)]), list(filter(None, rows)))

    def record(self) -> dict[str, Any]:
        """The answer as JSON gives it."""
        tokens = [
            {"text": token.text, "prob": float(f"{token.prob:.6g}")} | ({"tag": token.tag} if token.tag else {})
            for token in self.tokens
        ]
        record: dict[str, Any] = {"input": self.input, "output": self.output, "tokens": tokens}
        record["confidence"] = float(f"{self.confidence:.6g}")
        record |= {flag: True for flag, holds in (("doubtful", self.doubtful), ("foreign", self.foreign)) if holds}
        if self.truth is not None:
            record["correct"] = self.output == self.truth
        if self.runners_up:
            record["n_best"] = [self.output, *self.runners_up]
        if self.notes:
            record["notes"] = self.notes
        return record


class Prediction(NamedTuple):
    input: str
    target: str
    prediction: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """`loss` is in nats a token, on gold prefixes. `parts` has the metrics of each set in a test of several."""

    loss: float
    metrics: dict[str, Any]
    predictions: list[Prediction]
    parts: dict[str, dict[str, Any]] = field(default_factory=dict)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # breakdowns, by name
    notes: list[str] = field(default_factory=list)
    unscored: int = 0  # inputs that were refused, or characters or words that could not be scored; a note says which

    @property
    def summary(self) -> dict[str, Any]:
        unscored = {"unscored": self.unscored} if self.unscored else {}
        return {"examples": len(self.predictions), **self.metrics, **unscored}

    def record(self) -> dict[str, Any]:
        """The report as JSON gives it."""
        return self.summary | self.tables | ({"parts": self.parts} if self.parts else {})
