"""An answer as the ids that the model read and wrote, each with a name to show."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from seqdeck.engine.decoding.interface import Hypothesis, Prompt
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import END, token_name, trace_of, written
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Generation, Plan, Trace
from seqdeck.engine.tasks.tag import words_of
from seqdeck.engine.tokenizers.pretrained import PretrainedText
from seqdeck.engine.tokenizers.pretrained_words import PretrainedWords


@dataclass(frozen=True, kw_only=True)
class Part:
    """What the model takes in one pass: a sentence of a translation, or else the whole input."""

    source: Sequence[Any]  # empty for a language model
    source_names: list[str]
    prefix: list[int] = field(default_factory=list)  # fed before the first token is written; empty for a tagger
    prefix_names: list[str] = field(default_factory=list)
    written: list[int] = field(default_factory=list)  # tokens, or tags
    written_names: list[str] = field(default_factory=list)
    words: list[str] = field(default_factory=list)  # that a tagger tags
    starts: list[int] = field(default_factory=list)  # where each of them begins in the source
    closing: int = 0  # the marks after the last of them

    @property
    def input_names(self) -> list[str]:
        return self.words or self.source_names or self.prefix_names

    @property
    def fed(self) -> list[int]:
        """The last `len(written)` of these are the positions that each chose a token."""
        return [*self.prefix, *self.written[:-1]]

    @property
    def fed_names(self) -> list[str]:
        return [*self.prefix_names, *self.written_names[:-1]]

    def first(self, count: int) -> "Part":
        return replace(self, written=self.written[:count], written_names=self.written_names[:count])


def parts_of(model: Model, answer: Answer) -> list[Part]:
    if not isinstance(model.task, Generation):
        return _tagged(model, answer)
    plan, hypotheses = trace_of(answer)
    parts = [_generated(model, plan, index, hypothesis) for index, hypothesis in enumerate(hypotheses)]
    if not all(part.written for part in parts):
        raise UsageError("The model wrote nothing, so there is nothing to look into.")
    return parts


def _generated(model: Model, plan: Plan, index: int, hypothesis: Hypothesis) -> Part:
    prompt, tokens = plan.prompts[index], written(hypothesis)
    names = [
        f" {hypothesis.spelt[at]}" if at in hypothesis.spelt else name
        for at, name in enumerate(token_names(model, plan, index, tokens))
    ]
    typed = int(prompt.is_typed(tokens))  # token healing wrote the prompt's last token again: it is input all the same
    prefix = [*prompt.prefix, *tokens[:typed]]
    return Part(
        source=prompt.source,
        prefix=prefix,
        written=tokens[typed:],
        source_names=source_names(model, plan, index),
        prefix_names=token_names(model, plan, index, prefix),
        written_names=names[typed:],
    )


def token_names(model: Model, plan: Plan, index: int, tokens: Sequence[int]) -> list[str]:
    return [plan.shown(index, token_name(model.text_tokenizer, token)) for token in tokens]


def source_names(model: Model, plan: Plan, index: int) -> list[str]:
    """The text's own pieces where there are such, so that an unknown word is shown as it was typed."""
    source = plan.prompts[index].source
    if not source or isinstance(model.tokenizer, PretrainedText):  # that has marks of its own, and a name for each
        return token_names(model, plan, index, source)
    pieces = [*model.text_tokenizer.source_pieces(plan.sources[index]), END]
    return [
        plan.shown(index, piece) if piece else token_name(model.text_tokenizer, token)
        for piece, token in zip(pieces, source, strict=True)
    ]


def _tagged(model: Model, answer: Answer) -> list[Part]:
    if not answer.tags:
        trace_of(answer)
    parts, tags = [], iter(answer.tags)
    for part in word_parts(model, answer.input):
        own = list(islice(tags, len(part.words)))
        parts.append(replace(part, written=list(map(model.word_tokenizer.tags.index, own)), written_names=own))
    return parts


def word_parts(model: Model, text: str) -> list[Part]:
    """What a tagger reads, as yet without tags. One that reads subwords may need several passes for a long text."""
    typed, normalized = words_of(model, text)
    tokenizer, parts, end = model.word_tokenizer, [], 0
    rows, of_words = tokenizer.rows([normalized])
    starts, words = np.arange(len(rows.values))[of_words], iter(typed)
    for length in rows.lengths.tolist():
        first, end = end, end + length
        source, own = rows.values[first:end].tolist(), starts[(starts >= first) & (starts < end)] - first
        part = Part(source=source, source_names=typed, words=list(islice(words, len(own))), starts=own.tolist())
        if isinstance(tokenizer, PretrainedWords):
            part = replace(part, source_names=list(map(tokenizer.name, source)), closing=len(tokenizer.special.ends))
        parts.append(part)
    return parts


def forced(model: Model, text: str, target: str, options: Options) -> Answer:
    """The answer in which the model is made to write `target`."""
    if not target.strip():
        raise UsageError("The target is empty.")
    if refused := model.task.refusal(target):
        raise UsageError(refused.notes[0])
    if not isinstance(model.task, Generation):
        words = words_of(model, text)[0]
        tags = own_tags(model, target, len(words))
        return Answer(input=text, output=" ".join(map("/".join, zip(words, tags, strict=True))), tags=tags)
    plan = model.task.plan(model.text_tokenizer, text, options)
    if not plan.prompts:
        return plan.blank
    hypotheses = own_hypotheses(model, plan, target)
    output = model.task.detokenize(model.text_tokenizer, plan, hypotheses).output
    return replace(plan.blank, output=output, trace=Trace(plan, hypotheses))


def own_hypotheses(model: Model, plan: Plan, text: str) -> list[Hypothesis]:
    """A user's own answer, as if a search had found it."""
    assert isinstance(model.task, Generation)
    end = None if model.task.open_ended else model.tokenizer.special.ends[0]
    found = [Hypothesis(ids, end=end) for ids in model.task.own_ids(model.text_tokenizer, plan, text)]
    for prompt, one in zip(plan.prompts, found, strict=False):
        room_after(model, prompt, len(one.tokens) + one.finished)
    return found


def room_after(model: Model, prompt: Prompt, wanted: int) -> int:
    """How many tokens the model can write after that prompt, unless that is fewer than are wanted."""
    context = model.tokenizer.context or sys.maxsize
    if wanted > (room := context + 1 - len(prompt.prefix)):
        raise UsageError(f"That is {wanted:,} tokens, and the model's context has room for {room:,}.")
    return room


def own_tags(model: Model, text: str, words: int) -> list[str]:
    """The tags in a user's own answer, which has a tag or word/TAG for each word."""
    known, tags = model.word_tokenizer.tags, [item.rpartition("/")[2] for item in text.split()]
    if len(tags) != words:
        raise UsageError(f"Give a tag, or word/TAG, for each of the {words} words; these are {len(tags)}.")
    if foreign := [tag for tag in tags if tag not in known]:
        raise UsageError(f"The model has no tag {foreign[0]!r}. Its tags are {' '.join(known)}")
    return tags
