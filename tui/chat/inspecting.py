"""The commands that show a view: of the last answer, of a text, or of the model."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

from rich.console import Group

from seqdeck.engine.errors import UsageError
from seqdeck.engine.probing.distributions import distributions
from seqdeck.engine.probing.figures import Selection
from seqdeck.engine.probing.maps import KINDS
from seqdeck.engine.probing.question import Question, Work
from seqdeck.engine.probing.result import Probe
from seqdeck.engine.probing.views import VIEWS, examine
from seqdeck.engine.tasks.answers import Answer
from seqdeck.tui.chat.conversation import Conversation
from seqdeck.tui.chat.replies import Replies, Show
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.styled import text
from seqdeck.tui.views.figures import drawn, waiting
from seqdeck.workflows.probe import ablated

_MOST = (48, 3)  # rows of a map, and bands that it is wrapped in


def question_on(turn: Turn, view: str, **more: Any) -> Question:
    answer = turn.answer if VIEWS[view].of == "answer" else Answer(input=turn.answer.input)
    return Question(subject=turn.probed, view=view, answer=answer, options=turn.options, **more)


def _awaited(work: Work) -> Generator[Show, None, Probe]:
    """Each draft is a chance to cancel."""
    while True:
        try:
            share = next(work)
        except StopIteration as done:
            found: Probe = done.value
            return found
        yield Show(waiting(share), draft=True)


def _show(
    conversation: Conversation, question: Question, selection: Selection | None = None, hint: str = ""
) -> Replies:
    found, selection = (yield from _awaited(examine(question))), selection or Selection()
    notes = [text(f"! {note}", "yellow") for note in found.notes if note not in question.answer.notes]
    shown = Group(drawn(found, selection, _MOST), *notes, *([text(hint, "dim")] if hint else []))
    conversation.last_view = found, selection
    yield Show(shown)


def _method(view: str, words: list[str]) -> str | None:
    """Takes it out of the words, wherever it stands."""
    found = next((word for word in words if word in VIEWS[view].methods), None)
    if found:
        words.remove(found)
    return found


def _is_number(word: str) -> bool:
    return word.isdecimal() and len(word) < 6


def of_text(view: str, conversation: Conversation, typed: str) -> Replies:
    """Without a text, of the last input."""
    if not typed.strip():
        yield from _show(conversation, question_on(conversation.last, view))
        return
    if refused := conversation.task.refusal(typed):
        raise UsageError(refused.notes[0])
    subject = conversation.subject(conversation.loaded())
    asked = Question(subject=subject, view=view, answer=Answer(input=typed), options=conversation.options)
    yield from _show(conversation, asked)


def of_model(view: str, conversation: Conversation, typed: str) -> Replies:
    subject = conversation.subject(conversation.loaded())
    yield from _show(conversation, Question(subject=subject, view=view, answer=Answer(input=typed.strip())))


def attention(conversation: Conversation, argument: str) -> Replies:
    words = argument.split()
    method = _method("attention", words)
    if words == ["grid"]:
        selection = Selection(grid=True)
    elif len(words) <= 2 and all(word == "all" or _is_number(word) for word in words):
        selection = Selection(*(None if word == "all" else int(word) for word in words))  # type: ignore[arg-type]
    else:
        raise UsageError(
            "Write /attention [LAYER [HEAD]], each a number from 1 or `all` for their mean, or /attention grid. "
            f"Add {', '.join(KINDS[:-1])} or {KINDS[-1]} to say which attention."
        )
    yield from _show(conversation, question_on(conversation.last, "attention", method=method), selection)


def why(conversation: Conversation, argument: str) -> Replies:
    turn, words = conversation.last, argument.split()
    method = words.pop(0) if words[:1] and words[0] in VIEWS["why"].methods else None
    if not words:
        hint = "/why N TOKEN asks why position N holds what it does, and not TOKEN."
        yield from _show(conversation, question_on(turn, "why", method=method), hint=hint)
    elif _is_number(words[0]):
        yield from why_at(conversation, int(words[0]), " ".join(words[1:]) or None, method)
    else:
        raise UsageError("Write /why [occlusion or gradient] [N [TOKEN]], with N as /probs counts.")


def why_at(conversation: Conversation, number: int, versus: str | int | None, method: str | None) -> Replies:
    turn = conversation.last
    found = distributions(turn.loaded.model, turn.answer)
    if not 1 <= number <= len(found):
        raise UsageError(f"There is no position {number}: /probs counts them from 1 to {len(found)}.")
    if found[number - 1].forced == "prompt":
        raise UsageError(f"Position {number} is the end of your prompt. The model's own tokens begin at {number + 1}.")
    position = sum(one.forced != "prompt" for one in found[:number])
    yield from _show(conversation, question_on(turn, "why", method=method, position=position, versus=versus))


def lens(conversation: Conversation, _: str) -> Replies:
    yield from _show(conversation, question_on(conversation.last, "lens"))


def heads(conversation: Conversation, argument: str) -> Replies:
    method = argument.strip() or None
    hint = f"{' '.join(filter(None, ['/ablate LAYER HEAD', method]))} answers without one."
    yield from _show(conversation, question_on(conversation.last, "heads", method=method), hint=hint)


def ablate(conversation: Conversation, argument: str) -> Replies:
    turn, words = conversation.last, argument.split()
    kind = _method("heads", words)
    if not words or len(words) % 2 or not all(map(_is_number, words)):
        raise UsageError("Write /ablate LAYER HEAD, as /heads counts them. More pairs take out more heads.")
    pairs = [(int(layer), int(head)) for layer, head in zip(words[::2], words[1::2], strict=True)]
    yield Show(waiting(0), draft=True)
    whole = turn.probed.whole or turn.probed
    subject = ablated(whole, pairs, kind)
    how = " ".join(filter(None, ["without", kind, ", ".join(f"L{layer} H{head}" for layer, head in pairs)]))
    yield from conversation.again(
        replace(turn, model=replace(turn.loaded, model=subject.model, provider="CPU"), subject=subject), how
    )
