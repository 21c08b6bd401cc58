"""How the conversation looks. Only the 16 standard colours are used, and none of them carries a meaning alone."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.style import Style
from rich.text import Text

from seqdeck.engine.tasks import TASKS
from seqdeck.engine.tasks.answers import Answer, Token
from seqdeck.tui.chat.turn import Turn
from seqdeck.tui.terminal.printing import printable
from seqdeck.tui.terminal.styled import table, text
from seqdeck.tui.views import remarks
from seqdeck.tui.views.tags import Stacked, tag_text

_DRAFT_TAIL = 1200  # characters of a growing answer that are drawn


def _tagged(tokens: Sequence[Token]) -> Stacked:
    return Stacked([(text(token.text), tag_text(token.tag or "")) for token in tokens])


def draft(answer: Answer) -> Text:
    cut = "…" if len(answer.output) > _DRAFT_TAIL else ""
    return text(cut + answer.output[-_DRAFT_TAIL:]).append("▌", "dim")


def turn(said: Turn) -> RenderableType:
    answer = said.answer
    shown: list[RenderableType] = [] if answer.refused else [_output(said)]
    shown += [text(f"{rank}. {output}") for rank, output in enumerate(answer.runners_up, 2)]
    if said.reference is not None:
        shown.append(text("reference: ", "dim") + text(said.reference))
    shown += [text(f"! {remark}", "yellow") for remark in remarks.on(answer, said.task, marked=True)]
    return Group(*shown, text(f"{said.origin} · {said.seconds * 1000:,.0f} ms", "dim"))


def _output(said: Turn) -> RenderableType:
    answer = said.answer
    if answer.tags:
        return _tagged(answer.tokens)
    if said.task.open_ended:
        continuation = answer.output[len(answer.input) :]
        return Text.assemble(text(answer.input, "dim"), text(continuation), text("…" * answer.cut, "dim"))
    output = Text.assemble("1. " * bool(answer.runners_up), text(answer.output, "bold"))
    if answer.truth is None:
        return output
    if answer.output == answer.truth:
        return output + text("  ✓ right", "green")
    return output + text(f"  ✗ wrong: it is {answer.truth}", "red")


def question(task: str, line: str) -> Text:
    return Text.assemble((f"{task}> ", "bold cyan"), printable(line))


def problem(message: object) -> Text:
    return text(f"✗ {message}", "red")


def welcome(hint: str) -> RenderableType:
    examples = table("", "")
    for task in TASKS.values():
        line = f"/{task.name} {task.example}"
        example = Text.assemble((f"/{task.name}", "cyan"), f" {task.example}")
        example.stylize(Style(meta={"example": line}))
        examples.add_row("", example)
    return Group(text("Four small models are ready. Try one:", "bold"), "", examples, "", text(hint, "dim"))
