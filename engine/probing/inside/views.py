"""The views that look inside, each from a question to its probe."""

from collections.abc import Generator, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import token_name
from seqdeck.engine.probing.inside import ablation, attribution
from seqdeck.engine.probing.parts import Part
from seqdeck.engine.probing.question import MOST_TOKENS, Question, Work, side_by_side
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.probing.steering import rival
from seqdeck.engine.probing.tokens import Cut, cut_input, vocabulary

_NEIGHBOURS = 8
_BATCH_WORDS = 2048
_TOO_FEW = "This model stores too few of its words by name to have neighbours."


def _gathered(pieces: Iterable[Tensor], axis: int, size: int, part: int, parts: int) -> Generator[float, None, Tensor]:
    """The pieces, joined along an axis that grows to `size`. Meanwhile it tells how far all the parts have come."""
    found, done = [], 0
    for piece in pieces:
        found.append(piece)
        done += piece.shape[axis]
        yield (part + done / size) / parts
    return torch.cat(found, axis)


def _up_to(question: Question) -> Part:
    """The part that has the position that is asked about, as far as that position."""
    left = 1 if question.position is None else question.position
    for part in question.whole:
        if 1 <= left <= len(part.written):
            return part.first(left)
        left -= len(part.written)
    count = sum(len(part.written) for part in question.whole)
    raise UsageError(f"There is no position {question.position}: they run from 1 to {count}.")


def why(question: Question) -> Work:
    anatomy, method = question.subject.anatomy(), question.method or "occlusion"
    is_single = (question.position, question.versus) != (None, None)
    parts, blocks = [_up_to(question)] if is_single else question.parts, []
    other = (
        None
        if question.versus is None
        else rival(question.model, question.answer, question.position or 1, question.versus)
    )
    versus = None if other is None else other.id
    for index, part in enumerate(parts):
        inputs = len(part.input_names)
        if method == "occlusion":
            pieces, axis, size = attribution.occlusion(anatomy, part, range(inputs), versus), 1, inputs
        else:
            pieces, axis, size = attribution.gradient(anatomy, part, versus), 0, len(part.written)
        blocks.append((yield from _gathered(pieces, axis, size, index, len(parts))).numpy())
    if not is_single:
        return question.found(side_by_side(blocks), method=method)
    found = question.found(blocks[0][-1:], parts, method=method)
    details = {"position": question.position or 1, **({"versus": other.text} if other else {})}
    return replace(found, tokens=found.tokens[-1:], ids=found.ids[-1:], labels=found.labels[-1:], details=details)


def lens(question: Question) -> Work:
    """Each layer's state is put in the place of the last one's, and read out as that is (nostalgebraist 2020)."""
    anatomy, model = question.subject.anatomy(), question.model
    if not anatomy.layers:
        raise UsageError(
            "The lens needs layers that add to one stream, as a transformer's do, and this model has none."
        )
    states: list[Tensor] = []

    def keep(is_last: bool, state: Tensor) -> Tensor:
        states.append(state)
        return torch.cat(states) if is_last else state

    found = []
    for index, part in enumerate(question.parts):
        states.clear()
        edits = {site: partial(keep, site is anatomy.layers[-1]) for site in anatomy.layers}
        features = anatomy.features(part, edits, past=anatomy.past(part, len(part.prefix) - 1))
        found.append(anatomy.scores(features, part.written))
        yield (index + 1) / len(question.parts)
    log_probs, best = (torch.cat(column, dim=1) for column in zip(*found, strict=True))
    name = partial(token_name, model.text_tokenizer) if model.task.searches else model.word_tokenizer.tags.__getitem__
    return question.found(log_probs.exp().numpy(), details={"best": [list(map(name, row)) for row in best.tolist()]})


def heads(question: Question) -> Work:
    anatomy, parts = question.subject.anatomy(), question.parts
    kind, layers = ablation.heads_of(anatomy, question.model, question.method)
    lost = torch.zeros(sum(layer.number for layer in layers))
    for index, part in enumerate(parts):
        lost += yield from _gathered(ablation.losses(anatomy, layers, part), 0, len(lost), index, len(parts))
    return question.found(lost.view(len(layers), -1).numpy(), method=kind)


def attention(question: Question) -> Work:
    anatomy, parts, blocks = question.subject.anatomy(), question.parts, []
    kind = ablation.heads_of(anatomy, question.model, question.method)[0]
    for index, part in enumerate(parts):
        weights = anatomy.attention(part, kind)
        rows = slice(-len(part.written), None) if kind == "decoder" else slice(MOST_TOKENS)
        blocks.append(weights[:, :, rows].clone().numpy())
        yield (index + 1) / len(parts)
    named: dict[str, Any] = {}
    if kind == "decoder":
        named["source_tokens"] = [name for part in parts for name in part.fed_names]
    else:  # the rows are the source's too
        named |= {"source_tokens": [name for part in parts for name in part.source_names], "labels": []}
        named["tokens"] = [name for part in parts for name in part.source_names[:MOST_TOKENS]]
        named["ids"] = Cut(encoded=[token for part in parts for token in part.source[:MOST_TOKENS]]).ids
    return question.found(side_by_side(blocks), method=kind, **named)


def neighbours(question: Question) -> Work:
    anatomy, text = question.subject.anatomy(), question.answer.input
    cut, known = (
        cut_input(question.model, text, question.options).without_marks(question.model.tokenizer),
        vocabulary(question.model),
    )
    if not cut.names or len(cut.names) > MOST_TOKENS:
        raise UsageError(f"Neighbours are found for 1 to {MOST_TOKENS} tokens, and these are {len(cut.names):,}.")
    if not known.names:
        raise UsageError(_TOO_FEW)
    tokens, everything = torch.tensor(cut.encoded), torch.from_numpy(known.encoded)
    asked = functional.normalize(anatomy.vectors(tokens), dim=1)
    pieces = (asked @ functional.normalize(anatomy.vectors(some), dim=1).T for some in everything.split(_BATCH_WORDS))
    cosines = yield from _gathered(pieces, 1, len(everything), 0, 1)
    is_itself = torch.stack([(everything == token).view(len(everything), -1).all(1) for token in tokens])
    if not (count := min(_NEIGHBOURS, int((~is_itself).sum(1).min()))):
        raise UsageError(_TOO_FEW)
    nearest = cosines.masked_fill(is_itself, -torch.inf).topk(count)
    return Probe(
        view="neighbours",
        input=text,
        source_tokens=cut.names,
        tokens=cut.names,
        ids=cut.ids,
        values=nearest.values.numpy(),
        details={"neighbours": [[known.names[at] for at in row] for row in nearest.indices.tolist()]},
    )
