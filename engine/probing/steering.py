"""Putting words in a model's mouth: to let it go on from them, or to see how likely it finds them."""

from dataclasses import replace

import numpy as np

from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import (
    END,
    Choice,
    TokenDistribution,
    distributions,
    distributions_of,
    trace_of,
    written,
)
from seqdeck.engine.probing.parts import own_hypotheses, own_tags, room_after
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer
from seqdeck.engine.tasks.generation import Generation, Plan


def steered(model: Model, answer: Answer, number: int, token: str | int) -> Plan:
    """The answer's plan, bound to what was written before position `number` and to another token there."""
    if not isinstance(model.task, Generation):
        raise UsageError("A tagger cannot be steered: no tag depends on another. /score rates tags of your own.")
    found, trace = distributions(model, answer), trace_of(answer)
    if not 1 <= number <= len(found):
        raise UsageError(f"There is no position {number}: /probs counts them from 1 to {len(found)}.")
    distribution = found[number - 1]
    new = [token] if isinstance(token, int) else _ids(model, distribution, token)
    prompts = [replace(one, forced=written(part)) for one, part in zip(trace.plan.prompts, trace.parts, strict=True)]
    prompt = prompts[distribution.part]
    if distribution.offset == 0 and prompt.healing_tokens and new[0] not in prompt.healing_tokens:
        new = [prompt.healing_tokens[0], *new]  # the prompt's own last token must stay
    forced = [*prompt.forced[: distribution.offset], *new]
    limit = min(max(prompt.limit + len(new) - 1, len(forced) + 10), room_after(model, prompt, len(forced)))
    prompts[distribution.part] = replace(prompt, forced=forced, limit=limit)
    kept = {
        (part, offset)
        for part, offset in trace.plan.steered
        if part != distribution.part or offset < distribution.offset
    }
    chosen = {(distribution.part, offset) for offset in range(distribution.offset, len(forced))}
    return replace(trace.plan, prompts=prompts, steered=frozenset(kept | chosen))


def _ids(model: Model, distribution: TokenDistribution, text: str) -> list[int]:
    """Of the tokens that read so, with or without a space, the likeliest here; else as many tokens as spell it."""
    special = model.tokenizer.special
    if text in (END, "<end>"):
        return [max(special.ends, key=lambda token: distribution.log_probs[token])]
    text = text.replace("·", " ") if "·" not in distribution.text and model.text_tokenizer.unseen("·") else text
    marks = {special.pad, special.unknown, *special.start, *special.ends, *special.banned}
    alike = [
        token
        for token in range(len(distribution.log_probs))
        if distribution.name(token) in (text, f" {text}") and token not in marks
    ]
    if alike:
        return [max(alike, key=lambda token: distribution.log_probs[token])]
    ids = model.text_tokenizer.encode([text.strip()])[0]
    if ids and distribution.text.startswith(" ") and not distribution.name(ids[0]).startswith(" "):
        ids = model.text_tokenizer.encode([f" {text.strip()}"])[0]  # as GPT-2's, it adds no space by itself
    if not ids or special.unknown in ids:
        raise UsageError(f"The model cannot write {text!r}: it has no token for it.")
    return ids


def rival(model: Model, answer: Answer, position: int, token: str | int) -> Choice:
    """The token or tag that a user names, to set against the one that the model wrote at that position."""
    here = [one for one in distributions(model, answer) if one.forced != "prompt"][position - 1]
    if isinstance(token, int):
        ids = [token]
    elif here.is_word:
        ids = [model.word_tokenizer.tags.index(own_tags(model, token, 1)[0])]
    else:
        ids = _ids(model, here, token)
    if len(ids) > 1:
        pieces = ", ".join(repr(here.name(one)) for one in ids[:8])
        raise UsageError(f"{token!r} is {len(ids)} tokens for this model: {pieces}. Name one token.")
    if ids[0] == here.chosen:
        raise UsageError(f"{here.name(here.chosen).strip()!r} is what stands there. Name another to set against it.")
    return Choice(ids[0], here.name(ids[0]), float(np.exp(here.log_probs[ids[0]])))


def scored(model: Model, answer: Answer, text: str) -> list[TokenDistribution]:
    """The token distributions along a user's own answer to the same input."""
    if not isinstance(model.task, Generation):
        return distributions(model, replace(answer, tags=own_tags(model, text, len(answer.tags))))
    plan = replace(trace_of(answer).plan, steered=frozenset())
    return distributions_of(model, plan, own_hypotheses(model, plan, text))
