"""The views of a model. Each is one computation, which the chat, the app, the command and the API all draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from seqdeck.engine.decoding.options import Options
from seqdeck.engine.errors import UsageError, unknown
from seqdeck.engine.probing.distributions import MOST_POSITIONS, TokenDistribution, distributions
from seqdeck.engine.probing.learning import followed
from seqdeck.engine.probing.maps import KINDS, attention_kind, attention_weights, graph_kinds
from seqdeck.engine.probing.parts import forced
from seqdeck.engine.probing.question import MOST_TOKENS, Question, Subject, Work, side_by_side
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.probing.tokens import cut_input, cut_target
from seqdeck.engine.tasks import Model
from seqdeck.engine.tasks.answers import Answer

__all__ = ["VIEWS", "Probe", "examine", "finished", "probe", "probs_along", "view_named"]

_RUNNERS_UP = 3
_OPEN_ENDED_TOKENS = 24


@dataclass(frozen=True)
class View:
    about: str
    find: Callable[[Question], Probe | Work]
    of: Literal["answer", "input", "model"] = "answer"
    methods: tuple[str, ...] = ()


def probe(
    subject: Subject,
    view: str,
    text: str = "",
    *,
    target: str | None = None,
    method: str | None = None,
    position: int | None = None,
    versus: str | None = None,
    options: Options | None = None,
) -> Probe:
    """A view of the model's answer to a text or, with a `target`, of the model being made to write that."""
    model, options = subject.model, options or Options()
    chosen = view_named(view, method)
    if refusal := model.task.refusal(text):
        raise UsageError(refusal.notes[0])
    if chosen.of != "model" and not text.strip() and not (model.task.open_ended and chosen.of == "answer"):
        raise UsageError(f"There is no text to probe. Try: {model.task.example}")
    if chosen.of == "answer":
        answer = _own_answer(model, text, options) if target is None else forced(model, text, target, options)
    elif target is None or (view == "tokens" and model.task.searches):
        answer = Answer(input=text, output=target or "")
    else:
        raise UsageError(f"`{view}` takes no target with this model.")
    asked = Question(
        subject=subject, view=view, answer=answer, options=options, method=method, position=position, versus=versus
    )
    return finished(examine(asked))


def view_named(name: str, method: str | None = None) -> View:
    if name not in VIEWS:
        raise unknown("view", name, VIEWS)
    if method is not None and not VIEWS[name].methods:
        raise UsageError(f"`{name}` has no methods to choose from.")
    if method is not None and method not in VIEWS[name].methods:
        raise unknown(f"{name} method", method, VIEWS[name].methods)
    return VIEWS[name]


def examine(question: Question) -> Work:
    if question.view != "why" and (question.position, question.versus) != (None, None):
        raise UsageError("A position, and a token to set against it, are for `why`.")
    found = view_named(question.view, question.method).find(question)
    return found if isinstance(found, Probe) else (yield from found)


def finished(work: Work) -> Probe:
    try:
        while True:
            next(work)
    except StopIteration as done:
        result: Probe = done.value
        return result


def _own_answer(model: Model, text: str, options: Options) -> Answer:
    """Greedy unless a search is asked for, so that every view of a text is of the same answer."""
    if model.task.open_ended:
        options = replace(options, max_tokens=options.max_tokens or _OPEN_ENDED_TOKENS)
        if not options.samples and options.width == 1:
            options = replace(options, temperature=0)
    return model.task.answer(model, [text], options)[0]


def _tokens(question: Question) -> Probe:
    model, text, target = question.model, question.answer.input, question.answer.output
    source = cut_input(model, text, question.options)
    cut = cut_target(model, text, target, question.options) if target else source
    return Probe(
        view="tokens",
        input=text,
        output=target,
        source_tokens=source.names,
        tokens=cut.names,
        ids=cut.ids,
        details={"unknown": cut.unknown},
    )


def _probs(question: Question) -> Probe:
    if (count := sum(len(part.written) for part in question.whole)) >= MOST_POSITIONS:
        raise UsageError(f"Probabilities are given for fewer than {MOST_POSITIONS:,} tokens, and these are {count:,}.")
    return probs_along(question, distributions(question.model, question.answer))


def probs_along(question: Question, every: Sequence[TokenDistribution]) -> Probe:
    found = [one for one in every if one.forced != "prompt"]
    log_probs = np.array([one.log_probs[one.chosen] for one in found], np.float32)
    runners_up = [
        [
            {"text": choice.text, "prob": float(f"{choice.prob:.6g}")}
            for choice in replace(one, allowed=()).choices(_RUNNERS_UP + 1)
            if choice.id != one.chosen
        ]
        for one in found
    ]
    details = {"log_prob": round(float(log_probs.sum()), 5), "runners_up": runners_up}
    return question.found(np.exp(log_probs), question.whole, details=details)


def _attention(question: Question) -> Probe | Work:
    if not question.model.task.searches:
        return _inside("attention")(question)
    kind = attention_kind(question.model, question.method)
    if kind not in graph_kinds(question.model):
        return _inside("attention")(question)
    parts = question.parts
    if kind == "prompt":
        ids, names = parts[0].prefix, parts[0].prefix_names
        values = attention_weights(question.model, [], ids, min(MOST_TOKENS, len(ids)))
        notes = [f"This covers the last {MOST_TOKENS} tokens of the prompt."] if len(ids) > MOST_TOKENS else []
        return question.found(values, method=kind, tokens=names[-MOST_TOKENS:], ids=ids[-MOST_TOKENS:], notes=notes)
    blocks = [attention_weights(question.model, part.source, part.fed, len(part.written)) for part in parts]
    looked_at = [name for part in parts for name in part.source_names or part.fed_names]
    return question.found(side_by_side(blocks), method=kind, source_tokens=looked_at)


def _info(question: Question) -> Probe:
    return Probe(view="info", details=question.subject.describe())


def _learning(question: Question) -> Probe:
    """Of the input that is named, or else of the first pin."""
    if (run := question.subject.run) is None:
        raise UsageError("Only a run keeps how it learnt. Train one, and name it as the model.")
    probes, text = followed(run), question.answer.input
    if found := [one for one in probes if text in ("", one.input)]:
        return found[0]
    kept = ", ".join(repr(one.input) for one in probes)
    raise UsageError(f"{run.name} kept its answers to {kept}. /pin an input before training to follow that.")


def _inside(name: str) -> Callable[[Question], Work]:
    """A view that needs hooks or gradients. PyTorch is loaded when the first of them is asked for."""

    def find(question: Question) -> Work:
        yield 0.0
        from seqdeck.engine.probing.inside import views

        work: Work = getattr(views, name)(question)
        return (yield from work)

    return find


VIEWS = {
    "tokens": View("how a text is cut, and what is unknown", _tokens, of="input"),
    "probs": View("each token's probability and runners-up", _probs),
    "attention": View("where the model looked", _attention, methods=KINDS),
    "why": View("which input token caused each output token", _inside("why"), methods=("occlusion", "gradient")),
    "lens": View("what each layer would write", _inside("lens")),
    "heads": View("what the answer loses without each head", _inside("heads"), methods=KINDS[:3]),
    "neighbours": View("each token's nearest embeddings", _inside("neighbours"), of="input"),
    "info": View("the model's layers, shapes, parameters and card", _info, of="model"),
    "learning": View("a run's answer and attention at each validation", _learning, of="model"),
}
