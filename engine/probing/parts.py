"""An answer as the ids that the model read and wrote, each with a name to show."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from seqdeck.engine.decoding.interface import Hypothesis, Prompt
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import END, token_name, trace_of, written
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Generation, Plan, Trace
from seqdeck.engine.tasks.tag import words_of


@dataclass(frozen=True, kw_only=True)
class Part:
    """What the model takes in one pass: a sentence of a translation, or else the whole input."""

    source: Sequence[Any]  # empty for a language model
    prefix: list[int]  # fed before the first token is written; empty for a tagger
    written: list[int]  # tokens, or tags
    source_names: list[str]
    prefix_names: list[str]
    written_names: list[str]

    @property
    def input_names(self) -> list[str]:
        return self.source_names or self.prefix_names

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
        return [_tagged(model, answer)]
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
    pieces = [*model.text_tokenizer.source_pieces(plan.sources[index]), END] if source else []
    if len(pieces) != len(source):  # the tokenizer adds marks of its own
        return token_names(model, plan, index, source)
    return [
        plan.shown(index, piece) if piece else token_name(model.text_tokenizer, token)
        for piece, token in zip(pieces, source, strict=True)
    ]


def _tagged(model: Model, answer: Answer) -> Part:
    if not answer.tags:
        trace_of(answer)
    typed, normalized = words_of(model, answer.input)
    return Part(
        source=model.word_tokenizer.encode([normalized]).values.tolist(),
        prefix=[],
        written=list(map(model.word_tokenizer.tags.index, answer.tags)),
        source_names=typed,
        prefix_names=[],
        written_names=answer.tags,
    )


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
