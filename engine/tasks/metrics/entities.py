"""Precision, recall and F1 of whole entities in BIO or BIOES tags, as the CoNLL shared tasks count them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

_IN_ENTITY = re.compile(r"[BIESLU](?:[-_].+)?")
Entity = tuple[str, int, int, int]  # its type, its sentence, its first word and the word after its last


def mark_entities(tags: Iterable[str]) -> bool:
    """Whether a tag set is of that kind."""
    others = set(tags) - {"O"}
    return any(tag[0] in "BI" for tag in others) and all(map(_IN_ENTITY.fullmatch, others))


def _entities(sentences: Sequence[Sequence[str]]) -> Iterator[Entity]:
    """An `I-` that follows no entity of its type begins one."""
    for number, tags in enumerate(sentences):
        start, before = 0, "O"
        for index, tag in enumerate([*tags, "O"]):
            if tag[0] in "IEL" and before[0] in "BI" and tag[2:] == before[2:]:
                before = tag
                continue
            if _IN_ENTITY.fullmatch(before):
                yield before[2:] or "entity", number, start, index
            start, before = index, tag


def _scores(found: set[Entity], wanted: set[Entity]) -> dict[str, float]:
    right = len(found & wanted)
    return {
        "f1": 2 * right / max(1, len(found) + len(wanted)),
        "precision": right / max(1, len(found)),
        "recall": right / max(1, len(wanted)),
    }


def entity_scores(
    given: Sequence[Sequence[str]], references: Sequence[Sequence[str]]
) -> tuple[dict[str, float], list[dict[str, Any]]]:
    """Over all entities, and a row for each type."""
    found, wanted = set(_entities(given)), set(_entities(references))
    rows = []
    for kind in sorted({entity[0] for entity in found | wanted}):
        own, gold = ({entity for entity in side if entity[0] == kind} for side in (found, wanted))
        rows.append({"type": kind, "entities": len(gold), **_scores(own, gold)})
    return _scores(found, wanted), rows


def entity_counts(given: Sequence[str], reference: Sequence[str]) -> tuple[int, int, int]:
    """In one sentence: the entities that are right, that were found, and that are there."""
    found, wanted = set(_entities([given])), set(_entities([reference]))
    return len(found & wanted), len(found), len(wanted)
