"""The model's distribution over tokens at each position of an answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from seqdeck.engine.data.ragged import Floats
from seqdeck.engine.decoding.interface import Hypothesis, Prompt, begin
from seqdeck.engine.decoding.logits_processing import process_logits
from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Generation, Plan, Trace
from seqdeck.engine.tasks.tag import label, words_of
from seqdeck.engine.tokenizers import TextTokenizer
from seqdeck.engine.tokenizers.special import NO_TOKEN, SpecialIds

MOST_POSITIONS = 1000  # of an answer that are probed
END = "⏎"


class Choice(NamedTuple):
    id: int
    text: str
    prob: float


@dataclass(frozen=True, kw_only=True)
class TokenDistribution:
    text: str  # the token that was written, or the word that was tagged
    chosen: int
    log_probs: Floats
    name: Callable[[int], str]  # of a choice
    is_word: bool = False
    part: int = 0  # the sentence, in a translation of several
    offset: int = 0  # within it
    forced: str = ""  # `prompt` or `steered`, where the token was not the model's free choice
    allowed: Sequence[int] = ()  # if any are given, no other token could have been written
    banned: tuple[int, ...] = ()  # never written

    @property
    def prob(self) -> float:
        return float(np.exp(self.log_probs[self.chosen]))

    def choices(self, count: int) -> list[Choice]:
        """The likeliest, with the one that was taken among them."""
        ranked = np.argsort(-self.log_probs, kind="stable")
        best = (ranked[np.isin(ranked, self.allowed)] if self.allowed else ranked)[:count].tolist()
        best = best if self.chosen in best else [*best[:-1], self.chosen]
        return [Choice(one, self.name(one), float(np.exp(self.log_probs[one]))) for one in best]

    def chances(self, options: Options) -> Floats:
        """What sampling would draw from here, after temperature, top-k, top-p and nucleus."""
        special = SpecialIds(pad=NO_TOKEN, start=(), ends=(), banned=self.banned)
        prompt = Prompt(special=special, prefix=(), limit=1, healing_tokens=self.allowed)
        scores = process_logits(self.log_probs[None].copy(), [prompt], [[]], options)[0]
        weights = np.exp(scores - scores.max())
        return cast(Floats, weights / weights.sum())


def token_name(tokenizer: TextTokenizer, token: int) -> str:
    special = tokenizer.special
    marks = {special.pad: "<pad>", special.start[0]: "<start>"} | dict.fromkeys(special.ends, END)
    return marks.get(token) or tokenizer.name(token)


def trace_of(answer: Answer) -> Trace:
    if answer.refused and answer.notes:
        raise UsageError(answer.notes[0])
    if answer.trace is None:
        raise UsageError("The model had no part in the last answer, so there is nothing to look into.")
    return answer.trace


def written(hypothesis: Hypothesis) -> list[int]:
    return list(hypothesis.tokens) if hypothesis.end is None else [*hypothesis.tokens, hypothesis.end]


def distributions(model: Model, answer: Answer) -> list[TokenDistribution]:
    if not isinstance(model.task, Generation):
        return _tags(model, answer)
    trace = trace_of(answer)
    return distributions_of(model, trace.plan, trace.parts)


def distributions_of(model: Model, plan: Plan, parts: Sequence[Hypothesis]) -> list[TokenDistribution]:
    """Search keeps only what it chose, so the output is fed again just as search fed it, and is quantized alike."""
    found: list[TokenDistribution] = []

    def named(part: int, token: int) -> str:
        return plan.shown(part, token_name(model.text_tokenizer, token))

    for part, (prompt, hypothesis) in enumerate(zip(plan.prompts, parts, strict=True)):
        if not (tokens := written(hypothesis)[: MOST_POSITIONS - len(found)]):
            continue
        first, state = begin(model.stepper, [prompt])
        log_probs, name = [first[0]], partial(named, part)
        for token in tokens[:-1]:
            stepped, state = model.stepper.step(np.array([[token]]), state)
            log_probs.append(stepped[0, 0])
        for offset, (token, row) in enumerate(zip(tokens, log_probs, strict=True)):
            text = f" {hypothesis.spelt[offset]}" if offset in hypothesis.spelt else name(token)
            forced = "steered" if (part, offset) in plan.steered else ""
            if offset == 0 and prompt.is_typed(tokens):
                forced = "prompt"
            allowed = prompt.healing_tokens if offset == 0 and token in prompt.healing_tokens else ()
            found.append(
                TokenDistribution(
                    text=text,
                    chosen=token,
                    log_probs=row,
                    name=name,
                    part=part,
                    offset=offset,
                    forced=forced,
                    allowed=allowed,
                    banned=prompt.special.banned,
                )
            )
    return found


def _tags(model: Model, answer: Answer) -> list[TokenDistribution]:
    if not answer.tags:
        trace_of(answer)
    typed, normalized = words_of(model, answer.input)
    rows, known = label(model, [normalized], Options())[:MOST_POSITIONS], model.word_tokenizer.tags
    return [
        TokenDistribution(text=word, chosen=known.index(tag), log_probs=row, name=known.__getitem__, is_word=True)
        for word, tag, row in zip(typed, answer.tags, rows, strict=False)
    ]
