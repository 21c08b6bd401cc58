"""Putting words in a model's mouth: to let it go on from them, or to see how likely it finds them."""

from dataclasses import replace

from engine.answers import Answer
from engine.data.ragged import EOS, UNK
from engine.decoding.interface import Hypothesis
from engine.errors import UsageError
from engine.probing.places import END, Place, places, places_of, work_of, written
from engine.tasks import Model
from engine.tasks.generation import Generation, Plan


def steered(model: Model, answer: Answer, number: int, token: str | int) -> Plan:
    """The answer's plan, bound to what was written before place `number` and to another token there."""
    if not isinstance(model.task, Generation):
        raise UsageError("A tagger cannot be steered: no tag depends on another. /score rates tags of your own.")
    found, work = places(model, answer), work_of(answer)
    if not 1 <= number <= len(found):
        raise UsageError(f"There is no place {number}: /probs counts them from 1 to {len(found)}.")
    place = found[number - 1]
    new = [token] if isinstance(token, int) else _ids(model, place, token)
    prompts = [replace(one, forced=written(part)) for one, part in zip(work.plan.prompts, work.parts, strict=True)]
    prompt = prompts[place.part]
    if place.offset == 0 and prompt.first and new[0] not in prompt.first:
        new = [prompt.first[0], *new]  # the prompt's own last token must stay
    forced = [*prompt.forced[: place.offset], *new]
    prompts[place.part] = replace(prompt, forced=forced, limit=max(prompt.limit + len(new) - 1, len(forced) + 10))
    kept = {(part, offset) for part, offset in work.plan.steered if part != place.part or offset < place.offset}
    chosen = {(place.part, offset) for offset in range(place.offset, len(forced))}
    return replace(work.plan, prompts=prompts, steered=frozenset(kept | chosen))


def _ids(model: Model, place: Place, text: str) -> list[int]:
    """Of the tokens that read so, with or without a space, the likeliest here; else as many tokens as spell it."""
    if text in (END, "<end>"):
        return [EOS]
    text = text.replace("·", " ") if "·" not in place.text and model.tokenizer.unseen("·") else text
    alike = [token for token in range(UNK + 1, len(place.log_probs)) if place.name(token) in (text, f" {text}")]
    if alike:
        return [max(alike, key=lambda token: place.log_probs[token])]
    ids = model.tokenizer.encode([text.strip()])[0]
    if not ids or UNK in ids:
        raise UsageError(f"The model cannot write {text!r}: it has no token for it.")
    return ids


def scored(model: Model, answer: Answer, text: str) -> list[Place]:
    """The places of a user's own answer to the same input."""
    if not isinstance(model.task, Generation):
        return _own_tags(model, places(model, answer), [item.rpartition("/")[2] for item in text.split()])
    plan = work_of(answer).plan
    parts = [
        Hypothesis(ids, finished=not model.task.open_ended) for ids in model.task.own_ids(model.tokenizer, plan, text)
    ]
    return places_of(model, replace(plan, steered=frozenset()), parts)


def _own_tags(model: Model, found: list[Place], tags: list[str]) -> list[Place]:
    known = model.tokenizer.tags
    if len(tags) != len(found):
        raise UsageError(f"Give a tag, or word/TAG, for each of the {len(found)} words; these are {len(tags)}.")
    if foreign := [tag for tag in tags if tag not in known]:
        raise UsageError(f"The model has no tag {foreign[0]!r}. Its tags are {' '.join(known)}")
    return [replace(place, chosen=known.index(tag)) for place, tag in zip(found, tags, strict=True)]
