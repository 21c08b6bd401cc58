"""Putting words in a model's mouth: to let it go on from them, or to see how likely it finds them."""

from dataclasses import replace

from seqdeck.engine.decoding.interface import Hypothesis
from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import (
    END,
    TokenDistribution,
    distributions,
    distributions_of,
    trace_of,
    written,
)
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
    prompts[distribution.part] = replace(
        prompt, forced=forced, limit=max(prompt.limit + len(new) - 1, len(forced) + 10)
    )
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
    if not ids or special.unknown in ids:
        raise UsageError(f"The model cannot write {text!r}: it has no token for it.")
    return ids


def scored(model: Model, answer: Answer, text: str) -> list[TokenDistribution]:
    """The token distributions along a user's own answer to the same input."""
    if not isinstance(model.task, Generation):
        return _own_tags(model, distributions(model, answer), [item.rpartition("/")[2] for item in text.split()])
    plan = trace_of(answer).plan
    parts = [
        Hypothesis(ids, end=None if model.task.open_ended else model.tokenizer.special.ends[0])
        for ids in model.task.own_ids(model.text_tokenizer, plan, text)
    ]
    return distributions_of(model, replace(plan, steered=frozenset()), parts)


def _own_tags(model: Model, found: list[TokenDistribution], tags: list[str]) -> list[TokenDistribution]:
    known = model.word_tokenizer.tags
    if len(tags) != len(found):
        raise UsageError(f"Give a tag, or word/TAG, for each of the {len(found)} words; these are {len(tags)}.")
    if foreign := [tag for tag in tags if tag not in known]:
        raise UsageError(f"The model has no tag {foreign[0]!r}. Its tags are {' '.join(known)}")
    return [replace(distribution, chosen=known.index(tag)) for distribution, tag in zip(found, tags, strict=True)]
